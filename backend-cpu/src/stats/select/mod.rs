//! The select pattern.

mod ranks;

use ogive_core::stats::kernel::{Picks, SelectJob};
use ogive_core::{DType, Host, Result, Typed, contract};

use super::bands::{self, nans};
use super::key::Key;
use super::locate::{FEW_PICKS, locate, locate_long};
use super::order::Wanted;
use super::order::lanes::{Network, SHORT};
use super::room;
use super::rows::{LONG, Rows};
use super::sort::{self, packed::ArgSorter};
use crate::Cpu;
use crate::access::{Block, Buffers, Output, Source, Target, allocate};
use ranks::{Cache, Ranks};

pub(crate) fn select(cpu: &Cpu, job: &SelectJob<'_, Host>, picks: &mut Picks<Host>) -> Result<()> {
    contract::select(job, picks)?;
    let source = if picks.positions.is_some() {
        Source::new(&job.x, job.axes)
    } else {
        Source::unordered(&job.x, job.axes)
    };
    let selection =
        Selection { job, with_positions: picks.positions.is_some(), with_weights: picks.weights.is_some() };
    let arrays = [Some(&mut picks.values), picks.positions.as_mut(), picks.weights.as_mut()];
    let mut outputs = arrays.map(|array| Some(Output::new(array?, &[0])));
    let targets = outputs.each_mut().map(|output| output.as_mut().map(Output::target));
    match job.x.dtype().size() {
        8 => selection.run(&Rows::<i64>::new(cpu, source, false), targets),
        _ => selection.run(&Rows::<i32>::new(cpu, source, false), targets),
    }
}

struct Selection<'a> {
    job: &'a SelectJob<'a, Host>,
    with_positions: bool,
    with_weights: bool,
}

/// Where the values, the positions and the weights go, with a column for each pick.
type PickTargets<'a> = [Option<Target<'a>>; 3];

/// The results for a block of `height` rows, pick after pick.
#[derive(Default)]
struct Found<K> {
    height: usize,
    keys: Vec<K>,
    positions: Vec<i64>,
    weights: Vec<f64>,
}

#[derive(Default)]
struct Worker<K> {
    buffers: Buffers,
    keys: Vec<K>,
    spare: Vec<K>,
    columns: Vec<i64>,
    cache: Cache,
    arg_sorter: ArgSorter<K>,
    found: Found<K>,
}

