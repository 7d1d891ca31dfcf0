//! Special functions: each as a formula on [`Num`](crate::Num), and as a type that is its
//! [`Function`](crate::op::Function). Outside its domain a function gives NaN.

/// Declares the [`Function`](crate::op::Function) of the formula with the op's name.
macro_rules! function {
    ($type:ident, $name:ident($($arg:ident),+) $(, has_curvature: $has_curvature:literal)?) => {
        #[doc = concat!("[`", stringify!($name), "`] as a [`Function`](crate::op::Function).")]
        #[derive(Clone, Copy, Debug)]
        pub struct $type;

        impl $crate::op::Function<{ [$(stringify!($arg)),+].len() }> for $type {
            const NAME: &'static str = stringify!($name);
            const ARGS: [$crate::op::Arg; [$(stringify!($arg)),+].len()] = [$($crate::op::Arg::real(stringify!($arg))),+];
            $(const HAS_CURVATURE: bool = $has_curvature;)?

            fn value<R: $crate::Real>([$($arg),+]: [$crate::Num<R>; [$(stringify!($arg)),+].len()]) -> $crate::Num<R> {
                $name($($arg),+)
            }
        }
    };
}

mod bessel;
mod betainc;
pub(crate) mod divergence;
mod erf;
mod gamma;
mod gammainc;
mod incomplete;
mod lbeta;
mod lchoose;
mod logistic;
mod owens_t;
pub(crate) mod power;
pub(crate) mod quadrature;
pub(crate) mod saddle;
mod tails;
pub(crate) mod underflow;
mod xlogy;
mod zeta;

pub use bessel::{I0, I0e, I1, I1e, i0, i0e, i1, i1e};
pub use betainc::{
    Betainc, Betaincc, Betaincinv, LogBetainc, LogBetaincc, betainc, betaincc, betaincinv, log_betainc,
    log_betaincc,
};
pub use erf::{Erf, Erfc, Erfcx, LogNdtr, Ndtr, Ndtri, erf, erfc, erfcx, log_ndtr, ndtr, ndtri};
pub use gamma::{Digamma, Lgamma, Trigamma, digamma, lgamma, trigamma};
pub use gammainc::{
    Gammainc, Gammaincc, Gammaincinv, LogGammainc, LogGammaincc, gammainc, gammaincc, gammaincinv,
    log_gammainc, log_gammaincc,
};
pub use lbeta::{Lbeta, lbeta};
pub use lchoose::{Lchoose, lchoose};
pub use logistic::{
    Expit, Log1mExp, Log1pExp, Logaddexp, Logit, expit, log1m_exp, log1p_exp, logaddexp, logit,
};
pub use owens_t::{OwensT, owens_t};
pub use tails::Tails;
pub use xlogy::{Xlogy, xlogy};
pub use zeta::{Polygamma, Zeta, polygamma, zeta};

pub(crate) use bessel::bessel_ratio_deficit;
pub(crate) use betainc::{BetaLaw, ln_rising_power, shares};
pub(crate) use erf::{SQRT_TAU, ndtri_near_half, ndtri_of_tail, normal_tails};
pub(crate) use gamma::{
    Stirling, digamma_difference, digamma_excess_difference, ln_rising, trigamma_difference,
    trigamma_excess_difference,
};
pub(crate) use gammainc::GammaLaw;
pub(crate) use incomplete::{ln_factorial, remainder_difference};
pub(crate) use logistic::ln_sech;
