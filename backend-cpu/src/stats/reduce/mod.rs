//! The reduce pattern: each block gives partial results, which merge in a fixed tree.

mod extremes;
mod logsumexp;
mod moments;
mod scaled;
pub(super) mod sums;

use std::marker::PhantomData;

use ogive_core::stats::kernel::Reduction;
use ogive_core::{Array, DType, Error, ErrorKind, Result, Typed, View};

use crate::access::{Block, Buffers, Output, Source, Tiling};
use crate::{Cpu, threads::Threads};
use extremes::Extreme;
use moments::{IntegerSum, Moments};
use scaled::Scaled;
use sums::Sums;

pub(crate) fn reduce(
    cpu: &Cpu,
    reduction: Reduction,
    x: &View<'_>,
    axes: &[usize],
    output: &mut Array,
) -> Result<()> {
    use Reduction::*;
    ogive_core::contract::reduce(reduction, x, axes, output)?;
    let (set, dtype) = (cpu.instruction_set, output.dtype());
    let positions = matches!(reduction, ArgMin | ArgMax);
    let source = if positions { Source::new(x, axes) } else { Source::unordered(x, axes) };
    let single = x.dtype().computed_in() == DType::F32 && dtype != DType::F64;
    let streams =
        matches!(reduction, Sum | Mean | Min | Max) && x.dtype().size() >= 4 && x.dtype().is_float();
    let job = Job {
        reduction,
        tiling: Tiling::new(source.grid(), streams && (single || x.dtype() == DType::F64)),
        threads: super::threads(
            cpu,
            x.layout().len().saturating_mul(if reduction == LogSumExp { 4 } else { 1 }),
        ),
        source,
    };
    let output = Output::new(output, axes);
    let least = matches!(reduction, Min | ArgMin);
    match (reduction, single) {
        (Sum, _) if !dtype.is_float() => job.run(&IntegerSum(set), output),
        (Sum | Mean, true) => job.run(&Scaled::<f32, Sums>::new(set), output),
        (Sum | Mean, false) => job.run(&Scaled::<f64, Sums>::new(set), output),
        (Var { .. } | Std { .. }, true) => job.run(&Scaled::<f32, Moments>::new(set), output),
        (Var { .. } | Std { .. }, false) => job.run(&Scaled::<f64, Moments>::new(set), output),
        (LogSumExp, true) => job.run(&logsumexp::LogSumExp::<f32>(set, PhantomData), output),
        (LogSumExp, false) => job.run(&logsumexp::LogSumExp::<f64>(set, PhantomData), output),
        (Min | Max | ArgMin | ArgMax, _) => match x.dtype().size() {
            8 => job.run(&Extreme::<i64>::new(x, least, positions, set), output),
            _ => job.run(&Extreme::<i32>::new(x, least, positions, set), output),
        },
        _ => {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("there is no CPU kernel for {reduction:?}"),
            ));
        }
    }
    Ok(())
}

trait Reducer: Sync {
    /// What is known of each row of a group, from some consecutive columns.
    type Part: Default + Send;
    type Scratch: Default;

    /// Overwrites `part`.
    fn block(
        &self,
        source: &Source<'_>,
        block: &Block,
        buffers: &mut Buffers,
        scratch: &mut Self::Scratch,
        part: &mut Self::Part,
    );
    fn merge(&self, part: &mut Self::Part, later: &Self::Part);
    /// The result of each row, and its type.
    fn finish<'a>(&self, part: &'a mut Self::Part, job: &Job<'_>) -> (DType, &'a [u8]);
}

struct Job<'a> {
    reduction: Reduction,
    source: Source<'a>,
    tiling: Tiling,
    threads: &'a Threads,
}

/// What a thread keeps between tasks.
type Worker<R> = (Buffers, <R as Reducer>::Scratch, <R as Reducer>::Part, <R as Reducer>::Part);

impl Job<'_> {
    fn run<R: Reducer>(&self, reducer: &R, mut output: Output<'_>) {
        let (groups, spans) = (self.tiling.groups(), self.tiling.spans());
        let mut parts = Vec::new();
        parts.resize_with(if spans > 1 { groups * spans } else { 0 }, R::Part::default);
        let mut slots = parts.iter_mut();
        let mut target = output.target();
        let mut target_of = |group: usize| target.take_rows(self.tiling.rows(group).len());
        // A group with a single span is finished by its task.
        let tasks = (0..groups * spans)
            .map(|task| (task / spans, task % spans, slots.next(), (spans == 1).then(|| target_of(task))));
        self.threads.for_each(
            tasks,
            Worker::<R>::default,
            |(buffers, scratch, own, next), (group, span, slot, target)| {
                let part = slot.unwrap_or(own);
                for (index, block) in self.tiling.blocks(group, span..span + 1).enumerate() {
                    reducer.block(
                        &self.source,
                        &block,
                        buffers,
                        scratch,
                        if index == 0 { part } else { next },
                    );
                    if index > 0 {
                        reducer.merge(part, next);
                    }
                }
                if let Some(mut target) = target {
                    let (work, results) = reducer.finish(part, self);
                    target.write(work, true, results, buffers);
                }
            },
        );

        let mut buffers = Buffers::default();
        for (group, parts) in parts.chunks_mut(spans).enumerate() {
            for gap in (0..spans.next_power_of_two().ilog2()).map(|level| 1 << level) {
                for pair in parts.chunks_mut(2 * gap).filter(|pair| pair.len() > gap) {
                    let (first, second) = pair.split_at_mut(gap);
                    reducer.merge(&mut first[0], &second[0]);
                }
            }
            let (work, results) = reducer.finish(&mut parts[0], self);
            target_of(group).write(work, true, results, &mut buffers);
        }
    }
}
