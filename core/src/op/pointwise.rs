//! Plans and launches one pass of a formula over its broadcast arguments.

use super::call::{common_type, given, required};
use super::counts::Digits;
use super::curvature::{Curvature, pairs};
use super::formula::{Formula, Results, SplitArgs, Variant};
use super::{ArgSet, Options, Outputs, Plan};
use crate::{Array, Backend, Dims, Memory, Result, Typed, View, broadcast_shapes, setup};

pub(super) fn plan<T: Typed>(formula: &Formula, args: &[Option<T>], options: &Options) -> Result<Plan> {
    let shapes: Vec<_> = given(args).map(|(index, arg)| (formula.args[index].name(), arg.shape())).collect();
    Plan::of_terms(common_type(args), broadcast_shapes(&shapes)?, options)
}

/// One launch of a formula: which program, and what its outputs are.
pub(super) struct Pass {
    pub plan: Plan,
    pub variant: Variant,
    /// Of the program's outputs, at the rank of the terms.
    pub shapes: Vec<Dims>,
    /// For each argument, its shape if its gradient is wanted.
    gradients: Vec<Option<Dims>>,
    /// The pairs of arguments whose second derivatives follow the gradients.
    pairs: Vec<[usize; 2]>,
    has_value: bool,
    /// The output that holds the sum of all terms, which is NaN if any breaks a rule.
    nan_check: Option<usize>,
}

impl Pass {
    pub fn new<T: Typed>(
        formula: &Formula,
        args: &[Option<T>],
        upstream: bool,
        options: &Options,
    ) -> Result<Self> {
        let plan = plan(formula, args, options)?;
        let total = Dims::from_elem(1, plan.terms.len());
        let has_value = !options.skip_value;
        let mut shapes = Vec::from_iter(has_value.then(|| plan.shape.clone()));
        let nan_check = (options.checked && formula.has_checks()).then(|| {
            if shapes.last() != Some(&total) {
                shapes.push(total.clone());
            }
            shapes.len() - 1
        });
        let (values, wanted) = (shapes.len(), options.wanted);
        let (results, pairs) = if options.hessian {
            (Results::Second { values, wanted, curvature: Curvature::Hessian }, pairs(wanted).collect())
        } else {
            (Results::Numbers { values, wanted, slope: false }, Vec::new())
        };
        let shape_of =
            |index| options.wanted.contains(index).then(|| Dims::from(required(args, index).shape()));
        let gradients: Vec<_> = (0..formula.args.len()).map(shape_of).collect();
        shapes.extend(gradients.iter().flatten().map(|shape| [&total[shape.len()..], shape].concat().into()));
        shapes.extend(pairs.iter().map(|_| plan.terms.clone()));
        let variant = Variant { upstream, propto: options.propto, ..variant(&plan, args, results) };
        Ok(Self { plan, variant, shapes, gradients, pairs, has_value, nan_check })
    }

    /// The same pass, with the Hessian times a tangent in the `moved` arguments in place of the gradients.
    pub fn along(mut self, moved: ArgSet) -> Self {
        if let Results::Numbers { values, wanted, .. } = self.variant.results {
            self.variant.results = Results::Second { values, wanted, curvature: Curvature::Along(moved) };
        }
        self
    }

    /// The outputs, and whether a checked call should look for a broken rule. The `factors` are any upstream gradient,
    /// then any tangents.
    pub fn map<'a, M: Memory>(
        &self,
        formula: &Formula,
        backend: &dyn Backend<Memory = M>,
        args: &'a [Option<View<'a, M>>],
        factors: impl IntoIterator<Item = &'a View<'a, M>>,
    ) -> Result<(Outputs<M>, bool)> {
        let (terms, dtype) = (&self.plan.terms, self.plan.dtype);
        let empty = terms.contains(&0);
        let make = |shape: &Dims| {
            if empty { setup::filled(backend, 0.0, dtype, shape) } else { backend.allocate(dtype, shape) }
        };
        let mut outputs = self.shapes.iter().map(make).collect::<Result<Vec<_>>>()?;
        if !empty && !outputs.is_empty() {
            let digits = Digits::new(backend, &formula.args, args, self.variant.dtype)?;
            let inputs = args.iter().flatten().chain(factors).map(|arg| arg.broadcast_to(terms));
            let inputs: Vec<_> = inputs.chain(digits.views(terms)).collect();
            backend.map(formula.program(digits.of(self.variant)), &inputs, &mut outputs)?;
        }
        self.finish(backend, outputs)
    }

    /// Names and shapes the program's outputs.
    pub fn finish<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        mut arrays: Vec<Array<M>>,
    ) -> Result<(Outputs<M>, bool)> {
        let found_nan = match self.nan_check {
            Some(index) => backend.download(&arrays[index].view())?.view().get(0).is_nan(),
            None => false,
        };
        let entries = arrays.split_off(arrays.len() - self.pairs.len());
        let hessian = self.pairs.iter().copied().zip(entries).collect();
        let mut take =
            |shape: &Option<Dims>| shape.as_ref().and_then(|shape| Some(arrays.pop()?.reshaped(shape)));
        let mut gradients: Vec<_> = self.gradients.iter().rev().map(&mut take).collect();
        gradients.reverse();
        let value = arrays
            .into_iter()
            .next()
            .filter(|_| self.has_value)
            .map(|value| value.reshaped(&self.plan.shape));
        Ok((Outputs { value, gradients, hessian }, found_nan))
    }
}

/// The variant for these arguments, with no upstream gradient and no `propto`.
pub(super) fn variant<T: Typed>(plan: &Plan, args: &[Option<T>], results: Results) -> Variant {
    let those = |test: fn(&T) -> bool| {
        given(args).filter(|(_, arg)| test(arg)).map(|(index, _)| index).collect::<ArgSet>()
    };
    let (given, integers) = (those(|_| true), those(|arg| !arg.dtype().is_float()));
    let (dtype, split) = (plan.dtype.computed_in(), SplitArgs::default());
    Variant { dtype, given, integers, upstream: false, split, propto: None, results }
}
