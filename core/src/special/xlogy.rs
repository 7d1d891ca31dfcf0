//! The product with a logarithm that entropies and likelihoods are made of.

use crate::real::{Num, Real, select};

function!(Xlogy, xlogy(x, y));

/// `x ln(y)`, which is 0 where `x` is 0, unless `y` is NaN.
pub fn xlogy<R: Real>(x: Num<R>, y: Num<R>) -> Num<R> {
    let ln = y.ln();
    select(x.eq(0.0) & !y.is_nan(), 0.0, x * ln)
        .with_partials([x, y], || [ln, x / select(x.eq(0.0) & y.eq(0.0), 1.0, y.abs())])
}
