//! Each op with one term for each row: its plain formula, its arguments and its errors.

use std::cmp::Ordering;

use Axis::{Columns, Len};

use crate::cases::Random;

/// The log density of one row, given that row of each argument.
type Plain = fn(&[&[f64]]) -> f64;
/// The element at a position, for rows of a length.
type Draw = fn(&mut Random, usize, usize) -> f64;

#[derive(Clone, Copy)]
pub(super) enum Axis {
    /// As long as a row.
    Len,
    /// Along the columns of `x`.
    Columns,
}

pub(super) struct Case {
    pub op: &'static str,
    pub plain: Plain,
    /// Each argument but the weights: whether every row has its own, its shape for one row, and its elements.
    pub args: &'static [(bool, &'static [Axis], Draw)],
    /// Broken elements, by argument and position in rows of 3, with the error that each gives.
    pub faults: &'static [(&'static str, usize, f64, &'static str)],
}

fn any(random: &mut Random, _: usize, _: usize) -> f64 {
    random.even(-1.0, 1.0)
}

fn class(random: &mut Random, _: usize, len: usize) -> f64 {
    random.below(len) as f64
}

/// A class among cut points. The first rows have the two ends.
fn grade(random: &mut Random, row: usize, len: usize) -> f64 {
    if row < 2 { (row * len) as f64 } else { class(random, row, len + 1) }
}

fn rising(random: &mut Random, index: usize, len: usize) -> f64 {
    ((index % len) as f64 - random.even(0.0, 0.5)) * 3.0 / len as f64 - 1.0
}

pub(super) fn dot(a: &[f64], b: impl Iterator<Item = f64>) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn ordered(y: f64, eta: f64, cuts: &[f64]) -> f64 {
    let above = |cut: f64| 1.0 / (1.0 + (cut - eta).exp());
    let padded = [&[f64::NEG_INFINITY], cuts, &[f64::INFINITY]].concat();
    (above(padded[y as usize]) - above(padded[y as usize + 1])).ln()
}

pub(super) const CASES: [Case; 5] = [
    Case {
        op: "dirichlet_lpdf",
        plain: |args| {
            let lgamma = |x: f64| ogive_core::special::lgamma(ogive_core::Num(x)).0;
            let terms = args[0].iter().zip(args[1]).map(|(y, &alpha)| (alpha - 1.0) * y.ln() - lgamma(alpha));
            terms.sum::<f64>() + lgamma(args[1].iter().sum())
        },
        args: &[
            (true, &[Len], |_, i, len| (len + (i + i / len) % len) as f64 / (len * (3 * len - 1) / 2) as f64),
            (false, &[Len], |r, _, _| r.even(0.5, 5.0)),
        ],
        faults: &[
            ("y", 3, 0.5, "y[1, 0] is 0.5, but must be part of a row that sums to 1"),
            ("alpha", 2, 0.0, "alpha[2] is 0"),
        ],
    },
    Case {
        op: "multi_normal_cholesky_lpdf",
        plain: |args| {
            let (mut z, mut sum) = (Vec::new(), 0.0);
            for (i, row) in args[2].chunks(args[0].len()).enumerate() {
                z.push((args[0][i] - args[1][i] - dot(&z, row.iter().copied())) / row[i]);
                sum -= z[i] * z[i] / 2.0 + (row[i] * std::f64::consts::TAU.sqrt()).ln();
            }
            sum
        },
        args: &[
            (true, &[Len], any),
            (false, &[Len], any),
            (false, &[Len, Len], |r, i, len| match (i / len).cmp(&(i % len)) {
                Ordering::Less => 0.0,
                Ordering::Equal => r.even(0.5, 1.0),
                Ordering::Greater => r.even(-1.0, 1.0) / len as f64,
            }),
        ],
        faults: &[
            ("L", 1, 0.5, "L[0, 1] is 0.5, but must be 0 above the diagonal"),
            ("L", 4, -1.0, "L[1, 1] is -1"),
            ("mu", 1, f64::NAN, "mu[1] is NaN"),
        ],
    },
    Case {
        op: "ordered_logistic_lpmf",
        plain: |args| ordered(args[0][0], args[1][0], args[2]),
        args: &[(true, &[], grade), (true, &[], any), (true, &[Len], rising)],
        faults: &[
            ("y", 2, 4.0, "y[2] is 4, but must be at most the number of cut points"),
            ("c", 4, -2.0, "but must be below the cut point after it"),
        ],
    },
    Case {
        op: "ordered_logistic_glm_lpmf",
        plain: |args| ordered(args[0][0], dot(args[1], args[2].iter().copied()) + args[4][0], args[3]),
        args: &[
            (true, &[], grade),
            (true, &[Columns], any),
            (false, &[Columns], any),
            (false, &[Len], rising),
            (true, &[], any),
        ],
        faults: &[("x", 3, f64::INFINITY, "x[1, 1] is inf, but must be finite")],
    },
    Case {
        op: "categorical_logit_glm_lpmf",
        plain: |args| {
            let classes = args[2].len();
            let logit = |k: usize| {
                args[2][k] + dot(args[1], args[3][k..].iter().step_by(classes).copied()) + args[4][k]
            };
            logit(args[0][0] as usize) - (0..classes).map(|k| logit(k).exp()).sum::<f64>().ln()
        },
        args: &[
            (true, &[], class),
            (true, &[Columns], any),
            (false, &[Len], any),
            (false, &[Columns, Len], any),
            (true, &[Len], any),
        ],
        faults: &[
            ("y", 1, 3.0, "y[1] is 3, but must be below the number of classes"),
            ("beta", 4, f64::NAN, "beta[1, 1] is NaN"),
        ],
    },
];
