//! The CPU backend with a planted fault.

use std::sync::atomic::{AtomicBool, Ordering};

use ogive_core::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob};
use ogive_core::{
    Array, Backend, DType, Error, ErrorKind, GlmJob, Host, Layout, Program, Result, RowJob, Typed, View,
};
use ogive_cpu::Cpu;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    HundredEpsilons,
    /// The same error, in the GLM kernel alone.
    GlmApart,
    /// And in the kernel for short rows alone.
    RowsApart,
    WrongGradient,
    /// An error of 0.1% in the fifth output, which only a call with second derivatives has.
    WrongCurvature,
    SwallowedNan,
    /// The last term of a long sum is left out.
    DroppedTerm,
    UnwrittenTail,
    WritePastTheEnd,
    /// One bit depends on how often the backend has been called.
    Unrepeatable,
    Panic,
    NoKernel,
    /// Equal elements come out in the reverse of their order.
    UnstableSort,
    /// The last element of a row is left out if it is the only one in its tile of 256.
    DroppedTail,
    /// The terms of a gradient go to their positions in reverse order.
    MisplacedGradient,
    /// Uniform numbers lean to the tails by 5%.
    BiasedUniforms,
}

pub struct Faulty {
    cpu: Cpu,
    fault: Fault,
    odd_call: AtomicBool,
}

impl Faulty {
    pub fn new(fault: Fault) -> Self {
        Self { cpu: Cpu::serial(), fault, odd_call: AtomicBool::new(false) }
    }

