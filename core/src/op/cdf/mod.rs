//! The ops that follow from a [`Cdf`] and a [`Quantile`](super::Quantile).

mod interval;
mod product;
mod quantile;
pub(super) mod support;

pub(super) use interval::ln_interval;
pub(super) use product::product;
pub(crate) use quantile::Level;
pub(super) use quantile::{BISECTIONS, halfway, level_arg};

use super::formula::{Formula, Weights, X, first};
use super::traits::of_parameters;
use super::{Arg, ArgRole, Body, Cdf, Domain, Kind, Op, Rule};
use crate::program::Traced;
use crate::real::{branch, select};
use crate::special::Tails;

impl Op {
    /// `P(Y <= y)`. Its optional `weights` are powers, and its total over any axes is the product.
    pub fn cdf<D: Cdf<N>, const N: usize>() -> &'static Self {
        struct Key;
        Self::once::<(D, [(); N], Key)>(Kind::Cdf, || {
            let value = |args: &[X]| {
                let tails = support::tails::<D, N, _>(first(args));
                args.get(N).map_or(tails.lower, |&weight| power(tails, weight))
            };
            let formula = formula::<D, N>("cdf", &[point::<D, N>("y")], value).with_weights(Weights::Power);
            let ln = log_tail::<D, N>("lcdf", |tails| tails.ln_lower);
            let (name, args) = (formula.name.clone(), formula.args.clone());
            Self { name, kind: Kind::Cdf, args, body: Body::Product(formula, ln.into()) }
        })
    }

    /// `ln P(Y <= y)`. Its last argument is the optional `weights`.
    pub fn lcdf<D: Cdf<N>, const N: usize>() -> &'static Self {
        struct Key;
        Self::once::<(D, [(); N], Key)>(Kind::Cdf, || {
            Self::pointwise(Kind::Cdf, log_tail::<D, N>("lcdf", |tails| tails.ln_lower))
        })
    }

    /// `ln P(Y > y)`. Its last argument is the optional `weights`.
    pub fn lccdf<D: Cdf<N>, const N: usize>() -> &'static Self {
        struct Key;
        Self::once::<(D, [(); N], Key)>(Kind::Cdf, || {
            Self::pointwise(Kind::Cdf, log_tail::<D, N>("lccdf", |tails| tails.ln_upper))
        })
    }

    /// `ln P(lower < Y <= upper)`. These two take the place of `y`, and the last argument is the optional `weights`.
    pub fn linterval<D: Cdf<N>, const N: usize>() -> &'static Self {
        struct Key;
        Self::once::<(D, [(); N], Key)>(Kind::Cdf, || {
            let ends = ["lower", "upper"].map(point::<D, N>);
            let formula = formula::<D, N>("linterval", &ends, interval::ln_probability::<D, N>);
            Self::pointwise(Kind::Cdf, formula.without_curvature())
        })
    }
}

/// An argument at which the cdf is taken.
pub(super) fn point<D: Cdf<N>, const N: usize>(name: &'static str) -> Arg {
    let domain = if D::ARGS[0].is_discrete() { Domain::FLOORED } else { Domain::NOT_NAN };
    Arg::data(name, domain).with_role(ArgRole::Outcome)
}

/// A formula of the family's parameters, with `points` in place of the outcome. Two must be in order.
///
/// A probability has no terms to drop, so it ignores `propto`.
fn formula<D: Cdf<N>, const N: usize>(
    suffix: &str,
    points: &[Arg],
    value: impl Fn(&[X]) -> X + Send + Sync + 'static,
) -> Formula {
    let shift = points.len() - 1;
    let rules = move |args: &[X]| {
        let ordered = (shift == 1).then(|| Rule::new(1, "at least lower", args[0].count_le(args[1])));
        let own = of_parameters(D::rules(first(&args[shift..]))).into_iter();
        ordered.into_iter().chain(own.map(|rule| Rule { arg: rule.arg + shift, ..rule })).collect()
    };
    let args = [points, &D::ARGS[1..]].concat();
    Formula::checked(format!("{}_{suffix}", D::NAME), &args, move |args, _| value(args), rules)
        .based_on::<D, N>()
}

fn log_tail<D: Cdf<N>, const N: usize>(suffix: &str, pick: fn(Tails<Traced>) -> X) -> Formula {
    formula::<D, N>(suffix, &[point::<D, N>("y")], move |args| pick(support::tails::<D, N, _>(first(args))))
}

/// The lower tail to the power `weight`.
fn power(tails: Tails<Traced>, weight: X) -> X {
    let at_zero = || select(weight.eq(1.0), tails.lower, select(weight.lt(0.0), f64::INFINITY, 0.0));
    branch(tails.ln_lower.eq(f64::NEG_INFINITY), at_zero, || {
        let value = (weight * tails.ln_lower).exp();
        select(weight.eq(1.0), tails.lower, value).with_gradient_of(|| value)
    })
}
