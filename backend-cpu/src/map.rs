//! The map pattern.

use ogive_core::{Array, DType, Element, Layout, Program, Result, Typed, View, with_element};

use crate::Cpu;

pub(crate) fn run(
    _: &Cpu,
    program: &'static Program,
    inputs: &[View<'_>],
    outputs: &mut [Array],
) -> Result<()> {
    for (index, output) in outputs.iter_mut().enumerate() {
        let layout = Layout::contiguous(output.shape()).broadcast_to(inputs[0].shape());
        let mut sums = vec![-0.0; output.len()];
        for element in 0..layout.len() {
            let args = inputs.iter().map(|input| input.get(element));
            sums[layout.position(element)] += match program.dtype() {
                DType::F32 => program.evaluate(&args.map(|x| x as f32).collect::<Vec<_>>())[index].into(),
                _ => program.evaluate(&args.collect::<Vec<_>>())[index],
            };
        }
        with_element!(output.dtype(), T => {
            output.values_mut::<T>().iter_mut().zip(sums).for_each(|(to, sum)| *to = <T as Element>::from_f64(sum));
        });
    }
    Ok(())
}
