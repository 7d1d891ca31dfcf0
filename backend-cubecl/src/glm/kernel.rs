//! The kernel: each cube walks its rows block by block, and leaves its share of every sum.

use ogive_core::Real;

use super::block::{DesignBlock, spread};
use crate::code::{
    Int, Recorded, Slice, Strided, UNITS, barrier, cube, for_range, hoisting, unit, when, word, words,
};
use crate::expression::Expression;
use crate::kernel::Kernel;
use crate::sum::{Accumulator, Group, across_groups};

/// An input or an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Port {
    /// Its numbers in a row.
    pub width: usize,
    /// If not, an input is loaded once, ahead of the loop, and an output is summed.
    pub varies: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct GlmKernel {
    pub expression: Expression,
    /// The elements of shared memory for a block. One more for each unit and predictor follows them.
    pub capacity: usize,
    /// The columns of `beta`; 0 if there is no design.
    pub predictors: usize,
    /// Those after `x` and `beta`.
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// The columns of `x` whose sums each unit keeps; 0 if `d_beta` is not wanted.
    pub columns: usize,
}

impl Kernel for GlmKernel {
    fn name(&self) -> String {
        format!("glm_{}", self.expression.name())
    }

    fn record(&self) {
        let (dtype, predictors) = (self.expression.dtype(), self.predictors);
        let [n, rows, rows_per_cube] = words();
        let block = (predictors > 0).then(|| DesignBlock::next(dtype, self.capacity, predictors, rows));
        let arrays: Vec<_> = self.inputs.iter().map(|_| Strided::next(2)).collect();
        // By the program's outputs: where each is stored, or its first partial sum, and the step to the next.
        let (mut stored, mut summed) = (Vec::new(), Vec::new());
        for &Port { width, varies } in &self.outputs {
            let first = stored.len() + summed.len();
            if varies {
                let array = Slice::next();
                stored.extend((0..width).map(|at| (first + at, array, at, width)));
            } else {
                let pairs = word();
                summed.extend((0..width).map(|at| (first + at, pairs + at, width, Accumulator::new(dtype))));
            }
        }
        let d_beta: Vec<_> = (0..self.columns * predictors).map(|_| Accumulator::new(dtype)).collect();
        let sharing = block.as_ref().filter(|_| self.columns > 0).map(|block| (block, spread(block.k)));

        let mut inputs = Vec::new();
        for (array, port) in arrays.iter().zip(&self.inputs) {
            for at in 0..port.width {
                let load = move |row: Int| array.load(&[row, Int::index(at)], dtype);
                inputs.push((load, (!port.varies).then(|| Recorded::fixed(load(Int::index(0))))));
            }
        }
        let first = cube() * rows_per_cube;
        let walk = |start: Int| {
            let height = rows.min(n - start);
            block.iter().for_each(|block| block.multiply(start, height));
            let compute = || {
                let row = start + unit();
                let mut arguments = block.as_ref().map_or(Vec::new(), DesignBlock::products);
                arguments.extend(inputs.iter().map(|(load, loaded)| loaded.unwrap_or_else(|| load(row))));
                let results = self.expression.evaluate(&arguments);
                for &(index, array, at, width) in &stored {
                    array.store(row * width + at, results[index]);
                }
                sharing
                    .iter()
                    .for_each(|(block, _)| block.set_slopes(&results[stored.len() + summed.len()..]));
                summed.iter().map(|sum| results[sum.0]).collect()
            };
            let nothing = || vec![Recorded::literal(dtype, -0.0); summed.len()];
            let terms = Recorded::branch(unit().lt(height), compute, nothing);
            summed.iter().zip(terms).for_each(|((.., sum), term)| sum.add(term));
            if let Some((block, (column, band))) = sharing {
                barrier();
                block.add_rows(&d_beta, column, band, height);
                barrier();
            }
        };
        let hoists = self.inputs.iter().any(|port| !port.varies);
        hoisting(hoists, || for_range(first, n.min(first + rows_per_cube), rows, walk));

        barrier();
        let mut sums: Vec<_> = summed.iter().map(|(.., sum)| (sum.get(), Group::all())).collect();
        if let Some((_, (_, band))) = sharing {
            let seated = band.only_if(band.place.lt(band.count));
            sums.extend(d_beta.iter().map(|sum| (sum.get(), seated)));
        }
        let sums = across_groups(&sums, Int::index(UNITS / 2));
        for (&(_, first, width, _), sum) in summed.iter().zip(&sums) {
            when(unit().eq(0), || sum.store(Slice::last(), first + cube() * width));
        }
        let Some((block, (column, band))) = sharing else { return };
        let first = word();
        for (index, sum) in sums[summed.len()..].iter().enumerate() {
            let column = column + index / predictors * UNITS;
            let pair = first + (cube() * block.k + column) * predictors + index % predictors;
            when(band.place.eq(0) & column.lt(block.k), || sum.store(Slice::last(), pair));
        }
    }
}
