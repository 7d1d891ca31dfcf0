//! What Ogive's own formulas say to keep their second derivatives accurate. None of it changes a value or a gradient
//! that is computed without them.

use super::{Num, Real};

impl<R: Real> Num<R> {
    /// Whether the gradient that is being recorded will be differentiated again.
    #[inline(always)]
    pub(crate) fn wants_curvature(self) -> bool {
        R::wants_curvature(self.0)
    }

    /// [`with_partials`](Self::with_partials), for second derivatives alone. It suits a slope whose own would cancel.
    #[inline(always)]
    pub(crate) fn with_curvature<const N: usize>(
        self,
        arguments: [Self; N],
        partials: impl FnOnce() -> [Self; N],
    ) -> Self {
        if self.wants_curvature() { self.with_partials(arguments, partials) } else { self }
    }

    /// Takes each mixed second derivative in this argument from the gradient in it, and not from that in the other.
    #[inline(always)]
    pub(crate) fn lead_mixed_partials(self) {
        R::lead_mixed_partials(self.0);
    }

    /// [`with_gradient_of`](Self::with_gradient_of), where the rest of the derivative reaches the result by another way.
    /// Second derivatives then differentiate this value's own arithmetic.
    #[inline(always)]
    pub(crate) fn with_part_of_gradient(self, source: impl FnOnce() -> Self) -> Self {
        Num(R::with_part_of_gradient(self.0, || source().0))
    }

    /// The same for [`with_partials`](Self::with_partials).
    #[inline(always)]
    pub(crate) fn with_some_partials<const N: usize>(
        self,
        arguments: [Self; N],
        partials: impl FnOnce() -> [Self; N],
    ) -> Self {
        self.with_part_of_gradient(|| self.with_partials(arguments, partials))
    }

    /// [`detach`](Self::detach), for second derivatives too. It suits a limit or a shift that the result does not depend on.
    #[inline(always)]
    pub(crate) fn frozen(self) -> Self {
        self.with_partials([], || [])
    }
}
