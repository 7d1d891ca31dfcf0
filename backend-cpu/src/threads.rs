//! Shares tasks out among threads.

use std::sync::{Arc, Mutex, PoisonError};

use ogive_core::{Error, ErrorKind, Result};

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
            _ => match rayon::ThreadPoolBuilder::new().num_threads(count).build() {
                Ok(pool) => Ok(Self::Own(pool.into())),
                Err(error) => {
                    Err(Error::new(ErrorKind::Device, format_args!("cannot start {count} threads: {error}")))
                }
            },
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::One => 1,
            Self::Shared => rayon::current_num_threads(),
            Self::Own(pool) => pool.current_num_threads(),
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
            (1..workers).for_each(|_| scope.spawn(|_| work()));
            work();
        };
        match self {
            Self::Shared if workers > 1 => rayon::in_place_scope(start),
            Self::Own(pool) if workers > 1 => pool.in_place_scope(start),
            _ => work(),
        }
    }
}
