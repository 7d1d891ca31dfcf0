//! Means, variances, modes, entropies, divergences, and the quantiles beyond `inverse_cdf`.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::burn::tensor::activation::{log_softmax, softmax};
use ogive::dist::{
    Binomial, Categorical, Cauchy, Dirichlet, DirichletMultinomial, Gamma, MultiNormalCholesky, Multinomial,
    MultinomialLogit, Normal, Poisson, StudentT,
};
use ogive::formula::{Arg, Cdf, Density, Domain, Family, Num, Quantile, Real, special::Tails};
use ogive::special::{digamma, lgamma};

use crate::errors::assert_error;
use crate::support::{Place, assert_close, assert_gradients, uniform, values};

#[test]
fn numbers_give_each_property_and_quantile() {
    let (gamma, normal) = (Gamma::new(3.0, 2.0), Normal::new(1.0, 2.0));
    let actual = [
        [gamma.mean_scalar(), 1.5],
        [gamma.weights(5.0).variance_scalar(), 0.75],
        [Poisson::new(2.5).try_mode_scalar().unwrap(), 2.0],
        [Binomial::new(2, 0.5).entropy_scalar(), 1.5 * 2_f64.ln()],
        [normal.kl_divergence_scalar(&Normal::new(0.0, 1.0)), 2.0 - 2_f64.ln()],
        [Binomial::new(2, 0.5).inverse_cdf_scalar(0.25), 0.0],
        [normal.log_survival_scalar(normal.inverse_survival_scalar(1e-200)), 1e-200_f64.ln()],
        [normal.inverse_log_cdf_scalar(normal.log_cdf_scalar(-900.0)), -900.0],
        [normal.inverse_log_survival_scalar(normal.log_survival_scalar(900.0)), 900.0],
    ];
    assert_close(&actual.map(|pair| pair[0]), &actual.map(|pair| pair[1]), 1e-14, "numbers");
}

#[test]
fn what_a_distribution_lacks_is_named() {
    assert_error(
        Cauchy::new(0.0, 1.0).try_mean_scalar(),
        ErrorKind::Argument,
        "cauchy does not state its mean",
    );
    let nu = Place::reference().tensor::<1>([3.0, 0.5]);
    let message = "student_t_mean: the formula gives NaN at [1], as it does where this property does not exist or has no closed form";
    assert_error(StudentT::new(&nu, 0.0, 1.0).try_mean(), ErrorKind::Domain, message);
    let message = "normal_kl: other_sigma is -1, but must be positive and finite";
    assert_error(
        Normal::new(0.0, 1.0).try_kl_divergence_scalar(&Normal::new(0.0, -1.0)),
        ErrorKind::Domain,
        message,
    );
}

#[test]
fn a_family_of_ones_own_has_what_it_states_and_quantiles_from_its_tails() {
    /// The failures before a success, each with the log probability `-rate`.
    struct Waiting;

    impl Density<2> for Waiting {
        const NAME: &'static str = "waiting";
        const ARGS: [Arg; 2] = [Arg::data("y", Domain::COUNT), Arg::parameter("rate", Domain::POSITIVE)];

        fn log_density<R: Real>([y, rate]: [Num<R>; 2]) -> Num<R> {
            (-(-rate).exp_m1()).ln() - rate * y
        }

        fn mean<R: Real>([_, rate]: [Num<R>; 2]) -> Option<Num<R>> {
            Some(1.0 / rate.exp_m1())
        }
    }

    impl Cdf<2> for Waiting {
        fn tails<R: Real>([y, rate]: [Num<R>; 2]) -> Tails<R> {
            let ln = -rate * (y + 1.0);
            Tails::from_lower(ln.exp(), ln).swapped()
        }
    }

    impl Quantile<2> for Waiting {}

    for place in Place::all() {
        let waiting = Waiting::with((place.tensor::<1>([0.5, 2.0]),));
        place.assert_close(&values(waiting.mean()), &[0.5, 2.0].map(|rate: f64| 1.0 / rate.exp_m1()));
        assert_eq!(values(waiting.inverse_log_survival(-1000.25)), [2000.0, 500.0]);
        assert_error(waiting.try_entropy(), ErrorKind::Argument, "waiting does not state its entropy");
    }
}

#[test]
fn a_dirichlet_has_the_textbook_properties() {
    let leaves = [uniform(1, &[2, 3], 1.5, 6.0), uniform(2, &[1, 3], 0.2, 3.0)];
    let ln_beta = |a: &Tensor<2>| lgamma(a).sum_dim(1) - lgamma(a.clone().sum_dim(1));
    let mean_log = |a: &Tensor<2>| digamma(a) - digamma(a.clone().sum_dim(1));
    let all = |x: &[Tensor<2>]| {
        let own = Dirichlet::new(&x[0]);
        let parts = [
            own.mean(),
            own.variance(),
            own.mode(),
            own.entropy(),
            own.kl_divergence(&Dirichlet::new(&x[1])),
        ];
        Tensor::cat(parts.into(), 1)
    };
    let textbook = |x: &[Tensor<2>]| {
        let (a, total) = (|| x[0].clone(), || x[0].clone().sum_dim(1));
        let parts = [
            a() / total(),
            a() * (total() - a()) / (total() * total() * (total() + 1.0)),
            (a() - 1.0) / (total() - 3.0),
            ln_beta(&x[0]) - ((a() - 1.0) * mean_log(&x[0])).sum_dim(1),
            ln_beta(&x[1]) - ln_beta(&x[0]) + ((a() - x[1].clone()) * mean_log(&x[0])).sum_dim(1),
        ];
        Tensor::cat(parts.into(), 1)
    };
    assert_gradients(&all, &textbook, &leaves);

    let flat = Dirichlet::new(Place::reference().tensor::<2>([[1.0, 1.0, 1.0]]));
    assert_eq!(values(flat.kl_divergence(&Dirichlet::new(1.0))), [0.0]);
}

