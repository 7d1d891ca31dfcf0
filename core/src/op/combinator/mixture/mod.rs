//! Finite mixtures of one family, composed from its own ops, maps and maxima.

mod components;
mod moments;
mod quantile;
mod ratio;

use std::any::TypeId;

pub(in crate::op) use components::{Components, Family, terms};
pub(in crate::op) use quantile::implicit_gradients;
pub(in crate::op) use ratio::tails;

use crate::map_step::{MapStep, X};
use crate::op::arrays::{convert, has_nan};
use crate::op::call::{common_type, required};
use crate::op::cdf::{level_arg, point};
use crate::op::formula::{Formula, Weights, first, suffix};
use crate::op::{Arg, ArgRole, Body, Cdf, Density, Domain, Kind, Op, Options, Outputs, Plan, Property};
use crate::real::{branch, select};
use crate::special::Tails;
use crate::{Array, Backend, DType, Dims, Interner, Memory, Num, Result, Typed, View};
use crate::{error::fail, setup};
use quantile::Search;
use ratio::Ratio;

/// How a finite mixture's components are weighted. Its methods give the ops of a mixture of the family `D`.
///
/// An op takes any outcome or level, then the logits or weights, then the parameters of `D`. They broadcast to `[.., K]`,
/// with the components along the last axis. An outcome and the result are `[.., 1]`. A component with a weight of 0 has
/// no part in any result, whatever its parameters are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mixing {
    /// By the softmax of `logits`, which may be -inf.
    Logits,
    /// In proportion to `weights`, which may be 0 and need not sum to 1.
    Weights,
}

pub(in crate::op) struct Mixture {
    family: Family,
    query: Query,
}

enum Query {
    /// With the components' log density.
    Density(Box<Op>),
    /// With their two log tails, and the step that gives the result and its slope from the log odds.
    Tail([&'static Op; 2], &'static MapStep<[X; 2]>),
    Quantile(Box<Search>),
    /// With their mean, and for the variance theirs.
    Moment(&'static Op, Option<&'static Op>),
}

static CDF: MapStep<[X; 2]> = MapStep::new("mixture_cdf", |x| of_odds(x[0], |tails| tails.lower));
static LCDF: MapStep<[X; 2]> = MapStep::new("mixture_lcdf", |x| of_odds(x[0], |tails| tails.ln_lower));
static LCCDF: MapStep<[X; 2]> = MapStep::new("mixture_lccdf", |x| of_odds(x[0], |tails| tails.ln_upper));
static SAME: MapStep<[X; 2]> = MapStep::new("mixture_lpdf", |x| [x[0], x[0].lit(1.0)]);
/// The upstream gradient of a log ratio, from that of the result and its slope. An infinite ratio has no gradient.
static FACTOR: MapStep =
    MapStep::new("mixture_factor", |x| select(x[0].eq(0.0) | x[2].abs().eq(f64::INFINITY), 0.0, x[0] * x[1]));

fn of_odds(odds: X, pick: fn(Tails<crate::program::Traced>) -> X) -> [X; 2] {
    let value = pick(Tails::from_log_odds(Num(odds.0.tracked(0))));
    [value, Num(value.0.derivative(0))]
}

/// Declares the ops of the quantiles.
macro_rules! quantiles {
    ($($name:ident: $is_upper:literal, $is_log:literal;)*) => {$(
        #[doc = concat!("As [`Op::", stringify!($name), "`], with implicit gradients.")]
        pub fn $name<D: Cdf<N>, const N: usize>(self) -> &'static Op {
            self.op::<D, N>(stringify!($name), Some(level_arg($is_log)), || {
                Query::Quantile(Search::new::<D, N>($is_upper, $is_log).into())
            })
        }
    )*};
}

