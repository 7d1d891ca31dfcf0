//! Every function of one argument in f32 against itself in f64, over bit patterns of all sizes and both signs.

use ogive_core::op::{Arg, Function, Kind};
use ogive_core::special::*;
use ogive_core::{Num, Real, catalogue};

/// Odd, so that the last bits vary too.
const STRIDE: usize = 100_003;
const EPSILON: f64 = f32::EPSILON as f64;

/// Holds `F` to a plain 4 epsilons where `strict`, and elsewhere to 8 with an allowance for its conditioning.
fn sweep<F: Function<1>>(strict: fn(f32) -> bool) {
    let edges = [0.0, -0.0, 1.0, -1.0, f32::MAX, f32::MIN, f32::INFINITY, f32::NEG_INFINITY];
    for x in (0..=u32::MAX).step_by(STRIDE).map(f32::from_bits).chain(edges) {
        let (actual, truth) = (F::at([x]), F::at([f64::from(x)]));
        if actual == truth as f32 || actual.is_nan() && truth.is_nan() {
            continue;
        }
        // The budgets let a result flush to zero or overflow at the very ends of the range.
        let flushed = actual == 0.0 && truth.abs() < f32::MIN_POSITIVE.into();
        if flushed || truth.abs() > f64::from(f32::MAX) / 4.0 && f64::from(actual) * truth == f64::INFINITY {
            continue;
        }
        let step = 2_f64.powi(-40);
        let sensitivity = (F::at([f64::from(x) * (1.0 + step)]) - truth).abs() / step;
        let (budget, scale) = if strict(x) { (4.0, truth.abs()) } else { (8.0, truth.abs() + sensitivity) };
        let error = (f64::from(actual) - truth).abs() / (scale.max(f32::MIN_POSITIVE.into()) * EPSILON);
        assert!(error <= budget, "{}({x:e}) is {actual:e}, not {truth:e}: {error:.1} epsilons", F::NAME);
    }
}

macro_rules! sweeps {
    ($($name:ident: $function:ty, $strict:expr;)*) => {
        $(
            #[test]
            fn $name() {
                sweep::<$function>($strict);
            }
        )*

        #[test]
        fn none_is_left_out() {
            let swept = [$(<$function>::NAME),*];
            let functions = catalogue::ops().iter().filter(|op| op.kind() == Kind::Function);
            for op in functions.filter(|op| op.args().len() == 1) {
                assert!(swept.contains(&op.name()), "{} is not swept", op.name());
            }
        }
    };
}

sweeps! {
    lgamma: Lgamma, |x| x > 0.0;
    digamma: Digamma, |x| x > 0.0;
    trigamma: Trigamma, |x| x > 0.0;
    log1p_exp: Log1pExp, |_| true;
    log1m_exp: Log1mExp, |_| true;
    expit: Expit, |_| true;
    logit: Logit, |_| true;
    i0: I0, |_| false;
    i1: I1, |_| false;
    i0e: I0e, |_| false;
    i1e: I1e, |_| false;
    erf: Erf, |_| true;
    erfc: Erfc, |_| true;
    erfcx: Erfcx, |_| true;
    ndtr: Ndtr, |_| true;
    log_ndtr: LogNdtr, |_| true;
    ndtri: Ndtri, |_| true;
    second_polygamma: Order<2>, |x| x > 0.0;
    third_polygamma: Order<3>, |x| x > 0.0;
    fourth_polygamma: Order<4>, |x| x > 0.0;
    eighth_polygamma: Order<8>, |_| false;
    ninth_polygamma: Order<9>, |_| false;
}

/// Polygamma of one order.
struct Order<const N: u32>;

impl<const N: u32> Function<1> for Order<N> {
    const NAME: &'static str = "polygamma";
    const ARGS: [Arg; 1] = Trigamma::ARGS;

    fn value<R: Real>([x]: [Num<R>; 1]) -> Num<R> {
        Polygamma::value([x.lit(N.into()), x])
    }
}
