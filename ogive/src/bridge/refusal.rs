//! The error for a device that this build does not serve.

use burn::backend::DispatchDevice;
use ogive_core::{Error, ErrorKind};

/// Without its feature a device's variant cannot be named here, so its printed form tells which it is.
pub(crate) fn refusal(device: &DispatchDevice) -> Error {
    let (device, features) = (format!("{device:?}"), [("Cube(Wgpu", "wgpu"), ("Cube(Cuda", "cuda")]);
    let message = match features.iter().find(|(start, _)| device.starts_with(start)) {
        Some((_, feature)) => format!("the device {device} needs the `{feature}` feature of the ogive crate"),
        None => format!("Ogive runs on Flex, wgpu and CUDA devices, but not on {device}"),
    };
    Error::new(ErrorKind::Unsupported, message)
}
