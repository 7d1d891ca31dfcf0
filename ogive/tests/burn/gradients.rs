//! Values and gradients against Burn's own operations and finite differences, under random upstream gradients.

use ogive::burn::prelude::*;
use ogive::dist::{Beta, Exponential, NegBinomial2Log, Normal};
use ogive::special;

use crate::support::{Place, assert_gradients, counts, uniform, values};

/// Stirling's series in Burn's operations, after 16 steps of the recurrence.
fn lgamma(x: Tensor<2>) -> Tensor<2> {
    let z = x.clone() + 16.0;
    let terms = [(1, 1.0 / 12.0), (3, -1.0 / 360.0), (5, 1.0 / 1260.0), (7, -1.0 / 1680.0)];
    let head = (z.clone() - 0.5) * z.clone().log() - z.clone() + 0.5 * std::f64::consts::TAU.ln();
    let series = terms.into_iter().fold(head, |sum, (power, c)| sum + z.clone().powf_scalar(-power) * c);
    (0..16).fold(series, |sum, step| sum - (x.clone() + step).log())
}

fn lbeta(a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
    lgamma(a.clone()) + lgamma(b.clone()) - lgamma(a + b)
}

fn beta(y: Tensor<2>, a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
    (a.clone() - 1.0) * y.clone().log() + (b.clone() - 1.0) * (-y).log1p() - lbeta(a, b)
}

fn negative_binomial(y: Tensor<2, Int>, eta: Tensor<2>, phi: Tensor<2>) -> Tensor<2> {
    let y = y.float().cast(eta.dtype());
    let ways = lgamma(y.clone() + phi.clone()) - lgamma(phi.clone()) - lgamma(y.clone() + 1.0);
    ways + phi.clone() * phi.clone().log() + y.clone() * eta.clone()
        - (y + phi.clone()) * (eta.exp() + phi).log()
}

#[test]
fn functions_of_transposed_sliced_and_broadcast_tensors() {
    let leaves =
        [uniform(1, &[4, 3], 0.2, 9.0), uniform(2, &[5, 9], 0.2, 9.0), uniform(3, &[3, 1], 0.2, 9.0)];
    let views =
        |t: &[Tensor<2>]| (t[0].clone().transpose(), t[1].clone().slice(s![1..4, 2..6]), t[2].clone());
    assert_gradients(
        &|t| {
            let (a, b, c) = views(t);
            special::lbeta(&a, b) + special::lbeta(&c, a.flip([1])) + special::lgamma(c.expand([3, 4]))
        },
        &|t| {
            let (a, b, c) = views(t);
            lbeta(a.clone(), b) + lbeta(c.clone(), a.flip([1])) + lgamma(c)
        },
        &leaves,
    );
}

#[test]
fn one_tensor_as_two_arguments_and_a_number_as_one() {
    assert_gradients(
        &|t| special::lbeta(&t[0], &t[0]) * special::lbeta(2.5, &t[0]).exp(),
        &|t| lbeta(t[0].clone(), t[0].clone()) * lbeta(t[0].full_like(2.5), t[0].clone()).exp(),
        &[uniform(1, &[2, 3], 0.5, 4.0)],
    );
}

#[test]
fn a_density_pointwise_per_axis_and_in_total() {
    let leaves = [
        uniform(1, &[4, 3], 0.05, 0.95),
        uniform(2, &[1, 4], 0.5, 6.0),
        uniform(3, &[3, 8], 0.5, 6.0),
        uniform(4, &[3, 1], 0.5, 2.0),
    ];
    let y = |t: &[Tensor<2>]| t[0].clone().transpose();
    let b = |t: &[Tensor<2>]| t[2].clone().slice(s![.., 0..8;2]);
    let ours = |t: &[Tensor<2>]| Beta::new(&t[1], b(t)).weights(&t[3]);
    let composed = |t: &[Tensor<2>]| beta(y(t), t[1].clone(), b(t)) * t[3].clone();

    assert_gradients(&|t| ours(t).log_prob(y(t)), &composed, &leaves);
    assert_gradients(&|t| ours(t).log_likelihood_dims(y(t), &[0]), &|t| composed(t).sum_dim(0), &leaves);
    assert_gradients(&|t| ours(t).log_likelihood_dims(y(t), &[-1]), &|t| composed(t).sum_dim(1), &leaves);
    let total = |t: &[Tensor<2>]| composed(t).sum().unsqueeze();
    assert_gradients(&|t| ours(t).log_likelihood_dims(y(t), &[]), &total, &leaves);
    assert_gradients(&|t| ours(t).try_log_likelihood(y(t)).unwrap().unsqueeze(), &total, &leaves);
}

