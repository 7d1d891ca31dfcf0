//! The Hurwitz zeta function.

use super::reflection::reflected;
use super::series::scaled_sum;
use crate::real::{Num, Real, branch, select};
use crate::special::power::times_power;

function!(Zeta, zeta(s, q));

/// The sum of `(q + k)^-s` over `k >= 0`, for `s >= 1`.
///
/// It is +inf at `s = 1` and at `q = 0, -1, -2, ...`. Any other negative `q` needs a whole `s`, and has no
/// gradient in it.
pub fn zeta<R: Real>(s: Num<R>, q: Num<R>) -> Num<R> {
    q.lead_mixed_partials();
    let value = shifted(s.lit(1.0), s - 1.0, q.detach());
    // DLMF 25.11.17
    value.with_partials([value, q], || [s.lit(1.0), -shifted(s.detach(), s.detach(), q.detach())])
}

/// `factor zeta(n + 1, q)`, with its gradient in `n`. The factor enters before the power can underflow.
fn shifted<R: Real>(factor: Num<R>, n: Num<R>, q: Num<R>) -> Num<R> {
    let unusual = || {
        let fixed = n.detach();
        let whole = n.eq(n.round()) & n.is_finite() & n.gt(0.0);
        let pole = q.le(0.0) & q.eq(q.round()) & q.is_finite() | n.eq(0.0) & q.gt(0.0);
        // Left for a positive q: n or q is infinite.
        let limit = select(q.gt(1.0), 0.0, select(q.eq(1.0), 1.0, f64::INFINITY));
        let edge = select(n.ge(0.0) & pole, f64::INFINITY, select(n.gt(0.0) & q.gt(0.0), limit, f64::NAN));
        let negative = || reflected(fixed, q, |q| positive(q.lit(1.0), fixed, q));
        let value = branch(whole & q.lt(0.0) & !q.eq(q.round()), negative, || edge);
        let slope = select(q.gt(0.0), select(n.eq(0.0), -edge, select(q.lt(1.0), edge, 0.0)), f64::NAN);
        factor * value.with_partials([n], || [slope])
    };
    branch(n.gt(0.0) & n.is_finite() & q.gt(0.0) & q.is_finite(), || positive(factor, n, q), unusual)
}

/// `factor zeta(n + 1, q) = factor q^-n F`, for positive finite `n` and `q`.
fn positive<R: Real>(factor: Num<R>, n: Num<R>, q: Num<R>) -> Num<R> {
    let sum = scaled_sum(n, q);
    let value = times_power(factor * sum, q, -n).detach();
    value.with_part_of_gradient(|| value * (sum.ln() - n * q.ln()))
}
