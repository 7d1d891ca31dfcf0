//! The inverse of the incomplete gamma function.

use super::GammaLaw;
use crate::real::{Mask, Num, Real, branch, select};
use crate::special::incomplete::{Concentration, Point, Quantile, Tail, Variable};

function!(Gammaincinv, gammaincinv(a, p), has_curvature: false);

/// The `x` at which [`gammainc`](super::gammainc) is `p`, for `a >= 0` and `p` in `[0, 1]`.
pub fn gammaincinv<R: Real>(a: Num<R>, p: Num<R>) -> Num<R> {
    GammaLaw::new(a).quantile(p, 1.0 - p)
}

impl<R: Real> GammaLaw<R> {
    /// The `x` whose lower tail is `p` and whose upper tail is `one_minus_p`. Only the smaller of the two is used.
    pub fn quantile(self, p: Num<R>, one_minus_p: Num<R>) -> Num<R> {
        let a = self.shape;
        let inside = || Quantile::new(p, one_minus_p).solve(&self);
        let edge = || {
            let valid = a.ge(0.0) & p.ge(0.0) & one_minus_p.ge(0.0);
            let far = one_minus_p.eq(0.0) | (p.gt(0.0) & a.gt(0.0));
            let slope_at_zero = select(a.gt(1.0), f64::INFINITY, select(a.eq(1.0), 1.0, 0.0));
            let slope = select(one_minus_p.eq(0.0), f64::INFINITY, select(p.eq(0.0), slope_at_zero, 0.0));
            select(valid, select(far, f64::INFINITY, 0.0), f64::NAN).with_partials([p], || [slope])
        };
        branch(a.gt(0.0) & a.is_finite() & p.gt(0.0) & one_minus_p.gt(0.0), inside, edge)
    }
}

impl<R: Real> Variable<R> for GammaLaw<R> {
    fn moved([x, _]: Point<R>, step: Num<R>) -> Point<R> {
        [x * step.exp(), x.lit(1.0)]
    }

    fn centre(&self, padding: Num<R>) -> Point<R> {
        [self.parts().0 + padding, padding.lit(1.0)]
    }

    fn size_and_skew(&self) -> [Num<R>; 2] {
        [self.parts().0, self.shape.lit(1.0)]
    }

    fn concentration(&self) -> Concentration<R> {
        self.parts().1
    }

    fn tail(&self, [x, _]: Point<R>) -> (Tail<R>, Mask<R>, Num<R>) {
        (GammaLaw::tail(*self, x), self.is_upper(x), self.shape - x)
    }
}
