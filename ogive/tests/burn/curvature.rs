//! Second derivatives against closed forms, and against differences of the gradients that autodiff gives.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::burn::tensor::DType;
use ogive::dist::{
    CategoricalLogit, Dirichlet, Gamma, GammaLog, MultiNormalCholesky, Normal, OrderedLogistic, Poisson,
    PoissonLog, Weibull,
};
use ogive::formula::special::Lbeta;
use ogive::formula::{Apply, Family};
use ogive::special::trigamma;

use crate::errors::assert_error;
use crate::outside::{BoxCox, LogLogistic};
use crate::support::{Model, Place, assert_close, uniform, values};

/// Of the leaves and of their tangents.
type Product<'a> = &'a dyn Fn(&[Tensor<2>], &[Tensor<2>]) -> Vec<Tensor<2>>;

/// Holds `product`, in every place, to the change in the gradient of the sum of `model` along random tangents.
#[track_caller]
fn assert_product(product: Product, model: Model, leaves: &[TensorData]) {
    const STEP: f64 = 1e-6;
    let reference = Place::reference();
    let tangent = |(leaf, seed): (&TensorData, u64)| {
        uniform(seed, &reference.tensor::<2>(leaf.clone()).dims(), -1.0, 1.0)
    };
    let tangents: Vec<_> = leaves.iter().zip(10..).map(tangent).collect();
    let on = |place: &Place, data: &[TensorData]| {
        Vec::from_iter(data.iter().map(|x| place.tensor::<2>(x.clone())))
    };
    let [below, above] = [-STEP, STEP].map(|step| {
        let pairs = on(&reference, leaves).into_iter().zip(on(&reference, &tangents));
        let moved: Vec<_> =
            pairs.map(|(leaf, tangent)| (leaf + tangent * step).detach().require_grad()).collect();
        let gradients = model(&moved).sum().backward();
        Vec::from_iter(moved.iter().flat_map(|leaf| values(leaf.grad(&gradients).unwrap())))
    });
    let expected: Vec<_> =
        above.iter().zip(below).map(|(above, below)| (above - below) / (2.0 * STEP)).collect();
    for place in Place::all() {
        let tangents = on(&place, &tangents);
        // Under fusion, these operations are still queued when the call is made.
        let queued: Vec<_> = tangents.iter().map(|tangent| tangent.clone() * 2.0 * 0.5).collect();
        let products = product(&on(&place, leaves), &queued);
        assert!(
            products.iter().zip(&tangents).all(|(a, b)| a.dims() == b.dims() && a.dtype() == place.dtype)
        );
        let tolerance = if place.dtype == DType::F64 { 1e-7 } else { 5e-5 };
        assert_close(
            &Vec::from_iter(products.into_iter().flat_map(values)),
            &expected,
            tolerance,
            &format!("{place:?}"),
        );
    }
}

#[test]
fn the_hessian_of_a_weighted_density_has_the_order_of_its_names() {
    for place in Place::all() {
        let (y, weights) = (place.tensor::<2>([[0.5, 4.0, -1.0]]), place.tensor::<2>([[1.0, 2.0, 0.0]]));
        let model = Gamma::new(place.tensor::<2>([[1.0]]).require_grad(), 2.0).weights(weights);
        let hessian = model.try_hessian(&y, ["beta", "y", "alpha"]).unwrap();
        let expected =
            [0.5, 4.0].map(|y| [[-0.25, -1.0, 0.5], [-1.0, 0.0, 1.0 / y], [0.5, 1.0 / y, -trigamma(1_f64)]]);
        for (a, row) in hessian.into_iter().enumerate() {
            for (b, entry) in row.into_iter().enumerate() {
                assert_eq!((entry.dims(), entry.dtype()), ([1, 3], place.dtype));
                place.assert_close(&values(entry), &[expected[0][a][b], 2.0 * expected[1][a][b], 0.0]);
            }
        }
    }
}

#[test]
fn the_hessians_of_a_function_and_of_a_log_survival_function() {
    for place in Place::all() {
        let [[in_a, mixed], _] = Lbeta::hessian((place.tensor::<1>([2.0]), 3.0), ["a", "b"]);
        place.assert_close(
            &[values(in_a), values(mixed)].concat(),
            &[trigamma(2.0) - trigamma(5.0), -trigamma(5_f64)],
        );
        // The log survival function is -(y / sigma)^2.
        let [[in_sigma]] =
            Weibull::new(2.0, 2.0).right_censored().hessian(place.tensor::<1>([1.0, 4.0]), ["sigma"]);
        place.assert_close(&values(in_sigma), &[-0.375, -6.0]);
    }
}

