//! The multivariate normal with the covariance `L L'`. With `z = L^-1 (y - mu)` of length K, the term is
//!
//! ```text
//! -|z|^2 / 2 - ln det L - K ln(2 pi) / 2
//! ```
//!
//! Its gradient in `y` is `g = -L'^-1 z`, and that in `L` is the lower triangle of `-g z' - diag(1 / L)`.

use super::derived;
use crate::op::{Arg, Density, Domain, Function, Rule};
use crate::real::{Num, Real, branch, select};
use crate::special::saddle::HALF_LN_TAU;

pub const Y: Arg = Arg::data("y", Domain::FINITE);
pub const MU: Arg = Arg::parameter("mu", Domain::FINITE);
pub const FACTOR: Arg = Arg::parameter("L", Domain::FINITE);
/// An element's column less its row: 0 on the diagonal, and positive above it.
const BAND: Arg = derived("band");

pub struct Residual;

impl Function<2> for Residual {
    const NAME: &'static str = "residual";
    const ARGS: [Arg; 2] = [Y, MU];

    fn value<R: Real>([y, mu]: [Num<R>; 2]) -> Num<R> {
        y - mu
    }
}

/// Summed over `L`, the logarithm of its determinant, or NaN if `L` is no Cholesky factor.
pub struct LogDeterminant;

impl Density<2> for LogDeterminant {
    const NAME: &'static str = "log_determinant";
    const ARGS: [Arg; 2] = [FACTOR, BAND];

    fn log_density<R: Real>([entry, band]: [Num<R>; 2]) -> Num<R> {
        branch(band.eq(0.0), || entry.ln(), || entry.lit(0.0))
    }

    fn rules<R: Real>([entry, band]: [Num<R>; 2]) -> Vec<Rule<R>> {
        vec![
            Rule::new(0, "0 above the diagonal", entry.eq(0.0) | band.le(0.0)),
            Rule::new(0, "positive on the diagonal", entry.gt(0.0) | !band.eq(0.0)),
        ]
    }
}

/// `z^2 / 2`, or NaN unless `z` is finite.
pub struct HalfSquare;

impl Function<1> for HalfSquare {
    const NAME: &'static str = "half_square";
    const ARGS: [Arg; 1] = [derived("z")];

    fn value<R: Real>([z]: [Num<R>; 1]) -> Num<R> {
        select(z.is_finite(), 0.5 * z * z, f64::NAN)
    }
}

pub struct Term;

impl Density<3> for Term {
    const NAME: &'static str = "multi_normal_cholesky";
    const ARGS: [Arg; 3] = [
        Arg::parameter("the standardised y", Domain::ANY),
        Arg::parameter("the log determinant of L", Domain::FINITE),
        derived("length"),
    ];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        -args[2].mul_add(HALF_LN_TAU, args[1]) - args[0]
    }

    fn propto<R: Real>([half_square, log_det, _]: [Num<R>; 3], [_, in_factor, _]: [bool; 3]) -> Num<R> {
        if in_factor { -half_square - log_det } else { -half_square }
    }

    fn rules<R: Real>([half_square, ..]: [Num<R>; 3]) -> Vec<Rule<R>> {
        vec![Rule::new(0, "finite", !half_square.is_nan())]
    }
}

/// `a b`, but 0 in a masked row, where the term's `slope` is 0 and the factors may hold anything.
pub struct MaskedProduct;

impl Function<3> for MaskedProduct {
    const NAME: &'static str = "masked_product";
    const ARGS: [Arg; 3] = [derived("slope"), derived("a"), derived("b")];

    fn value<R: Real>([slope, a, b]: [Num<R>; 3]) -> Num<R> {
        select(slope.eq(0.0), 0.0, a * b)
    }
}

/// The gradient in an element of `L`, from that element of the sum of `g z'`, as a [`MaskedProduct`], and the slope in
/// `ln det L`.
pub struct FactorSlope;

impl Function<6> for FactorSlope {
    const NAME: &'static str = "factor_slope";
    const ARGS: [Arg; 6] =
        [derived("slope"), derived("a"), derived("b"), derived("d_log_det"), derived("entry"), BAND];

    fn value<R: Real>([slope, a, b, d_log_det, entry, band]: [Num<R>; 6]) -> Num<R> {
        let of_log_det = select(band.eq(0.0) & !d_log_det.eq(0.0), d_log_det / entry, 0.0);
        select(band.gt(0.0), 0.0, of_log_det - MaskedProduct::value([slope, a, b]))
    }
}
