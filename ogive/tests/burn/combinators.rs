//! Truncated, transformed and mixed distributions, against the same composed from plain ones.

use ogive::burn::prelude::*;
use ogive::dist::{Draws, Gamma, Key, Lognormal, Mixture, Normal, Poisson, VonMises};
use ogive::formula::{Arg, Bijection, Cdf, Density, Domain, Family, Num, Quantile, Real, special::Tails};
use ogive::slices::sample::{Discrete, Sample, Sampler};
use ogive::{ErrorKind, stats};

use crate::support::{Place, assert_close, assert_gradients, uniform, values};

#[test]
fn a_truncated_density_has_gradients_in_its_bounds() {
    let leaves =
        [uniform(1, &[4, 3], 1.0, 2.0), uniform(2, &[1, 3], -1.0, 1.0), uniform(3, &[4, 1], 0.0, 1.0)];
    assert_gradients(
        &|x| Normal::new(&x[1], 1.5).at_least(&x[2]).log_prob(&x[0]),
        &|x| Normal::new(&x[1], 1.5).log_prob(&x[0]) - Normal::new(&x[1], 1.5).log_survival(&x[2]),
        &leaves,
    );
}

#[test]
fn a_chain_of_bijections_is_the_family_that_it_makes() {
    let leaves =
        [uniform(1, &[4, 3], 0.5, 2.0), uniform(2, &[1, 3], -1.0, 1.0), uniform(3, &[4, 1], 0.5, 1.0)];
    let chain = |x: &[Tensor<2>]| Normal::new(0.0, 1.0).affine(&x[1], -x[2].clone()).exp();
    assert_gradients(
        &|x| chain(x).log_prob(&x[0]),
        &|x| Lognormal::new(&x[1], &x[2]).log_prob(&x[0]),
        &leaves,
    );
    assert!((Gamma::new(2.0, 1.0).powf(-1.0).cdf_scalar(0.5) - 3.0 * (-2.0_f64).exp()).abs() < 1e-15);
}

#[test]
fn a_squashed_draw_keeps_its_log_density_where_tanh_rounds() {
    for place in Place::all() {
        let mu = place.tensor::<1>([0.3, 30.0, -200.0]).require_grad();
        place.device.seed(1);
        let (actions, log_prob) = Normal::new(&mu, 0.5).tanh().rsample_with_log_prob(&place.device);
        let at_draw = values(Normal::new(&mu, 0.5).tanh().log_prob(&actions))[0];
        let slopes = values(mu.grad(&log_prob.clone().sum().backward()).unwrap());
        let (actions, log_prob) = (values(actions), values(log_prob));
        assert!(actions.iter().all(|action| action.abs() < 1.0), "{actions:?}");
        assert_close(&log_prob[..1], &[at_draw], 1e-4, "the same draw");
        assert!((log_prob[1] - 58.0).abs() < 10.0 && (log_prob[2] - 398.0).abs() < 10.0, "{log_prob:?}");
        assert_close(&slopes, &[2.0 * actions[0], 2.0, -2.0], 1e-4, "the slope of the log Jacobian");
    }
}

#[test]
fn a_mixture_is_the_weighted_sum_of_its_components() {
    let leaves =
        [uniform(1, &[4, 1], -2.0, 2.0), uniform(2, &[1, 3], -1.0, 1.0), uniform(3, &[4, 3], -2.0, 2.0)];
    assert_gradients(
        &|x| Mixture::from_logits(&x[1], Normal::new(&x[2], 0.7)).log_prob(&x[0]),
        &|x| {
            let joint = Normal::new(&x[2], 0.7).log_prob(&x[0]) + x[1].clone();
            stats::logsumexp(joint, &[1]) - stats::logsumexp(&x[1], &[1])
        },
        &leaves,
    );
}

#[test]
fn a_mixture_draws_with_the_gradients_of_its_mean() {
    let place = Place::reference();
    let [weights, mu] = [[[1.0, 3.0]], [[-1.0, 1.0]]].map(|row| place.tensor::<2>(row).require_grad());
    let mixture = Mixture::from_weights(&weights, Normal::new(&mu, 1.0));
    let drawn = mixture.rsample(Draws::new([20_000, 1], &place.device).key(Key::new(1))).mean();
    let [found, expected] = [drawn, mixture.mean().sum()].map(|mean| {
        let gradients = mean.clone().backward();
        [values(mean), values(weights.grad(&gradients).unwrap()), values(mu.grad(&gradients).unwrap())]
            .concat()
    });
    assert_close(&expected, &[0.5, -0.375, 0.125, 0.25, 0.75], 1e-14, "the mean");
    assert_close(&found, &expected, 0.03, "the mean of the draws");

    // A family with no cdf draws too, and counts are integers.
    let draws = Draws::new([50, 1], &place.device).key(Key::new(2));
    let angles = Mixture::from_weights(1.0, VonMises::new(&mu, 1e4)).sample(draws.clone());
    assert!(values(angles).iter().all(|angle| (angle.abs() - 1.0).abs() < 0.1));
    let counts: Tensor<2, Int> = Mixture::from_logits(&mu, Poisson::new(0.1).at_least(3)).sample(draws);
    assert!(values(counts).iter().all(|&count| count >= 3.0));

    let weighted = Mixture::from_logits(0.0, Normal::new(&mu, 1.0).weights(&weights));
    assert_eq!(weighted.try_log_prob(0.0).unwrap_err().kind(), ErrorKind::Argument);
}

/// The failures before a success, whose log chance to fail is `-rate`.
struct Failures;

impl Density<2> for Failures {
    const NAME: &'static str = "failures";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::COUNT), Arg::parameter("rate", Domain::POSITIVE)];

    fn log_density<R: Real>([y, rate]: [Num<R>; 2]) -> Num<R> {
        (-(-rate).exp_m1()).ln() - y * rate
    }
}

impl Cdf<2> for Failures {
    fn tails<R: Real>([y, rate]: [Num<R>; 2]) -> Tails<R> {
        let ln_upper = -rate * (y + 1.0);
        Tails::from_lower(ln_upper.exp(), ln_upper).swapped()
    }
}

impl Quantile<2> for Failures {}

impl Sample<2> for Failures {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::by_inversion::<Self, _>()
    }
}

struct Cube;

impl Bijection<0> for Cube {
    const NAME: &'static str = "cube";
    const PARAMETERS: [Arg; 0] = [];

    fn forward<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        x.powi(3)
    }

    fn inverse<R: Real>(y: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        y.abs().powf(1.0 / 3.0).copysign(y)
    }

    fn log_jacobian<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        (3.0 * x * x).ln()
    }
}

#[test]
fn families_and_bijections_of_your_own_combine() {
    // It has no memory, so truncation only shifts it.
    let (plain, late) = (Failures::with((0.5,)), Failures::with((0.5,)).at_least(2000));
    assert_close(&[late.log_prob_scalar(2003)], &[plain.log_prob_scalar(3)], 1e-12, "the mass");
    for key in Key::new(1).split::<8>() {
        assert_eq!(late.sample_scalar(key), 2000 + plain.sample_scalar(key));
    }
    let cubed = Normal::new(1.0, 2.0).transformed(Cube, ());
    let expected = [Normal::new(1.0, 2.0).log_prob_scalar(-2.0) - 12.0_f64.ln(), 1.0];
    assert_close(&[cubed.log_prob_scalar(-8.0), cubed.inverse_cdf_scalar(0.5)], &expected, 1e-14, "the cube");
}
