//! Selects, branches and loops in formulas.

use super::{Mask, Num, Operand, Real, sealed::Sealed};

/// What a branch returns and a loop carries: one [`Num`], or an array or vector of them. This trait is sealed.
pub trait Values<R>: Clone + Sealed {
    /// The numbers.
    fn items(&mut self) -> &mut [Num<R>];
}

impl<R: Real> Values<R> for Num<R> {
    #[inline(always)]
    fn items(&mut self) -> &mut [Num<R>] {
        std::slice::from_mut(self)
    }
}

impl<R: Real, const N: usize> Values<R> for [Num<R>; N] {
    #[inline(always)]
    fn items(&mut self) -> &mut [Num<R>] {
        self
    }
}

impl<R: Real> Values<R> for Vec<Num<R>> {
    fn items(&mut self) -> &mut [Num<R>] {
        self
    }
}

/// `then` where the mask holds, else `otherwise`. Nothing of the other one, NaN or gradient, leaks through.
#[inline(always)]
pub fn select<R: Real>(mask: Mask<R>, then: impl Operand<R>, otherwise: impl Operand<R>) -> Num<R> {
    Num(R::select(mask.holds, then.like(mask.like).0, otherwise.like(mask.like).0))
}

/// Like [`select`], but each arm is computed only where it is taken.
///
/// Values may leave an arm only through its result. A branch that all elements take the same way is almost
/// free; one that splits them costs about as much as ten additions. Put the usual case first: costly terms
/// that many elements share are hoisted from that arm.
#[inline(always)]
pub fn branch<R: Real, V: Values<R>>(
    mask: Mask<R>,
    then: impl FnOnce() -> V,
    otherwise: impl FnOnce() -> V,
) -> V {
    R::branch(mask.holds, then, otherwise)
}

/// Replaces `state` by `body(state)` while `test(state)` holds.
///
/// If the test still holds after `cap` rounds, the whole state becomes NaN: an unconverged value is never
/// returned as a number.
pub fn repeat_while<R: Real, V: Values<R>>(
    cap: u32,
    state: V,
    test: impl Fn(V) -> Mask<R>,
    body: impl Fn(V) -> V,
) -> V {
    let mut state = R::repeat_while(cap, state, |state| test(state).holds, body);
    // A factor, unlike a select, reaches the gradients too.
    let factor = select(test(state.clone()), f64::NAN, 1.0);
    for value in state.items() {
        *value = *value * factor;
    }
    state
}
