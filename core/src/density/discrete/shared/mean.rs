//! The mean of a count, in each of the forms that families give it.

use crate::real::{Mask, Num, Real, select};

/// A positive mean `mu`.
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
