//! Cuts the elements into boxes, one for each task, and stores or sums what is computed in each.
//!
//! A summed output first gets partial sums from every box, and those are added in a fixed order.

use std::ops::Range;

use ogive_core::{Array, Dims, Element, Layout, Typed, View, with_element};

use crate::Cpu;
use crate::access::{BoxedOutput, Boxes, Buffers, Region, Source, Walk};
use crate::lanes::Scalar;
use crate::machine::{Evaluator, Upcoming, block_len};
use crate::sample::Generator;
use crate::sum::Sum;

/// Blocks in a box: enough to outweigh waking a thread.
const BLOCKS: usize = 16;

pub(super) fn run<F: Scalar>(
    cpu: &Cpu,
    mut evaluator: Evaluator<F>,
    uniform: &[F],
    shape: &[usize],
    generator: Option<Generator>,
    inputs: &[View<'_>],
    outputs: &mut [Array],
) {
    evaluator.set_uniform(uniform);
    let spread = |output: &Array| Layout::contiguous(output.shape()).broadcast_to(shape);
    let mut layouts: Vec<_> =
        outputs.iter().map(spread).chain(inputs.iter().map(|input| input.layout().clone())).collect();
    // An element's uniform numbers go by its place in row-major order.
    layouts.extend(generator.map(|_| Layout::contiguous(shape)));
    Layout::coalesce(&mut layouts);
    let (of_outputs, of_inputs) = layouts.split_at(outputs.len());
    let boxes = cut(of_outputs, block_len::<F>());

    let mut sums_per_box = 0;
    let results: Vec<_> = (outputs.iter_mut().zip(of_outputs))
        .map(|(output, layout)| {
            if output.len() == layout.len() {
                Destination::Stored(BoxedOutput::new(output, &boxes))
            } else {
                Destination::Summed(Summed::new(output, layout, &boxes, &mut sums_per_box))
            }
        })
        .collect();
    let sums_per_box = sums_per_box.max(1);
    let mut sums = vec![Sum::default(); boxes.len() * sums_per_box];

    let (tasks, mut worker) =
        (sums.chunks_exact_mut(sums_per_box).enumerate(), (evaluator, Buffers::default()));
    cpu.threads.for_each_with(tasks, &mut worker, |(evaluator, buffers), (index, sums)| {
        let region = boxes.region(index);
        let sources: Vec<_> = (inputs.iter().zip(of_inputs))
            .map(|(input, layout)| Source::flat(&input.with(|_| region.of(layout))))
            .collect();
        let (mut targets, mut partials) = (Vec::new(), Vec::new());
        for (output, result) in results.iter().enumerate() {
            match result {
                Destination::Stored(stored) => targets.push((output, stored.target(index))),
                Destination::Summed(summed) => {
                    partials.push((output, summed.slots.start, summed.walk(&region)))
                }
            }
        }
        let places = generator.map(|generator| (generator, region.of(&of_inputs[inputs.len()])));
        let len: usize = region.shape.iter().product();
        for start in (0..len).step_by(block_len::<F>()) {
            let block = start..len.min(start + block_len::<F>());
            let streams = places.as_ref().map_or(0, |(generator, places)| {
                let mut upcoming = Upcoming::default();
                let reads = sources.iter().map(|source| source.upcoming(start, block.len()));
                let writes = targets.iter().map(|(_, target)| target.upcoming(start, block.len()));
                reads.chain(writes).for_each(|(address, bytes)| upcoming.add(address, bytes));
                generate(generator, places, block.clone(), evaluator, &mut upcoming);
                generator.streams
            });
            evaluator.run_block(block.clone(), (streams..).zip(&sources), &mut targets, buffers);
            for (output, first, walk) in &partials {
                add(&mut sums[*first..], walk, start, &evaluator.machine.output::<F>(*output)[..block.len()]);
            }
        }
    });
    for result in results {
        if let Destination::Summed(summed) = result {
            summed.finish(&boxes, sums.chunks_exact(sums_per_box));
        }
    }
}

/// Fills the first inputs with the uniform numbers of a `block` of the elements at these `places`.
fn generate<F: Scalar>(
    generator: &Generator,
    places: &Layout,
    block: Range<usize>,
    evaluator: &mut Evaluator<F>,
    upcoming: &mut Upcoming,
) {
    let walk = Walk::new(places);
    walk.runs(block, |offset, piece| {
        // A box that is one column wide has no consecutive places.
        let (len, step) = if walk.step() == 1 { (piece.len(), 0) } else { (1, walk.step() as usize) };
        for stream in 0..generator.streams {
            for (index, numbers) in
                evaluator.machine.input::<F>(stream)[piece.clone()].chunks_mut(len).enumerate()
            {
                generator.fill(stream, places.offset() + offset + index * step, numbers, upcoming);
            }
        }
    });
}

/// Chooses the boxes by the outputs' layouts alone, so that they do not depend on the number of threads.
fn cut(outputs: &[Layout], block_len: usize) -> Boxes {
    let shape = outputs[0].shape();
    let last = shape.len() - 1;
    let summed =
        |axis: &usize| outputs.iter().any(|o| o.strides()[*axis] == 0 && o.strides().iter().any(|&s| s != 0));
    // A block along the rows; then depth where outputs are summed, which keeps partial sums few; then the rest.
    let mut extents = Dims::from_elem(1, shape.len());
    // Boxes grow with a huge broadcast, whose partial sums would otherwise dwarf its inputs.
    let scale = (outputs[0].len() >> 21).isqrt().max(1);
    extents[last] = shape[last].min(scale * block_len);
    for axis in (0..last).rev().filter(summed).chain((0..=last).rev()) {
        let others = extents.iter().product::<usize>() / extents[axis];
        extents[axis] = (scale * scale * BLOCKS * block_len / others).clamp(extents[axis], shape[axis]);
    }
    Boxes::new(shape, extents)
}

/// Where an output of the program goes.
#[allow(clippy::large_enum_variant, reason = "there are only a few, and a box would be one more allocation")]
enum Destination<'a> {
    Stored(BoxedOutput<'a>),
    Summed(Summed<'a>),
}

/// An output that is summed over some axes. A box has a partial sum for each element that it adds to, in row-major order.
struct Summed<'a> {
    output: &'a mut Array,
    /// The output, broadcast to the whole shape.
    layout: &'a Layout,
    /// Where those partial sums are among all of a box's.
    slots: Range<usize>,
}

impl<'a> Summed<'a> {
    /// Adds the room that it needs to `sums_per_box`.
    fn new(output: &'a mut Array, layout: &'a Layout, boxes: &Boxes, sums_per_box: &mut usize) -> Self {
        let mut summed = Self { output, layout, slots: *sums_per_box..*sums_per_box };
        *sums_per_box += summed.kept(boxes.extents()).iter().product::<usize>();
        summed.slots.end = *sums_per_box;
        summed
    }

    /// The offset among its slots of the partial sum that each element of a box goes to.
    fn walk(&self, region: &Region) -> Walk {
        Walk::new(&Layout::contiguous(&self.kept(&region.shape)).broadcast_to(&region.shape))
    }

    /// What is left of a box's shape after summing.
    fn kept(&self, shape: &[usize]) -> Dims {
        shape
            .iter()
            .zip(self.layout.strides())
            .map(|(&length, &stride)| if stride == 0 { 1 } else { length })
            .collect()
    }

    fn finish<'s>(self, boxes: &Boxes, sums: impl Iterator<Item = &'s [Sum]>) {
        let mut totals = vec![Sum::default(); self.output.len()];
        for (index, sums) in sums.map(|sums| &sums[self.slots.clone()]).enumerate() {
            if let [total] = &mut totals[..] {
                total.merge(sums[0]);
                continue;
            }
            let mut region = boxes.region(index);
            region.shape = self.kept(&region.shape);
            let owners = region.of(self.layout);
            let (walk, totals) = (Walk::new(&owners), &mut totals[owners.offset()..]);
            walk.runs(0..walk.len, |offset, piece| {
                let totals = totals[offset..].iter_mut().step_by(walk.step() as usize);
                totals.zip(&sums[piece]).for_each(|(total, &sum)| total.merge(sum));
            });
        }
        with_element!(self.output.dtype(), T => {
            let values = self.output.values_mut().iter_mut();
            values.zip(totals).for_each(|(to, sum)| *to = <T as Element>::from_f64(sum.total()));
        });
    }
}

/// Adds the terms of a box from `start` on to its partial sums. Along a run, those are one sum or consecutive ones.
fn add<F: Scalar>(sums: &mut [Sum], walk: &Walk, start: usize, terms: &[F]) {
    walk.runs(start..start + terms.len(), |offset, piece| match walk.step() {
        0 => sums[offset].add_all(&terms[piece]),
        _ => sums[offset..].iter_mut().zip(&terms[piece]).for_each(|(sum, &term)| sum.add(term)),
    });
}
