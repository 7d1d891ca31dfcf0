//! Inputs that share one buffer, for a device that cannot bind them all.

use cubecl::server::Handle;
use ogive_core::{Array, Backend, Dims, Layout, Result, Typed, View};

use crate::expression::Expression;
use crate::{Buffer, Gpu};

/// Copies of some inputs, each without its repeats.
pub(super) struct Pack {
    array: Array<Buffer>,
    /// For each input, where its copy lies, if it has one.
    layouts: Vec<Option<Layout>>,
}

impl Pack {
    /// Copies the `count` smallest inputs that the formula only needs as floats.
    pub fn of_smallest(
        gpu: &Gpu,
        inputs: &[View<'_, Buffer>],
        count: usize,
        expression: Expression,
    ) -> Result<Self> {
        let distinct: Vec<_> = inputs.iter().map(|input| input.with(without_repeats)).collect();
        let dtype = expression.dtype();
        let mut chosen =
            Vec::from_iter((0..inputs.len()).filter(|index| !expression.split_inputs().contains(index)));
        chosen.sort_by_key(|&index| distinct[index].layout().len());
        chosen.truncate(count);

        // Each copy is the output of a launch, so it starts where a buffer may.
        let alignment = (gpu.properties().memory.alignment as usize).div_ceil(dtype.size()).max(1);
        let room = |index: &usize| distinct[*index].layout().len().next_multiple_of(alignment);
        let array = gpu.allocate(dtype, &[chosen.iter().map(room).fold(0, usize::saturating_add)])?;
        let (mut layouts, mut start) = (vec![None; inputs.len()], 0);
        for index in chosen {
            let shape = distinct[index].shape();
            let part = Handle::clone(array.view().data()).offset_start((start * dtype.size()) as u64);
            let copy = Array::new(part.into(), dtype, shape);
            super::run(gpu, Expression::Copy(dtype), &distinct[index..=index], &[&copy])?;
            let layout = Layout::new(shape, Layout::contiguous(shape).strides(), start);
            layouts[index] = Some(layout.broadcast_to(inputs[index].shape()));
            start += room(&index);
        }
        Ok(Self { array, layouts })
    }

    /// The copy of an input, if it has one.
    pub fn view(&self, input: usize) -> Option<View<'_, Buffer>> {
        self.layouts[input].clone().map(|layout| self.array.view().with(|_| layout))
    }
}

fn without_repeats(layout: &Layout) -> Layout {
    let own = |(&len, &stride): (&usize, &isize)| if stride == 0 { 1 } else { len };
    let shape: Dims = layout.shape().iter().zip(layout.strides()).map(own).collect();
    Layout::new(&shape, layout.strides(), layout.offset())
}
