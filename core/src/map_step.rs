//! A small formula that a driver runs through the map pattern, as one of its steps.

use std::sync::OnceLock;

use crate::program::Traced;
use crate::real::{Values, select};
use crate::{Array, Backend, DType, Memory, Num, Program, Result, Typed, View, broadcast_shapes, setup};

pub(crate) type X = Num<Traced>;

pub(crate) static COPY: MapStep = MapStep::new("copy", |x| x[0]);
pub(crate) static ADD: MapStep = MapStep::new("add", |x| x[0] + x[1]);
pub(crate) static MULTIPLY: MapStep = MapStep::new("multiply", |x| x[0] * x[1]);
/// Summed, the number of elements that are not 0.
pub(crate) static IS_NONZERO: MapStep = MapStep::new("is_nonzero", |x| select(x[0].eq(0.0), 0.0, 1.0));
/// Summed, the number of NaNs.
pub(crate) static IS_NAN: MapStep = MapStep::new("is_nan", |x| select(x[0].is_nan(), 1.0, 0.0));

/// A formula that gives one number, or an array of them. It always takes as many inputs.
pub(crate) struct MapStep<V = X> {
    name: &'static str,
    body: fn(&[X]) -> V,
    /// For f32 and f64.
    programs: [OnceLock<Program>; 2],
}

impl MapStep {
    /// Runs on inputs that broadcast with `shape`, and sums down to it.
    pub fn run<M: Memory>(
        &'static self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
        dtype: DType,
        shape: &[usize],
    ) -> Result<Array<M>> {
        Ok(self.run_all(backend, inputs, dtype, shape)?.remove(0))
    }
}

impl<V: Values<Traced>> MapStep<V> {
    pub const fn new(name: &'static str, body: fn(&[X]) -> V) -> Self {
        Self { name, body, programs: [const { OnceLock::new() }; 2] }
    }

    /// As [`run`](MapStep::run), with an array for each number that the formula gives.
    pub fn run_all<M: Memory>(
        &'static self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
        dtype: DType,
        shape: &[usize],
    ) -> Result<Vec<Array<M>>> {
        let program = self.program(dtype, inputs.len());
        map(backend, program, inputs, dtype, &vec![shape; program.outputs()])
    }

    pub fn program(&'static self, dtype: DType, inputs: usize) -> &'static Program {
        let precision = dtype.computed_in();
        self.programs[usize::from(precision == DType::F64)]
            .get_or_init(|| Program::trace(self.name, precision, inputs, |x| (self.body)(x).items().to_vec()))
    }
}

/// Runs `program` on inputs that broadcast with the `shapes` of its outputs, and sums each output down to its own.
pub(crate) fn map<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    program: &'static Program,
    inputs: &[View<'_, M>],
    dtype: DType,
    shapes: &[&[usize]],
) -> Result<Vec<Array<M>>> {
    let all = inputs.iter().map(|x| ("an input", x.shape())).chain(shapes.iter().map(|&shape| ("x", shape)));
    let terms = broadcast_shapes(&all.collect::<Vec<_>>())?;
    if terms.contains(&0) {
        return shapes.iter().map(|shape| setup::filled(backend, 0.0, dtype, shape)).collect();
    }
    let inputs: Vec<_> = inputs.iter().map(|input| input.broadcast_to(&terms)).collect();
    let allocate =
        |shape: &&[usize]| backend.allocate(dtype, &[&vec![1; terms.len() - shape.len()], *shape].concat());
    let mut outputs = shapes.iter().map(allocate).collect::<Result<Vec<_>>>()?;
    backend.map(program, &inputs, &mut outputs)?;
    Ok(outputs.into_iter().zip(shapes).map(|(output, shape)| output.reshaped(shape)).collect())
}
