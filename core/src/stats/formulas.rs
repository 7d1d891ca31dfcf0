//! The elementwise steps of the statistics, which run through the map pattern.

use std::sync::OnceLock;

use crate::program::Traced;
use crate::real::select;
use crate::{Array, Backend, DType, Memory, Num, Program, Result, Typed, View, broadcast_shapes};

type X = Num<Traced>;

pub(super) struct Formula {
    name: &'static str,
    body: fn(&[X]) -> X,
    /// For f32 and f64.
    programs: [OnceLock<Program>; 2],
}

impl Formula {
    const fn new(name: &'static str, body: fn(&[X]) -> X) -> Self {
        Self { name, body, programs: [const { OnceLock::new() }; 2] }
    }

    /// Runs on inputs that broadcast with `shape`, and sums down to it.
    pub fn run<M: Memory>(
        &'static self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
        dtype: DType,
        shape: &[usize],
    ) -> Result<Array<M>> {
        let precision = dtype.computed_in();
        let program = self.programs[usize::from(precision == DType::F64)]
            .get_or_init(|| Program::trace(self.name, precision, inputs.len(), |x| vec![(self.body)(x)]));
        let shapes: Vec<_> = inputs.iter().map(|x| ("an input", x.shape())).chain([("x", shape)]).collect();
        let terms = broadcast_shapes(&shapes)?;
        let inputs: Vec<_> = inputs.iter().map(|input| input.broadcast_to(&terms)).collect();
        let mut outputs = [backend.allocate(dtype, shape)?];
        backend.map(program, &inputs, &mut outputs)?;
        let [output] = outputs;
        Ok(output)
    }
}

/// A product that is exactly 0 where the upstream gradient is.
fn chain(upstream: X, partial: X) -> X {
    select(upstream.eq(0.0), 0.0, upstream * partial)
}

/// `e^(x - largest)`, in which infinite largest elements share equally.
fn shifted_exp(x: X, largest: X) -> X {
    select(x.eq(largest), 1.0, (x - largest).exp())
}

pub(super) static COPY: Formula = Formula::new("copy", |x| x[0]);

pub(super) static DIVIDE: Formula = Formula::new("divide", |x| x[0] / x[1]);

/// With a weight of at most 1/2, rounding cannot carry the result past `far`.
pub(super) static INTERPOLATE: Formula = Formula::new("interpolate", |x| {
    let [near, far, weight] = [x[0], x[1], x[2]];
    let gap = far - near;
    let ends_finite = near.is_finite() & far.is_finite();
    let wide = select(ends_finite, near * (1.0 - weight) + far * weight, near + far);
    select(gap.is_finite(), gap.mul_add(weight, near), wide)
});

pub(super) static INTERPOLATE_GRADIENT: Formula = Formula::new("interpolate_gradient", |x| {
    let [upstream, weight, is_far] = [x[0], x[1], x[2]];
    chain(select(is_far.eq(0.0), 1.0 - weight, weight), upstream)
});

/// Summed, this is what rounding took off the mean.
pub(super) static MEAN_ERROR: Formula = Formula::new("mean_error", |x| (x[0] - x[1]) / x[2]);

pub(super) static VAR_GRADIENT: Formula = Formula::new("var_gradient", |x| {
    let [upstream, x, mean, error, divisor] = [x[0], x[1], x[2], x[3], x[4]];
    chain(upstream, ((x - mean) - error) * (2.0 / divisor))
});

/// At a constant slice, where there is no derivative, this is 0.
pub(super) static STD_GRADIENT: Formula = Formula::new("std_gradient", |x| {
    let [upstream, x, mean, error, divisor, std] = [x[0], x[1], x[2], x[3], x[4], x[5]];
    chain(upstream, select(std.eq(0.0), 0.0, ((x - mean) - error) / std / divisor))
});

pub(super) static SHIFTED_EXP: Formula = Formula::new("shifted_exp", |x| shifted_exp(x[0], x[1]));

pub(super) static LOGSUMEXP_GRADIENT: Formula = Formula::new("logsumexp_gradient", |x| {
    let [upstream, x, largest, total] = [x[0], x[1], x[2], x[3]];
    chain(upstream, shifted_exp(x, largest) / total)
});
