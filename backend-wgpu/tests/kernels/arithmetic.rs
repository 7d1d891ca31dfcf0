//! The recorded arithmetic is IEEE 754's, bit for bit, where shader compilers would like to rewrite it.

use ogive_core::op::{Arg, Function, Options};
use ogive_core::real::{Float, branch, repeat_while, select};
use ogive_core::{Backend, DType, Num, Op, Real};
use ogive_cubecl::{Arithmetic, Guards, Quirks};
use ogive_wgpu::Gpu;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::{Order, Sample, gpu, read, run};

/// Defines `Cases`, whose first argument picks one of the expressions, and `NAMES`, their text.
macro_rules! cases {
    (|$a:ident, $b:ident| $($case:expr,)*) => {
        const NAMES: &[&str] = &[$(stringify!($case)),*];
        struct Cases;
        impl Function<3> for Cases {
            const NAME: &'static str = "cases";
            const ARGS: [Arg; 3] = [Arg::real("case"), Arg::real("a"), Arg::real("b")];
            fn value<R: Real>([case, $a, $b]: [Num<R>; 3]) -> Num<R> {
                let all = [$($case),*].into_iter().enumerate();
                all.fold(case, |others, (index, value)| select(case.eq(index as f64), value, others))
            }
        }
    };
}

cases! { |a, b|
    a.exact_sum(b)[1],
    a.exact_product(b)[0] - b,
    // Its error is promised only barring overflow and underflow.
    select(in_range(a * b), a.exact_product(b)[1] + 0.0, 0.0),
    (a + 0.1) + 0.7,
    (a + 12_582_912.0) - 12_582_912.0,
    ((a + b) + 3.0) - b,
    (a * 0.1) * 0.7,
    (a * b) * 0.3,
    (a + 0.3) * 0.7,
    a / b / 3.0,
    1.0 / (1.0 / a),
    a.sqrt() * a.sqrt(),
    a - a.detach(),
    a + -a,
    a / a.detach(),
    a * 0.0,
    0.0 / a,
    a + 0.0,
    -a,
    a.abs(),
    select(b.is_nan(), a, a.copysign(b)),
    a.min(b),
    a.max(b),
    a.round(),
    a.floor(),
    a - a.floor(),
    select(a.lt(b), f64::INFINITY, -0.0),
    select(!a.le(b), f64::NEG_INFINITY, f64::NAN),
    select((a + b).eq(a), 1.0, 2.0),
    select(!a.lt(b), 1.0, 2.0),
    select(!a.eq(b), 1.0, 2.0),
    select(a.gt(0.5) | a.le(0.5), 1.0, 2.0),
    select((a * b).is_nan(), 1.0, 2.0),
    select((a * b).is_finite(), 1.0, 2.0),
    a.max(-3.0).min(3.0),
    select(a.is_positive_normal(), a.split()[0], 0.0),
    select(a.is_positive_normal(), a.split()[1], 0.0),
    select(a.abs().lt(100.0), a.round().pow2(), 0.0),
    branch(a.lt(b), || a + 0.1, || a + 0.2) + 0.7,
    select(a.lt(b), a + b, a) - a,
    repeat_while(3, [a, a.lit(0.0)], |[_, n]| n.lt(3.0), |[x, n]| [x + 0.1, n + 1.0])[0],
    repeat_while(5, a, |x| x.lt(b), |x| x + 1.0),
}

fn in_range<R: Real>(product: Num<R>) -> ogive_core::real::Mask<R> {
    product.abs().gt(product.min_positive() / product.epsilon().powi(2))
        & product.abs().lt(product.max_finite() / 2.0)
}

fn agrees_with_the_host(gpu: &Gpu) {
    agrees_in::<f32>(gpu.clone(), 1.234_567e-35, f32::MAX.into());
    if gpu.supports(DType::F64) {
        agrees_in::<f64>(gpu.clone(), 1.234_567e-303, f64::MAX);
    }
}

fn agrees_in<F: Float>(gpu: Gpu, tiny: f64, huge: f64) {
    let positive = [0.0, tiny, 1e-9, 0.5, 1.0, 1.5, 2.5, 1e9, huge, f64::INFINITY];
    let special: Vec<_> = positive.iter().flat_map(|&x| [x, -x]).chain([f64::NAN]).collect();
    let mut pairs: Vec<_> = special.iter().flat_map(|&a| special.iter().map(move |&b| [a, b])).collect();
    let mut random = StdRng::seed_from_u64(1);
    let mut draw = || random.random_range(-1.0..1.0) * 10_f64.powi(random.random_range(-4..5));
    pairs.extend((0..500).map(|_| [draw(), draw()]));

    let column = |side: usize| pairs.iter().map(|pair| pair[side]).collect();
    let [a, b] = [0, 1].map(|side| Sample::new(&gpu, F::DTYPE, column(side), &[pairs.len()], Order::Rows));
    let cases = (0..NAMES.len()).map(|case| case as f64).collect();
    let cases = Sample::new(&gpu, F::DTYPE, cases, &[NAMES.len(), 1], Order::Rows);
    let values = run(&gpu, Op::function::<Cases, 3>(), &[&cases, &a, &b], &Options::default()).value.unwrap();

    let mut faults = Vec::new();
    let subnormal = |x: f64| x != 0.0 && x.abs() < Num(F::zeroed()).min_positive();
    for (case, row) in read(&gpu, &values).chunks(pairs.len()).enumerate() {
        let fault = pairs.iter().zip(row).find_map(|(&[a, b], &actual)| {
            let expected = Cases::at([case as f64, a, b].map(F::from_f64)).to_f64();
            // A device may flush subnormals, on the way too.
            let flushed = [expected, a * b, a / b, 1.0 / a].into_iter().any(subnormal);
            let same = expected.to_bits() == actual.to_bits() || expected.is_nan() && actual.is_nan();
            (!same && !flushed)
                .then(|| format!("{} at {a:e}, {b:e} is {actual:e}, not {expected:e}", NAMES[case]))
        });
        faults.extend(fault);
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn arithmetic_is_not_rewritten() {
    agrees_with_the_host(&gpu!());
}

#[test]
fn every_guard_and_scaled_division_change_no_result() {
    let (gpu, arithmetic) = (gpu!(), Arithmetic { guards: Guards::Every, scales_division: true });
    agrees_with_the_host(&gpu.assuming(Quirks { arithmetic, ..gpu.quirks().unwrap() }));
}

/// Shader compilers need guards, so this fails unless the probes notice that there are none.
#[test]
fn the_self_test_turns_on_the_guards_that_a_device_needs() {
    let gpu = gpu!();
    agrees_with_the_host(&gpu.assuming(gpu.self_test(Guards::None).unwrap().unwrap()));
}
