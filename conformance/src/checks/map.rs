//! The map pattern on its own: lengths, strides, broadcasting, sums and types.

use ogive_core::{DType, Memory};

use super::probe;
use crate::cases::{Call, Numbers, Order, Random};
use crate::check::{Check, Context, Settings};
use crate::error::Truth;
use crate::{Record, Stop};

type Outcome = Result<(), Stop>;

type Body<M> = fn(&Context<'_, M>, DType, &mut Record) -> Outcome;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    for &dtype in settings.floats() {
        let bodies: [(_, Body<M>); 4] =
            [("lengths", lengths), ("shapes", shapes), ("empty", empty), ("long sums", long_sums)];
        checks.extend(
            bodies
                .map(|(name, body)| Check::new("map", name, dtype, move |c, record| body(c, dtype, record))),
        );
    }
    let few = [DType::F16, DType::BF16, DType::I32, DType::I64, DType::U8];
    for &dtype in if settings.quick && settings.gpu { &few } else { DType::ALL } {
        checks.push(Check::new("map", "types", dtype, move |context, record| types(context, dtype, record)));
    }
    checks
}

/// Lengths on both sides of each size that a vector, block or workgroup may have.
pub(super) fn boundaries(settings: Settings) -> Vec<usize> {
    let powers = (3..=if settings.quick { 8 } else { 14 }).map(|power| 1 << power);
    let long = if settings.quick { 1031 } else { 70_001 };
    [1, 2, 3].into_iter().chain(powers.flat_map(|size| [size - 1, size, size + 1])).chain([long]).collect()
}

fn judge<M: Memory>(context: &Context<'_, M>, call: &Call, region: &str, record: &mut Record) -> Outcome {
    call.judge(context.backend, &probe::terms(call)?.expectation(call)?, context.budget, region, record)
}

fn drawn(random: &mut Random, dtype: DType, shapes: [&[usize]; 3]) -> Call {
    let with = |call: Call, (name, shape)| call.with(name, random.numbers(dtype, shape, 0.5, 2.0));
    ["y", "a", "b"].into_iter().zip(shapes).fold(probe::call(), with)
}

fn lengths<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Outcome {
    let random = &mut Random::new();
    for len in boundaries(context.settings) {
        let call = drawn(random, dtype, [&[len], &[len], &[]]);
        judge(context, &call, "pointwise", record)?;
        judge(context, &call.summed(&[]).wanting(&["a", "b"]), "total", record)?;
    }
    Ok(())
}

/// The shape of the terms, the axes that `a` and `b` keep, and those that the value is summed over.
type Case = (&'static [usize], [&'static [usize]; 2], Option<&'static [isize]>);

/// The first few are the quick selection on a GPU.
const SHAPES: &[Case] = &[
    (&[37, 70], [&[0], &[1]], None),
    (&[70, 37], [&[1], &[]], Some(&[0])),
    (&[5, 9, 33], [&[0, 2], &[1]], Some(&[2])),
    (&[3, 1100], [&[0], &[0, 1]], Some(&[1])),
    (&[1100, 3], [&[1], &[0]], Some(&[])),
    (&[6, 1, 7, 5], [&[2, 3], &[0, 3]], Some(&[0, 2])),
    (&[2, 3, 2, 3, 2, 3, 2], [&[0, 2, 4, 6], &[1, 3, 5]], Some(&[1, 2, -1])),
    (&[1, 1], [&[0], &[]], Some(&[1])),
];
/// Among them more rows than one dimension of a GPU's grid holds.
const LARGE_SHAPES: &[Case] = &[
    (&[66_000, 2], [&[0], &[1]], Some(&[1])),
    (&[2, 66_000], [&[0], &[1]], Some(&[0])),
    (&[41, 50, 43], [&[1], &[0, 2]], Some(&[0, 2])),
];

