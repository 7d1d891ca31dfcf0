//! The regularised incomplete beta function `I_x(a, b)`.

mod inverse;
mod lower;
mod methods;
mod regions;

pub(crate) use inverse::shares;
pub use inverse::{Betaincinv, betaincinv};
pub(crate) use methods::ln_rising_power;

use super::Tails;
use super::incomplete::{Concentration, TailWithDensity};
use crate::real::{Mask, Num, Real, select};
use lower::Lower;

function!(Betainc, betainc(a, b, x));
function!(Betaincc, betaincc(a, b, x));
function!(LogBetainc, log_betainc(a, b, x));
function!(LogBetaincc, log_betaincc(a, b, x));

/// The regularised incomplete beta function `I_x(a, b)`, for `a, b >= 0` and `x` in `[0, 1]`.
pub fn betainc<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>) -> Num<R> {
    BetaLaw::new(a, b).tails(x).lower
}

/// `1 - betainc(a, b, x)`, accurate where it is small.
pub fn betaincc<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>) -> Num<R> {
    BetaLaw::new(a, b).tails(x).upper
}

/// The logarithm of [`betainc`], right even where that underflows or rounds to 1.
pub fn log_betainc<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>) -> Num<R> {
    BetaLaw::new(a, b).tails(x).ln_lower
}

/// The logarithm of [`betaincc`], right even where that underflows or rounds to 1.
pub fn log_betaincc<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>) -> Num<R> {
    BetaLaw::new(a, b).tails(x).ln_upper
}

/// A beta distribution.
#[derive(Clone, Copy)]
pub(crate) struct BetaLaw<R> {
    shapes: [Num<R>; 2],
    concentration: Concentration<R>,
}

impl<R: Real> BetaLaw<R> {
    pub fn new(a: Num<R>, b: Num<R>) -> Self {
        Self { shapes: [a, b], concentration: Concentration::NONE }
    }

    /// With the shapes `mean total` and `(1 - mean) total`.
    pub fn with_mean(mean: Num<R>, total: Num<R>) -> Self {
        Self {
            shapes: [mean, 1.0 - mean].map(|share| share * total.detach()),
            concentration: Concentration::with(total),
        }
    }

    /// `a (1 - x) - b x` at the point `[x, 1 - x]`, to the last digit as the tails take it.
    pub fn gap(self, [x, y]: [Num<R>; 2]) -> Num<R> {
        lower::gap(self.shapes[0], self.shapes[1], x, y)
    }

    /// Both tails at `x`.
    pub fn tails(self, x: Num<R>) -> Tails<R> {
        let y = 1.0 - x;
        let (tail, is_upper) = self.tail([x, y], |lower| lower.x * lower.y);
        tail.tails(is_upper, x)
    }

    /// Both tails at `[x, 1 - x]`, which are positive. The smaller gives the point, and `logit` its gradient.
    pub fn tails_by_logit(self, point: [Num<R>; 2], logit: Num<R>) -> Tails<R> {
        let (tail, is_upper) = self.tail(point, |_| logit.lit(1.0));
        tail.tails(is_upper, logit)
    }

    /// The tail that is computed directly, and whether it is the upper one. Its density is that of a variable whose
    /// slope in the logit is `jacobian`.
    fn tail(
        self,
        [x, y]: [Num<R>; 2],
        jacobian: impl FnOnce(Lower<R>) -> Num<R>,
    ) -> (TailWithDensity<R>, Mask<R>) {
        let [a, b] = self.shapes;
        let (lower, is_upper) = Lower::of(self.shapes, self.concentration, [x, y].map(Num::detach));
        let is_inside =
            a.min(b).ge(0.0) & (a + b).gt(0.0) & a.max(b).le(x.max_finite()) & x.gt(0.0) & y.gt(0.0);
        let inside = || lower.tail().with_density(jacobian(lower));
        let edge = || {
            let has_limit = (a + b).gt(0.0) & a.min(b).is_finite();
            let valid = a.ge(0.0) & b.ge(0.0) & x.ge(0.0) & y.ge(0.0) & has_limit;
            let density = select(lower.a.eq(1.0), lower.b, f64::INFINITY);
            let density = select(lower.x.eq(0.0) & lower.a.le(1.0), density, 0.0);
            TailWithDensity::empty(valid, density, x.lit(f64::INFINITY))
        };
        (TailWithDensity::branch(is_inside, inside, edge), is_upper)
    }
}
