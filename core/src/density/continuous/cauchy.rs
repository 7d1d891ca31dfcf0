use std::f64::consts::{FRAC_1_PI, PI};

use super::coefficients::TAN_PI;
use super::shared::location_scale::{MU, SIGMA, Y};
use crate::op::{Arg, Cdf, Density, InverseCdf, Level};
use crate::real::{Mask, Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::Tails;
use crate::special::saddle::ln_ratio;

const LN_PI: f64 = 1.144_729_885_849_400_2;

/// The Cauchy distribution with location `mu` and scale `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Cauchy;

/// The point `(y - mu, sigma)` in units of its longer side, so that no square overflows.
#[derive(Clone, Copy)]
struct Normalised<R: Real> {
    /// Whether `|y - mu|` is that side.
    far: Mask<R>,
    longer: Num<R>,
    /// The shorter side over the longer.
    ratio: Num<R>,
    /// `y - mu` over the longer side.
    gap: Num<R>,
    /// `sigma` over the longer side.
    scale: Num<R>,
    /// `gap^2 + scale^2`
    square: Num<R>,
}

impl<R: Real> Normalised<R> {
    fn new([y, mu, sigma]: [Num<R>; 3]) -> Self {
        let (distance, far) = ((y - mu).abs(), (y - mu).abs().gt(sigma));
        let longer = select(far, distance, sigma);
        let ratio = select(far, sigma, distance) / longer;
        let (gap, scale) = (select(far, 1.0, ratio).copysign(y - mu), select(far, ratio, 1.0));
        Self { far, longer, ratio, gap, scale, square: ratio.mul_add(ratio, 1.0) }
    }

    /// That of the log density in `y`: `-2 (y - mu) / ((y - mu)^2 + sigma^2)`.
    fn slope(&self) -> Num<R> {
        -2.0 * self.gap / self.square / self.longer
    }
}

impl Density<3> for Cauchy {
    const NAME: &'static str = "cauchy";
    const ARGS: [Arg; 3] = [Y, MU, SIGMA];

    fn log_density<R: Real>(args @ [_, _, sigma]: [Num<R>; 3]) -> Num<R> {
        let point @ Normalised { longer, gap, scale, square, .. } = Normalised::new(args);
        let height = scale / (longer * (PI * square));
        let usual = height.is_positive_normal() & scale.ge(sigma.min_positive());
        let value =
            branch(usual, || height.ln(), || ln_ratio(sigma, longer) - longer.ln() - (PI * square).ln());
        value.with_partials(args, || {
            [point.slope(), -point.slope(), (gap - scale) * (gap + scale) / square / sigma]
        })
    }

    fn propto<R: Real>(args @ [_, _, sigma]: [Num<R>; 3], [_, _, in_sigma]: [bool; 3]) -> Num<R> {
        if in_sigma {
            return Self::log_density(args) + LN_PI;
        }
        let point = Normalised::new(args);
        let value = 2.0 * ln_ratio(sigma, point.longer) - (point.ratio * point.ratio).ln_1p();
        let d_sigma = || 2.0 * point.gap * point.gap / point.square / sigma;
        value.with_partials(args, || [point.slope(), -point.slope(), d_sigma()])
    }

    fn mode<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn entropy<R: Real>([_, _, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(sigma.ln() + (4.0 * PI).ln())
    }

    fn kl_divergence<R: Real>(
        [_, mu, sigma]: [Num<R>; 3],
        [_, other_mu, other_sigma]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let width = 2.0 * sigma.sqrt() * other_sigma.sqrt();
        let (spread, shift) = ((sigma - other_sigma) / width, (mu - other_mu) / width);
        let square = spread.mul_add(spread, shift * shift);
        Some(branch(square.is_finite(), || square.ln_1p(), || 2.0 * spread.abs().max(shift.abs()).ln()))
    }
}

impl Cdf<3> for Cauchy {
    fn tails<R: Real>([y, mu, sigma]: [Num<R>; 3]) -> Tails<R> {
        let Normalised { far, longer, ratio, gap, scale, square } = Normalised::new([y, mu, sigma]);
        let shrink = ratio.atan_over_self();
        let angle = ratio * shrink * FRAC_1_PI;
        let smaller = select(far, angle, 0.5 - angle);
        let underflows = smaller.lt(y.min_positive());
        let ln = branch(underflows, || ln_ratio(sigma, longer) - LN_PI, || smaller.ln());

        let sides = [(y - mu).abs(), sigma];
        let rate = FRAC_1_PI / square / longer;
        let smaller = smaller.with_partials(sides, || [-scale * rate, gap.abs() * rate]);
        let ln = ln.with_partials(sides, || {
            let rate = 1.0 / (square * select(far, shrink, PI * smaller));
            [-rate / longer, rate * gap.abs() / sigma]
        });
        Tails::from_lower(smaller, ln).swapped_where(!(y - mu).lt(0.0))
    }
}

impl InverseCdf<3> for Cauchy {
    fn inverse_cdf<R: Real>(args @ [p, mu, sigma]: [Num<R>; 3]) -> Num<R> {
        let central = (p - 0.5).abs().le(0.25);
        let turn = select(central, p - 0.5, select(p.lt(0.5), -p, 1.0 - p));
        let tangent = turn * TAN_PI.at(turn * turn);
        let (z, offset) =
            (select(central, tangent, 1.0 / tangent), select(central, sigma * tangent, sigma / tangent));
        (mu + offset).with_partials(args, || [PI * offset.mul_add(z, sigma), p.lit(1.0), z])
    }

    fn at_level([y, mu, sigma]: [X; 3], level: Level) -> X {
        mu + level.symmetric::<Self, _>([y, y.lit(0.0), sigma])
    }

    fn draw([_, mu, sigma]: [X; 3], random: &mut Random<'_>) -> X {
        sigma.mul_add(random.uniform().symmetric(|p| Self::inverse_cdf([p, p.lit(0.0), p.lit(1.0)])), mu)
    }
}
