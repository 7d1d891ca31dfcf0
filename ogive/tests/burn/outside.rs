//! A function, a density and a GLM from outside the library, through its public API alone.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::formula::{
    Apply, Arg, Density, Domain, Family, Function, Glm, Num, Real, repeat_while, special::log1p_exp,
};

use crate::errors::assert_error;
use crate::support::{Place, assert_gradients, uniform, values};

pub struct BoxCox;

impl Function<2> for BoxCox {
    const NAME: &'static str = "box_cox";
    const ARGS: [Arg; 2] = [Arg::real("x"), Arg::real("lambda")];

    fn value<R: Real>([x, lambda]: [Num<R>; 2]) -> Num<R> {
        (lambda * x.ln()).exp_m1() / lambda
    }
}

/// The log-logistic distribution, with the median `exp(eta)`.
pub struct LogLogistic;

impl Density<3> for LogLogistic {
    const NAME: &'static str = "log_logistic";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::POSITIVE),
        Arg::parameter("shape", Domain::POSITIVE),
        Arg::parameter("eta", Domain::FINITE),
    ];

    fn log_density<R: Real>([y, shape, eta]: [Num<R>; 3]) -> Num<R> {
        let z = shape * (y.ln() - eta);
        (shape / y).ln() + z - 2.0 * log1p_exp(z)
    }
}

impl Glm<3> for LogLogistic {
    const PREDICTOR: usize = 2;
}

fn log_logistic(y: Tensor<2>, shape: Tensor<2>, eta: Tensor<2>) -> Tensor<2> {
    let z = shape.clone() * (y.clone().log() - eta);
    (shape / y).log() + z.clone() - z.exp().log1p() * 2.0
}

#[test]
fn a_function() {
    assert_gradients(
        &|t| BoxCox::apply((&t[0], &t[1])),
        &|t| ((t[0].clone().log() * t[1].clone()).exp() - 1.0) / t[1].clone(),
        &[uniform(1, &[3, 4], 0.1, 5.0), uniform(2, &[1, 4], 0.3, 2.0)],
    );
    Place::reference().assert_close(&[BoxCox::apply((9.0, 0.5))], &[4.0]);
}

#[test]
fn a_density() {
    let leaves =
        [uniform(1, &[3, 4], 0.1, 5.0), uniform(2, &[1, 1], 0.5, 3.0), uniform(3, &[3, 1], -1.0, 1.0)];
    let ours = |t: &[Tensor<2>]| LogLogistic::with((&t[1], &t[2]));
    let composed = |t: &[Tensor<2>]| log_logistic(t[0].clone(), t[1].clone(), t[2].clone());
    assert_gradients(&|t| ours(t).log_prob(&t[0]), &composed, &leaves);
    assert_gradients(
        &|t| ours(t).log_likelihood(&t[0]).unsqueeze(),
        &|t| composed(t).sum().unsqueeze(),
        &leaves,
    );
    for place in Place::all() {
        let result = LogLogistic::with((2.0, 0.0)).try_log_prob(place.tensor::<1>([1.0, 0.0]));
        assert_error(
            result,
            ErrorKind::Domain,
            "log_logistic_lpdf: y[1] is 0, but must be positive and finite",
        );
    }
}

#[test]
fn a_glm() {
    let leaves = [
        uniform(1, &[5, 1], 0.1, 5.0),
        uniform(2, &[1, 1], 0.5, 3.0),
        uniform(3, &[5, 2], -1.0, 1.0),
        uniform(4, &[2, 1], -1.0, 1.0),
    ];
    assert_gradients(
        &|t| LogLogistic::glm(&t[2], 0.5, &t[3], (&t[1],)).log_likelihood_dims(&t[0], &[0]),
        &|t| log_logistic(t[0].clone(), t[1].clone(), t[2].clone().matmul(t[3].clone()) + 0.5).sum_dim(0),
        &leaves,
    );
}

/// Its loop reaches the cap for a `scale` above 16.
struct Halving;

impl Density<2> for Halving {
    const NAME: &'static str = "halving";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::FINITE), Arg::parameter("scale", Domain::POSITIVE)];

    fn log_density<R: Real>([y, scale]: [Num<R>; 2]) -> Num<R> {
        y - repeat_while(4, scale, |x| x.gt(1.0), |x| x * 0.5)
    }
}

#[test]
fn a_loop_that_reaches_its_cap_is_an_error_to_recover_from() {
    for place in Place::all() {
        let model = Halving::with((place.tensor::<1>([3.0, 100.0]).require_grad(),));
        place.assert_close(&values(model.log_prob(0.0)), &[-0.75, f64::NAN]);
        for error in [model.try_log_prob(0.0), model.try_log_likelihood(0.0)].map(Result::unwrap_err) {
            assert!(error.is_domain() && error.to_string().contains("cap"), "{error}");
        }
    }
    assert!(Halving::with((100.0,)).try_log_prob_scalar(0.0).unwrap_err().is_domain());
}
