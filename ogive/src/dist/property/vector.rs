//! The properties of the families with a vector outcome, composed from those of its elements and Burn's own ops.

use burn::tensor::Tensor;
use ogive_core::density::Gamma;
use ogive_core::op::Property::{self, Entropy, KlDivergence, Mean, Mode, Variance};
use ogive_core::{Error, ErrorKind, Result};

use super::sealed::Sealed;
use crate::argument::{Input, input};
use crate::dist::rows::family::Dirichlet;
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

fn dirichlet<const D: usize>(property: Property, parameters: &[Input], checked: bool) -> Result<Tensor<D>> {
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

fn not_stated(property: Property) -> Error {
    Error::new(ErrorKind::Argument, format_args!("it does not state its {}", property.name()))
}
