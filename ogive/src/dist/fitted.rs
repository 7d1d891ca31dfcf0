//! From a family to its model, and from a fit back to a distribution.

use burn::tensor::{Tensor, TensorData};
use ogive_core::op::Glm;
use ogive_core::{Error, ErrorKind, Op, Result, Typed};

use super::{CategoricalLogit, Distribution, OrderedLogistic, model};
use crate::argument::{Input, input};
use crate::fit::{Data, Fit, Model};

/// See [`Family::fitted`](super::family::Family::fitted).
pub(super) fn distribution<F: Glm<N>, const N: usize>(fit: &Fit, rows: &Data) -> Result<Distribution<F, 1>> {
    let (op, density) = (Op::glm::<F, N>(), Op::density::<F, N>());
    let (predictor, given) = (input(predictor(op, fit, rows)?.squeeze_dim::<1>(1)), rows.arguments(op)?);
    let parameter = |index: usize| {
        if index == F::PREDICTOR {
            return Ok(predictor.clone());
        }
        let name = F::ARGS[index].name();
        let fitted = || fit.argument(name).map(|value| Input::Number(value.values()[0]));
        Ok(given[op.position(name)?].clone().or_else(fitted).expect("the prediction has checked that"))
    };
    Ok(Distribution::from_model(model::Model::new(density, (1..N).map(parameter).collect::<Result<_>>()?)))
}

impl OrderedLogistic<1> {
    /// Ordinal regression, to be [fitted](crate::fit).
    pub fn model() -> Model {
        Model::new(Op::ordered_logistic_glm())
    }

    /// The distribution that a `fit` of [`model`](Self::model) gives to each of some `rows`.
    pub fn fitted(fit: &Fit, rows: &Data) -> Result<Self> {
        let predictor = predictor(Op::ordered_logistic_glm(), fit, rows)?;
        let cuts = fit.argument("c").expect("they were fitted");
        let cuts = TensorData::new(cuts.values::<f64>().to_vec(), cuts.shape().to_vec());
        let cuts = Tensor::<1>::from_data(cuts, (&predictor.device(), predictor.dtype()));
        Ok(Self::new(predictor.squeeze_dim(1), cuts))
    }
}

impl CategoricalLogit {
    /// Softmax regression, to be [fitted](crate::fit).
    pub fn model() -> Model {
        Model::new(Op::categorical_logit_glm())
    }

    /// The distribution that a `fit` of [`model`](Self::model) gives to each of some `rows`.
    pub fn fitted(fit: &Fit, rows: &Data) -> Result<Self> {
        let logits = predictor(Op::categorical_logit_glm(), fit, rows)?;
        let ([count, classes], like) = (logits.dims(), (&logits.device(), logits.dtype()));
        // The logits go in as the offset of a design that is 0.
        let (x, beta) = (Tensor::<2>::zeros([count, 1], like), Tensor::<2>::zeros([1, classes], like));
        Ok(Self::glm(x, 0.0, beta).offset(logits))
    }
}

fn predictor(op: &'static Op, fit: &Fit, rows: &Data) -> Result<Tensor<2>> {
    if !std::ptr::eq(op, fit.op()) {
        let message = format!("the fit is of {}, not of {}", fit.op().name(), op.name());
        return Err(Error::new(ErrorKind::Argument, message));
    }
    Ok(rows.predict(fit)?.predictor)
}
