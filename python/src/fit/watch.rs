//! Follows a fit from the thread that Python called on, which alone can run signal handlers.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::{thread, time::Duration};

use ogive_core::Result;
use ogive_core::fit::{Model, Progress};
use pyo3::prelude::*;

use crate::error::guarded;

const TICK: Duration = Duration::from_millis(100);
/// As on a main thread, since tracing a formula nests deeply.
const STACK: usize = 8 << 20;

pub struct Watch {
    /// Takes the number of finished responses, and that of passes.
    report: Option<Py<PyAny>>,
    counts: Arc<Mutex<(usize, usize)>>,
    stop: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(report: Option<Py<PyAny>>) -> Self {
        Self { report, counts: Arc::default(), stop: Arc::default() }
    }

    /// The model, made to tell this watch of its progress and to stop at its word.
    pub fn follow(&self, model: Model) -> Model {
        let counts = self.counts.clone();
        model.stop_on(self.stop.clone()).progress(move |Progress { finished, passes, .. }| {
            // The reports of several threads can overtake each other.
            let mut counts = counts.lock().unwrap_or_else(PoisonError::into_inner);
            *counts = (counts.0.max(finished), counts.1.max(passes));
        })
    }

    /// Runs any signal handlers, and tells Python how far the fit has come.
    pub fn report(&self, py: Python<'_>) -> PyResult<()> {
        py.check_signals()?;
        let counts = *self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        self.report.as_ref().map_or(Ok(()), |report| report.call1(py, counts).map(drop))
    }

    /// Runs `work` on another thread, and reports meanwhile. An exception stops it. That thread never outlives the call.
    pub fn run<T: Send>(&self, py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
        py.detach(|| {
            thread::scope(|scope| {
                let (running, ended) = channel::<()>();
                let builder = thread::Builder::new().name("ogive-fit".into()).stack_size(STACK);
                let worker = builder.spawn_scoped(scope, move || {
                    let _running = running;
                    guarded(work)
                })?;
                let mut reported = Ok(());
                while reported.is_ok() && ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    reported = Python::attach(|py| self.report(py));
                }
                self.stop.store(reported.is_err(), Relaxed);
                reported.and(worker.join().expect("its panics are caught"))
            })
        })
    }
}
