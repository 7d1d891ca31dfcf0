use std::array::from_fn;
use std::f64::consts::PI;

use super::Logistic;
use super::shared::{power_at_zero, scaled_exp};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::saddle::ln_ratio;
use crate::special::{Tails, logit};

/// The log-logistic distribution with scale `alpha`, which is its median, and shape `beta`.
#[derive(Clone, Copy, Debug)]
pub struct Loglogistic;

impl Density<3> for Loglogistic {
    const NAME: &'static str = "loglogistic";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::NON_NEGATIVE),
        Arg::parameter("alpha", Domain::POSITIVE),
        Arg::parameter("beta", Domain::POSITIVE),
    ];

    fn log_density<R: Real>(args @ [y, alpha, beta]: [Num<R>; 3]) -> Num<R> {
        let at_zero = || {
            let d_y = select(beta.eq(1.0), -2.0 / alpha, (beta - 1.0) * f64::INFINITY);
            power_at_zero(beta, -alpha.ln())
                .with_partials(args, || [d_y, -beta / alpha, y.lit(f64::NEG_INFINITY)])
        };
        branch(y.gt(0.0), || Logistic::log_density(standard(args)) + ln_ratio(beta, y), at_zero)
    }

    fn mean<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(select(beta.gt(1.0), alpha * over_sine(PI / beta), f64::INFINITY))
    }

    /// The square of the mean times `tan(b) / b - 1`, with `b = pi / beta`.
    fn variance<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        let (angle, complement) = (PI / beta, PI * (0.5 - 1.0 / beta));
        let spread = alpha * over_sine(angle) * angle;
        Some(select(beta.gt(2.0), spread * spread * sine_excess(angle) / complement.sin(), f64::INFINITY))
    }

    fn mode<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(select(beta.gt(1.0), alpha * (-(2.0 / (beta - 1.0)).ln_1p() / beta).exp(), 0.0))
    }

    fn entropy<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(ln_ratio(alpha, beta) + 2.0)
    }
}

impl Cdf<3> for Loglogistic {
    fn tails<R: Real>(args: [Num<R>; 3]) -> Tails<R> {
        Logistic::tails(standard(args))
    }
}

impl InverseCdf<3> for Loglogistic {
    fn inverse_cdf<R: Real>([p, alpha, beta]: [Num<R>; 3]) -> Num<R> {
        scaled_exp(alpha, logit(p) / beta)
    }

    fn at_level([_, alpha, beta]: [X; 3], level: Level) -> X {
        scaled_exp(alpha, (level.tails.ln_lower - level.tails.ln_upper) / beta)
    }

    fn draw([_, alpha, beta]: [X; 3], random: &mut Random<'_>) -> X {
        scaled_exp(alpha, random.uniform().symmetric(logit) / beta)
    }
}

/// The arguments of the standard logistic variable `beta ln(y / alpha)`.
fn standard<R: Real>([y, alpha, beta]: [Num<R>; 3]) -> [Num<R>; 3] {
    [beta * ln_ratio(y, alpha), y.lit(0.0), y.lit(1.0)]
}

/// `b / sin(b)`, for `b` from 0 to pi.
fn over_sine<R: Real>(b: Num<R>) -> Num<R> {
    let ratio = b / b.sin().abs();
    ratio.with_partials([b], || [b * ratio * ratio * sine_excess(b)])
}

/// `(sin(b) - b cos(b)) / b^3` on that range, by its series, as the difference cancels.
fn sine_excess<R: Real>(b: Num<R>) -> Num<R> {
    let coefficients: [f64; 15] =
        from_fn(|i| (2 * i + 2) as f64 / (1..=2 * i + 3).map(|k| k as f64).product::<f64>());
    (-b * b).polynomial(&coefficients[..b.by_precision(15, 9)])
}