    fn shortened<'a>(&self, x: &View<'a>, axis: usize) -> View<'a> {
        let len = x.shape()[axis];
        let drops = self.fault == Fault::DroppedTail && len > 256 && len % 256 == 1;
        x.with(|layout| layout.narrowed(axis, 0..len - usize::from(drops)))
    }

    /// Runs a kernel on f32 outputs, and spoils them.
    fn spoil(&self, outputs: &mut [Array], kernel: impl FnOnce(&mut [Array]) -> Result<()>) -> Result<()> {
        let before = outputs.first_mut().and_then(|output| output.values_mut::<f32>().last().copied());
        kernel(outputs)?;
        let odd_call = self.odd_call.fetch_not(Ordering::Relaxed);
        for (index, output) in outputs.iter_mut().enumerate() {
            let len = output.len();
            let memory = output.memory_mut().values_mut::<f32>();
            let values = memory[..len].iter_mut();
            match (self.fault, index) {
                (Fault::HundredEpsilons, 0) => values.for_each(|x| *x *= 1.0 + 100.0 * f32::EPSILON),
                (Fault::WrongGradient, 2) => values.for_each(|x| *x *= 1.05),
                (Fault::WrongCurvature, 4) => values.for_each(|x| *x *= 1.001),
                (Fault::SwallowedNan, _) => values.filter(|x| x.is_nan()).for_each(|x| *x = 0.0),
                (Fault::UnwrittenTail, 0) if len > 64 => memory[len - 1] = before.unwrap(),
                (Fault::WritePastTheEnd, 0) if memory.len() > len => memory[len] = 0.0,
                (Fault::Unrepeatable, 0) if odd_call => memory[0] = memory[0].next_up(),
                (Fault::Panic, _) => panic!("planted"),
                (Fault::NoKernel, _) => return Err(Error::new(ErrorKind::Unsupported, "no such kernel")),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Backend for Faulty {
    type Memory = Host;

    fn name(&self) -> &str {
        "faulty"
    }

    fn device(&self) -> String {
        self.cpu.device()
    }

    fn supports(&self, dtype: DType) -> bool {
        matches!(dtype, DType::F32 | DType::I32)
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        self.cpu.allocate(dtype, shape)
    }

    fn upload(&self, array: &View<'_>) -> Result<Array> {
        self.cpu.upload(array)
    }

    fn download(&self, array: &View<'_>) -> Result<Array> {
        self.cpu.download(array)
    }

    fn map(&self, program: &'static Program, inputs: &[View<'_>], outputs: &mut [Array]) -> Result<()> {
        self.spoil(outputs, |outputs| self.cpu.map(program, inputs, outputs))?;
        if let (Fault::DroppedTerm, &[len @ (257..)], 1) = (self.fault, inputs[0].shape(), outputs[0].len()) {
            let short: Vec<_> =
                inputs.iter().map(|x| x.with(|layout| layout.narrowed(0, 0..len - 1))).collect();
            let mut totals =
                outputs.iter().map(|_| self.allocate(DType::F32, &[1])).collect::<Result<Vec<_>>>()?;
            self.cpu.map(program, &short, &mut totals)?;
            outputs[0].values_mut::<f32>().copy_from_slice(totals[0].values());
        }
        Ok(())
    }

    fn glm(&self, job: &GlmJob<'_, Host>, outputs: &mut [Array], d_beta: Option<&mut Array>) -> Result<()> {
        self.spoil(outputs, |outputs| self.cpu.glm(job, outputs, d_beta))?;
        if self.fault == Fault::GlmApart {
            outputs[0].values_mut::<f32>()[0] *= 1.0 + 100.0 * f32::EPSILON;
        }
        Ok(())
    }

    fn rows(
        &self,
        job: &RowJob<'_, Host>,
        outputs: &mut [Array],
        d_beta: Option<&mut Array>,
    ) -> Result<bool> {
        self.spoil(outputs, |outputs| self.cpu.rows(job, outputs, d_beta).map(drop))?;
        if self.fault == Fault::RowsApart {
            outputs[0].values_mut::<f32>()[0] *= 1.0 + 100.0 * f32::EPSILON;
        }
        Ok(true)
    }

    fn matmul(&self, a: &View<'_>, b: &View<'_>, product: &mut Array) -> Result<()> {
        self.spoil(std::slice::from_mut(product), |product| self.cpu.matmul(a, b, &mut product[0]))
    }

    fn solve_triangular(
        &self,
        lower: &View<'_>,
        transposed: bool,
        b: &View<'_>,
        z: &mut Array,
    ) -> Result<()> {
        self.spoil(std::slice::from_mut(z), |z| self.cpu.solve_triangular(lower, transposed, b, &mut z[0]))
    }

    fn cholesky(&self, a: &View<'_>, lower: &mut Array) -> Result<()> {
        self.spoil(std::slice::from_mut(lower), |lower| self.cpu.cholesky(a, &mut lower[0]))
    }

    fn random(&self, key: &View<'_>, uniforms: &mut Array) -> Result<()> {
        self.cpu.random(key, uniforms)?;
        if self.fault == Fault::BiasedUniforms {
            uniforms.values_mut::<f32>().iter_mut().for_each(|x| *x *= 0.95);
        }
        Ok(())
    }

    fn join_counts(&self, high: &View<'_>, low: &View<'_>, counts: &mut Array) -> Result<()> {
        self.cpu.join_counts(high, low, counts)
    }

    fn reduce(&self, reduction: Reduction, x: &View<'_>, axes: &[usize], output: &mut Array) -> Result<()> {
        self.cpu.reduce(reduction, &self.shortened(x, axes[0]), axes, output)
    }

    fn sort(
        &self,
        x: &View<'_>,
        axis: usize,
        descending: bool,
        values: Option<&mut Array>,
        indices: Option<&mut Array>,
    ) -> Result<()> {
        match indices {
            Some(indices) if self.fault == Fault::UnstableSort => {
                self.cpu.sort(
                    &x.with(|layout| flipped(layout, axis)),
                    axis,
                    descending,
                    values,
                    Some(indices),
                )?;
                let last = x.shape()[axis] as i32 - 1;
                indices.values_mut::<i32>().iter_mut().for_each(|index| *index = last - *index);
                Ok(())
            }
            indices => self.cpu.sort(x, axis, descending, values, indices),
        }
    }

    fn select(&self, job: &SelectJob<'_, Host>, picks: &mut Picks<Host>) -> Result<()> {
        let mut job = job.clone();
        job.x = self.shortened(&job.x, job.axes[0]);
        self.cpu.select(&job, picks)
    }

    fn scatter(&self, job: &ScatterJob<'_, Host>, output: &mut Array) -> Result<()> {
        let mut job = job.clone();
        if self.fault == Fault::MisplacedGradient {
            job.values = job.values.with(|layout| flipped(layout, 0));
        }
        self.cpu.scatter(&job, output)
    }
}

fn flipped(layout: &Layout, axis: usize) -> Layout {
    let mut strides = layout.strides().to_vec();
    let last = layout.offset().wrapping_add_signed(strides[axis] * (layout.shape()[axis] as isize - 1));
    strides[axis] *= -1;
    Layout::new(layout.shape(), &strides, last)
}
