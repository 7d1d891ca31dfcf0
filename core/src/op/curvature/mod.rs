//! Second derivatives of ops: what their programs compute, and the Hessian-vector product.

use super::call::{given, required};
use super::formula::{Formula, Inputs, Results, SplitArgs, Variant, X, scaled, weight_partial, zero_where};
use super::{ArgSet, Body, Op, Options, arrays, map};
use crate::program::expand;
use crate::real::{branch, select};
use crate::{Array, Backend, DType, Memory, Program, Result, Typed, View, error::fail, setup};

/// The second derivatives that a program gives, after the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Curvature {
    /// The wanted gradients, then the Hessian at each of their [`pairs`].
    Hessian,
    /// The wanted rows of the Hessian, times a tangent in these arguments.
    Along(ArgSet),
}

/// The upper triangle of a matrix with these rows and columns, row by row.
pub(super) fn pairs(set: ArgSet) -> impl Iterator<Item = [usize; 2]> {
    set.iter().flat_map(move |a| set.iter().filter(move |&b| a <= b).map(move |b| [a, b]))
}

impl Op {
    /// Whether [`hessian_vector`](Self::hessian_vector) works. If so, [`Options::hessian`] does too, but for GLMs and
    /// most ops of [`Kind::Rows`](super::Kind::Rows).
    ///
    /// Densities, log cdfs and GLMs have second derivatives, and so have all functions but `betaincinv` and `gammaincinv`.
    pub fn has_second_derivatives(&self) -> bool {
        match &self.body {
            Body::Pointwise(formula) => formula.has_curvature,
            Body::Glm(_) | Body::Rows(_) => true,
            Body::Product(..) | Body::Mixture(_) => false,
        }
    }

    /// The Hessian of the sum of the value times `upstream`, multiplied by a vector.
    ///
    /// That vector is `tangents`, in the order of the arguments. Each has its argument's shape, and one that is `None`
    /// or left off is 0. The result holds, like [`Outputs::gradients`](super::Outputs::gradients), an array of its
    /// argument's shape for each [wanted](Options::wanted) argument. The rest is as for [`run`](Self::run).
    pub fn hessian_vector<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
        tangents: &[Option<View<'_, M>>],
        upstream: Option<&View<'_, M>>,
        options: &Options,
    ) -> Result<Vec<Option<Array<M>>>> {
        let options = Options { skip_value: true, hessian: false, ..options.clone() };
        let moved = given(tangents).map(|(index, _)| index);
        let plan = self.plan(args, &options.clone().wanted(options.wanted.iter().chain(moved).collect()))?;
        let product = || {
            self.require_second_derivatives()?;
            arrays::check_supported(backend, &plan, args, upstream)?;
            setup::require(backend, tangents.iter().flatten().map(Typed::dtype))?;
            for (index, tangent) in given(tangents) {
                let (name, own, shape) =
                    (self.args[index].name(), required(args, index).shape(), tangent.shape());
                if shape != own {
                    fail!(Shape, "{name} has shape {own:?}, but its tangent has {shape:?}");
                }
            }
            // Where the product takes several steps, the value alone is checked first.
            let (alone, unchecked) =
                (options.clone().wanted(ArgSet::NONE), Options { checked: false, ..options.clone() });
            match &self.body {
                Body::Glm(model) => {
                    options.checked.then(|| model.run(backend, args, None, &alone)).transpose()?;
                    model.hessian_vector(backend, args, tangents, upstream, &unchecked)
                }
                Body::Rows(family) => {
                    options.checked.then(|| family.run(backend, args, None, None, &alone)).transpose()?;
                    Ok(family.run(backend, args, Some(tangents), upstream, &unchecked)?.gradients)
                }
                _ => map::hessian_vector(self.formula(), backend, args, tangents, upstream, &options),
            }
        };
        product().map_err(|error| error.within(&self.name))
    }

    fn require_second_derivatives(&self) -> Result<()> {
        if !self.has_second_derivatives() {
            fail!(Unsupported, "this op has no second derivatives");
        }
        Ok(())
    }

