//! A few truncated, transformed and mixed families, against mpmath and on their edges. Their draws are with the others'.

use ogive_core::combinator::{Affine, Exp, Log, Mixing, Power, Sigmoid, Tanh, Transformed, Truncated};
use ogive_core::density::{Normal, Poisson, Uniform, Weibull};
use ogive_core::op::Property;
use ogive_core::{Backend, DType, ErrorKind, Memory, Op};

use crate::Stop;
use crate::cases::{Call, Numbers};
use crate::check::{Check, Settings, ensure};
use crate::table::Table;

type Verdict = Result<(), Stop>;
type TruncatedNormal = Truncated<Normal, 3>;
type TruncatedPoisson = Truncated<Poisson, 2>;
type TanhNormal = Transformed<Normal, Tanh, 3, 0>;
type Bounded = Transformed<Transformed<Normal, Sigmoid, 3, 0>, Affine, 3, 2>;
type PowerWeibull = Transformed<Weibull, Power, 3, 1>;

const INF: f64 = f64::INFINITY;
/// In a table, a bound of this size stands for an infinite one.
const FAR: f64 = 1e4;
/// The quick selection takes so many ops.
const QUICK: usize = 3;

fn ops() -> Vec<&'static Op> {
    let (logits, weights) = (Mixing::Logits, Mixing::Weights);
    let moment = |property| logits.property::<Normal, _>(property).expect("the normal states it");
    vec![
        Op::density::<TruncatedNormal, _>(),
        Op::density::<TanhNormal, _>(),
        logits.icdf::<Normal, _>(),
        Op::cdf::<TruncatedNormal, _>(),
        Op::lccdf::<TruncatedNormal, _>(),
        Op::icdf::<TruncatedNormal, _>(),
        Op::iccdf::<Truncated<Weibull, 3>, _>(),
        Op::density::<TruncatedPoisson, _>(),
        Op::lcdf::<TruncatedPoisson, _>(),
        Op::icdf::<TruncatedPoisson, _>(),
        Op::lcdf::<TanhNormal, _>(),
        Op::density::<Bounded, _>(),
        Op::icdf::<Bounded, _>(),
        Op::density::<PowerWeibull, _>(),
        Op::lccdf::<PowerWeibull, _>(),
        Op::density::<Transformed<Weibull, Log, 3, 0>, _>(),
        Op::density::<Transformed<TruncatedNormal, Exp, 5, 0>, _>(),
        logits.density::<Normal, _>(),
        logits.cdf::<Normal, _>(),
        logits.lcdf::<Normal, _>(),
        logits.ilccdf::<Normal, _>(),
        moment(Property::Mean),
        moment(Property::Variance),
        weights.density::<Poisson, _>(),
        weights.lccdf::<Poisson, _>(),
        weights.icdf::<Poisson, _>(),
    ]
}

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    for &dtype in settings.floats() {
        for op in ops().into_iter().take(if settings.quick { QUICK } else { usize::MAX }) {
            checks.push(Check::new(op.name(), "combinator table", dtype, move |context, record| {
                let mut table = Table::in_folder("combinators", op.name(), dtype)?;
                let inputs = table.regions.iter_mut().flat_map(|region| region.inputs.iter_mut().flatten());
                inputs.filter(|x| x.abs() == FAR).for_each(|x| *x *= INF);
                if ["truncated_normal_icdf", "truncated_weibull_iccdf"].contains(&op.name()) {
                    allow_for_differences(&mut table);
                }
                table.judge(context.bare, op, context.budget, record)
            }));
        }
        if !settings.quick {
            checks.push(Check::new("combinator", "edges", dtype, move |c, _| edges(c.backend, dtype)));
            checks.push(Check::new("combinator", "errors", dtype, move |c, _| errors(c.backend, dtype)));
            checks.push(Check::new("mixture", "many components", dtype, move |c, _| many(c.backend, dtype)));
        }
    }
    checks
}

/// Bounds can hold a quantile nearly still, and its gradient in a parameter of the base family is then a difference. So
/// the scale of that gradient includes the quantile over the parameter, or over 1 if that is larger.
fn allow_for_differences(table: &mut Table) {
    for region in &mut table.regions {
        for (arg, point) in
            [1, 2].into_iter().flat_map(|arg| (0..region.points).map(move |point| (arg, point)))
        {
            let quantile = region.expected[0][point].map_or(0.0, |expected| expected.truth.value);
            if let Some(expected) = &mut region.expected[1 + arg][point] {
                expected.truth.sensitivity += quantile.abs() / region.inputs[arg][point].abs().max(1.0);
            }
        }
    }
}

