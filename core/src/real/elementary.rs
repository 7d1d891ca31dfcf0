//! Logarithms and exponentials from the primitives, since devices' own cannot be trusted.
//!
//! These alone are compiled for SIMD vectors, so everything here, closures too, must be inlined into the
//! function that enables the instruction set.

use std::f64::consts::LOG2_E;

use super::coefficients::{EXP_TAIL, LN_2_PARTS, LN_TAIL};
use super::{Mask, Num, Real, branch, select};

/// `c[0] + x (c[1] + x (c[2] + ...))`
#[inline(always)]
pub(super) fn horner<R: Real>(x: Num<R>, coefficients: &[f64]) -> Num<R> {
    let Some((&highest, rest)) = coefficients.split_last() else { return x.lit(0.0) };
    let mut sum = x.lit(highest);
    for &coefficient in rest.iter().rev() {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// ln 2 as a part short enough that its product with any exponent is exact, and the rest.
#[inline(always)]
fn ln_2<R: Real>(like: Num<R>) -> (f64, f64) {
    let parts = LN_2_PARTS.coefficients(like);
    (parts[0], parts[1])
}

/// A positive number as `2^exponent (1 + fraction)`.
struct Reduced<R: Real> {
    exponent: Num<R>,
    fraction: Num<R>,
    /// What is left of the logarithm after `exponent * ln_2.0 + fraction`.
    rest: Num<R>,
    normal: Mask<R>,
    number: Num<R>,
}

impl<R: Real> Reduced<R> {
    /// Reduces `x + correction`, where the correction is below the last place of `x`.
    #[inline(always)]
    fn new(x: Num<R>, correction: Option<Num<R>>) -> Self {
        const LIFT: i32 = 54;
        let normal = x.is_positive_normal();
        let [mantissa, exponent] = branch(
            normal,
            #[inline(always)]
            || x.split(),
            #[inline(always)]
            || {
                let [mantissa, exponent] = (x * (1_u64 << LIFT) as f64).split();
                [mantissa, exponent - f64::from(LIFT)]
            },
        );
        let fraction = match correction {
            // Past this exponent the correction is 0.
            Some(correction) => correction.mul_add((-exponent).max(-64.0).min(64.0).pow2(), mantissa - 1.0),
            None => mantissa - 1.0,
        };
        // ln(1 + f) = 2 atanh(s) = f - s (f - s^2 P(s^2))
        let s = fraction / (fraction + 2.0);
        let square = s * s;
        let rest = s.mul_add(square.mul_add(LN_TAIL.at(square), -fraction), exponent * ln_2(x).1);
        Self { exponent, fraction, rest, normal, number: x }
    }

    #[inline(always)]
    fn ln(&self) -> Num<R> {
        self.exponent.mul_add(ln_2(self.number).0, self.fraction + self.rest)
    }

    /// `value` if the number is positive and finite, `at_infinity` or the logarithm's own edge values if not.
    #[inline(always)]
    fn or_edge(&self, value: Num<R>, at_infinity: f64) -> Num<R> {
        let x = self.number;
        branch(
            self.normal,
            #[inline(always)]
            || value,
            #[inline(always)]
            || {
                let not_positive = select(x.eq(0.0), f64::NEG_INFINITY, f64::NAN);
                select(x.gt(0.0), select(x.lt(1.0), value, at_infinity), not_positive)
            },
        )
    }
}

/// `ln(x) = exponent ln(2) + ln(1 + fraction)`
#[inline(always)]
pub fn ln<R: Real>(x: Num<R>) -> Num<R> {
    let reduced = Reduced::new(x, None);
    reduced.or_edge(reduced.ln(), f64::INFINITY)
}

/// The logarithm of the rounded `1 + x`, corrected by the rounding error of that sum.
#[inline(always)]
pub fn ln_1p<R: Real>(x: Num<R>) -> Num<R> {
    let sum = x + 1.0;
    let reduced = Reduced::new(sum, Some(x - (sum - 1.0)));
    reduced.or_edge(reduced.ln().copysign(x), f64::INFINITY)
}

/// See [`Num::ln_1p_parts`].
#[inline(always)]
pub fn ln_1p_parts<R: Real>(x: Num<R>, one_plus_x: Num<R>) -> [Num<R>; 2] {
    let (low, sum) = (x.lt(-0.5), x + 1.0);
    let reduced = Reduced::new(select(low, one_plus_x, sum), Some(select(low, 0.0, x - (sum - 1.0))));
    // In this order the large terms cancel exactly.
    let excess = (reduced.exponent.mul_add(ln_2(x).0, -x) + reduced.fraction) + reduced.rest;
    [reduced.or_edge(reduced.ln(), f64::INFINITY), reduced.or_edge(excess, f64::NEG_INFINITY)]
}

/// `[k, t]` with `e^x = 2^k (1 + t)`.
#[inline(always)]
fn reduce_exponential<R: Real>(x: Num<R>) -> [Num<R>; 2] {
    let (k, (high, low)) = ((x * LOG2_E).round(), ln_2(x));
    let r = k.mul_add(-low, k.mul_add(-high, x));
    [k, (r * r).mul_add(EXP_TAIL.at(r), r)]
}

/// `e^x = 2^k (1 + t)`
#[inline(always)]
pub fn exp<R: Real>(x: Num<R>) -> Num<R> {
    let (normal, limit) = x.by_precision((700.0, 750.0), (85.0, 105.0));
    let moderate = x.abs().lt(normal);
    let x = branch(
        moderate,
        #[inline(always)]
        || x,
        #[inline(always)]
        || x.max(-limit).min(limit),
    );
    let [k, t] = reduce_exponential(x);
    branch(
        moderate,
        #[inline(always)]
        || (t + 1.0) * k.pow2(),
        // In two steps, so that the result underflows gradually.
        #[inline(always)]
        || {
            let half = (k * 0.5).round();
            (t + 1.0) * half.pow2() * (k - half).pow2()
        },
    )
}

/// `e^x - 1 = 2^k t + (2^k - 1)`
#[inline(always)]
pub(super) fn exp_m1<R: Real>(x: Num<R>) -> Num<R> {
    let [k, t] = reduce_exponential(x.max(-40.0).min(x.by_precision(710.0, 89.0)));
    // Halved, as 2^k overflows a little before the result does.
    let half = (k - 1.0).pow2();
    select(k.eq(0.0), t.copysign(x), half.mul_add(t, half - 0.5) * 2.0)
}
