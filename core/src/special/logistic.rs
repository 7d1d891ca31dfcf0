//! Logarithms of sums of exponentials, the logistic function and its inverse.

use std::f64::consts::LN_2;

use crate::real::{Num, Real, branch, select};

function!(Log1pExp, log1p_exp(x));
function!(Log1mExp, log1m_exp(x));
function!(Logaddexp, logaddexp(a, b));
function!(Expit, expit(x));
function!(Logit, logit(p));

/// `ln(1 + e^x)`, the softplus function.
pub fn log1p_exp<R: Real>(x: Num<R>) -> Num<R> {
    (x.max(0.0) + (-x.abs()).exp().ln_1p()).with_partials([x], || [expit(x)])
}

/// `ln(1 - e^x)`, for `x <= 0`.
pub fn log1m_exp<R: Real>(x: Num<R>) -> Num<R> {
    let near_zero = || {
        // The subtraction gives +0 at x = 0, and so a slope of minus infinity.
        let rest = 0.0 - x.exp_m1();
        rest.ln().with_partials([x], || [(rest - 1.0) / rest.abs()])
    };
    branch(x.gt(-LN_2), near_zero, || (-x.exp()).ln_1p())
}

/// `ln(e^a + e^b)`, without overflow.
pub fn logaddexp<R: Real>(a: Num<R>, b: Num<R>) -> Num<R> {
    // Equal infinities share the gradient, as equal numbers do.
    let gap = select(a.eq(b) & !a.is_finite(), 0.0, a - b);
    (a.max(b) + (-gap.abs()).exp().ln_1p()).with_partials([a, b], || [expit(gap), expit(-gap)])
}

/// `1 / (1 + e^-x)`, the logistic function.
pub fn expit<R: Real>(x: Num<R>) -> Num<R> {
    let odds = (-x.abs()).exp();
    let sum = 1.0 + odds;
    (select(x.lt(0.0), odds, 1.0) / sum).with_partials([x], || {
        let slope = odds / (sum * sum);
        [slope.with_curvature([x], || [(slope * (-x.abs()).exp_m1() / sum).copysign(-x)])]
    })
}

/// `ln(p / (1 - p))`, the inverse of [`expit`], for `p` in `[0, 1]`.
pub fn logit<R: Real>(p: Num<R>) -> Num<R> {
    let rest = 1.0 - p;
    // Near 1/2 the odds less 1 keep the digits that the odds lose.
    let [value, _] = (p.mul_add(2.0, -1.0) / rest).ln_1p_parts(p / rest);
    value.with_partials([p], || [1.0 / (p.abs() * rest)])
}

/// `-ln(cosh(x))`, with `cosh(x) - 1 = (1 - e^-|x|)^2 / (2 e^-|x|)`.
pub(crate) fn ln_sech<R: Real>(x: Num<R>) -> Num<R> {
    let (size, loss) = (x.abs(), (-x.abs()).exp_m1());
    let near = -(0.5 * loss * loss / (-size).exp()).ln_1p();
    select(size.lt(20.0), near, LN_2 - size).with_partials([x], || [-x.tanh()])
}