/// Each argument is a vector.
fn call(op: &'static Op, dtype: DType, args: &[&[f64]]) -> Call {
    let mut call = Call::new(op);
    call.args.iter_mut().zip(args).for_each(|(arg, values)| *arg = Some(Numbers::vector(dtype, values)));
    call
}

fn is_near(found: f64, expected: f64, dtype: DType) -> bool {
    let tolerance = if dtype == DType::F64 { 1e-13 } else { 1e-5 };
    found == expected || expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs()
}

/// Ends of supports, supports that differ, and components with no weight. No gradient there is NaN.
fn edges<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    let (logits, weights) = (Mixing::Logits, Mixing::Weights);
    let apart: [&[f64]; 3] = [&[1.0, 3.0, 0.0], &[-2.0, 4.0, f64::NAN], &[0.0, 5.0, -9.0]];
    let uniforms = |point: &'static [f64]| [&[point], &apart[..]].concat();
    let cases: [(_, Vec<&[f64]>, f64); 19] = [
        (Op::cdf::<TruncatedNormal, _>(), vec![&[0.5], &[0.0], &[1.0], &[1.0], &[2.0]], 0.0),
        (Op::cdf::<TruncatedNormal, _>(), vec![&[2.0], &[0.0], &[1.0], &[1.0], &[2.0]], 1.0),
        (Op::icdf::<TruncatedNormal, _>(), vec![&[0.0], &[0.0], &[1.0], &[1.0], &[2.0]], 1.0),
        (Op::icdf::<TruncatedNormal, _>(), vec![&[0.5], &[3.0], &[1.0], &[-INF], &[INF]], 3.0),
        (Op::density::<TruncatedPoisson, _>(), vec![&[3.0], &[2.0], &[2.5], &[3.5]], 0.0),
        (Op::icdf::<TruncatedPoisson, _>(), vec![&[0.0], &[2.0], &[-INF], &[5.0]], 0.0),
        (Op::icdf::<TruncatedPoisson, _>(), vec![&[1.0], &[2.0], &[1.0], &[INF]], INF),
        (Op::density::<TanhNormal, _>(), vec![&[1.0], &[0.0], &[1.0]], -INF),
        (Op::lcdf::<TanhNormal, _>(), vec![&[1.5], &[0.0], &[1.0]], 0.0),
        (Op::icdf::<Bounded, _>(), vec![&[0.0], &[0.0], &[1.0], &[1.0], &[-3.0]], -2.0),
        (weights.density::<Uniform, _>(), uniforms(&[-1.0]), 0.125_f64.ln()),
        (weights.density::<Uniform, _>(), uniforms(&[2.0]), -INF),
        (weights.cdf::<Uniform, _>(), uniforms(&[2.0]), 0.25),
        (weights.cdf::<Uniform, _>(), uniforms(&[-3.0]), 0.0),
        (weights.icdf::<Uniform, _>(), uniforms(&[0.0]), -2.0),
        (weights.icdf::<Uniform, _>(), uniforms(&[0.625]), 4.5),
        (weights.icdf::<Uniform, _>(), uniforms(&[1.0]), 5.0),
        (logits.icdf::<Normal, _>(), vec![&[0.0], &[0.0, -INF], &[0.0, 1.0], &[1.0]], -INF),
        (logits.icdf::<Normal, _>(), vec![&[0.75], &[0.0], &[-1e6, 1e6], &[1.0]], 1e6),
    ];
    for (op, args, expected) in cases {
        let call = call(op, dtype, &args).wanting_all();
        let results: Vec<_> = call.run(backend)?.into_iter().flatten().map(|result| result.values).collect();
        let has_nan = results.iter().flatten().any(|x| x.is_nan());
        ensure!(is_near(results[0][0], expected, dtype) && !has_nan, "{op:?} of {args:?} gives {results:?}");
    }
    Ok(())
}

