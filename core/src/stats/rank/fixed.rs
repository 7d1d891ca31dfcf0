//! Fixed-point numbers in limbs of 16 bits, so that a product of two limbs fits a 32-bit word.

use smallvec::{SmallVec, smallvec};

use super::word::{Int, Word};

/// The number of limbs after the point.
pub(super) const FRACTION: usize = 8;
const LIMB: u32 = 0xffff;

/// A number that is not negative, its lowest limb first.
pub(super) struct Fixed<W>(SmallVec<[Int<W>; 16]>);

impl<W: Word> Fixed<W> {
    /// `(scale * count + extra) * q`, for a small `scale` and `extra`.
    pub fn product(count: Int<W>, scale: u32, extra: u32, q: &[W]) -> Self {
        let (zero, mut carry) = (count.lit(0), count.lit(extra));
        let mut limbs: SmallVec<_> = smallvec![zero; W::BITS as usize / 16 + 1 + q.len()];
        for i in 0..=W::BITS / 16 {
            if i < W::BITS / 16 {
                carry = carry + ((count >> (16 * i)) & LIMB) * scale;
            }
            let (factor, mut sum) = (carry & LIMB, zero);
            for (limb, &q) in limbs[i as usize..].iter_mut().zip(q) {
                sum = (sum >> 16) + *limb + factor * Int(q);
                *limb = sum & LIMB;
            }
            limbs[i as usize + q.len()] = sum >> 16;
            carry = carry >> 16;
        }
        Self(limbs)
    }

    /// Rounds to this many significant bits, ties to even, as floating point does.
    pub fn round(&mut self, bits: usize) {
        let zero = self.0[0].lit(0);
        // Ones from the leading bit down.
        let (mut span, mut seen) = (self.0.clone(), zero);
        for limb in span.iter_mut().rev() {
            *limb =
                [1, 2, 4, 8].into_iter().fold(*limb, |limb, shift| limb | (limb >> shift)) | (seen * LIMB);
            seen = *limb & 1;
        }
        let below = |bits: usize, i: usize| {
            let at = |i: usize| span.get(i + bits / 16).copied().unwrap_or(zero);
            ((at(i) | (at(i + 1) << 16)) >> (bits % 16) as u32) & LIMB
        };
        let last_kept = |(i, &limb): (usize, &Int<W>)| limb & (below(bits - 1, i) - below(bits, i));
        let odd = self.0.iter().enumerate().map(last_kept).fold(zero, |a, b| a | b).any();
        let mut carry = odd & below(bits, 0);
        for (i, limb) in self.0.iter_mut().enumerate() {
            let sum = *limb + below(bits + 1, i) + carry;
            (*limb, carry) = ((sum & LIMB) - (sum & below(bits, i)), sum >> 16);
        }
    }

    /// Adds a small whole number.
    pub fn add(&mut self, whole: u32) {
        let mut carry = self.0[0].lit(whole);
        for limb in &mut self.0[FRACTION..] {
            let sum = *limb + carry;
            (*limb, carry) = (sum & LIMB, sum >> 16);
        }
    }

    /// Divides by a small whole number. An inexact quotient gets its last bit set, so that it is never taken
    /// for a whole or half number.
    pub fn divide(&mut self, divisor: u32) {
        if divisor == 1 {
            return;
        }
        let mut remainder = self.0[0].lit(0);
        for limb in self.0.iter_mut().rev() {
            let dividend = (remainder << 16) | *limb;
            *limb = dividend / divisor;
            remainder = dividend - *limb * divisor;
        }
        self.0[0] = self.0[0] | remainder.any();
    }

    /// The whole part, which must fit a word.
    pub fn whole(&self) -> Int<W> {
        let limbs = self.0[FRACTION..][..W::BITS as usize / 16].iter().rev().copied();
        limbs.reduce(|high, low| (high << 16) | low).expect("a word has limbs")
    }

    /// The limbs after the point.
    pub fn fraction(&self) -> [Int<W>; FRACTION] {
        std::array::from_fn(|i| self.0[i])
    }
}
