//! Ops with one term for each row, against plain formulas: broadcasting, weights, masks, sums and errors.

mod cases;
mod curvature;
mod sharing;

use ogive_core::op::ArgRole;
use ogive_core::{DType, Memory};

use super::named;
use crate::cases::{Call, Numbers, Order, Random, measure};
use crate::check::{Check, Context, Settings, ensure};
use crate::{Record, Stop};
use cases::{Axis, CASES, Case, dot};
use sharing::Derivative;

const ROWS: usize = 11;
/// Its weight is 0.
const MASKED: usize = 4;

#[derive(Clone, Copy)]
struct Size {
    len: usize,
    columns: usize,
    /// The [`ROWS`] rows come this many times, to cross the bounds of blocks and tasks.
    repeats: usize,
    weighted: bool,
}

/// Short rows are unrolled and long ones are not; these lie on both sides of each op's bound.
const SIZES: [Size; 8] = [
    Size { len: 3, columns: 2, repeats: 1, weighted: true },
    Size { len: 33, columns: 2, repeats: 1, weighted: true },
    Size { len: 1, columns: 1, repeats: 1, weighted: false },
    Size { len: 4, columns: 10, repeats: 1001, weighted: false },
    Size { len: 2, columns: 260, repeats: 23, weighted: true },
    Size { len: 8, columns: 37, repeats: 53, weighted: true },
    Size { len: 25, columns: 7, repeats: 1601, weighted: true },
    Size { len: 50, columns: 5, repeats: 131, weighted: false },
];

/// Too long for a GPU to unroll a vector outcome, and short enough for second differences to be cheap.
const LONG: Size = Size { len: 9, columns: 5, repeats: 1, weighted: true };

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let sizes = &SIZES[..if settings.quick { 2 } else { SIZES.len() }];
    let of = |case: &'static Case| {
        let check = move |&dtype| {
            Check::new(case.op, "rows", dtype, move |context, record| {
                sizes.iter().try_for_each(|&size| Trial::new(case, size, dtype).compare(context, record))?;
                sharing::compare(case, dtype, Derivative::Gradient, context, record)?;
                SIZES[..2].iter().try_for_each(|&size| Trial::new(case, size, dtype).break_rules(context))
            })
        };
        // Second derivatives take the same steps at any length of row, and a GPU has to compile each.
        let second = move |&dtype| {
            Check::new(case.op, "hessian vector", dtype, move |context, record| {
                curvature::compare(case, SIZES[0], dtype, context, record)?;
                if settings.quick {
                    return Ok(());
                }
                curvature::compare(case, LONG, dtype, context, record)?;
                sharing::compare(case, dtype, Derivative::HessianVector, context, record)
            })
        };
        settings.floats().iter().flat_map(move |dtype| [check(dtype), second(dtype)])
    };
    CASES.iter().flat_map(of).collect()
}

#[derive(Clone)]
struct Trial {
    case: &'static Case,
    size: Size,
    dtype: DType,
    /// For each argument but the weights, whether every row has its own, and its elements for one row.
    shares: Vec<(bool, usize)>,
    clean: Call,
}

impl Trial {
    fn new(case: &'static Case, size: Size, dtype: DType) -> Self {
        let (op, random) = (named(case.op), &mut Random::new());
        let (mut clean, mut shares) = (Call::new(op), Vec::new());
        for (index, &(own, axes, element)) in case.args.iter().enumerate() {
            let row = axes.iter().map(|axis| if matches!(axis, Axis::Len) { size.len } else { size.columns });
            let shape: Vec<_> = own.then_some(ROWS).into_iter().chain(row.clone()).collect();
            let dtype = if op.args()[index].is_discrete() { DType::I32 } else { dtype };
            // Coefficients shrink as the columns grow, which keeps the plain formulas from cancelling.
            let are_coefficients = op.args()[index].role() == ArgRole::Coefficients;
            let scale = if are_coefficients { (size.columns as f64).sqrt() } else { 1.0 };
            let numbers = Numbers::new(dtype, &shape, |i| element(random, i, size.len) / scale);
            let order = Order::ALL[(index + size.len + 2) % Order::ALL.len()];
            clean.args[index] = Some(numbers.ordered(order));
            shares.push((own, row.product()));
        }
        if size.weighted {
            let weight = |row| if row == MASKED { 0.0 } else { random.even(0.5, 2.0) };
            clean = clean.with("weights", Numbers::new(dtype, &[ROWS], weight));
        }
        Self { case, size, dtype, shares, clean }
    }

    /// The checked call with all gradients, and junk in the masked row.
    fn dirty(&self) -> Call {
        let mut call = self.clean.clone();
        for (&(own, len), arg) in self.shares.iter().zip(call.args.iter_mut().flatten()) {
            if own && self.size.weighted {
                arg.values[MASKED * len..][..len].fill(if arg.dtype.is_float() { f64::NAN } else { -1.0 });
            }
        }
        let wanted = call.real().iter().filter(|&index| index < self.shares.len()).collect();
        Call { options: call.options.clone().checked().wanted(wanted), ..call }
    }

