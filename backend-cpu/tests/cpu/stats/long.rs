use ogive_core::stats::{Kind, Method, Statistic};
use ogive_core::{DType, View};
use ogive_cpu::{Cpu, InstructionSet};

use super::{array, numbers};

const LEN: usize = 70_003;

const PATTERNS: [fn(f64, f64) -> f64; 8] = [
    |_, noise| 100.0 * (noise + 1.0),
    |i, _| i,
    |i, _| -i,
    |_, _| 3.0,
    |_, noise| (2.0 * noise).round(),
    |i, _| i % 1000.0,
    |_, noise| if noise > 0.4 { f64::NAN } else { 1.0 / noise },
    // Clusters whose members differ only in the bits that an argsort first leaves out.
    |i, noise| (i % 3.0 - 1.0) * (1e15 + (noise * 500.0).round()),
];

fn order(row: &[f64], descending: bool) -> Vec<usize> {
    let mut order: Vec<_> = (0..row.len()).collect();
    order.sort_by(|&a, &b| {
        let (a, b) = if descending { (row[b], row[a]) } else { (row[a], row[b]) };
        a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
    });
    order
}

/// Runs `check` on the last column of an input with one or two, so that both dense and strided rows are met.
fn each_input(check: impl Fn(&Cpu, &View<'_>, &[f64], usize, &str)) {
    let sets = InstructionSet::available();
    for (i, &dtype) in
        [DType::F64, DType::F32, DType::F16, DType::I64, DType::U32, DType::I8].iter().enumerate()
    {
        for (j, pattern) in PATTERNS.iter().enumerate() {
            let (variant, width) = (i + j, 1 + (i + j / 2) % 2);
            let cpu = Cpu::with_threads(1 + variant % 3)
                .unwrap()
                .using(sets[if variant % 5 == 4 { sets.len() - 1 } else { 0 }]);
            let x = array(dtype, &[LEN, width], pattern);
            check(
                &cpu,
                &x.view(),
                &last_column(numbers(&x), width),
                variant,
                &format!("{dtype}, pattern {j}"),
            );
        }
    }
}

fn last_column(values: Vec<f64>, width: usize) -> Vec<f64> {
    values.into_iter().skip(width - 1).step_by(width).collect()
}

fn same(actual: &[f64], expected: impl ExactSizeIterator<Item = f64>) -> bool {
    actual.len() == expected.len()
        && actual.iter().zip(expected).all(|(&a, b)| a == b || (a.is_nan() && b.is_nan()))
}

#[test]
fn long_rows_sort_in_place_and_in_batches() {
    each_input(|cpu, x, row, variant, name| {
        let (descending, width) = (variant % 2 == 1, x.layout().shape()[1]);
        let order = order(row, descending);
        for (k, indices) in [
            (LEN, None),
            (LEN, Some(DType::I64)),
            (LEN, Some(DType::I32)),
            (7, None),
            (40_000, Some(DType::I64)),
        ] {
            let top = Statistic::new(Kind::TopK)
                .k(k)
                .axes(&[0])
                .descending(descending)
                .with_indices(indices.is_some());
            let outputs = top.index_type(indices.unwrap_or(DType::I64)).run(cpu, x).unwrap();
            let values = last_column(numbers(&outputs.value), width);
            assert!(same(&values, order[..k].iter().map(|&i| row[i])), "{name}, k {k}, {indices:?}");
            if let Some(found) = &outputs.indices {
                let found = last_column(numbers(found), width);
                assert!(same(&found, order[..k].iter().map(|&i| i as f64)), "{name}, k {k}, {indices:?}");
            }
        }
    });
}

#[test]
fn long_rows_select_by_bands_and_by_a_copy() {
    each_input(|cpu, x, row, _, name| {
        let (order, width) = (order(row, false), x.layout().shape()[1]);
        let last = row.iter().filter(|x| !x.is_nan()).count() - 1;
        for steps in [1, 4, 14, 64] {
            let q: Vec<_> = (0..=steps).map(|step| f64::from(step) / f64::from(steps)).collect();
            let columns: Vec<_> = q.iter().map(|q| order[(last as f64 * q) as usize]).collect();
            let lower = Statistic::new(Kind::Quantile).qs(&q).axes(&[0]).method(Method::Lower).skip_nan(true);
            let values = last_column(numbers(&lower.run(cpu, x).unwrap().value), width);
            assert!(same(&values, columns.iter().map(|&i| row[i])), "{name}, {steps} steps");
            if ogive_core::Typed::dtype(x).is_float() {
                let gradient =
                    last_column(numbers(&lower.backward(cpu, x, &View::scalar(&1.0)).unwrap()), width);
                let mut expected = vec![0.0; LEN];
                columns.iter().for_each(|&i| expected[i] += 1.0);
                assert!(gradient == expected, "{name}, {steps} steps");
            }
        }
    });
}

#[test]
fn one_nan_that_no_sample_sees_gives_nan() {
    let x = array(DType::F32, &[LEN], &|i, noise| if i == 40_000.0 { f64::NAN } else { noise });
    let median = Statistic::new(Kind::Median).run(&Cpu::new(), &x.view()).unwrap();
    assert!(numbers(&median.value)[0].is_nan());
}

#[test]
fn every_length_sorts_up_to_the_partition_in_place() {
    for dtype in [DType::F32, DType::F64] {
        for len in (1..600).chain((600..2600).step_by(7)) {
            let x = array(dtype, &[len], &|_, noise| (noise * len as f64).round());
            let sorted = Statistic::new(Kind::Sort).run(&Cpu::serial(), &x.view()).unwrap();
            let mut expected = numbers(&x);
            expected.sort_by(f64::total_cmp);
            assert!(numbers(&sorted.value) == expected, "{dtype}[{len}]");
        }
    }
}
