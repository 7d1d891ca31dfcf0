//! The multivariate normal with the covariance `L L'`, through `z = L^-1 (y - mu)`.

use super::derived;
use crate::op::{Arg, Density, Domain, Function, Rule};
use crate::real::{Num, Real, select};
use crate::special::saddle::HALF_LN_TAU;

pub const Y: Arg = Arg::data("y", Domain::FINITE);
pub const MU: Arg = Arg::parameter("mu", Domain::FINITE);
pub const FACTOR: Arg = Arg::parameter("L", Domain::FINITE);

pub struct Residual;

impl Function<2> for Residual {
    const NAME: &'static str = "residual";
    const ARGS: [Arg; 2] = [Y, MU];

    fn value<R: Real>([y, mu]: [Num<R>; 2]) -> Num<R> {
        y - mu
    }
}

/// Summed along a row of `L`, its diagonal element, or NaN if `L` is no Cholesky factor.
pub struct Diagonal;

impl Density<3> for Diagonal {
    const NAME: &'static str = "diagonal";
    const ARGS: [Arg; 3] = [FACTOR, derived("row"), derived("column")];

    fn log_density<R: Real>([entry, row, column]: [Num<R>; 3]) -> Num<R> {
        select(row.eq(column), entry, 0.0)
    }

    fn rules<R: Real>([entry, row, column]: [Num<R>; 3]) -> Vec<Rule<R>> {
        vec![
            Rule::new(0, "0 above the diagonal", entry.eq(0.0) | column.le(row)),
            Rule::new(0, "positive on the diagonal", entry.gt(0.0) | !row.eq(column)),
        ]
    }
}

pub struct Term;

impl Density<2> for Term {
    const NAME: &'static str = "multi_normal_cholesky";
    const ARGS: [Arg; 2] = [
        Arg::parameter("the standardised y", Domain::FINITE),
        Arg::parameter("the diagonal of L", Domain::POSITIVE),
    ];

    fn log_density<R: Real>(args: [Num<R>; 2]) -> Num<R> {
        Self::propto(args, [true; 2]) - HALF_LN_TAU
    }

    fn propto<R: Real>([z, diagonal]: [Num<R>; 2], [_, in_factor]: [bool; 2]) -> Num<R> {
        (-0.5 * z).mul_add(z, if in_factor { -diagonal.ln() } else { z.lit(0.0) })
    }
}

/// The gradient in `y` (`sign` 1) or `mu` (-1), from `pull = L'^-1 d_z`. A masked row has `d_z = 0`.
pub struct LocationSlope;

impl Function<3> for LocationSlope {
    const NAME: &'static str = "location_slope";
    const ARGS: [Arg; 3] = [derived("pull"), derived("d_z"), derived("sign")];

    fn value<R: Real>([pull, d_z, sign]: [Num<R>; 3]) -> Num<R> {
        select(is_masked(pull, d_z), 0.0, sign * pull)
    }
}

/// One row's share of the gradient in an element of `L`.
pub struct FactorSlope;

impl Function<6> for FactorSlope {
    const NAME: &'static str = "factor_slope";
    const ARGS: [Arg; 6] = [
        derived("pull"),
        derived("d_z"),
        derived("d_diagonal"),
        derived("z"),
        derived("row"),
        derived("column"),
    ];

    fn value<R: Real>([pull, d_z, d_diagonal, z, row, column]: [Num<R>; 6]) -> Num<R> {
        let nothing = row.lt(column) | pull.eq(0.0) | is_masked(pull, d_z);
        select(nothing, 0.0, -pull * z) + select(row.eq(column), d_diagonal, 0.0)
    }
}

/// Solving for zeros gives NaN only with a bad `L`, which in a row that counts would have made `d_z` NaN too.
fn is_masked<R: Real>(pull: Num<R>, d_z: Num<R>) -> crate::real::Mask<R> {
    pull.is_nan() & d_z.eq(0.0)
}
