//! What the steps of every row density share.

use super::Family;
use super::row::Cuts;
use crate::map_step::MapStep;
use crate::op::call::given;
use crate::op::formula::Formula;
use crate::op::linear::Linear;
use crate::op::pointwise::Pass;
use crate::op::{ArgRole, ArgSet, Op, Options, Outputs, Plan, arrays, diagnose, map};
use crate::{Array, Backend, DType, Dims, Layout, Memory, Result, Typed, View};

/// A call that has been planned.
pub(super) struct Call<'a, M: Memory> {
    pub family: Family,
    pub backend: &'a dyn Backend<Memory = M>,
    pub args: &'a [Option<View<'a, M>>],
    /// With these, in the order of the arguments, the call gives the Hessian-vector product in place of the gradients.
    pub tangents: Option<&'a [Option<View<'a, M>>]>,
    pub upstream: Option<&'a View<'a, M>>,
    pub options: &'a Options,
    pub plan: Plan,
    pub dtype: DType,
    /// Of a row.
    pub len: usize,
    pub cuts: Cuts,
}

/// Runs a call unrolled, or gives `None` if it does not fit or meets a bad value.
pub(super) type Fused<M> = fn(&Call<'_, M>) -> Result<Option<Outputs<M>>>;

/// An argument of a row's terms, and the op's arguments that it depends on.
pub(super) type Input<'a, M> = (Option<View<'a, M>>, &'a [usize]);

impl<'a, M: Memory> Call<'a, M> {
    /// The argument at `index`, with an axis for the row if it has none.
    pub fn arg(&self, index: usize) -> Option<View<'a, M>> {
        self.with_row(self.args, index)
    }

    /// The same for its tangent.
    pub fn tangent(&self, index: usize) -> Option<View<'a, M>> {
        self.with_row(self.tangents?, index)
    }

    fn with_row(&self, arrays: &[Option<View<'a, M>>], index: usize) -> Option<View<'a, M>> {
        let arg = arrays.get(index)?.as_ref()?;
        Some(if self.family.args()[index].1 == 0 || arg.shape().is_empty() {
            lifted(arg)
        } else {
            arg.clone()
        })
    }

    pub fn required(&self, index: usize) -> View<'a, M> {
        self.arg(index).expect("required arguments were checked")
    }

    /// The position of an argument that the family has.
    pub fn position(&self, role: ArgRole) -> usize {
        self.family.position(role).expect("the family has this role")
    }

    /// The number of terms.
    pub fn rows(&self) -> usize {
        self.plan.terms.iter().product()
    }

    /// Whether the call asks for second derivatives, which always come in steps.
    pub fn wants_curvature(&self) -> bool {
        self.tangents.is_some() || self.options.hessian
    }

    /// Whether the backend can summarise the rows, and they are at least this long.
    pub fn can_summarise(&self, shortest: usize) -> bool {
        self.backend.has_long_rows() && self.rows() > 0 && self.len >= shortest && !self.wants_curvature()
    }

    pub fn weights(&self) -> Option<View<'a, M>> {
        self.arg(self.position(ArgRole::Weights))
    }

    /// Whether some rows may count for nothing.
    pub fn masks(&self) -> bool {
        self.upstream.is_some() || self.weights().is_some()
    }

    pub fn wants(&self, index: usize) -> bool {
        self.options.wanted.contains(index)
    }

    pub fn number(&self, value: f64) -> Result<Array<M>> {
        arrays::numbers(self.backend, self.dtype, [value].into_iter())
    }

    /// The positions along a row.
    pub fn indices(&self) -> Result<Array<M>> {
        arrays::numbers(self.backend, self.dtype, (0..self.len).map(|index| index as f64))
    }

    pub fn apply<const N: usize>(
        &self,
        op: &Op,
        inputs: [View<'_, M>; N],
        shape: &[usize],
    ) -> Result<Array<M>> {
        arrays::apply(self.backend, op, inputs, self.dtype, shape)
    }

    pub fn step(&self, step: &'static MapStep, inputs: &[View<'_, M>], shape: &[usize]) -> Result<Array<M>> {
        step.run(self.backend, inputs, self.dtype, shape)
    }

    /// The product `x beta`, for a GLM.
    pub fn linear(&self) -> Result<Option<Linear<'a, M>>> {
        let new = |[x, beta]: [usize; 2]| {
            Linear::new(self.backend, &self.required(x), &self.required(beta), self.dtype)
        };
        self.family.design().map(new).transpose()
    }

    /// The wanted gradients in `x` and `beta`, from the `slope` in their product.
    pub fn design_gradients(
        &self,
        linear: &Linear<'_, M>,
        slope: Option<Array<M>>,
    ) -> Result<[Option<Array<M>>; 2]> {
        let Some((slope, design)) = slope.zip(self.family.design()) else { return Ok([None, None]) };
        linear.gradients(slope, design.map(|index| self.wants(index)), self.masks())
    }

    /// The tangents of a GLM's `x` and `beta`.
    pub fn design_tangents(&self) -> [Option<View<'a, M>>; 2] {
        self.family.design().map_or([None, None], |design| design.map(|index| self.tangent(index)))
    }

    /// What [`differentiate`](Self::differentiate) gives for `x` and `beta`, from what it gave for `x beta`, which is
    /// the second of the `inputs`.
    pub fn through_design(
        &self,
        linear: &Linear<'_, M>,
        term: &Op,
        inputs: &[Input<'_, M>],
        in_product: Option<Array<M>>,
    ) -> Result<[Option<Array<M>>; 2]> {
        let wanted = self.family.design().expect("a GLM has a design").map(|index| self.wants(index));
        let slope = || Ok(self.sum(term, inputs, || Ok(()))?.gradients[1].take().expect("it was wanted"));
        linear.hessian_products(&self.design_tangents(), in_product, slope, wanted, self.masks())
    }

    /// An array with its `leading` axes broadcast to the terms as one axis, and the rest as another, if strides can do that.
    pub fn as_matrix<'b>(&self, array: &View<'b, M>, leading: usize) -> Option<View<'b, M>> {
        let (layout, axes) = (array.layout(), Vec::from_iter(0..array.shape().len()));
        let joined = |layout: Layout| {
            let mut layouts = [layout];
            Layout::coalesce(&mut layouts);
            (layouts[0].shape().len() == 1).then(|| (layouts[0].shape()[0], layouts[0].strides()[0]))
        };
        let (rows, down) = joined(layout.with_axes(&axes[..leading]).broadcast_to(&self.plan.terms))?;
        let (width, across) = joined(layout.with_axes(&axes[leading..]))?;
        Some(array.with(|_| Layout::new(&[rows, width], &[down, across], layout.offset())))
    }

    /// The inputs of a term with the weights after them, and the call's options in those terms.
    pub fn term_arguments<'b>(&self, inputs: &[Input<'b, M>]) -> (Vec<Option<View<'b, M>>>, Options)
    where
        'a: 'b,
    {
        let weights = [self.position(ArgRole::Weights)];
        let inputs = [inputs, &[(self.weights(), &weights[..])]].concat();
        let through = |set: ArgSet| {
            (0..inputs.len()).filter(|&i| inputs[i].1.iter().any(|&arg| set.contains(arg))).collect()
        };
        let rank = self.plan.terms.len();
        let summed = (0..rank).filter(|&axis| self.plan.shape[axis] != self.plan.terms[axis]).chain([rank]);
        let options = Options {
            sum: Some(summed.map(|axis| axis as isize).collect()),
            propto: self.options.propto.map(through),
            wanted: through(self.options.wanted),
            ..*self.options
        };
        (inputs.iter().map(|(view, _)| view.clone()).collect(), options)
    }

    /// Sums `term` along the rows. The gradients are those in the inputs, then in the weights.
    ///
    /// If a checked call meets a bad value, the op's arguments are checked first, and then `explain` is run.
    pub fn sum(
        &self,
        term: &Op,
        inputs: &[Input<'_, M>],
        explain: impl FnOnce() -> Result<()>,
    ) -> Result<Outputs<M>> {
        let (args, options) = self.term_arguments(inputs);
        let pass = Pass::new(term.formula(), &args, self.upstream.is_some(), &options)?;
        let (outputs, found_nan) =
            pass.map(term.formula(), self.backend, &args, self.upstream.map(lifted).as_ref())?;
        if found_nan {
            self.check_domains()?;
            explain()?;
            let is_lifted = |&i: &usize| {
                args[i].as_ref().is_some_and(|arg| arg.shape().last() == Some(&1) && self.len > 1)
            };
            diagnose::check_lifted(
                term.formula(),
                self.backend,
                &args,
                (0..args.len()).filter(is_lifted).collect(),
            )?;
        }
        Ok(outputs)
    }

    /// [`sum`](Self::sum), or in a call with tangents the term's Hessian-vector product, given the `tangents` of its inputs.
    ///
    /// An input that is worked out from the row has no slope of its own, but its tangent moves the slopes of the others.
    pub fn differentiate(
        &self,
        term: &Op,
        inputs: &[Input<'_, M>],
        tangents: &[Option<View<'_, M>>],
        explain: impl FnOnce() -> Result<()>,
    ) -> Result<Outputs<M>> {
        if self.tangents.is_none() {
            return self.sum(term, inputs, explain);
        }
        let ((args, options), mut tangents) = (self.term_arguments(inputs), tangents.to_vec());
        tangents.resize(inputs.len(), None);
        tangents.push(self.tangent(self.position(ArgRole::Weights)));
        let upstream = self.upstream.map(lifted);
        map::hessian_vector(term.formula(), self.backend, &args, &tangents, upstream.as_ref(), &options)
            .map(|products| Outputs::new(None, products))
    }

    /// Fails on a broken rule of a `density` of one argument, which has so many `row_axes`, where its rows have weight.
    pub fn check_rules(&self, density: &Op, inputs: &[View<'_, M>], row_axes: usize) -> Result<()> {
        let weights =
            self.weights().map(|weights| (1..row_axes).fold(weights, |weights, _| lifted(&weights)));
        let counted = diagnose::counted(self.backend, weights, inputs[0].shape())?;
        let args: Vec<_> =
            inputs.iter().cloned().map(Some).chain([counted.as_ref().map(Array::view)]).collect();
        diagnose::check(density.formula(), self.backend, &args)
    }

    fn check_domains(&self) -> Result<()> {
        let weights = self.args.get(self.position(ArgRole::Weights)).cloned().flatten();
        for (index, arg) in given(self.args) {
            let (spec, axes) = self.family.args()[index];
            let weights =
                weights.clone().map(|weights| (0..axes).fold(weights, |weights, _| lifted(&weights)));
            let counted = diagnose::counted(self.backend, weights, arg.shape())?;
            diagnose::check(
                Formula::domain_of(spec),
                self.backend,
                &[Some(arg.clone()), counted.as_ref().map(Array::view)],
            )?;
        }
        Ok(())
    }
}

/// With a last axis of length 1.
pub(super) fn lifted<'a, M: Memory>(view: &View<'a, M>) -> View<'a, M> {
    view.with(|layout| layout.with_new_axis(layout.shape().len()))
}

/// A shape with its last axis at `len`.
pub(super) fn with_rows_of(shape: &[usize], len: usize) -> Dims {
    [&shape[..shape.len() - 1], &[len]].concat().into()
}
