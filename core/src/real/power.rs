//! Powers, from the primitives.

use std::f64::consts::{LN_2, LOG2_E};

use super::{Num, Operand, Real, branch, select};

impl<R: Real> Num<R> {
    /// This number to a whole power, by multiplication. Any number to the power 0 is 1.
    pub fn powi(self, n: i32) -> Self {
        let n = i64::from(n);
        let term =
            |factor: i64, n| if factor == 0 { self.lit(0.0) } else { factor as f64 * whole_power(self, n) };
        whole_power(self, n).with_derivatives(self, term(n, n - 1), term(n * (n - 1), n - 2))
    }

    /// This number to any power, with the edge cases of C's `pow`. A negative base needs a whole exponent.
    #[doc(alias("pow", "power"))]
    pub fn powf(self, exponent: impl Operand<R>) -> Self {
        let (x, y) = (self, exponent.like(self));
        let value = real_power(x, y);
        value.with_partials([x, y], || {
            let (lower, ln) = (lowered(value, x, y), x.ln());
            let mixed = times(lower, y.mul_add(ln, 1.0));
            let in_x = times(y, lower)
                .with_partials([x, y], || [times(y * (y - 1.0), lowered(lower, x, y - 1.0)), mixed]);
            let in_y = times(value, ln);
            [in_x, in_y.with_partials([x, y], || [mixed, times(in_y, ln)])]
        })
    }
}

/// A product that is 0 where `factor` is, even if `other` is infinite.
fn times<R: Real>(factor: Num<R>, other: Num<R>) -> Num<R> {
    select(factor.eq(0.0), 0.0, factor * other)
}

/// `x^n`, as a product of two powers with half the exponent.
fn whole_power<R: Real>(x: Num<R>, n: i64) -> Num<R> {
    let size = n.unsigned_abs();
    // `x^k` and `x^(k + 1)`, where `k` is the leading bits of the exponent.
    let mut pair = [x.lit(1.0), x.detach()];
    for bit in (0..u64::BITS - size.leading_zeros()).rev() {
        let [low, high] = pair;
        pair = if size >> bit & 1 == 0 { [low * low, low * high] } else { [low * high, high * high] };
    }
    if n < 0 { 1.0 / pair[0] } else { pair[0] }
}

/// `x^(y - 1)` from `power = x^y`. A division is cheaper than another power, and does not round the exponent.
fn lowered<R: Real>(power: Num<R>, x: Num<R>, y: Num<R>) -> Num<R> {
    branch(power.abs().is_positive_normal(), || power / x, || real_power(x, y - 1.0))
}

/// `x^y`, with no gradient.
fn real_power<R: Real>(x: Num<R>, y: Num<R>) -> Num<R> {
    let (x, y) = (x.detach(), y.detach());
    let size = x.abs();
    let is_ordinary = size.gt(0.0) & size.is_finite();
    let magnitude = branch(is_ordinary, || positive_power(size, y), || (y * size.ln()).exp());
    let is_whole = y.round().eq(y);
    let is_odd = is_whole & !(0.5 * y).round().eq(0.5 * y);
    let signed = select(is_odd, magnitude.copysign(x), magnitude);
    select(x.eq(1.0) | y.eq(0.0), 1.0, select(is_ordinary & x.lt(0.0) & !is_whole, f64::NAN, signed))
}

/// `(m 2^e)^y = 2^k exp((y e - k) ln(2) + y ln(m))`. With `y e` exact, the error does not grow with `ln(x)`.
fn positive_power<R: Real>(x: Num<R>, y: Num<R>) -> Num<R> {
    const LIFT: i32 = 54;
    let is_normal = x.ge(x.min_positive());
    let [mantissa, exponent] = (x * select(is_normal, 1.0, 2_f64.powi(LIFT))).split();
    // Past these limits, the power of any base but 1 is 0 or infinite.
    let (largest_y, largest_k) = x.by_precision((1e20, 2000.0), (1e11, 240.0));
    let y = y.max(-largest_y).min(largest_y);
    let [octaves, error] = y.exact_product(exponent - select(is_normal, 0.0, f64::from(LIFT)));
    let ln = y * mantissa.ln();
    let k = ln.mul_add(LOG2_E, octaves).round().max(-largest_k).min(largest_k);
    // In two steps, so that the result underflows gradually.
    let half = (0.5 * k).round();
    ((octaves - k) + error).mul_add(LN_2, ln).exp() * half.pow2() * (k - half).pow2()
}
