//! Fitted approximations, with one set of coefficients for each precision.

use super::{Num, Real};

/// Coefficients with the constant term first.
pub(crate) struct Polynomial {
    pub f64: &'static [f64],
    pub f32: &'static [f64],
}

impl Polynomial {
    #[inline(always)]
    pub fn coefficients<R: Real>(&self, like: Num<R>) -> &'static [f64] {
        like.by_precision(self.f64, self.f32)
    }

    #[inline(always)]
    pub fn at<R: Real>(&self, x: Num<R>) -> Num<R> {
        x.polynomial(self.coefficients(x))
    }
}

pub(crate) struct Rational {
    pub numerator: Polynomial,
    pub denominator: Polynomial,
}

impl Rational {
    #[inline(always)]
    pub fn at<R: Real>(&self, x: Num<R>) -> Num<R> {
        self.numerator.at(x) / self.denominator.at(x)
    }
}
