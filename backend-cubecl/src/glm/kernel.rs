//! The kernel: each cube walks its rows, and leaves its share of every sum.

use super::design::{Design, Spread};
use crate::code::{
    Int, Recorded, Slice, Strided, UNIT_BITS, Variable, cube, for_range, hoisting, reduce_scatter, when,
    word, words,
};
use crate::expression::Expression;
use crate::kernel::Kernel;
use crate::sum::{Accumulator, Sum};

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
    pub spread: Spread,
    /// Those after `x` and `beta`.
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub has_d_beta: bool,
}

impl Kernel for GlmKernel {
    fn name(&self) -> String {
        format!("glm_{}", self.expression.name())
    }

    fn record(&self) {
        let (dtype, spread) = (self.expression.dtype(), self.spread);
        let [n, rows_per_cube] = words();
        let design = (spread.predictors > 0).then(|| Design::next(dtype, spread, self.has_d_beta));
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
                summed
                    .extend((0..width).map(|at| (first + at, pairs + at, width, Accumulator::empty(dtype))));
            }
        }

        let mut inputs = Vec::new();
        for (array, port) in arrays.iter().zip(&self.inputs) {
            for at in 0..port.width {
                let load = move |row: Int| array.load(&[row, Int::index(at)], dtype);
                inputs.push((load, (!port.varies).then(|| Recorded::fixed(load(Int::index(0))))));
            }
        }
        let walk = |start: Int| {
            let first = start + spread.first_row();
            let row = first + (spread.lane() & (spread.rows - 1));
            // All loads come first, so that they are under way together.
            let rows = design.as_ref().map_or(Vec::new(), |design| design.load(first, n - 1));
            let given = inputs.iter().map(|(load, loaded)| loaded.unwrap_or_else(|| load(row.min(n - 1))));
            let given: Vec<_> = given.collect();
            let products = design.as_ref().map_or(Vec::new(), |design| design.products(&rows));
            let count = if self.has_d_beta { spread.predictors } else { 0 };
            let slopes = Variable::new(vec![Recorded::literal(dtype, 0.0); count]);
            when(spread.lane().lt(spread.rows) & row.lt(n), || {
                let results = self.expression.evaluate(&[products, given].concat());
                for &(index, array, at, width) in &stored {
                    array.store(row * width + at, results[index]);
                }
                summed.iter().for_each(|&(index, .., sum)| sum.add(results[index]));
                slopes.set(results[stored.len() + summed.len()..].to_vec());
            });
            design.iter().filter(|_| self.has_d_beta).for_each(|design| design.add_rows(&rows, slopes.get()));
        };
        let (first, hoists) = (cube() * rows_per_cube, self.inputs.iter().any(|port| !port.varies));
        hoisting(hoists, || for_range(first, n.min(first + rows_per_cube), spread.rows_of_cube(), walk));

        let sums = summed.iter().map(|(.., sum)| sum.get()).collect();
        for (&(_, first, width, _), (leads, sum)) in
            summed.iter().zip(reduce_scatter(sums, 0..UNIT_BITS, UNIT_BITS, Sum::merged))
        {
            when(leads, || sum.store(Slice::last(), first + cube() * width));
        }
        if let Some(design) = design.filter(|_| self.has_d_beta) {
            design.store(Slice::last(), |k| word() + cube() * k * spread.predictors);
        }
    }
}
