//! The same inputs give the same bits: on a second run, on a twin, and from many threads at once.

use ogive_core::{Backend, DType, Memory};

use super::glm::Model;
use super::{named, sums};
use crate::Stop;
use crate::cases::{Call, Random, Results};
use crate::check::{Check, Settings};

const DENSITY: &str = "neg_binomial_2_log_lpmf";
const GLM: &str = "neg_binomial_2_log_glm_lpmf";
const CALLERS: usize = 6;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    for (op, &dtype) in
        [DENSITY, GLM].into_iter().flat_map(|op| settings.floats().iter().map(move |d| (op, d)))
    {
        checks.push(Check::new(op, "same bits", dtype, move |context, _| {
            // Long enough to be shared out, where there are threads to compare.
            let rows = if settings.quick && context.twins.is_empty() { 30 } else { 1500 };
            for call in calls(op, dtype, rows, &mut Random::new())? {
                let first = call.run(context.bare)?;
                [context.backend]
                    .iter()
                    .chain(context.twins)
                    .try_for_each(|&other| same(other, &call, &first))?;
            }
            Ok(())
        }));
        checks.push(Check::new(op, "many callers", dtype, move |context, _| {
            at_once(context.bare, op, dtype, if settings.quick { 3 } else { 200 })
        }));
    }
    checks
}

/// Calls of about `100 rows` terms, with sums of every kind.
fn calls(op: &str, dtype: DType, rows: usize, random: &mut Random) -> Result<[Call; 2], Stop> {
    let (len, full) = (rows * 101, [rows, 101]);
    let calls = match Model::of(named(op)) {
        None => [
            sums::drawn(op, dtype, [&full, &full, &[]], random).summed(&[]),
            sums::drawn(op, dtype, [&full, &[rows, 1], &[101]], random).summed(&[0]),
        ],
        Some(model) => {
            let mut drawn = |x: &[usize], beta: &[usize], y: &[usize]| {
                let call = model.drawn(
                    dtype,
                    [x, beta],
                    |name| if name == "y" { y.into() } else { Vec::new() },
                    random,
                )?;
                // Rounded products, whose order matters.
                let call = call.with("beta", random.numbers(dtype, beta, -0.5, 0.5));
                Ok::<_, Stop>(call.summed(&[]))
            };
            [drawn(&[len, 3], &[3], &[len])?, drawn(&[rows, 9], &[9, 101], &full)?]
        }
    };
    Ok(calls.map(|mut call| {
        call.options.wanted = call.op.parameters();
        call
    }))
}

fn same<M: Memory>(backend: &dyn Backend<Memory = M>, call: &Call, first: &Results) -> Result<(), Stop> {
    for (index, pair) in first.iter().zip(call.run(backend)?).enumerate() {
        if let (Some(first), Some(second)) = pair
            && let Some(at) = first.first_difference(&second)
        {
            let (name, first, second) = (call.output(index), first.values[at], second.values[at]);
            let device = backend.device();
            return Err(Stop::Failed(format!(
                "{name}[{at}] was {first:?}, then {second:?} on {device}, in {call}"
            )));
        }
    }
    Ok(())
}

/// Each thread has inputs of its own, so that any memory they share shows.
fn at_once<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    op: &str,
    dtype: DType,
    rows: usize,
) -> Result<(), Stop> {
    let (random, mut work) = (&mut Random::new(), Vec::new());
    for extra in 0..CALLERS / 2 {
        for call in calls(op, dtype, rows + extra, random)? {
            work.push((call.run(backend)?, call));
        }
    }
    let start = &std::sync::Barrier::new(work.len());
    std::thread::scope(|scope| {
        let threads = work.iter().map(|(first, call)| {
            scope.spawn(move || {
                start.wait();
                (0..4).try_for_each(|_| same(backend, call, first))
            })
        });
        let threads: Vec<_> = threads.collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
