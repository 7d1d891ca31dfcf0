//! A call for a batch of examples: by broadcasting where its kernel can, and otherwise one example at a time.

use ogive_core::{Array, Backend, Dims, Layout, Result, Typed, View, broadcast_shapes, with_element};

use super::{Call, converted};
use crate::error::fail;
use crate::kernel::{Context, Type, with_unit_axes};

/// The shape of the batch, which has so many `axes`, and the types of one example.
pub fn split(inputs: &[Type], axes: usize) -> Result<(Dims, Vec<Type>)> {
    if inputs.iter().any(|(_, shape)| shape.len() < axes) {
        fail!(Shape, "an input lacks the batch's axes");
    }
    let batch =
        broadcast_shapes(&inputs.iter().map(|(_, shape)| ("a batch", &shape[..axes])).collect::<Vec<_>>())?;
    Ok((batch, inputs.iter().map(|(dtype, shape)| (*dtype, shape[axes..].into())).collect()))
}

impl Call {
    pub(super) fn apply_to_batch<'a>(
        &self,
        context: &Context,
        inputs: &[View<'a>],
        types: &[Type],
        plan: &[Type],
    ) -> Result<Vec<Array>> {
        let ((batch, example), count) = (split(types, self.batch)?, self.argument_count(inputs.len())?);
        let Some((kernel, ranks)) = self.kernel.batched(&example[..count], self.directions.len())? else {
            return self.apply_to_each(context, inputs, &batch, plan);
        };
        // An argument that all examples share stays shared, unless each needs a derivative of its own in it.
        // The first is spread too, as a statistic's weights broadcast to it.
        let is_spread =
            |index| index == 0 || self.wanted.contains(&index) || self.moved().any(|moved| moved == index);
        let upstream = self.upstream.then(|| (example[count].1.len(), true));
        let args = (0..count).map(|index| (ranks[index], is_spread(index)));
        let forms = args.chain(upstream).chain(self.moved().map(|index| (ranks[index], true)));
        let arranged = |(input, (rank, is_spread)): (&View<'a>, (usize, bool))| {
            let (leading, own) = input.shape().split_at(self.batch);
            let own = [&vec![1; rank.saturating_sub(own.len())], own].concat();
            let padded = with_unit_axes(input, &[leading, &own].concat());
            if is_spread { padded.broadcast_to(&[&batch[..], &own].concat()) } else { padded }
        };
        self.apply(&kernel, context, &inputs.iter().zip(forms).map(arranged).collect::<Vec<_>>())
    }

    fn apply_to_each(
        &self,
        context: &Context,
        inputs: &[View<'_>],
        batch: &[usize],
        plan: &[Type],
    ) -> Result<Vec<Array>> {
        let mut outputs = plan
            .iter()
            .map(|(dtype, shape)| context.cpu.allocate(*dtype, shape))
            .collect::<Result<Vec<_>>>()?;
        let spread =
            |input: &View<'_>| input.layout().broadcast_to(&[batch, &input.shape()[batch.len()..]].concat());
        let layouts: Vec<_> = inputs.iter().map(spread).collect();
        let leading: Dims = (0..batch.len()).collect();
        for index in 0..batch.iter().product() {
            let example = inputs.iter().zip(&layouts).map(|(input, layout)| {
                let start = layout.with_axes(&leading).position(index);
                input.with(|_| {
                    Layout::new(&layout.shape()[batch.len()..], &layout.strides()[batch.len()..], start)
                })
            });
            let parts = self.apply(&self.kernel, context, &example.collect::<Vec<_>>())?;
            for (output, part) in outputs.iter_mut().zip(parts) {
                let (part, dtype) = (converted(part, output.dtype())?, output.dtype());
                with_element!(dtype, T => output.values_mut::<T>()[index * part.len()..][..part.len()].copy_from_slice(part.values()));
            }
        }
        Ok(outputs)
    }
}
