use super::shared::hazard;
use super::shared::location_scale::{self, MU, Y, standardize};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf};
use crate::real::{Num, Real};
use crate::special::Tails;
use crate::special::underflow::vanishing_exp;

/// The Gumbel distribution of maxima, with location `mu` and scale `beta`.
#[derive(Clone, Copy, Debug)]
pub struct Gumbel;

impl Density<3> for Gumbel {
    const NAME: &'static str = "gumbel";
    const ARGS: [Arg; 3] = [Y, MU, Arg::parameter("beta", Domain::POSITIVE)];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        Self::propto(args, [true; 3])
    }

    fn propto<R: Real>(args: [Num<R>; 3], [_, _, in_beta]: [bool; 3]) -> Num<R> {
        location_scale::log_density(args, in_beta, 0.0, |z| {
            [(-z).min(z.max_finite()) - (-z).exp(), (-z).exp_m1()]
        })
    }
}

impl Cdf<3> for Gumbel {
    fn tails<R: Real>(args: [Num<R>; 3]) -> Tails<R> {
        let z = standardize(args);
        hazard::tails(vanishing_exp(-z), || -z).swapped()
    }
}

impl InverseCdf<3> for Gumbel {
    fn inverse_cdf<R: Real>([p, mu, beta]: [Num<R>; 3]) -> Num<R> {
        beta.mul_add(-(-p.ln()).ln(), mu)
    }
}
