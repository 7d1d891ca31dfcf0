//! Cuts the elements into boxes, one for each task, and stores or sums what is computed in each.
//!
//! A summed output first gets one partial sum from every box, and those are added in a fixed order.

use ogive_core::half::{bf16, f16};
use ogive_core::{Array, DType, Dims, Element, Layout, Typed, View, with_element};

use crate::Cpu;
use crate::lanes::Scalar;
use crate::machine::{Evaluator, block_len};
use crate::output::Sink;
use crate::strided::{last_stride, load, runs, simplified, store, stretch};
use crate::sum::Sum;

/// Blocks in a box: enough to outweigh waking a thread.
const BLOCKS: usize = 16;

pub(super) fn run<F: Scalar>(
    cpu: &Cpu,
    mut evaluator: Evaluator<F>,
    uniform: &[F],
    shape: &[usize],
    inputs: &[View<'_>],
    outputs: &mut [Array],
) {
    evaluator.set_uniform(uniform);
    let spread = |output: &Array| Layout::contiguous(output.shape()).broadcast_to(shape);
    let mut layouts: Vec<_> =
        outputs.iter().map(spread).chain(inputs.iter().map(|input| input.layout().clone())).collect();
    Layout::coalesce(&mut layouts);
    let (of_outputs, of_inputs) = layouts.split_at(outputs.len());
    let tiling = Tiling::new(of_outputs, block_len::<F>());

    let mut partials: Vec<_> = of_outputs.iter().map(|layout| tiling.partials(layout)).collect();
    let targets: Vec<_> = outputs
        .iter_mut()
        .zip(&mut partials)
        .map(|(output, partials)| Target::new(output, partials))
        .collect();
    cpu.threads.for_each_with(0..tiling.len(), &mut evaluator, |evaluator, index| {
        let tile = tiling.tile(index);
        let inputs: Vec<_> =
            inputs.iter().zip(of_inputs).map(|(input, layout)| input.with(|_| tile.of(layout))).collect();
        let layouts: Vec<_> =
            targets.iter().zip(of_outputs).map(|(target, layout)| target.layout(&tile, layout)).collect();
        let len: usize = tile.shape.iter().product();
        for start in (0..len).step_by(block_len::<F>()) {
            let len = block_len::<F>().min(len - start);
            for (index, input) in inputs.iter().enumerate() {
                load::<F>(input, start, &mut evaluator.machine.input(index)[..len]);
            }
            let of_inputs =
                inputs.iter().map(|input| (input.data().as_ptr(), input.dtype().size(), input.layout()));
            let of_outputs =
                targets.iter().zip(&layouts).filter_map(|(target, layout)| target.stored(layout));
            for (base, size, layout) in of_outputs.chain(of_inputs) {
                let (next, bytes) = stretch(base, size, layout, start + len, len);
                evaluator.machine.upcoming.add(next, bytes);
            }
            evaluator.run(len);
            for (index, (target, layout)) in targets.iter().zip(&layouts).enumerate() {
                // SAFETY: boxes do not overlap, and each has partial sums of its own.
                unsafe { target.write::<F>(&evaluator.machine.output(index)[..len], layout, start) };
            }
        }
    });
    for (output, partials) in outputs.iter_mut().zip(partials) {
        partials.inspect(|partials| partials.finish(output));
    }
}

struct Tiling {
    shape: Dims,
    extents: Dims,
}

struct Tile {
    /// Among the boxes, along each axis.
    index: Dims,
    start: Dims,
    shape: Dims,
}

impl Tiling {
    fn new(outputs: &[Layout], block_len: usize) -> Self {
        let shape = Dims::from(outputs[0].shape());
        let last = shape.len() - 1;
        let summed = |axis: &usize| {
            outputs.iter().any(|o| o.strides()[*axis] == 0 && o.strides().iter().any(|&s| s != 0))
        };
        // A block along the rows; then depth where outputs are summed, which keeps partial sums few; then the rest.
        let mut extents = Dims::from_elem(1, shape.len());
        // Boxes grow with a huge broadcast, whose partial sums would otherwise dwarf its inputs.
        let scale = (outputs[0].len() >> 21).isqrt().max(1);
        extents[last] = shape[last].min(scale * block_len);
        for axis in (0..last).rev().filter(summed).chain((0..=last).rev()) {
            let others = extents.iter().product::<usize>() / extents[axis];
            extents[axis] = (scale * scale * BLOCKS * block_len / others).clamp(extents[axis], shape[axis]);
        }
        Self { shape, extents }
    }

    fn count(&self, axis: usize) -> usize {
        self.shape[axis].div_ceil(self.extents[axis])
    }

    fn len(&self) -> usize {
        (0..self.shape.len()).map(|axis| self.count(axis)).product()
    }

    fn tile(&self, mut number: usize) -> Tile {
        let mut tile =
            Tile { index: self.shape.clone(), start: self.shape.clone(), shape: self.shape.clone() };
        for axis in (0..self.shape.len()).rev() {
            (tile.index[axis], number) = (number % self.count(axis), number / self.count(axis));
            tile.start[axis] = tile.index[axis] * self.extents[axis];
            tile.shape[axis] = self.extents[axis].min(self.shape[axis] - tile.start[axis]);
        }
        tile
    }

    /// Room for the partial sums of an output, unless it is not summed.
    fn partials(&self, output: &Layout) -> Option<Partials> {
        let summed = |axis: usize| output.strides()[axis] == 0;
        let axes = 0..self.shape.len();
        if !axes.clone().any(|axis| summed(axis) && self.shape[axis] > 1) {
            return None;
        }
        let shape: Dims =
            axes.map(|axis| if summed(axis) { self.count(axis) } else { self.shape[axis] }).collect();
        let owners = Layout::new(&shape, output.strides(), 0);
        Some(Partials {
            sums: vec![Sum::default(); owners.len()],
            layout: Layout::contiguous(&shape),
            owners,
        })
    }
}

impl Tile {
    fn of(&self, layout: &Layout) -> Layout {
        let moved: isize =
            self.start.iter().zip(layout.strides()).map(|(&start, stride)| start as isize * stride).sum();
        simplified(Layout::new(&self.shape, layout.strides(), layout.offset().wrapping_add_signed(moved)))
    }
}

struct Partials {
    sums: Vec<Sum>,
    layout: Layout,
    /// For each partial sum, the element of the output that it belongs to.
    owners: Layout,
}

impl Partials {
    fn finish(&self, output: &mut Array) {
        let (mut totals, stride) = (vec![Sum::default(); output.len()], last_stride(&self.owners) as usize);
        runs(&self.owners, 0, self.sums.len(), |position, range| {
            self.sums[range]
                .iter()
                .enumerate()
                .for_each(|(i, &sum)| totals[position + i * stride].merge(sum));
        });
        with_element!(output.dtype(), T => {
            output.values_mut().iter_mut().zip(totals).for_each(|(to, sum)| *to = <T as Element>::from_f64(sum.total()));
        });
    }
}

enum Target<'a> {
    F16(Sink<'a, f16>),
    BF16(Sink<'a, bf16>),
    F32(Sink<'a, f32>),
    F64(Sink<'a, f64>),
    Sums(Sink<'a, Sum>, &'a Layout),
}

impl<'a> Target<'a> {
    fn new(output: &'a mut Array, partials: &'a mut Option<Partials>) -> Self {
        if let Some(Partials { sums, layout, .. }) = partials {
            // SAFETY: the sums are only ever added to.
            return Self::Sums(unsafe { Sink::over(sums) }, layout);
        }
        // SAFETY: the boxes cover every element.
        unsafe {
            match output.dtype() {
                DType::F16 => Self::F16(Sink::new(output)),
                DType::BF16 => Self::BF16(Sink::new(output)),
                DType::F32 => Self::F32(Sink::new(output)),
                _ => Self::F64(Sink::new(output)),
            }
        }
    }

    /// The start of a stored output, the size of its elements, and `layout`.
    fn stored<'l>(&self, layout: &'l Layout) -> Option<(*const u8, usize, &'l Layout)> {
        match *self {
            Self::F32(sink) => Some((sink.start(), 4, layout)),
            Self::F64(sink) => Some((sink.start(), 8, layout)),
            _ => None,
        }
    }

    /// Where the elements of a box go.
    fn layout(&self, tile: &Tile, output: &Layout) -> Layout {
        let Self::Sums(_, partials) = self else { return tile.of(output) };
        let (mut strides, mut offset) = (partials.strides().to_vec(), 0);
        for (axis, stride) in strides.iter_mut().enumerate() {
            offset += match output.strides()[axis] {
                0 => tile.index[axis] * std::mem::take(stride) as usize,
                _ => tile.start[axis] * *stride as usize,
            };
        }
        simplified(Layout::new(&tile.shape, &strides, offset))
    }

    /// # Safety
    /// No other thread may use what `layout` reaches.
    unsafe fn write<F: Scalar>(&self, values: &[F], layout: &Layout, start: usize) {
        // SAFETY: passed on to the caller; the partial sums were initialised.
        unsafe {
            match *self {
                Self::F16(sink) => store(values, sink, layout, start),
                Self::BF16(sink) => store(values, sink, layout, start),
                Self::F32(sink) => store(values, sink, layout, start),
                Self::F64(sink) => store(values, sink, layout, start),
                Self::Sums(sink, _) => runs(layout, start, values.len(), |position, range| {
                    let (terms, sums) =
                        (&values[range], |offset, len| sink.part(position + offset, len).assume_init_mut());
                    match last_stride(layout) as usize {
                        0 => sums(0, 1)[0].add_all(terms),
                        1 => {
                            sums(0, terms.len()).iter_mut().zip(terms).for_each(|(sum, &term)| sum.add(term))
                        }
                        stride => {
                            terms.iter().enumerate().for_each(|(i, &term)| sums(i * stride, 1)[0].add(term))
                        }
                    }
                }),
            }
        }
    }
}
