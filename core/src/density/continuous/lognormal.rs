use super::Normal;
use super::shared::location_scale::{MU, SIGMA};
use super::shared::{at_an_end, kept, unless};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf};
use crate::real::{Num, Real};
use crate::special::Tails;
use crate::special::saddle::{HALF_LN_TAU, ln_product};
use crate::special::underflow::vanishing_exp;

/// The distribution whose logarithm is normal, with mean `mu` and standard deviation `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Lognormal;

impl Density<3> for Lognormal {
    const NAME: &'static str = "lognormal";
    const ARGS: [Arg; 3] = [Arg::data("y", Domain::NON_NEGATIVE_OR_INFINITE), MU, SIGMA];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        Self::propto(args, [true; 3]) - HALF_LN_TAU
    }

    fn propto<R: Real>([y, mu, sigma]: [Num<R>; 3], [in_y, _, in_sigma]: [bool; 3]) -> Num<R> {
        let ln = y.ln();
        let width =
            if in_y && in_sigma { ln_product(y, sigma) } else { kept([(in_y, ln), (in_sigma, sigma.ln())]) };
        unless(at_an_end(y), Normal::propto([ln, mu, sigma], [true, true, false]) - width)
    }
}

impl Cdf<3> for Lognormal {
    fn tails<R: Real>([y, mu, sigma]: [Num<R>; 3]) -> Tails<R> {
        Normal::tails([y.ln(), mu, sigma])
    }
}

impl InverseCdf<3> for Lognormal {
    fn inverse_cdf<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        vanishing_exp(Normal::inverse_cdf(args))
    }
}
