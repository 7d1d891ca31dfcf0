//! The select pattern.

pub(super) mod bands;
pub(super) mod locate;
mod ranks;

use ogive_core::stats::kernel::{Picks, SelectJob};
use ogive_core::{DType, Host, Result, Typed, contract};

use super::access::{Block, Buffers, Source, Target};
use super::key::Key;
use super::order::Wanted;
use super::order::lanes::{Network, SHORT};
use super::room;
use super::rows::{LONG, Rows};
use super::sort::{self, packed::ArgSorter};
use crate::{Cpu, output::allocate};
use bands::nans;
use locate::{FEW_PICKS, locate, locate_long};
use ranks::{Cache, Ranks};

pub(crate) fn select(cpu: &Cpu, job: &SelectJob<'_, Host>, picks: &mut Picks<Host>) -> Result<()> {
    contract::select(job, picks)?;
    let source = if picks.positions.is_some() {
        Source::new(&job.x, job.axes)
    } else {
        Source::unordered(&job.x, job.axes)
    };
    // SAFETY: every row is written, or else there is an error and the outputs are emptied.
    let target = |array| unsafe { Target::new(array, &[0]) };
    let outputs = Outputs {
        job,
        values: target(&mut picks.values),
        positions: picks.positions.as_mut().map(target),
        weights: picks.weights.as_mut().map(target),
    };
    match job.x.dtype().size() {
        8 => outputs.run(&Rows::<i64>::new(cpu, source, false)),
        _ => outputs.run(&Rows::<i32>::new(cpu, source, false)),
    }
}

struct Outputs<'a> {
    job: &'a SelectJob<'a, Host>,
    values: Target<'a>,
    positions: Option<Target<'a>>,
    weights: Option<Target<'a>>,
}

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

impl Outputs<'_> {
    fn run<K: Key>(&self, rows: &Rows<'_, K>) -> Result<()> {
        if rows.len > LONG {
            return (0..rows.count).try_for_each(|row| self.long_row(rows, row));
        }
        let network = (rows.len <= SHORT).then(|| Network::new(rows.codec.set, rows.len));
        rows.threads.for_each(rows.blocks(), Worker::default, |worker, block| {
            self.prepare(&mut worker.found, block.rows.len());
            match &network {
                Some(network) => self.short_rows(rows, &block, network, worker),
                None => self.middling_rows(rows, &block, worker),
            }
            self.store(rows, block, &mut worker.found, &mut worker.buffers);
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
        network.sort(keys, self.positions.is_some().then_some(columns));
        let has_nan = nans(rows, &keys[keys.len() - height..]) > 0;
        if !has_nan && self.positions.is_none() && self.weights.is_none() {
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

    fn middling_rows<K: Key>(&self, rows: &Rows<'_, K>, block: &Block, worker: &mut Worker<K>) {
        let Worker { buffers, keys, spare, columns, cache, arg_sorter, found } = worker;
        for (row, keys) in rows.read(block, buffers, keys).chunks_exact_mut(rows.len).enumerate() {
            let ranks = cache.get(self.job, rows.len, rows.len - nans(rows, keys));
            let wanted = &ranks.distinct;
            if self.positions.is_none() {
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

    fn long_row<K: Key>(&self, rows: &Rows<'_, K>, row: usize) -> Result<()> {
        let (count, keys) =
            bands::select(rows, row, &|count| Ranks::new(self.job, rows.len, count).distinct)?;
        let ranks = Ranks::new(self.job, rows.len, count);
        let columns = match self.positions {
            None => Vec::new(),
            Some(_) if keys.len() <= FEW_PICKS => locate_long(rows, row, &ranks.distinct, &keys),
            Some(_) => {
                let mut order = allocate(DType::I64, &[rows.len])?;
                // SAFETY: the sort writes its one row.
                let indices = Some(unsafe { Target::new(&mut order, &[0]) });
                sort::long::sort(rows, row, &sort::Outputs { values: None, indices, count: rows.len }, 0)?;
                let order = order.values::<i64>();
                ranks.distinct.iter().map(|&rank| order[rank]).collect()
            }
        };
        let mut found = Found::default();
        self.prepare(&mut found, 1);
        found.set(0, &ranks, |slot| keys[slot], |slot| columns[slot]);
        self.store(rows, Block::of_row(row, 0..0), &mut found, &mut Buffers::default());
        Ok(())
    }

    fn prepare<K: Key>(&self, found: &mut Found<K>, height: usize) {
        let len = |target: Option<&Target<'_>>| target.map_or(0, |target| target.grid().columns.len * height);
        found.height = height;
        found.keys.resize(len(Some(&self.values)), K::default());
        found.positions.resize(len(self.positions.as_ref()), 0);
        found.weights.resize(len(self.weights.as_ref()), 0.0);
    }

    fn store<K: Key>(&self, rows: &Rows<'_, K>, block: Block, found: &mut Found<K>, buffers: &mut Buffers) {
        rows.codec.decode(&mut found.keys);
        let outputs: [(_, _, &[u8]); 3] = [
            (Some(&self.values), rows.codec.work, bytemuck::cast_slice(&found.keys)),
            (self.positions.as_ref(), DType::I64, bytemuck::cast_slice(&found.positions)),
            (self.weights.as_ref(), DType::F64, bytemuck::cast_slice(&found.weights)),
        ];
        for (target, work, values) in outputs {
            let Some(target) = target else { continue };
            let block =
                Block { rows: block.rows.clone(), columns: 0..target.grid().columns.len, across: true };
            // SAFETY: each block has rows of its own.
            unsafe { target.write(work, &block, values, buffers) };
        }
    }
}

impl<K: Key> Found<K> {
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
