//! Bad input gives an error that names its cause.

use ogive::burn::prelude::*;
use ogive::burn::tensor::DType;
use ogive::dist::{Beta, NegBinomial2Log};
use ogive::formula::{Apply, special::Lbeta};
use ogive::{ErrorKind, Result, stats};

use crate::common::Target;
use crate::support::{Place, values};

#[track_caller]
pub fn assert_error<T>(result: Result<T>, kind: ErrorKind, message: &str) {
    let error = result.map(drop).expect_err("an error");
    assert_eq!((error.kind(), error.to_string().as_str()), (kind, message));
}

#[test]
fn a_value_outside_the_domain_is_nan_or_an_error() {
    for place in Place::all() {
        let (y, model) = (place.tensor::<1>([0.5, 1.5, -1.0]), Beta::new(1.0, 1.0));
        place.assert_close(&values(model.log_prob(&y)), &[0.0, f64::NAN, f64::NAN]);
        assert!(values(model.log_likelihood(&y))[0].is_nan());

        let message = "beta_lpdf: y[1] is 1.5, but must be in [0, 1]";
        assert_error(model.try_log_prob(&y), ErrorKind::Domain, message);
        assert_error(model.try_log_likelihood(y.clone().require_grad()), ErrorKind::Domain, message);
        assert_error(model.try_log_likelihood_dims(&y, &[0]), ErrorKind::Domain, message);
        assert!(model.weights(place.tensor::<1>([1.0, 0.0, 0.0])).try_log_likelihood(&y).is_ok());

        let glm =
            NegBinomial2Log::glm(place.tensor::<2>([[1.0], [2.0]]), 0.0, place.tensor::<1>([1.0]), -2.0);
        let message = "neg_binomial_2_log_glm_lpmf: phi is -2, but must be positive";
        assert_error(glm.try_log_likelihood(3), ErrorKind::Domain, message);
    }
}

#[test]
fn a_wrong_shape_or_dimension_is_named() {
    for place in Place::all() {
        let (two, three) = (place.tensor::<1>([0.5; 2]), place.tensor::<1>([0.5; 3]));
        let message = "beta_lpdf: alpha has shape [2], which does not broadcast with y's [3]";
        assert_error(Beta::new(&two, 1.0).try_log_prob(&three), ErrorKind::Shape, message);
        let message = "lbeta: b has shape [3], which does not broadcast with a's [2]";
        assert_error(Lbeta::try_apply((&two, &three)), ErrorKind::Shape, message);
        let message = "beta_lpdf: axis 1 is out of range for rank 1";
        assert_error(Beta::new(1.0, 1.0).try_log_likelihood_dims(&two, &[1]), ErrorKind::Shape, message);
        let glm = NegBinomial2Log::glm(place.tensor::<2>([[1.0; 2]; 4]), 0.0, three, 1.0);
        let message = "neg_binomial_2_log_glm_lpmf: x has 2 columns, but beta has length 3";
        assert_error(glm.try_log_likelihood(1), ErrorKind::Shape, message);
    }
}

#[test]
#[should_panic(expected = "beta_lpdf: alpha has shape [2], which does not broadcast with y's [3]")]
fn the_plain_form_panics_with_the_same_words() {
    let place = Place::reference();
    Beta::new(place.tensor::<1>([1.0; 2]), 1.0).log_prob(place.tensor::<1>([0.5; 3]));
}

#[test]
fn arguments_that_do_not_go_together_are_named() {
    let y = Place::reference().tensor::<1>([0.5]);
    let narrow = y.clone().cast(DType::F32);
    let message = "beta_lpdf: beta is f32, but y is f64; cast one of them";
    assert_error(Beta::new(1.0, &narrow).try_log_prob(&y), ErrorKind::Argument, message);
    let message = "beta_lpdf: one argument must be a tensor, to give the device; for plain numbers call `log_prob_scalar`";
    assert_error(Beta::<1>::new(1.0, 1.0).try_log_prob(0.5), ErrorKind::Argument, message);
    let message = "beta_lpdf: there is no argument mu, only y, alpha, beta, weights";
    assert_error(Beta::new(1.0, 1.0).propto_in(&["mu"]).try_log_prob(&y), ErrorKind::Argument, message);

    let Some(gpu) = Target::GPUS.iter().find_map(|target| target.open_or_skip()) else { return };
    let error = Beta::new(Tensor::<1>::ones([1], &gpu), 1.0).try_log_prob(narrow).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Device);
    assert!(error.to_string().starts_with("beta_lpdf: alpha is on Cube("), "{error}");
    assert!(error.to_string().contains("but y is on Flex"), "{error}");
}

#[test]
fn a_quantized_tensor_is_refused() {
    let x = Tensor::<2>::from_floats([[0.25, 0.75, 0.5, 0.5]], &Device::flex())
        .quantize_dynamic(&Default::default());
    let errors = [
        stats::try_mean(&x, &[]).map(drop),
        stats::try_argsort(&x, 0, Default::default()).map(drop),
        Lbeta::try_apply((&x, 1.0)).map(drop),
        Beta::new(1.0, 1.0).try_log_prob(&x).map(drop),
        Beta::new(1.0, 1.0).weights(&x).weights(2.0).try_log_prob(0.5).map(drop),
        ogive::dist::Dirichlet::new(&x).try_log_prob(&x).map(drop),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(
            error.to_string().ends_with("tensor must be converted to floats or integers first"),
            "{error}"
        );
    }
}

#[test]
fn mixed_checkpointing_strategies_are_refused() {
    let plain = Device::flex().autodiff();
    let [y, alpha] =
        [plain.clone(), plain.gradient_checkpointing()].map(|device| Tensor::<1>::ones([1], &device));
    let message = "beta_lpdf: alpha has the gradient checkpointing strategy Balanced, but an earlier argument has Disabled";
    assert_error(Beta::new(alpha, 1.0).try_log_prob(y), ErrorKind::Device, message);
}
