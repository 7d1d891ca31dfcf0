//! The kernels that a backend implements.

use crate::MomentJob;
use crate::stats::Side;
use crate::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob};
use crate::{Array, DType, Memory, Program, Result, View, error::fail};

/// A place to compute: a handful of kernel patterns over one kind of [`Memory`].
///
/// Callers use [`Op`](crate::Op) or [`Statistic`](crate::stats::Statistic), which check shapes and types,
/// allocate the outputs with [`allocate`](Self::allocate), and never pass a kernel an empty array. Every kernel
///
/// - writes each element of its outputs and nothing past them, and changes no input;
/// - gives the same bits for the same inputs, whatever the number of threads;
/// - may return before the device has finished. Only `download` and `synchronize` wait.
///
/// A backend may rely on its callers. Ogive's own do not: they answer a call that breaks a method's contract with an error.
pub trait Backend: Send + Sync {
    /// Where this backend's arrays live.
    type Memory: Memory;

    /// A short name, such as `cpu`.
    fn name(&self) -> &str;

    /// The hardware and driver, for reports.
    fn device(&self) -> String;

    /// Whether arrays of this type can be used.
    fn supports(&self, dtype: DType) -> bool;

    /// An array with unspecified contents, for a kernel to write.
    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array<Self::Memory>>;