#[test]
fn a_glm_with_one_response() {
    let leaves = [
        uniform(1, &[3, 7], -1.0, 1.0),
        uniform(2, &[1, 1], -1.0, 1.0),
        uniform(3, &[3, 1], -1.0, 1.0),
        uniform(4, &[1, 1], 0.5, 6.0),
        uniform(5, &[7, 1], -1.0, 1.0),
        uniform(6, &[7, 1], 0.5, 2.0),
    ];
    let ours = |t: &[Tensor<2>]| {
        let [alpha, beta, phi, offset, weights] = [1, 2, 3, 4, 5].map(|i| t[i].clone().squeeze_dim::<1>(1));
        NegBinomial2Log::glm(t[0].clone().transpose(), alpha, beta, phi).offset(offset).weights(weights)
    };
    let y = |t: &[Tensor<2>]| counts([7], &t[0].device());
    let composed = |t: &[Tensor<2>]| {
        let eta = t[0].clone().transpose().matmul(t[2].clone()) + t[1].clone() + t[4].clone();
        negative_binomial(y(t).unsqueeze_dim(1), eta, t[3].clone()) * t[5].clone()
    };
    assert_gradients(&|t| ours(t).log_prob(y(t)).unsqueeze_dim(1), &composed, &leaves);
    assert_gradients(
        &|t| ours(t).log_likelihood(y(t)).unsqueeze(),
        &|t| composed(t).sum().unsqueeze(),
        &leaves,
    );
}

#[test]
fn a_glm_with_many_responses() {
    let leaves = [
        uniform(1, &[6, 3], -1.0, 1.0),
        uniform(2, &[1, 4], -1.0, 1.0),
        uniform(3, &[4, 3], -1.0, 1.0),
        uniform(4, &[1, 4], 0.5, 6.0),
        uniform(5, &[6, 1], -1.0, 1.0),
    ];
    let ours =
        |t: &[Tensor<2>]| NegBinomial2Log::glm(&t[0], &t[1], t[2].clone().transpose(), &t[3]).offset(&t[4]);
    let y = |t: &[Tensor<2>]| counts([6, 4], &t[0].device());
    let composed = |t: &[Tensor<2>]| {
        let eta = t[0].clone().matmul(t[2].clone().transpose()) + t[1].clone() + t[4].clone();
        negative_binomial(y(t), eta, t[3].clone())
    };
    assert_gradients(&|t| ours(t).log_likelihood_dims(y(t), &[0]), &|t| composed(t).sum_dim(0), &leaves);
    assert_gradients(
        &|t| ours(t).log_likelihood(y(t)).unsqueeze(),
        &|t| composed(t).sum().unsqueeze(),
        &leaves,
    );
}

#[test]
fn a_zero_upstream_gradient_or_weight_hides_an_infinite_partial() {
    for place in Place::all() {
        let gradient = |loss: &dyn Fn(Beta<1>, Tensor<1>) -> Tensor<1>| {
            let alpha = place.tensor::<1>([2.0]).require_grad();
            let gradients = loss(Beta::new(&alpha, 1.0), place.tensor([0.0, 0.5])).backward();
            values(alpha.grad(&gradients).unwrap())
        };
        let (mask, at_half) = (place.tensor::<1>([0.0, 1.0]), 0.5 + 0.5_f64.ln());
        assert_eq!(gradient(&|beta, y| beta.log_likelihood(y)), [f64::NEG_INFINITY]);
        assert_eq!(gradient(&|beta, y| beta.log_likelihood(y) * place.tensor([0.0])), [0.0]);
        place.assert_close(&gradient(&|beta, y| beta.log_prob(y) * mask.clone()), &[at_half]);
        place.assert_close(&gradient(&|beta, y| beta.weights(&mask).log_likelihood(y)), &[at_half]);
    }
}

