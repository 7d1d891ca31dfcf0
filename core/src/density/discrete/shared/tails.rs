//! Tails for a parameter that may be the exponential of a number of any size.
//!
//! Far enough out, the smaller tail is a constant times a power of that parameter. So it is computed at a
//! limit, and scaled from there.

use super::far_tail;
use crate::real::{Num, Real, select};
use crate::special::underflow::with_gradient_of_ln;
use crate::special::{BetaLaw, Tails};

/// The tails once the lower one is multiplied by `exp(ln_factor)`, which is at most 1.
pub fn scaled_down<R: Real>(tails: Tails<R>, ln_factor: Num<R>) -> Tails<R> {
    let ln_factor = ln_factor.min(0.0).with_part_of_gradient(|| ln_factor);
    let (ln_lower, root) = (tails.ln_lower + ln_factor, (0.5 * ln_factor).exp());
    let lower = with_gradient_of_ln(root * tails.lower * root, ln_lower);
    let upper = (tails.upper - tails.lower * ln_factor.exp_m1()).with_gradient_of(|| -lower);
    Tails::new([lower, upper], [ln_lower, (-lower).ln_1p_parts(upper)[0]])
}

/// The tails at `y` of the number of successes before `failures` failures, which need not be whole.
///
/// `odds` of success may be 0 or infinite. Their gradient comes from `ln_odds`.
pub fn by_odds<R: Real>(y: Num<R>, failures: Num<R>, odds: Num<R>, ln_odds: Num<R>) -> Tails<R> {
    // No further out than it takes, or a share times a small slope would underflow.
    let floor = (0.0625 * y.epsilon() / (y + 1.0 + failures)).max(y.min_positive()).frozen();
    let clamped = odds.max(floor).min(1.0 / floor).detach();
    let (within, low) = (clamped.eq(odds), odds.lt(1.0));
    let q = 1.0 / (1.0 + clamped);
    let logit = select(within, ln_odds, 0.0);
    let tails = BetaLaw::new(y + 1.0, failures).tails_by_logit([clamped * q, q], logit).swapped();
    let beyond = || {
        // Two products, as a count's slope of 0 must not meet an infinite distance.
        let distance = ln_odds - clamped.ln();
        let ln_factor = select(low, (y + 1.0) * distance, -failures * distance);
        scaled_down(tails.swapped_where(low), ln_factor).swapped_where(low)
    };
    far_tail::of_beta(Tails::branch(within, || tails, beyond), y + 1.0, failures, odds / (1.0 + odds))
}
