//! Shares tasks out among threads.

use std::error::Error as _;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{hint::black_box, io, thread};

use ogive_core::{Error, ErrorKind, Result};
use rayon::{ThreadBuilder, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::float_mode;

/// The address space that must be free for one more thread to start. One that runs out while starting aborts the process.
const HEADROOM: usize = 64 << 20;

/// Why Rayon's global pool could not start. It is set when a call first has work to share.
static FAILURE: OnceLock<Option<String>> = OnceLock::new();

/// Why calls have run on the calling thread alone, though they had work to share, if any has.
#[doc(hidden)]
pub fn thread_failure() -> Option<&'static str> {
    FAILURE.get()?.as_deref()
}

/// Whether Rayon has a current pool. Left to start its global one by itself, it panics if it cannot.
fn has_shared_pool() -> bool {
    let start = || {
        let error = start_pool(|spawn| ThreadPoolBuilder::new().spawn_handler(spawn).build_global()).err()?;
        // The error has no source if the pool was already running.
        Some(format!("cannot start Rayon's threads: {}", error.source()?))
    };
    rayon::current_thread_index().is_some() || FAILURE.get_or_init(start).is_none()
}

/// Builds a pool with a function that spawns its threads. If that fails, they have given back their memory on return.
fn start_pool<P>(
    build: impl FnOnce(
        &mut dyn FnMut(ThreadBuilder) -> io::Result<()>,
    ) -> std::result::Result<P, ThreadPoolBuildError>,
) -> std::result::Result<P, ThreadPoolBuildError> {
    let mut started = Vec::new();
    let pool = build(&mut |worker| {
        black_box(&mut Vec::<u8>::new())
            .try_reserve_exact(HEADROOM)
            .map_err(|_| io::ErrorKind::OutOfMemory)?;
        started.push(thread::Builder::new().spawn(|| worker.run())?);
        Ok(())
    });
    if pool.is_err() {
        started.into_iter().for_each(|thread| drop(thread.join()));
    }
    pool
}

/// The number of tasks for `len` items, with at most `most` in each.
///
/// A small number is rounded up to a power of two: three equal tasks take two threads as long as four do.
pub(crate) fn task_count(len: usize, most: usize) -> usize {
    let count = len.div_ceil(most);
    if count < 16 { count.next_power_of_two().min(len.max(1)) } else { count }
}

#[derive(Clone, Debug)]
pub(crate) enum Threads {
    One,
    Shared,
    Own(Arc<rayon::ThreadPool>),
}

impl Threads {
    pub fn own(count: usize) -> Result<Self> {
        match count {
            0 => Err(Error::new(ErrorKind::Argument, "the number of threads must be at least 1")),
            1 => Ok(Self::One),
            _ => match start_pool(|spawn| {
                ThreadPoolBuilder::new().num_threads(count).spawn_handler(spawn).build()
            }) {
                Ok(pool) => Ok(Self::Own(pool.into())),
                Err(error) => {
                    Err(Error::new(ErrorKind::Device, format_args!("cannot start {count} threads: {error}")))
                }
            },
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Shared if has_shared_pool() => rayon::current_num_threads(),
            Self::One | Self::Shared => 1,
            Self::Own(pool) => pool.current_num_threads(),
        }
    }

    /// The count, and why it is 1 if threads were wanted but could not start.
    pub fn describe(&self) -> String {
        match (self, self.count(), thread_failure()) {
            (Self::Shared, 1, Some(failure)) => format!("1 ({failure})"),
            (_, count, _) => count.to_string(),
        }
    }

    /// Runs `body` on every task, in no fixed order, with one `state()` for each thread that takes part.
    ///
    /// The calling thread works too. A single task wakes no other and allocates nothing.
    pub fn for_each<T, S>(
        &self,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        state: impl Fn() -> S + Sync,
        body: impl Fn(&mut S, T) + Sync,
    ) {
        let workers = if tasks.len() > 1 { self.count().min(tasks.len()) } else { 1 };
        let tasks = Mutex::new(tasks);
        let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
        self.together(workers, &|| {
            let mut own = None;
            while let Some(task) = next() {
                body(own.get_or_insert_with(&state), task);
            }
        });
    }

    /// Like [`for_each`](Self::for_each), on `state` itself if there is one thread, else on copies of it.
    pub fn for_each_with<T, S: Clone + Sync>(
        &self,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        state: &mut S,
        body: impl Fn(&mut S, T) + Sync,
    ) {
        if tasks.len() > 1 && self.count() > 1 {
            self.for_each(tasks, || state.clone(), body);
        } else {
            tasks.for_each(|task| body(state, task));
        }
    }

    fn together<'a>(&self, workers: usize, work: &'a (dyn Fn() + Sync)) {
        let start = |scope: &rayon::Scope<'a>| {
            (1..workers).for_each(|_| scope.spawn(move |_| float_mode::standard(work)));
            work();
        };
        match self {
            Self::Shared if workers > 1 => rayon::in_place_scope(start),
            Self::Own(pool) if workers > 1 => pool.in_place_scope(start),
            _ => work(),
        }
    }
}
