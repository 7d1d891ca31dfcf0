//! The kernel that walks a tile over the terms, and stores or sums each output.

use super::inputs::{Inputs, Source};
use crate::code::{
    Flag, Float, Int, Recorded, Slice, Strided, UNIT_BITS, Variable, cube, for_range, hoisting,
    reduce_scatter, unit, unravel, when, word, words,
};
use crate::expression::Expression;
use crate::kernel::Kernel;
use crate::sum::{Accumulator, Group, Sum, across_groups};

/// Where an output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sink {
    Stored {
        run: usize,
    },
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
    /// Whether the whole cube walks along the only axis.
    pub flat: bool,
    /// The terms that a unit loads together in each step.
    pub batch: usize,
    pub sources: Vec<Source>,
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
        let place = if self.flat { vec![Int::index(0), cube()] } else { unravel(cube(), self.rank) };
        let (outer, &[across_chunk, along_chunk]) = place.split_last_chunk().expect("the rank is at least 2");
        let [(across_len, across), (along_len, along)] = if self.flat {
            let (zero, one) = (Int::index(0), Int::index(1));
            [(one, Group { place: zero, stride: one, count: one }), (word(), Group::all())]
        } else {
            [(); 2].map(|()| {
                let [len, count, stride] = words();
                (len, Group { place: unit() / stride % count, stride, count })
            })
        };
        let steps = word();
        let tile = Group { count: across.count * along.count, ..Group::all() };
        let column = across_chunk * across.count + across.place;
        let seated = if self.flat { Int::index(0) } else { unit() }.lt(tile.count);
        let in_range = seated & column.lt(across_len);
        let at = |across: Int, along: Int| [outer, &[across, along]].concat();

        let inputs = Inputs::next(&self.sources, dtype, [outer, &[column.min(across_len - 1)]].concat());
        let (mut stored, mut stepwise, mut accumulated) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &sink) in (self.first..).zip(&self.sinks) {
            let (runs_along, direct) = match sink {
                Sink::Summed { along, direct } => (along, direct),
                Sink::Stored { run } => {
                    stored.push((index, Strided::next(self.rank), run));
                    continue;
                }
            };
            let slice = if direct { Slice::next() } else { Slice::last() };
            let (array, runs_across) = (Strided::within(slice, self.rank), word().eq(1));
            let sum =
                |group: Group| Summed { array, direct, across: runs_across, group: group.only_if(seated) };
            if runs_along {
                accumulated.push((
                    index,
                    sum(Group::select(runs_across, tile, along)),
                    Accumulator::empty(dtype),
                ));
            } else {
                stepwise.push((index, sum(across.only_if(runs_across))));
            }
        }
        let (stepwise_tree, accumulated_tree) = (words(), words());
        let write = |output: &Summed, sum: Sum, leads: Flag, along: Int| {
            when(leads, || {
                let position = output.array.position(&at(output.across.select(across_chunk, column), along));
                if output.direct {
                    output.array.slice.store(position, sum.total());
                } else {
                    sum.store(output.array.slice, position);
                }
            });
        };

        let keep = |row: Int, results: &[Vec<Float>], is_whole: bool| {
            for (index, array, run) in &stored {
                let numbers: Vec<_> = results.iter().map(|term| term[*index]).collect();
                array.store_along(&at(column, row), &numbers, if is_whole { *run } else { 1 });
            }
            for &(index, _, sum) in &accumulated {
                sum.set(results.iter().fold(sum.get(), |sum, term| sum.plus(term[index])));
            }
        };
        let start = along_chunk * steps * along.count + along.place;
        let walk = |step: Int| {
            let row = (start + step * along.count) * self.batch;
            let (active, is_whole) = (in_range & row.lt(along_len), (row + (self.batch - 1)).lt(along_len));
            let terms = Variable::new(vec![Recorded::literal(dtype, -0.0); stepwise.len()]);
            when(active, || {
                let batch = inputs.batch(row, self.batch, is_whole, along_len - 1);
                let results: Vec<_> =
                    batch.iter().map(|arguments| self.expression.evaluate(arguments)).collect();
                terms.set(stepwise.iter().map(|&(index, _)| results[0][index]).collect());
                if self.batch == 1 {
                    return keep(row, &results, true);
                }
                when(is_whole, || keep(row, &results, true));
                when(!is_whole, || {
                    for item in 0..self.batch - 1 {
                        when((row + item).lt(along_len), || keep(row + item, &results[item..=item], false));
                    }
                });
            });
            let terms = stepwise.iter().zip(terms.get());
            let sums: Vec<_> = terms.map(|((_, output), term)| (Sum::of(term), output.group)).collect();
            for ((_, output), sum) in stepwise.iter().zip(across_groups(&sums, stepwise_tree)) {
                write(output, sum, active & output.group.place.eq(0), row);
            }
        };
        hoisting(self.sources.iter().any(|source| source.fixed), || for_range(0, steps, 1, walk));

        let sums: Vec<_> = accumulated.iter().map(|(_, output, sum)| (sum.get(), output.group)).collect();
        let totals = if self.flat {
            reduce_scatter(sums.iter().map(|&(sum, _)| sum).collect(), 0..UNIT_BITS, UNIT_BITS, Sum::merged)
        } else {
            let leads = sums.iter().map(|(_, group)| in_range & group.place.eq(0));
            leads.zip(across_groups(&sums, accumulated_tree)).collect()
        };
        for ((_, output, _), (leads, sum)) in accumulated.iter().zip(totals) {
            write(output, sum, leads, along_chunk);
        }
    }
}
