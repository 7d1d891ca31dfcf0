//! A backend that hands another's kernels poisoned, oversized outputs, and inspects them afterwards.

use ogive_core::op::Split;
use ogive_core::stats::Side;
use ogive_core::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob};
use ogive_core::{
    Array, Backend, DType, Error, ErrorKind, GlmJob, Layout, Memory, Program, Result, RowJob, Typed, View,
};
use ogive_core::{LongRowJob, SummaryGradients};

/// Elements past the end of each output: more than the widest vector or workgroup.
const MARGIN: usize = 1031;

/// A word of poison for a type. In each float type it is a NaN that arithmetic does not make.
fn poison(dtype: DType) -> u64 {
    match dtype.size() {
        8 => 0xFFF5_A5A5_A5A5_A5A5,
        4 => 0xFFA5_A5A5_FFA5_A5A5,
        _ => 0xFFA5_FFA5_FFA5_FFA5,
    }
}

pub(crate) struct Fence<'a, M> {
    pub backend: &'a dyn Backend<Memory = M>,
    /// Changes each output before a kernel gets it.
    pub spoil: Option<&'a Spoil<'a, M>>,
}

type Spoil<'a, M> = dyn Fn(Array<M>) -> Result<Array<M>> + Sync + 'a;

impl<M: Memory> Fence<'_, M> {
    fn inspect<'a>(&self, kernel: &str, outputs: impl IntoIterator<Item = &'a Array<M>>) -> Result<()> {
        let fault = |what: String| Err(Error::new(ErrorKind::Device, format!("the {kernel} kernel {what}")));
        for (number, output) in outputs.into_iter().enumerate() {
            let (dtype, len, shape) = (output.dtype(), output.len(), output.shape());
            // An output that was uploaded, not allocated, has no margin.
            let Ok(whole) =
                View::<M>::new(output.memory().data(), dtype, Layout::contiguous(&[len + MARGIN]))
            else {
                continue;
            };
            let whole = self.backend.download(&whole)?;
            let (bytes, word) = (whole.view().data(), poison(dtype).to_ne_bytes());
            let end = len * dtype.size();
            if let Some(byte) = (end..end + MARGIN * dtype.size()).find(|&byte| bytes[byte] != word[byte % 8])
            {
                let element = byte / dtype.size();
                return fault(format!("wrote element {element}, past output {number} of shape {shape:?}"));
            }
            // In a narrower type the poison may be a right answer.
            let words = |dtype| View::new(bytes, dtype, Layout::contiguous(&[len]));
            let unwritten = match dtype.size() {
                8 => first(&words(DType::U64)?.storage()[..len], poison(dtype)),
                4 => first(&words(DType::U32)?.storage()[..len], poison(dtype) as u32),
                _ => None,
            };
            if let Some(element) = unwritten {
                return fault(format!(
                    "did not write element {element} of output {number} of shape {shape:?}"
                ));
            }
        }
        Ok(())
    }
}

fn first<T: PartialEq + Copy>(words: &[T], word: T) -> Option<usize> {
    words.iter().position(|&other| other == word)
}