    /// Refuses [`Options::hessian`] where there is no pointwise Hessian.
    pub(super) fn check_hessian(&self, options: &Options) -> Result<()> {
        match self.body {
            _ if !options.hessian => Ok(()),
            Body::Glm(_) => {
                fail!(Unsupported, "a GLM has a Hessian-vector product, but no pointwise Hessian")
            }
            Body::Rows(family) if !family.has_pointwise_hessian(options.wanted) => fail!(
                Unsupported,
                "a term takes a whole row, so there is no pointwise Hessian; use `hessian_vector`, the Hessian-vector product"
            ),
            _ => self.require_second_derivatives(),
        }
    }

    /// See [`Formula::curvature_program`]. The op must be pointwise.
    pub(crate) fn curvature_program(&self, dtype: DType, wanted: ArgSet) -> &'static Program {
        self.formula().curvature_program(dtype, wanted)
    }
}

impl Formula {
    /// From all arguments but the weights to the value, the `wanted` gradients, and the Hessian at their [`pairs`].
    ///
    /// All are NaN where a check fails. This may be called, and the program evaluated, while another is being traced.
    pub fn curvature_program(&self, dtype: DType, wanted: ArgSet) -> &'static Program {
        self.program(self.curvature_variant(dtype, wanted))
    }

    fn curvature_variant(&self, dtype: DType, wanted: ArgSet) -> Variant {
        Variant {
            dtype,
            given: (0..self.args.len()).filter(|&index| !self.is_weight(index)).collect(),
            integers: ArgSet::NONE,
            upstream: false,
            split: SplitArgs::default(),
            propto: None,
            results: Results::Second { values: 1, wanted, curvature: Curvature::Hessian },
        }
    }

    /// The results of [`Results::Second`].
    pub fn trace_second(
        &self,
        variant: Variant,
        inputs: &[X],
        (values, wanted, curvature): (usize, ArgSet, Curvature),
    ) -> Vec<X> {
        let Inputs { args, weight, upstream, tangents } = self.inputs(variant, inputs);
        let moved = if let Curvature::Along(moved) = curvature { moved } else { wanted };
        let is_variable = |&index: &usize| wanted.contains(index) || moved.contains(index);
        let variables: Vec<_> = variant.given.iter().filter(is_variable).collect();
        let place = |&index: &usize| variant.given.iter().take_while(|&other| other < index).count();
        let places: Vec<_> = variables.iter().map(place).collect();
        let (count, like) = (variables.len(), args[0]);

        let compute = || {
            let formula = |inputs: &[X]| self.unweighted(variant, &self.inputs(variant, inputs).args);
            let expansion = expand(inputs, &places, formula);
            let value = expansion.value;
            // A function reports its own domain, by NaN.
            let defined = |x: X| if self.has_checks() { x } else { select(value.is_nan(), f64::NAN, x) };
            let derivatives = expansion.gradient.into_iter().chain(expansion.hessian.into_iter().flatten());
            [value].into_iter().chain(derivatives.map(defined)).collect::<Vec<_>>()
        };
        let undefined = || vec![zero_where(weight.eq(0.0), like.lit(f64::NAN)); 1 + count * (1 + count)];
        let results = branch(self.is_valid(&args, variant.integers), compute, undefined);

        let slot = |index| variables.binary_search(&index).expect("it is a variable");
        let (value, slope) = (results[0], |a| results[1 + slot(a)]);
        let weighted = |x| scaled(scaled(weight, upstream), x);
        let in_weight = |x| scaled(upstream, weight_partial(weight, x));
        let first = |a| if self.is_weight(a) { in_weight(value) } else { weighted(slope(a)) };
        let second = |[a, b]: [usize; 2]| match [a, b].map(|index| self.is_weight(index)) {
            [false, false] => weighted(results[1 + count * (1 + slot(a)) + slot(b)]),
            [true, true] => like.lit(0.0),
            _ => in_weight(slope(a.min(b))),
        };
        let along = |a| {
            // A masked term's tangent may hold anything.
            let term =
                |(b, &tangent): (usize, &X)| zero_where(tangent.eq(0.0), scaled(second([a, b]), tangent));
            moved.iter().zip(&tangents).map(term).reduce(|sum, term| sum + term).unwrap_or(like.lit(0.0))
        };
        let derivatives: Vec<_> = match curvature {
            Curvature::Hessian => wanted.iter().map(first).chain(pairs(wanted).map(second)).collect(),
            Curvature::Along(_) => wanted.iter().map(along).collect(),
        };
        std::iter::repeat_n(scaled(weight, value), values).chain(derivatives).collect()
    }
}

#[cfg(all(test, feature = "catalogue"))]
mod tests;
