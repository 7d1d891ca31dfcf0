//! A GLM with its data fixed, for samplers and optimisers.

use std::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut};
use ogive_core::op::{Options, RowProgram};
use ogive_core::real::Float;
use ogive_core::{Array, DType, Error, ErrorKind, Layout, Op, Result, Typed, View};
use smallvec::SmallVec;

use super::blocks::{Destination, Rows, Targets, Worker};
use super::design::{Design, NARROW};
use crate::lanes::Scalar;
use crate::machine::Role;
use crate::sum::Sum;
use crate::{Cpu, float_mode, map};

/// A GLM's log-likelihood as a function of a slice of parameters. See [`Cpu::prepare_glm`].
pub struct PreparedGlm<'a, F> {
    model: Model<'a>,
    precision: PhantomData<F>,
    parameters: usize,
    op: &'static Op,
}

impl Cpu {
    /// Checks a GLM's data once, so that each evaluation does only what depends on the parameters.
    ///
    /// `data` names `y`, the matrix `x` of type `F`, and any other data of the op, such as `offset` and `weights`.
    /// Of `options`, only `propto` is used. An `x` of up to 32 columns is copied; all else is borrowed.
    ///
    /// ```
    /// use ogive_core::{Op, View, density::NegBinomial2Log};
    /// use ogive_cpu::Cpu;
    ///
    /// let (y, x) = ([0, 3, 1], [0.5, -1.0, 2.0]);
    /// let data = [("y", View::from(&y[..])), ("x", View::from_slice(&x, &[3, 1])?)];
    /// let mut model = Cpu::serial().prepare_glm(Op::glm::<NegBinomial2Log, _>(), &data, &Default::default())?;
    ///
    /// let mut gradient = [0.0; 3];
    /// let (alpha, beta, phi) = (0.1, -0.4, 2.5);
    /// assert!(model.value_and_grad(&[alpha, beta, phi], &mut gradient)? < 0.0);
    /// # Ok::<(), ogive_core::Error>(())
    /// ```
    pub fn prepare_glm<'a, F: Float>(
        &self,
        op: &'static Op,
        data: &[(&str, View<'a>)],
        options: &Options,
    ) -> Result<PreparedGlm<'a, F>> {
        let mut args = vec![None; op.args().len()];
        for (name, view) in data {
            let index = op.position(name)?;
            if !op.args()[index].is_data() {
                return Err(Error::new(ErrorKind::Argument, format_args!("{name} is a parameter, not data"))
                    .within(op.name()));
            }
            args[index] = Some(view.clone());
        }
        let mut plain = Options::default();
        plain.propto = options.propto;
        let rows = op.row_program(self, F::DTYPE, &args, &plain)?;
        let parameters =
            op.parameters().iter().count() - 1 + args[rows.design[0]].as_ref().map_or(0, |x| x.shape()[1]);
        Ok(PreparedGlm { model: Model::new(self, op, args, rows)?, precision: PhantomData, parameters, op })
    }
}

impl<F: Float> PreparedGlm<'_, F> {
    /// The length of the slices that [`value_and_grad`](Self::value_and_grad) takes.
    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// Returns the log-likelihood, and writes its gradient.
    ///
    /// Both slices hold the parameters in the op's order: `alpha`, one `beta` for each column, then any others,
    /// such as `phi`. A parameter outside its domain gives an error for which [`Error::is_domain`] holds. On one
    /// thread, or below a few thousand rows, a call that succeeds allocates nothing.
    pub fn value_and_grad(&mut self, parameters: &[F], gradient: &mut [F]) -> Result<F> {
        if parameters.len() != self.parameters || gradient.len() != self.parameters {
            let (expected, given, room) = (self.parameters, parameters.len(), gradient.len());
            let message = format!(
                "there are {expected} parameters, but {given} were given, with room for {room} in the gradient"
            );
            return Err(Error::new(ErrorKind::Shape, message).within(self.op.name()));
        }
        float_mode::standard(|| {
            self.model.evaluate(cast_slice(parameters), cast_slice_mut(gradient)).map(F::from_f64)
        })
    }
}

impl<F> std::fmt::Debug for PreparedGlm<'_, F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "PreparedGlm({}, {} parameters)", self.op.name(), self.parameters)
    }
}

/// Not generic, so that the kernels are compiled once, in this crate.
enum Model<'a> {
    F32(Prepared<'a, f32>),
    F64(Prepared<'a, f64>),
}

impl<'a> Model<'a> {
    fn new(cpu: &Cpu, op: &'static Op, data: Vec<Option<View<'a>>>, rows: RowProgram) -> Result<Self> {
        Ok(match rows.program.dtype() {
            DType::F32 => Self::F32(Prepared::new(cpu, op, data, rows)?),
            _ => Self::F64(Prepared::new(cpu, op, data, rows)?),
        })
    }

    fn evaluate(&mut self, parameters: &[u8], gradient: &mut [u8]) -> Result<f64> {
        match self {
            Self::F32(model) => {
                model.evaluate(cast_slice(parameters), cast_slice_mut(gradient)).map(f64::from)
            }
            Self::F64(model) => model.evaluate(cast_slice(parameters), cast_slice_mut(gradient)),
        }
    }
}

struct Prepared<'a, F> {
    cpu: Cpu,
    op: &'static Op,
    data: Vec<Option<View<'a>>>,
    design: [usize; 2],
    /// `x`, transposed.
    columns: Option<Array>,
    /// The data but `x`, each with an element for every row.
    inputs: Vec<View<'a>>,
    /// The inputs that follow those, if some count is too large for `F`.
    digits: Vec<Array>,
    worker: Worker<F>,
    sums: Vec<Sum>,
}

