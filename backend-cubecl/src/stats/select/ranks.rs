//! The ranks to pick. The host knows them unless NaNs are skipped; then the rank rule runs on the device.

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::stats::kernel::{LIMBS, RankRule, SelectJob, Word, WordOp};
use ogive_core::{Array, Backend, DType, Memory, Result, View};

use crate::launch::argument;
use crate::stats::optional;
use crate::stats::types::{A, Types};
use crate::{Buffer, Gpu};

/// [`Ranks`] on the host.
pub(super) struct RankTable {
    pub picks: usize,
    quantiles: usize,
    table: Handle,
    rule: Option<RankRule>,
    weights: Option<Handle>,
    nan_wins: bool,
}

impl RankTable {
    pub fn quantiles(
        gpu: &Gpu,
        job: &SelectJob<'_, Buffer>,
        length: usize,
        weights: Option<&Array<Buffer>>,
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
            table: upload(gpu, &table)?,
            rule: job.skip_nan.then_some(job.rule),
            weights: weights.map(|weights| weights.memory().data().clone()),
            nan_wins: true,
        })
    }

    /// One rank, for which NaN is an element like any other.
    pub fn single(gpu: &Gpu, rank: usize) -> Result<Self> {
        let table = upload(gpu, &[rank as u32])?;
        Ok(Self { picks: 1, quantiles: 1, table, rule: None, weights: None, nan_wins: false })
    }

    pub fn arg(&self, gpu: &Gpu, types: Types) -> Result<RanksLaunch> {
        Ok(RanksLaunch::new(
            argument(&self.table, DType::U32),
            optional(gpu, self.weights.as_ref(), types.accumulator)?,
            self.quantiles,
            self.weights.is_some().into(),
            self.nan_wins.into(),
            self.rule,
        ))
    }
}

fn upload(gpu: &Gpu, words: &[u32]) -> Result<Handle> {
    Ok(gpu.upload(&View::from(words))?.into_memory().into())
}

#[derive(CubeType, CubeLaunch)]
pub(super) struct Ranks {
    /// The rank of each pick or, with a rule, the limbs of each quantile.
    table: Box<[u32]>,
    weights: Box<[A]>,
    quantiles: usize,
    has_weights: u32,
    nan_wins: u32,
    #[cube(comptime)]
    rule: Option<RankRule>,
}

#[cube]
impl Ranks {
    /// The rank of a pick in a row with this many numbers. It also stores the weight, if that is wanted.
    pub fn rank(&mut self, pick: usize, row: usize, rows: usize, numbers: usize, length: usize) -> usize {
        if comptime![self.rule.is_some()] {
            let is_near = pick < self.quantiles;
            let first = select(is_near, pick, pick - self.quantiles) * LIMBS;
            let mut q = Sequence::<u32>::new();
            #[unroll]
            for limb in 0..LIMBS {
                q.push(self.table[first + limb]);
            }
            // A row of NaNs alone gets the rank 0, as it should.
            let (near, far, weight) =
                evaluate(&q, max(numbers, 1usize) as u32, comptime![self.rule.unwrap()]);
            if is_near && self.has_weights != 0 {
                self.weights[pick * rows + row] = weight;
            }
            select(is_near, near, far) as usize
        } else {
            select(self.nan_wins != 0 && numbers < length, numbers, self.table[pick] as usize)
        }
    }
}

/// Records the rule: the near rank, the far one and the weight.
#[cube]
#[allow(unused_variables)]
fn evaluate(q: &Sequence<u32>, count: u32, #[comptime] rule: RankRule) -> (u32, u32, A) {
    intrinsic!(|scope| {
        let limbs: Vec<_> = q.iter_cloned().map(|limb| DeviceWord(scope, limb)).collect();
        let (near, far, weight) =
            rule.evaluate(std::array::from_fn(|limb| limbs[limb]), DeviceWord(scope, count));
        let zero = A::__expand_cast_from::<u32>(scope, 0u32.into());
        let weight = weight.iter().fold(zero, |sum, limb| shift_in::expand(scope, sum, limb.1));
        (near.1, far.1, weight)
    })
}

#[cube]
fn shift_in(sum: A, limb: u32) -> A {
    (sum + A::cast_from(limb)) * A::cast_from(comptime![1.0f32 / 65536.0])
}

/// A u32 in the kernel that is being recorded.
#[derive(Clone, Copy)]
struct DeviceWord<'a>(&'a Scope, NativeExpand<u32>);

impl Word for DeviceWord<'_> {
    const BITS: u32 = u32::BITS;

    fn lit(like: Self, value: u32) -> Self {
        Self(like.0, value.into())
    }

    fn apply(op: WordOp, a: Self, b: Self) -> Self {
        Self(a.0, apply::expand(a.0, a.1, b.1, op))
    }
}

#[cube]
fn apply(a: u32, b: u32, #[comptime] op: WordOp) -> u32 {
    match op {
        WordOp::Add => a + b,
        WordOp::Sub => a - b,
        WordOp::Mul => a * b,
        WordOp::Div => a / b,
        WordOp::And => a & b,
        WordOp::Or => a | b,
        WordOp::Shl => a << b,
        WordOp::Shr => a >> b,
        WordOp::Min => min(a, b),
    }
}
