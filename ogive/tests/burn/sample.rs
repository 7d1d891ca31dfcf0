//! Draws through Burn: keys, seeds, shapes, types and gradients. The conformance suite checks their laws.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::burn::tensor::DType;
use ogive::dist::*;

use crate::support::{Model, Place, assert_close, assert_gradients, uniform, values};

const KEY: Key = Key::new(11);

#[test]
fn gradients_agree_with_finite_differences() {
    let leaves = [uniform(1, &[3, 2], 0.5, 2.0), uniform(2, &[1, 2], 0.5, 2.0)];
    let weibull: Model = &|t| Weibull::new(&t[0], &t[1]).rsample(KEY);
    assert_gradients(weibull, weibull, &leaves);
    let vectors: Model = &|t| {
        let factor = t[0].clone().slice(s![..2, ..]).tril(0).unsqueeze::<3>();
        let draws = Draws::new([2, 3, 2], &t[0].device()).key(KEY);
        MultiNormalCholesky::new(t[1].clone().unsqueeze::<3>(), factor).rsample(draws).flatten(0, 1)
    };
    assert_gradients(vectors, vectors, &leaves);
}

#[test]
fn the_gradient_of_a_dirichlet_mean_is_right() {
    for place in Place::all() {
        let alpha = place.tensor::<2>([[0.5, 1.5, 2.0]]).require_grad();
        let draws = Dirichlet::new(&alpha).rsample(Draws::new([20_000, 3], &place.device).key(KEY));
        assert_close(&values(draws.clone().sum_dim(1)), &[1.0; 20_000], 1e-6, "the sums");
        let slopes = alpha.grad(&draws.slice(s![.., ..1]).mean().backward()).unwrap();
        assert_close(&values(slopes), &[3.5 / 16.0, -0.5 / 16.0, -0.5 / 16.0], 4e-3, "the gradient");
    }
}

#[test]
fn a_key_fixes_the_draws_everywhere() {
    let draw = |place: &Place, key: Key| values(Normal::new(place.tensor::<1>([0.0; 5]), 2.0).sample(key));
    let expected = draw(&Place::reference(), KEY);
    assert_eq!(Normal::new(0.0, 2.0).sample_scalar(KEY), expected[0]);
    for place in Place::all() {
        place.assert_close(&draw(&place, KEY), &expected);
        let [first, second] = KEY.split().map(|key| draw(&place, key)[0]);
        assert!((first - second).abs() > 1e-3 && (first - expected[0]).abs() > 1e-3);
    }
}

/// No other test may use a device's generator, which threads share.
#[test]
fn without_a_key_the_device_seed_fixes_the_draws() {
    for Place { device, .. } in Place::all() {
        let draw = || values(StdNormal::new().sample(Draws::new([6], &device)));
        let [first, again] = [(); 2].map(|()| {
            device.seed(3);
            [draw(), draw()]
        });
        assert!(first == again && first[0] != first[1]);

        // The backward pass sees the draws of the forward one.
        let sigma = Tensor::<1>::ones([6], &device).require_grad();
        let draws = Normal::new(0.0, &sigma).rsample(&device);
        assert_eq!(values(sigma.grad(&draws.clone().sum().backward()).unwrap()), values(draws));
        assert!(!Normal::new(0.0, &sigma).sample(&device).is_tracked());
    }
}

#[test]
fn counts_are_exact_integers() {
    for place in Place::all() {
        let counts = Binomial::new(1_000_000_007, place.tensor::<1>([0.0, 1.0, 2.0])).sample(KEY);
        assert_eq!(counts.dtype(), DType::I32);
        assert_eq!(values(counts), [0.0, 1_000_000_007.0, -1.0]);

        let (eta, cuts) = (place.tensor::<2>([[-90.0, 0.0, 90.0]]), place.tensor::<1>([-45.0, 45.0]));
        assert_eq!(values(OrderedLogistic::new(eta, cuts).sample(KEY)), [0.0, 1.0, 2.0]);
        let (x, beta) = (place.tensor::<2>([[1.0], [-1.0], [0.0]]), place.tensor::<2>([[-90.0, 0.0, 90.0]]));
        let classes = CategoricalLogit::glm(x, 0.0, beta).offset(place.tensor::<2>([[0.0, 45.0, 0.0]]));
        assert_eq!(values(classes.sample(KEY)), [2.0, 0.0, 1.0]);
    }
    assert_eq!(Binomial::new(1_i64 << 40, 1.0).sample_scalar(KEY), 1 << 40);
}

#[test]
fn errors_name_their_cause() {
    let place = Place::reference();
    let alpha = place.tensor::<1>([1.0, -2.0]);
    let errors = [
        (Gamma::new(&alpha, 1.0).try_rsample(KEY).err(), ErrorKind::Domain, "gamma: alpha[1] is -2"),
        (
            Gamma::new(&alpha, 1.0).try_sample(Draws::new([3], &place.device).key(KEY)).err(),
            ErrorKind::Shape,
            "[3]",
        ),
        (Gamma::<1>::new(1.0, 1.0).try_sample(KEY).err(), ErrorKind::Argument, "`Draws::new`"),
    ];
    for (error, kind, words) in errors {
        let error = error.unwrap();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
    }
    assert_eq!(Poisson::new(1e19).try_sample_scalar(KEY).unwrap_err().kind(), ErrorKind::TooLarge);
    assert_eq!(Gamma::new(alpha, 1.0).try_sample_scalar(KEY).unwrap_err().kind(), ErrorKind::Argument);
}
