//! The mean of a count, in each of the forms that families give it.

use crate::density::{Poisson, PoissonLog};
use crate::op::Density;
use crate::real::{Mask, Num, Real, select};

/// A mean `mu`, which may be 0.
#[derive(Clone, Copy)]
pub enum Mean<R> {
    /// `mu`
    Plain(Num<R>),
    /// `ln(mu)`
    Log(Num<R>),
}

impl<R: Real> Mean<R> {
    /// `mu`, which may underflow or overflow.
    pub fn value(self) -> Num<R> {
        match self {
            Self::Plain(mu) => mu,
            Self::Log(eta) => eta.exp(),
        }
    }

    pub fn ln(self) -> Num<R> {
        match self {
            Self::Plain(mu) => mu.ln(),
            Self::Log(eta) => eta,
        }
    }

    /// The log mass at `y` of the Poisson distribution with this mean.
    pub fn poisson(self, y: Num<R>) -> Num<R> {
        match self {
            Self::Plain(mu) => Poisson::log_density([y, mu]),
            Self::Log(eta) => PoissonLog::log_density([y, eta]),
        }
    }

    /// Whether `mu` is within a factor `limit` of 1.
    pub fn is_within(self, limit: f64) -> Mask<R> {
        match self {
            Self::Plain(mu) => mu.ge(1.0 / limit) & mu.le(limit),
            Self::Log(eta) => eta.abs().le(limit.ln().floor()),
        }
    }

    /// `sqrt(mu)` where the mask holds, else its inverse.
    pub fn root(self, upright: Mask<R>) -> Num<R> {
        match self {
            Self::Plain(mu) => select(upright, mu.sqrt(), 1.0 / mu.sqrt()),
            Self::Log(eta) => select(upright, 0.5 * eta, -0.5 * eta).exp(),
        }
    }

    /// `mu / divisor`, even where `mu` leaves the range of the type.
    pub fn over(self, divisor: Num<R>) -> Num<R> {
        match self {
            Self::Plain(mu) => mu / divisor,
            Self::Log(eta) => {
                let root = (0.5 * eta).exp();
                root / divisor * root
            }
        }
    }
}
