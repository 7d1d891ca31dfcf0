//! What the steps of every row density share.

use super::Family;
use crate::op::call::given;
use crate::op::formula::Formula;
use crate::op::pointwise::Pass;
use crate::op::{ArgSet, Op, Options, Outputs, Plan, arrays, diagnose};
use crate::{Array, Backend, DType, Dims, Memory, Result, Typed, View};

/// A call that has been planned.
pub(super) struct Call<'a, M: Memory> {
    pub family: Family,
    pub backend: &'a dyn Backend<Memory = M>,
    pub args: &'a [Option<View<'a, M>>],
    pub upstream: Option<&'a View<'a, M>>,
    pub options: &'a Options,
    pub plan: Plan,
    pub dtype: DType,
    /// Of a row.
    pub len: usize,
}

/// An argument of a row's terms, and the op's arguments that it depends on.
pub(super) type Input<'a, M> = (Option<View<'a, M>>, &'a [usize]);

impl<'a, M: Memory> Call<'a, M> {
    /// The argument at `index`, with an axis for the row if it has none.
    pub fn arg(&self, index: usize) -> Option<View<'a, M>> {
        let arg = self.args.get(index)?.as_ref()?;
        Some(if self.family.args()[index].1 == 0 || arg.shape().is_empty() {
            lifted(arg)
        } else {
            arg.clone()
        })
    }

    pub fn required(&self, index: usize) -> View<'a, M> {
        self.arg(index).expect("required arguments were checked")
    }

    pub fn weights(&self) -> Option<View<'a, M>> {
        self.arg(self.family.args().len() - 1)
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

    /// Sums `term` along the rows. The gradients are those in the inputs, then in the weights.
    ///
    /// If a checked call meets a bad value, the op's arguments are checked first, and then `explain` is run.
    pub fn sum(
        &self,
        term: &Op,
        inputs: &[Input<'_, M>],
        explain: impl FnOnce() -> Result<()>,
    ) -> Result<Outputs<M>> {
        let weights = [self.family.args().len() - 1];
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
        let args: Vec<_> = inputs.iter().map(|(view, _)| view.clone()).collect();
        let pass = Pass::new(term.formula(), &args, self.upstream.is_some(), &options)?;
        let (outputs, suspect) =
            pass.map(term.formula(), self.backend, &args, self.upstream.map(lifted).as_ref())?;
        if suspect {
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

    fn check_domains(&self) -> Result<()> {
        let weights = self.args.get(self.family.args().len() - 1).cloned().flatten();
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
