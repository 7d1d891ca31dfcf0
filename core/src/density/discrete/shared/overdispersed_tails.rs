//! The tails of the negative binomial by its mean `mu` and shape `phi`.
//!
//! They are an incomplete beta function of the shape and of the odds `mu / phi`. Towards the Poisson limit, and
//! near the median of a large shape, the two ways in which `phi` acts on it cancel. There its gradient comes from a
//! series of its own.

use std::f64::consts::LN_2;

use super::{Chance, Mean, tails};
use crate::real::{Num, Real, branch, repeat_while, select};
use crate::special::{BetaLaw, Tails};

/// The series is used where its terms fall at least this fast.
const RATE: f64 = 0.7;
/// It is also used near the median from this shape up, in f64 and in f32.
const CENTRAL_SHAPE: (f64, f64) = (40.0, 16.0);
/// That is within three standard deviations, where `gap^2` is at most this many times `phi`.
const CENTRAL_SQUARE: f64 = 9.0;
/// Enough terms at that rate, at `sqrt(1/2)`, or near the median, to pass below epsilon.
const MAX_TERMS: u32 = 112;

/// Both tails at the count `y`.
pub fn at<R: Real>(y: Num<R>, mean: Mean<R>, phi: Num<R>) -> Tails<R> {
    phi.lead_mixed_partials();
    // From this shape up the tails are Poisson's, and a larger one would only let the odds underflow.
    let poisson = ((y + mean.value()) * (16.0 / y.epsilon())).max(y.min_positive().sqrt()).frozen();
    let by_beta = || by_beta(y, mean, select(phi.is_finite(), phi, poisson), poisson);
    Tails::branch(phi.is_finite() | poisson.lt(0.125 * y.max_finite()), by_beta, || huge_poisson(y, mean))
}

/// The Poisson tails where `y` or the mean is near the largest number. Unless they are equal, they are then so many
/// standard deviations apart that the logarithm of the smaller tail is that of the mass.
fn huge_poisson<R: Real>(y: Num<R>, mean: Mean<R>) -> Tails<R> {
    let ln = select(y.eq(mean.value()), -LN_2, mean.poisson(y));
    Tails::from_lower(select(ln.is_finite(), ln.exp(), 0.0), ln).swapped_where(y.gt(mean.value()))
}

/// For a finite `phi`, the upper tail is `betainc(y + 1, phi, q)` with `q = mu / (mu + phi)`.
fn by_beta<R: Real>(y: Num<R>, mean: Mean<R>, phi: Num<R>, poisson: Num<R>) -> Tails<R> {
    let odds = mean.over(phi);
    let point @ [q, _] = Chance::Odds(odds).shares();
    // `(phi + 1) q - y (1 - q)`. Its product with the density must see one rounding of the odds, and not two.
    let gap = select(y.eq(0.0), (phi + 1.0) * q, 1.0 - BetaLaw::new(y + 1.0, phi).gap(point));
    // Near the median, term `j` is at most about `10 / sqrt(choose(phi + j, j))` at any odds.
    let is_central =
        phi.ge(y.by_precision(CENTRAL_SHAPE.0, CENTRAL_SHAPE.1)) & (gap * gap).le(CENTRAL_SQUARE * phi);
    let by_series = odds.le(1.0) & gap.ge(-RATE * (phi + 1.0)) | is_central;

    let shape = phi.min(poisson).detach();
    let ln_odds = (mean.ln() - shape.ln()).with_part_of_gradient(|| {
        let slope_ratio = branch(by_series, || series(gap, q, phi), || y.lit(-1.0));
        // At the count 0 the series is `q / 2 + ...`, which underflows before its ratio to a small shape does.
        let by_root = || {
            let ratio = mean.root(odds.lt(1.0)) / phi;
            0.5 * ratio * ratio
        };
        let slope = branch(y.gt(0.0) | odds.gt(y.min_positive().sqrt()), || slope_ratio / phi, by_root);
        mean.ln() + slope.detach() * phi
    });
    tails::by_odds(y, shape.with_part_of_gradient(|| select(by_series, 0.0, phi)), mean.over(shape), ln_odds)
}

/// The slope of either tail in `ln(phi)` over its slope in `ln(mu)`.
///
/// With `w = q (1 - z) / (1 - q z)`, the generating function `G(z)` has `d ln(G) / d phi = w + ln(1 - w)`. So
/// this is the sum of `c(j) / j` from `j = 2`, where `c(j)` is the coefficient of `z^y` in `G w^j / (1 - z)`,
/// scaled to `c(1) = 1`. These are Meixner polynomials, with a recurrence of three terms.
fn series<R: Real>(gap: Num<R>, q: Num<R>, phi: Num<R>) -> Num<R> {
    let [gap, q, phi] = [gap, q, phi].map(Num::detach);
    let after = |j: Num<R>, term: Num<R>, next: Num<R>| {
        (j.mul_add(1.0 + q, gap) * next - j * q * term) / (phi + (j + 1.0))
    };
    let (one, second) = (q.lit(1.0), gap / (phi + 1.0));
    let third = after(one, one, second);
    let tolerance = (second.abs() + third.abs()) * q.epsilon();
    // Rounding errors fall more slowly than the terms, and may never pass the tolerance.
    let unconverged = |[j, term, next, _]: [Num<R>; 4]| {
        (term.abs() + next.abs()).gt(tolerance) & j.lt(f64::from(MAX_TERMS))
    };
    let add = |[j, term, next, sum]: [Num<R>; 4]| [j + 1.0, next, after(j, term, next), sum + term / j];
    repeat_while(MAX_TERMS, [q.lit(2.0), second, third, q.lit(0.0)], unconverged, add)[3]
}
