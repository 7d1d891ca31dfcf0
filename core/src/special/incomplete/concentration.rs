//! The gradient in a factor that scales a distribution's size and keeps its mean.

use crate::real::{Num, Real};

/// A factor on both shapes of a beta distribution, or on the shape and the point of a gamma one.
///
/// The slopes in those two cancel, so the gradient in the factor is carried apart from theirs, and is stated for each
/// quantity that is proportional to it.
#[derive(Clone, Copy)]
pub struct Concentration<R>(Option<Num<R>>);

impl<R: Real> Concentration<R> {
    pub const NONE: Self = Self(None);

    pub fn with(factor: Num<R>) -> Self {
        Self(Some(factor))
    }

    /// `x`, which is proportional to the factor, with that gradient added to its own.
    pub fn of(self, x: Num<R>) -> Num<R> {
        self.at_rate(x, x)
    }

    /// The same for an `x` whose slope in the log of the factor is `rate`.
    pub fn at_rate(self, x: Num<R>, rate: Num<R>) -> Num<R> {
        self.0.map_or(x, |factor| x.with_part_of_gradient(|| (rate / factor).detach().mul_add(factor, x)))
    }
}
