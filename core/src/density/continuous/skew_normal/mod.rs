mod tails;

use std::f64::consts::{FRAC_2_PI, LN_2};

use super::Normal;
use super::shared::location_scale::{Y, standardize};
use super::shared::{kept, unless};
use crate::op::{Arg, Cdf, Density, Domain, Level, Quantile};
use crate::real::{Num, Real, select};
use crate::sample::{Continuous, Sample, Sampler, X};
use crate::special::{Tails, normal_tails};

/// The skew normal distribution with location `xi`, scale `omega` and shape `alpha`.
#[derive(Clone, Copy, Debug)]
pub struct SkewNormal;

impl Density<4> for SkewNormal {
    const NAME: &'static str = "skew_normal";
    const ARGS: [Arg; 4] = [
        Y,
        Arg::parameter("xi", Domain::FINITE),
        Arg::parameter("omega", Domain::POSITIVE),
        Arg::parameter("alpha", Domain::FINITE),
    ];

    fn log_density<R: Real>(args @ [y, xi, omega, _]: [Num<R>; 4]) -> Num<R> {
        skewed(Normal::log_density([y, xi, omega]), args)
    }

    fn propto<R: Real>(
        args @ [y, xi, omega, _]: [Num<R>; 4],
        [in_y, in_xi, in_omega, _]: [bool; 4],
    ) -> Num<R> {
        let normal = Normal::propto([y, xi, omega], [in_y, in_xi, in_omega]);
        skewed(kept([(in_y || in_xi || in_omega, normal)]), args)
    }

    fn mean<R: Real>([_, xi, omega, alpha]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(omega.mul_add(standard_mean(alpha), xi))
    }

    fn variance<R: Real>([_, _, omega, alpha]: [Num<R>; 4]) -> Option<Num<R>> {
        let mean = standard_mean(alpha);
        Some(omega * omega * (-mean).mul_add(mean, 1.0))
    }
}

impl Cdf<4> for SkewNormal {
    fn tails<R: Real>([y, xi, omega, alpha]: [Num<R>; 4]) -> Tails<R> {
        tails::standard(standardize([y, xi, omega]), alpha)
    }

    /// For a large shape, the density rises there almost as a step.
    fn kink<R: Real>([_, xi, _, _]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(xi)
    }
}

impl Quantile<4> for SkewNormal {
    fn quantile([y, xi, omega, alpha]: [X; 4], level: Level) -> X {
        omega.mul_add(level.search::<Self, _>([y, y.lit(0.0), y.lit(1.0), alpha]), xi)
    }
}

impl Sample<4> for SkewNormal {
    type Outcome = Continuous;

    fn sampler() -> &'static Sampler {
        Sampler::continuous::<Self, _>(|[_, xi, omega, alpha], random| {
            // From here on the second normal variable has no weight, and the square would soon overflow.
            let alpha = alpha.max(-1e18).min(1e18);
            let z = alpha.mul_add(random.normal().abs(), random.normal()) / alpha.mul_add(alpha, 1.0).sqrt();
            omega.mul_add(z, xi)
        })
    }
}

/// `normal + ln(2 ndtr(alpha z))`, with `z = (y - xi) / omega`.
fn skewed<R: Real>(normal: Num<R>, [y, xi, omega, alpha]: [Num<R>; 4]) -> Num<R> {
    let z = standardize([y, xi, omega]);
    unless(!z.is_finite(), normal + (LN_2 + normal_tails(alpha * z).ln_lower))
}

/// `1 / sqrt(1 + alpha^2)`
fn cosine<R: Real>(alpha: Num<R>) -> Num<R> {
    select(alpha.abs().lt(1e18), 1.0 / alpha.mul_add(alpha, 1.0).sqrt(), 1.0 / alpha.abs())
}

/// The mean for a location of 0 and a scale of 1.
fn standard_mean<R: Real>(alpha: Num<R>) -> Num<R> {
    let cosine = cosine(alpha);
    FRAC_2_PI.sqrt() * (alpha * cosine).with_partials([alpha], || [cosine * cosine * cosine])
}
