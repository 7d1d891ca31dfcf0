//! The ranks to pick. The host knows them unless NaNs are skipped; then the rank rule runs on the device.

use ogive_core::stats::kernel::{LIMBS, RankRule, SelectJob, Word, WordOp};
use ogive_core::{Array, Backend, DType, Layout, Result, Typed, View};

use crate::code::{Flag, Float, Int, Recorded, Slice, Strided, when, word};
use crate::kernel::Arguments;
use crate::{Buffer, Gpu};

/// [`Ranks`] on the host.
pub(super) struct RankTable<'a> {
    pub picks: usize,
    quantiles: usize,
    table: Array<Buffer>,
    rule: Option<RankRule>,
    weights: Option<&'a Array<Buffer>>,
    nan_wins: bool,
}

impl<'a> RankTable<'a> {
    pub fn quantiles(
        gpu: &Gpu,
        job: &SelectJob<'_, Buffer>,
        length: usize,
        weights: Option<&'a Array<Buffer>>,
    ) -> Result<Self> {
        let picks = job.q.len() * if job.rule.interpolates() { 2 } else { 1 };
        let table: Vec<u32> = if job.skip_nan {
            job.q.iter().flat_map(|&q| RankRule::encode(q)).collect()
        } else {
            let ranks = job.q.iter().map(|&q| job.rule.rank(q, length));
            let near_then_far = ranks.clone().map(|rank| rank.near).chain(ranks.map(|rank| rank.far));
            near_then_far.take(picks).map(|rank| rank as u32).collect()
        };
        Ok(Self {
            picks,
            quantiles: job.q.len(),
            table: gpu.upload(&View::from(&table[..]))?,
            rule: job.skip_nan.then_some(job.rule),
            weights,
            nan_wins: true,
        })
    }

    /// One rank, for which NaN is an element like any other.
    pub fn single(gpu: &Gpu, rank: usize) -> Result<Self> {
        let table = gpu.upload(&View::scalar(&(rank as u32)))?;
        Ok(Self { picks: 1, quantiles: 1, table, rule: None, weights: None, nan_wins: false })
    }

    /// Adds the buffers and words that [`Ranks::next`] takes.
    pub fn pass(&self, arguments: &mut Arguments) -> RanksForm {
        arguments.input(&self.table.view(), &Layout::contiguous(&[]));
        self.weights.iter().for_each(|weights| arguments.output(weights));
        arguments.words([self.quantiles, self.nan_wins.into()]);
        RanksForm { rule: self.rule, weights: self.weights.map(Typed::dtype) }
    }
}

/// What a kernel's code needs to know of a [`RankTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct RanksForm {
    rule: Option<RankRule>,
    weights: Option<DType>,
}

pub(super) struct Ranks {
    rule: Option<RankRule>,
    /// The rank of each pick or, with a rule, the limbs of each quantile.
    table: Slice,
    weights: Option<(Slice, DType)>,
    quantiles: Int,
    nan_wins: Flag,
}

impl Ranks {
    pub fn next(form: RanksForm) -> Self {
        let (table, weights) = (Strided::next(0).slice, form.weights.map(|dtype| (Slice::next(), dtype)));
        Self { rule: form.rule, table, weights, quantiles: word(), nan_wins: word().eq(1) }
    }

    /// The rank of a pick in a row with this many numbers. A unit that `leads` also stores any weight.
    pub fn rank(&self, [pick, row, rows]: [Int; 3], numbers: Int, length: Int, leads: Flag) -> Int {
        let Some(rule) = self.rule else {
            return (self.nan_wins & numbers.lt(length)).select(numbers, self.table.get(pick).bits());
        };
        let is_near = pick.lt(self.quantiles);
        let first = is_near.select(pick, pick - self.quantiles) * LIMBS;
        // A row of NaNs alone gets the rank 0, as it should.
        let (near, far, limbs) =
            rule.evaluate(std::array::from_fn(|limb| self.table.get(first + limb).bits()), numbers.max(1));
        if let Some((weights, dtype)) = self.weights {
            let shift_in = |sum: Float, limb: Int| (sum + limb.to_float(dtype)) * (1.0 / 65536.0);
            when(is_near & leads, || {
                weights
                    .store(pick * rows + row, limbs.into_iter().fold(Recorded::literal(dtype, 0.0), shift_in))
            });
        }
        is_near.select(near, far)
    }
}

impl Word for Int {
    const BITS: u32 = u32::BITS;

    fn lit(_: Self, value: u32) -> Self {
        Self::index(value as usize)
    }

    fn apply(op: WordOp, a: Self, b: Self) -> Self {
        match op {
            WordOp::Add => a + b,
            WordOp::Sub => a - b,
            WordOp::Mul => a * b,
            WordOp::Div => a / b,
            WordOp::And => a & b,
            WordOp::Or => a | b,
            WordOp::Shl => a << b,
            WordOp::Shr => a >> b,
            WordOp::Min => a.min(b),
        }
    }
}