    /// Copies from the host.
    fn upload(&self, array: &View<'_>) -> Result<Array<Self::Memory>>;

    /// Copies to the host.
    fn download(&self, array: &View<'_, Self::Memory>) -> Result<Array>;

    /// Waits until the kernels that this thread has queued are finished.
    ///
    /// It fails if the device is lost. A kernel that could not run is reported by the `download` of its output.
    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    /// The map and log density patterns: runs `program` on each element of `inputs`.
    ///
    /// The inputs, at least one, share a shape; a broadcast one has strides of 0. They may have any type, and
    /// are converted to [`Program::dtype`]. Each output has a float type and the same rank, and is **summed**
    /// over the axes on which its length is 1, with an error that does not grow with the number of terms.
    fn map(
        &self,
        program: &'static Program,
        inputs: &[View<'_, Self::Memory>],
        outputs: &mut [Array<Self::Memory>],
    ) -> Result<()>;

    /// How programs get the digits of any `counts` from `limit` up, which converting them to floats would round.
    #[doc(hidden)]
    fn split_counts(&self, counts: &View<'_, Self::Memory>, limit: u64) -> Result<Split> {
        let is_large = self.download(counts)?.view().to_f64().iter().any(|&count| count >= limit as f64);
        Ok(if is_large { Split::OnHost } else { Split::Needless })
    }

    /// The GLM pattern: `map` over N rows, fused with the products by `x`, so that `x` is read once.
    ///
    /// The program's first input is the row of `x` times `beta`, and `job.inputs` are the rest. `outputs`
    /// have the shape `[N]`, or `[1]` for a sum. With `d_beta`, of shape `[K]`, the program has one more
    /// output, the slope, and `d_beta` is the sum of slope times row. A slope of exactly 0 adds nothing,
    /// whatever its row holds.
    fn glm(
        &self,
        job: &GlmJob<'_, Self::Memory>,
        outputs: &mut [Array<Self::Memory>],
        d_beta: Option<&mut Array<Self::Memory>>,
    ) -> Result<()>;

    /// The row pattern: `glm` with a short row of numbers in place of each single one, and perhaps no design.
    ///
    /// The program takes the G products of a row of `x` by `beta`, then the row of each input. It gives the row
    /// of each output, whose shape is `[N, L]`, or `[1, L]` for a sum; then, with `d_beta` of shape `[K, G]`,
    /// the G slopes.
    ///
    /// A backend may return false and do nothing. The op is then composed from the other patterns.
    fn rows(
        &self,
        job: &RowJob<'_, Self::Memory>,
        outputs: &mut [Array<Self::Memory>],
        d_beta: Option<&mut Array<Self::Memory>>,
    ) -> Result<bool> {
        let _ = (job, outputs, d_beta);
        Ok(false)
    }

    /// Whether there is a `long_rows` kernel. Such a backend must also take [`Classes`] in `rows`, and compile long
    /// programs quickly.
    #[doc(hidden)]
    fn has_long_rows(&self) -> bool {
        false
    }

    /// `glm` with a [`Summary`] of each long row in place of the product. The program gives a slope if any gradient
    /// is asked for.
    #[doc(hidden)]
    fn long_rows(
        &self,
        job: &LongRowJob<'_, Self::Memory>,
        outputs: &mut [Array<Self::Memory>],
        gradients: &mut SummaryGradients<Self::Memory>,
    ) -> Result<()> {
        let _ = (job, outputs, gradients);
        fail!(Unsupported, "the {} backend has no kernel for long rows", self.name())
    }

    /// Copies from each row of `table`, `[.., J]`, the W elements that end at its position into `windows`, `[.., W]`.
    ///
    /// A window holds 0 where it reaches past an end of the row, and one that would miss the row ends at position 0.
    /// `positions`, `[..]`, has any type, and the others are both f32 or both f64. A backend may return false, as for `rows`.
    #[doc(hidden)]
    fn gather(
        &self,
        table: &View<'_, Self::Memory>,
        positions: &View<'_, Self::Memory>,
        windows: &mut Array<Self::Memory>,
    ) -> Result<bool> {
        let _ = (table, positions, windows);
        Ok(false)
    }

    /// The backward pass of `gather`. `table` is summed over the leading axes on which its length is 1, as in `map`.
    #[doc(hidden)]
    fn scatter_add(
        &self,
        windows: &View<'_, Self::Memory>,
        positions: &View<'_, Self::Memory>,
        table: &mut Array<Self::Memory>,
    ) -> Result<bool> {
        let _ = (windows, positions, table);
        Ok(false)
    }

    /// Whether `moments` takes every job.
    #[doc(hidden)]
    fn has_moments(&self) -> bool {
        false
    }

    /// The sums over rows that a fit needs, in one pass over the design. Those of one response follow another's.
    ///
    /// Where a backend gives none, they are composed from the other patterns.
    #[doc(hidden)]
    fn moments(&self, job: &MomentJob<'_, Self::Memory>) -> Result<Option<Vec<f64>>> {
        let _ = job;
        Ok(None)
    }

    /// Runs `task` on each number below `count`, on the backend's threads if it has any.
    #[doc(hidden)]
    fn share(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(task);
    }

    /// Multiplies `a`, of shape `[.., M, K]`, by `b`, of shape `[.., K, N]`, into `[.., M, N]`.
    ///
    /// All three have the same leading axes, and are all f32 or all f64. Long sums are as accurate as `map`'s.
    fn matmul(
        &self,
        a: &View<'_, Self::Memory>,
        b: &View<'_, Self::Memory>,
        product: &mut Array<Self::Memory>,
    ) -> Result<()>;

    /// Solves `L z = b`, or `L' z = b` if `transposed`, for each row of `b`, of shape `[.., K]`.
    ///
    /// `lower` has the shape `[.., K, K]` with the same leading axes, and only its lower triangle is read.
    /// All three arrays are f32 or all f64.
    fn solve_triangular(
        &self,
        lower: &View<'_, Self::Memory>,
        transposed: bool,
        b: &View<'_, Self::Memory>,
        solution: &mut Array<Self::Memory>,
    ) -> Result<()>;

    /// The lower triangular `L` with `L L' = a`, and zeros above its diagonal, for each matrix of `a`, of shape `[.., K, K]`.
    ///
    /// Only the lower triangle of `a` is read. The first pivot that is not a finite number above 0 makes the diagonal
    /// NaN from there on, and leaves other matrices alone. Both arrays have one shape, and are f32 or both f64.
    fn cholesky(&self, a: &View<'_, Self::Memory>, lower: &mut Array<Self::Memory>) -> Result<()> {
        let _ = (a, lower);
        fail!(Unsupported, "the {} backend has no cholesky kernel", self.name())
    }

    /// Fills `uniforms`, which is f32 or f64 and has the shape `[S, N]`, with numbers from -1/2 to 1/2 that are never 0.
    ///
    /// `key` is 4 f32s from 0 up to 65536. Their whole parts are the 16-bit digits of a key of Philox4x32-10, the lowest
    /// first. Element `[s, i]` comes from the counter `[i / 2, 0, s, 0]`, where `i / 2` may run on into the second word.
    /// An even `i` takes the first two words that this gives, and an odd one the last two. Let `a` and `b` be their
    /// leading `w` bits, 24 for f32 and 32 for f64. The number is `a / 2^w - 1/2 + (b | 1) / 4^w`, rounded once.
    fn random(&self, key: &View<'_, Self::Memory>, uniforms: &mut Array<Self::Memory>) -> Result<()> {
        let _ = (key, uniforms);
        fail!(Unsupported, "the {} backend has no random kernel", self.name())
    }

    /// `map` for a program whose first inputs are missing: they are the rows that `random` would give. A backend may return
    /// false, as for `rows`.
    #[doc(hidden)]
    fn map_random(
        &self,
        program: &'static Program,
        key: &View<'_, Self::Memory>,
        inputs: &[View<'_, Self::Memory>],
        outputs: &mut [Array<Self::Memory>],
    ) -> Result<bool> {
        let _ = (program, key, inputs, outputs);
        Ok(false)
    }

    /// Converts the whole numbers `high` and `low` to the type of `counts`, i32 or i64, and adds them there.
    ///
    /// All three are contiguous and have one shape. The parts are both f32 or both f64, and they and their sums are in range.
    fn join_counts(
        &self,
        high: &View<'_, Self::Memory>,
        low: &View<'_, Self::Memory>,
        counts: &mut Array<Self::Memory>,
    ) -> Result<()> {
        let _ = (high, low, counts);
        fail!(Unsupported, "the {} backend has no join_counts kernel", self.name())
    }

    /// The reduce pattern: one result for each [row](crate::stats::kernel) of `x`.
    ///
    /// `output` has the shape of `x` with `axes` at length 1. The error of a sum does not grow with the number
    /// of terms, nor that of a variance with the size of the mean.
    fn reduce(
        &self,
        reduction: Reduction,
        x: &View<'_, Self::Memory>,
        axes: &[usize],
        output: &mut Array<Self::Memory>,
    ) -> Result<()> {
        let _ = (reduction, x, axes, output);
        fail!(Unsupported, "the {} backend has no reduce kernel", self.name())
    }

    /// The running sum along `axis`, each element included; with `reverse`, from the far end.
    ///
    /// `output` has the shape of `x`. Its type and accuracy are those of [`Reduction::Sum`].
    fn cumsum(
        &self,
        x: &View<'_, Self::Memory>,
        axis: usize,
        reverse: bool,
        output: &mut Array<Self::Memory>,
    ) -> Result<()> {
        let _ = (x, axis, reverse, output);
        fail!(Unsupported, "the {} backend has no cumsum kernel", self.name())
    }

    /// The sort pattern: the first k elements of a stable sort along `axis`, in [the order](crate::stats).
    ///
    /// At least one output is given. They have the shape of `x` but for the length k of `axis`, which is less
    /// than that of `x` for a top-k. `values` has the type of `x`, and may change the sign of a zero and the
    /// sign or payload of a NaN. `indices` are i32 or i64.
    fn sort(
        &self,
        x: &View<'_, Self::Memory>,
        axis: usize,
        descending: bool,
        values: Option<&mut Array<Self::Memory>>,
        indices: Option<&mut Array<Self::Memory>>,
    ) -> Result<()> {
        let _ = (x, axis, descending, values, indices);
        fail!(Unsupported, "the {} backend has no sort kernel", self.name())
    }

    /// The select pattern: for each row and quantile, the elements that a stable ascending sort would put at
    /// the ranks `job.rule.rank(q, count)`, where `count` is the number of elements that are not NaN.
    ///
    /// If a row has a NaN that is not skipped, or nothing else, all its ranks are `count`, which picks its
    /// first NaN. Zeros and NaNs may change as in [`sort`](Self::sort).
    fn select(&self, job: &SelectJob<'_, Self::Memory>, picks: &mut Picks<Self::Memory>) -> Result<()> {
        let _ = (job, picks);
        fail!(Unsupported, "the {} backend has no select kernel", self.name())
    }

    /// For each of `values`, `[.., M]`, the number of elements in its row of `sorted`, `[.., N]`, that come before it in
    /// [the order](crate::stats). With [`Side::Right`], equal elements count too.
    ///
    /// Both have the same type and leading axes. `positions` has the shape of `values`, and is i32 or i64. In a row that
    /// does not rise, a position is any number from 0 to N.
    fn search(
        &self,
        sorted: &View<'_, Self::Memory>,
        values: &View<'_, Self::Memory>,
        side: Side,
        positions: &mut Array<Self::Memory>,
    ) -> Result<()> {
        let _ = (sorted, values, side, positions);
        fail!(Unsupported, "the {} backend has no search kernel", self.name())
    }

    /// The backward pass of `sort` and `select`: sets `output` to 0, then adds each term at its position.
    ///
    /// Terms that share a position are added in a fixed order.
    fn scatter(&self, job: &ScatterJob<'_, Self::Memory>, output: &mut Array<Self::Memory>) -> Result<()> {
        let _ = (job, output);
        fail!(Unsupported, "the {} backend has no scatter kernel", self.name())
    }
}

/// The inputs of [`Backend::glm`].
#[derive(Debug)]
#[non_exhaustive]
pub struct GlmJob<'a, M: Memory> {
    /// What to compute for each row.
    pub program: &'static Program,
    /// The design, of shape `[N, K]` and of the program's type.
    pub x: View<'a, M>,
    /// The coefficients, of shape `[K]` and of the program's type.
    pub beta: View<'a, M>,
    /// The program's inputs after the first, at least one, each of shape `[N]` and of any type.
    pub inputs: Vec<View<'a, M>>,
}

impl<'a, M: Memory> GlmJob<'a, M> {
    /// The same job with rows of one number, for a backend that has one kernel for both patterns.
    pub fn as_rows(&self) -> RowJob<'a, M> {
        let column = |vector: &View<'a, M>| vector.with(|layout| layout.with_new_axis(1));
        RowJob {
            program: self.program,
            design: Some([self.x.clone(), column(&self.beta)]),
            inputs: self.inputs.iter().map(column).collect(),
            classes: None,
        }
    }
}

/// The inputs of [`Backend::rows`].
#[derive(Debug)]
#[non_exhaustive]
pub struct RowJob<'a, M: Memory> {
    /// What to compute for each row.
    pub program: &'static Program,
    /// `x`, of shape `[N, K]`, and `beta`, of shape `[K, G]`, both of the program's type.
    pub design: Option<[View<'a, M>; 2]>,
    /// At least one, each of any type and of shape `[N, L]` with its own L.
    pub inputs: Vec<View<'a, M>>,
    /// Only for a backend that has `long_rows`.
    #[doc(hidden)]
    pub classes: Option<Classes<'a, M>>,
}

/// Numbers that the rows of a [`RowJob`] share by class. A row's class is the first number of its first input, and one
/// that is no class stands for any.
#[doc(hidden)]
#[derive(Debug)]
pub struct Classes<'a, M: Memory> {
    /// `[C, W]`, of any type. The program takes the row of its class after all other inputs.
    pub table: View<'a, M>,
    /// The position of an output of shape `[C, L]`, which is summed over the rows of each class.
    pub summed: Option<usize>,
}

impl<M: Memory> Classes<'_, M> {
    /// The largest C.
    pub const MOST: usize = 1 << 23;
}