/// With weights, random upstream gradients, every order in memory, and NaN under the weights of 0.
fn shapes<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Outcome {
    let (random, Settings { quick, gpu, .. }) = (&mut Random::new(), context.settings);
    let small = SHAPES[..if quick && gpu { 4 } else { SHAPES.len() }]
        .iter()
        .map(|case| (case, if gpu { 1 } else { 5 }));
    let large = LARGE_SHAPES.iter().filter(|_| !quick).map(|case| (case, 1));
    for (number, (&(shape, kept, sum), rounds)) in small.chain(large).enumerate() {
        for round in number..number + rounds {
            let keeping = |axes: &[usize]| {
                (0..shape.len()).map(|i| if axes.contains(&i) { shape[i] } else { 1 }).collect()
            };
            let [a, b]: [Vec<_>; 2] = kept.map(keeping);
            let weights = random.factors(dtype, if round % 2 == 0 { shape } else { &a });
            let mut call = drawn(random, dtype, [shape, &a, &b]);
            let masked = call.arg_mut("y").values.iter_mut().zip(weights.expanded(shape));
            masked.filter(|&(_, weight)| weight == 0.0).step_by(2).for_each(|(y, _)| *y = f64::NAN);
            call = call.with("weights", weights).wanting_all();
            call.options.sum = sum.map(Vec::from);
            call.options.skip_value = round % 5 == 4;
            call.upstream = Some(random.factors(dtype, &call.plan()?.shape));
            for (index, arg) in call.args.iter_mut().chain([&mut call.upstream]).flatten().enumerate() {
                arg.order = Order::ALL[round * (index % 2 + 1) % Order::ALL.len()];
            }
            judge(context, &call, "broadcast", record)?;
        }
    }
    // Unmasked, a bad value spoils its own results and no others.
    let mut call = drawn(random, dtype, [&[37, 70], &[37, 1], &[1, 70]]).summed(&[1]).wanting_all();
    call.arg_mut("y").values[37 * 70 - 1] = f64::INFINITY;
    judge(context, &call, "NaN", record)
}

fn empty<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Outcome {
    let call = drawn(&mut Random::new(), dtype, [&[0, 3], &[1, 3], &[]]).wanting_all();
    [call.clone(), call.clone().summed(&[0]), call.summed(&[])]
        .iter()
        .try_for_each(|call| judge(context, call, "empty", record))
}

/// Millions of equal terms, which a running sum in the same type would stop counting.
fn long_sums<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Outcome {
    let side = if context.settings.quick { 100 } else { 3200 };
    let filled = |shape: &[usize], value| Numbers::new(dtype, shape, |_| value);
    let tenth = Numbers::scalar(dtype, 0.1).values[0];
    for (y, a, b, axes) in [
        ([side, 1, 1], [1, side, 1], [1, 1, 2], &[0, 1][..]),
        ([1, side, 1], [1, 1, side], [2, 1, 1], &[1, 2]),
        ([side, 1, 1], [1, side, 1], [1, 1, 2], &[]),
    ] {
        let call =
            probe::call().with("y", filled(&y, tenth)).with("a", filled(&a, 1.0)).with("b", filled(&b, 1.0));
        let sums = if axes.is_empty() { 1 } else { 2 };
        let total = Truth::exact(tenth * (2 * side * side / sums) as f64);
        call.summed(axes).judge(
            context.backend,
            &vec![Some(vec![total; sums])],
            context.budget,
            "tenths",
            record,
        )?;
    }
    Ok(())
}

/// An input of any type beside others of f32. Narrow floats are also tried alone, as outputs.
fn types<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Outcome {
    let random = &mut Random::new();
    // The casts saturate, which reaches both ends of the narrower types.
    let limit = if dtype.is_float() { 100.0 } else { 2_f64.powi(8 * dtype.size() as i32).min(1e15) };
    for order in [Order::Shifted, Order::Gapped] {
        let y = random.numbers(dtype, &[301], -limit, limit).ordered(order);
        let call = drawn(random, DType::F32, [&[], &[301], &[]]).with("y", y);
        judge(context, &call, "input", record)?;
    }
    if dtype.is_float() && dtype.size() < 4 {
        let call = drawn(random, dtype, [&[7, 43], &[1, 43], &[]]).wanting_all();
        judge(context, &call, "output", record)?;
        judge(context, &call.summed(&[]), "total", record)?;
    }
    Ok(())
}
