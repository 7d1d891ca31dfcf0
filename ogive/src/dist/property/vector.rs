//! The properties of the families with a vector outcome, composed from those of its elements and Burn's own ops.

use burn::tensor::Tensor;
use ogive_core::density::{Exponential, Gamma, Normal};
use ogive_core::op::Property::{self, Entropy, KlDivergence, Mean, Mode, Variance};
use ogive_core::{Error, ErrorKind, Op, Result};

use super::sealed::Sealed;
use crate::argument::{Input, input};
use crate::dist::model::{Model, Propto, Sum};
use crate::dist::rows::family::{Dirichlet, MultiNormalCholesky};
use crate::special::lgamma;

impl Sealed<0> for Dirichlet {
    fn property<const D: usize>(
        property: Property,
        parameters: Vec<Input>,
        checked: bool,
    ) -> Result<Tensor<D>> {
        dirichlet(property, &parameters, checked).map_err(|error| error.within("dirichlet"))
    }
}

impl Sealed<0> for MultiNormalCholesky {
    fn property<const D: usize>(
        property: Property,
        parameters: Vec<Input>,
        checked: bool,
    ) -> Result<Tensor<D>> {
        multi_normal(property, &parameters, checked).map_err(|error| error.within("multi_normal_cholesky"))
    }
}

pub(super) fn dirichlet<const D: usize>(
    property: Property,
    parameters: &[Input],
    checked: bool,
) -> Result<Tensor<D>> {
    if !matches!(parameters[0], Input::Tensor(_)) {
        return Err(Error::new(ErrorKind::Argument, "alpha must be a tensor, to give the length of a row"));
    }
    // The mean of a gamma variable of rate 1 is its shape: as floats, broadcast, and NaN unless it is in its domain.
    let shapes = |alpha: &Input, one: Input| {
        <Gamma as Sealed<3>>::property::<D>(Mean, vec![alpha.clone(), one], checked)
    };
    let alpha = shapes(&parameters[0], input(1.0))?;
    // That of independent gamma variables less that of their sum, for any rates. These rates keep both small.
    let divergence = |other: Tensor<D>| {
        let (own, other) = (alpha.clone() + other.zeros_like(), other);
        let [total, other_total] = [&own, &other].map(|shapes| shapes.clone().sum_dim(D - 1));
        let [rate, other_rate] = [&total, &other_total].map(|total| input(total.clone().detach()));
        let of_gamma = |a: Tensor<D>, b: Tensor<D>| {
            let parameters = vec![input(a), rate.clone(), input(b), other_rate.clone()];
            <Gamma as Sealed<3>>::property::<D>(KlDivergence, parameters, false)
        };
        Ok(of_gamma(own, other)?.sum_dim(D - 1) - of_gamma(total, other_total)?)
    };
    let shares = |x: Tensor<D>| x.clone() / x.sum_dim(D - 1);
    match property {
        Mean => Ok(shares(alpha)),
        Variance => {
            let mean = shares(alpha.clone());
            Ok(mean.clone() * (-mean + 1.0) / (alpha.sum_dim(D - 1) + 1.0))
        }
        Mode => {
            let excess = alpha - 1.0;
            Ok(shares(excess.clone().mask_fill(excess.lower_elem(0.0), 0.0)))
        }
        Entropy => Ok(-divergence(alpha.ones_like())? - lgamma(alpha.dims()[D - 1] as f64)),
        KlDivergence => divergence(shapes(&parameters[1], input(alpha.ones_like()))?),
        _ => Err(not_stated(property)),
    }
}

fn multi_normal<const D: usize>(
    property: Property,
    parameters: &[Input],
    checked: bool,
) -> Result<Tensor<D>> {
    // `|L^-1 (y - mu)|^2 / 2`, which is all that the log density has in `y`.
    let half_square = |y: Input, mu_and_factor: &[Input]| {
        let op = Op::multi_normal_cholesky();
        let model =
            Model { propto: Propto::Named(vec!["y".into()]), ..Model::new(op, mu_and_factor.to_vec()) };
        model.evaluate(op, vec![y], Sum::None, checked, "").map(|value| -Tensor::<D>::from_bridge(value))
    };
    let factor = |l: &Input| match l {
        Input::Tensor(l) if l.dtype().is_float() => Ok(Tensor::<D>::from_bridge(l.clone())),
        _ => Err(Error::new(ErrorKind::Argument, "L must be a tensor of floats")),
    };
    let diagonal = |l: &Tensor<D>| input(l.clone().triu(0).sum_dim(D - 2));
    let l = factor(&parameters[1])?;
    // This is 0 for each term whose parameters pass the density's checks, and NaN for any other.
    let origin = l.clone().detach().sum_dim(D - 2).zeros_like();
    let zeros = half_square(input(origin), &parameters[..2])?.detach() * 0.0;
    let of_normal = |property| {
        <Normal as Sealed<3>>::property::<D>(property, vec![parameters[0].clone(), diagonal(&l)], false)
    };
    let value = match property {
        Mean | Mode => of_normal(Mean)?,
        Variance => (l.clone() * l).sum_dim(D - 1).transpose(),
        Entropy => of_normal(Entropy)?.sum_dim(D - 1),
        // With the other factor `M` and the ratios `r` of the diagonals, it is the sum of `r - 1 - ln(r)`, and half the
        // squares of `M^-1 (L - M)` and of the shift. None of these is negative.
        KlDivergence => {
            let of_shift = half_square(input(of_normal(Mean)?), &parameters[2..])?;
            let other = factor(&parameters[3])?;
            let diagonals = vec![diagonal(&other), diagonal(&l)];
            let of_diagonals = <Exponential as Sealed<2>>::property::<D>(KlDivergence, diagonals, false)?;
            let of_columns =
                half_square(input((l - other.clone()).transpose()), &[input(0.0), input(other)])?;
            of_shift + of_diagonals.sum_dim(D - 1) + of_columns.sum_dim(D - 2)
        }
        _ => return Err(not_stated(property)),
    };
    Ok(value + zeros)
}

pub(super) fn not_stated(property: Property) -> Error {
    Error::new(ErrorKind::Argument, format_args!("it does not state its {}", property.name()))
}