impl Mixing {
    /// The log density or log mass. A component whose support does not hold `y` adds nothing.
    pub fn density<D: Density<N>, const N: usize>(self) -> &'static Op {
        self.op::<D, N>(suffix(&D::ARGS[0]), Some(D::ARGS[0].with_role(ArgRole::Outcome)), || {
            let rules = |args: &[X], of_outcome: bool| {
                D::rules(first(args)).into_iter().filter(move |rule| (rule.arg == 0) == of_outcome)
            };
            let value = move |args: &[X], _| {
                let is_inside =
                    rules(args, true).fold(args[0].lit(0.0).eq(0.0), |all, rule| all & rule.holds);
                branch(is_inside, || D::log_density(first(args)), || args[0].lit(f64::NEG_INFINITY))
            };
            let formula =
                Formula::checked(D::NAME.into(), &D::ARGS, value, move |args| rules(args, false).collect());
            Query::Density(Op::pointwise(Kind::Density, formula.with_weights(Weights::None)).into())
        })
    }

    /// `P(Y <= y)`
    pub fn cdf<D: Cdf<N>, const N: usize>(self) -> &'static Op {
        self.tail::<D, N>("cdf", &CDF)
    }

    /// `ln P(Y <= y)`
    pub fn lcdf<D: Cdf<N>, const N: usize>(self) -> &'static Op {
        self.tail::<D, N>("lcdf", &LCDF)
    }

    /// `ln P(Y > y)`
    pub fn lccdf<D: Cdf<N>, const N: usize>(self) -> &'static Op {
        self.tail::<D, N>("lccdf", &LCCDF)
    }

    quantiles! {
        icdf: false, false;
        iccdf: true, false;
        ilcdf: false, true;
        ilccdf: true, true;
    }

    /// The mean or the variance.
    ///
    /// # Errors
    /// For any other property, and if `D` does not state those that it takes.
    pub fn property<D: Density<N>, const N: usize>(self, property: Property) -> Result<&'static Op> {
        let variance = match property {
            Property::Mean => None,
            Property::Variance => Some(Op::property::<D, N>(property)?),
            _ => fail!(Argument, "the {} of a mixture has no closed form", property.name()),
        };
        let mean = Op::property::<D, N>(Property::Mean)?;
        Ok(self.op::<D, N>(property.name(), None, || Query::Moment(mean, variance)))
    }

    pub(in crate::op) fn arg(self) -> Arg {
        match self {
            Self::Logits => Arg::parameter("logits", Domain::BELOW_INFINITY),
            Self::Weights => Arg::parameter("weights", Domain::NON_NEGATIVE),
        }
    }

    fn tail<D: Cdf<N>, const N: usize>(
        self,
        suffix: &'static str,
        step: &'static MapStep<[X; 2]>,
    ) -> &'static Op {
        self.op::<D, N>(suffix, Some(point::<D, N>("y")), || Query::Tail(tails::<D, N>(), step))
    }

    fn op<D: Density<N>, const N: usize>(
        self,
        suffix: &'static str,
        point: Option<Arg>,
        query: impl FnOnce() -> Query,
    ) -> &'static Op {
        static OPS: Interner<(TypeId, Mixing, &str), Op> = Interner::new();
        OPS.get(&(TypeId::of::<(D, [(); N])>(), self, suffix), || Op {
            name: format!("{}_mixture_{suffix}", D::NAME),
            kind: Kind::Mixture,
            args: [point.as_slice(), &[self.arg()], &D::ARGS[1..]].concat(),
            body: Body::Mixture(Mixture { family: Family::of::<D, N>(self, point), query: query() }),
        })
    }
}

impl Mixture {
    pub fn plan(&self, specs: &[Arg], args: &[Option<(DType, Dims)>], options: &Options) -> Result<Plan> {
        if let (Some(point), shape @ [.., 0 | 2..]) = (self.family.point, required(args, 0).shape()) {
            fail!(Shape, "{} has shape {shape:?}, but its last axis must have length 1", point.name());
        }
        Plan::of_terms(common_type(args), terms(specs, args)?.1, options)
    }

    pub fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
        upstream: Option<&View<'_, M>>,
        options: &Options,
        plan: &Plan,
    ) -> Result<Outputs<M>> {
        let (dtype, start) = (plan.dtype.computed_in(), usize::from(self.family.point.is_some()));
        let parts = Components::new(backend, &self.family, &args[start..], dtype, &plan.terms)?;
        let point = self.family.point.map(|spec| parts.cast(spec, required(args, 0))).transpose()?;
        let point = point.as_ref().map(|point| point.view());
        let one = setup::filled(backend, 1.0, dtype, &[])?;
        let upstream = upstream.cloned().unwrap_or(one.view());
        // The results below always have a place for the point.
        let wanted = options.wanted.iter().map(|index| index + 1 - start).collect();

        let of_ratio = |ops, step: &'static MapStep<[X; 2]>| -> Result<_> {
            let ratio = Ratio::new(&parts, ops, point.clone().expect("it has an outcome"))?;
            let mut results = step.run_all(backend, &[ratio.value.view()], dtype, &parts.rows)?;
            let factor = || {
                FACTOR.run(
                    backend,
                    &[upstream.clone(), results[1].view(), ratio.value.view()],
                    dtype,
                    &parts.rows,
                )
            };
            let gradients = if options.wanted.is_empty() {
                Vec::new()
            } else {
                ratio.gradients(&factor()?.view(), wanted)?
            };
            Ok((results.remove(0), gradients))
        };
        let (value, gradients) = match &self.query {
            Query::Density(op) => of_ratio([Some(op), None], &SAME)?,
            Query::Tail(ops, step) => of_ratio(ops.map(Some), step)?,
            Query::Quantile(search) => {
                search.run(&parts, point.as_ref().expect("it has a level"), &upstream, wanted)?
            }
            Query::Moment(mean, variance) => moments::run(&parts, mean, *variance, &upstream, wanted)?,
        };
        if options.checked && has_nan(backend, &value)? {
            parts.check(point)?;
            fail!(Domain, "a component's formula gives NaN");
        }
        let value =
            (!options.skip_value).then(|| in_type(backend, value, plan.dtype, &plan.shape)).transpose()?;
        let mut gradients = gradients.into_iter().skip(1 - start);
        let typed = |index| {
            let gradient = gradients.next().flatten();
            gradient.map(|x| in_type(backend, x, plan.dtype, required(args, index).shape())).transpose()
        };
        Ok(Outputs::new(value, (0..start + self.family.len()).map(typed).collect::<Result<_>>()?))
    }
}

/// `x` in `dtype`, summed down to `shape`.
pub(in crate::op) fn in_type<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    x: Array<M>,
    dtype: DType,
    shape: &[usize],
) -> Result<Array<M>> {
    if x.dtype() == dtype && x.shape() == shape { Ok(x) } else { convert(backend, &x.view(), dtype, shape) }
}
