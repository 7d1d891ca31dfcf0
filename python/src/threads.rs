//! The process's pool of threads. Rayon's global one could not be replaced after a `fork`, which leaves it with no workers.

use std::sync::{PoisonError, RwLock};
use std::{env, thread};

use ogive_core::Result;
use ogive_cpu::Cpu;
use pyo3::prelude::*;

use crate::error::{guarded, refused};

struct Pool {
    /// As the user has set it.
    count: Option<usize>,
    /// Made on first use.
    cpu: Option<Cpu>,
}

static POOL: RwLock<Pool> = RwLock::new(Pool { count: None, cpu: None });

pub fn cpu() -> Result<Cpu> {
    if let Some(cpu) = &POOL.read().unwrap_or_else(PoisonError::into_inner).cpu {
        return Ok(cpu.clone());
    }
    let cpu = Cpu::with_threads(get_num_threads())?;
    Ok(POOL.write().unwrap_or_else(PoisonError::into_inner).cpu.get_or_insert(cpu).clone())
}

/// The number of threads that a large call uses: by default `RAYON_NUM_THREADS`, or else one for each core.
#[pyfunction]
pub fn get_num_threads() -> usize {
    let set = POOL.read().unwrap_or_else(PoisonError::into_inner).count;
    set.or_else(|| env::var("RAYON_NUM_THREADS").ok()?.parse().ok().filter(|&count| count > 0))
        .unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from))
}

/// Sets the number of threads that a large call uses. Results do not depend on it.
#[pyfunction]
pub fn set_num_threads(count: isize) -> PyResult<()> {
    const MOST: isize = 4096;
    if !(1..=MOST).contains(&count) {
        return Err(refused(format_args!("the number of threads is {count}, but must be from 1 to {MOST}")));
    }
    let (count, cpu) = (count as usize, guarded(|| Cpu::with_threads(count as usize))?);
    *POOL.write().unwrap_or_else(PoisonError::into_inner) = Pool { count: Some(count), cpu: Some(cpu) };
    Ok(())
}

/// For the child of a `fork`. Dropping the pool would signal threads that are not there.
#[pyfunction]
pub fn forget_threads() {
    std::mem::forget(POOL.write().unwrap_or_else(PoisonError::into_inner).cpu.take());
}
