//! The inverse of the incomplete beta function.

use super::BetaLaw;
use super::lower::{Lower, size};
use crate::real::{Mask, Num, Real, branch, select};
use crate::special::incomplete::{Concentration, Point, Quantile, Tail, Variable};

function!(Betaincinv, betaincinv(a, b, p), has_curvature: false);

/// The `x` at which [`betainc`](super::betainc) is `p`, for `a, b >= 0` and `p` in `[0, 1]`.
pub fn betaincinv<R: Real>(a: Num<R>, b: Num<R>, p: Num<R>) -> Num<R> {
    BetaLaw::new(a, b).quantile(p, 1.0 - p)
}

impl<R: Real> BetaLaw<R> {
    /// The `x` whose lower tail is `p` and whose upper tail is `q`. Only the smaller of the two is used.
    pub fn quantile(self, p: Num<R>, q: Num<R>) -> Num<R> {
        let [a, b] = self.shapes;
        let inside = || Quantile::new(p, q).solve(&self);
        let edge = || {
            let has_limit = (a + b).gt(0.0) & a.min(b).is_finite();
            let valid = a.ge(0.0) & b.ge(0.0) & p.ge(0.0) & q.ge(0.0) & has_limit;
            let at_one = q.eq(0.0) | (p.gt(0.0) & a.gt(b));
            let (near, far) = (select(at_one, b, a), select(at_one, a, b));
            let slope =
                select(p.min(q).eq(0.0) & near.ge(1.0), select(near.eq(1.0), 1.0 / far, f64::INFINITY), 0.0);
            select(valid, select(at_one, 1.0, 0.0), f64::NAN).with_partials([p], || [slope])
        };
        branch(a.gt(0.0) & b.gt(0.0) & a.max(b).is_finite() & p.gt(0.0) & q.gt(0.0), inside, edge)
    }
}

impl<R: Real> Variable<R> for BetaLaw<R> {
    fn moved([x, y]: Point<R>, step: Num<R>) -> Point<R> {
        let (factor, falls) = ((-step.abs()).exp(), step.lt(0.0));
        shares(select(falls, x * factor, x), select(falls, y, y * factor))
    }

    fn centre(&self, padding: Num<R>) -> Point<R> {
        let [a, b] = self.shapes;
        // The sum of two large shapes could overflow.
        let scale = select(a.min(b).gt(1.0), 0.125, 1.0);
        shares(scale * (a + padding), scale * (b + padding))
    }

    fn size_and_skew(&self) -> [Num<R>; 2] {
        let [a, b] = self.shapes;
        let [p, q] = self.centre(a.lit(0.0));
        [size(a, b), q - p]
    }

    fn concentration(&self) -> Concentration<R> {
        self.concentration
    }

    fn tail(&self, point: Point<R>) -> (Tail<R>, Mask<R>, Num<R>) {
        let (lower, is_upper) = Lower::of(self.shapes, self.concentration, point);
        (lower.tail(), is_upper, select(is_upper, -lower.gap, lower.gap))
    }
}

/// Each of two numbers over their sum, with gradients that do not cancel.
pub(crate) fn shares<R: Real>(u: Num<R>, v: Num<R>) -> Point<R> {
    let sum = u + v;
    let (x, y) = (u / sum, v / sum);
    let x = x.with_partials([u, v], || [y / sum, -x / sum]);
    [x, y.with_part_of_gradient(|| -x)]
}
