//! `--repeat`, and the median of some times.

use std::{num::NonZeroUsize, time::Instant};

use ogive_core::Result;

use crate::output::Stream;

pub struct Timer {
    repeats: usize,
    seconds: Vec<f64>,
}

impl Timer {
    pub fn new(repeats: Option<NonZeroUsize>) -> Self {
        Self { repeats: repeats.map_or(0, NonZeroUsize::get), seconds: Vec::new() }
    }

    /// Makes a call, which waits for its device, once and then once more for each repeat.
    pub fn run<T>(&mut self, mut call: impl FnMut() -> Result<T>) -> Result<T> {
        let mut result = call()?;
        for _ in 0..self.repeats {
            let start = Instant::now();
            result = call()?;
            self.seconds.push(start.elapsed().as_secs_f64());
        }
        Ok(result)
    }

    /// The last line of the output, if there were repeats.
    pub fn print(self) -> anyhow::Result<()> {
        median(self.seconds)
            .map_or(Ok(()), |seconds| Stream::Out.print(serde_json::json!({ "median_s": seconds })))
    }
}

pub fn median(mut seconds: Vec<f64>) -> Option<f64> {
    seconds.sort_by(f64::total_cmp);
    let count = seconds.len();
    Some((seconds.get(count / 2)? + seconds[(count - 1) / 2]) / 2.0)
}