impl Selection<'_> {
    fn run<K: Key>(&self, rows: &Rows<'_, K>, mut targets: PickTargets<'_>) -> Result<()> {
        let mut take_rows = |count| targets.each_mut().map(|target| Some(target.as_mut()?.take_rows(count)));
        if rows.len > LONG {
            return (0..rows.count).try_for_each(|row| self.long_row(rows, row, take_rows(1)));
        }
        let network = (rows.len <= SHORT).then(|| Network::new(rows.codec.set, rows.len));
        let tasks = rows.blocks().map(|block| (take_rows(block.rows.len()), block));
        rows.threads.for_each(tasks, Worker::default, |worker, (targets, block)| {
            worker.found.prepare(&targets, block.rows.len());
            match &network {
                Some(network) => self.short_rows(rows, &block, network, worker),
                None => self.medium_rows(rows, &block, worker),
            }
            worker.found.store(rows, targets, &mut worker.buffers);
        });
        Ok(())
    }

    fn short_rows<K: Key>(
        &self,
        rows: &Rows<'_, K>,
        block: &Block,
        network: &Network,
        worker: &mut Worker<K>,
    ) {
        let Worker { buffers, keys, spare, cache, found, .. } = worker;
        let (keys, height) = (rows.read(block, buffers, keys), block.rows.len());
        let columns = room(spare, keys.len());
        network.sort(keys, self.with_positions.then_some(columns));
        let has_nan = nans(rows, &keys[keys.len() - height..]) > 0;
        if !has_nan && !self.with_positions && !self.with_weights {
            let ranks = cache.get(self.job, rows.len, rows.len);
            for (found, &slot) in found.keys.chunks_exact_mut(height).zip(&ranks.slots) {
                found.copy_from_slice(&keys[ranks.distinct[slot] * height..][..height]);
            }
            return;
        }
        for row in 0..height {
            let at = |rank: usize| rank * height + row;
            let nans = (0..rows.len).rev().take_while(|&rank| has_nan && keys[at(rank)] == K::MAX).count();
            let ranks = cache.get(self.job, rows.len, rows.len - nans);
            found.set(
                row,
                ranks,
                |slot| keys[at(ranks.distinct[slot])],
                |slot| columns[at(ranks.distinct[slot])].into(),
            );
        }
    }

    fn medium_rows<K: Key>(&self, rows: &Rows<'_, K>, block: &Block, worker: &mut Worker<K>) {
        let Worker { buffers, keys, spare, columns, cache, arg_sorter, found } = worker;
        for (row, keys) in rows.read(block, buffers, keys).chunks_exact_mut(rows.len).enumerate() {
            let ranks = cache.get(self.job, rows.len, rows.len - nans(rows, keys));
            let wanted = &ranks.distinct;
            if !self.with_positions {
                rows.sorter.order(keys, Wanted::ranks(wanted));
                found.set(row, ranks, |slot| keys[wanted[slot]], |_| 0);
                continue;
            }
            columns.clear();
            if wanted.len() <= FEW_PICKS {
                let ordered = room(spare, keys.len());
                ordered.copy_from_slice(keys);
                rows.sorter.order(ordered, Wanted::ranks(wanted));
                columns.extend(
                    wanted.iter().map(|&rank| locate(rows.codec.set, keys, rank, ordered[rank]) as i64),
                );
            } else {
                let order = arg_sorter.first(rows, keys, keys.len());
                columns.extend(wanted.iter().map(|&rank| order[rank]));
            }
            found.set(row, ranks, |slot| keys[columns[slot] as usize], |slot| columns[slot]);
        }
    }

    fn long_row<K: Key>(&self, rows: &Rows<'_, K>, row: usize, targets: PickTargets<'_>) -> Result<()> {
        let (count, keys) =
            bands::select(rows, row, &|count| Ranks::new(self.job, rows.len, count).distinct)?;
        let ranks = Ranks::new(self.job, rows.len, count);
        let columns = if !self.with_positions {
            Vec::new()
        } else if keys.len() <= FEW_PICKS {
            locate_long(rows, row, &ranks.distinct, &keys)
        } else {
            let mut order = allocate(DType::I64, &[rows.len])?;
            sort::long::sort(
                rows,
                row,
                sort::Targets { values: None, indices: Some(Output::flat(&mut order).target()) },
            )?;
            let order = order.values::<i64>();
            ranks.distinct.iter().map(|&rank| order[rank]).collect()
        };
        let mut found = Found::default();
        found.prepare(&targets, 1);
        found.set(0, &ranks, |slot| keys[slot], |slot| columns[slot]);
        found.store(rows, targets, &mut Buffers::default());
        Ok(())
    }
}

impl<K: Key> Found<K> {
    fn prepare(&mut self, targets: &PickTargets<'_>, height: usize) {
        let [keys, positions, weights] =
            targets.each_ref().map(|target| target.as_ref().map_or(0, Target::width) * height);
        self.height = height;
        self.keys.resize(keys, K::default());
        self.positions.resize(positions, 0);
        self.weights.resize(weights, 0.0);
    }

    fn store(&mut self, rows: &Rows<'_, K>, targets: PickTargets<'_>, buffers: &mut Buffers) {
        rows.codec.decode(&mut self.keys);
        let results: [(_, &[u8]); 3] = [
            (rows.codec.work, bytemuck::cast_slice(&self.keys)),
            (DType::I64, bytemuck::cast_slice(&self.positions)),
            (DType::F64, bytemuck::cast_slice(&self.weights)),
        ];
        for (target, (work, values)) in targets.into_iter().zip(results) {
            if let Some(mut target) = target {
                target.write(work, true, values, buffers);
            }
        }
    }

    /// Records a row, given the key and the column for each of its distinct ranks.
    #[inline]
    fn set(&mut self, row: usize, ranks: &Ranks, key: impl Fn(usize) -> K, column: impl Fn(usize) -> i64) {
        for (pick, &slot) in ranks.slots.iter().enumerate() {
            let at = pick * self.height + row;
            self.keys[at] = key(slot);
            if let Some(position) = self.positions.get_mut(at) {
                *position = column(slot);
            }
            if let Some(weight) = self.weights.get_mut(at) {
                *weight = ranks.weights[pick];
            }
        }
    }
}
