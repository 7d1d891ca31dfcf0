use std::f64::consts::{PI, TAU};

use super::shared::kept;
use super::shared::location_scale::MU;
use crate::op::{Arg, Density, Domain};
use crate::real::{Num, Real};
use crate::sample::{Continuous, Sample, Sampler};
use crate::special::{bessel_ratio_deficit, i0e};

/// The von Mises distribution of an angle in radians, with direction `mu` and concentration `kappa`.
///
/// Its density has the period `2 pi`, its draws lie within `pi` of `mu`, and its variance is the circular one.
#[derive(Clone, Copy, Debug)]
pub struct VonMises;

impl Density<3> for VonMises {
    const NAME: &'static str = "von_mises";
    const ARGS: [Arg; 3] =
        [Arg::data("y", Domain::FINITE), MU, Arg::parameter("kappa", Domain::NON_NEGATIVE)];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        Self::propto(args, [true; 3])
    }

    /// `kappa (cos(y - mu) - 1) - ln(2 pi i0e(kappa))`, by half angles, so that nothing cancels for a large `kappa`.
    fn propto<R: Real>([y, mu, kappa]: [Num<R>; 3], [_, _, in_kappa]: [bool; 3]) -> Num<R> {
        // The difference of two angles of unlike sizes would lose the smaller.
        let (a, b) = (0.5 * y, 0.5 * mu);
        let sine = a.sin() * b.cos() - a.cos() * b.sin();
        let ln_height = (-(TAU * i0e(kappa)).ln()).with_partials([kappa], || [bessel_ratio_deficit(kappa)]);
        kept([(true, -2.0 * sine * sine * kappa), (in_kappa, ln_height)])
    }

    fn mean<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    /// The mean of `1 - cos(y - mu)`.
    fn variance<R: Real>([_, _, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(bessel_ratio_deficit(kappa))
    }

    fn mode<R: Real>(args: [Num<R>; 3]) -> Option<Num<R>> {
        Self::mean(args)
    }

    fn entropy<R: Real>([_, _, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        let deficit = bessel_ratio_deficit(kappa);
        // The slope of the logarithm cancels that of the factor `kappa`.
        Some(kappa.mul_add(deficit, (TAU * i0e(kappa)).ln()).with_gradient_of(|| kappa.detach() * deficit))
    }
}

impl Sample<3> for VonMises {
    type Outcome = Continuous;

    fn sampler() -> &'static Sampler {
        Sampler::within::<Self, _>(
            |[_, mu, _]| [mu - PI, mu + PI],
            |[_, mu, kappa], random| mu + random.von_mises(kappa),
        )
    }
}
