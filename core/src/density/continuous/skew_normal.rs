use std::f64::consts::LN_2;

use super::Normal;
use super::shared::location_scale::{Y, standardize};
use super::shared::{kept, unless};
use crate::op::{Arg, Density, Domain};
use crate::real::{Num, Real};
use crate::sample::{Continuous, Sample, Sampler};
use crate::special::normal_tails;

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
