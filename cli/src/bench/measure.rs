//! How a call is timed.

use std::time::Instant;

use anyhow::{Result, ensure};
use ogive_core::{Array, Backend, Memory, Typed};

use crate::timer::median;

/// The seconds spent on calls that are each waited for, and on queued ones.
const WAITED_SECONDS: f64 = 0.2;
const QUEUED_SECONDS: f64 = 0.05;
const LEAST_CALLS: usize = 3;
const LONGEST_QUEUE: usize = 20;

/// Times are in seconds.
#[derive(Clone, Copy)]
pub struct Timing {
    /// Of the inputs and outputs.
    pub bytes: usize,
    /// The warm-up, which compiles.
    pub first: f64,
    /// Of calls that are each waited for.
    pub median: f64,
    /// For each call of several that share one wait.
    pub queued: Option<f64>,
}

/// Times `call`, which reads `inputs` and returns its outputs.
pub fn measure<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    inputs: &[Array<M>],
    queues: bool,
    mut call: impl FnMut() -> Result<Vec<Array<M>>>,
) -> Result<Timing> {
    // Drawing the inputs must not count towards the first call.
    check(backend, inputs)?;
    backend.synchronize()?;
    let mut batch = |calls: usize| -> Result<_> {
        let start = Instant::now();
        for _ in 1..calls {
            call()?;
        }
        let outputs = call()?;
        backend.synchronize()?;
        Ok((start.elapsed().as_secs_f64() / calls as f64, outputs))
    };
    let (first, outputs) = batch(1)?;
    check(backend, &outputs)?;
    let bytes = inputs.iter().chain(&outputs).map(|array| array.len() * array.dtype().size()).sum();
    drop(outputs);

    let mut repeat = |calls, least, seconds| -> Result<_> {
        let (start, mut times) = (Instant::now(), Vec::new());
        loop {
            let (time, outputs) = batch(calls)?;
            times.push(time);
            if times.len() >= least && start.elapsed().as_secs_f64() >= seconds {
                check(backend, &outputs)?;
                return Ok(median(times).expect("there is a time"));
            }
        }
    };
    let median = repeat(1, LEAST_CALLS, WAITED_SECONDS)?;
    let queue = ((WAITED_SECONDS / median) as usize).clamp(2, LONGEST_QUEUE);
    let queued = queues.then(|| repeat(queue, 1, QUEUED_SECONDS)).transpose()?;
    Ok(Timing { bytes, first, median, queued })
}

/// Reads the first element of each array. Only a read reports a kernel that could not run, which would look very fast.
pub fn check<M: Memory>(backend: &dyn Backend<Memory = M>, arrays: &[Array<M>]) -> Result<()> {
    for array in arrays {
        let first = backend.download(&array.view().with(|layout| layout.with_axes(&[])))?.view().get(0);
        ensure!(first.is_finite(), "an array of shape {:?} starts with {first}", array.shape());
    }
    Ok(())
}
