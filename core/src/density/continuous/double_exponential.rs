use std::f64::consts::LN_2;

use super::shared::location_scale::{MU, SIGMA, Y, over};
use super::shared::{kept, product_over};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::Tails;
use crate::special::divergence;
use crate::special::saddle::ln_ratio;
use crate::special::underflow::vanishing_exp;

/// An inner tail below this has to divide the slopes before they underflow.
const SMALL_TAIL: f64 = 1.0 / 16.0;

/// The asymmetric Laplace distribution with scale `sigma`, whose quantile `tau` is at its peak `mu`.
#[derive(Clone, Copy, Debug)]
pub struct SkewDoubleExponential;

impl Density<4> for SkewDoubleExponential {
    const NAME: &'static str = "skew_double_exponential";
    const ARGS: [Arg; 4] = [Y, MU, SIGMA, Arg::parameter("tau", Domain::OPEN_UNIT)];

    fn log_density<R: Real>(args: [Num<R>; 4]) -> Num<R> {
        Self::propto(args, [true; 4]) + LN_2
    }

    /// At the peak the slope is taken as 0, which lies between the slopes on its two sides.
    fn propto<R: Real>(
        args @ [y, mu, sigma, tau]: [Num<R>; 4],
        [_, _, in_sigma, in_tau]: [bool; 4],
    ) -> Num<R> {
        let [z] = over([y - mu], sigma);
        let slope = select(y.lt(mu), 2.0 * (1.0 - tau), select(y.eq(mu), 0.0, -2.0 * tau));
        let (exponent, spread) = (slope * z, tau * (1.0 - tau));
        let height = if in_sigma && in_tau {
            ln_ratio(spread, sigma)
        } else {
            kept([(in_sigma, -sigma.ln()), (in_tau, spread.ln())])
        };
        (exponent + height).with_partials(args, || {
            let [d_y, d_sigma] = over([slope, -kept([(true, exponent), (in_sigma, y.lit(1.0))])], sigma);
            [d_y, -d_y, d_sigma, kept([(true, -2.0 * z), (in_tau, tau.mul_add(-2.0, 1.0) / spread)])]
        })
    }

    fn mean<R: Real>([_, mu, sigma, tau]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(sigma.mul_add((0.5 - tau) / (tau * (1.0 - tau)), mu))
    }

    fn variance<R: Real>([_, _, sigma, tau]: [Num<R>; 4]) -> Option<Num<R>> {
        let (right, left) = (0.5 * sigma / tau, 0.5 * sigma / (1.0 - tau));
        Some(right.mul_add(right, left * left))
    }

    fn mode<R: Real>([_, mu, _, _]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(mu)
    }

    fn entropy<R: Real>([_, _, sigma, tau]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(ln_ratio(sigma, tau * (1.0 - tau)) + (1.0 - LN_2))
    }
}

impl Cdf<4> for SkewDoubleExponential {
    fn tails<R: Real>([y, mu, sigma, tau]: [Num<R>; 4]) -> Tails<R> {
        let (gap, above) = (y - mu, y.gt(mu));
        let (own, other) = (select(above, 1.0 - tau, tau), select(above, tau, 1.0 - tau));
        let depth = select(above, -gap, gap);
        let exponent = product_over(2.0 * other, depth, sigma);
        let times_exponent = |factor: Num<R>| {
            let partials =
                || [2.0 * other * factor / sigma, -exponent * factor / sigma, 2.0 * (depth / sigma) * factor];
            (factor * exponent).with_partials([depth, sigma, other], partials)
        };
        let exponent = times_exponent(y.lit(1.0));
        let outer = own * vanishing_exp(exponent);
        let inner = (other - own * exponent.exp_m1()).with_gradient_of(|| -outer);
        let ln_own = branch(above, || (-tau).ln_1p(), || tau.ln());
        let [ln_inner, _] = (-outer).ln_1p_parts(inner);
        let by_odds = || {
            let odds = (outer / inner).detach();
            -odds.mul_add(ln_own, times_exponent(odds))
        };
        let ln_inner = ln_inner.with_gradient_of(|| branch(inner.ge(SMALL_TAIL), || ln_inner, by_odds));
        Tails::new([outer, inner], [exponent + ln_own, ln_inner]).swapped_where(above)
    }

    fn kink<R: Real>([_, mu, _, _]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(mu)
    }
}

