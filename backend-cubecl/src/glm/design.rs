//! Rows of the design in registers, and their two products.
//!
//! A team of lanes shares a few rows, and each lane keeps some columns of them. For a narrow design a team is one
//! unit, and nothing is exchanged.

use ogive_core::DType;
use ogive_core::real::branch;

use crate::code::{
    Flag, Float, Int, Recorded, Slice, Strided, UNIT_BITS, UNITS, VECTOR_BYTES, exchange, reduce_scatter,
    unit, when, word,
};
use crate::sum::{Accumulator, Sum};

/// The columns that a lane takes before the team grows.
const COLUMNS: usize = 16;

/// The most bytes of `beta` that a lane keeps. It needs twice as many for `d_beta`.
const MAX_BETA_BYTES: usize = 160;

/// The most elements of `x` that a lane keeps. The more it has, the more lanes have a row for the formula.
const KEPT: usize = 40;

/// With several predictors, matrix products are quicker than a kernel that runs its formula on fewer units of a cube.
const LEAST_BUSY: usize = 32;

/// How a design is spread over units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Spread {
    /// The columns of `beta`.
    pub predictors: usize,
    /// The units of a team.
    pub lanes: usize,
    /// The rows that a team takes at once. Each gets a lane for its formula.
    pub rows: usize,
    /// A lane has `packs` groups of `width` neighbouring columns.
    packs: usize,
    width: usize,
    /// Whether some lanes' last pack lies past the end of the row.
    ragged: bool,
    /// The length of the aligned runs that a pack lies in.
    run: usize,
}

impl Spread {
    /// That of a kernel with no design.
    pub const NONE: Self =
        Self { predictors: 0, lanes: 1, rows: 1, packs: 0, width: 1, ragged: false, run: 1 };

    /// The smallest team whose registers hold `k` columns. There is none if the whole cube's do not.
    pub fn new(dtype: DType, [k, predictors]: [usize; 2], is_row_major: bool, run: usize) -> Option<Self> {
        let widest = if is_row_major { (VECTOR_BYTES / dtype.size() / predictors).max(1) } else { 1 };
        let width = 1 << (k.trailing_zeros().min(widest.ilog2()));
        let packs = |lanes: usize| (k / width).div_ceil(lanes);
        let fits = |&lanes: &usize| {
            let most = match (predictors, lanes) {
                (2.., _) => MAX_BETA_BYTES / dtype.size(),
                // Between one unit and a subgroup, more lanes cost little and leave room for more rows.
                (_, 2..32) => COLUMNS / 2,
                _ => COLUMNS,
            };
            packs(lanes) == 1 || packs(lanes) * width * predictors <= most
        };
        let lanes = (0..UNIT_BITS).map(|bits| 1 << bits).find(fits).unwrap_or(UNITS);
        let rows =
            (KEPT / (packs(lanes) * width).max((predictors * dtype.size()).div_ceil(8))).clamp(1, lanes);
        let (packs, ragged, run) = (packs(lanes), !(k / width).is_multiple_of(lanes), run.min(width));
        let spread = Self { predictors, lanes, rows: 1 << rows.ilog2(), packs, width, ragged, run };
        let is_worthwhile = predictors == 1 || spread.rows_of_cube() >= LEAST_BUSY;
        (is_worthwhile && packs * width * predictors * dtype.size() <= MAX_BETA_BYTES).then_some(spread)
    }

    /// The rows that a cube takes at once.
    pub fn rows_of_cube(self) -> usize {
        UNITS / self.lanes * self.rows
    }

    fn lane_bits(self) -> usize {
        self.lanes.ilog2() as usize
    }

    pub fn lane(self) -> Int {
        unit() & (self.lanes - 1)
    }

    /// The first of this unit's team's rows, among those of the cube.
    pub fn first_row(self) -> Int {
        (unit() >> self.lane_bits()) * self.rows
    }
}

/// A lane's share of `x`, `beta` and `d_beta`.
pub(super) struct Design {
    spread: Spread,
    zero: Float,
    x: Strided,
    k: Int,
    /// The first column of each pack, and whether the row has it, if it may not.
    packs: Vec<(Int, Option<Flag>)>,
    /// These two are by predictor, then by column.
    beta: Vec<Vec<Float>>,
    d_beta: Vec<Vec<Accumulator>>,
}

