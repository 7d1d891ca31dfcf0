use std::f64::consts::{FRAC_PI_2, LN_2};

use super::Cauchy;
use super::coefficients::TAN_PI;
use super::shared::location_scale::SIGMA;
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf};
use crate::real::{Num, Real, select};
use crate::sample::{Random, X};
use crate::special::Tails;

/// The absolute value of a Cauchy variable with location 0 and scale `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct HalfCauchy;

impl Density<2> for HalfCauchy {
    const NAME: &'static str = "half_cauchy";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::NON_NEGATIVE_OR_INFINITE), SIGMA];

    fn log_density<R: Real>([y, sigma]: [Num<R>; 2]) -> Num<R> {
        Cauchy::log_density([y, y.lit(0.0), sigma]) + LN_2
    }

    fn mode<R: Real>([y, _]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(y.lit(0.0))
    }

    fn entropy<R: Real>([y, sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(Cauchy::entropy([y, y.lit(0.0), sigma])? - LN_2)
    }

    fn kl_divergence<R: Real>([y, sigma]: [Num<R>; 2], [_, other]: [Num<R>; 2]) -> Option<Num<R>> {
        Cauchy::kl_divergence([y, y.lit(0.0), sigma], [y, y.lit(0.0), other])
    }
}

impl Cdf<2> for HalfCauchy {
    /// Exchanging `y` and `sigma` exchanges the tails, so the smaller one is always twice a far tail of the Cauchy.
    fn tails<R: Real>([y, sigma]: [Num<R>; 2]) -> Tails<R> {
        let far = y.gt(sigma);
        let cauchy = Cauchy::tails([-select(far, y, sigma), y.lit(0.0), select(far, sigma, y)]);
        Tails::from_lower(2.0 * cauchy.lower, cauchy.ln_lower + LN_2).swapped_where(far)
    }
}

impl InverseCdf<2> for HalfCauchy {
    fn inverse_cdf<R: Real>([p, sigma]: [Num<R>; 2]) -> Num<R> {
        quantile([p, 1.0 - p], sigma)
    }

    fn draw([_, sigma]: [X; 2], random: &mut Random<'_>) -> X {
        quantile(random.uniform().shares(), sigma)
    }
}

/// `sigma tan(pi p / 2)`, from `p` and `q = 1 - p`.
fn quantile<R: Real>([p, q]: [Num<R>; 2], sigma: Num<R>) -> Num<R> {
    let turn = 0.5 * p.min(q);
    let tangent = turn * TAN_PI.at(turn * turn);
    let z = select(p.le(q), tangent, 1.0 / tangent);
    (sigma * z).with_partials([p, sigma], || [FRAC_PI_2 * (sigma * z).mul_add(z, sigma), z])
}
