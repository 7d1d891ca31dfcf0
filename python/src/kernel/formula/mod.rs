//! An op of the catalogue, with its derivatives to second order in either mode.

mod tangents;

use ogive_core::op::{ArgRole, ArgSet, Kind, Options};
use ogive_core::{Array, Dims, Op, Result, Typed, View, resolve_axes};
use serde::Deserialize;

use super::{
    Context, Derivative, Direction, Evaluate, Kernel, Type, Types, from_the_end, given, with_unit_axes,
};
use crate::{catalogue, error::fail};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Formula {
    name: String,
    /// The axes to sum over. An empty list means all.
    sum: Option<Vec<isize>>,
    #[serde(default)]
    keepdims: bool,
}

impl Formula {
    fn op(&self) -> Result<&'static Op> {
        catalogue::op(&self.name)
    }

    fn options(&self, checked: bool) -> Options {
        let mut options = Options::default();
        (options.sum, options.checked) = (self.sum.clone(), checked);
        options
    }

    fn is_total(&self) -> bool {
        self.sum.as_ref().is_some_and(Vec::is_empty)
    }

    /// The op's shape, less the summed axes unless they are kept.
    fn shape(&self, shape: &[usize]) -> Result<Dims> {
        let Some(axes) = self.sum.as_ref().filter(|_| !self.keepdims) else { return Ok(shape.into()) };
        let summed = resolve_axes(axes, shape.len())?;
        Ok((0..shape.len()).filter(|axis| !summed.contains(axis)).map(|axis| shape[axis]).collect())
    }

    fn shaped(&self, value: Array) -> Result<Array> {
        let shape = self.shape(value.shape())?;
        Ok(value.reshaped(&shape))
    }

    /// The value if it is not skipped, then the gradients, or their derivative along a direction.
    fn slopes(
        &self,
        context: &Context,
        args: &[Option<View<'_>>],
        upstream: Option<&View<'_>>,
        direction: Option<&Direction<'_>>,
        options: &Options,
    ) -> Result<Vec<Array>> {
        let (value, gradients) = match direction {
            Some(tangents) if self.op()?.total_is_product() => {
                (None, self.hessian_vector_of_cdf(context, args, upstream, tangents, options)?)
            }
            Some(tangents) => {
                (None, self.op()?.hessian_vector(&context.cpu, args, tangents, upstream, options)?)
            }
            None => {
                let outputs = self.op()?.run(&context.cpu, args, upstream, options)?;
                (outputs.value.map(|value| self.shaped(value)).transpose()?, outputs.gradients)
            }
        };
        Ok(value.into_iter().chain(gradients.into_iter().flatten()).collect())
    }
}

fn has_rows(op: &Op) -> bool {
    matches!(op.kind(), Kind::Glm | Kind::Rows)
}

impl Evaluate for Formula {
    fn name(&self) -> &str {
        &self.name
    }

    fn plan(&self, args: &[Type], types: Types) -> Result<Vec<Type>> {
        let plan = self.op()?.plan(&given(args), &self.options(false))?;
        let dtype = if args.iter().any(|arg| arg.0.is_float()) { plan.dtype } else { types.float };
        Ok(vec![(dtype, self.shape(&plan.shape)?)])
    }

    fn value(&self, context: &Context, args: &[View<'_>]) -> Result<Vec<Array>> {
        self.slopes(context, &given(args), None, None, &self.options(context.checked))
    }

    fn differentiable(&self, count: usize) -> Result<Vec<usize>> {
        let args = self.op()?.args().iter().take(count).enumerate();
        Ok(args.filter(|(_, arg)| !arg.is_discrete()).map(|(index, _)| index).collect())
    }

    fn require(&self, directions: usize, of_gradients: bool) -> Result<()> {
        let (op, name) = (self.op()?, &self.name);
        match directions + usize::from(of_gradients) {
            3.. => fail!(Unsupported, "{name} has no derivatives past the second"),
            2 if !op.has_second_derivatives() && !op.total_is_product() => {
                fail!(Unsupported, "{name} has no second derivatives")
            }
            2 if !of_gradients && has_rows(op) && !self.is_total() => {
                fail!(Unsupported, "{name} has no second derivatives of single terms in forward mode")
            }
            _ => Ok(()),
        }
    }

    fn derivative(&self, context: &Context, args: &[View<'_>], of: &Derivative<'_>) -> Result<Vec<Array>> {
        let (args, mut options) = (given(args), self.options(context.checked));
        if of.value && !of.directions.is_empty() {
            return Ok(vec![self.along(context, &args, &of.directions)?]);
        }
        let plan = self.op()?.plan(&args, &options)?;
        (options.wanted, options.skip_value) = (ArgSet::from_iter(of.wanted.iter().copied()), !of.value);
        let upstream = of.upstream.as_ref().map(|upstream| with_unit_axes(upstream, &plan.shape));
        self.slopes(context, &args, upstream.as_ref(), of.directions.first(), &options)
    }

    fn batched(&self, args: &[Type], directions: usize) -> Result<Option<(Kernel, Vec<usize>)>> {
        let op = self.op()?;
        // The axes of a design have fixed meanings, and only a total has second derivatives in forward mode.
        if op.position_of(ArgRole::Design).is_some() || has_rows(op) && directions > 1 {
            return Ok(None);
        }
        let rank = op.plan(&given(args), &self.options(false))?.terms.len();
        let sum = self.sum.as_ref().filter(|_| rank > 0).map(|axes| from_the_end(axes, rank)).transpose()?;
        let ranks = (0..args.len()).map(|index| rank + op.row_axes(index)).collect();
        Ok(Some((Kernel::Op(Self { sum, ..self.clone() }), ranks)))
    }
}
