//! Real formulas under broadcasting, weights, sums and upstream gradients, and in f16 and bf16.

use ogive_core::op::ArgRole;
use ogive_core::{DType, Memory};

use super::Axes;
use super::named;
use crate::cases::{Call, Numbers, Order, Random, Terms};
use crate::check::{Check, Context, Settings};
use crate::{Record, Stop};

const OPS: [&str; 3] = ["lbeta", "beta_lpdf", "neg_binomial_2_log_lpmf"];

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let ops = if settings.quick && settings.gpu { &OPS[2..] } else { &OPS };
    let dtypes = || settings.floats().iter().copied().chain([DType::F16, DType::BF16]);
    let check =
        |op, dtype| Check::new(op, "sums", dtype, move |context, record| compare(context, op, dtype, record));
    ops.iter().flat_map(|&op| dtypes().map(move |dtype| check(op, dtype))).collect()
}

/// A call of one of [`OPS`] whose arguments have these shapes.
pub(super) fn drawn(op: &str, dtype: DType, shapes: [&[usize]; 3], random: &mut Random) -> Call {
    let mut call = Call::new(named(op));
    for (index, spec) in call.op.args().iter().enumerate().filter(|(_, spec)| !spec.is_optional()) {
        call.args[index] = Some(match spec.name() {
            // Mostly small, with a few too large for any table of counts.
            _ if spec.is_discrete() => Numbers::new(DType::I32, shapes[index], |_| {
                1.0 / random.even(0.0, 1.0).powi(2).max(1e-4) - 1.0
            }),
            _ if spec.role() == ArgRole::Outcome => random.numbers(dtype, shapes[index], 0.02, 0.98),
            "eta" => random.numbers(dtype, shapes[index], -2.0, 4.0),
            _ => random.numbers(dtype, shapes[index], 0.2, 9.0),
        });
    }
    call
}

fn compare<M: Memory>(
    context: &Context<'_, M>,
    op: &str,
    dtype: DType,
    record: &mut Record,
) -> Result<(), Stop> {
    let random = &mut Random::new();
    let (rows, columns) = if context.settings.quick || dtype.size() < 4 { (9, 41) } else { (67, 301) };
    let (full, row, column): (&[usize], &[usize], &[usize]) = (&[rows, columns], &[columns], &[rows, 1]);
    let cases: [([&[usize]; 3], Axes<'_>); 5] = [
        ([full, column, row], None),
        ([full, full, &[]], Some(&[])),
        ([full, row, row], Some(&[0])),
        ([full, &[], &[]], Some(&[1])),
        ([row, full, column], Some(&[1])),
    ];
    let count = if context.settings.gpu { if dtype.size() < 4 { 1 } else { 3 } } else { cases.len() };
    for (number, (shapes, sum)) in cases.into_iter().take(count).enumerate() {
        let mut call = drawn(op, dtype, shapes, random);
        if number % 2 == 0 && call.op.kind().is_summed() {
            call = call.with("weights", random.factors(dtype, column));
        }
        call = call.wanting_all();
        call.options.sum = sum.map(Vec::from);
        call.upstream = Some(random.factors(dtype, &call.plan()?.shape));
        call.args.iter_mut().flatten().for_each(|arg| arg.order = Order::ALL[number]);
        let expectation = Terms::of(context.backend, &call, dtype.computed_in())?.expectation(&call)?;
        call.judge(context.backend, &expectation, context.budget, "broadcast", record)?;
    }
    Ok(())
}
