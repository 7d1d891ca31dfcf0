use std::f64::consts::PI;

use super::shared::location_scale::{self, MU, Y, over, standardize};
use super::shared::{extreme_value, hazard};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch};
use crate::sample::{Random, X};
use crate::special::Tails;
use crate::special::divergence::EULER;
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

    fn propto<R: Real>(args @ [y, mu, beta]: [Num<R>; 3], [_, _, in_beta]: [bool; 3]) -> Num<R> {
        let kernel = |z: Num<R>| [(-z).min(z.max_finite()) - (-z).exp(), (-z).exp_m1()];
        let (value, [z]) = (location_scale::log_density(args, in_beta, 0.0, kernel), over([y - mu], beta));
        // Far to the left, `z e^-z` overflows before the scale divides it.
        let far_left = || {
            let d_y = (-z).exp() / beta;
            value.with_partials(args, || [d_y, -d_y, -d_y * z])
        };
        value.with_gradient_of(|| branch(z.gt(z.by_precision(-700.0, -80.0)), || value, far_left))
    }

    fn mean<R: Real>([_, mu, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(beta.mul_add(EULER, mu))
    }

    fn variance<R: Real>([_, _, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(beta * beta * (PI * PI / 6.0))
    }

    fn mode<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn entropy<R: Real>([_, _, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(beta.ln() + (1.0 + EULER))
    }

    fn kl_divergence<R: Real>(
        [_, mu, beta]: [Num<R>; 3],
        [_, other_mu, other_beta]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        Some(extreme_value::kl_divergence(beta / other_beta, (mu - other_mu) / other_beta))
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

    fn at_level([_, mu, beta]: [X; 3], level: Level) -> X {
        beta.mul_add(-hazard::ln_at(level.tails.swapped()), mu)
    }

    fn draw([_, mu, beta]: [X; 3], random: &mut Random<'_>) -> X {
        beta.mul_add(-random.exponential().ln(), mu)
    }
}
