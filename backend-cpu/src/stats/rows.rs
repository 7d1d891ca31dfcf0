//! An input as rows of keys, which is what sorting and selection start from.

use std::ops::Range;

use smallvec::SmallVec;

use super::key::{Codec, Key};
use super::order::{Sorter, lanes::SHORT};
use super::{pieces, prefetch, room};
use crate::access::{Block, Buffers, Source};
use crate::{Cpu, threads::Threads};

/// Rows longer than this are shared among threads, and not copied whole without need.
pub(super) const LONG: usize = 1 << 16;
/// The keys of a long row that are read at a time.
pub(super) const CHUNK: usize = 1 << 11;
/// The keys of a long row that make a task.
pub(super) const TASK: usize = 16 * CHUNK;

pub(super) struct Rows<'a, K> {
    source: Source<'a>,
    pub codec: Codec<K>,
    pub sorter: Sorter,
    pub threads: &'a Threads,
    pub count: usize,
    pub len: usize,
}

/// What a thread needs to read keys.
#[derive(Default)]
pub(super) struct Reader<K> {
    pub buffers: Buffers,
    pub keys: Vec<K>,
}

impl<'a, K: Key> Rows<'a, K> {
    pub fn new(cpu: &'a Cpu, source: Source<'a>, descending: bool) -> Self {
        let (count, len, set) = (source.grid().rows.len, source.grid().columns.len, cpu.instruction_set);
        let (codec, threads) = (
            Codec::new(source.dtype(), descending, set),
            super::threads(cpu, (count * len).saturating_mul(8)),
        );
        Self { source, codec, sorter: Sorter::new(set), threads, count, len }
    }

    /// The number of bytes in a row of the input.
    pub fn bytes(&self) -> usize {
        self.len.saturating_mul(self.source.dtype().size())
    }

    /// Blocks of whole rows that are not [`LONG`]. Short rows go across, one in each lane.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block> + Send {
        let (len, across) = (self.len, self.len <= SHORT);
        // Rows that share cache lines are read together.
        let together =
            if self.source.grid().is_transposed() { (128 / size_of::<K>()).min(LONG * 2 / len) } else { 1 };
        let height = if across { (4096 / len).next_multiple_of(32) } else { (4096 / len).max(together) };
        pieces(0..self.count, height).map(move |rows| Block { rows, columns: 0..len, across })
    }

    /// The keys of a block, line after line.
    pub fn read<'b>(&self, block: &Block, buffers: &mut Buffers, keys: &'b mut Vec<K>) -> &'b mut [K] {
        let (tile, keys) = (self.source.tile(self.codec.work, block, buffers), room(keys, block.len()));
        for (index, keys) in keys.chunks_exact_mut(tile.width).enumerate() {
            self.codec.encode(tile.line(index), keys);
        }
        keys
    }

    /// Passes part of a row to `visit` in chunks, each with the column that it starts at.
    pub fn scan(
        &self,
        row: usize,
        columns: Range<usize>,
        reader: &mut Reader<K>,
        visit: &mut dyn FnMut(usize, &mut [K]),
    ) {
        for chunk in pieces(columns, CHUNK) {
            visit(chunk.start, self.read(&Block::of_row(row, chunk), &mut reader.buffers, &mut reader.keys));
        }
    }

    /// Shares a long row out in [`TASK`]s, and gives what `task` makes of each.
    pub fn map<T: Default + Send>(
        &self,
        task: &(dyn Fn(Range<usize>, &mut Reader<K>) -> T + Sync),
    ) -> Vec<T> {
        let mut results = Vec::new();
        results.resize_with(self.len.div_ceil(TASK), T::default);
        let tasks = results.iter_mut().zip(pieces(0..self.len, TASK));
        self.threads
            .for_each(tasks, Reader::default, |reader, (result, columns)| *result = task(columns, reader));
        results
    }

    /// The keys at scattered columns.
    pub fn sample(&self, row: usize, columns: &[usize]) -> Vec<K> {
        let mut keys = Vec::with_capacity(columns.len());
        for batch in columns.chunks(64) {
            let addresses: SmallVec<[_; 64]> =
                batch.iter().map(|&column| self.source.address(row, column)).collect();
            addresses.into_iter().for_each(prefetch);
            keys.extend(batch.iter().map(|&column| self.key(row, column)));
        }
        keys
    }

    /// Where the chunk after the one at `column` starts.
    pub fn ahead(&self, row: usize, column: usize) -> *const u8 {
        self.source.address(row, (column + CHUNK).min(self.len - 1))
    }

    #[inline]
    pub fn key(&self, row: usize, column: usize) -> K {
        self.codec.key(self.source.get(self.codec.work, row, column))
    }
}