impl Design {
    /// Takes the kernel's next word and buffers.
    pub fn next(dtype: DType, spread: Spread, has_d_beta: bool) -> Self {
        let (k, x, beta, zero) = (word(), Strided::next(2), Strided::next(2), Recorded::literal(dtype, 0.0));
        let pack = |pack: usize| {
            let column = (spread.lane() + pack * spread.lanes) * spread.width;
            let is_inside = (spread.ragged && pack + 1 == spread.packs).then(|| column.lt(k));
            (is_inside.map_or(column, |inside| inside.select(column, 0)), is_inside)
        };
        let packs = (0..spread.packs).map(pack).collect();
        let mut design = Self { spread, zero, x, k, packs, beta: Vec::new(), d_beta: Vec::new() };
        for predictor in (0..spread.predictors).map(Int::index) {
            let load =
                |first: Int| (0..spread.width).map(|at| beta.load(&[first + at, predictor], dtype)).collect();
            let coefficients = design.columns(load);
            design
                .d_beta
                .extend(has_d_beta.then(|| coefficients.iter().map(|_| Accumulator::empty(dtype)).collect()));
            design.beta.push(coefficients);
        }
        design
    }

    /// What `load` gives for each pack from its first column, or zeros past the end of the row.
    fn columns(&self, load: impl Fn(Int) -> Vec<Float>) -> Vec<Float> {
        let of_pack = |&(first, is_inside): &(Int, Option<Flag>)| match is_inside {
            Some(inside) => inside.choose(load(first), vec![self.zero; self.spread.width]),
            None => load(first),
        };
        self.packs.iter().flat_map(of_pack).collect()
    }

    /// This lane's columns of the team's rows from `first` on. Past `last`, that one is repeated.
    pub fn load(&self, first: Int, last: Int) -> Vec<Vec<Float>> {
        let (Spread { rows, width, run, .. }, dtype) = (self.spread, self.zero.0.dtype());
        let load = |row: Int, column| {
            self.x.load_along(&[row, column], width, run).iter().map(|x| x.float(dtype)).collect()
        };
        (0..rows)
            .map(|at| (first + at).min(last))
            .map(|row| self.columns(|column| load(row, column)))
            .collect()
    }

    /// The products by `beta` of the row that is this lane's own.
    pub fn products(&self, rows: &[Vec<Float>]) -> Vec<Float> {
        let dot = |row: &Vec<Float>, beta: &Vec<Float>| {
            row.iter().zip(beta).skip(1).fold(row[0] * beta[0], |sum, (x, &beta)| x.mul_add(beta, sum))
        };
        let shares = self.beta.iter().flat_map(|beta| rows.iter().map(|row| dot(row, beta))).collect();
        let totals =
            reduce_scatter(shares, 0..self.spread.lane_bits(), rows.len().ilog2() as usize, |a, b| a + b);
        let own = |totals: &[(Flag, Float)]| {
            (1..rows.len())
                .fold(totals[0].1, |own, row| self.spread.lane().eq(row).choose(totals[row].1, own))
        };
        totals.chunks(rows.len()).map(own).collect()
    }

    /// Adds each row times its slopes, which its own lane has. A slope of 0 adds nothing, whatever its row holds.
    pub fn add_rows(&self, rows: &[Vec<Float>], slopes: Vec<Float>) {
        let Spread { lanes, .. } = self.spread;
        let gaps: Vec<_> = (0..rows.len()).map(|row| self.spread.lane() ^ row).collect();
        let slopes = if lanes == 1 { vec![slopes] } else { exchange(&slopes, &gaps, lanes) };
        for (predictor, totals) in self.d_beta.iter().enumerate() {
            let mut sums = vec![self.zero; totals.len()];
            for (row, slope) in rows.iter().zip(slopes.iter().map(|slopes| slopes[predictor])) {
                let added = || row.iter().zip(&sums).map(|(x, &sum)| x.mul_add(slope, sum)).collect();
                sums = branch(slope.eq(0.0), || sums.clone(), added);
            }
            totals.iter().zip(sums).for_each(|(total, sum)| total.update(|total| total.plus_rounded(sum)));
        }
    }

    /// Adds up the teams' `d_beta`, and stores it as pairs from `first` on.
    pub fn store(&self, pairs: Slice, first: impl FnOnce(Int) -> Int) {
        let (Spread { predictors, width, .. }, first) = (self.spread, first(self.k));
        let sums = self.d_beta.iter().flatten().map(Accumulator::get).collect();
        let totals = reduce_scatter(sums, self.spread.lane_bits()..UNIT_BITS, UNIT_BITS, Sum::merged);
        for (predictor, totals) in totals.chunks(self.packs.len() * width).enumerate() {
            for (index, &(leads, total)) in totals.iter().enumerate() {
                let (column, is_inside) = self.packs[index / width];
                let pair = first + (column + index % width) * predictors + predictor;
                when(is_inside.map_or(leads, |inside| inside & leads), || total.store(pairs, pair));
            }
        }
    }
}