/// The `windows` and `positions` of [`Backend::scatter_add`], in an order that keeps those of each row of the `table` together.
#[doc(hidden)]
pub fn by_rows_of_table<'a, M: Memory>(
    windows: &View<'a, M>,
    positions: &View<'a, M>,
    table: &[usize],
) -> [View<'a, M>; 2] {
    let rank = table.len() - 1;
    let mut axes = Vec::from_iter(0..rank);
    axes.sort_by_key(|&axis| table[axis] == 1);
    [
        windows.with(|layout| layout.with_axes(&[&axes[..], &[rank]].concat())),
        positions.with(|layout| layout.with_axes(&axes)),
    ]
}

/// How a backend's programs get the digits of some counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// They need none, as every count is below the limit.
    Needless,
    /// As arrays of their own, made on the host.
    OnHost,
    /// The kernel splits each count as it loads it. See [`Program::split_inputs`](crate::Program::split_inputs).
    OnLoad,
}

/// The inputs of [`Backend::long_rows`].
#[doc(hidden)]
pub struct LongRowJob<'a, M: Memory> {
    pub program: &'static Program,
    pub summary: Summary<'a, M>,
    /// The program's inputs after the first, at least one, each of shape `[N]` and of any type.
    pub inputs: Vec<View<'a, M>>,
}

