use std::array::from_fn;
use std::f64::consts::{FRAC_2_PI, LN_2};

use super::Normal;
use super::shared::location_scale::{SIGMA, standardize};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf};
use crate::real::{Num, Real, branch};
use crate::sample::{Random, X};
use crate::special::saddle::ln_ratio;
use crate::special::{Tails, ndtri, ndtri_near_half, normal_tails};

/// Below this `y / sigma`, which is near the median, the lower tail is the one that is computed.
const NEAR: f64 = 0.75;

/// The absolute value of a normal variable with mean 0 and standard deviation `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct HalfNormal;

impl Density<2> for HalfNormal {
    const NAME: &'static str = "half_normal";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::NON_NEGATIVE_OR_INFINITE), SIGMA];

    fn log_density<R: Real>([y, sigma]: [Num<R>; 2]) -> Num<R> {
        Normal::log_density([y, y.lit(0.0), sigma]) + LN_2
    }

    fn propto<R: Real>([y, sigma]: [Num<R>; 2], [in_y, in_sigma]: [bool; 2]) -> Num<R> {
        Normal::propto([y, y.lit(0.0), sigma], [in_y, false, in_sigma])
    }

    fn mean<R: Real>([_, sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(FRAC_2_PI.sqrt() * sigma)
    }

    fn variance<R: Real>([_, sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some((1.0 - FRAC_2_PI) * sigma * sigma)
    }

    fn mode<R: Real>([y, _]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(y.lit(0.0))
    }

    fn entropy<R: Real>([y, sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(Normal::entropy([y, y.lit(0.0), sigma])? - LN_2)
    }

    fn kl_divergence<R: Real>([y, sigma]: [Num<R>; 2], [_, other]: [Num<R>; 2]) -> Option<Num<R>> {
        Normal::kl_divergence([y, y.lit(0.0), sigma], [y, y.lit(0.0), other])
    }
}

impl Cdf<2> for HalfNormal {
    fn tails<R: Real>([y, sigma]: [Num<R>; 2]) -> Tails<R> {
        let z = standardize([y, y.lit(0.0), sigma]);
        let near = || {
            let (excess, height) = (mean_height_less_one(z), FRAC_2_PI.sqrt());
            let ln_lower = ln_ratio(y, sigma) + (excess.ln_1p() + height.ln());
            Tails::from_lower(height * z.mul_add(excess, z), ln_lower)
        };
        let far = || {
            let normal = normal_tails(z);
            Tails::from_lower(2.0 * normal.upper, normal.ln_upper + LN_2).swapped()
        };
        Tails::branch(z.lt(NEAR), near, far)
    }
}

impl InverseCdf<2> for HalfNormal {
    fn inverse_cdf<R: Real>([p, sigma]: [Num<R>; 2]) -> Num<R> {
        sigma * standard_quantile([p, 1.0 - p])
    }

    fn draw([_, sigma]: [X; 2], random: &mut Random<'_>) -> X {
        sigma * standard_quantile(random.uniform().shares())
    }
}

/// The mean of `exp(-t^2 / 2) - 1` from 0 to `z`, by the series of DLMF 7.6.1.
fn mean_height_less_one<R: Real>(z: Num<R>) -> Num<R> {
    let coefficients: [f64; 12] =
        from_fn(|i| 1.0 / ((1..=i + 1).product::<usize>() as f64 * (2 * i + 3) as f64));
    let exponent = -0.5 * z * z;
    exponent * exponent.polynomial(&coefficients[..z.by_precision(12, 7)])
}

/// `ndtri((1 + p) / 2)`, from `p` and `q = 1 - p`, without the rounding of that sum.
fn standard_quantile<R: Real>([p, q]: [Num<R>; 2]) -> Num<R> {
    let central = || {
        let z = ndtri_near_half(0.5 * p.detach());
        z.with_partials([p], || [(0.5 * z * z).exp() / FRAC_2_PI.sqrt()])
    };
    branch(p.le(0.5), central, || -ndtri(0.5 * q))
}
