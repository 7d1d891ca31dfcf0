//! Ops with one term for each row, against plain formulas: broadcasting, weights, masks, sums and errors.

use ogive_core::{DType, Memory, Op};

use super::named;
use crate::cases::{Call, Numbers, Order, Random, measure};
use crate::check::{Check, Context, Settings, ensure};
use crate::{Record, Stop};

const ROWS: usize = 11;
const LEN: usize = 3;
const COLUMNS: usize = 2;
/// Its weight is 0.
const MASKED: usize = 4;

/// The log density of one row, given that row of each argument.
type Plain = fn(&[&[f64]]) -> f64;
/// The element at a position.
type Draw = fn(&mut Random, usize) -> f64;

struct Case {
    op: &'static str,
    plain: Plain,
    /// Each argument but the weights: whether every row has its own, its shape for one row, and its elements.
    args: &'static [(bool, &'static [usize], Draw)],
    /// Broken elements, by argument and position, with the error that each gives.
    faults: &'static [(&'static str, usize, f64, &'static str)],
}

fn any(random: &mut Random, _: usize) -> f64 {
    random.even(-1.0, 1.0)
}

fn class(random: &mut Random, _: usize) -> f64 {
    random.below(LEN) as f64
}

fn rising(random: &mut Random, index: usize) -> f64 {
    (index % (LEN - 1)) as f64 - random.even(0.0, 0.5)
}

fn dot(a: &[f64], b: impl Iterator<Item = f64>) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn ordered(y: f64, eta: f64, cuts: &[f64]) -> f64 {
    let above = |cut: f64| 1.0 / (1.0 + (cut - eta).exp());
    let padded = [&[f64::NEG_INFINITY], cuts, &[f64::INFINITY]].concat();
    (above(padded[y as usize]) - above(padded[y as usize + 1])).ln()
}

const CASES: [Case; 5] = [
    Case {
        op: "dirichlet_lpdf",
        plain: |args| {
            let lgamma = |x: f64| ogive_core::special::lgamma(ogive_core::Num(x)).0;
            let terms = args[0].iter().zip(args[1]).map(|(y, &alpha)| (alpha - 1.0) * y.ln() - lgamma(alpha));
            terms.sum::<f64>() + lgamma(args[1].iter().sum())
        },
        args: &[
            (true, &[LEN], |_, i| [0.125, 0.25, 0.625][(i + i / LEN) % LEN]),
            (false, &[LEN], |r, _| r.even(0.5, 5.0)),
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
            for (i, row) in args[2].chunks(LEN).enumerate() {
                z.push((args[0][i] - args[1][i] - dot(&z, row.iter().copied())) / row[i]);
                sum -= z[i] * z[i] / 2.0 + (row[i] * std::f64::consts::TAU.sqrt()).ln();
            }
            sum
        },
        args: &[
            (true, &[LEN], any),
            (false, &[LEN], any),
            (false, &[LEN, LEN], |r, i| if i % LEN > i / LEN { 0.0 } else { r.even(0.5, 1.0) }),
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
        args: &[(true, &[], class), (true, &[], any), (true, &[LEN - 1], rising)],
        faults: &[
            ("y", 2, 3.0, "y[2] is 3, but must be at most the number of cut points"),
            ("c", 3, -2.0, "c[1, 1] is -2, but must be above"),
        ],
    },
    Case {
        op: "ordered_logistic_glm_lpmf",
        plain: |args| ordered(args[0][0], dot(args[1], args[2].iter().copied()) + args[4][0], args[3]),
        args: &[
            (true, &[], class),
            (true, &[COLUMNS], any),
            (false, &[COLUMNS], any),
            (false, &[LEN - 1], rising),
            (true, &[], any),
        ],
        faults: &[("x", 3, f64::INFINITY, "x[1, 1] is inf, but must be finite")],
    },
    Case {
        op: "categorical_logit_glm_lpmf",
        plain: |args| {
            let logit =
                |k: usize| args[2][k] + dot(args[1], args[3][k..].iter().step_by(LEN).copied()) + args[4][k];
            logit(args[0][0] as usize) - (0..LEN).map(|k| logit(k).exp()).sum::<f64>().ln()
        },
        args: &[
            (true, &[], class),
            (true, &[COLUMNS], any),
            (false, &[LEN], any),
            (false, &[COLUMNS, LEN], any),
            (true, &[LEN], any),
        ],
        faults: &[
            ("y", 1, 3.0, "y[1] is 3, but must be below the number of classes"),
            ("beta", 4, f64::NAN, "beta[1, 1] is NaN"),
        ],
    },
];

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let of = |case: &'static Case| {
        let check = move |&dtype| {
            Check::new(case.op, "rows", dtype, move |context, record| case.check(context, dtype, record))
        };
        settings.floats().iter().map(check)
    };
    CASES.iter().flat_map(of).collect()
}

