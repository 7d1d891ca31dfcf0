//! The arithmetic of [`Backend::random`](crate::Backend::random), which Ogive's backends share.

use std::ops::{BitOr, BitXor, Shr};

use crate::{Num, Real};

/// A key travels as four digits in this base, so that a device's own generator of floats can make one.
pub const KEY_DIGIT: u32 = 1 << 16;

const ROUNDS: u32 = 10;
const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
/// What each round adds to the key.
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).
///
/// `add` wraps around, and `multiply` gives the high and the low word of a product.
#[inline(always)]
pub fn philox<W: Copy + BitXor<Output = W>>(
    mut counter: [W; 4],
    key: [W; 2],
    add: impl Fn(W, u32) -> W,
    multiply: impl Fn(W, u32) -> [W; 2],
) -> [W; 4] {
    for round in 0..ROUNDS {
        let [a, b, c, d] = counter;
        let ([a_high, a_low], [c_high, c_low]) = (multiply(a, MULTIPLIERS[0]), multiply(c, MULTIPLIERS[1]));
        let first = add(key[0], KEY_STEPS[0].wrapping_mul(round));
        let second = add(key[1], KEY_STEPS[1].wrapping_mul(round));
        counter = [c_high ^ b ^ first, c_low, a_high ^ d ^ second, a_low];
    }
    counter
}

/// [`philox`] on plain integers.
#[inline(always)]
pub fn philox_of_words(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    philox(counter, key, u32::wrapping_add, |a, b| {
        let product = u64::from(a) * u64::from(b);
        [(product >> 32) as u32, product as u32]
    })
}

/// A uniform number from -1/2 to 1/2 that is never 0, made of as many leading bits of two words as `like` can hold.
#[inline(always)]
pub fn uniform<R: Real, W: Shr<usize, Output = W> + BitOr<Output = W>>(
    [high, low]: [W; 2],
    one: W,
    like: Num<R>,
    to_float: impl Fn(W) -> Num<R>,
) -> Num<R> {
    let dropped = like.by_precision(0, 8);
    let unit = 1.0 / (1_u64 << (32 - dropped)) as f64;
    // Only the last sum rounds.
    (to_float(high >> dropped) * unit - 0.5) + to_float(low >> dropped | one) * (unit * unit)
}
