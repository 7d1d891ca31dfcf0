//! The [CubeCL](cubecl) kernels that Ogive's GPU backends share.
//!
//! A [`Gpu`] is a [`Backend`] over any CubeCL client. `ogive-wgpu` and `ogive-cuda` find devices and open them.

mod batch;
mod cholesky;
mod code;
mod expression;
mod fault;
mod glm;
mod kernel;
mod map;
mod matmul;
mod memory;
mod moments;
mod offline;
mod quirks;
mod sample;
mod self_test;
mod solve;
mod stats;
mod sum;
mod windows;

use std::{fmt, sync::Arc};

use cubecl::ir::features::TypeUsage;
use cubecl::prelude::{Client, DeviceProperties};
use ogive_core::op::Split;
use ogive_core::stats::Side;
use ogive_core::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob};
use ogive_core::{
    Array, Backend, DType, Error, ErrorKind, GlmJob, MomentJob, Program, Result, RowJob, Typed, View,
    contract,
};

pub use cubecl;
use expression::Expression;
pub use memory::Buffer;
use memory::element_type;
use offline::Offline;
#[doc(hidden)]
pub use {
    code::{Arithmetic, Features, Guards},
    offline::{Launch, Log},
    quirks::Quirks,
};

/// A GPU, as a [`Backend`]. It is cheap to make and to clone.
///
/// The first use of a device waits for a small self-test of its arithmetic, and is an error if that fails.
#[derive(Clone)]
pub struct Gpu {
    destination: Destination,
    description: Option<Arc<str>>,
    /// What stands in for the findings of the self-test.
    assumed: Option<Quirks>,
}

/// Where kernels go.
#[derive(Clone)]
enum Destination {
    Device(Client),
    Offline(Arc<Offline>),
}

impl Gpu {
    /// Computes on the device of `client`, in order with the other work that is queued there.
    pub fn new(client: Client) -> Self {
        Self { destination: Destination::Device(client), description: None, assumed: None }
    }

    /// Sets what [`Backend::device`] reports, since a client does not know its driver.
    #[must_use]
    pub fn described_as(self, description: &str) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// `gradient` times the one element of `upstream`, and exactly 0 if that is 0.
    ///
    /// It is not done in place: CubeCL orders the work of two threads by the one that allocated a buffer, so another
    /// thread could read the gradient before it is scaled.
    #[doc(hidden)]
    pub fn scale(&self, gradient: &View<'_, Buffer>, upstream: &View<'_, Buffer>) -> Result<Array<Buffer>> {
        let scaled = self.allocate(gradient.dtype(), gradient.shape())?;
        if !scaled.is_empty() {
            let factor = upstream.with(|layout| layout.with_axes(&[]).broadcast_to(gradient.shape()));
            let product = Expression::MaskedProduct(gradient.dtype().computed_in());
            map::run(self, product, &[gradient.clone(), factor], &[&scaled])?;
        }
        Ok(scaled)
    }

    /// The device's limits and features.
    fn properties(&self) -> &DeviceProperties {
        match &self.destination {
            Destination::Device(client) => client.properties(),
            Destination::Offline(offline) => &offline.properties,
        }
    }

    /// Fails unless arrays of this type can be used.
    fn require(&self, dtype: DType) -> Result<()> {
        if self.supports(dtype) {
            return Ok(());
        }
        let message = format!("the {} device {} does not support {dtype}", self.name(), self.device());
        Err(Error::new(ErrorKind::Unsupported, message))
    }
}

impl Backend for Gpu {
    type Memory = Buffer;

    fn name(&self) -> &str {
        match &self.destination {
            // The client's name also holds its shader language, as in `wgpu<wgsl>`.
            Destination::Device(client) => client.name().split('<').next().unwrap_or_default(),
            Destination::Offline(_) => "cuda",
        }
    }

    fn device(&self) -> String {
        self.description.as_deref().unwrap_or(&self.properties().identity.name).to_owned()
    }

