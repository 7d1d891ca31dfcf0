//! Distributions of plain numbers.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::dist::{Normal, Poisson, StdNormal, StudentT};

use crate::errors::assert_error;
use crate::support::{Place, assert_close};

#[test]
fn numbers_give_numbers() {
    let actual = [
        StudentT::new(10, 0.0, 1.0).inverse_cdf_scalar(0.975),
        StdNormal::new().right_censored().log_prob_scalar(0),
        Poisson::new(2).weights(3).weights(0.5).try_log_prob_scalar(0).unwrap(),
        Normal::new(0.0, -1.0).cdf_scalar(0.5),
    ];
    assert_close(&actual, &[2.228138851986274, 0.5_f64.ln(), -3.0, f64::NAN], 1e-14, "numbers");
}

#[test]
fn a_bad_number_or_a_tensor_is_named() {
    let message = "normal_cdf: sigma is -1, but must be positive and finite";
    assert_error(Normal::new(0.0, -1.0).try_cdf_scalar(0.5), ErrorKind::Domain, message);
    let model = Normal::new(Place::reference().tensor::<1>([0.0]), 1.0);
    let message = "normal_lpdf: mu is a tensor, but a `_scalar` method takes only plain numbers";
    assert_error(model.try_log_prob_scalar(0.5), ErrorKind::Argument, message);
}

#[test]
#[should_panic(expected = "for plain numbers call `inverse_cdf_scalar`")]
fn a_tensor_method_names_its_twin() {
    let _: Tensor<1> = StudentT::new(10.0, 0.0, 1.0).inverse_cdf(0.975);
}
