//! The families with a row for each term, whose shapes Burn spells in its own way.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::burn::tensor::activation::log_softmax;
use ogive::dist::*;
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

#[test]
fn a_categorical_is_a_log_softmax() {
    let y = |t: &[Tensor<2>]| Tensor::<1, Int>::from_ints([2, 0], &t[0].device());
    for classes in [3, 40] {
        assert_gradients(
            &|t| Categorical::from_logits(&t[0]).log_prob(y(t)).unsqueeze_dim(1),
            &|t| log_softmax(t[0].clone(), 1).gather(1, y(t).unsqueeze_dim(1)),
            &[uniform(1, &[2, classes], -2.0, 2.0)],
        );
    }
    for place in Place::all() {
        let logits = place.tensor::<2>([[0.0, 90.0, 0.0], [1.0, f64::NEG_INFINITY, -90.0]]);
        assert_eq!(values(Categorical::<1>::from_logits(logits).sample(Key::new(1))), [1.0, 0.0]);
    }
}

#[test]
fn multinomials_of_two_classes_are_binomials() {
    let ints = |t: &[Tensor<2>]| Tensor::<2, Int>::from_ints([[2, 5], [0, 3], [4, 0]], &t[0].device());
    let (n, first) = (|t: &[Tensor<2>]| ints(t).sum_dim(1), |t: &[Tensor<2>]| ints(t).narrow(1, 0, 1));
    let column = |t: &[Tensor<2>], index: usize| t[0].clone().narrow(1, index, 1);
    let leaves = [uniform(1, &[3, 2], 0.5, 3.0)];
    assert_gradients(
        &|t| MultinomialLogit::new(n(t), &t[0]).log_prob(ints(t)),
        &|t| BinomialLogit::new(n(t), column(t, 0) - column(t, 1)).log_prob(first(t)),
        &leaves,
    );
    assert_gradients(
        &|t| DirichletMultinomial::new(n(t), &t[0]).log_prob(ints(t)),
        &|t| BetaBinomial::new(n(t), column(t, 0), column(t, 1)).log_prob(first(t)),
        &leaves,
    );
}

#[test]
fn each_row_of_multinomial_draws_has_its_own_number_of_trials() {
    for place in Place::all() {
        let n = Tensor::<2, Int>::from_ints([[0], [7], [1_000_000_007]], &place.device);
        let family = DirichletMultinomial::new(&n, place.tensor::<2>(uniform(1, &[1, 11], 0.5, 3.0)));
        let draws = family.sample(Key::new(1));
        let sums: Vec<f64> = values(draws.clone()).chunks(11).map(|row| row.iter().sum()).collect();
        assert_eq!(sums, values(n));
        assert!(values(family.try_log_prob(draws).unwrap()).iter().all(|&ln| ln <= 0.0));
    }
    let half = Place::reference().tensor::<2>([[0.5, 0.5]]);
    let message = "multinomial: n has shape [1, 2], but must end in [1]";
    assert_error(Multinomial::new(&half, &half).try_sample(Key::new(1)), ErrorKind::Shape, message);
}

#[test]
fn an_lkj_factor_keeps_two_dimensions_at_size_one() {
    for place in Place::all() {
        // The one correlation of two variables is a beta variable on (-1, 1).
        let eta = place.tensor::<3>([[[0.75]], [[3.0]]]).require_grad();
        let family = LkjCorrCholesky::new(&eta);
        let y = family.rsample(Draws::new([2, 2, 2], &place.device).key(Key::new(1)));
        let beta = Beta::new(&eta, &eta).log_prob((y.clone().slice(s![.., 1.., ..1]) + 1.0) / 2.0);
        assert_eq!(family.log_prob(&y).dims(), [2, 1, 1]);
        place.assert_close(&values(family.log_prob(&y) + std::f64::consts::LN_2), &values(beta));
        assert_eq!(eta.grad(&y.sum().backward()).unwrap().dims(), [2, 1, 1]);

        let single = LkjCorrCholesky::new(place.tensor::<2>([[2.0]]));
        let y = single.sample(Draws::new([9, 9], &place.device).key(Key::new(1)));
        assert_eq!(single.try_log_prob(y).unwrap().dims(), [1, 1]);
    }
}
