//! Ogive's CPU backend: SIMD and threads, in pure Rust.
//!
//! The instruction set is chosen at run time. Work is cut into pieces by its size alone, so results do not
//! depend on the number of threads.

mod map;
mod output;
mod simd;
mod threads;

use ogive_core::{Array, Backend, DType, GlmJob, Host, Program, Result, View};

pub use simd::InstructionSet;
use threads::Threads;

/// The processor, as a [`Backend`]. It borrows its inputs, so [`View::from_slice`] needs no upload.
#[derive(Clone, Debug)]
pub struct Cpu {
    instruction_set: InstructionSet,
    threads: Threads,
}

impl Cpu {
    /// The best instruction set, on Rayon's current thread pool.
    pub fn new() -> Self {
        Self { instruction_set: InstructionSet::best(), threads: Threads::Shared }
    }

    /// The best instruction set, on the calling thread alone.
    pub fn serial() -> Self {
        Self { threads: Threads::One, ..Self::new() }
    }

    /// The best instruction set, on a pool of its own with this many threads.
    pub fn with_threads(count: usize) -> Result<Self> {
        Ok(Self { threads: Threads::own(count)?, ..Self::new() })
    }

    /// The same threads with another of [`InstructionSet::available`].
    #[must_use]
    pub fn using(self, instruction_set: InstructionSet) -> Self {
        Self { instruction_set, ..self }
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

impl Backend for Cpu {
    type Memory = Host;

    fn name(&self) -> &str {
        "cpu"
    }

    fn device(&self) -> String {
        format!("{} with {}, threads: {}", std::env::consts::ARCH, self.instruction_set, self.threads.count())
    }

    fn supports(&self, _: DType) -> bool {
        true
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        output::allocate(dtype, shape)
    }

    fn upload(&self, array: &View<'_>) -> Result<Array> {
        array.to_array()
    }

    fn download(&self, array: &View<'_>) -> Result<Array> {
        array.to_array()
    }

    fn map(&self, program: &'static Program, inputs: &[View<'_>], outputs: &mut [Array]) -> Result<()> {
        map::run(self, program, inputs, outputs)
    }

    fn glm(
        &self,
        _job: &GlmJob<'_, Host>,
        _outputs: &mut [Array],
        _d_beta: Option<&mut Array>,
    ) -> Result<()> {
        Err(ogive_core::Error::new(ogive_core::ErrorKind::Unsupported, "no GLM kernel"))
    }

    fn matmul(&self, _a: &View<'_>, _b: &View<'_>, _product: &mut Array) -> Result<()> {
        Err(ogive_core::Error::new(ogive_core::ErrorKind::Unsupported, "no matrix product"))
    }

    fn solve_triangular(
        &self,
        _lower: &View<'_>,
        _transposed: bool,
        _b: &View<'_>,
        _solution: &mut Array,
    ) -> Result<()> {
        Err(ogive_core::Error::new(ogive_core::ErrorKind::Unsupported, "no triangular solve"))
    }
}
