//! Stated results: empty slices, infinities, wide integers, and sums and ranks past the reach of an f32.

use ogive_core::stats::{Kind, Method};
use ogive_core::{DType, Element, Memory, View};

use super::case::Case;
use super::spec::Spec;
use crate::cases::Numbers;
use crate::check::{Check, Context, Settings, ensure};
use crate::error::{Truth, limits};
use crate::{Record, Stop};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// A call, the shape and elements of its input, and its value.
type Edge = (Spec, Vec<usize>, Vec<f64>, Vec<f64>);

fn vector(spec: Spec, x: &[f64], value: &[f64]) -> Edge {
    (spec, vec![x.len()], x.to_vec(), value.to_vec())
}

fn of(kind: Kind) -> Spec {
    Spec::new(kind, &[0])
}

/// Those whose sums or squares leave the range on the way.
fn overflows(dtype: DType) -> Vec<Edge> {
    use Kind::*;
    let [_, least, most] = limits(dtype);
    // The squares of these powers of two overflow and underflow.
    let [huge, tiny] = [1.0 / (4.0 * least), 4.0 * least];
    vec![
        vector(of(Var), &[most, most], &[0.0]),
        vector(of(Var), &[huge, 3.0 * huge], &[INF]),
        vector(of(Std), &[huge, 3.0 * huge], &[huge]),
        vector(of(Std), &[tiny, 3.0 * tiny], &[tiny]),
        vector(of(Std), &[-8.0 * huge, 8.0 * huge], &[8.0 * huge]),
        vector(of(Sum), &[most, most, -most], &[most]),
        vector(of(Sum), &[most, most], &[INF]),
        vector(of(Sum), &[most, most, -INF], &[-INF]),
        vector(of(Mean), &[most, most], &[most]),
        vector(of(Mean), &[-most; 7], &[-most]),
        vector(of(Mean), &[most, NAN, most], &[NAN]),
    ]
}

fn edges(dtype: DType) -> Vec<Edge> {
    use Kind::*;
    let quantile = |q: &[f64]| Spec { q: Some(q.into()), ..of(Quantile) };
    if dtype == DType::I32 {
        let most = f64::from(i32::MAX);
        return vec![
            vector(quantile(&[0.5]), &[most, -most], &[0.0]),
            vector(
                Spec { method: Method::Lower, ..quantile(&[0.5]) },
                &[most, most - 1.0, 0.0],
                &[most - 1.0],
            ),
            vector(of(Mean), &[most, most], &[most]),
        ];
    }
    let most = limits(dtype)[2];
    let hundred: Vec<_> = (0..=100).map(f64::from).collect();
    let percentiles = |method| Spec { q: Some(hundred.clone()), method, ..of(Percentile) };
    vec![
        (of(Sum), vec![0, 2], vec![], vec![0.0; 2]),
        (of(LogSumExp), vec![0, 2], vec![], vec![-INF; 2]),
        (of(Max), vec![2, 0], vec![], vec![]),
        (of(Sort), vec![0], vec![], vec![]),
        (Spec::new(Mean, &[]), vec![], vec![2.5], vec![2.5]),
        (Spec::new(Median, &[]), vec![], vec![2.5], vec![2.5]),
        vector(Spec { k: Some(0), ..of(TopK) }, &[1.0], &[]),
        vector(quantile(&[]), &[1.0], &[]),
        vector(of(Sum), &[1.0, INF, 2.0], &[INF]),
        vector(of(Sum), &[-INF, INF], &[NAN]),
        vector(of(CumSum), &[1.0, INF, 2.0, -INF], &[1.0, INF, INF, NAN]),
        vector(of(Var), &[1.0, INF], &[NAN]),
        vector(of(Var), &[1.0, NAN, 2.0], &[NAN]),
        vector(of(Var), &[-INF], &[NAN]),
        vector(of(Std), &[0.1; 7], &[0.0]),
        vector(of(Std), &[0.0; 7], &[0.0]),
        vector(of(Std), &[-NAN, 1.0], &[NAN]),
        vector(of(Mean), &[1.0, -INF], &[-INF]),
        vector(of(LogSumExp), &[-INF, -INF], &[-INF]),
        vector(of(LogSumExp), &[INF, 1.0, INF], &[INF]),
        vector(of(LogSumExp), &[INF, NAN], &[NAN]),
        vector(of(LogSumExp), &[1.0, -NAN, 2.0], &[NAN]),
        vector(of(LogSumExp), &[-most, most], &[most]),
        vector(of(LogSumExp), &[-INF, 3000.0, -3000.0], &[3000.0]),
        vector(of(Min), &[1.0, -NAN, -INF], &[NAN]),
        vector(of(ArgMin), &[-INF, NAN, -NAN], &[1.0]),
        vector(of(ArgMax), &[-0.0, 0.0, -1.0], &[0.0]),
        vector(of(ArgSort), &[0.0, -0.0, 0.0, -1.0], &[3.0, 0.0, 1.0, 2.0]),
        vector(
            Spec { descending: true, ..of(ArgSort) },
            &[1.0, -NAN, 1.0, NAN, INF],
            &[1.0, 3.0, 4.0, 0.0, 2.0],
        ),
        vector(Spec { k: Some(2), ..of(TopK) }, &[1.0, INF, -NAN], &[NAN, INF]),
        vector(quantile(&[0.5, 0.9, 1.0]), &[1.0, 2.0, INF, INF], &[INF; 3]),
        vector(quantile(&[0.0, 0.5, 1.0]), &[-INF, -INF, 3.0, 4.0], &[-INF, -INF, 4.0]),
        vector(quantile(&[0.0, 0.5]), &[-INF, INF], &[-INF, NAN]),
        vector(quantile(&[0.5, 0.5625]), &[-most, most], &[0.0, most / 8.0]),
        vector(quantile(&[0.0]), &[1.0, NAN, 3.0], &[NAN]),
        vector(Spec { skip_nan: true, ..quantile(&[0.5]) }, &[1.0, NAN, 3.0], &[2.0]),
        vector(Spec { skip_nan: true, ..quantile(&[0.5]) }, &[NAN, NAN], &[NAN]),
        vector(percentiles(Method::Lower), &hundred, &hundred),
        vector(percentiles(Method::Higher), &hundred, &hundred),
    ]
}

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    for &dtype in settings.floats().iter().chain(&[DType::I32]) {
        let mut all = edges(dtype);
        if settings.whole_range && dtype.is_float() {
            all.extend(overflows(dtype));
        }
        while let Some(kind) = all.first().map(|edge| edge.0.kind) {
            let edges: Vec<_> = all.extract_if(.., |edge| edge.0.kind == kind).collect();
            checks.push(Check::new(kind.name(), "edges", dtype, move |context, record| {
                edges.iter().try_for_each(|edge| judge(context, dtype, edge, record))
            }));
        }
    }
    checks.push(Check::new("argsort", "neighbours", DType::I64, |context, _| {
        neighbours(context, |i| i64::MIN + i, |i| i64::MAX - i)
    }));
    checks.push(Check::new("argsort", "neighbours", DType::U64, |context, _| {
        neighbours(context, |i| i as u64, |i| u64::MAX - i as u64)
    }));
    checks.push(Check::new("argsort", "neighbours", DType::F64, |context, _| {
        neighbours(context, |i| -1.0 + i as f64 * f64::EPSILON, |i| 2.0 - i as f64 * f64::EPSILON)
    }));
    if !settings.quick {
        checks.push(Check::new("sum", "past 2^24", DType::F32, long_sums));
        checks.push(Check::new("quantile", "past 2^24", DType::F32, long_ranks));
    }
    checks
}