#[test]
fn a_total_scales_every_element_of_a_long_gradient() {
    // More elements than a GPU has threads for, and not a whole number of their groups.
    const LEN: usize = 300_001;
    for place in Place::all() {
        let y = place.tensor::<1>(uniform(1, &[LEN], -2.0, 2.0));
        for factor in [1.0, -1.0, 0.25, 0.0, f64::NAN] {
            let mu = y.zeros_like().require_grad();
            let loss = Normal::new(&mu, 1.0).log_likelihood(&y) * place.tensor([factor]);
            let expected = Vec::from_iter(values(y.clone()).iter().map(|y| y * factor));
            place.assert_close(&values(mu.grad(&loss.backward()).unwrap()), &expected);
        }
    }
}

#[test]
fn tracking_changes_no_value_and_reaches_only_tracked_tensors() {
    for place in Place::all() {
        let y = counts([50], &place.device);
        let [eta, phi] = [1, 2].map(|seed| place.tensor::<1>(uniform(seed, &[50], 0.1, 3.0)));
        let total =
            |eta: &Tensor<1>, phi: &Tensor<1>| NegBinomial2Log::new(eta, phi).propto().log_likelihood(&y);
        let constant = total(&eta, &phi);
        assert!(constant.is_autodiff() && !constant.is_tracked());

        // A tensor from outside the autodiff context is a constant within it.
        let tracked = eta.clone().require_grad();
        let value = total(&tracked, &phi.clone().inner());
        let gradients = value.backward();
        assert!(tracked.grad(&gradients).is_some() && phi.grad(&gradients).is_none());
        assert_eq!(values(value), values(constant));
        assert!(!special::lgamma(eta.inner()).is_autodiff());
    }
}

#[test]
fn gradient_checkpointing_changes_no_gradient() {
    let gradient = |place: Place| {
        let x = place.tensor::<1>(uniform(1, &[9], -1.0, 1.0)).require_grad();
        let shape = special::log1p_exp(x.clone().exp() * x.clone()).exp();
        values(x.grad(&Beta::new(shape, 2.0).log_likelihood(0.3).backward()).unwrap())
    };
    for place in Place::all() {
        let balanced = Place { device: place.device.clone().gradient_checkpointing(), ..place };
        place.assert_close(&gradient(balanced), &gradient(Place::reference()));
    }
}

#[test]
fn propto_drops_the_terms_that_are_constant_in_the_named_parameters() {
    let place = Place::reference();
    let (y, eta) = (counts([1, 6], &place.device), place.tensor::<2>(uniform(1, &[1, 6], -1.0, 2.0)));
    let (model, real) = (NegBinomial2Log::new(&eta, 3.0), y.clone().float().cast(place.dtype));
    let without_factorial = model.log_prob(&y) + lgamma(real.clone() + 1.0);
    place.assert_close(&values(model.clone().propto().log_prob(&y)), &values(without_factorial));
    let in_eta = real.clone() * eta.clone() - (real + 3.0) * (eta.exp() + 3.0).log();
    place.assert_close(&values(model.clone().propto_in(&["eta"]).log_prob(&y)), &values(in_eta));
    assert_eq!(values(model.propto_in(&[]).log_likelihood(&y)), [0.0]);
}

#[test]
fn cdfs_and_censored_sums() {
    let leaves = [uniform(1, &[2, 3], 0.1, 2.0), uniform(2, &[1, 3], 0.5, 2.0)];
    let survival = |t: &[Tensor<2>], stretch: f64| (-t[0].clone() * t[1].clone() * stretch).exp();
    assert_gradients(&|t| Exponential::new(&t[1]).cdf(&t[0]), &|t| -survival(t, 1.0) + 1.0, &leaves);
    assert_gradients(
        &|t| Exponential::new(&t[1]).interval_censored(t[0].clone() * 2.0).log_likelihood(&t[0]).unsqueeze(),
        &|t| (survival(t, 1.0) - survival(t, 2.0)).log().sum().unsqueeze(),
        &leaves,
    );
}

#[test]
fn a_gradient_is_whole_when_another_thread_made_the_backward_pass() {
    for place in Place::all() {
        let mu = place.tensor::<1>([1.0, 2.0, 3.0]).require_grad();
        let total = Normal::new(&mu, 1.0).log_likelihood(place.tensor::<1>([0.0, 0.0, 0.0]));
        let gradients = std::thread::spawn(move || (total * -2.0).backward()).join().unwrap();
        place.assert_close(&values(mu.grad(&gradients).unwrap()), &[2.0, 4.0, 6.0]);
    }
}
