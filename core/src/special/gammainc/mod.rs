//! The regularised incomplete gamma functions `P(a, x)` and `Q(a, x)`.

mod inverse;
mod methods;

pub use inverse::{Gammaincinv, gammaincinv};

use std::f64::consts::TAU;

use super::Tails;
use super::incomplete::{Concentration, Tail, TailWithDensity, remainder};
use super::saddle::Deviance;
use crate::real::{Mask, Num, Real, branch, select};

function!(Gammainc, gammainc(a, x));
function!(Gammaincc, gammaincc(a, x));
function!(LogGammainc, log_gammainc(a, x));
function!(LogGammaincc, log_gammaincc(a, x));

/// The regularised lower incomplete gamma function `P(a, x)`, for `a, x >= 0`.
pub fn gammainc<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    GammaLaw::new(a).tails(x).lower
}

/// `1 - gammainc(a, x)`, accurate where it is small.
pub fn gammaincc<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    GammaLaw::new(a).tails(x).upper
}

/// The logarithm of [`gammainc`], right even where that underflows or rounds to 1.
pub fn log_gammainc<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    GammaLaw::new(a).tails(x).ln_lower
}

/// The logarithm of [`gammaincc`], right even where that underflows or rounds to 1.
pub fn log_gammaincc<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    GammaLaw::new(a).tails(x).ln_upper
}

/// From this shape up, the rounding of a point is worth carrying.
const NARROW: f64 = 1e4;

/// A gamma distribution with rate 1.
#[derive(Clone, Copy)]
pub(crate) struct GammaLaw<R> {
    pub shape: Num<R>,
    /// Whether a point moves in proportion to the shape, besides having a gradient of its own.
    pub is_tied: bool,
    /// What rounding has left of the point. For a large shape, that can be many standard deviations.
    residual: Num<R>,
}

impl<R: Real> GammaLaw<R> {
    pub fn new(shape: Num<R>) -> Self {
        Self { shape, is_tied: false, residual: shape.lit(-0.0) }
    }

    /// For points that are a multiple of the shape. The gradient of a point, whether it is given or is a quantile,
    /// is that of the multiple, times the shape.
    pub fn tied(shape: Num<R>) -> Self {
        Self { is_tied: true, ..Self::new(shape) }
    }

    /// For a point whose true value is `residual()` more.
    pub fn with_residual(self, residual: impl FnOnce() -> Num<R>) -> Self {
        let finite = || {
            let residual = residual().detach();
            select(residual.is_finite(), residual, 0.0)
        };
        Self { residual: branch(self.shape.lt(NARROW), || self.residual, finite), ..self }
    }

    /// The shape with any gradient that is not the concentration's, and the concentration.
    fn parts(self) -> (Num<R>, Concentration<R>) {
        if self.is_tied {
            (self.shape.detach(), Concentration::with(self.shape))
        } else {
            (self.shape, Concentration::NONE)
        }
    }

    /// Both tails at `x`.
    pub fn tails(self, x: Num<R>) -> Tails<R> {
        self.tails_along(x, x, x.detach(), x.lit(1.0))
    }

    /// Both tails at `x > 0`, with their gradient from `ln_x`. The slope in `x` may overflow where that does not.
    pub fn tails_by_log(self, x: Num<R>, ln_x: Num<R>) -> Tails<R> {
        self.tails_along(x, ln_x, x.lit(1.0), x.lit(f64::INFINITY))
    }

    /// The gradient comes from a `variable` whose slope in `ln(x)` is `jacobian`. In that variable, the upper tail's
    /// hazard tends to `last_hazard`.
    fn tails_along(self, x: Num<R>, variable: Num<R>, jacobian: Num<R>, last_hazard: Num<R>) -> Tails<R> {
        let a = self.shape;
        let is_upper = self.is_upper(x);
        let inside = || self.tail(x.detach()).with_density(jacobian);
        let edge = || {
            let valid = a.ge(0.0) & x.ge(0.0) & !a.eq(x);
            let density = select(x.eq(0.0) & a.le(1.0), select(a.eq(1.0), 1.0, f64::INFINITY), 0.0);
            TailWithDensity::empty(valid, density, select(is_upper, last_hazard, f64::INFINITY))
        };
        let is_inside = a.ge(0.0) & x.gt(0.0) & a.max(x).le(x.max_finite());
        TailWithDensity::branch(is_inside, inside, edge).tails(is_upper, variable)
    }

    /// The map of the domain, for a finite `a >= 0` and a finite constant `x > 0`.
    fn tail(self, x: Num<R>) -> Tail<R> {
        let (a, (own, concentration)) = (self.shape, self.parts());
        let (is_upper, is_small) = (self.is_upper(x), a.lt(1.0));
        // Away from the uniform expansion, the slopes in the shape and in the point hardly cancel.
        let following = |tail: Tail<R>| tail.moved(concentration, select(is_upper, -1.0, 1.0));
        let by_saddle_point = || {
            // Gamma(a) = Gamma(a + 1) / a keeps a small shape out of the exponent.
            let raised = select(is_small, a + 1.0, a);
            let deviance = deviance(raised, x, self.residual);
            let uniform = || {
                let deviance = if self.is_tied { concentration.of(deviance.detach()) } else { deviance };
                methods::uniform(a, concentration.of(-(x - own + self.residual)), deviance, is_upper)
            };
            let convergent = || {
                let (height, divisor) =
                    (raised.sqrt() * select(is_small, a, 1.0), select(is_small, x, 1.0) * TAU.sqrt());
                let exponent = -(deviance + remainder(raised));
                following(Tail::quotient(height, exponent, methods::hazard(a, x, is_upper), divisor))
            };
            Tail::branch(methods::suits_uniform(a, deviance), uniform, convergent)
        };
        Tail::branch(is_small & !is_upper, || following(methods::small_shape(a, x)), by_saddle_point)
    }

    /// Whether the upper tail is the one computed. Short of here it is large enough to come from a subtraction.
    fn is_upper(self, x: Num<R>) -> Mask<R> {
        (x - self.shape.max(0.5) + self.residual).gt(1.0)
    }
}

/// `a ln(a / x) + x - a`. The largest shapes are scaled down, as a GPU may flush their reciprocals to 0.
fn deviance<R: Real>(a: Num<R>, x: Num<R>, residual: Num<R>) -> Num<R> {
    let is_largest = a.gt(0.125 * a.max_finite());
    let scale = select(is_largest, 0.125, 1.0);
    let ln_mean = || x.ln() + select(is_largest, 0.125_f64.ln(), 0.0);
    Deviance::with_gap(a * scale, x * scale, (x - a + residual) * scale, ln_mean).value
        * select(is_largest, 8.0, 1.0)
}
