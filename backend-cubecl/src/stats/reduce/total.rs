//! Compensated sums, and their combination within a team.

use cubecl::prelude::*;

use super::bits::{guard, larger};
use super::team::Member;
use crate::stats::types::{A, E, K, O, is_float};
use crate::stats::{UNITS, unit};

/// An element as an accumulator. An integer goes by way of the output's type, which extends its sign.
#[cube]
pub(super) fn widen(element: E) -> A {
    if is_float::<A>() { A::cast_from(element) } else { A::cast_from(O::cast_from(element)) }
}

/// By its bits, since a compiler may assume that it is.
#[cube]
pub(super) fn is_finite(value: A) -> bool {
    let largest = K::reinterpret(A::max_value());
    K::reinterpret(value) << K::cast_from(1u32) <= largest << K::cast_from(1u32)
}

/// A sum and its rounding error, which is 0 for integers.
#[derive(CubeType)]
pub(super) struct Total {
    pub high: A,
    pub low: A,
    zero: u32,
}

#[cube]
impl Total {
    pub fn new(zero: u32) -> Self {
        Total { high: A::cast_from(0u32), low: A::cast_from(0u32), zero }
    }

    pub fn add(&mut self, term: A) {
        if is_float::<A>() {
            let (old, term, zero) = (self.high, guard(term, self.zero), self.zero);
            let sum = guard(old + term, zero);
            let taken = guard(sum - old, zero);
            let error = guard(old - guard(sum - taken, zero), zero) + guard(term - taken, zero);
            self.low += guard(error, zero);
            self.high = sum;
        } else {
            self.high += term;
        }
    }

    pub fn add_parts(&mut self, high: A, low: A) {
        self.add(high);
        self.low += low;
    }

    pub fn value(&self) -> A {
        if is_float::<A>() {
            // Once the sum is infinite, its error is NaN.
            select(is_finite(self.low), self.high + self.low, self.high)
        } else {
            self.high
        }
    }
}

/// Where a cube's units show each other their totals.
#[derive(CubeType)]
pub(super) struct SharedTotals {
    pub highs: Shared<[A]>,
    pub lows: Shared<[A]>,
}

#[cube]
impl SharedTotals {
    pub fn new() -> Self {
        SharedTotals { highs: Shared::new_slice(UNITS), lows: Shared::new_slice(UNITS) }
    }

    /// Shows `total`, between two barriers.
    pub fn post(&mut self, total: &Total) {
        sync_cube();
        self.highs[unit()] = total.high;
        self.lows[unit()] = total.low;
        sync_cube();
    }

    /// Gives every lane the team's total or, with `largest`, the largest `high`.
    pub fn combine(&mut self, member: &Member, total: &mut Total, #[comptime] largest: bool) {
        self.post(&*total);
        let mut half = member.lanes / 2;
        while half > 0 {
            if member.lane < half {
                let other = unit() + half * member.lane_step;
                if largest {
                    total.high = larger(total.high, self.highs[other]);
                } else {
                    total.add_parts(self.highs[other], self.lows[other]);
                }
                self.highs[unit()] = total.high;
                self.lows[unit()] = total.low;
            }
            sync_cube();
            half /= 2;
        }
        total.high = self.highs[member.unit_of(0usize)];
        total.low = self.lows[member.unit_of(0usize)];
    }
}