#[test]
fn a_multivariate_normal_has_the_textbook_properties() {
    let place = Place::reference();
    let l = place.tensor::<2>([[2.0, 0.0], [1.0, 3.0]]).require_grad();
    let own = MultiNormalCholesky::new(place.tensor::<2>([[1.0, 2.0]]), &l);
    let other = MultiNormalCholesky::new(0.0, place.tensor::<2>([[1.0, 0.0], [2.0, 2.0]]));
    assert_eq!([own.mean(), own.mode(), own.variance()].map(values), [[1.0, 2.0], [1.0, 2.0], [4.0, 10.0]]);
    place.assert_close(&values(own.entropy()), &[(6.0 * std::f64::consts::TAU).ln() + 1.0]);
    assert_eq!(values(own.kl_divergence(&own)), [0.0]);
    assert_eq!([other.mean(), other.kl_divergence(&other)].map(values), [vec![0.0, 0.0], vec![0.0]]);

    // The other factor's inverse takes `l` to `[[2, 0], [-1.5, 1.5]]`, and the shift to `[1, 0]`.
    let divergence = own.try_kl_divergence(&other).unwrap();
    place.assert_close(&values(divergence.clone()), &[0.5 * (8.5 + 1.0 - 2.0) - 3_f64.ln()]);
    let slopes = values(l.grad(&divergence.backward()).unwrap());
    place.assert_close(&[slopes[0], slopes[2], slopes[3]], &[3.0, -0.75, 0.75 - 1.0 / 3.0]);
}

#[test]
fn a_categorical_has_the_textbook_entropy_and_divergence() {
    let leaves = [uniform(1, &[4, 3], -2.0, 2.0), uniform(2, &[1, 3], -2.0, 2.0)];
    let both = |x: &[Tensor<2>]| {
        let [own, other] = [&x[0], &x[1]].map(Categorical::<1>::from_logits);
        Tensor::stack(vec![own.entropy(), own.kl_divergence(&other)], 1)
    };
    let textbook = |x: &[Tensor<2>]| {
        let [own, other] = [0, 1].map(|index| log_softmax(x[index].clone(), 1));
        let terms = [-own.clone(), own.clone() - other].map(|term| (own.clone().exp() * term).sum_dim(1));
        Tensor::cat(terms.into(), 1)
    };
    assert_gradients(&both, &textbook, &leaves);

    let of = |logits: [f64; 3]| Categorical::<1>::from_logits(Place::reference().tensor::<2>([logits]));
    let (masked, flat) = (of([1.0, f64::NEG_INFINITY, 1.0]), of([0.0; 3]));
    let found =
        [masked.entropy(), masked.kl_divergence(&flat), flat.kl_divergence(&masked)].map(values).concat();
    assert_close(&found, &[2_f64.ln(), 1.5_f64.ln(), f64::INFINITY], 1e-15, "a masked class");
    let near = values(flat.kl_divergence(&of([1e-6, 0.0, -1e-6])))[0];
    assert_close(&[near * 3e12], &[1.0], 1e-8, "nearly equal laws");
    assert!(of([f64::NAN, 0.0, 0.0]).try_entropy().unwrap_err().is_domain());
}

#[test]
fn the_multinomials_have_the_textbook_moments() {
    let all = |x: &[Tensor<2>]| {
        let (plain, logit) = (Multinomial::new(7, softmax(x[0].clone(), 1)), MultinomialLogit::new(7, &x[0]));
        let spread = DirichletMultinomial::new(7, &x[0]);
        let parts = [plain.mean(), plain.variance(), logit.variance(), spread.mean(), spread.variance()];
        Tensor::cat(parts.into(), 1)
    };
    let textbook = |x: &[Tensor<2>]| {
        let (total, variance) =
            (x[0].clone().sum_dim(1), |p: &Tensor<2>| p.clone() * (-p.clone() + 1.0) * 7.0);
        let (p, q) = (softmax(x[0].clone(), 1), x[0].clone() / total.clone());
        let spread = variance(&q) * (total.clone() + 7.0) / (total + 1.0);
        Tensor::cat(vec![p.clone() * 7.0, variance(&p), variance(&p), q * 7.0, spread], 1)
    };
    assert_gradients(&all, &textbook, &[uniform(1, &[2, 3], 0.5, 3.0)]);

    let no_simplex = Multinomial::new(7, Place::reference().tensor::<2>([[0.5, 0.25]]));
    assert!(values(no_simplex.mean())[0].is_nan() && no_simplex.try_mean().unwrap_err().is_domain());
}
