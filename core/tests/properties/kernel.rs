//! An op's value and gradients at one point, from the program that a backend would be given.

use std::sync::OnceLock;

use ogive_core::op::{Arg, ArgRole, Options};
use ogive_core::{Array, Backend, DType, GlmJob, Host, Op, Program, Result, View};

use crate::arithmetic::Arithmetic;

pub struct Kernel {
    pub op: &'static Op,
    /// The required arguments.
    pub args: Vec<Arg>,
    /// The positions of those that have a gradient.
    pub reals: Vec<usize>,
    /// In f64 and in f32.
    programs: [OnceLock<&'static Program>; 2],
}

impl Kernel {
    pub fn new(op: &'static Op) -> Self {
        let args: Vec<_> = op.args().iter().copied().filter(|arg| !arg.is_optional()).collect();
        let reals = (0..args.len()).filter(|&index| !args[index].is_discrete()).collect();
        Self { op, args, reals, programs: Default::default() }
    }

    /// The value, then the gradient in each of [`reals`](Self::reals).
    pub fn at(&self, arithmetic: Arithmetic, point: &[f64]) -> Vec<f64> {
        arithmetic.evaluate(self.program(arithmetic.dtype()), point)
    }

    /// Whether the op takes the two ends of an interval.
    pub fn is_interval(&self) -> bool {
        self.args.iter().filter(|arg| arg.role() == ArgRole::Outcome).count() == 2
    }

    /// What a result of [`at`](Self::at) is called.
    pub fn output_name(&self, output: usize) -> String {
        if output == 0 { "value".into() } else { format!("d_{}", self.args[self.reals[output - 1]].name()) }
    }

    /// The size of an argument, to which its rounding is relative. That of a log or a logit is at least 1.
    fn size(&self, point: &[f64], index: usize) -> f64 {
        point[index].abs().max(if matches!(self.args[index].name(), "eta" | "zi") { 1.0 } else { 0.0 })
    }

    /// The value in f64 with its error bound, which allows for its conditioning.
    pub fn estimate(&self, point: &[f64]) -> Estimate {
        let outputs = self.at(Arithmetic::F64, point);
        let terms =
            self.reals.iter().zip(&outputs[1..]).map(|(&index, slope)| self.size(point, index) * slope);
        let scale = outputs[0].abs() + terms.filter(|term| !term.is_nan()).map(f64::abs).sum::<f64>();
        let error_bound = crate::search::VALUE_BUDGET * (f64::EPSILON * scale).max(f64::MIN_POSITIVE);
        Estimate { value: outputs[0], error_bound, gradients: outputs[1..].into() }
    }

    /// How far each output moves in all, as the real arguments move in turn by `epsilon` of their size.
    pub fn sensitivities(&self, arithmetic: Arithmetic, point: &[f64], epsilon: f64) -> Vec<f64> {
        let here = self.at(arithmetic, point);
        let mut sums = vec![0.0; here.len()];
        for &index in &self.reals {
            let sides = [-epsilon, epsilon].map(|step| self.at(arithmetic, &self.moved(point, index, step)));
            for (output, sum) in sums.iter_mut().enumerate() {
                // `max` drops the NaN of a step out of the domain.
                *sum += sides.iter().fold(0.0, |most, side| (side[output] - here[output]).abs().max(most));
            }
        }
        sums
    }

    /// The point with one argument moved by `step` of its size.
    pub fn moved(&self, point: &[f64], index: usize, step: f64) -> Vec<f64> {
        let mut moved = point.to_vec();
        moved[index] += step * self.size(point, index);
        moved
    }

    fn program(&self, dtype: DType) -> &'static Program {
        self.programs[usize::from(dtype == DType::F32)].get_or_init(|| {
            let one = if dtype == DType::F32 { View::scalar(&1_f32) } else { View::scalar(&1_f64) };
            let options = Options::default().wanted(self.reals.iter().copied().collect());
            let capture = Capture::default();
            self.op
                .run(&capture, &vec![Some(one); self.args.len()], None, &options)
                .expect("the call is valid");
            capture.0.into_inner().expect("an elementwise op is one map")
        })
    }
}

pub struct Estimate {
    pub value: f64,
    pub error_bound: f64,
    pub gradients: Vec<f64>,
}

/// A backend that keeps the program of a map, and computes nothing.
#[derive(Default)]
struct Capture(OnceLock<&'static Program>);

impl Backend for Capture {
    type Memory = Host;

    fn name(&self) -> &str {
        "capture"
    }

    fn device(&self) -> String {
        "none".into()
    }

    fn supports(&self, _: DType) -> bool {
        true
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        Ok(Array::new(Host::reserve(dtype, shape.iter().product())?, dtype, shape))
    }

    fn upload(&self, array: &View<'_>) -> Result<Array> {
        array.to_array()
    }

    fn download(&self, array: &View<'_>) -> Result<Array> {
        array.to_array()
    }

    fn map(&self, program: &'static Program, _: &[View<'_>], _: &mut [Array]) -> Result<()> {
        self.0.set(program).expect("an elementwise op is one map");
        Ok(())
    }

    fn glm(&self, _: &GlmJob<'_, Host>, _: &mut [Array], _: Option<&mut Array>) -> Result<()> {
        unreachable!("an elementwise op is one map")
    }

    fn matmul(&self, _: &View<'_>, _: &View<'_>, _: &mut Array) -> Result<()> {
        unreachable!("an elementwise op is one map")
    }

    fn solve_triangular(&self, _: &View<'_>, _: bool, _: &View<'_>, _: &mut Array) -> Result<()> {
        unreachable!("an elementwise op is one map")
    }
}
