//! The modified Bessel functions of the first kind, of orders 0 and 1.
//!
//! Their derivatives follow from `I0' = I1` and `I1' = I0 - I1 / x` (DLMF 10.29.2 and 10.29.3).

mod coefficients;

use self::coefficients::{I0_FAR, I1_NEAR, I2_NEAR, RATIO_FAR};
use crate::real::{Num, Real, branch, select};

function!(I0, i0(x));
function!(I1, i1(x));
function!(I0e, i0e(x));
function!(I1e, i1e(x));

/// Fits in `1 / x` serve from here up, and fits in `x^2` below.
const FAR: f64 = 8.0;

/// The modified Bessel function `I0(x)`.
pub fn i0<R: Real>(x: Num<R>) -> Num<R> {
    let [value, slope, curvature, _] = unscaled(x);
    value.with_derivatives(x, slope, curvature)
}

/// The modified Bessel function `I1(x)`.
pub fn i1<R: Real>(x: Num<R>) -> Num<R> {
    let [_, value, slope, curvature] = unscaled(x);
    value.with_derivatives(x, slope, curvature)
}

/// `exp(-|x|) I0(x)`. Its slope at 0 is -1, which is that from the right.
pub fn i0e<R: Real>(x: Num<R>) -> Num<R> {
    let [value, slope, curvature, ..] = scaled(x.abs());
    value.with_derivatives(x.abs(), slope, curvature)
}

/// `exp(-|x|) I1(x)`
pub fn i1e<R: Real>(x: Num<R>) -> Num<R> {
    let [.., value, slope, curvature] = scaled(x.abs());
    value.copysign(x).with_derivatives(x, slope, select(x.lt(0.0), -curvature, curvature))
}

/// `1 - I1(x) / I0(x)` for `x >= 0`, with a small relative error however large `x` is.
pub(crate) fn bessel_ratio_deficit<R: Real>(x: Num<R>) -> Num<R> {
    let [value, slope, curvature, ..] = scaled(x.detach());
    let deficit = -slope / value;
    deficit.with_partials([x], || [deficit * deficit - curvature / value])
}

/// `I0` and its first three derivatives.
fn unscaled<R: Real>(x: Num<R>) -> [Num<R>; 4] {
    let far = || {
        // Past this limit the results are infinite. The exponential alone would overflow before they do.
        let size = x.abs().min(1000.0);
        let (Far { u, i0e, ratio, .. }, root) = (Far::at(size), (0.5 * size).exp());
        let (odd, third) = (ratio.copysign(x), (ratio - u * (1.0 - 2.0 * u * ratio)).copysign(x));
        [x.lit(1.0), odd, 1.0 - u * ratio, third].map(|factor| i0e * factor * root * root)
    };
    branch(x.abs().lt(FAR), || near(x), far)
}

/// `i0e` with its first two derivatives, then `i1e` with its own, for `x >= 0`.
fn scaled<R: Real>(x: Num<R>) -> [Num<R>; 6] {
    let near = || {
        let ([a, b, c, d], decay) = (near(x), (-x).exp());
        [a, b - a, (c - b) - (b - a), b, c - b, (d - c) - (c - b)].map(|difference| difference * decay)
    };
    // The same differences, with the terms that cancel taken out.
    let far = || {
        let Far { u, i0e, g, gap, ratio } = Far::at(x);
        [
            x.lit(1.0),
            -u * gap,
            u * u * (gap + 2.0 * g),
            ratio,
            u * (gap - ratio),
            2.0 * u * u * (ratio - gap - g),
        ]
        .map(|factor| i0e * factor)
    };
    branch(x.lt(FAR), near, far)
}

/// `I0` and its first three derivatives for `|x| < FAR`, from `I1` and `I2`. No term cancels another.
fn near<R: Real>(x: Num<R>) -> [Num<R>; 4] {
    let square = x * x;
    let (i1_over_x, i2_over_square) = (square.mul_add(I1_NEAR.at(square), 0.5), I2_NEAR.at(square));
    let slope = square.mul_add(i2_over_square, i1_over_x);
    [slope + i1_over_x, x * i1_over_x, slope, x * (i1_over_x - i2_over_square)]
}

/// The parts of both functions at `x = 1 / u`, from `FAR` up.
struct Far<R> {
    u: Num<R>,
    i0e: Num<R>,
    /// `I1 / I0 = 1 - u gap`
    ratio: Num<R>,
    /// `1/2 + u g`
    gap: Num<R>,
    g: Num<R>,
}

impl<R: Real> Far<R> {
    fn at(x: Num<R>) -> Self {
        let u = 1.0 / x;
        let g = RATIO_FAR.at(u.mul_add(2.0 * FAR, -1.0));
        let gap = u.mul_add(g, 0.5);
        Self { u, i0e: I0_FAR.at(FAR * u) / x.sqrt(), ratio: 1.0 - u * gap, gap, g }
    }
}
