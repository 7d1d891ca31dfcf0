//! The properties of the categorical and multinomial families.

use burn::tensor::Tensor;
use ogive_core::density::Binomial;
use ogive_core::op::Property::{self, Entropy, KlDivergence, Mean, Variance};
use ogive_core::op::{Arg, Function, Options};
use ogive_core::real::{Num, Real, select};
use ogive_core::{Error, ErrorKind, Op, Result};

use super::sealed::Sealed;
use super::vector::{dirichlet, not_stated};
use crate::argument::{Input, input};
use crate::call::{self, reshape, shape_of};
use crate::dist::model::{Model, Sum};
use crate::dist::rows::family::{Categorical, DirichletMultinomial, Multinomial, MultinomialLogit};
use crate::stats;

/// `-p ln(p)`
struct EntropyTerm;

impl Function<1> for EntropyTerm {
    const NAME: &'static str = "entropy";
    const ARGS: [Arg; 1] = [Arg::real("beta")];

    fn value<R: Real>([ln_p]: [Num<R>; 1]) -> Num<R> {
        select(ln_p.eq(f64::NEG_INFINITY), 0.0, -ln_p * ln_p.exp())
    }
}

/// `p ln(p / q) - p + q`, which is never negative, and keeps its digits for nearly equal laws.
struct DivergenceTerm;

impl Function<2> for DivergenceTerm {
    const NAME: &'static str = "kl";
    const ARGS: [Arg; 2] = [Arg::real("beta"), Arg::real("other_beta")];

    fn value<R: Real>([ln_p, ln_q]: [Num<R>; 2]) -> Num<R> {
        let (p, q, gap) = (ln_p.exp(), ln_q.exp(), ln_q - ln_p);
        let near = -p * gap.exp_m1().ln_1p_parts(gap.exp())[1];
        let far = select(ln_q.eq(f64::NEG_INFINITY) & !p.is_nan(), f64::INFINITY, q - p * (1.0 + gap));
        select(ln_p.eq(f64::NEG_INFINITY), q, select(gap.abs().lt(1.0), near, far))
    }
}

macro_rules! families {
    ($($Family:ident, $name:literal: $method:ident;)*) => {$(
        impl Sealed<0> for $Family {
            fn property<const D: usize>(
                property: Property,
                parameters: Vec<Input>,
                checked: bool,
            ) -> Result<Tensor<D>> {
                $method(property, &parameters, checked).map_err(|error| error.within($name))
            }
        }
    )*};
}

families! {
    Categorical, "categorical_logit": categorical;
    Multinomial, "multinomial": multinomial;
    MultinomialLogit, "multinomial_logit": multinomial_logit;
    DirichletMultinomial, "dirichlet_multinomial": dirichlet_multinomial;
}

fn categorical<const D: usize>(property: Property, parameters: &[Input], checked: bool) -> Result<Tensor<D>> {
    let op = match property {
        Entropy => Op::function::<EntropyTerm, 1>(),
        KlDivergence => Op::function::<DivergenceTerm, 2>(),
        _ => return Err(not_stated(property)),
    };
    let args =
        parameters.iter().map(|logits| log_softmax(logits, checked).map(Some)).collect::<Result<_>>()?;
    let sums = call::evaluate(op, args, Options::default().sum(&[-1]), false)?;
    let shape = shape_of(&sums)[..D].to_vec();
    Ok(Tensor::from_bridge(reshape(sums, shape)))
}

fn multinomial<const D: usize>(property: Property, parameters: &[Input], checked: bool) -> Result<Tensor<D>> {
    let each = of_binomial(property, parameters, checked)?;
    // The log probability of no counts in no trials is 0 if the shares pass the density's checks, and else NaN.
    let model = Model::new(Op::multinomial(), vec![input(0), parameters[1].clone()]);
    let zeros = model.evaluate(model.op, vec![input(each.zeros_like())], Sum::None, checked, "")?;
    Ok(each + Tensor::from_bridge(zeros).detach())
}

fn multinomial_logit<const D: usize>(
    property: Property,
    parameters: &[Input],
    checked: bool,
) -> Result<Tensor<D>> {
    let Input::Tensor(logs) = log_softmax(&parameters[1], checked)? else {
        unreachable!("it gives a tensor")
    };
    of_binomial(property, &[parameters[0].clone(), input(Tensor::<D>::from_bridge(logs).exp())], checked)
}

fn dirichlet_multinomial<const D: usize>(
    property: Property,
    parameters: &[Input],
    checked: bool,
) -> Result<Tensor<D>> {
    let shares = dirichlet::<D>(Mean, &parameters[1..2], checked)?;
    let each = of_binomial(property, &[parameters[0].clone(), input(&shares)], checked)?;
    if property == Mean {
        return Ok(each);
    }
    // The shares' own variance adds `n (n - 1)` times itself.
    let n: Tensor<D> = of_binomial(Mean, &[parameters[0].clone(), input(shares.ones_like())], false)?;
    Ok(each + n.clone() * (n - 1.0) * dirichlet(Variance, &parameters[1..2], false)?)
}

/// The count of one class is binomial.
fn of_binomial<const D: usize>(property: Property, parameters: &[Input], checked: bool) -> Result<Tensor<D>> {
    if !matches!(property, Mean | Variance) {
        return Err(not_stated(property));
    }
    <Binomial as Sealed<3>>::property(property, parameters.to_vec(), checked)
}

/// The log probabilities, along the last dimension of logits of any rank.
fn log_softmax(logits: &Input, checked: bool) -> Result<Input> {
    let (Input::Tensor(tensor), true) =
        (logits, matches!(logits, Input::Tensor(tensor) if tensor.is_float()))
    else {
        return Err(Error::new(ErrorKind::Argument, "the logits must be a tensor of floats"));
    };
    if checked {
        let model = Model::new(Op::categorical_logit(), vec![logits.clone()]);
        model.evaluate(model.op, vec![input(0)], Sum::Total, true, "")?;
    }
    let shape = shape_of(tensor);
    let (rows, classes) = shape.split_at(shape.len() - 1);
    let rows = Tensor::<2>::from_bridge(reshape(tensor.clone(), vec![rows.iter().product(), classes[0]]));
    let shifted = rows.clone() - stats::try_max(rows.detach(), &[1])?;
    let logs = shifted.clone() - stats::try_logsumexp(shifted, &[1])?;
    Ok(Input::Tensor(reshape(logs.into_bridge(), shape)))
}
