use crate::density::continuous::shared::hazard;
use crate::op::{Arg, Cdf, Density, Domain, Glm};
use crate::real::{Num, Real, branch, select};
use crate::special::Tails;
use crate::special::underflow::vanishing_exp;

/// Below this `eta`, the closed form's second derivative cancels, and the series takes over.
const RARE: f64 = -2.0;

/// `ln(sinh(h / 2) / (h / 2))` in powers of `h^2`. The coefficients are `B(2k) / (2k (2k)!)`, with Bernoulli's numbers.
const SERIES: [f64; 6] =
    [0.0, 1.0 / 24.0, -1.0 / 2880.0, 1.0 / 181_440.0, -1.0 / 9_676_800.0, 1.0 / 479_001_600.0];

/// One trial, whose chance of a 1 is `1 - exp(-exp(eta))`: that of an event under a cumulative hazard of `exp(eta)`.
#[derive(Clone, Copy, Debug)]
pub struct BernoulliCloglog;

impl Density<2> for BernoulliCloglog {
    const NAME: &'static str = "bernoulli_cloglog";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::BINARY), Arg::parameter("eta", Domain::NOT_NAN)];

    fn log_density<R: Real>(args @ [y, _]: [Num<R>; 2]) -> Num<R> {
        let tails = Self::tails(args);
        select(y.eq(1.0), tails.ln_upper, tails.ln_lower)
    }

    fn mean<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Some(Self::tails(args).upper)
    }

    fn variance<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        let tails = Self::tails(args);
        Some(tails.lower * tails.upper)
    }
}

impl Cdf<2> for BernoulliCloglog {
    fn tails<R: Real>([_, eta]: [Num<R>; 2]) -> Tails<R> {
        let h = vanishing_exp(eta);
        let tails = hazard::tails(h, || eta).swapped();
        let series = || eta + h.mul_add(-0.5, (h * h).polynomial(&SERIES));
        Tails { ln_upper: branch(eta.lt(RARE), series, || tails.ln_upper), ..tails }
    }
}

impl Glm<2> for BernoulliCloglog {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 2], mean: Num<R>) -> Option<Num<R>> {
        Some(hazard::at_probability(mean).ln())
    }
}
