//! The tables again, with parameters shared by many outcomes and with counts as integers.
//!
//! A backend may compute shared terms apart, or look them up by the count.

use ogive_core::{DType, Memory, Op};

use super::elementwise;
use crate::cases::{Call, Numbers, measure};
use crate::check::{Check, Context, Settings};
use crate::error::limits;
use crate::table::{Region, Table};
use crate::{Record, Stop};

type Point<'a> = (&'a Region, usize);

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let check = |(op, dtype): (&'static Op, DType)| {
        Check::new(op.name(), "broadcast", dtype, move |context, record| {
            let table = Table::of(op, dtype)?;
            let all =
                table.regions.iter().flat_map(|region| (0..region.points).map(move |point| (region, point)));
            let points: Vec<_> = all.filter(|&point| is_usable(op, table, point)).collect();
            repeat(context, op, table, &points, 8, "shared by a row", record)?;
            let mut some = points.chunks(1).step_by(9);
            some.try_for_each(|point| repeat(context, op, table, point, 256, "shared by all", record))
        })
    };
    elementwise(settings, |op| op.args().len() > 1 && settings.varies(op)).into_iter().map(check).collect()
}

fn is_discrete(op: &Op, name: &str) -> bool {
    op.args().iter().any(|arg| arg.name() == name && arg.is_discrete())
}

/// Whether the point's counts fit in i32, and none of its numbers is subnormal.
fn is_usable(op: &Op, table: &Table, (region, point): Point<'_>) -> bool {
    table.args.iter().zip(&region.inputs).all(|(name, column)| match column[point] {
        x if is_discrete(op, name) => f64::from(x as i32) == x,
        x => x == 0.0 || x.is_nan() || x.abs() >= limits(table.dtype)[1],
    })
}

/// Runs the points as rows, along which the first argument comes `times` times and the others once.
fn repeat<M: Memory>(
    context: &Context<'_, M>,
    op: &'static Op,
    table: &Table,
    points: &[Point<'_>],
    times: usize,
    label: &str,
    record: &mut Record,
) -> Result<(), Stop> {
    let mut call = Call::new(op);
    for (index, name) in table.args.iter().enumerate() {
        let width = if index == 0 { times } else { 1 };
        let dtype = if is_discrete(op, name) { DType::I32 } else { table.dtype };
        let at = |i: usize| points[i / width].0.inputs[index][points[i / width].1];
        call = call.with(name, Numbers::new(dtype, &[points.len(), width], at));
    }
    let call = call.wanting_all();
    for (index, result) in call.run(context.backend)?.iter().enumerate() {
        let name = call.output(index);
        let (Some(result), Some(output)) = (result, table.outputs.iter().position(|known| *known == name))
        else {
            continue;
        };
        let measure = measure(
            record,
            label,
            &name,
            if index == 0 { context.budget.value } else { context.budget.gradient },
        );
        let width = result.shape[1];
        let terms = (times / width) as f64;
        for (row, &(region, point)) in points.iter().enumerate() {
            let Some(truth) = region.expected[output][point].map(|expected| expected.truth) else { continue };
            let largest = (truth.value.abs() + truth.sensitivity * limits(table.dtype)[0]) * terms;
            if truth.value.is_finite() && largest > limits(table.dtype)[2] / 4.0 {
                continue;
            }
            for column in [0, width - 1] {
                let actual = result.values[row * width + column] / terms;
                measure.observe(truth.error(actual, table.dtype), truth.value, actual, || {
                    table.describe(region, point)
                });
            }
        }
    }
    Ok(())
}
