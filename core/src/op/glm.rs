//! Runs a density on a linear predictor: fused for one response, around matrix products for many.

use std::array::from_fn;

use super::arg::{position_of, with_outcome};
use super::call::{common_type, required, types_of};
use super::counts::Digits;
use super::formula::{Formula, Results, Variant, X, log_density, suffix};
use super::linear::{self, BETA_ARG, Linear, X_ARG};
use super::pointwise::{self, Pass};
use super::{Arg, ArgRole, ArgSet, Domain, Family, Glm, Options, Outputs, Plan, Rule, diagnose, map};
use crate::{Array, Backend, DType, Dims, GlmJob, Layout, Memory, Result, Typed, View, error::fail};

/// The position of `x beta` among the arguments of a [`Model`]'s formula.
const PRODUCT: usize = 0;

/// A GLM as an *inner* formula, whose arguments are the product `x beta`, then the op's less those two.
pub(super) struct Model {
    pub formula: Formula,
    pub family: Family,
    /// The positions of the design, the coefficients and the weights among the op's arguments.
    pub x: usize,
    pub beta: usize,
    pub weights: usize,
}

impl Model {
    /// The model and the op's arguments.
    pub fn new<D: Glm<N>, const N: usize>() -> (Self, Vec<Arg>) {
        let own = with_outcome(D::ARGS);
        let (before, after) = (&own[..D::PREDICTOR], &own[D::PREDICTOR + 1..]);
        let domain = own[D::PREDICTOR].domain().of_predictor();
        let (alpha, offset) = (Arg::intercept(Domain::FINITE), Arg::offset(domain));
        let args = [before, &[X_ARG, alpha, BETA_ARG], after, &[offset, Arg::WEIGHTS]].concat();
        let inner = [&[Arg::real("x beta")], before, &[alpha], after, &[offset]].concat();
        let find = |args: &[Arg], role| position_of(args, role).expect("it was listed above");
        let [x, beta, weights] =
            [ArgRole::Design, ArgRole::Coefficients, ArgRole::Weights].map(|role| find(&args, role));
        let [alpha, offset] = [ArgRole::Intercept, ArgRole::Offset].map(|role| find(&inner, role));

        // The density's arguments follow the product, with the intercept in the predictor's place.
        let inner_index = |own: usize| PRODUCT + 1 + own;
        let own_args = move |args: &[X]| {
            let predictor = args[PRODUCT] + args[alpha] + args[offset];
            from_fn(|i| if i == D::PREDICTOR { predictor } else { args[inner_index(i)] })
        };
        let own_flags = move |set: ArgSet| {
            let in_predictor = [PRODUCT, alpha, offset].into_iter().any(|index| set.contains(index));
            from_fn(|i| if i == D::PREDICTOR { in_predictor } else { set.contains(inner_index(i)) })
        };
        let rules = move |args: &[X]| {
            let own = own_args(args);
            let shifted = D::rules(own).into_iter().map(|rule| Rule { arg: inner_index(rule.arg), ..rule });
            // Only the offset may be infinite.
            let holds = (args[PRODUCT] + args[alpha]).is_finite() & domain.holds(own[D::PREDICTOR], false);
            shifted.chain([Rule::new(PRODUCT, Domain::FINITE.text(), holds)]).collect()
        };
        let name = format!("{}_glm_{}", D::GLM_NAME, suffix(&own[0]));
        let value = move |args: &[X], propto: Option<ArgSet>| {
            log_density::<D, N>(own_args(args), propto.map(own_flags))
        };
        let formula = Formula::checked(name, &inner, value, rules).based_on::<D, N>();
        (Self { formula, family: Family::of::<D, N>(), x, beta, weights }, args)
    }

    pub fn name(&self) -> &str {
        &self.formula.name
    }

    /// The formula's argument for each of the op's.
    fn inner_index(&self, index: usize) -> usize {
        let factors = [self.x, self.beta];
        let others_before = (0..index).filter(|other| !factors.contains(other)).count();
        if factors.contains(&index) { PRODUCT } else { PRODUCT + 1 + others_before }
    }

