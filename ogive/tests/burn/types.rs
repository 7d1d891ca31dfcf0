//! The types and shapes that go in and come out.

use std::f64::consts::PI;

use ogive::burn::prelude::*;
use ogive::burn::tensor::DType;
use ogive::dist::{Beta, BinomialLogit, NegBinomial2Log};
use ogive::special;

use crate::support::{Place, assert_close, counts, uniform, values};

#[test]
fn plain_numbers_give_a_plain_number() {
    let (narrow, wide, whole): (f32, f64, f64) =
        (special::lgamma(0.5_f32), special::lbeta(0.5, 0.5), special::lgamma(5));
    assert_close(&[narrow.into()], &[0.5 * PI.ln()], 1e-6, "f32");
    assert_close(&[wide, whole], &[PI.ln(), 24_f64.ln()], 1e-14, "f64");
    assert!(special::log1m_exp(1.0_f64).is_nan());
}

#[test]
fn counts_may_be_integers_floats_booleans_or_a_number() {
    for place in Place::all() {
        let model = NegBinomial2Log::new(place.tensor::<1>([0.0, 0.0]), 1);
        let y = Tensor::<1, Int>::from_ints([1, 1], &place.device);
        let tracked = place.tensor::<1>([1.0, 1.0]).require_grad();
        let results =
            [model.log_prob(&y), model.log_prob(tracked), model.log_prob(y.equal_elem(1)), model.log_prob(1)];
        for result in results {
            assert!(result.dtype() == place.dtype && !result.is_tracked());
            place.assert_close(&values(result), &[0.25_f64.ln(); 2]);
        }
    }
}

#[test]
fn a_count_that_f32_cannot_hold_stays_exact_as_a_tensor_or_a_number() {
    for place in Place::all() {
        let model = BinomialLogit::new(100_000_001, place.tensor::<1>([17.0]));
        for result in [
            model.log_prob(Tensor::<1, Int>::from_ints([99_999_998], &place.device)),
            model.log_prob(99_999_998),
        ] {
            assert_eq!(result.dtype(), place.dtype);
            assert_close(&values(result), &[-1.669_655], 1e-5, "three failures");
        }
    }
}

#[test]
fn integers_alone_give_the_default_float_type() {
    for place in Place::all() {
        let n = Tensor::<1, Int>::from_ints([1, 5], &place.device);
        for (result, expected) in [(special::lgamma(&n), 24_f64.ln()), (special::lbeta(&n, 1), -(5_f64.ln()))]
        {
            assert!(result.dtype() == DType::F32 && result.is_autodiff());
            assert_close(&values(result), &[0.0, expected], 1e-6, "f32");
        }
    }
}

#[test]
fn half_precision_is_computed_in_f32_and_summed_in_it() {
    for (place, dtype) in
        Place::all().into_iter().skip(1).flat_map(|p| [(p.clone(), DType::F16), (p, DType::BF16)])
    {
        let half = Place { dtype, ..place.clone() };
        if !half.device.supports_dtype(dtype) {
            continue;
        }
        let eta = uniform(1, &[400], 5.0, 7.0).convert_dtype(dtype);
        let results = |place: &Place| {
            let (y, eta) = (counts([400], &place.device), place.tensor::<1>(eta.clone()).require_grad());
            // This dispersion and the total both overflow f16.
            let model = NegBinomial2Log::new(&eta, 1e6);
            let (each, total) = (model.log_prob(&y), model.log_likelihood(&y));
            let slopes = [&each, &total].map(|value| eta.grad(&value.backward()).unwrap());
            assert!([&each, &slopes[0], &slopes[1]].iter().all(|tensor| tensor.dtype() == place.dtype));
            assert_eq!(total.dtype(), DType::F32);
            (values(total), [each].into_iter().chain(slopes).flat_map(values).collect::<Vec<_>>())
        };
        let ((total, rest), (expected_total, expected_rest)) = (results(&half), results(&place));
        assert!(total[0] < -65504.0);
        place.assert_close(&total, &expected_total);
        assert_close(&rest, &expected_rest, if dtype == DType::F16 { 5e-4 } else { 4e-3 }, dtype.name());
    }
}

#[test]
fn summed_dimensions_stay_at_size_one() {
    for place in Place::all() {
        let (y, model) = (place.tensor::<3>(uniform(1, &[2, 1, 4], 0.1, 0.9)), Beta::new(2.0, 3.0));
        let model = model.weights(place.tensor::<3>([[[1.0], [2.0], [3.0]]]));
        assert_eq!(model.log_prob(&y).dims(), [2, 3, 4]);
        assert_eq!(model.log_likelihood_dims(&y, &[0, -1]).dims(), [1, 3, 1]);
        assert_eq!(model.log_likelihood_dims(&y, &[]).dims(), [1, 1, 1]);
        assert_eq!(model.log_likelihood(&y).dims(), [1]);
    }
}

#[test]
fn an_empty_outcome_gives_zero() {
    for place in Place::all() {
        let y = Tensor::<1>::empty([0], (&place.device, place.dtype));
        let alpha = place.tensor::<1>([2.0]).require_grad();
        let total = Beta::new(&alpha, 3.0).log_likelihood(&y);
        assert_eq!(values(alpha.grad(&total.backward()).unwrap()), [0.0]);
        assert_eq!(values(total), [0.0]);
        assert_eq!(special::digamma(y).dims(), [0]);
    }
}
