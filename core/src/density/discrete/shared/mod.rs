//! Pieces that several families are made of.

mod chance;
pub(super) mod entropy;
pub(super) mod far_tail;
mod mean;
pub(crate) mod one_trial;
pub(super) mod overdispersed;
pub(super) mod overdispersed_tails;
pub(crate) mod peak;
pub(super) mod tails;
pub(super) mod trials;

pub(crate) use chance::Chance;
pub(super) use mean::Mean;

use crate::real::{Num, Real, select};

/// `count * ln`, which is 0 for a count of 0 even where the logarithm is infinite.
pub(super) fn times<R: Real>(count: Num<R>, ln: Num<R>) -> Num<R> {
    select(count.eq(0.0), 0.0, count * ln)
}