impl Case {
    fn call(&self, op: &'static Op, dtype: DType, random: &mut Random) -> Call {
        let mut call = Call::new(op);
        for (index, &(own, shape, element)) in self.args.iter().enumerate() {
            let shape = [&[ROWS][..usize::from(own)], shape].concat();
            let dtype = if op.args()[index].is_discrete() { DType::I32 } else { dtype };
            call.args[index] = Some(
                Numbers::new(dtype, &shape, |i| element(random, i))
                    .ordered(Order::ALL[index % Order::ALL.len()]),
            );
        }
        call.with(
            "weights",
            Numbers::new(dtype, &[ROWS], |row| if row == MASKED { 0.0 } else { random.even(0.5, 2.0) }),
        )
    }

    /// The weighted terms.
    fn terms(&self, call: &Call) -> Vec<f64> {
        let term = |row: usize| {
            let of_row = |(&(own, shape, _), arg): (&(bool, &[usize], _), &Option<Numbers>)| {
                let size: usize = shape.iter().product();
                arg.iter()
                    .flat_map(|arg| &arg.values[if own { row * size } else { 0 }..][..size])
                    .copied()
                    .collect()
            };
            let args: Vec<Vec<f64>> = self.args.iter().zip(&call.args).map(of_row).collect();
            call.arg("weights").map_or(1.0, |w| w.values[row])
                * (self.plain)(&args.iter().map(|arg| &arg[..]).collect::<Vec<_>>())
        };
        (0..ROWS).map(term).collect()
    }

    fn check<M: Memory>(
        &self,
        context: &Context<'_, M>,
        dtype: DType,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let random = &mut Random::new();
        let clean = self.call(named(self.op), dtype, random);
        let mut dirty = clean.clone();
        for (&(_, shape, _), arg) in
            self.args.iter().zip(dirty.args.iter_mut().flatten()).filter(|(spec, _)| spec.0)
        {
            let (size, junk) =
                (shape.iter().product::<usize>(), if arg.dtype.is_float() { f64::NAN } else { -1.0 });
            arg.values[MASKED * size..][..size].fill(junk);
        }
        dirty.options = dirty
            .options
            .checked()
            .wanted(clean.real().iter().filter(|&index| index < self.args.len()).collect());

        // Differences of the plain formula are good to about 1e-9. The tables hold the last digits.
        let tolerance = if dtype == DType::F64 { 1e-7 } else { 2e-5 };
        for summed in [false, true] {
            let mut call = if summed { dirty.clone().summed(&[]) } else { dirty.clone() };
            call.upstream = (!summed).then(|| random.numbers(dtype, &[ROWS], -2.0, 2.0));
            let upstream = call.upstream.as_ref().map_or(vec![1.0; ROWS], |upstream| upstream.values.clone());
            let slope = |arg: usize, element: usize| {
                let [low, high] = [-1e-5, 1e-5].map(|step| {
                    let mut moved = clean.clone();
                    moved.args[arg].iter_mut().for_each(|arg| arg.values[element] += step);
                    dot(&upstream, self.terms(&moved).into_iter())
                });
                (high - low) / 2e-5
            };
            let terms = self.terms(&clean);
            for (index, result) in call.run(context.backend)?.iter().enumerate() {
                ensure!(
                    result.is_some() == (index == 0 || call.options.wanted.contains(index - 1)),
                    "{} is missing in {call}",
                    call.output(index)
                );
                for (element, &actual) in result.iter().flat_map(|result| &result.values).enumerate() {
                    let expected = match index {
                        0 if summed => terms.iter().sum(),
                        0 => terms[element],
                        _ => slope(index - 1, element),
                    };
                    let error = (actual - expected).abs() / (1.0 + expected.abs()) / tolerance;
                    let input = || format!("element {element} of {call}");
                    measure(record, "plain formula", &call.output(index), 1.0).observe(
                        if error.is_nan() { f64::INFINITY } else { error },
                        expected,
                        actual,
                        input,
                    );
                }
            }
        }

        for &(name, element, value, message) in self.faults {
            let mut call = dirty.clone().summed(&[]);
            call.arg_mut(name).values[element] = value;
            let found = call
                .run(context.backend)
                .err()
                .filter(ogive_core::Error::is_domain)
                .map(|error| error.to_string());
            ensure!(
                found.as_ref().is_some_and(|found| found.contains(message)),
                "{call} gives {found:?}, not {message:?}"
            );
        }
        Ok(())
    }
}