    pub fn inner_options(&self, options: &Options) -> Options {
        let inner = |set: ArgSet| set.iter().map(|index| self.inner_index(index)).collect();
        Options { wanted: inner(options.wanted), propto: options.propto.map(inner), ..options.clone() }
    }

    pub fn inner_args<T: Clone>(&self, args: &[Option<T>], product: Option<T>) -> Vec<Option<T>> {
        let others = args.iter().enumerate().filter(|&(index, _)| self.inner_index(index) != PRODUCT);
        [product].into_iter().chain(others.map(|(_, arg)| arg.clone())).collect()
    }

    /// The formula's arguments by type and shape.
    pub fn inner_types<T: Typed>(&self, args: &[Option<T>]) -> Result<Vec<Option<(DType, Dims)>>> {
        let (x, beta) = (required(args, self.x).shape(), required(args, self.beta).shape());
        let product = linear::product_shape(x, beta)?;
        let types = types_of(args);
        let inner = self.inner_args(&types, Some((common_type(args).computed_in(), product)));
        let matrix = |arg: &Option<(DType, Dims)>| arg.as_ref().is_some_and(|arg| arg.1.len() > 1);
        if let Some(index) = inner.iter().position(matrix).filter(|_| beta.len() == 1) {
            let (name, shape) = (self.formula.args[index].name(), required(&inner, index).shape());
            fail!(
                Shape,
                "{name} has shape {shape:?}, but with a vector beta it must be a vector or a number"
            );
        }
        Ok(inner)
    }

    pub fn plan<T: Typed>(&self, args: &[Option<T>], options: &Options) -> Result<Plan> {
        pointwise::plan(&self.formula, &self.inner_types(args)?, options)
    }