impl InverseCdf<4> for SkewDoubleExponential {
    fn inverse_cdf<R: Real>(args @ [p, mu, sigma, tau]: [Num<R>; 4]) -> Num<R> {
        let above = p.gt(tau);
        let (own, other) = (select(above, 1.0 - tau, tau), select(above, tau, 1.0 - tau));
        let tail = select(above, 1.0 - p, p);
        let [exponent, _] = (-(p - tau).abs() / own).ln_1p_parts(tail / own);
        let z = select(above, -exponent, exponent) / (2.0 * other);
        sigma.mul_add(z, mu).with_partials(args, || {
            let step = sigma / (2.0 * other);
            [step / tail, p.lit(1.0), z, step * (exponent / other - 1.0 / own)]
        })
    }

    fn at_level([_, mu, sigma, tau]: [X; 4], level: Level) -> X {
        let above = level.tails.ln_upper.lt((-tau).ln_1p());
        let (own, rest) = (select(above, 1.0 - tau, tau), select(above, tau, 1.0 - tau));
        let tails = level.tails.swapped_where(above);
        let by_logs = || tails.ln_lower - (-rest).ln_1p_parts(own)[0];
        let exponent = branch(
            own.le(0.5) & tails.lower.ge(tau.min_positive().sqrt()),
            || ln_ratio(tails.lower, own),
            by_logs,
        );
        sigma.mul_add(select(above, -exponent, exponent) / (2.0 * rest), mu)
    }

    fn draw([_, mu, sigma, tau]: [X; 4], random: &mut Random<'_>) -> X {
        (0.5 * sigma).mul_add(random.exponential() / tau - random.exponential() / (1.0 - tau), mu)
    }
}

/// The Laplace distribution with location `mu` and scale `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct DoubleExponential;

impl Density<3> for DoubleExponential {
    const NAME: &'static str = "double_exponential";
    const ARGS: [Arg; 3] = [Arg::data("y", Domain::FINITE), MU, SIGMA];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        Self::propto(args, [true; 3]) - LN_2
    }

    fn propto<R: Real>(args: [Num<R>; 3], [in_y, in_mu, in_sigma]: [bool; 3]) -> Num<R> {
        SkewDoubleExponential::propto(symmetric(args), [in_y, in_mu, in_sigma, false])
    }

    fn mean<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn variance<R: Real>([_, _, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(2.0 * sigma * sigma)
    }

    fn mode<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn entropy<R: Real>([_, _, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(sigma.ln() + (1.0 + LN_2))
    }

    fn kl_divergence<R: Real>(
        [_, mu, sigma]: [Num<R>; 3],
        [_, other_mu, other_sigma]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let distance = (mu - other_mu).abs();
        let t = distance / sigma;
        let of_shift = sigma / other_sigma * divergence::of_log(-t);
        let value = divergence::of_ratio(sigma, other_sigma) + of_shift;
        Some(value.with_partials([distance, sigma, other_sigma], || {
            let in_other = -((sigma - other_sigma) / other_sigma + of_shift) / other_sigma;
            [-(-t).exp_m1() / other_sigma, (1.0 + t) * (-t).exp() / other_sigma - 1.0 / sigma, in_other]
        }))
    }
}

impl Cdf<3> for DoubleExponential {
    fn tails<R: Real>(args: [Num<R>; 3]) -> Tails<R> {
        SkewDoubleExponential::tails(symmetric(args))
    }

    fn kink<R: Real>(args: [Num<R>; 3]) -> Option<Num<R>> {
        SkewDoubleExponential::kink(symmetric(args))
    }
}

impl InverseCdf<3> for DoubleExponential {
    fn inverse_cdf<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        SkewDoubleExponential::inverse_cdf(symmetric(args))
    }

    fn at_level(args: [X; 3], level: Level) -> X {
        SkewDoubleExponential::at_level(symmetric(args), level)
    }

    fn draw([_, mu, sigma]: [X; 3], random: &mut Random<'_>) -> X {
        sigma.mul_add(random.uniform().symmetric(|p| (2.0 * p).ln()), mu)
    }
}

/// The arguments of the skew form, with `tau = 1/2`.
fn symmetric<R: Real>([y, mu, sigma]: [Num<R>; 3]) -> [Num<R>; 4] {
    [y, mu, sigma, y.lit(0.5)]
}
