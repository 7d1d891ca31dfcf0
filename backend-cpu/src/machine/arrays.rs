//! Runs a program from sources to targets. An array is used in place if it can be, and is otherwise copied and prefetched.

use std::{borrow::Borrow, ops::Range};

use smallvec::SmallVec;

use super::{Evaluator, InPlace};
use crate::access::{Buffers, Source, Target};
use crate::lanes::Scalar;

impl<F: Scalar> Evaluator<F> {
    /// Runs on a `block` of single rows. Each source comes with the index of its varying input, and each target with
    /// that of its output. Other inputs and outputs are in their registers.
    pub fn run_block<'a>(
        &mut self,
        block: Range<usize>,
        sources: impl Iterator<Item = (usize, impl Borrow<Source<'a>>)>,
        targets: &mut [(usize, Target<'_>)],
        buffers: &mut Buffers,
    ) {
        let (machine, len, mut arrays) = (&mut self.machine, block.len(), InPlace::default());
        let mut lent = SmallVec::<[usize; 8]>::new();
        for (place, (index, target)) in targets.iter_mut().enumerate() {
            if machine.writes_in_place(*index, len) && target.can_lend(F::DTYPE, len) {
                arrays.outputs.extend(target.lend(F::DTYPE, len).map(|values| (*index, values)));
                lent.push(place);
            } else {
                let (next, bytes) = target.upcoming(block.end, len);
                machine.upcoming.add(next, bytes);
            }
        }
        for (index, source) in sources {
            let source = source.borrow();
            if machine.reads_in_place(index, len)
                && let Some(values) = source.lend(0, block.clone())
            {
                arrays.inputs.push((index, values));
            } else {
                source.load::<F>(0, block.start, &mut machine.input(index)[..len], buffers);
                let (next, bytes) = source.upcoming(block.end, len);
                machine.upcoming.add(next, bytes);
            }
        }
        self.run_in_place(len, &mut arrays);
        drop(arrays);
        for (place, (index, target)) in targets.iter_mut().enumerate() {
            if lent.contains(&place) {
                // SAFETY: the run has initialised what this target lent.
                unsafe { target.assume_written(len) };
            } else {
                target.append(&self.machine.output::<F>(*index)[..len], buffers);
            }
        }
    }
}