/// A bad value gives NaN, or in a checked call an error with these words.
fn errors<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    let (normal, poisson) = (Op::density::<TruncatedNormal, _>(), Op::density::<TruncatedPoisson, _>());
    let (mixed, quantile) = (Mixing::Weights.density::<Poisson, _>(), Mixing::Logits.icdf::<Normal, _>());
    let log_of_normal = Op::lcdf::<Transformed<Normal, Log, 3, 0>, _>();
    let cases: [(_, &[&[f64]], _); 13] = [
        (normal, &[&[3.0], &[0.0], &[1.0], &[1.0], &[2.0]], "y[0] is 3, but must be from low to high"),
        (normal, &[&[1.0], &[0.0], &[1.0], &[1.0], &[1.0]], "high[0] is 1, but must be above low"),
        (
            poisson,
            &[&[0.0], &[2.0], &[-3.0], &[-1.0]],
            "high[0] is -1, but must be at least the lowest outcome",
        ),
        (poisson, &[&[1.0], &[0.0], &[1.0], &[INF]], "where the bounds hold no probability"),
        (Op::density::<TanhNormal, _>(), &[&[1.5], &[0.0], &[1.0]], "must be in the image of the support"),
        (
            Op::density::<Bounded, _>(),
            &[&[1.0], &[0.0], &[1.0], &[1.0], &[0.0]],
            "scale[0] is 0, but must be other",
        ),
        (log_of_normal, &[&[0.0], &[0.0], &[1.0]], "leaves the domain of the bijection"),
        (mixed, &[&[1.0], &[1.0, -1.0], &[2.0]], "weights[1] is -1, but must be at least 0"),
        (mixed, &[&[1.0], &[0.0, 0.0], &[2.0]], "must give some component a weight above 0"),
        (mixed, &[&[1.0], &[0.0, 1.0], &[-2.0, -3.0]], "lambda[1] is -3, but must be at least 0"),
        (quantile, &[&[1.5], &[0.0, 1.0], &[0.0], &[1.0]], "p is 1.5, but must be in [0, 1]"),
        (quantile, &[&[0.0], &[0.0, INF], &[0.0], &[1.0]], "logits[1] is inf, but must be finite or -inf"),
        (quantile, &[&[0.5], &[0.0, 1.0], &[0.0], &[1.0, 0.0]], "sigma[1] is 0, but must be positive"),
    ];
    for (op, args, words) in cases {
        let mut call = call(op, dtype, args);
        let value = call.run(backend)?.remove(0).expect("not skipped").values;
        call.options.checked = true;
        let error = call.run(backend).err();
        let fits = error.as_ref().is_some_and(|error| error.is_domain() && error.to_string().contains(words));
        ensure!(value[0].is_nan() && fits, "{op:?} of {args:?} gives {value:?} and {error:?}, not {words:?}");
    }
    let misshapen: [&[&[f64]]; 2] = [&[&[1.0, 2.0], &[1.0, 1.0], &[2.0]], &[&[1.0], &[], &[2.0]]];
    for args in misshapen {
        let kind = call(mixed, dtype, args).run(backend).err().map(|error| error.kind());
        ensure!(kind == Some(ErrorKind::Shape), "{mixed:?} of {args:?} gives {kind:?}");
    }
    Ok(())
}

/// Uniform components side by side make one uniform distribution, here for a batch of outcomes and in total.
fn many<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    const COMPONENTS: usize = 1500;
    let (len, levels) = (COMPONENTS as f64, [0.0625 + 1.0 / 4096.0, 0.3125, 0.9375]);
    let of = |op, points: [f64; 3]| {
        let mut call = Call::new(op);
        let ends = [0.0, 1.0].map(|end| Numbers::new(dtype, &[COMPONENTS], |index| index as f64 + end));
        let given = [Numbers::new(dtype, &[3, 1], |index| points[index]), Numbers::scalar(dtype, 2.0)];
        call.args = given.into_iter().chain(ends).map(Some).collect();
        call
    };
    let (weights, points) = (Mixing::Weights, levels.map(|p| p * len));
    let cases = [
        (of(weights.cdf::<Uniform, _>(), points), levels.to_vec()),
        (of(weights.icdf::<Uniform, _>(), levels), points.to_vec()),
        (of(weights.density::<Uniform, _>(), points).summed(&[]), vec![-3.0 * len.ln()]),
    ];
    for (call, expected) in cases {
        let found = call.run(backend)?.remove(0).expect("not skipped").values;
        let fits =
            found.len() == expected.len() && found.iter().zip(&expected).all(|(&a, &b)| is_near(a, b, dtype));
        ensure!(fits, "{call} gives {found:?}, not {expected:?}");
    }
    Ok(())
}
