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

/// An element of a simplex.
fn share(_: &mut Random, index: usize, len: usize) -> f64 {
    (len + (index + index / len) % len) as f64 / (len * (3 * len - 1) / 2) as f64
}

/// One of a row of counts, whose sum is [`trials`].
fn count(_: &mut Random, index: usize, len: usize) -> f64 {
    (((index + index / len) % len + 2) % 3) as f64
}

fn trials(random: &mut Random, _: usize, len: usize) -> f64 {
    (0..len).map(|index| count(random, index, len)).sum()
}

fn lgamma(x: f64) -> f64 {
    ogive_core::special::lgamma(ogive_core::Num(x)).0
}

/// The log of the multinomial coefficient of `y` and `n`, plus each class's term of its count and its parameter.
fn multinomial(args: &[&[f64]], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ln_factorial = |count: f64| (2..=count as u32).map(f64::from).product::<f64>().ln();
    let terms = args[0].iter().zip(args[2]).map(|(&y, &parameter)| term(y, parameter) - ln_factorial(y));
    ln_factorial(args[1][0]) + terms.sum::<f64>()
}

/// `lgamma(x + count) - lgamma(x)`
fn ln_rising(x: f64, count: f64) -> f64 {
    (0..count as u32).map(|step| (x + f64::from(step)).ln()).sum()
}

fn logsumexp(logits: &[f64]) -> f64 {
    logits.iter().map(|logit| logit.exp()).sum::<f64>().ln()
}

pub(super) fn dot(a: &[f64], b: impl Iterator<Item = f64>) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn ordered(y: f64, eta: f64, cuts: &[f64]) -> f64 {
    let above = |cut: f64| 1.0 / (1.0 + (cut - eta).exp());
    let padded = [&[f64::NEG_INFINITY], cuts, &[f64::INFINITY]].concat();
    (above(padded[y as usize]) - above(padded[y as usize + 1])).ln()
}

pub(super) const CASES: [Case; 10] = [
    Case {
        op: "dirichlet_lpdf",
        plain: |args| {
            let terms = args[0].iter().zip(args[1]).map(|(y, &alpha)| (alpha - 1.0) * y.ln() - lgamma(alpha));
            terms.sum::<f64>() + lgamma(args[1].iter().sum())
        },
        args: &[(true, &[Len], share), (false, &[Len], |r, _, _| r.even(0.5, 5.0))],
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
    Case {
        op: "categorical_logit_lpmf",
        plain: |args| args[1][args[0][0] as usize] - logsumexp(args[1]),
        args: &[(true, &[], class), (true, &[Len], any)],
        faults: &[
            ("y", 1, 3.0, "y[1] is 3, but must be below the number of classes"),
            ("beta", 4, f64::INFINITY, "beta[1, 1] is inf"),
        ],
    },
    Case {
        op: "multinomial_lpmf",
        plain: |args| multinomial(args, |y, theta| y * theta.ln()),
        args: &[(true, &[Len], count), (true, &[], trials), (false, &[Len], share)],
        faults: &[
            ("y", 3, 5.0, "y[1, 0] is 5, but must be part of a row that sums to n"),
            ("theta", 0, 0.5, "theta[0] is 0.5, but must be part of a row that sums to 1"),
        ],
    },
    Case {
        op: "multinomial_logit_lpmf",
        plain: |args| multinomial(args, |y, gamma| y * gamma) - args[1][0] * logsumexp(args[2]),
        args: &[(true, &[Len], count), (false, &[], trials), (true, &[Len], any)],
        faults: &[("gamma", 4, f64::NAN, "gamma[1, 1] is NaN")],
    },
    Case {
        op: "dirichlet_multinomial_lpmf",
        plain: |args| {
            multinomial(args, |y, alpha| ln_rising(alpha, y)) - ln_rising(args[2].iter().sum(), args[1][0])
        },
        args: &[(true, &[Len], count), (true, &[], trials), (false, &[Len], |r, _, _| r.even(0.5, 5.0))],
        faults: &[
            ("y", 3, 5.0, "y[1, 0] is 5, but must be part of a row that sums to n"),
            ("alpha", 2, 0.0, "alpha[2] is 0"),
        ],
    },
    Case {
        op: "lkj_corr_cholesky_lpdf",
        plain: |args| {
            let (size, eta) = (args[0].len().isqrt(), args[1][0]);
            // Going down the rows, the shapes fall by 1/2, so each lgamma follows from the one two rows above.
            let top = eta + (size - 1) as f64 / 2.0;
            let (mut lgammas, mut sum) = ([lgamma(top + 0.5), lgamma(top)], 0.0);
            let at_top = lgammas[1];
            for i in 1..size {
                let (half, entry) = (i as f64 / 2.0, args[0][i * size + i]);
                lgammas = [lgammas[1], lgammas[0] - (top - half).ln()];
                sum += 2.0 * (top - half - 1.0) * entry.ln() + (at_top - lgammas[1])
                    - half * std::f64::consts::PI.ln();
            }
            sum
        },
        args: &[
            (false, &[Len, Len], |_, index, len| {
                // The diagonal has half of each row's squared length.
                let (row, column) = (index / len, index % len);
                match column.cmp(&row) {
                    Ordering::Greater => 0.0,
                    Ordering::Equal if row == 0 => 1.0,
                    Ordering::Equal => std::f64::consts::FRAC_1_SQRT_2,
                    Ordering::Less => -((column + 1) as f64 / (row * (row + 1)) as f64).sqrt(),
                }
            }),
            (true, &[], |r, _, _| r.even(0.5, 5.0)),
        ],
        faults: &[
            ("y", 1, 0.5, "y[0, 1] is 0.5, but must be 0 above the diagonal"),
            ("y", 0, -1.0, "y[0, 0] is -1, but must be positive on the diagonal"),
            ("y", 0, 0.5, "y[0, 0] is 0.5, but must be part of a row of length 1"),
            ("eta", 2, 0.0, "eta[2] is 0"),
        ],
    },
];
