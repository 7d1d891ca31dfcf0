//! The negative binomial by its mean `mu` and shape `phi`.
//!
//! The saddle-point form, with `n = y + phi`, `b = (y - mu) / (mu + phi)`, `a = -phi b / y`,
//! `L(x) = ln(1 + x) - x` and Stirling's remainder `d`:
//!
//! ```text
//! value = d(n) - d(phi) - d(y) - ln(2 pi y n / phi) / 2  +  y L(a) + phi L(b)
//! d_phi = y / (2 phi n) + d'(n) - d'(phi)                +  L(b)
//! ```
//!
//! The left part does not depend on the mean, so a GLM computes it once for each distinct count. For the
//! counts 0 and 1 it would cancel; there `b` is taken at `y = 0`, and closed forms supply the rest.
//! An infinite `phi` gives the Poisson distribution.

use super::{Mean, peak, times};
use crate::real::{Num, Real, branch, select};
use crate::special::saddle::ln_ratio;

/// The log mass of the count `y`.
pub fn log_mass<R: Real>(y: Num<R>, mean: Mean<R>, phi: Num<R>) -> Num<R> {
    // Within these limits no ratio of y, mu and phi leaves the range of the type.
    let limit = y.by_precision(1e100, 1e12);
    let moderate = y.le(limit) & phi.ge(1.0 / limit) & phi.le(limit * limit);
    let [constant, d_constant] =
        branch(y.eq(0.0) | !phi.is_finite(), || [y.lit(0.0); 2], || count_part(y, phi));
    let in_range = mean.is_within(limit) & moderate;
    let poisson = || [mean.poisson(y), y - mean.value(), y.lit(0.0), y.lit(1.0), y.lit(0.0), mean.value()];
    let extreme = || branch(phi.is_finite(), || extreme_mean_part(y, mean, phi), poisson);
    let [fit, d_eta, d_fit, p, q, information] =
        branch(in_range, || mean_part(y, mean.value(), phi), extreme);
    let (parameter, slope) = match mean {
        Mean::Log(eta) => (eta, d_eta),
        // At y = 0, `d_eta` underflows with the mean.
        Mean::Plain(mu) => {
            (mu, branch(in_range | y.gt(0.0), || d_eta / mu.abs(), || -1.0 / (1.0 + mu / phi)))
        }
    };
    let [in_mean, mixed, in_phi] = curvature(y, mean, phi, [d_eta, p, q, information]);
    let slope = slope.with_curvature([parameter, phi], || [in_mean, mixed]);
    let d_fit = d_fit.with_curvature([parameter, phi], || [mixed, in_phi]);
    (constant + fit).with_partials([parameter, phi], || [slope, d_constant + d_fit])
}

/// The second derivatives of the terms with the mean: in its parameter, in that and phi, and in phi.
fn curvature<R: Real>(
    y: Num<R>,
    mean: Mean<R>,
    phi: Num<R>,
    [d_eta, p, q, information]: [Num<R>; 4],
) -> [Num<R>; 3] {
    let per_phi = 1.0 / phi;
    let b = d_eta * per_phi;
    let in_phi = select(y.eq(1.0), q * per_phi * (q - (1.0 + p) * per_phi), b * (1.0 / (y + phi)) * b);
    match mean {
        Mean::Log(_) => [-information, q * b, in_phi],
        Mean::Plain(mu) => {
            let inverse = 1.0 / (mu + phi);
            [p * inverse - times(y, p / mu * (1.0 + q) / mu), b * inverse, in_phi]
        }
    }
}

/// The terms without the mean and their slope in phi, for `y >= 1`.
fn count_part<R: Real>(y: Num<R>, phi: Num<R>) -> [Num<R>; 2] {
    branch(y.eq(1.0), || [ln_ratio(phi, y + phi), y.lit(0.0)], || peak::neg_binomial(y, phi))
}

/// The terms with the mean, their slope in `ln(mu)`, and their slope in phi. Then the shares `p = phi / (mu + phi)` and
/// `q = 1 - p`, and the information in `ln(mu)`, `(y + phi) p q`.
fn mean_part<R: Real>(y: Num<R>, mu: Num<R>, phi: Num<R>) -> [Num<R>; 6] {
    let inverse = 1.0 / (mu + phi);
    let d_eta = (y - mu) * (phi * inverse);
    let (few, count) = (y.le(1.0), select(y.le(1.0), 0.0, y));
    let b = (count - mu) * inverse;
    let [_, excess_b] = b.ln_1p_parts((count + phi) * inverse);
    let per_count = 1.0 / y.max(1.0);
    let [_, excess_a] = (-d_eta * per_count).ln_1p_parts((y + phi) * inverse * (mu * per_count));
    let closed = select(few, -select(y.eq(0.0), mu, 1.0) * (phi * inverse), 0.0);
    let d_closed = select(y.eq(1.0), -b * (1.0 / phi), 0.0);
    let (value, p, q) = (phi.mul_add(excess_b, y.mul_add(excess_a, closed)), phi * inverse, mu * inverse);
    [value, d_eta, excess_b + d_closed, p, q, (y + phi) * p * q]
}

/// [`mean_part`] through the shares, for a mean or a ratio out of range.
fn extreme_mean_part<R: Real>(y: Num<R>, mean: Mean<R>, phi: Num<R>) -> [Num<R>; 6] {
    let log_odds = mean.ln() - phi.ln();
    let low = log_odds.lt(0.0);
    let root = mean.root(low);
    let odds = select(low, root / phi, root * phi) * root;
    let (larger, ln_larger) = (1.0 / (1.0 + odds), -odds.ln_1p());
    let (p, q) = (select(low, larger, odds * larger), select(low, odds * larger, larger));
    let phi_q = select(low, root * larger * root, phi * larger);
    let d_eta = y * p - phi_q;

    // `weight L(gap / weight)` and L itself, where `weight + gap` is `total` times a share, and so the product of
    // two `factors`. A subnormal first one has lost digits, which the share's logarithm still has.
    let excess = |weight: Num<R>, gap: Num<R>, factors: [Num<R>; 2], total: Num<R>, ln_share: Num<R>| {
        let sum = factors[0] * factors[1];
        let ratio = sum / weight;
        let normal = ratio.is_positive_normal() & sum.min(factors[0]).ge(y.min_positive());
        let [_, near] = (gap / weight).ln_1p_parts(ratio);
        let ln = ln_ratio(total, weight) + ln_share;
        [select(normal, weight * near, weight * ln - gap), select(normal, near, ln - gap / weight)]
    };
    let (few, count) = (y.le(1.0), select(y.le(1.0), 0.0, y));
    let [phi_term, excess_b] =
        excess(phi, count * p - phi_q, [p, count + phi], count + phi, ln_larger - log_odds.max(0.0));
    let factors = [q.max(phi_q), (y + phi) / phi.max(1.0)];
    let [y_term, _] = excess(y, -d_eta, factors, y + phi, ln_larger + log_odds.min(0.0));
    let rest = select(y.eq(0.0), -phi_q, y_term - select(few, p, 0.0));
    let q_per_phi = select(low, root / phi * larger * (root / phi), q / phi);
    let information = larger * select(low, y.mul_add(q, phi_q), (y + phi) * root * (root * phi_q));
    [phi_term + rest, d_eta, excess_b + select(y.eq(1.0), q_per_phi, 0.0), p, q, information]
}
