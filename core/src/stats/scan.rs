//! Running results of any associative operation, composed from maps.
//!
//! Neighbours are combined in pairs, the pairs are scanned in turn, and each element takes its result from its pair's.
//! So the work is linear, the rounding error grows with the logarithm of the length, and the order is fixed.

use super::axis::Axis;
use crate::map_step::{MapStep, X};
use crate::real::select;
use crate::{Array, Memory, Result, Typed, View, setup};

/// An associative operation on states of `N` numbers.
pub(super) struct Monoid<const N: usize> {
    /// A formula made by [`combine`].
    pub step: MapStep<[X; N]>,
    /// The state that changes no other.
    pub identity: [f64; N],
}

/// The formula of a [`Monoid`]. It takes two states and a flag, and gives the first state alone where that is 0.
pub(super) fn combine<const N: usize>(x: &[X], operation: fn([X; N], [X; N]) -> [X; N]) -> [X; N] {
    let both = operation(std::array::from_fn(|i| x[i]), std::array::from_fn(|i| x[N + i]));
    std::array::from_fn(|i| select(x[2 * N].eq(0.0), x[i], both[i]))
}

pub(super) static MAX: Monoid<1> = Monoid {
    step: MapStep::new("running_max", |x| combine(x, |[a], [b]| [a.max(b)])),
    identity: [f64::NEG_INFINITY],
};

impl<const N: usize> Monoid<N> {
    /// For each element, the combined states up to and with its own. The `N` arrays are alike, in f32 or f64.
    pub fn scan<M: Memory>(
        &'static self,
        axis: &Axis<'_, M>,
        states: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let flags = setup::numbers(axis.backend, states[0].dtype(), [0.0, 1.0].into_iter())?;
        let scan = Scan { monoid: self, axis, flags: flags.view() };
        let before = scan.before(states)?;
        scan.both(&scan.stepped(&views(&before), 0, 1, states[0].shape()[axis.index]), states)
    }
}

pub(super) fn views<M: Memory>(arrays: &[Array<M>]) -> Vec<View<'_, M>> {
    arrays.iter().map(Array::view).collect()
}

struct Scan<'a, M: Memory, const N: usize> {
    monoid: &'static Monoid<N>,
    axis: &'a Axis<'a, M>,
    /// 0 and 1.
    flags: View<'a, M>,
}

impl<M: Memory, const N: usize> Scan<'_, M, N> {
    /// For each element, the combined states before it. An odd length gains a spare element.
    fn before(&self, states: &[View<'_, M>]) -> Result<Vec<Array<M>>> {
        let (Axis { backend, index }, dtype, shape) = (self.axis, states[0].dtype(), states[0].shape());
        let (len, half) = (shape[*index], shape[*index].div_ceil(2));
        if len == 1 {
            return self.monoid.identity.iter().map(|&x| setup::filled(*backend, x, dtype, shape)).collect();
        }
        if len % 2 == 1 {
            // The last element enters no result, so it may be anything.
            let places = self.axis.places(shape)?;
            let padded = states.iter().map(|state| self.axis.scatter(state, &places.view(), len + 2, true));
            let padded = padded.collect::<Result<Vec<_>>>()?;
            return self.before(&self.stepped(&views(&padded), 1, 1, len + 1));
        }
        let firsts = self.stepped(states, 0, 2, half);
        let before_pairs = self.before(&views(&self.both(&firsts, &self.stepped(states, 1, 2, half))?))?;

        // A new axis runs within each pair. Its second element has the first before it too.
        let inputs = self.stepped(&views(&before_pairs), 0, 1, half).into_iter().chain(firsts);
        let mut inputs = Vec::from_iter(inputs.map(|x| x.with(|layout| layout.with_new_axis(index + 1))));
        let mut pairs = self.axis.resized(shape, half);
        pairs.insert(index + 1, 2);
        let inner_axes = index + 1..shape.len();
        inputs.push(
            inner_axes.fold(self.flags.clone(), |flags, _| flags.with(|layout| layout.with_new_axis(1))),
        );
        let results = self.monoid.step.run_all(*backend, &inputs, dtype, &pairs)?;
        Ok(results.into_iter().map(|result| result.reshaped(shape)).collect())
    }

    fn both(&self, first: &[View<'_, M>], second: &[View<'_, M>]) -> Result<Vec<Array<M>>> {
        let one = self.flags.with(|layout| layout.narrowed(0, 1..2));
        let inputs = [first, second, &[one]].concat();
        self.monoid.step.run_all(self.axis.backend, &inputs, first[0].dtype(), first[0].shape())
    }

    fn stepped<'v>(&self, states: &[View<'v, M>], start: usize, step: isize, len: usize) -> Vec<View<'v, M>> {
        states.iter().map(|state| self.axis.stepped(state, start, step, len)).collect()
    }
}