#[test]
fn products_for_formulas_from_outside() {
    assert_product(
        &|t, v| BoxCox::hessian_vector((&t[0], &t[1]), [("x", &v[0]), ("lambda", &v[1])]).into(),
        &|t| BoxCox::apply((&t[0], &t[1])),
        &[uniform(1, &[3, 4], 0.5, 3.0), uniform(2, &[1, 4], 0.8, 2.0)],
    );
    let model = |t: &[Tensor<2>]| LogLogistic::with((&t[2], &t[0]));
    assert_product(
        &|t, v| model(t).hessian_vector(&t[1], [("eta", &v[0]), ("y", &v[1]), ("shape", &v[2])]).into(),
        &|t| model(t).log_prob(&t[1]),
        &[uniform(3, &[3, 1], -1.0, 1.0), uniform(1, &[3, 4], 0.5, 5.0), uniform(2, &[1, 1], 0.5, 3.0)],
    );
}

#[test]
fn the_product_for_many_responses_on_one_design() {
    let model = |t: &[Tensor<2>]| GammaLog::glm(&t[0], &t[1], &t[2], &t[3]).offset(0.25);
    let y = |t: &[Tensor<2>]| {
        Tensor::<2>::from_data(uniform(5, &[6, 2], 0.5, 3.0), (&t[0].device(), t[0].dtype()))
    };
    assert_product(
        &|t, v| {
            model(t)
                .hessian_vector(y(t), [("x", &v[0]), ("alpha", &v[1]), ("beta", &v[2]), ("shape", &v[3])])
                .into()
        },
        &|t| model(t).log_prob(y(t)),
        &[
            uniform(1, &[6, 3], -1.0, 1.0),
            uniform(2, &[1, 2], -0.5, 0.5),
            uniform(3, &[3, 2], -0.5, 0.5),
            uniform(4, &[1, 2], 1.0, 3.0),
        ],
    );
}

#[test]
fn products_for_vector_outcomes() {
    let y = |t: &[Tensor<2>]| {
        Tensor::<2>::from_data([[0.25, 0.25, 0.5], [0.125, 0.75, 0.125]], (&t[0].device(), t[0].dtype()))
    };
    let dirichlet = |t: &[Tensor<2>]| Dirichlet::new(&t[0]).weights(&t[1]);
    assert_product(
        &|t, v| dirichlet(t).hessian_vector(y(t), [("alpha", &v[0]), ("weights", &v[1])]).into(),
        &|t| dirichlet(t).log_prob(y(t)),
        &[uniform(1, &[1, 3], 0.5, 4.0), uniform(2, &[2, 1], 0.5, 2.0)],
    );

    // Two factors, each for three outcomes. Without `L` among the parameters, its determinant is dropped.
    let batch = |x: &Tensor<2>| x.clone().reshape([2, -1, 2]);
    for parameters in [["y", "L"], ["y", "mu"]] {
        let normal =
            |t: &[Tensor<2>]| MultiNormalCholesky::new(0.5, batch(&t[1]).tril(0)).propto_in(&parameters);
        assert_product(
            &|t, v| {
                let products =
                    normal(t).hessian_vector(batch(&t[0]), [("y", &batch(&v[0])), ("L", &batch(&v[1]))]);
                products.map(|product| product.reshape([-1, 2])).into()
            },
            &|t| normal(t).log_prob(batch(&t[0])).reshape([-1, 1]),
            &[uniform(3, &[6, 2], -1.0, 1.0), uniform(4, &[4, 2], 0.8, 2.0)],
        );
    }
}

