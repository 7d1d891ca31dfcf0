//! What the CPU backend needs to prepare a GLM once and run it many times. No part of the public API.

use super::call::{given, required};
use super::counts::Digits;
use super::formula::Formula;
use super::glm::{with_slope, without_product};
use super::pointwise::Pass;
use super::{Body, Op, Options, diagnose};
use crate::{Array, Backend, DType, Dims, Host, Program, Result, Typed, View, error::fail};

/// A GLM's total with the gradient in all parameters, each of which but `beta` is one number.
#[derive(Debug)]
pub struct RowProgram {
    /// As for [`Backend::glm`]. Its inputs after the first are the given arguments but `x` and `beta`, then
    /// `digits`. Its outputs are the value, the gradients in the parameters but `beta`, and the slope.
    pub program: &'static Program,
    /// The positions of `x` and `beta` among the op's arguments.
    pub design: [usize; 2],
    /// Of any counts that the type cannot hold.
    pub digits: Vec<Array>,
}

impl Op {
    /// Checks the shapes and values of the data, which are all that `data` holds.
    #[doc(hidden)]
    pub fn row_program(
        &self,
        backend: &dyn Backend<Memory = Host>,
        dtype: DType,
        data: &[Option<View<'_>>],
        options: &Options,
    ) -> Result<RowProgram> {
        let Body::Glm(model) = &self.body else { fail!(Argument, "{} is not a GLM", self.name) };
        let x = data[model.x].as_ref().map_or(&[][..], Typed::shape);
        let typed = |(index, arg): (usize, &Option<View<'_>>)| match arg {
            Some(arg) => {
                Some((if arg.dtype().is_float() { dtype } else { arg.dtype() }, Dims::from(arg.shape())))
            }
            None if self.args[index].is_data() => None,
            None => Some((dtype, Dims::from_iter(x.last().copied().filter(|_| index == model.beta)))),
        };
        let types: Vec<_> = data.iter().enumerate().map(typed).collect();
        let options = options.clone().sum(&[]).wanted(self.parameters());
        let plan = self.plan(&types, &options)?;
        let prepare = || {
            if x.len() != 2 || required(data, model.x).dtype() != dtype || plan.terms[..] != x[..1] {
                fail!(Shape, "x must be a matrix of {dtype} with a row for each outcome");
            }
            let weights = data[model.weights].as_ref();
            for (index, arg) in given(data) {
                let by_row = |weights: &View<'_>| weights.layout().broadcast_to(&x[..1]).with_new_axis(1);
                let weights = weights.map(|weights| {
                    if index == model.x { weights.with(|_| by_row(weights)) } else { weights.clone() }
                });
                diagnose::check(
                    Formula::domain_of(self.args[index]),
                    backend,
                    &[Some(arg.clone()), weights],
                )?;
            }
            let mut inner = model.inner_options(&options);
            inner.wanted = without_product(inner.wanted);
            let pass = Pass::new(&model.formula, &model.inner_types(&types)?, false, &inner)?;
            let digits = Digits::new(backend, &model.formula.args, &model.inner_args(data, None), dtype)?;
            let program = model.formula.program(with_slope(digits.of(pass.variant), true));
            Ok(RowProgram { program, design: [model.x, model.beta], digits: digits.arrays })
        };
        prepare().map_err(|error: crate::Error| error.within(&self.name))
    }
}
