//! The derivatives of digamma: `polygamma(n, x) = (-1)^(n + 1) n! zeta(n + 1, x)`, DLMF 25.11.12.

use super::higher_orders::higher;
use crate::op::{Arg, Domain, Function};
use crate::real::{Num, Real, branch};
use crate::special::{digamma, trigamma};

/// [`polygamma`] as a [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct Polygamma;

impl Function<2> for Polygamma {
    const NAME: &'static str = "polygamma";
    const ARGS: [Arg; 2] = [Arg::data("n", Domain::COUNT), Arg::real("x")];

    fn value<R: Real>([n, x]: [Num<R>; 2]) -> Num<R> {
        polygamma(n, x)
    }
}

/// The `n`-th derivative of [`digamma`], for a whole `n >= 0`.
///
/// At the poles an odd order is +inf. An even one is -inf at +0, +inf at -0, and NaN at the negative integers.
pub fn polygamma<R: Real>(n: Num<R>, x: Num<R>) -> Num<R> {
    let (n, at) = (n.detach(), x.detach());
    let from_first = |n: Num<R>| branch(n.eq(1.0), || trigamma(at), || higher(n, at));
    let valid = Domain::COUNT.holds(n, false);
    let from_zero = || branch(n.eq(0.0), || digamma(at), || from_first(n));
    let or_nan = |value: &dyn Fn() -> Num<R>| branch(valid, value, || x.lit(f64::NAN));
    let slope = || or_nan(&|| from_first(n + 1.0)).with_curvature([x], || [or_nan(&|| higher(n + 2.0, at))]);
    or_nan(&from_zero).with_partials([x], || [slope()])
}
