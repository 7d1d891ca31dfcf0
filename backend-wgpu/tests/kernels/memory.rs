//! Devices and their limits.

use ogive_core::{Backend, DType, ErrorKind};

use crate::gpu;

#[test]
fn what_a_device_cannot_hold_is_an_error() {
    let gpu = gpu!();
    for shape in [[1 << 20, 1 << 20], [usize::MAX, 3]] {
        let error = gpu.allocate(DType::F32, &shape).unwrap_err();
        assert!(error.kind() == ErrorKind::TooLarge && error.to_string().contains("buffer limit"), "{error}");
    }
    for &dtype in DType::ALL.iter().filter(|&&dtype| !gpu.supports(dtype)) {
        let error = gpu.allocate(dtype, &[1]).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().ends_with(&dtype.to_string()));
    }
}

#[test]
fn an_absent_device_is_an_error() {
    let error = ogive_wgpu::open(Some(ogive_wgpu::devices().len())).unwrap_err();
    assert!(error.kind() == ErrorKind::Device && error.to_string().contains("wgpu"), "{error}");
}
