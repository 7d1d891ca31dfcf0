//! Sums whose error does not grow with the number of terms.

use std::ops::{Add, Sub};

use fearless_simd::Simd;
use ogive_core::Real;

use crate::InstructionSet;
use crate::lanes::Scalar;
use crate::simd::with_simd;

/// Adds `term` to `high`, and the rounding error of that to `low`. Knuth's two-sum finds the error exactly:
/// with `s = a + b` and `t = s - a`, it is `(a - (s - t)) + (b - t)`.
#[inline(always)]
pub(crate) fn accumulate<T: Copy + Add<Output = T> + Sub<Output = T>>(high: &mut T, low: &mut T, term: T) {
    let sum = *high + term;
    let taken = sum - *high;
    *low = *low + ((*high - (sum - taken)) + (term - taken));
    *high = sum;
}

/// The value `high + low` of such a pair. Once `high` is infinite, `low` is NaN and is left out.
#[inline(always)]
pub(crate) fn total(high: f64, low: f64) -> f64 {
    if low.abs() > 0.0 { high + low } else { high }
}

/// A running sum, and its rounding error so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sum {
    value: f64,
    error: f64,
}

impl Sum {
    #[inline(always)]
    pub fn add<F: Scalar>(&mut self, term: F) {
        let term = term.to_f64();
        // An f64 has digits to spare for f32 terms.
        if size_of::<F>() == 4 {
            self.value += term;
            return;
        }
        accumulate(&mut self.value, &mut self.error, term);
    }

    /// Adds a block's worth of terms: few enough for plain sums in many lanes.
    #[inline(always)]
    pub fn add_all<F: Scalar>(&mut self, terms: &[F]) {
        let (groups, rest) = terms.as_chunks::<32>();
        if !groups.is_empty() {
            let mut lanes = [F::zeroed(); 32];
            for group in groups {
                lanes.iter_mut().zip(group).for_each(|(lane, &term)| *lane = Real::add(*lane, term));
            }
            for half in [16, 8, 4, 2, 1] {
                (0..half).for_each(|lane| lanes[lane] = Real::add(lanes[lane], lanes[lane + half]));
            }
            self.add(lanes[0]);
        }
        for few in rest.chunks(4) {
            self.add(few.iter().fold(F::zeroed(), |sum, &term| sum + term));
        }
    }

    #[inline(always)]
    pub fn merge(&mut self, other: Self) {
        self.add(other.value);
        self.error += other.error;
    }

    pub fn total(self) -> f64 {
        total(self.value, self.error)
    }
}

/// Adds each term to a sum of its own.
pub(crate) fn add_each<F: Scalar>(set: InstructionSet, sums: &mut [Sum], terms: &[F]) {
    with_simd!(set, simd => simd.vectorize(#[inline(always)] || {
        for (sum, &term) in sums.iter_mut().zip(terms) {
            sum.add(term);
        }
    }));
}

/// Merges each of the `others` into a sum of its own.
pub(crate) fn merge_each(set: InstructionSet, sums: &mut [Sum], others: &[Sum]) {
    with_simd!(set, simd => simd.vectorize(#[inline(always)] || {
        for (sum, &other) in sums.iter_mut().zip(others) {
            sum.merge(other);
        }
    }));
}
