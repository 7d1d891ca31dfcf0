use std::f64::consts::TAU;

use super::shared::{RESCALING, gamma, kept, power, power_at_zero, power_slope};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::divergence::{self, gamma_entropy};
use crate::special::saddle::{Deviance, ln_product, ln_ratio};
use crate::special::{GammaLaw, Tails, lgamma};

const Y: Arg = Arg::data("y", Domain::NON_NEGATIVE);

/// The gamma distribution with shape `alpha` and rate `beta`.
#[derive(Clone, Copy, Debug)]
pub struct Gamma;

impl Density<3> for Gamma {
    const NAME: &'static str = "gamma";
    const ARGS: [Arg; 3] =
        [Y, Arg::parameter("alpha", Domain::POSITIVE), Arg::parameter("beta", Domain::POSITIVE)];

    fn log_density<R: Real>(args @ [y, alpha, beta]: [Num<R>; 3]) -> Num<R> {
        // In this form the only logarithm that depends on y is the deviance's.
        let ln_height = |ln_relative| ln_ratio(beta, gamma::height(alpha) * TAU) - ln_relative;
        let [value, d_alpha] = gamma::log_density([y, alpha, beta * y], || beta.ln() + y.ln(), ln_height);
        let value = branch(y.eq(0.0), || power_at_zero(alpha, beta.ln()), || value);
        value.with_partials(args, || [power_slope(alpha, y) - beta, d_alpha, alpha / beta - y])
    }

    fn propto<R: Real>(args @ [y, alpha, beta]: [Num<R>; 3], [in_y, in_alpha, in_beta]: [bool; 3]) -> Num<R> {
        if in_alpha && (in_y || in_beta) {
            return Self::log_density(args);
        }
        kept([
            (in_alpha, -lgamma(alpha)),
            (in_alpha || in_beta, alpha * beta.ln()),
            (in_y || in_alpha, power(alpha, y, y.ln())),
            (in_y || in_beta, -beta * y),
        ])
    }

    fn log_density_of_tiny_log<R: Real>([ln_y, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        let ln_x = ln_y + beta.ln();
        Some(alpha * ln_x - ln_x.exp() - lgamma(alpha))
    }

    fn draw_log([_, alpha, beta]: [X; 3], random: &mut Random<'_>) -> Option<X> {
        Some(random.gamma(alpha).ln() - beta.ln())
    }

    fn mean<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(alpha / beta)
    }

    fn variance<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(alpha / beta / beta)
    }

    fn mode<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some((alpha - 1.0).max(0.0) / beta)
    }

    fn entropy<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(ln_ratio(alpha.sqrt(), beta) + gamma_entropy(alpha))
    }

    /// One term compares the means, and the other the shapes.
    fn kl_divergence<R: Real>(
        [_, alpha, beta]: [Num<R>; 3],
        [_, other_alpha, other_beta]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let mean = alpha * (other_beta / beta);
        let ln_mean = || alpha.ln() + ln_ratio(other_beta, beta);
        let of_means = Deviance::with_gap(other_alpha, mean, mean - other_alpha, ln_mean).value;
        Some(of_means + divergence::of_shapes(alpha, other_alpha))
    }
}

impl Cdf<3> for Gamma {
    fn tails<R: Real>([y, alpha, beta]: [Num<R>; 3]) -> Tails<R> {
        let law = GammaLaw::new(alpha).with_residual(|| beta.exact_product(y)[1]);
        gamma::tails(law, beta * y, || ln_product(beta, y))
    }

    /// The way from an end to a node may be subnormal, so the smallest ends are scaled up.
    fn reduce_interval<R: Real>(
        ends: [Num<R>; 2],
        [y, alpha, beta]: [Num<R>; 3],
    ) -> ([Num<R>; 2], [Num<R>; 3], Num<R>) {
        let is_tiny = ends[1].lt(y.min_positive() * RESCALING) & beta.gt(1.0 / RESCALING);
        let (up, down) = (select(is_tiny, RESCALING, 1.0), select(is_tiny, 1.0 / RESCALING, 1.0));
        (ends.map(|end| end * up), [y, alpha, beta * down], y.lit(-0.0))
    }
}

impl InverseCdf<3> for Gamma {
    fn inverse_cdf<R: Real>([p, alpha, beta]: [Num<R>; 3]) -> Num<R> {
        quantile([p, 1.0 - p], alpha, beta)
    }

    fn at_level(args @ [_, alpha, beta]: [X; 3], level: Level) -> X {
        level.solve::<Self, _>(args, || quantile([level.tails.lower, level.tails.upper], alpha, beta))
    }

    fn draw([_, alpha, beta]: [X; 3], random: &mut Random<'_>) -> X {
        random.gamma(alpha).over(beta).value()
    }
}

fn quantile<R: Real>([lower, upper]: [Num<R>; 2], alpha: Num<R>, beta: Num<R>) -> Num<R> {
    let [first, second] = gamma::quantile(GammaLaw::new(alpha), lower, upper);
    first / beta * second
}

/// The chi-square distribution with `nu` degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct ChiSquare;

impl Density<2> for ChiSquare {
    const NAME: &'static str = "chi_square";
    const ARGS: [Arg; 2] = [Y, Arg::parameter("nu", Domain::POSITIVE)];

    fn log_density<R: Real>(args: [Num<R>; 2]) -> Num<R> {
        Gamma::log_density(halves(args))
    }

    fn propto<R: Real>(args: [Num<R>; 2], [in_y, in_nu]: [bool; 2]) -> Num<R> {
        Gamma::propto(halves(args), [in_y, in_nu, false])
    }

    fn mean<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Gamma::mean(halves(args))
    }

    fn variance<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Gamma::variance(halves(args))
    }

    fn mode<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Gamma::mode(halves(args))
    }

    fn entropy<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Gamma::entropy(halves(args))
    }

    fn kl_divergence<R: Real>(args: [Num<R>; 2], other: [Num<R>; 2]) -> Option<Num<R>> {
        Gamma::kl_divergence(halves(args), halves(other))
    }
}

impl Cdf<2> for ChiSquare {
    fn tails<R: Real>(args: [Num<R>; 2]) -> Tails<R> {
        Gamma::tails(halves(args))
    }
}

impl InverseCdf<2> for ChiSquare {
    fn inverse_cdf<R: Real>(args: [Num<R>; 2]) -> Num<R> {
        Gamma::inverse_cdf(halves(args))
    }

    fn at_level(args: [X; 2], level: Level) -> X {
        Gamma::at_level(halves(args), level)
    }

    fn draw(args: [X; 2], random: &mut Random<'_>) -> X {
        Gamma::draw(halves(args), random)
    }
}

/// `[y, alpha, beta]` for `nu` degrees of freedom.
pub(super) fn halves<R: Real>([y, nu]: [Num<R>; 2]) -> [Num<R>; 3] {
    [y, 0.5 * nu, y.lit(0.5)]
}
