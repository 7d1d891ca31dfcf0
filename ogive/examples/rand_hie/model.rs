//! A count regression as a Burn module, fitted by Burn's L-BFGS.

use ogive::burn;
use ogive::burn::module::Param;
use ogive::burn::prelude::*;
use ogive::dist::NegBinomial2Log;

use crate::common::maximise;

#[derive(Module, Debug)]
struct Regression {
    alpha: Param<Tensor<1>>,
    beta: Param<Tensor<1>>,
    log_phi: Param<Tensor<1>>,
}

impl Regression {
    fn log_likelihood(&self, y: &Tensor<1, Int>, x: &Tensor<2>) -> Tensor<1> {
        NegBinomial2Log::glm(x, self.alpha.val(), self.beta.val(), self.log_phi.val().exp()).log_likelihood(y)
    }
}

pub struct Fit {
    /// The intercept, the coefficients and the dispersion.
    pub estimates: Vec<f64>,
    pub log_likelihood: f64,
}

/// The maximum likelihood fit, on the device and in the float type of `x`.
pub fn fit(y: &Tensor<1, Int>, x: Tensor<2>) -> Fit {
    let (x, [mean, sd]) = standardise(x);
    let zeros = |length| Param::from_tensor(Tensor::zeros([length], (&x.device(), x.dtype())));
    let start = Regression { alpha: zeros(1), beta: zeros(x.dims()[1]), log_phi: zeros(1) };

    let (model, log_likelihood) = maximise(start, |model| model.log_likelihood(y, &x));

    let beta = model.beta.val() / sd.squeeze_dim(0);
    let alpha = model.alpha.val() - beta.clone().dot(mean.squeeze_dim(0));
    let estimates = Tensor::cat(vec![alpha, beta, model.log_phi.val().exp()], 0);
    Fit { estimates: estimates.into_data().iter().collect(), log_likelihood }
}

/// The columns on one scale, which L-BFGS needs, and the means and standard deviations that they had.
pub fn standardise(x: Tensor<2>) -> (Tensor<2>, [Tensor<2>; 2]) {
    let (mean, sd) = (x.clone().mean_dim(0), x.clone().var(0).sqrt());
    ((x - mean.clone()) / sd.clone(), [mean, sd])
}