fn judge<M: Memory>(
    context: &Context<'_, M>,
    dtype: DType,
    (spec, shape, x, value): &Edge,
    record: &mut Record,
) -> Result<(), Stop> {
    let case =
        Case { spec: spec.clone(), x: Numbers::new(dtype, shape, |index| x[index]), region: "edges".into() };
    let truths: Vec<_> = value.iter().copied().map(Truth::exact).collect();
    let actual = &case.results(context, None)?[0];
    let finite = |values: &[f64]| values.iter().map(|x| x.is_finite()).collect::<Vec<_>>();
    ensure!(
        finite(&actual.values) == finite(value),
        "expected {value:?}, got {:?}, in {case}",
        actual.values
    );
    case.compare(context, "value", actual, &truths, record)
}

/// Keys at both ends of a wide range that differ only in their last bits: `low` rises, and `high` falls.
fn neighbours<M: Memory, T: Element>(
    context: &Context<'_, M>,
    low: fn(i64) -> T,
    high: fn(i64) -> T,
) -> Result<(), Stop> {
    let backend = context.backend;
    for len in [6, 600, 6000] {
        let x: Vec<_> = (0..len).map(|i| if i % 2 == 0 { low((len - i) / 2) } else { high(i / 2) }).collect();
        let order = Spec::new(Kind::ArgSort, &[0])
            .statistic(backend)
            .run(backend, &backend.upload(&x[..].into())?.view())?;
        let expected = (0..len).rev().skip(1).step_by(2).chain((0..len).rev().step_by(2)).map(|i| i as f64);
        let actual = Numbers::download(backend, &order.value.view())?.values;
        ensure!(
            actual.into_iter().eq(expected),
            "{len} keys that differ in their last bits are out of order"
        );
    }
    Ok(())
}

/// Runs on `values` repeated by a stride of 0, which takes no memory.
fn repeated<M: Memory>(
    context: &Context<'_, M>,
    spec: &Spec,
    values: &[f32],
    shape: &[usize],
) -> Result<Vec<f64>, Stop> {
    let (backend, values) = (context.backend, View::from(values));
    let outputs =
        spec.statistic(backend).run(backend, &backend.upload(&values)?.view().broadcast_to(shape))?;
    Ok(Numbers::download(backend, &outputs.value.view())?.values)
}

fn long_sums<M: Memory>(context: &Context<'_, M>, _: &mut Record) -> Result<(), Stop> {
    for (shape, axis) in [([20_000_000, 2], 0), ([2, 20_000_000], 1)] {
        let sums = repeated(context, &Spec::new(Kind::Sum, &[axis]), &[1.0], &shape)?;
        ensure!(sums == [2e7; 2], "twenty million ones on axis {axis} sum to {sums:?}");
    }
    Ok(())
}

/// Of 2^25 + 4 values, a quarter are each of 0 to 3; these ranks are the last 2 and the first 3.
fn long_ranks<M: Memory>(context: &Context<'_, M>, _: &mut Record) -> Result<(), Stop> {
    let quarter = (1 << 23) + 1;
    let q = [-0.75, 0.25].map(|step| (3.0 * quarter as f64 + step) / (4.0 * quarter as f64 - 1.0));
    let spec = Spec { q: Some(q.into()), method: Method::Lower, ..Spec::new(Kind::Quantile, &[]) };
    let picks = repeated(context, &spec, &[3.0, 1.0, 0.0, 2.0], &[quarter, 4])?;
    ensure!(picks == [2.0, 3.0], "neighbouring ranks past 2^24 gave {picks:?}, not [2, 3]");
    Ok(())
}
