//! The masses on either side of a count, relative to its own, as sums of products of [`Cdf::mass_ratio`].
//!
//! These have none of the roundings of a log mass, which grow with its size. Far in a tail, few terms matter.

use crate::op::Cdf;
use crate::op::cdf::support::at;
use crate::real::{Num, Real, repeat_while, select};

/// The most terms of a sum.
const MAX_TERMS: u32 = 256;
/// A sum ends on a term of so many epsilons of it. To get there within [`MAX_TERMS`], terms shrink fast enough that
/// all the later ones come to about one epsilon at most.
const NEGLIGIBLE: f64 = 1.0 / 16.0;

/// `[P(low <= Y < y), P(y < Y <= high)] / P(Y = y)`, if `D` states its ratios. The ends are in the support.
///
/// A sum is NaN if it converges too slowly, or is so large that its gradient could overflow.
pub(super) fn relative_masses<D: Cdf<N>, const N: usize, R: Real>(
    args: [Num<R>; N],
    [low, high]: [Num<R>; 2],
) -> Option<[Num<R>; 2]> {
    let y = args[0];
    let ratio = |count| D::mass_ratio(at(count, args));
    ratio(y)?;
    let ratio = |count| ratio(count).expect("it is stated");
    let sum = |terms: Num<R>, next: &dyn Fn(Num<R>, Num<R>) -> Num<R>| {
        let goes_on = |[k, term, sum]: [Num<R>; 3]| k.lt(terms) & term.gt(NEGLIGIBLE * y.epsilon() * sum);
        let add = |[k, term, sum]: [Num<R>; 3]| {
            let term = next(term, k);
            [k + 1.0, term, sum + term]
        };
        let sum = repeat_while(MAX_TERMS, [0.0, 1.0, 0.0].map(|x| y.lit(x)), goes_on, add)[2];
        // The type must tell neighbouring counts apart.
        select(sum.lt(y.max_finite().cbrt()) & y.lt(1.0 / y.epsilon()), sum, f64::NAN)
    };
    // An infinite ratio has no gradient.
    let down = |term, k| {
        let ratio = ratio(y - (k + 1.0));
        select(ratio.is_finite(), term / ratio, f64::NAN)
    };
    Some([sum(y - low, &down), sum(high - y, &|term, k| term * ratio(y + k))])
}
