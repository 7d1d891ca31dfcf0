//! A kernel gives the same results on any layout as on a dense copy, and the same bits on any number of threads.
//!
//! Each input's memory ends with its last element, so that a sanitizer sees any read past it.

use ogive_core::density::Normal;
use ogive_core::op::Options;
use ogive_core::stats::{Kind, Statistic};
use ogive_core::{Array, DType, Element, Layout, Op, Typed, View, with_element};
use ogive_cpu::Cpu;

/// Large enough to be shared among threads, and a multiple of no block's length.
const SHAPE: [usize; 3] = [3, 67, 701];

/// Calls `check` with strided, reversed and broadcast inputs of small whole numbers, whose sums are exact in any order.
fn each_input(check: impl Fn(&View<'_>)) {
    let plane = (SHAPE[1] * SHAPE[2]) as isize;
    let cases = [
        ([1, 3, 201], DType::F32),
        ([2 * plane, 1402, 2], DType::F64),
        ([2 * plane, 710, 1], DType::I32),
        ([-plane, -701, -1], DType::F32),
        ([plane, -1, 67], DType::F16),
        ([0, 701, 1], DType::F64),
        ([67, 1, 0], DType::U8),
    ];
    for (strides, dtype) in cases {
        let reaches = [0, 1, 2].map(|axis| (SHAPE[axis] as isize - 1) * strides[axis]);
        let offset = reaches.iter().map(|reach| reach.min(&0).unsigned_abs()).sum();
        let len = 1 + reaches.iter().map(|reach| reach.unsigned_abs()).sum::<usize>();
        let values = (0..len).map(|i| (i * i % 13) as f64);
        let memory = with_element!(dtype, T => Array::from_vec(values.map(<T as Element>::from_f64).collect(), &[len]));
        check(&memory.unwrap().view().with(|_| Layout::new(&SHAPE, &strides, offset)));
    }
}

/// Runs `kernel` on `x` with three threads, and on a dense copy with one.
fn assert_same(x: &View<'_>, name: &str, kernel: impl Fn(&Cpu, &View<'_>) -> Vec<Array>) {
    let found = kernel(&Cpu::with_threads(3).unwrap(), x);
    let expected = kernel(&Cpu::serial(), &x.to_array().unwrap().view());
    assert!(!found.is_empty() && found.len() == expected.len());
    for (found, expected) in found.iter().zip(&expected) {
        assert!(found.view().data() == expected.view().data(), "{name} of {x:?}");
    }
}

#[test]
fn a_map_stores_and_sums_any_layout() {
    // With a scale of 1 and these locations, the gradients of the locations are whole numbers.
    let locations: Vec<_> = (0..701).map(|i| f64::from(i % 5)).collect();
    let op = Op::density::<Normal, _>();
    each_input(|y| {
        for shape in [[1, 1, 701], [1, 67, 1], [3, 1, 1], [1, 1, 1]] {
            let mu = View::from_slice(&locations[..shape.iter().product()], &shape).unwrap();
            assert_same(y, &format!("a map with a location of shape {shape:?}"), |cpu, y| {
                let args = [y.clone(), mu.clone(), View::scalar(&1.0)].map(Some);
                let options = Options::default().wanted([1].into_iter().collect());
                let outputs = op.run(cpu, &args, None, &options).unwrap();
                outputs.value.into_iter().chain(outputs.gradients.into_iter().flatten()).collect()
            });
        }
    });
}

#[test]
fn a_statistic_reads_and_writes_any_layout() {
    let of = Statistic::new;
    let statistics = [
        of(Kind::Sum).axes(&[0, 2]),
        of(Kind::ArgMax).axes(&[1]),
        of(Kind::CumSum).axes(&[1]),
        of(Kind::Sort).axes(&[0]).with_indices(true),
        of(Kind::TopK).k(40).axes(&[1]).with_indices(true),
        of(Kind::Sort).axes(&[2]),
        of(Kind::Median).axes(&[2]),
        of(Kind::Median),
    ];
    each_input(|x| {
        for statistic in &statistics {
            assert_same(x, &format!("{statistic:?}"), |cpu, x| {
                let outputs = statistic.run(cpu, x).unwrap();
                let has_gradient = x.dtype().is_float() && outputs.value.dtype().is_float();
                let gradient =
                    has_gradient.then(|| statistic.backward(cpu, x, &outputs.value.view()).unwrap());
                [outputs.value].into_iter().chain(outputs.indices).chain(gradient).collect()
            });
        }
    });
}
