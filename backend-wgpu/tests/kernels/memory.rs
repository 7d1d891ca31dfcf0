//! Devices, allocation and copies.

use ogive_core::{Backend, DType, ErrorKind, Typed};

use crate::{Order, Sample, gpu};

#[test]
fn strided_views_come_back_as_they_went() {
    let gpu = gpu!();
    for &dtype in DType::ALL.iter().filter(|&&dtype| gpu.supports(dtype)) {
        for order in [Order::Rows, Order::Columns, Order::Reversed] {
            let x =
                Sample::new(&gpu, dtype, (0..1001).map(|i| f64::from(i % 127)).collect(), &[77, 13], order);
            let part = gpu.download(&x.view().with(|layout| layout.narrowed(0, 41..76))).unwrap();
            assert_eq!(
                (part.shape(), &part.view().to_f64()[..]),
                (&[35, 13][..], &x.values[41 * 13..76 * 13])
            );
        }
        assert!(gpu.download(&gpu.allocate(dtype, &[3, 0]).unwrap().view()).unwrap().is_empty());
    }
}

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
