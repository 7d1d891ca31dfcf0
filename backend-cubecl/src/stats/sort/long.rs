//! Long rows: a radix sort from the lowest byte up.

use ogive_core::Result;

use super::pass::{Passes, RadixDigit};
use crate::Gpu;
use crate::stats::order::Keying;
use crate::stats::records::RecordBuffers;
use crate::stats::rows::RowLayout;
use crate::stats::{scratch, transpose};

pub(super) fn sort(gpu: &Gpu, keying: Keying, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
    let (element, count, length) = (keying.element, from.rows.count(), from.rows.length());
    // Steps alternate between scratch memory and the output's, and end in the output.
    let mut near = RecordBuffers { rows: RowLayout::dense(count, length), ..to.clone() };
    if near.values.is_none() {
        near.values = Some(scratch(gpu, element, count * length)?);
    }
    let far = RecordBuffers::scratch(gpu, element, count, length, to.positions.is_some())?;
    let passes = Passes::new(gpu, keying, &from.rows)?;
    // A step is a pass over one byte, or a copy.
    let copy = |records| transpose::is_worthwhile(records).then_some(None);
    let steps: Vec<_> =
        copy(from).into_iter().chain(keying.bits().step_by(8).map(Some)).chain(copy(to)).collect();
    let mut source = from;
    for (done, &step) in steps.iter().enumerate() {
        let target = match steps.len() - done {
            1 => to,
            left if left % 2 == 1 => &near,
            _ => &far,
        };
        match step {
            Some(shift) => passes.run(RadixDigit::At(shift), source, target)?,
            None => transpose::copy(gpu, source, target)?,
        }
        source = target;
    }
    Ok(())
}
