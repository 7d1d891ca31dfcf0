//! Ogive's CPU backend: SIMD and threads, in pure Rust.
//!
//! The instruction set is chosen at run time. Work is cut into pieces by its size alone, so results do not
//! depend on the number of threads.

mod access;
mod attempt;
mod cholesky;
mod float_mode;
mod glm;
mod lanes;
mod machine;
mod map;
mod matmul;
mod moments;
mod sample;
mod simd;
mod small;
mod stats;
mod sum;
mod threads;
mod triangular;
mod windows;

use ogive_core::op::Split;
use ogive_core::stats::Side;
use ogive_core::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob};
use ogive_core::{Array, Backend, DType, GlmJob, Host, Program, Result, RowJob, Typed, View, contract};
use ogive_core::{LongRowJob, MomentJob, SummaryGradients};

use attempt::attempt;
pub use glm::PreparedGlm;
use lanes::with_float;
pub use simd::InstructionSet;
use threads::Threads;
#[doc(hidden)]
pub use threads::thread_failure;

/// The processor, as a [`Backend`]. It borrows its inputs, so [`View::from_slice`] needs no upload.
///
/// A kernel that is called against its contract fails, and its outputs can then no longer be read.
#[derive(Clone, Debug)]
pub struct Cpu {
    instruction_set: InstructionSet,
    threads: Threads,
}

