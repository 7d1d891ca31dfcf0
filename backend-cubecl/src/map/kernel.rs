//! The kernel that walks a tile over the terms, and stores or sums each output.

use ogive_core::Real;

use crate::code::{
    Flag, Int, Recorded, Slice, Strided, cube, for_range, hoisting, unit, unravel, when, word, words,
};
use crate::expression::Expression;
use crate::kernel::Kernel;
use crate::sum::{Accumulator, Group, Sum, across_groups};

/// Where an output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sink {
    Stored,
    Summed {
        /// Whether the sum runs along a unit's loop. If not, the cube finishes it in every step.
        along: bool,
        /// Whether the cube has all the terms, and writes the output itself and not a partial sum.
        direct: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Map {
    pub expression: Expression,
    pub rank: usize,
    /// For each input, whether it lies in the one buffer that several share.
    pub packed: Vec<bool>,
    /// For each input, whether it is loaded once, ahead of the loop.
    pub fixed: Vec<bool>,
    /// The formula's output that the first sink takes.
    pub first: usize,
    pub sinks: Vec<Sink>,
}

/// An output that is summed.
struct Summed {
    array: Strided,
    direct: bool,
    /// Whether the sum also runs across the tile.
    across: Flag,
    group: Group,
}

impl Kernel for Map {
    fn name(&self) -> String {
        format!("map_{}", self.expression.name())
    }

    fn record(&self) {
        let dtype = self.expression.dtype();
        let place = unravel(cube(), self.rank);
        let (outer, &[across_chunk, along_chunk]) = place.split_last_chunk().expect("the rank is at least 2");
        let [(across_len, across), (along_len, along)] = [(); 2].map(|()| {
            let [len, count, stride] = words();
            (len, Group { place: unit() / stride % count, stride, count })
        });
        let steps = word();
        let tile = Group { count: across.count * along.count, ..Group::all() };
        let column = across_chunk * across.count + across.place;
        let seated = unit().lt(tile.count);
        let in_range = seated & column.lt(across_len);
        let at = |across: Int, along: Int| [outer, &[across, along]].concat();

        let mut pack = None;
        let mut buffer = |packed| if packed { *pack.get_or_insert_with(Slice::next) } else { Slice::next() };
        let inputs: Vec<_> =
            self.packed.iter().map(|&packed| Strided::within(buffer(packed), self.rank)).collect();
        let (mut stored, mut stepwise, mut accumulated) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &sink) in (self.first..).zip(&self.sinks) {
            let Sink::Summed { along: runs_along, direct } = sink else {
                stored.push((index, Strided::next(self.rank)));
                continue;
            };
            let slice = if direct { Slice::next() } else { Slice::last() };
            let (array, runs_across) = (Strided::within(slice, self.rank), word().eq(1));
            let sum =
                |group: Group| Summed { array, direct, across: runs_across, group: group.only_if(seated) };
            if runs_along {
                accumulated.push((
                    index,
                    sum(Group::select(runs_across, tile, along)),
                    Accumulator::new(dtype),
                ));
            } else {
                stepwise.push((index, sum(across.only_if(runs_across))));
            }
        }
        let [stepwise_reach, accumulated_reach] = words();
        let write = |output: &Summed, sum: Sum, active: Flag, along: Int| {
            when(active & output.group.place.eq(0), || {
                let position = output.array.position(&at(output.across.select(across_chunk, column), along));
                if output.direct {
                    output.array.slice.store(position, sum.total());
                } else {
                    sum.store(output.array.slice, position);
                }
            });
        };

        let ahead = [outer, &[column.min(across_len - 1)]].concat();
        let load_ahead =
            |(input, &fixed): (&Strided, &bool)| fixed.then(|| Recorded::fixed(input.load(&ahead, dtype)));
        let loaded: Vec<_> = inputs.iter().zip(&self.fixed).map(load_ahead).collect();
        let start = along_chunk * steps * along.count + along.place;
        let walk = |step: Int| {
            let row = start + step * along.count;
            let (active, here) = (in_range & row.lt(along_len), at(column, row));
            let summed: Vec<_> =
                accumulated.iter().map(|sum| sum.0).chain(stepwise.iter().map(|sum| sum.0)).collect();
            let compute = || {
                let load = |(input, loaded): (&Strided, &Option<_>)| {
                    loaded.unwrap_or_else(|| input.load(&here, dtype))
                };
                let results =
                    self.expression.evaluate(&inputs.iter().zip(&loaded).map(load).collect::<Vec<_>>());
                stored.iter().for_each(|(index, array)| array.store(&here, results[*index]));
                summed.iter().map(|&index| results[index]).collect()
            };
            let terms =
                Recorded::branch(active, compute, || vec![Recorded::literal(dtype, -0.0); summed.len()]);
            accumulated.iter().zip(&terms).for_each(|((_, _, sum), &term)| sum.add(term));
            let terms = stepwise.iter().zip(&terms[accumulated.len()..]);
            let sums: Vec<_> = terms.map(|((_, output), &term)| (Sum::of(term), output.group)).collect();
            for ((_, output), sum) in stepwise.iter().zip(across_groups(&sums, stepwise_reach)) {
                write(output, sum, active, row);
            }
        };
        hoisting(self.fixed.contains(&true), || for_range(0, steps, 1, walk));

        let sums: Vec<_> = accumulated.iter().map(|(_, output, sum)| (sum.get(), output.group)).collect();
        for ((_, output, _), sum) in accumulated.iter().zip(across_groups(&sums, accumulated_reach)) {
            write(output, sum, in_range, along_chunk);
        }
    }
}
