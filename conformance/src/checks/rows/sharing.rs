//! Long rows whose arguments are shared along some axes of the terms, against the same call with a copy for each term.

use ogive_core::op::ArgRole;
use ogive_core::{DType, Memory};

use super::cases::{Axis, Case};
use crate::cases::{Call, Numbers, Order, Random, measure, owners};
use crate::check::Context;
use crate::checks::named;
use crate::{Record, Stop};

const TERMS: [usize; 2] = [2, 9];
const LEN: usize = 35;
const COLUMNS: usize = 3;
const LEADING: [&[usize]; 4] = [&TERMS, &[], &[TERMS[0], 1], &[TERMS[1]]];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Derivative {
    Gradient,
    HessianVector,
}

pub(super) fn compare<M: Memory>(
    case: &Case,
    dtype: DType,
    derivative: Derivative,
    context: &Context<'_, M>,
    record: &mut Record,
) -> Result<(), Stop> {
    let (op, random) = (named(case.op), &mut Random::new());
    for turn in (0..2 * LEADING.len()).step_by(if context.settings.quick { 5 } else { 1 }) {
        let (mut shared, mut copied) = (Call::new(op), Call::new(op));
        for (index, &(_, axes, element)) in case.args.iter().enumerate() {
            let arg = op.args()[index];
            let row =
                Vec::from_iter(axes.iter().map(|axis| if matches!(axis, Axis::Len) { LEN } else { COLUMNS }));
            let leading: [&[usize]; 2] = match arg.role() {
                ArgRole::Design => [&TERMS[1..]; 2],
                ArgRole::Coefficients => [&[]; 2],
                // The last turns have the first argument in full, and the others all alike.
                _ if turn >= LEADING.len() => {
                    [LEADING[if index == 0 { 0 } else { turn % LEADING.len() }], &TERMS]
                }
                _ => [LEADING[(index + turn) % LEADING.len()], &TERMS],
            };
            let [own, full] = leading.map(|leading| [leading, &row].concat());
            let dtype = if arg.is_discrete() { DType::I32 } else { dtype };
            let numbers =
                Numbers::new(dtype, &own, |i| element(random, i % row.iter().product::<usize>(), LEN));
            let values = numbers.expanded(&full);
            copied.args[index] = Some(Numbers::new(dtype, &full, |i| values[i]));
            shared.args[index] = Some(numbers.ordered(Order::ALL[(index + turn) % Order::ALL.len()]));
        }
        // The first term is masked, so its own copies may hold anything.
        let weights = Numbers::new(dtype, &TERMS, |i| (i % 3) as f64);
        for arg in copied
            .args
            .iter_mut()
            .flatten()
            .filter(|arg| arg.dtype.is_float() && arg.shape.starts_with(&TERMS))
        {
            let len = arg.values.len() / TERMS[0] / TERMS[1];
            arg.values[..len].fill(f64::NAN);
        }
        let sum: &[isize] = if turn % 3 == 0 { &[1] } else { &[] };
        let [mut shared, mut copied] =
            [shared, copied].map(|call| call.with("weights", weights.clone()).summed(sum).wanting_all());
        if derivative == Derivative::HessianVector {
            add_tangents(&mut shared, &mut copied, random);
        }
        let results = shared.run(context.backend)?.into_iter().zip(copied.run(context.backend)?);
        for (index, pair) in results.enumerate() {
            let (Some(actual), Some(terms)) = pair else { continue };
            let mut sums = vec![[0.0, 1.0]; actual.values.len()];
            for (owner, term) in owners(&actual.shape, &terms.shape).into_iter().zip(terms.values) {
                sums[owner] = [sums[owner][0] + term, sums[owner][1] + term.abs()];
            }
            let tolerance = if dtype == DType::F64 { 1e-13 } else { 2e-5 };
            let measure = measure(record, "shared arguments", &shared.output(index), 1.0);
            // Only the gradient in the masked term's own weight depends on what that term holds.
            let first = usize::from(op.position_of(ArgRole::Weights) == index.checked_sub(1));
            let elements = actual.values.into_iter().zip(sums).enumerate().skip(first);
            for (element, (actual, [expected, size])) in elements {
                let error = (actual - expected).abs() / size / tolerance;
                let error = if error.is_nan() { f64::INFINITY } else { error };
                measure.observe(error, expected, actual, || format!("element {element} of {shared}"));
            }
        }
    }
    Ok(())
}

/// Gives both calls the same tangent in each real argument. The first term stays masked along it.
fn add_tangents(shared: &mut Call, copied: &mut Call, random: &mut Random) {
    let weights = shared.position("weights");
    for (index, (own, full)) in shared.args.iter().flatten().zip(copied.args.iter().flatten()).enumerate() {
        let mut tangent = random.numbers(own.dtype, &own.shape, -0.1, 0.1).ordered(own.order);
        if index == weights {
            tangent.values[0] = 0.0;
        }
        let values = tangent.expanded(&full.shape);
        copied
            .tangents
            .push(own.dtype.is_float().then(|| Numbers::new(own.dtype, &full.shape, |i| values[i])));
        shared.tangents.push(own.dtype.is_float().then_some(tangent));
    }
}