    fn supports(&self, dtype: DType) -> bool {
        let usage = element_type(dtype).map(|element| self.properties().type_usage(element));
        // Formulas take f64 apart as a u64.
        usage.is_some_and(|usage| usage.is_superset(TypeUsage::Buffer | TypeUsage::Conversion))
            && (dtype != DType::F64
                || self.supports(DType::U64) && !self.quirks().is_ok_and(|quirks| quirks.faulty_f64))
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array<Buffer>> {
        memory::allocate(self, dtype, shape)
    }

    fn upload(&self, array: &View<'_>) -> Result<Array<Buffer>> {
        contract::copy(array)?;
        memory::upload(self, array)
    }

    fn download(&self, array: &View<'_, Buffer>) -> Result<Array> {
        contract::copy(array)?;
        memory::download(self, array)
    }

    fn synchronize(&self) -> Result<()> {
        match &self.destination {
            Destination::Device(client) => self.wait_for(|| cubecl::future::block_on(client.sync())),
            Destination::Offline(offline) => Err(offline.refuse_read()),
        }
    }

    fn map(
        &self,
        program: &'static Program,
        inputs: &[View<'_, Buffer>],
        outputs: &mut [Array<Buffer>],
    ) -> Result<()> {
        contract::map(program, inputs, outputs)?;
        map::run(self, Expression::Program(program), inputs, &Vec::from_iter(&*outputs))
    }

    fn split_counts(&self, _: &View<'_, Buffer>, _: u64) -> Result<Split> {
        Ok(Split::OnLoad)
    }

    fn glm(
        &self,
        job: &GlmJob<'_, Buffer>,
        outputs: &mut [Array<Buffer>],
        d_beta: Option<&mut Array<Buffer>>,
    ) -> Result<()> {
        contract::glm(job, outputs, d_beta.as_deref())?;
        glm::run(self, job, outputs, d_beta.as_deref())
    }

    fn rows(
        &self,
        job: &RowJob<'_, Buffer>,
        outputs: &mut [Array<Buffer>],
        d_beta: Option<&mut Array<Buffer>>,
    ) -> Result<bool> {
        contract::rows(job, outputs, d_beta.as_deref())?;
        glm::fused(self, job, outputs, d_beta.as_deref())
    }

    fn gather(
        &self,
        table: &View<'_, Buffer>,
        positions: &View<'_, Buffer>,
        windows: &mut Array<Buffer>,
    ) -> Result<bool> {
        contract::gather(table, positions, windows)?;
        windows::gather(self, table, positions, windows).map(|()| true)
    }

    fn scatter_add(
        &self,
        windows: &View<'_, Buffer>,
        positions: &View<'_, Buffer>,
        table: &mut Array<Buffer>,
    ) -> Result<bool> {
        contract::scatter_add(windows, positions, table)?;
        windows::scatter_add(self, windows, positions, table).map(|()| true)
    }

    fn moments(&self, job: &MomentJob<'_, Buffer>) -> Result<Option<Vec<f64>>> {
        contract::moments(job)?;
        moments::run(self, job)
    }

    fn matmul(&self, a: &View<'_, Buffer>, b: &View<'_, Buffer>, product: &mut Array<Buffer>) -> Result<()> {
        contract::matmul(a, b, product)?;
        matmul::run(self, a, b, product)
    }

    fn solve_triangular(
        &self,
        lower: &View<'_, Buffer>,
        transposed: bool,
        b: &View<'_, Buffer>,
        solution: &mut Array<Buffer>,
    ) -> Result<()> {
        contract::solve_triangular(lower, b, solution)?;
        solve::run(self, lower, transposed, b, solution)
    }

    fn cholesky(&self, a: &View<'_, Buffer>, lower: &mut Array<Buffer>) -> Result<()> {
        contract::cholesky(a, lower)?;
        cholesky::run(self, a, lower)
    }

    fn random(&self, key: &View<'_, Buffer>, uniforms: &mut Array<Buffer>) -> Result<()> {
        contract::random(key, uniforms)?;
        sample::random(self, key, uniforms)
    }

    fn join_counts(
        &self,
        high: &View<'_, Buffer>,
        low: &View<'_, Buffer>,
        counts: &mut Array<Buffer>,
    ) -> Result<()> {
        contract::join_counts(high, low, counts)?;
        sample::join_counts(self, [high, low], counts)
    }

    fn reduce(
        &self,
        reduction: Reduction,
        x: &View<'_, Buffer>,
        axes: &[usize],
        output: &mut Array<Buffer>,
    ) -> Result<()> {
        contract::reduce(reduction, x, axes, output)?;
        stats::reduce(self, reduction, x, axes, output)
    }

    fn cumsum(
        &self,
        x: &View<'_, Buffer>,
        axis: usize,
        reverse: bool,
        output: &mut Array<Buffer>,
    ) -> Result<()> {
        contract::cumsum(x, axis, output)?;
        stats::cumsum(self, x, axis, reverse, output)
    }

    fn sort(
        &self,
        x: &View<'_, Buffer>,
        axis: usize,
        descending: bool,
        values: Option<&mut Array<Buffer>>,
        indices: Option<&mut Array<Buffer>>,
    ) -> Result<()> {
        if contract::sort(x, axis, values.as_deref(), indices.as_deref())?.is_none() {
            return Ok(());
        }
        stats::sort(self, x, axis, descending, values.as_deref(), indices.as_deref())
    }

    fn select(&self, job: &SelectJob<'_, Buffer>, picks: &mut Picks<Buffer>) -> Result<()> {
        contract::select(job, picks)?;
        stats::pick(self, job, picks)
    }

    fn search(
        &self,
        sorted: &View<'_, Buffer>,
        values: &View<'_, Buffer>,
        side: Side,
        positions: &mut Array<Buffer>,
    ) -> Result<()> {
        contract::search(sorted, values, positions)?;
        stats::search(self, sorted, values, side, positions)
    }

    fn scatter(&self, job: &ScatterJob<'_, Buffer>, output: &mut Array<Buffer>) -> Result<()> {
        contract::scatter(job, output)?;
        stats::scatter(self, job, output)
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({}, {})", self.name(), self.device())
    }
}