impl Cpu {
    /// The best instruction set, on Rayon's current thread pool.
    ///
    /// If the system cannot start that pool, calls run on the calling thread, and [`device`](Backend::device) says why.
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
        format!(
            "{} with {}, threads: {}",
            std::env::consts::ARCH,
            machine::describe(self.instruction_set),
            self.threads.describe()
        )
    }

    fn supports(&self, _: DType) -> bool {
        true
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        access::allocate(dtype, shape)
    }

    fn upload(&self, array: &View<'_>) -> Result<Array> {
        self.download(array)
    }

    fn download(&self, array: &View<'_>) -> Result<Array> {
        contract::copy(array)?;
        array.to_array()
    }

    fn map(&self, program: &'static Program, inputs: &[View<'_>], outputs: &mut [Array]) -> Result<()> {
        attempt(|| {
            contract::map(program, inputs, outputs)?;
            with_float!(program.dtype(), F => map::run::<F>(self, program, None, inputs, outputs))
        })
        .or_empty(outputs)
    }

    fn split_counts(&self, counts: &View<'_>, limit: u64) -> Result<Split> {
        contract::copy(counts)?;
        Ok(if map::counts::reach(self, counts, limit) { Split::OnHost } else { Split::Needless })
    }

    fn glm(
        &self,
        job: &GlmJob<'_, Host>,
        outputs: &mut [Array],
        mut d_beta: Option<&mut Array>,
    ) -> Result<()> {
        attempt(|| {
            contract::glm(job, outputs, d_beta.as_deref())?;
            let job = &job.as_rows();
            with_float!(job.program.dtype(), F => glm::run::<F>(self, job, outputs, d_beta.as_deref_mut()));
            Ok(())
        })
        .or_empty(outputs.iter_mut().chain(d_beta))
    }

    fn rows(
        &self,
        job: &RowJob<'_, Host>,
        outputs: &mut [Array],
        mut d_beta: Option<&mut Array>,
    ) -> Result<bool> {
        attempt(|| {
            contract::rows(job, outputs, d_beta.as_deref())?;
            with_float!(job.program.dtype(), F => glm::run::<F>(self, job, outputs, d_beta.as_deref_mut()));
            Ok(())
        })
        .or_empty(outputs.iter_mut().chain(d_beta))?;
        Ok(true)
    }

    fn has_long_rows(&self) -> bool {
        true
    }

    fn long_rows(
        &self,
        job: &LongRowJob<'_, Host>,
        outputs: &mut [Array],
        gradients: &mut SummaryGradients<Host>,
    ) -> Result<()> {
        attempt(|| {
            contract::long_rows(job, outputs, gradients)?;
            with_float!(job.program.dtype(), F => glm::long_rows::<F>(self, job, outputs, gradients));
            Ok(())
        })
        .or_empty(
            outputs
                .iter_mut()
                .chain(&mut gradients.each)
                .chain(&mut gradients.total)
                .chain(&mut gradients.outer),
        )
    }

    fn gather(&self, table: &View<'_>, positions: &View<'_>, windows: &mut Array) -> Result<bool> {
        attempt(|| {
            contract::gather(table, positions, windows)?;
            with_float!(table.dtype(), F => windows::gather::<F>(self, table, positions, windows));
            Ok(())
        })
        .or_empty([windows])?;
        Ok(true)
    }

    fn scatter_add(&self, windows: &View<'_>, positions: &View<'_>, table: &mut Array) -> Result<bool> {
        attempt(|| {
            contract::scatter_add(windows, positions, table)?;
            with_float!(windows.dtype(), F => windows::scatter_add::<F>(self, windows, positions, table));
            Ok(())
        })
        .or_empty([table])?;
        Ok(true)
    }

    fn has_moments(&self) -> bool {
        true
    }

    fn moments(&self, job: &MomentJob<'_, Host>) -> Result<Option<Vec<f64>>> {
        contract::moments(job)?;
        Ok(Some(float_mode::standard(|| with_float!(job.program.dtype(), F => moments::run::<F>(self, job)))))
    }

    fn share(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        float_mode::standard(|| self.threads.for_each(0..count, || (), |(), index| task(index)));
    }

    fn matmul(&self, a: &View<'_>, b: &View<'_>, product: &mut Array) -> Result<()> {
        attempt(|| {
            contract::matmul(a, b, product)?;
            with_float!(a.dtype(), F => matmul::run::<F>(self, a, b, product));
            Ok(())
        })
        .or_empty([product])
    }

    fn solve_triangular(
        &self,
        lower: &View<'_>,
        transposed: bool,
        b: &View<'_>,
        solution: &mut Array,
    ) -> Result<()> {
        attempt(|| {
            contract::solve_triangular(lower, b, solution)?;
            with_float!(b.dtype(), F => if !small::solve::<F>(self, lower, transposed, b, solution) {
                triangular::solve::<F>(self, lower, transposed, b, solution);
            });
            Ok(())
        })
        .or_empty([solution])
    }

    fn cholesky(&self, a: &View<'_>, lower: &mut Array) -> Result<()> {
        attempt(|| {
            contract::cholesky(a, lower)?;
            with_float!(a.dtype(), F => cholesky::run::<F>(self, a, lower));
            Ok(())
        })
        .or_empty([lower])
    }

    fn random(&self, key: &View<'_>, uniforms: &mut Array) -> Result<()> {
        attempt(|| {
            contract::random(key, uniforms)?;
            with_float!(uniforms.dtype(), F => sample::random::<F>(self, key, uniforms));
            Ok(())
        })
        .or_empty([uniforms])
    }

    fn map_random(
        &self,
        program: &'static Program,
        key: &View<'_>,
        inputs: &[View<'_>],
        outputs: &mut [Array],
    ) -> Result<bool> {
        attempt(|| {
            contract::map_random(program, key, inputs, outputs)?;
            let generator =
                sample::Generator::new(key, program.inputs() - inputs.len(), self.instruction_set);
            with_float!(program.dtype(), F => map::run::<F>(self, program, Some(generator), inputs, outputs))
        })
        .or_empty(outputs)?;
        Ok(true)
    }

    fn join_counts(&self, high: &View<'_>, low: &View<'_>, counts: &mut Array) -> Result<()> {
        attempt(|| {
            contract::join_counts(high, low, counts)?;
            with_float!(high.dtype(), F => sample::join_counts::<F>(self, [high, low], counts));
            Ok(())
        })
        .or_empty([counts])
    }

    fn reduce(&self, reduction: Reduction, x: &View<'_>, axes: &[usize], output: &mut Array) -> Result<()> {
        attempt(|| stats::reduce(self, reduction, x, axes, output)).or_empty([output])
    }

    fn cumsum(&self, x: &View<'_>, axis: usize, reverse: bool, output: &mut Array) -> Result<()> {
        attempt(|| stats::cumsum(self, x, axis, reverse, output)).or_empty([output])
    }

    fn sort(
        &self,
        x: &View<'_>,
        axis: usize,
        descending: bool,
        mut values: Option<&mut Array>,
        mut indices: Option<&mut Array>,
    ) -> Result<()> {
        attempt(|| stats::sort(self, x, axis, descending, values.as_deref_mut(), indices.as_deref_mut()))
            .or_empty(values.into_iter().chain(indices))
    }

    fn select(&self, job: &SelectJob<'_, Host>, picks: &mut Picks<Host>) -> Result<()> {
        attempt(|| stats::select(self, job, picks))
            .or_empty([&mut picks.values].into_iter().chain(&mut picks.positions).chain(&mut picks.weights))
    }

    fn search(&self, sorted: &View<'_>, values: &View<'_>, side: Side, positions: &mut Array) -> Result<()> {
        attempt(|| stats::search(self, sorted, values, side, positions)).or_empty([positions])
    }

    fn scatter(&self, job: &ScatterJob<'_, Host>, output: &mut Array) -> Result<()> {
        attempt(|| stats::scatter(self, job, output)).or_empty([output])
    }
}