    /// The weighted term of a row, with one element of an argument moved by a step.
    fn term(&self, row: usize, (moved, element, step): (usize, usize, f64)) -> f64 {
        let of_row = |(index, (&(own, len), arg)): (usize, (&(bool, usize), &Numbers))| {
            let start = if own { row * len } else { 0 };
            let mut values = arg.values[start..][..len].to_vec();
            values
                .get_mut(element.wrapping_sub(start))
                .filter(|_| index == moved)
                .into_iter()
                .for_each(|x| *x += step);
            values
        };
        let args: Vec<_> =
            self.shares.iter().zip(self.clean.args.iter().flatten()).enumerate().map(of_row).collect();
        self.clean.arg("weights").map_or(1.0, |weights| weights.values[row])
            * (self.case.plain)(&args.iter().map(|arg| &arg[..]).collect::<Vec<_>>())
    }

    /// For each element of an argument, the slope of each row's term, by central differences.
    fn slopes(&self, arg: usize) -> Vec<[f64; ROWS]> {
        let (own, len) = self.shares[arg];
        let slope = |element: usize, row: usize| {
            if own && element / len != row {
                return 0.0;
            }
            let across =
                |step: f64| self.term(row, (arg, element, step)) - self.term(row, (arg, element, -step));
            (8.0 * across(5e-5) - across(1e-4)) / 6e-4
        };
        let elements = 0..if own { ROWS * len } else { len };
        elements.map(|element| std::array::from_fn(|row| slope(element, row))).collect()
    }

    fn repeated(&self, mut call: Call) -> Call {
        let owners = self.shares.iter().map(|&(own, _)| own).chain([true; 2]);
        for (own, arg) in owners.zip(call.args.iter_mut().chain([&mut call.upstream])) {
            if let Some(arg) = arg.as_mut().filter(|_| own) {
                arg.values = arg.values.repeat(self.size.repeats);
                arg.shape[0] *= self.size.repeats;
            }
        }
        call
    }

    fn compare<M: Memory>(&self, context: &Context<'_, M>, record: &mut Record) -> Result<(), Stop> {
        // Differences of the plain formula are good to about 1e-9. The tables hold the last digits.
        let tolerance = if self.dtype == DType::F64 { 1e-7 } else { 2e-5 };
        let (dirty, repeats) = (self.dirty(), self.size.repeats as f64);
        let terms: Vec<_> = (0..ROWS).map(|row| self.term(row, (0, 0, 0.0))).collect();
        let of_arg = |arg| if dirty.options.wanted.contains(arg) { self.slopes(arg) } else { Vec::new() };
        let slopes: Vec<_> = (0..self.shares.len()).map(of_arg).collect();
        for summed in [false, true] {
            let mut call = if summed { dirty.clone().summed(&[]) } else { dirty.clone() };
            call.upstream = (!summed).then(|| Random::new().numbers(self.dtype, &[ROWS], -2.0, 2.0));
            let upstream = call.upstream.as_ref().map_or(vec![1.0; ROWS], |upstream| upstream.values.clone());
            let call = self.repeated(call);
            for (index, result) in call.run(context.backend)?.iter().enumerate() {
                ensure!(
                    result.is_some() == (index == 0 || call.options.wanted.contains(index - 1)),
                    "{} is missing in {call}",
                    call.output(index)
                );
                let Some(result) = result else { continue };
                let (expected, is_sum): (Vec<f64>, _) = match index {
                    0 if summed => (vec![terms.iter().sum()], true),
                    0 => (terms.clone(), false),
                    _ => {
                        let along =
                            slopes[index - 1].iter().map(|&slopes| dot(&upstream, slopes.into_iter()));
                        (along.collect(), !self.shares[index - 1].0)
                    }
                };
                let scale = if is_sum { repeats } else { 1.0 };
                let measure = measure(record, "plain formula", &call.output(index), 1.0);
                for (element, (&actual, &expected)) in
                    result.values.iter().zip(expected.iter().cycle()).enumerate()
                {
                    let error = (actual / scale - expected).abs() / (1.0 + expected.abs()) / tolerance;
                    let error = if error.is_nan() { f64::INFINITY } else { error };
                    measure
                        .observe(error, expected * scale, actual, || format!("element {element} of {call}"));
                }
            }
        }
        Ok(())
    }

    fn break_rules<M: Memory>(&self, context: &Context<'_, M>) -> Result<(), Stop> {
        for &(name, element, value, message) in self.case.faults {
            let mut call = self.dirty().summed(&[]);
            // In a longer row a class moves up with the last, and the positions in a message differ.
            let (arg, longer) = (call.arg_mut(name), self.size.len - SIZES[0].len);
            arg.values[element] = value + if arg.dtype.is_float() { 0.0 } else { longer as f64 };
            let message = if longer == 0 { message } else { name };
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
