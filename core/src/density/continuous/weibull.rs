//! Both families make `h = (y / sigma)^k` exponential: Weibull's with `k = alpha`, Fréchet's with `k = -alpha`.

use super::shared::location_scale::SIGMA;
use super::shared::{at_an_end, extreme_value, hazard, kept, power, power_at_zero, scaled_exp, unless};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::Tails;
use crate::special::saddle::ln_ratio;
use crate::special::underflow::vanishing_exp;

const ALPHA: Arg = Arg::parameter("alpha", Domain::POSITIVE);

/// The Weibull distribution with shape `alpha` and scale `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Weibull;

impl Density<3> for Weibull {
    const NAME: &'static str = "weibull";
    const ARGS: [Arg; 3] = [Arg::data("y", Domain::NON_NEGATIVE), ALPHA, SIGMA];

    fn log_density<R: Real>(args @ [y, alpha, sigma]: [Num<R>; 3]) -> Num<R> {
        let at_zero = || {
            let d_y = select(alpha.eq(1.0), -1.0 / sigma, (alpha - 1.0) * f64::INFINITY);
            power_at_zero(alpha, -sigma.ln())
                .with_partials(args, || [d_y, y.lit(f64::NEG_INFINITY), -alpha / sigma])
        };
        branch(y.eq(0.0), at_zero, || log_density(args))
    }

    fn propto<R: Real>(
        args @ [y, alpha, sigma]: [Num<R>; 3],
        [in_y, in_alpha, in_sigma]: [bool; 3],
    ) -> Num<R> {
        if in_alpha {
            return Self::log_density(args);
        }
        let h = select(y.eq(0.0), select(alpha.eq(1.0), y / sigma, 0.0), vanishing_exp(ln_hazard(args)));
        kept([(true, -h), (in_y, power(alpha, y, y.ln())), (in_sigma, -alpha * sigma.ln())])
    }

    fn mean<R: Real>([_, alpha, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(extreme_value::mean(1.0 / alpha, sigma))
    }

    fn variance<R: Real>([_, alpha, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(extreme_value::variance(1.0 / alpha, sigma))
    }

    fn mode<R: Real>([_, alpha, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(extreme_value::mode(1.0 / alpha, sigma))
    }

    fn entropy<R: Real>([_, alpha, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(extreme_value::entropy(alpha, sigma))
    }

    fn kl_divergence<R: Real>(
        [_, alpha, sigma]: [Num<R>; 3],
        [_, other_alpha, other_sigma]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        Some(extreme_value::kl_divergence(other_alpha / alpha, other_alpha * ln_ratio(other_sigma, sigma)))
    }
}

impl Cdf<3> for Weibull {
    fn tails<R: Real>(args: [Num<R>; 3]) -> Tails<R> {
        tails(args)
    }
}

impl InverseCdf<3> for Weibull {
    fn inverse_cdf<R: Real>([p, alpha, sigma]: [Num<R>; 3]) -> Num<R> {
        scaled_exp(sigma, hazard::at_probability(p).ln() / alpha)
    }

    fn at_level([_, alpha, sigma]: [X; 3], level: Level) -> X {
        scaled_exp(sigma, hazard::ln_at(level.tails) / alpha)
    }

    fn draw([_, alpha, sigma]: [X; 3], random: &mut Random<'_>) -> X {
        scaled_exp(sigma, random.exponential().ln() / alpha)
    }
}

/// The Fréchet distribution with shape `alpha` and scale `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Frechet;

impl Density<3> for Frechet {
    const NAME: &'static str = "frechet";
    const ARGS: [Arg; 3] = [Arg::data("y", Domain::NON_NEGATIVE_OR_INFINITE), ALPHA, SIGMA];

    fn log_density<R: Real>([y, alpha, sigma]: [Num<R>; 3]) -> Num<R> {
        unless(at_an_end(y), log_density([y, -alpha, sigma]))
    }

    fn propto<R: Real>(
        args @ [y, alpha, sigma]: [Num<R>; 3],
        [in_y, in_alpha, in_sigma]: [bool; 3],
    ) -> Num<R> {
        if in_alpha {
            return Self::log_density(args);
        }
        let h = vanishing_exp(ln_hazard([y, -alpha, sigma]));
        unless(
            at_an_end(y),
            kept([(true, -h), (in_y, -(alpha + 1.0) * y.ln()), (in_sigma, alpha * sigma.ln())]),
        )
    }

    fn mean<R: Real>([_, alpha, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(extreme_value::mean(-1.0 / alpha, sigma))
    }

    fn variance<R: Real>([_, alpha, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(extreme_value::variance(-1.0 / alpha, sigma))
    }

    fn mode<R: Real>([_, alpha, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(extreme_value::mode(-1.0 / alpha, sigma))
    }

    fn entropy<R: Real>([_, alpha, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(extreme_value::entropy(-alpha, sigma))
    }

    fn kl_divergence<R: Real>(
        [_, alpha, sigma]: [Num<R>; 3],
        [_, other_alpha, other_sigma]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        Some(extreme_value::kl_divergence(other_alpha / alpha, other_alpha * ln_ratio(sigma, other_sigma)))
    }
}

impl Cdf<3> for Frechet {
    fn tails<R: Real>([y, alpha, sigma]: [Num<R>; 3]) -> Tails<R> {
        tails([y, -alpha, sigma]).swapped()
    }
}

impl InverseCdf<3> for Frechet {
    fn inverse_cdf<R: Real>([p, alpha, sigma]: [Num<R>; 3]) -> Num<R> {
        scaled_exp(sigma, -(-p.ln()).ln() / alpha)
    }

    fn at_level([_, alpha, sigma]: [X; 3], level: Level) -> X {
        scaled_exp(sigma, -hazard::ln_at(level.tails.swapped()) / alpha)
    }

    fn draw([y, alpha, sigma]: [X; 3], random: &mut Random<'_>) -> X {
        Weibull::draw([y, -alpha, sigma], random)
    }
}

/// `ln(h) = k ln(y / sigma)`
fn ln_hazard<R: Real>([y, k, sigma]: [Num<R>; 3]) -> Num<R> {
    k * ln_ratio(y, sigma)
}

/// `ln(|k| / y) + ln(h) - h`
fn log_density<R: Real>(args @ [y, k, sigma]: [Num<R>; 3]) -> Num<R> {
    let ln = ln_ratio(y, sigma);
    let (h, less_one) = ((k * ln).exp(), (k * ln).exp_m1());
    let value = ln_ratio(k.abs(), y) + ((k * ln).min(y.max_finite()) - h);
    value.with_partials(args, || {
        let usual = || [(-k).mul_add(h, k - 1.0) / y, k * less_one / sigma];
        let [d_y, d_sigma] = branch((k * h).is_finite(), usual, || [-k * (h / y), k * (h / sigma)]);
        // With a shape of 1, `h / y` is all there is of the slope, and `h` may have underflowed.
        let d_y = select(k.eq(1.0), -1.0 / sigma, d_y).with_curvature(args, || {
            let rate = k * (h / y);
            [(1.0 - k) * (1.0 / y + rate) / y, -rate.mul_add(ln, less_one / y), k * rate / sigma]
        });
        [d_y, 1.0 / k - ln * less_one, d_sigma]
    })
}

fn tails<R: Real>(args: [Num<R>; 3]) -> Tails<R> {
    let ln_h = ln_hazard(args);
    hazard::tails(vanishing_exp(ln_h), || ln_h)
}
