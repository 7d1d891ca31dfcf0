//! The LKJ distribution of the Cholesky factor of a K x K correlation matrix.
//!
//! Its rows are independent. Row `i`, counted from 0, has `i` free entries `x` in the unit ball, with the density
//!
//! ```text
//! (1 - |x|^2)^(b - 1) Gamma(b + i / 2) / (Gamma(b) pi^(i / 2))        b = eta + (K - 1 - i) / 2
//! ```
//!
//! and `1 - |x|^2` is the square of its entry on the diagonal.

use std::f64::consts::PI;

use super::derived;
use super::multi_normal::LogDeterminant;
use crate::op::{Arg, Density, Domain, Rule};
use crate::real::{Num, Real, select};
use crate::special::ln_rising;

pub const Y: Arg = Arg::data("y", Domain::FINITE);
pub const ETA: Arg = Arg::parameter("eta", Domain::POSITIVE);

/// Summed along a row, its squared length, or NaN if it goes on past the diagonal. A `band` is a column less its row.
pub fn square<R: Real>(entry: Num<R>, band: Num<R>) -> Num<R> {
    select(band.gt(0.0) & !entry.eq(0.0), f64::NAN, entry * entry)
}

/// The rules on each entry of the factor, for the wording of an error.
pub struct Entry;

impl Density<4> for Entry {
    const NAME: &'static str = "correlation_factor";
    const ARGS: [Arg; 4] = [Y, derived("band"), derived("squared length"), derived("slack")];

    fn log_density<R: Real>([entry, ..]: [Num<R>; 4]) -> Num<R> {
        entry.lit(0.0)
    }

    fn rules<R: Real>([entry, band, square, slack]: [Num<R>; 4]) -> Vec<Rule<R>> {
        let mut rules = LogDeterminant::rules([entry, band]);
        rules.push(Rule::new(0, "part of a row of length 1", (square - 1.0).abs().le(slack)));
        rules
    }
}

/// The term of one row, from its entry on the diagonal.
pub struct Term;

impl Density<6> for Term {
    const NAME: &'static str = "lkj_corr_cholesky";
    const ARGS: [Arg; 6] =
        [Y, ETA, derived("index"), derived("K"), derived("squared length"), derived("slack")];

    fn log_density<R: Real>(args @ [_, eta, index, size, ..]: [Num<R>; 6]) -> Num<R> {
        let half = 0.5 * index;
        let ln_height = ln_rising(eta + 0.5 * (size - 1.0 - index), half) - half * PI.ln();
        ln_power(args) + select(index.eq(0.0), 0.0, ln_height)
    }

    fn propto<R: Real>(args: [Num<R>; 6], [_, in_eta, ..]: [bool; 6]) -> Num<R> {
        if in_eta { Self::log_density(args) } else { ln_power(args) }
    }

    fn rules<R: Real>([entry, _, _, _, square, slack]: [Num<R>; 6]) -> Vec<Rule<R>> {
        Entry::rules([entry, entry.lit(0.0), square, slack])
    }
}

/// `2 (b - 1) ln(entry)`. The first row is always 1, and has no term.
fn ln_power<R: Real>([entry, eta, index, size, ..]: [Num<R>; 6]) -> Num<R> {
    select(index.eq(0.0), 0.0, eta.mul_add(2.0, size - 3.0 - index) * entry.ln())
}
