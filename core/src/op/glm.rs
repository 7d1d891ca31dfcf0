//! Runs a density on a linear predictor: fused for one response, around matrix products for many.

use super::call::{common_type, required};
use super::counts::Digits;
use super::formula::{Formula, Results, Variant, X, log_density, suffix};
use super::linear::{self, BETA_ARG, Linear, X_ARG};
use super::pointwise::{self, Pass};
use super::{Arg, ArgSet, Domain, Glm, Options, Outputs, Plan, Rule, diagnose};
use crate::{Array, Backend, DType, Dims, GlmJob, Layout, Memory, Result, Typed, View, error::fail};

/// A GLM as a formula whose first argument is the product `x beta`, and whose others are the op's less those two.
pub(super) struct Model {
    pub formula: Formula,
    /// The op's argument `x`. `alpha` and `beta` follow it.
    pub x: usize,
}

impl Model {
    /// The model and the op's arguments.
    pub fn new<D: Glm<N>, const N: usize>() -> (Self, Vec<Arg>) {
        let (x, alpha) = (D::PREDICTOR, Arg::parameter("alpha", Domain::FINITE));
        let (before, after) = (&D::ARGS[..x], &D::ARGS[x + 1..]);
        let domain = D::ARGS[x].domain().of_predictor();
        let offset = Arg::offset(domain);
        let args = [before, &[X_ARG, alpha, BETA_ARG], after, &[offset, Arg::WEIGHTS]].concat();
        let inner = [&[Arg::real("x beta")], before, &[alpha], after, &[offset]].concat();

        let own = move |args: &[X]| {
            std::array::from_fn(|i| if i == x { args[0] + args[i + 1] + args[N + 1] } else { args[i + 1] })
        };
        let flags = move |set: ArgSet| {
            std::array::from_fn(|i| set.contains(i + 1) || i == x && (set.contains(0) || set.contains(N + 1)))
        };
        let rules = move |args: &[X]| {
            let shifted = D::rules(own(args)).into_iter().map(|rule| Rule { arg: rule.arg + 1, ..rule });
            // Only the offset may be infinite.
            let holds = (args[0] + args[x + 1]).is_finite() & domain.holds(own(args)[x], false);
            shifted.chain([Rule::new(0, Domain::FINITE.text(), holds)]).collect()
        };
        let name = format!("{}_glm_{}", D::GLM_NAME, suffix(&D::ARGS[0]));
        let value =
            move |args: &[X], propto: Option<ArgSet>| log_density::<D, N>(own(args), propto.map(flags));
        (Self { formula: Formula::checked(name, &inner, value, rules), x }, args)
    }

    pub fn name(&self) -> &str {
        &self.formula.name
    }

    pub fn beta(&self) -> usize {
        self.x + 2
    }

    /// The formula's argument for each of the op's.
    fn inner_index(&self, index: usize) -> usize {
        match index {
            _ if index == self.x || index == self.beta() => 0,
            _ if index < self.x => index + 1,
            _ if index < self.beta() => index,
            _ => index - 1,
        }
    }

    pub fn inner_options(&self, options: &Options) -> Options {
        let inner = |set: ArgSet| set.iter().map(|index| self.inner_index(index)).collect();
        Options { wanted: inner(options.wanted), propto: options.propto.map(inner), ..options.clone() }
    }

    pub fn inner_args<T: Clone>(&self, args: &[Option<T>], product: Option<T>) -> Vec<Option<T>> {
        let others = args.iter().enumerate().filter(|&(index, _)| self.inner_index(index) != 0);
        [product].into_iter().chain(others.map(|(_, arg)| arg.clone())).collect()
    }

    /// The formula's arguments by type and shape.
    pub fn inner_types<T: Typed>(&self, args: &[Option<T>]) -> Result<Vec<Option<(DType, Dims)>>> {
        let (x, beta) = (required(args, self.x).shape(), required(args, self.beta()).shape());
        let product = linear::product_shape(x, beta)?;
        let types: Vec<_> =
            args.iter().map(|arg| arg.as_ref().map(|arg| (arg.dtype(), arg.shape().into()))).collect();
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
        let (dtype, product_shape) = required(&types, 0);
        let linear = Linear::new(backend, required(args, self.x), required(args, self.beta()), *dtype)?;
        let [x, beta] = linear.matrices();
        let [wants_x, wants_beta] = [self.x, self.beta()].map(|index| options.wanted.contains(index));

        let mut inner = self.inner_options(options);
        let rows = x.shape()[x.shape().len() - 2];
        let terms = pointwise::plan(&self.formula, &types, options)?.terms;
        let one_response =
            [&terms[..], product_shape].iter().all(|shape| crate::array::count(shape) == Some(rows));
        let (mut outputs, suspect, fused_d_beta) = if one_response && !x.layout().is_empty() {
            inner.wanted = inner.wanted.iter().filter(|&index| index != 0 || wants_x).collect();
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
            let (outputs, suspect) = pass.map(&self.formula, backend, &inner_args, upstream)?;
            (outputs, suspect, None)
        };
        let weights = args.get(self.formula.args.len()).cloned().flatten();
        if suspect {
            diagnose::check(&self.formula, backend, &self.inner_args(args, None))?;
            linear.check(weights)?;
            fail!(Domain, "the linear predictor or the total overflows, or a loop has reached its cap");
        }

        let (wanted, masks) =
            ([wants_x, wants_beta && fused_d_beta.is_none()], upstream.is_some() || weights.is_some());
        let factors = outputs.gradients[0].take().map(|slope| linear.gradients(slope, wanted, masks));
        let [d_x, d_beta] = factors.transpose()?.unwrap_or_default();
        let mut gradients: Vec<_> =
            (0..=self.formula.args.len()).map(|i| outputs.gradients[self.inner_index(i)].take()).collect();
        gradients[self.x] = d_x;
        gradients[self.beta()] =
            d_beta.or(fused_d_beta.map(|d_beta| d_beta.reshaped(required(args, self.beta()).shape())));
        Ok(Outputs { gradients, ..outputs })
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
        let (outputs, suspect) = pass.finish(backend, outputs)?;
        Ok((outputs, suspect, d_beta))
    }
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