/// One number for each of N rows of length L. Its arrays may have any type.
#[doc(hidden)]
#[expect(clippy::large_enum_variant, reason = "a call makes one")]
pub enum Summary<'a, M: Memory> {
    /// The log odds against the class `y`, `[N]`: the logsumexp of the other logits, less its own.
    ///
    /// The logits are the sum of the `terms`, each `[N, L]`. The odds are NaN unless the first term is finite, no logit
    /// is infinity, and `y` is a class.
    LogOdds { y: View<'a, M>, terms: Vec<View<'a, M>> },
    /// `|z|^2 / 2` for `z = lower^-1 (y - mu)`, or NaN unless `z` is finite. `y` and `mu` are `[N, L]`, and `lower` is `[L, L]`.
    HalfSquaredDistance { y: View<'a, M>, mu: View<'a, M>, lower: View<'a, M> },
}

/// With `g` the slope times a [`Summary`]'s gradient in the logits or in `y`, which is 0 wherever the slope is.
#[doc(hidden)]
pub struct SummaryGradients<M> {
    /// `g` of each row, `[N, L]`.
    pub each: Option<Array<M>>,
    /// The sum of `g`, `[1, L]`.
    pub total: Option<Array<M>>,
    /// For a distance, the sum of `g z'`, `[L, L]`, with any numbers above its diagonal.
    pub outer: Option<Array<M>>,
}

impl<M> SummaryGradients<M> {
    pub fn is_wanted(&self) -> bool {
        self.each.is_some() || self.total.is_some() || self.outer.is_some()
    }
}
