//! A device that is not served is refused in words that say what to do.
//!
//! No tensor can be made on a device whose runtime is not linked, so these tests call the wording itself.

#[path = "../../src/bridge/refusal.rs"]
mod refusal;

use ogive::ErrorKind;
use ogive::burn::backend::{CubeDevice, DispatchDevice};

fn message(device: CubeDevice) -> String {
    let error = refusal::refusal(&DispatchDevice::Cube(device));
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    error.to_string()
}

#[test]
fn a_feature_that_is_off_is_named() {
    for (device, feature) in
        [(CubeDevice::Wgpu(Default::default()), "wgpu"), (CubeDevice::Cuda(Default::default()), "cuda")]
    {
        let expected =
            format!("the device Cube({device:?}) needs the `{feature}` feature of the ogive crate");
        assert_eq!(message(device), expected);
    }
}

#[test]
fn a_device_that_no_feature_serves_is_named() {
    for device in [CubeDevice::Hip(Default::default()), CubeDevice::Cpu(Default::default())] {
        let expected = format!("Ogive runs on Flex, wgpu and CUDA devices, but not on Cube({device:?})");
        assert_eq!(message(device), expected);
    }
}
