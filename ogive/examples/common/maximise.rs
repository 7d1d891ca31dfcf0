//! Maximum likelihood by Burn's L-BFGS.

use ogive::burn::optim::{GradientsParams, LBFGSConfig};
use ogive::burn::prelude::*;
use ogive::burn::tensor::DType;

/// The module that maximises `log_likelihood`, and that maximum. The parameters should have one scale.
pub fn maximise<M: Module>(start: M, log_likelihood: impl Fn(&M) -> Tensor<1>) -> (M, f64) {
    // Near the optimum an f32 total no longer changes, so there is no line search, and the gradient says when to stop.
    let tolerance = if log_likelihood(&start).dtype() == DType::F64 { 1e-5 } else { 2e-2 };
    let config =
        LBFGSConfig::new().with_max_iter(100).with_tolerance_change(0.0).with_tolerance_grad(tolerance);
    let (model, loss) = config.init().step(1.0, start, |model| {
        let loss = -log_likelihood(&model);
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        (loss.into_scalar(), gradients)
    });
    (model, -loss)
}