// A method left to its default would turn the wrapped backend's kernel into a skipped check.
#[warn(clippy::missing_trait_methods)]
impl<M: Memory> Backend for Fence<'_, M> {
    type Memory = M;

    fn name(&self) -> &str {
        self.backend.name()
    }

    fn device(&self) -> String {
        self.backend.device()
    }

    fn supports(&self, dtype: DType) -> bool {
        self.backend.supports(dtype)
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array<M>> {
        // The backend's own refusals come first.
        let len = self.backend.allocate(dtype, shape)?.len() + MARGIN;
        let words = vec![poison(dtype); (len * dtype.size()).div_ceil(8)];
        let poisoned = View::new(View::from(&words[..]).data(), dtype, Layout::contiguous(&[len]))?;
        let array = Array::new(self.backend.upload(&poisoned)?.into_memory(), dtype, shape);
        self.spoil.unwrap_or(&Ok)(array)
    }

    fn upload(&self, array: &View<'_>) -> Result<Array<M>> {
        self.backend.upload(array)
    }

    fn download(&self, array: &View<'_, M>) -> Result<Array> {
        self.backend.download(array)
    }

    fn synchronize(&self) -> Result<()> {
        self.backend.synchronize()
    }

    fn map(&self, program: &'static Program, inputs: &[View<'_, M>], outputs: &mut [Array<M>]) -> Result<()> {
        self.backend.map(program, inputs, outputs)?;
        self.inspect("map", &*outputs)
    }

    fn split_counts(&self, counts: &View<'_, M>, limit: u64) -> Result<Split> {
        self.backend.split_counts(counts, limit)
    }

    fn glm(
        &self,
        job: &GlmJob<'_, M>,
        outputs: &mut [Array<M>],
        mut d_beta: Option<&mut Array<M>>,
    ) -> Result<()> {
        self.backend.glm(job, outputs, d_beta.as_deref_mut())?;
        self.inspect("glm", outputs.iter().chain(d_beta.as_deref()))
    }

    fn rows(
        &self,
        job: &RowJob<'_, M>,
        outputs: &mut [Array<M>],
        mut d_beta: Option<&mut Array<M>>,
    ) -> Result<bool> {
        let ran = self.backend.rows(job, outputs, d_beta.as_deref_mut())?;
        self.inspect("rows", outputs.iter().chain(d_beta.as_deref()).filter(|_| ran)).map(|()| ran)
    }

    fn has_long_rows(&self) -> bool {
        self.backend.has_long_rows()
    }

    fn long_rows(
        &self,
        job: &LongRowJob<'_, M>,
        outputs: &mut [Array<M>],
        gradients: &mut SummaryGradients<M>,
    ) -> Result<()> {
        self.backend.long_rows(job, outputs, gradients)?;
        let gradients = [&gradients.each, &gradients.total, &gradients.outer].into_iter().flatten();
        self.inspect("long_rows", outputs.iter().chain(gradients))
    }

    fn gather(&self, table: &View<'_, M>, positions: &View<'_, M>, windows: &mut Array<M>) -> Result<bool> {
        let ran = self.backend.gather(table, positions, windows)?;
        self.inspect("gather", ran.then_some(&*windows)).map(|()| ran)
    }

    fn scatter_add(
        &self,
        windows: &View<'_, M>,
        positions: &View<'_, M>,
        table: &mut Array<M>,
    ) -> Result<bool> {
        let ran = self.backend.scatter_add(windows, positions, table)?;
        self.inspect("scatter_add", ran.then_some(&*table)).map(|()| ran)
    }

    fn has_moments(&self) -> bool {
        false
    }

    /// A kernel that takes every job is hidden, so that the composed sums are checked too.
    fn moments(&self, job: &ogive_core::MomentJob<'_, M>) -> Result<Option<Vec<f64>>> {
        if self.backend.has_moments() { Ok(None) } else { self.backend.moments(job) }
    }

    fn share(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        self.backend.share(count, task);
    }

    fn matmul(&self, a: &View<'_, M>, b: &View<'_, M>, product: &mut Array<M>) -> Result<()> {
        self.backend.matmul(a, b, product)?;
        self.inspect("matmul", [&*product])
    }

    fn solve_triangular(
        &self,
        lower: &View<'_, M>,
        transposed: bool,
        b: &View<'_, M>,
        solution: &mut Array<M>,
    ) -> Result<()> {
        self.backend.solve_triangular(lower, transposed, b, solution)?;
        self.inspect("solve_triangular", [&*solution])
    }

    fn cholesky(&self, a: &View<'_, M>, lower: &mut Array<M>) -> Result<()> {
        self.backend.cholesky(a, lower)?;
        self.inspect("cholesky", [&*lower])
    }

    fn random(&self, key: &View<'_, M>, uniforms: &mut Array<M>) -> Result<()> {
        self.backend.random(key, uniforms)?;
        self.inspect("random", [&*uniforms])
    }

    fn map_random(
        &self,
        program: &'static Program,
        key: &View<'_, M>,
        inputs: &[View<'_, M>],
        outputs: &mut [Array<M>],
    ) -> Result<bool> {
        let ran = self.backend.map_random(program, key, inputs, outputs)?;
        self.inspect("map_random", outputs.iter().filter(|_| ran)).map(|()| ran)
    }

    fn join_counts(&self, high: &View<'_, M>, low: &View<'_, M>, counts: &mut Array<M>) -> Result<()> {
        self.backend.join_counts(high, low, counts)?;
        self.inspect("join_counts", [&*counts])
    }

    fn reduce(
        &self,
        reduction: Reduction,
        x: &View<'_, M>,
        axes: &[usize],
        output: &mut Array<M>,
    ) -> Result<()> {
        self.backend.reduce(reduction, x, axes, output)?;
        self.inspect("reduce", [&*output])
    }

    fn cumsum(&self, x: &View<'_, M>, axis: usize, reverse: bool, output: &mut Array<M>) -> Result<()> {
        self.backend.cumsum(x, axis, reverse, output)?;
        self.inspect("cumsum", [&*output])
    }

    fn sort(
        &self,
        x: &View<'_, M>,
        axis: usize,
        descending: bool,
        mut values: Option<&mut Array<M>>,
        mut indices: Option<&mut Array<M>>,
    ) -> Result<()> {
        self.backend.sort(x, axis, descending, values.as_deref_mut(), indices.as_deref_mut())?;
        self.inspect("sort", values.as_deref().into_iter().chain(indices.as_deref()))
    }

    fn select(&self, job: &SelectJob<'_, M>, picks: &mut Picks<M>) -> Result<()> {
        self.backend.select(job, picks)?;
        self.inspect("select", [&picks.values].into_iter().chain(&picks.positions).chain(&picks.weights))
    }

    fn search(
        &self,
        sorted: &View<'_, M>,
        values: &View<'_, M>,
        side: Side,
        positions: &mut Array<M>,
    ) -> Result<()> {
        self.backend.search(sorted, values, side, positions)?;
        self.inspect("search", [&*positions])
    }

    fn scatter(&self, job: &ScatterJob<'_, M>, output: &mut Array<M>) -> Result<()> {
        self.backend.scatter(job, output)?;
        self.inspect("scatter", [&*output])
    }
}
