//! The checks of the statistics can fail: a backend with a planted fault does not pass.

use ogive_conformance::{Report, Status, Suite};
use ogive_core::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob};
use ogive_core::{Array, Backend, DType, GlmJob, Host, Layout, Program, Result, Typed, View};
use ogive_cpu::Cpu;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    /// Equal elements come out in the reverse of their order.
    UnstableSort,
    /// The last element of a row is left out if it is the only one in its tile of 256.
    DroppedTail,
    /// The terms of a gradient go to their positions in reverse order.
    MisplacedGradient,
}

struct Faulty(Cpu, Fault);

impl Faulty {
    fn shortened<'a>(&self, x: &View<'a>, axis: usize) -> View<'a> {
        let len = x.shape()[axis];
        let drops = self.1 == Fault::DroppedTail && len > 256 && len % 256 == 1;
        x.with(|layout| layout.narrowed(axis, 0..len - usize::from(drops)))
    }
}

fn flipped(layout: &Layout, axis: usize) -> Layout {
    let mut strides = layout.strides().to_vec();
    let last = layout.offset().wrapping_add_signed(strides[axis] * (layout.shape()[axis] as isize - 1));
    strides[axis] *= -1;
    Layout::new(layout.shape(), &strides, last)
}

impl Backend for Faulty {
    type Memory = Host;

    fn name(&self) -> &str {
        "faulty"
    }

    fn device(&self) -> String {
        self.0.device()
    }

    fn supports(&self, dtype: DType) -> bool {
        matches!(dtype, DType::F32 | DType::I32)
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        self.0.allocate(dtype, shape)
    }

    fn upload(&self, array: &View<'_>) -> Result<Array> {
        self.0.upload(array)
    }

    fn download(&self, array: &View<'_>) -> Result<Array> {
        self.0.download(array)
    }

    fn map(&self, program: &'static Program, inputs: &[View<'_>], outputs: &mut [Array]) -> Result<()> {
        self.0.map(program, inputs, outputs)
    }

    fn glm(&self, job: &GlmJob<'_, Host>, outputs: &mut [Array], d_beta: Option<&mut Array>) -> Result<()> {
        self.0.glm(job, outputs, d_beta)
    }

    fn matmul(&self, a: &View<'_>, b: &View<'_>, product: &mut Array) -> Result<()> {
        self.0.matmul(a, b, product)
    }

    fn solve_triangular(
        &self,
        lower: &View<'_>,
        transposed: bool,
        b: &View<'_>,
        z: &mut Array,
    ) -> Result<()> {
        self.0.solve_triangular(lower, transposed, b, z)
    }

    fn reduce(&self, reduction: Reduction, x: &View<'_>, axes: &[usize], output: &mut Array) -> Result<()> {
        self.0.reduce(reduction, &self.shortened(x, axes[0]), axes, output)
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
            Some(indices) if self.1 == Fault::UnstableSort => {
                self.0.sort(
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
            indices => self.0.sort(x, axis, descending, values, indices),
        }
    }

    fn select(&self, job: &SelectJob<'_, Host>, picks: &mut Picks<Host>) -> Result<()> {
        let mut job = job.clone();
        job.x = self.shortened(&job.x, job.axes[0]);
        self.0.select(&job, picks)
    }

    fn scatter(&self, job: &ScatterJob<'_, Host>, output: &mut Array) -> Result<()> {
        let mut job = job.clone();
        if self.1 == Fault::MisplacedGradient {
            job.values = job.values.with(|layout| flipped(layout, 0));
        }
        self.0.scatter(&job, output)
    }
}

fn run(fault: Fault, op: &str, check: &str) -> Report {
    let backend = Faulty(Cpu::serial(), fault);
    Suite::cpu(&backend).quick(true).ops(op).unwrap().checks(check).unwrap().run(|_| ())
}

/// Each of these checks passes without the fault, and fails with it in the named output.
fn catches(fault: Fault, checks: &[(&str, &str, &str)]) {
    for &(op, check, output) in checks {
        let (good, bad) = (run(Fault::None, op, check), run(fault, op, check));
        assert!(good.passes(), "{op}, {check}: {good}");
        assert!(
            bad.with(Status::Failed).any(|outcome| outcome.to_string().contains(output)),
            "{op}, {check}: {bad}"
        );
    }
}

#[test]
fn an_unstable_sort_is_caught() {
    let checks = [
        ("argsort", "table", "value"),
        ("argsort", "shapes", "value"),
        ("sort", "lengths", "indices"),
        ("topk", "gradient", "d_x"),
    ];
    catches(Fault::UnstableSort, &checks);
}

#[test]
fn a_dropped_tail_is_caught() {
    catches(Fault::DroppedTail, &["sum", "var", "logsumexp", "quantile"].map(|op| (op, "lengths", "value")));
}

#[test]
fn a_misplaced_gradient_is_caught() {
    catches(Fault::MisplacedGradient, &["sort", "quantile"].map(|op| (op, "gradient", "d_x")));
}
