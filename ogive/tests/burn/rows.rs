//! The families with a row for each term, whose shapes Burn spells in its own way.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::burn::tensor::activation::log_softmax;
use ogive::dist::{CategoricalLogit, Dirichlet, MultiNormalCholesky, Normal};
use ogive::special::lgamma;

use crate::errors::assert_error;
use crate::support::{Place, assert_gradients, uniform, values};

#[test]
fn a_dirichlet_keeps_its_last_dimension_at_size_one() {
    let leaves = [uniform(1, &[1, 3], 0.5, 4.0), uniform(2, &[2, 1], 0.5, 2.0)];
    let y = |t: &[Tensor<2>]| {
        Tensor::<2>::from_data([[0.25, 0.25, 0.5], [0.125, 0.75, 0.125]], (&t[0].device(), t[0].dtype()))
    };
    let ours = |t: &[Tensor<2>]| Dirichlet::new(&t[0]).weights(&t[1]);
    let composed = |t: &[Tensor<2>]| {
        let terms = (t[0].clone() - 1.0) * y(t).log() - lgamma(&t[0]);
        (terms.sum_dim(1) + lgamma(t[0].clone().sum_dim(1))) * t[1].clone()
    };
    assert_gradients(&|t| ours(t).log_likelihood_dims(y(t), &[-1]), &composed, &leaves);
    assert_gradients(&|t| ours(t).log_likelihood(y(t)).unsqueeze(), &|t| composed(t).sum_dim(0), &leaves);

    let y = Place::reference().tensor::<2>([[0.5, 0.5]]);
    let message = "dirichlet_lpdf: weights has shape [1, 2], but its last dimension must have size 1";
    assert_error(Dirichlet::new(&y).weights(&y).try_log_prob(&y), ErrorKind::Shape, message);
}

#[test]
fn each_cholesky_factor_serves_a_matrix_of_outcomes() {
    for place in Place::all() {
        let y = place.tensor::<3>(uniform(1, &[2, 3, 2], -2.0, 2.0));
        let sigma = place.tensor::<3>([[[1.0, 2.0]], [[0.5, 4.0]]]);
        let diagonal = place.tensor::<3>([[[1.0, 0.0], [0.0, 2.0]], [[0.5, 0.0], [0.0, 4.0]]]);
        let (joint, apart) = (MultiNormalCholesky::new(0.5, diagonal), Normal::new(0.5, sigma));
        assert_eq!(joint.log_prob(&y).dims(), [2, 3, 1]);
        place.assert_close(&values(joint.log_prob(&y)), &values(apart.log_likelihood_dims(&y, &[2])));
        let sums = joint.log_likelihood_dims(&y, &[-2]);
        assert_eq!(sums.dims(), [2, 1, 1]);
        place.assert_close(&values(sums), &values(apart.log_likelihood_dims(&y, &[1, 2])));
    }
}

#[test]
fn a_categorical_glm_is_a_log_softmax() {
    let leaves =
        [uniform(1, &[4, 2], -1.0, 1.0), uniform(2, &[2, 3], -1.0, 1.0), uniform(3, &[4, 3], -1.0, 1.0)];
    let y = |t: &[Tensor<2>]| Tensor::<1, Int>::from_ints([2, 0, 1, 2], &t[0].device());
    assert_gradients(
        &|t| CategoricalLogit::glm(&t[0], 0.0, &t[1]).offset(&t[2]).log_prob(y(t)).unsqueeze_dim(1),
        &|t| {
            log_softmax(t[0].clone().matmul(t[1].clone()) + t[2].clone(), 1).gather(1, y(t).unsqueeze_dim(1))
        },
        &leaves,
    );
}
