//! A kernel that is called against its contract leaves nothing uninitialised to read.
//!
//! The conformance suite's `misuse` checks have the refusals that every backend shares.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ogive_core::stats::kernel::Reduction;
use ogive_core::{Array, Backend, DType, ErrorKind, Layout, Result, View};
use ogive_cpu::Cpu;

use super::array;

#[track_caller]
fn assert_refused(shape: &[usize], kernel: impl FnOnce(&Cpu, &mut Array) -> Result<()>) {
    let cpu = Cpu::serial();
    let mut output = cpu.allocate(DType::F32, shape).unwrap();
    assert_eq!(kernel(&cpu, &mut output).unwrap_err().kind(), ErrorKind::Shape);
    assert!(output.view().data().is_empty());
}

#[test]
fn wrong_shapes_and_axes_are_errors() {
    let x = array(DType::F32, &[3, 4], &|index, _| index);
    let x = &x.view();
    assert_refused(&[5, 1], |cpu, output| cpu.reduce(Reduction::Sum, x, &[1], output));
    assert_refused(&[3, 5], |cpu, output| cpu.cumsum(x, 1, false, output));
    for shape in [&[3, 5][..], &[4, 4], &[3, 0], &[12]] {
        assert_refused(shape, |cpu, output| cpu.sort(x, 1, false, Some(output), None));
    }
}

#[test]
fn an_input_that_cannot_be_read_is_an_error() {
    let (unwritten, words) = (Cpu::serial().allocate(DType::F32, &[3, 4]).unwrap(), [0_u32; 13]);
    let bytes = &View::from(&words[..]).data()[1..];
    let misaligned: View<'_> = View::new(bytes, DType::F32, Layout::contiguous(&[3, 4])).unwrap();
    let empty = View::from_slice::<f32>(&[], &[0, 4]).unwrap();
    for x in [unwritten.view(), misaligned, empty] {
        assert_refused(&[1, 4], |cpu, output| cpu.reduce(Reduction::Sum, &x, &[0], output));
    }
}

#[test]
fn a_kernel_that_panics_leaves_nothing_to_read() {
    let (cpu, x) = (Cpu::serial(), array(DType::F32, &[3, 4], &|index, _| index));
    let mut output = Array::new(vec![0_u32; 3].into(), DType::F32, &[3, 1]);
    let into_another_type = || cpu.reduce(Reduction::Mean, &x.view(), &[1], &mut output);
    assert!(catch_unwind(AssertUnwindSafe(into_another_type)).is_err());
    assert!(output.view().data().is_empty());
}
