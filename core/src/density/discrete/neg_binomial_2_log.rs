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

use std::f64::consts::TAU;

use crate::op::{Arg, Density, Domain, Glm};
use crate::real::{Num, Real, branch, select};
use crate::special::saddle::{HALF_LN_TAU, ln_ratio};
use crate::special::{Stirling, lgamma, log1p_exp};

/// The negative binomial distribution with mean `mu = exp(eta)` and variance `mu + mu^2 / phi`.
#[derive(Clone, Copy, Debug)]
pub struct NegBinomial2Log;

impl Density<3> for NegBinomial2Log {
    const NAME: &'static str = "neg_binomial_2_log";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::COUNT),
        Arg::parameter("eta", Domain::FINITE),
        Arg::parameter("phi", Domain::POSITIVE),
    ];

    fn log_density<R: Real>([y, eta, phi]: [Num<R>; 3]) -> Num<R> {
        // Within these limits no ratio of y, mu and phi leaves the range of the type.
        let (limit, max_eta) = y.by_precision((1e100, 230.0), (1e12, 27.0));
        let moderate = y.le(limit) & phi.ge(1.0 / limit) & phi.le(limit * limit);
        let [ways, d_ways] = branch(y.eq(0.0), || [y.lit(0.0); 2], || count_part(y, phi));
        let tame = eta.abs().le(max_eta) & moderate;
        let [fit, d_eta, d_fit] =
            branch(tame, || mean_part(y, eta.exp(), phi), || wild_mean_part(y, eta, phi));
        (ways + fit).with_partials([eta, phi], || [d_eta, d_ways + d_fit])
    }

    fn propto<R: Real>(args @ [y, eta, phi]: [Num<R>; 3], [_, in_eta, in_phi]: [bool; 3]) -> Num<R> {
        if in_phi {
            let value = Self::log_density(args) + lgamma(y + 1.0);
            return if in_eta { value } else { value - y * eta };
        }
        let ln_phi = phi.ln();
        let ln_sum = |eta: Num<R>| ln_phi + log1p_exp(eta - ln_phi);
        if !in_eta {
            return -(y + phi) * ln_sum(eta);
        }
        // `y eta - (y + phi) ln(mu + phi)`, without the two large multiples of y that cancel.
        let rest = (-(eta - ln_phi).abs()).exp().ln_1p();
        let value = -y * ((ln_phi - eta).max(0.0) + rest) - phi * (ln_phi.max(eta) + rest);
        // The dropped terms are constant in eta, and the full density's slope in it does not cancel.
        value
            .with_gradient_of(|| Self::log_density([y, eta, phi.detach()]) - (y + phi) * ln_sum(eta.detach()))
    }
}

impl Glm<3> for NegBinomial2Log {
    const PREDICTOR: usize = 1;
}

/// The terms without the mean and their slope in phi, for `y >= 1`.
fn count_part<R: Real>(y: Num<R>, phi: Num<R>) -> [Num<R>; 2] {
    let n = y + phi;
    let many = || {
        let [at_n, at_phi, at_y] = [n, phi, y].map(Stirling::at);
        let width = n * (1.0 / phi) * (y * TAU);
        let ln_width =
            branch(width.is_finite(), || width.ln(), || ln_ratio(n, phi) + y.ln() + 2.0 * HALF_LN_TAU);
        let value = ln_width.mul_add(-0.5, at_n.remainder - at_phi.remainder - at_y.remainder);
        [value, (y * (1.0 / n) * 0.5).mul_add(1.0 / phi, at_n.slope - at_phi.slope)]
    };
    branch(y.eq(1.0), || [ln_ratio(phi, n), y.lit(0.0)], many)
}

/// The terms with the mean, their slope in eta, and their slope in phi.
fn mean_part<R: Real>(y: Num<R>, mu: Num<R>, phi: Num<R>) -> [Num<R>; 3] {
    let inverse = 1.0 / (mu + phi);
    let d_eta = (y - mu) * (phi * inverse);
    let (few, count) = (y.le(1.0), select(y.le(1.0), 0.0, y));
    let b = (count - mu) * inverse;
    let [_, excess_b] = b.ln_1p_parts((count + phi) * inverse);
    let per_count = 1.0 / y.max(1.0);
    let [_, excess_a] = (-d_eta * per_count).ln_1p_parts((y + phi) * inverse * (mu * per_count));
    let closed = select(few, -select(y.eq(0.0), mu, 1.0) * (phi * inverse), 0.0);
    let d_closed = select(y.eq(1.0), -b * (1.0 / phi), 0.0);
    [phi.mul_add(excess_b, y.mul_add(excess_a, closed)), d_eta, excess_b + d_closed]
}

/// [`mean_part`] through the shares `p = phi / (mu + phi)` and `q = 1 - p`, for a mean or a ratio out of range.
fn wild_mean_part<R: Real>(y: Num<R>, eta: Num<R>, phi: Num<R>) -> [Num<R>; 3] {
    let log_odds = eta - phi.ln();
    let low = log_odds.lt(0.0);
    let root = select(low, 0.5 * eta, -0.5 * eta).exp();
    let odds = select(low, root / phi, root * phi) * root;
    let (larger, ln_larger) = (1.0 / (1.0 + odds), -odds.ln_1p());
    let (p, q) = (select(low, larger, odds * larger), select(low, odds * larger, larger));
    let phi_q = select(low, root * larger * root, phi * larger);
    let d_eta = y * p - phi_q;

    // `weight L(gap / weight)` and L itself, where `sum = weight + gap` is `total` times a share.
    let excess = |weight: Num<R>, gap: Num<R>, sum: Num<R>, total: Num<R>, ln_share: Num<R>| {
        let ratio = sum / weight;
        let normal = ratio.is_positive_normal() & sum.ge(y.min_positive());
        let [_, near] = (gap / weight).ln_1p_parts(ratio);
        let ln = ln_ratio(total, weight) + ln_share;
        [select(normal, weight * near, weight * ln - gap), select(normal, near, ln - gap / weight)]
    };
    let (few, count) = (y.le(1.0), select(y.le(1.0), 0.0, y));
    let [phi_term, excess_b] =
        excess(phi, count * p - phi_q, (count + phi) * p, count + phi, ln_larger - log_odds.max(0.0));
    let [y_term, _] = excess(y, -d_eta, y * q + phi_q, y + phi, ln_larger + log_odds.min(0.0));
    let rest = select(y.eq(0.0), -phi_q, y_term - select(few, p, 0.0));
    [phi_term + rest, d_eta, excess_b + select(y.eq(1.0), q / phi, 0.0)]
}