#[test]
fn second_derivatives_for_classes() {
    for place in Place::all() {
        let (y, x) = (Tensor::<1, Int>::from_ints([0, 1], &place.device), place.tensor::<2>([[1.0], [2.0]]));
        // Both classes have the chance 1/2 in each row, so a row's variance is 1/4.
        let (zeros, cut) = (place.tensor::<1>([0.0; 2]), place.tensor::<1>([0.0]));
        let [[in_eta]] = OrderedLogistic::new(zeros.clone(), &cut).hessian(&y, ["eta"]);
        place.assert_close(&values(in_eta), &[-0.25; 2]);
        let ordered = OrderedLogistic::glm(&x, &cut, &cut).information(&y);
        place.assert_close(&values(ordered), &[1.25, -0.75, -0.75, 0.5]);

        let categorical = CategoricalLogit::glm(&x, &zeros, place.tensor::<2>([[0.0; 2]]));
        let information = categorical.try_information(&y).unwrap();
        assert_eq!(information.dims(), [1, 4, 4]);
        place.assert_close(&values(information)[..8], &[0.5, 0.75, -0.5, -0.75, 0.75, 1.25, -0.75, -1.25]);
        // The tangent of the vector alpha has the rank of beta's.
        let (first, none) = (place.tensor::<2>([[1.0, 0.0]]), place.tensor::<2>([[0.0; 2]]));
        let products = categorical.hessian_vector(&y, [("alpha", &first), ("beta", &none)]);
        place.assert_close(&products.map(values).concat(), &[-0.5, 0.5, -0.75, 0.75]);
    }
}

#[test]
fn a_plain_number_takes_a_tangent_of_one_element() {
    for place in Place::all() {
        let y = Tensor::<1, Int>::from_ints([0, 3], &place.device);
        let (x, beta) = (place.tensor::<2>([[1.0], [2.0]]), place.tensor::<1>([0.0]));
        let (along_alpha, along_beta) = (place.tensor::<1>([9.0, 1.0]).slice(1..), place.tensor::<1>([-2.0]));
        // With every mean at 1, the Hessian is -[[2, 3], [3, 5]].
        let products = PoissonLog::glm(x, 0.0, beta)
            .hessian_vector(&y, [("alpha", &along_alpha), ("beta", &along_beta)]);
        place.assert_close(&products.map(values).concat(), &[4.0, 7.0]);
        // With no float among the arguments, the tangent gives the type.
        let [product] = Poisson::new(2.0).hessian_vector(&y, [("lambda", &along_beta)]);
        assert_eq!(product.dtype(), place.dtype);
        place.assert_close(&values(product), &[1.5]);
    }
}

#[test]
fn no_gradient_flows_through_a_second_derivative() {
    let place = Place::reference();
    let sigma = place.tensor::<1>([2.0]).require_grad();
    let [[in_mu]] = Normal::new(0.0, &sigma).hessian(1.0, ["mu"]);
    place.assert_close(&values(sigma.grad(&(in_mu * sigma.clone()).backward()).unwrap()), &[-0.25]);
}

#[test]
fn mistakes_are_named() {
    let place = Place::reference();
    let (y, three) = (place.tensor::<1>([1.0, -1.0]), place.tensor::<1>([1.0; 3]));
    let (gamma, narrow) = (Gamma::new(2.0, 1.0), y.clone().cast(DType::F32));
    let message = "gamma_lpdf: y[1] is -1, but must be at least 0 and finite";
    assert_error(gamma.try_hessian(&y, ["alpha"]), ErrorKind::Domain, message);
    assert_error(gamma.try_hessian_vector(&y, [("y", &y)]), ErrorKind::Domain, message);
    assert!(values(gamma.hessian(&y, ["alpha"])[0][0].clone())[1].is_nan());

    let square = place.tensor::<2>([[0.5; 2]; 2]);
    let refusals = [
        (gamma.try_hessian(&y, ["rate"]).err(), "rate"),
        (gamma.try_hessian(&y, ["y", "y"]).err(), "y is named twice"),
        (gamma.try_hessian(&y, ["weights"]).err(), "weights is missing"),
        (gamma.try_hessian(1.0, ["y"]).err(), "must be a tensor"),
        (gamma.try_hessian_vector(&y, [("y", &three)]).err(), "its tangent has [3]"),
        (gamma.try_hessian_vector(&y, [("beta", &y)]).err(), "its tangent has [2]"),
        (gamma.try_hessian_vector(&y, [("y", &narrow)]).err(), "the tangent of y is f32"),
        (gamma.interval_censored(2.0).try_hessian(&y, ["beta"]).err(), "no second derivatives"),
        (Poisson::new(2.0).try_hessian(&y, ["y"]).err(), "whole numbers"),
        (Normal::glm(&square, 0.0, &y, 1.0).try_hessian(&y, ["sigma"]).err(), "no pointwise Hessian"),
        (Dirichlet::new(&square).try_hessian(&square, ["alpha"]).err(), "use `hessian_vector`"),
        (
            Dirichlet::new(square.zeros_like()).try_hessian_vector(&square, [("y", &square)]).err(),
            "alpha[0, 0] is 0",
        ),
    ];
    for (error, cause) in refusals {
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(cause)), "{cause}: {error:?}");
    }
}
