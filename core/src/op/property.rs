//! The ops that give one number for a whole distribution: its moments, mode, entropy and divergence from another.

use std::any::TypeId;

use super::formula::{Formula, Weights, X, first};
use super::traits::of_parameters;
use super::{Arg, Density, Kind, MAX_ARGS, Op, Rule};
use crate::program::Traced;
use crate::real::select;
use crate::{DType, Interner, Program, Result, error::fail};

/// A number that describes a whole distribution. Each is a method of [`Density`], which a family may state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Property {
    /// [`Density::mean`], whose op is `_mean`.
    Mean,
    /// [`Density::variance`], whose op is `_variance`.
    Variance,
    /// [`Density::mode`], whose op is `_mode`.
    Mode,
    /// [`Density::entropy`], whose op is `_entropy`.
    Entropy,
    /// [`Density::kl_divergence`], whose op is `_kl`. The other distribution's parameters follow this one's, with
    /// `other_` before their names.
    KlDivergence,
}

impl Property {
    /// All of them.
    pub const ALL: &[Self] = &[Self::Mean, Self::Variance, Self::Mode, Self::Entropy, Self::KlDivergence];

    /// The name of its method.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Variance => "variance",
            Self::Mode => "mode",
            Self::Entropy => "entropy",
            Self::KlDivergence => "kl_divergence",
        }
    }
}

impl Op {
    /// A property of the distribution. It takes the parameters alone, and no weights.
    ///
    /// # Errors
    /// If the family does not state that property, or has no parameter to give the result a shape.
    pub fn property<D: Density<N>, const N: usize>(property: Property) -> Result<&'static Self> {
        static OPS: Interner<(TypeId, Property), Op> = Interner::new();
        OPS.try_get(&(TypeId::of::<(D, [(); N])>(), property), || {
            let value: Stated = |property, [own, other]| match property {
                Property::Mean => D::mean(first(own)),
                Property::Variance => D::variance(first(own)),
                Property::Mode => D::mode(first(own)),
                Property::Entropy => D::entropy(first(own)),
                Property::KlDivergence => D::kl_divergence(first(own), first(other)),
            };
            let formula = formula(D::NAME, &D::ARGS[1..], property, value, |args| D::rules(first(args)))?;
            Ok(Self::pointwise(Kind::Property, formula.based_on::<D, N>()))
        })
    }
}

/// A family's property, from the arguments of its density and of another.
type Stated = fn(Property, [&[X]; 2]) -> Option<X>;

fn formula(
    family: &str,
    parameters: &[Arg],
    property: Property,
    stated: Stated,
    rules: fn(&[X]) -> Vec<Rule<Traced>>,
) -> Result<Formula> {
    let (count, name, is_pair) = (parameters.len(), property.name(), property == Property::KlDivergence);
    if count == 0 {
        fail!(Argument, "{family} has no parameter, and so no op for its {name}");
    }
    if is_pair && 2 * count > MAX_ARGS {
        fail!(Argument, "{family} has more than {} parameters, and so no op for its {name}", MAX_ARGS / 2);
    }
    // No property depends on the outcome.
    let with_outcome = |parameters: &[X]| [&[parameters[0].lit(f64::NAN)], parameters].concat();
    let value = move |args: &[X]| {
        stated(property, [&with_outcome(&args[..count]), &with_outcome(&args[args.len() - count..])])
    };
    let mut is_stated = false;
    Program::trace(family, DType::F32, count, |args| {
        is_stated = value(args).is_some();
        Vec::new()
    });
    if !is_stated {
        fail!(Argument, "{family} does not state its {name}");
    }

    let others = parameters.iter().filter(|_| is_pair);
    let others = others.map(|arg| arg.renamed(format!("other_{}", arg.name()).leak()));
    let args: Vec<_> = parameters.iter().copied().chain(others).collect();
    let total = args.len();
    let all_rules = move |args: &[X]| {
        let of_one = |start: usize| {
            let own = of_parameters(rules(&with_outcome(&args[start..][..count]))).into_iter();
            own.map(move |rule| Rule { arg: start + rule.arg - 1, ..rule })
        };
        (0..total).step_by(count).flat_map(of_one).collect()
    };
    let value = move |args: &[X], _| {
        let value = value(&args[..total]).expect("it is stated");
        // A factor, unlike a select, reaches the gradients too.
        value * select(value.is_nan(), f64::NAN, 1.0)
    };
    let op = format!("{family}_{}", if is_pair { "kl" } else { name });
    let mut formula = Formula::checked(op, &args, value, all_rules).with_weights(Weights::None);
    formula.cause_of_nan = "where this property does not exist or has no closed form";
    Ok(formula.without_curvature())
}
