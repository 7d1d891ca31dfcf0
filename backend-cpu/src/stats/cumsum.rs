//! Running sums. Where rows are few and long, each span starts from the total of those before it.

use ogive_core::{Array, DType, Result, Typed, View, contract};

use super::reduce::sums::{self, Sums, plain};
use super::room;
use crate::access::{Buffers, Output, Source, Target, Tile, Tiling};
use crate::sum::{accumulate, total};
use crate::{Cpu, InstructionSet};

/// With this many groups of rows, the threads are busy without a pass for the totals.
const MANY_GROUPS: usize = 8;

pub(crate) fn cumsum(cpu: &Cpu, x: &View<'_>, axis: usize, reverse: bool, output: &mut Array) -> Result<()> {
    contract::cumsum(x, axis, output)?;
    let float = output.dtype().is_float();
    let (mut source, mut output) = (Source::new(x, &[axis]), Output::new(output, &[axis]));
    if reverse {
        source.reverse();
        output.reverse();
    }
    if float {
        run::<Sums>(cpu, &source, output.target())
    } else {
        run::<Vec<i64>>(cpu, &source, output.target())
    }
    Ok(())
}

/// The sums so far of a group of rows.
trait Carry: Clone + Default + Send + Sync {
    type Value: ogive_core::Element + Default;
    const WORK: DType = <Self::Value as ogive_core::Element>::DTYPE;

    fn zeros(rows: usize) -> Self;
    fn totals(set: InstructionSet, tile: &Tile<'_, Self::Value>) -> Self;
    fn add(&mut self, other: &Self);
    /// Goes on through a tile, and stores the running sums line by line.
    fn scan(&mut self, set: InstructionSet, tile: &Tile<'_, Self::Value>, sums: &mut [Self::Value]);
}

fn run<C: Carry>(cpu: &Cpu, source: &Source<'_>, mut target: Target<'_>) {
    let (grid, set) = (source.grid(), cpu.instruction_set);
    let (tiling, threads) =
        (Tiling::new(grid, false), super::threads(cpu, 4 * grid.rows.len * grid.columns.len));
    let (groups, spans) = (tiling.groups(), tiling.spans());
    let parts = if groups < MANY_GROUPS { spans } else { 1 };
    let spans = |task: usize| if parts > 1 { task % parts..task % parts + 1 } else { 0..spans };
    let blocks = |task: usize| tiling.blocks(task / parts, spans(task));
    let zeros = |task: usize| C::zeros(tiling.rows(task / parts).len());

    let mut starts: Vec<C> = (0..if parts > 1 { groups * parts } else { 0 }).map(zeros).collect();
    threads.for_each(starts.iter_mut().enumerate(), Buffers::default, |buffers, (task, start)| {
        for block in (task % parts > 0).then(|| blocks(task - 1)).into_iter().flatten() {
            start.add(&C::totals(set, &source.tile(C::WORK, &block, buffers)));
        }
    });
    for task in (0..starts.len()).filter(|task| task % parts > 0) {
        let (before, rest) = starts.split_at_mut(task);
        rest[0].add(&before[task - 1]);
    }

    let mut group = target.take_rows(0);
    let tasks = (0..groups * parts).map(|task| {
        if task % parts == 0 {
            group = target.take_rows(tiling.rows(task / parts).len());
        }
        (task, group.take_columns(tiling.columns(spans(task)).len()))
    });
    threads.for_each(tasks, <(Buffers, Vec<_>)>::default, |(buffers, sums), (task, mut target)| {
        let mut carry = starts.get(task).cloned().unwrap_or_else(|| zeros(task));
        for block in blocks(task) {
            let sums = room(sums, block.len());
            carry.scan(set, &source.tile(C::WORK, &block, buffers), sums);
            target.write(C::WORK, block.across, sums, buffers);
        }
    });
}

impl Carry for Sums {
    type Value = f64;

    fn zeros(rows: usize) -> Self {
        let mut sums = Self::default();
        sums.reset(rows);
        sums
    }

    fn totals(set: InstructionSet, tile: &Tile<'_, f64>) -> Self {
        let mut sums = Self::default();
        sums.of(set, tile, &mut Vec::new(), plain::<f64>);
        sums
    }

    fn add(&mut self, other: &Self) {
        self.add(other);
    }

    fn scan(&mut self, set: InstructionSet, tile: &Tile<'_, f64>, sums: &mut [f64]) {
        vectorized!(set, _ => for (index, sums) in sums.chunks_exact_mut(tile.width).enumerate() {
            if tile.across {
                let carries = self.high.iter_mut().zip(&mut self.low);
                for ((sum, &x), (high, low)) in sums.iter_mut().zip(tile.line(index)).zip(carries) {
                    accumulate(high, low, x);
                    *sum = total(*high, *low);
                }
                continue;
            }
            let (mut high, mut low) = (self.high[index], self.low[index]);
            for (sum, &x) in sums.iter_mut().zip(tile.line(index)) {
                accumulate(&mut high, &mut low, x);
                *sum = total(high, low);
            }
            (self.high[index], self.low[index]) = (high, low);
        });
    }
}

impl Carry for Vec<i64> {
    type Value = i64;

    fn zeros(rows: usize) -> Self {
        vec![0; rows]
    }

    fn totals(set: InstructionSet, tile: &Tile<'_, i64>) -> Self {
        let mut totals = Self::new();
        sums::of_integers(set, tile, &mut totals);
        totals
    }

    fn add(&mut self, other: &Self) {
        self.iter_mut().zip(other).for_each(|(sum, &other)| *sum = sum.wrapping_add(other));
    }

    fn scan(&mut self, _: InstructionSet, tile: &Tile<'_, i64>, sums: &mut [i64]) {
        let step = |carry: &mut i64, (sum, &x): (&mut i64, &i64)| {
            *carry = carry.wrapping_add(x);
            *sum = *carry;
        };
        for (index, sums) in sums.chunks_exact_mut(tile.width).enumerate() {
            let pairs = sums.iter_mut().zip(tile.line(index));
            if tile.across {
                self.iter_mut().zip(pairs).for_each(|(carry, pair)| step(carry, pair));
            } else {
                let mut carry = self[index];
                pairs.for_each(|pair| step(&mut carry, pair));
                self[index] = carry;
            }
        }
    }
}
