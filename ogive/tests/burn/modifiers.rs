//! `weights`, `offset` and `propto`, alone and one after another.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::dist::{
    CategoricalLogit, Dirichlet, Lognormal, MultiNormalCholesky, Normal, PoissonLog, StdNormal,
};

use crate::errors::assert_error;
use crate::support::{Place, assert_gradients, uniform, values};

#[test]
fn weights_multiply() {
    let leaves =
        [uniform(1, &[2, 3], -1.0, 1.0), uniform(2, &[2, 1], 0.5, 2.0), uniform(3, &[1, 3], 0.5, 2.0)];
    assert_gradients(
        &|t| StdNormal::new().weights(&t[1]).weights(3.0).weights(&t[2]).log_prob(&t[0]),
        &|t| StdNormal::new().log_prob(&t[0]) * t[1].clone() * t[2].clone() * 3.0,
        &leaves,
    );
}

#[test]
fn a_weight_of_zero_outlasts_any_other() {
    for place in Place::all() {
        let (y, model) = (place.tensor::<1>([1.0, f64::NAN]), StdNormal::new());
        let expected = [2.0 * model.log_prob_scalar(1.0), 0.0];
        let (mask, twos) =
            (Tensor::<1, Int>::from_ints([1, 0], &place.device), place.tensor::<1>([2.0, f64::NAN]));
        let models = [
            model.clone().weights(&mask).weights(&twos),
            model.clone().weights(&twos).weights(&mask),
            model.clone().weights(mask.clone().bool()).weights(mask.clone() + 1),
            model.clone().weights(2).weights(&mask),
        ];
        for model in models {
            place.assert_close(&values(model.try_log_prob(&y).unwrap()), &expected);
        }
        let clash = model.weights(&twos).weights(place.tensor::<1>([1.0; 3])).try_log_prob(&y);
        let message = "std_normal_lpdf: weights: the later one has shape [3], which does not broadcast with \
                       the earlier one's [2]";
        assert_error(clash, ErrorKind::Shape, message);
    }
}

#[test]
fn offsets_add() {
    let leaves = [[4, 2], [2, 3], [4, 1], [1, 3]].map(|shape| uniform(shape[0] as u64, &shape, -1.0, 1.0));
    let sum = |t: &[Tensor<2>]| t[2].clone() + t[3].clone() + 0.5;
    let poisson = |t: &[Tensor<2>]| PoissonLog::glm(&t[0], 0.0, &t[1]);
    assert_gradients(
        &|t| poisson(t).offset(0.25).offset(0.25).offset(&t[2]).offset(&t[3]).log_prob(2),
        &|t| poisson(t).offset(sum(t)).log_prob(2),
        &leaves,
    );
    let softmax = |t: &[Tensor<2>]| CategoricalLogit::glm(&t[0], 0.0, &t[1]);
    assert_gradients(
        &|t| softmax(t).offset(&t[3]).offset(&t[2]).log_prob(1).unsqueeze(),
        &|t| softmax(t).offset(sum(t)).log_prob(1).unsqueeze(),
        &leaves,
    );
}

#[test]
fn propto_keeps_the_terms_in_a_real_outcome() {
    let slope = |y: Tensor<2>, total: &dyn Fn(&Tensor<2>) -> Tensor<1>| {
        let y = y.require_grad();
        values(y.grad(&total(&y).backward()).unwrap())
    };
    for place in Place::all() {
        let z = || place.tensor::<2>([[0.7]]);
        place.assert_close(&slope(z(), &|z| StdNormal::new().propto().log_likelihood(z)), &[-0.7]);
        let lognormal = slope(z(), &|z| Lognormal::new(0, 1).propto().log_likelihood(z));
        place.assert_close(&lognormal, &[-(1.0 + 0.7_f64.ln()) / 0.7]);
    }
    let place = Place::reference();
    let (y, unit) = (|| place.tensor::<2>([[0.25, 0.75]]), place.tensor::<2>([[1.0, 0.0], [0.0, 1.0]]));
    place.assert_close(
        &slope(y(), &|y| Dirichlet::new(4.0 * y.ones_like()).propto().log_likelihood(y)),
        &[12.0, 4.0],
    );
    let joint = MultiNormalCholesky::new(0.0, &unit).propto();
    place.assert_close(&slope(y(), &|y| joint.log_likelihood(y)), &[-0.25, -0.75]);
    let regression = Normal::glm(y(), 0.0, &unit, 1.0).propto();
    place.assert_close(&slope(y().zeros_like(), &|y| regression.log_likelihood(y)), &[0.25, 0.75]);
}

#[test]
fn propto_changes_no_cdf() {
    let place = Place::reference();
    let (zero, half, ln_half) = (place.tensor::<1>([0.0]), place.tensor::<1>([0.5]), 0.5_f64.ln());
    let plain = StdNormal::new;
    for model in [plain().propto(), plain().propto_in(&["y"]), plain().propto_in(&[])] {
        let actual = [
            model.cdf(&zero),
            model.inverse_cdf(&half),
            model.log_cdf(&zero),
            model.log_interval(&zero, f64::INFINITY),
            model.right_censored().log_likelihood(&zero),
        ];
        place.assert_close(&actual.map(|value| values(value)[0]), &[0.5, 0.0, ln_half, ln_half, ln_half]);
    }
}
