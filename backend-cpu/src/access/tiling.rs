//! Cuts a grid into blocks that suit its layout, by shape and strides alone.

use std::ops::Range;

use super::{Block, Grid, Walk};

/// Rows shorter than this are too short for vectors, so lanes take a row each.
const SHORT: usize = 32;
/// The values in a block of whole lines, which should stay in the first cache.
const BLOCK: usize = 4096;
/// The fewest lines in a block of lanes, so that merging its results costs little.
const DEPTH: usize = 128;

/// Blocks, in *groups* of rows. A task is a *span* of consecutive blocks in one group.
pub(crate) struct Tiling {
    across: bool,
    rows: Cuts,
    columns: Cuts,
    blocks_per_span: usize,
}

impl Tiling {
    /// A kernel that reads a block only once can take `wide` ones, which stream better but overflow the cache.
    pub fn new(grid: &Grid, wide: bool) -> Self {
        let Grid { rows, columns, .. } = grid;
        let transposed = grid.is_transposed();
        let across = (columns.len < SHORT && rows.len > columns.len) || (transposed && rows.run >= 16);
        let (height, length) = if across {
            let lanes = if wide && transposed { 2048 } else { (BLOCK / columns.len).clamp(256, 1024) };
            (lanes, DEPTH.max(2 * BLOCK / rows.len))
        } else if transposed {
            (16, 2 * BLOCK / rows.len.min(16))
        } else {
            let block = if wide { 16 * BLOCK } else { BLOCK };
            ((block / columns.run.max(256).min(columns.len)).max(1), block)
        };
        let (rows, columns) = (Cuts::new(rows, height), Cuts::new(columns, length));
        let blocks_per_span = if across {
            8
        } else if wide && !transposed {
            4
        } else {
            16
        };
        Self { across, rows, columns, blocks_per_span }
    }

    pub fn groups(&self) -> usize {
        self.rows.count
    }

    /// The number of spans in each group.
    pub fn spans(&self) -> usize {
        self.columns.count.div_ceil(self.blocks_per_span)
    }

    pub fn rows(&self, group: usize) -> Range<usize> {
        self.rows.piece(group)
    }

    pub fn columns(&self, spans: Range<usize>) -> Range<usize> {
        let pieces = self.pieces(spans);
        self.columns.piece(pieces.start).start..self.columns.piece(pieces.end - 1).end
    }

    fn pieces(&self, spans: Range<usize>) -> Range<usize> {
        spans.start * self.blocks_per_span..self.columns.count.min(spans.end * self.blocks_per_span)
    }

    pub fn blocks(&self, group: usize, spans: Range<usize>) -> impl Iterator<Item = Block> {
        self.pieces(spans).map(move |piece| Block {
            rows: self.rows(group),
            columns: self.columns.piece(piece),
            across: self.across,
        })
    }
}

/// Even pieces of a walk that do not straddle long runs, so that they can be borrowed.
struct Cuts {
    period: usize,
    size: usize,
    per_period: usize,
    count: usize,
}

impl Cuts {
    fn new(walk: &Walk, most: usize) -> Self {
        let period = if walk.run >= most.min(256) { walk.run } else { walk.len };
        let size = period.div_ceil(period.div_ceil(most)).next_multiple_of(most.min(SHORT));
        let per_period = period.div_ceil(size);
        Self { period, size, per_period, count: walk.len / period * per_period }
    }

    fn piece(&self, index: usize) -> Range<usize> {
        let (base, start) = (index / self.per_period * self.period, index % self.per_period * self.size);
        base + start..base + self.period.min(start + self.size)
    }
}
