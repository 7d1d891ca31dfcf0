//! Sums that span cubes: each cube leaves its part in a scratch array, and one more launch adds the parts.

use ogive_core::{Array, Backend, DType, Layout, Result};

use super::{Accumulator, Sum};
use crate::code::{Int, Slice, Strided, Team, UNIT_BITS, UNITS, cube, for_range, when, words};
use crate::kernel::{Arguments, Kernel};
use crate::{Buffer, Gpu};

/// The parts that a unit should add by itself, as far as the cube has units to share them.
const PARTS_PER_UNIT: usize = 8;

/// The outputs of a launch that arrive in parts.
#[derive(Default)]
pub(crate) struct Partials<'a> {
    /// Each output, its first pair in the scratch array, and its number of parts.
    outputs: Vec<(&'a Array<Buffer>, usize, usize)>,
    pairs: usize,
}

impl<'a> Partials<'a> {
    /// Makes room for a [`Sum`] at each index of `[parts, output.len()]`, and says which pair is the first.
    pub fn reserve(&mut self, output: &'a Array<Buffer>, parts: usize) -> usize {
        let first = self.pairs;
        self.outputs.push((output, first, parts));
        self.pairs = first.saturating_add(parts.saturating_mul(output.len()));
        first
    }

    /// Calls `launch` with the scratch array, if one is needed, and then adds what was written there.
    pub fn gather(
        self,
        gpu: &Gpu,
        dtype: DType,
        launch: impl FnOnce(Option<&Array<Buffer>>) -> Result<()>,
    ) -> Result<()> {
        if self.outputs.is_empty() {
            return launch(None);
        }
        let quirks = gpu.quirks()?;
        if self.outputs.iter().any(|&(_, _, parts)| parts / UNITS > quirks.max_rounds) {
            return Err(gpu.too_large());
        }
        let scratch = gpu.allocate(dtype, &[self.pairs, 2]).map_err(|error| error.within("partial sums"))?;
        launch(Some(&scratch))?;
        let batch = if gpu.unrolls() { PARTS_PER_UNIT } else { 1 };
        for outputs in self.outputs.chunks(quirks.max_buffers - 1) {
            let (mut arguments, mut cubes) = (Arguments::default(), 0);
            arguments.input(&scratch.view(), &Layout::contiguous(&[]));
            for &(output, first, parts) in outputs {
                let sharing = parts.div_ceil(PARTS_PER_UNIT).next_power_of_two().min(UNITS);
                let width = output.len().next_power_of_two().min(UNITS / sharing);
                arguments.output(output);
                arguments.words([cubes, first, output.len(), parts, width.ilog2() as usize]);
                cubes += output.len().div_ceil(width);
            }
            gpu.run(AddPartials { dtype, outputs: outputs.len(), batch }, cubes, arguments)?;
        }
        Ok(())
    }
}

/// Each cube finishes `width` neighbouring elements of one output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct AddPartials {
    dtype: DType,
    outputs: usize,
    /// The parts that a unit loads at once.
    batch: usize,
}

impl Kernel for AddPartials {
    fn name(&self) -> String {
        "finish_sums".into()
    }

    fn record(&self) {
        let scratch = Strided::next(0).slice;
        let outputs: Vec<(Slice, [Int; 5])> = (0..self.outputs).map(|_| (Slice::next(), words())).collect();
        let own = outputs.iter().map(|&(_, job)| job).reduce(|earlier, later| {
            let before = cube().lt(later[0]);
            std::array::from_fn(|index| before.select(earlier[index], later[index]))
        });
        let [first_cube, first, len, parts, width_bits] = own.expect("there is an output");

        let team = Team::new(width_bits, UNIT_BITS);
        let element = ((cube() - first_cube) << width_bits) + team.place();
        let (active, sum) = (element.lt(len), Accumulator::empty(self.dtype));
        for_range(team.lane(), active.select(parts, 0), team.lanes() * self.batch, |start| {
            let load = |item: usize| {
                let part = start + team.lanes() * item;
                let loaded = Sum::load(scratch, first + element + part.min(parts - 1) * len, self.dtype);
                part.lt(parts).choose(loaded, Sum::empty(self.dtype))
            };
            sum.set(Vec::from_iter((0..self.batch).map(load)).into_iter().fold(sum.get(), Sum::merged));
        });
        let total = team.reduce(sum.get(), Sum::merged).total();
        for (output, job) in outputs {
            when(job[0].eq(first_cube) & active & team.lane().eq(0), || output.store(element, total));
        }
    }
}
