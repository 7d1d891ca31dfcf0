//! The series, fraction and expansion of the incomplete gamma functions.

use crate::real::{Mask, Num, Real, branch, repeat_while, select};
use crate::special::incomplete::{
    Tail, UniformExpansion, continued_fraction, ln_factorial, power_series, scale_for,
};

/// The uniform expansion serves from this shape up, in f64 and in f32.
const UNIFORM_SHAPE: (f64, f64) = (64.0, 32.0);
/// It serves where the deviance is below this share of the shape, which puts `x` within about 40% of `a`.
const UNIFORM_DEVIANCE: f64 = 0.1;
/// Outside the uniform expansion's region, the series needs under 100.
const MAX_TERMS: u32 = 150;

/// `P(a, x)` for `a < 1` and `x <= 2`, by DLMF 8.7.1.
pub fn small_shape<R: Real>(a: Num<R>, x: Num<R>) -> Tail<R> {
    let sum = power_series(a, x.lit(-0.0), -x);
    let ln = a.mul_add(x.ln(), sum.ln_1p() - ln_factorial(a));
    Tail { value: ln.exp(), complement: 0.0 - ln.exp_m1(), ln, hazard: a * (-x).exp() / (1.0 + sum) }
}

/// The kernel over the upper or the lower tail.
pub fn hazard<R: Real>(a: Num<R>, x: Num<R>, is_upper: Mask<R>) -> Num<R> {
    branch(is_upper, || fraction(a, x), || a / series(a, x))
}

/// The even part of DLMF 8.9.2.
fn fraction<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    let first = (x - a) + 1.0;
    let scale = scale_for(first);
    let base = first * scale;
    continued_fraction(first, a, scale, a.by_precision(8, 4), |n, less| [n * less, n.mul_add(2.0, base)])
}

/// The sum of `x^n / ((a + 1) ... (a + n))`, DLMF 8.11.4, with one division for several terms.
fn series<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    // Dividing through by a keeps the products in range. The second derivatives of its powers would cancel.
    let scale = if a.wants_curvature() { a.frozen() } else { a };
    let (step, z, first) = (1.0 / scale, x / scale, if a.wants_curvature() { a / scale } else { a.lit(1.0) });
    let terms = a.by_precision(10, 6);
    let power = (1..terms).fold(z, |power, _| power * z);
    let advance = |[n, sum, term]: [Num<R>; 3]| {
        let base = n.mul_add(step, first);
        let factor = |k: u32| step.mul_add(f64::from(k), base);
        let start = [z.lit(1.0), factor(terms)];
        let [numerator, denominator] = (1..terms).rfold(start, |[numerator, denominator], k| {
            [numerator.mul_add(z, denominator), denominator * factor(k)]
        });
        let share = term / denominator;
        [n + f64::from(terms), share.mul_add(numerator * z, sum), share * power]
    };
    let unconverged = |[_, sum, term]: [Num<R>; 3]| term.gt(sum * (0.5 * a.epsilon()));
    let start = [0.0, 1.0, 1.0].map(|value| a.lit(value));
    repeat_while(MAX_TERMS / terms, start, unconverged, advance)[1]
}

/// Whether `a` is large and `x` near it, where the series and the fraction are slow.
pub fn suits_uniform<R: Real>(a: Num<R>, deviance: Num<R>) -> Mask<R> {
    a.ge(a.by_precision(UNIFORM_SHAPE.0, UNIFORM_SHAPE.1)) & deviance.lt(UNIFORM_DEVIANCE * a)
}

/// The upper or the lower tail, by DLMF 8.12. `gap` is `a - x`.
pub fn uniform<R: Real>(a: Num<R>, gap: Num<R>, deviance: Num<R>, is_upper: Mask<R>) -> Tail<R> {
    let skew = select(is_upper, -1.0, 1.0);
    UniformExpansion { size: a, skew, balance: a.lit(0.0), gap: skew * gap, deviance }
        .tail(a.by_precision(18, 8))
}