impl<'a, F: Scalar> Prepared<'a, F> {
    fn new(cpu: &Cpu, op: &'static Op, data: Vec<Option<View<'a>>>, rows: RowProgram) -> Result<Self> {
        let RowProgram { program, design, digits } = rows;
        let x = data[design[0]].clone().expect("the plan found x");
        let (rows, width) = (x.shape()[0], x.shape()[1]);
        let given = |&index: &usize| {
            !design.contains(&index) && (data[index].is_some() || !op.args()[index].is_data())
        };
        let others: Vec<_> = (0..data.len()).filter(given).collect();
        let roles: Vec<_> = others
            .iter()
            .map(|&index| if data[index].is_some() { Role::Varying } else { Role::Uniform })
            .chain(digits.iter().map(|_| Role::Varying))
            .collect();
        let inputs: Vec<_> =
            others.iter().flat_map(|&index| &data[index]).map(|input| input.broadcast_to(&[rows])).collect();

        let counts = |&index: &usize| data[index].as_ref().filter(|_| op.args()[index].is_discrete());
        let largest = others.iter().flat_map(counts).flat_map(View::to_f64).fold(0.0, f64::max);
        let table_len = map::table_len(2 * rows).min((largest as usize).saturating_add(1));
        let mut worker = Worker::new(
            cpu,
            program,
            1,
            &roles,
            others.iter().map(|index| counts(index).is_some()),
            table_len,
        );
        worker.evaluator.reserve();
        let columns = (width <= NARROW).then(|| x.with(Layout::transposed).to_array()).transpose()?;
        let mut prepared =
            Self { cpu: cpu.clone(), op, data, design, columns, inputs, digits, worker, sums: Vec::new() };
        // Sizes the remaining buffers.
        let count = op.parameters().iter().count() - 1 + width;
        prepared.pass(&vec![F::from_f64(1.0); count], &mut vec![F::zeroed(); count]);
        Ok(prepared)
    }

    fn x(&self) -> &View<'a> {
        self.data[self.design[0]].as_ref().expect("the plan found x")
    }

    /// Where beta lies among the parameters.
    fn beta(&self) -> std::ops::Range<usize> {
        let start = self.op.parameters().iter().filter(|&index| index < self.design[1]).count();
        start..start + self.x().shape()[1]
    }

    fn pass(&mut self, parameters: &[F], gradient: &mut [F]) -> F {
        let beta = self.beta();
        let numbers: SmallVec<[F; 12]> =
            parameters[..beta.start].iter().chain(&parameters[beta.end..]).copied().collect();
        self.worker.evaluator.set_uniform(&numbers);
        let x = self
            .columns
            .as_ref()
            .map_or_else(|| self.x().clone(), |columns| columns.view().with(Layout::transposed));
        let outputs = &[Destination::Summed; 12][..=numbers.len()];
        let digits = self.digits.iter().map(|digits| digits.view().broadcast_to(&x.shape()[..1]));
        let with_digits: Option<SmallVec<[View<'_>; 12]>> =
            (!self.digits.is_empty()).then(|| self.inputs.iter().cloned().chain(digits).collect());
        let design = Design::new(&x, &parameters[beta.clone()], 1);
        let inputs = with_digits.as_deref().unwrap_or(&self.inputs);
        let rows = Rows { inputs, tables: &[], outputs, has_slopes: true };
        let (totals, d_beta) =
            rows.run(&self.cpu, &design, Targets::default(), &mut self.worker, &mut self.sums);
        let in_order = totals[1..=beta.start].iter().chain(d_beta).chain(&totals[1 + beta.start..]);
        gradient.iter_mut().zip(in_order).for_each(|(to, sum)| *to = F::from_f64(sum.total()));
        F::from_f64(totals[0].total())
    }

    fn evaluate(&mut self, parameters: &[F], gradient: &mut [F]) -> Result<F> {
        let value = self.pass(parameters, gradient);
        if value.to_f64().is_nan() {
            // The general path finds and words the cause.
            let (mut args, beta) = (self.data.clone(), self.beta());
            let mut numbers = parameters[..beta.start].iter().chain(&parameters[beta.end..]);
            for index in self.op.parameters().iter() {
                args[index] = if index == self.design[1] {
                    Some(parameters[beta.clone()].into())
                } else {
                    numbers.next().map(View::scalar)
                };
            }
            self.op.run(&self.cpu, &args, None, &Options::default().sum(&[]).checked())?;
        }
        Ok(value)
    }
}