    pub fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
        upstream: Option<&View<'_, M>>,
        options: &Options,
    ) -> Result<Outputs<M>> {
        let types = self.inner_types(args)?;
        let (dtype, product_shape) = required(&types, PRODUCT);
        let linear = Linear::new(backend, required(args, self.x), required(args, self.beta), *dtype)?;
        let [x, beta] = linear.matrices();
        let [wants_x, wants_beta] = [self.x, self.beta].map(|index| options.wanted.contains(index));

        let mut inner = self.inner_options(options);
        let rows = x.shape()[x.shape().len() - 2];
        let terms = pointwise::plan(&self.formula, &types, options)?.terms;
        let one_response =
            [&terms[..], product_shape].iter().all(|shape| crate::array::count(shape) == Some(rows));
        let (mut outputs, found_nan, fused_d_beta) = if one_response && !x.layout().is_empty() {
            if !wants_x {
                inner.wanted = without_product(inner.wanted);
            }
            let mut pass = Pass::new(&self.formula, &types, upstream.is_some(), &inner)?;
            let others = self.inner_args(args, None);
            let digits = Digits::new(backend, &self.formula.args, &others, *dtype)?;
            pass.variant = digits.of(pass.variant);
            let inputs = others.iter().flatten().chain(upstream).map(|arg| arg.broadcast_to(&terms));
            let inputs = inputs.chain(digits.views(&terms)).map(|input| as_vector(&input));
            let x = x.with(|layout| layout.with_axes(&[x.shape().len() - 2, x.shape().len() - 1]));
            self.fused(backend, &pass, x, as_vector(&beta), inputs.collect(), wants_beta)?
        } else {
            let product = linear.product()?;
            let inner_args = self.inner_args(args, Some(product.view()));
            let pass = Pass::new(&self.formula, &inner_args, upstream.is_some(), &inner)?;
            let (outputs, found_nan) = pass.map(&self.formula, backend, &inner_args, upstream)?;
            (outputs, found_nan, None)
        };
        let weights = args.get(self.weights).cloned().flatten();
        if found_nan {
            diagnose::check(&self.formula, backend, &self.inner_args(args, None))?;
            linear.check(weights)?;
            fail!(Domain, "the linear predictor or the total overflows, or a loop has reached its cap");
        }

        let (wanted, masks) =
            ([wants_x, wants_beta && fused_d_beta.is_none()], upstream.is_some() || weights.is_some());
        let factors = outputs.gradients[PRODUCT].take().map(|slope| linear.gradients(slope, wanted, masks));
        let [d_x, d_beta] = factors.transpose()?.unwrap_or_default();
        let mut gradients: Vec<_> =
            (0..=self.weights).map(|i| outputs.gradients[self.inner_index(i)].take()).collect();
        gradients[self.x] = d_x;
        gradients[self.beta] =
            d_beta.or(fused_d_beta.map(|d_beta| d_beta.reshaped(required(args, self.beta).shape())));
        Ok(Outputs { gradients, ..outputs })
    }

    /// For a call that is not checked.
    pub fn hessian_vector<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
        tangents: &[Option<View<'_, M>>],
        upstream: Option<&View<'_, M>>,
        options: &Options,
    ) -> Result<Vec<Option<Array<M>>>> {
        let (dtype, factors) = (common_type(args).computed_in(), [self.x, self.beta]);
        let linear = Linear::new(backend, required(args, self.x), required(args, self.beta), dtype)?;
        let moved = factors.map(|index| tangents.get(index).cloned().flatten());
        let (product, tangent) = (linear.product()?, linear.tangent(&moved)?);

        let (inner, inner_args) = (self.inner_options(options), self.inner_args(args, Some(product.view())));
        let inner_tangents = self.inner_args(tangents, tangent.as_ref().map(Array::view));
        let mut own =
            map::hessian_vector(&self.formula, backend, &inner_args, &inner_tangents, upstream, &inner)?;

        let wanted = factors.map(|index| options.wanted.contains(index));
        let masks = upstream.is_some() || args.get(self.weights).is_some_and(Option::is_some);
        let slope = || {
            let only_slope = inner.wanted([PRODUCT].into_iter().collect());
            let mut slopes = map::run(&self.formula, backend, &inner_args, upstream, &only_slope)?.gradients;
            Ok(slopes[PRODUCT].take().expect("it was wanted"))
        };
        let [in_x, in_beta] = linear.hessian_products(&moved, own[PRODUCT].take(), slope, wanted, masks)?;
        let mut products: Vec<_> = (0..=self.weights).map(|i| own[self.inner_index(i)].take()).collect();
        (products[self.x], products[self.beta]) = (in_x, in_beta);
        Ok(products)
    }

    fn fused<'a, M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        pass: &Pass,
        x: View<'a, M>,
        beta: View<'a, M>,
        inputs: Vec<View<'a, M>>,
        wants_beta: bool,
    ) -> Result<(Outputs<M>, bool, Option<Array<M>>)> {
        let vector = |shape: &[usize]| backend.allocate(pass.plan.dtype, &[shape.iter().product()]);
        let mut outputs = pass.shapes.iter().map(|shape| vector(shape)).collect::<Result<Vec<_>>>()?;
        let mut d_beta = wants_beta.then(|| vector(beta.shape())).transpose()?;
        if wants_beta || !outputs.is_empty() {
            let program = self.formula.program(with_slope(pass.variant, wants_beta));
            backend.glm(&GlmJob { program, x, beta, inputs }, &mut outputs, d_beta.as_mut())?;
        }
        let (outputs, found_nan) = pass.finish(backend, outputs)?;
        Ok((outputs, found_nan, d_beta))
    }
}

/// The fused kernel gives the gradient in `beta` without storing that in the product.
pub(super) fn without_product(wanted: ArgSet) -> ArgSet {
    wanted.iter().filter(|&index| index != PRODUCT).collect()
}

pub(super) fn with_slope(mut variant: Variant, wanted: bool) -> Variant {
    if let Results::Numbers { slope, .. } = &mut variant.results {
        *slope = wanted;
    }
    variant
}

/// An array with at most one long axis, as a vector.
fn as_vector<'a, M: Memory>(view: &View<'a, M>) -> View<'a, M> {
    let mut layouts = [view.layout().clone()];
    Layout::coalesce(&mut layouts);
    view.with(|_| layouts[0].clone())
}
