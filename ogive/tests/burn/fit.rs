//! Fits on tensors. The conformance suite checks their numbers.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::dist::{BinomialLogit, CategoricalLogit, NegBinomial2Log, OrderedLogistic, PoissonLog};
use ogive::fit::Data;

use crate::errors::assert_error;
use crate::support::{Place, assert_close, counts, uniform, values};

const ROWS: usize = 90;

fn design(place: &Place) -> Tensor<2> {
    place.tensor(uniform(1, &[ROWS, 2], -1.0, 3.0))
}

#[test]
fn the_fitted_distribution_has_the_log_likelihood_of_the_fit() {
    for place in Place::all() {
        let (x, y) = (design(&place).require_grad(), counts([ROWS], &place.device));
        let offset = place.tensor::<1>(uniform(2, &[ROWS], -0.5, 0.5));
        let check = |fit: &ogive::fit::Fit, total: Tensor<1>| {
            assert!(fit.converged(), "{fit}");
            place.assert_close(&values(total), &[fit.log_likelihood()]);
        };

        let data = Data::new(y.clone(), x.clone()).offset(offset);
        let fit = NegBinomial2Log::model().fit(&data).unwrap();
        check(&fit, NegBinomial2Log::fitted(&fit, &data).unwrap().log_likelihood(&y));
        let prediction = data.predict(&fit).unwrap();
        let (mean, phi) = (prediction.predictor.squeeze_dim::<1>(1).exp(), fit.estimates()[3]);
        assert_close(
            &values(prediction.variance.unwrap()),
            &values(mean.clone() * (mean / phi + 1.0)),
            1e-4,
            "variance",
        );
        assert_error(
            PoissonLog::fitted(&fit, &data),
            ErrorKind::Argument,
            "the fit is of neg_binomial_2_log_glm_lpmf, not of poisson_log_glm_lpmf",
        );
        assert_error(
            Data::at(x.clone()).predict(&fit),
            ErrorKind::Argument,
            "neg_binomial_2_log_glm_lpmf: the fit was given offset, so the new rows need it too",
        );

        let trials = Data::new(y.clone(), x.clone()).fixed("n", 11.0);
        let fit = BinomialLogit::model().fit(&trials).unwrap();
        check(&fit, BinomialLogit::fitted(&fit, &trials).unwrap().log_likelihood(&y));

        let classes = y.clone() / 4;
        let (data, rows) = (Data::new(classes.clone(), x.clone()), Data::at(x));
        let fit = OrderedLogistic::model().fit(&data).unwrap();
        check(&fit, OrderedLogistic::fitted(&fit, &rows).unwrap().log_likelihood(&classes));
        let fit = CategoricalLogit::model().fit(&data).unwrap();
        check(&fit, CategoricalLogit::fitted(&fit, &rows).unwrap().log_likelihood(&classes));
        place.assert_close(
            &values(rows.predict(&fit).unwrap().probabilities.unwrap().sum_dim(1)),
            &[1.0; ROWS],
        );
    }
}

#[test]
fn many_responses_in_chunks_are_those_in_memory_and_the_information_inverts_their_covariance() {
    for place in Place::all() {
        let (x, y, model) = (design(&place), counts([ROWS, 3], &place.device), NegBinomial2Log::model());
        let fits = model.fit_many(&Data::new(y.clone(), x.clone())).unwrap();
        let chunks = || y.clone().chunk(2, 0).into_iter().zip(x.clone().chunk(2, 0));
        let in_chunks =
            model.fit_chunks(|add| chunks().try_for_each(|(y, x)| add(&Data::new(y, x)))).unwrap();

        let all: Vec<_> = fits.iter().flat_map(|fit| fit.estimates().to_vec()).collect();
        let all = place.tensor::<2>(TensorData::new(all, [3, 4])).transpose();
        let [alpha, beta, phi] = [0..1, 1..3, 3..4].map(|rows| all.clone().slice([rows]));
        let information = values(NegBinomial2Log::glm(&x, alpha, beta, phi).information(&y));
        for ((fit, other), information) in fits.iter().zip(&in_chunks).zip(information.chunks(16)) {
            assert!(fit.converged(), "{fit}");
            assert_close(other.estimates(), fit.estimates(), 1e-4, "in chunks");
            let product = |at: usize| {
                (0..4).map(|k| information[at / 4 * 4 + k] * fit.covariance()[k * 4 + at % 4]).sum()
            };
            let identity: Vec<_> = (0..16).map(|at| f64::from(at % 5 == 0)).collect();
            assert_close(
                &(0..16).map(product).collect::<Vec<_>>(),
                &identity,
                1e-3,
                "information times covariance",
            );
        }
    }
}

#[test]
fn a_bad_value_is_named() {
    for place in Place::all() {
        let (x, y) = (design(&place).slice_fill(s![7, 1], f32::NAN), counts([ROWS], &place.device));
        assert_error(
            PoissonLog::model().fit(&Data::new(y, x)),
            ErrorKind::Domain,
            "poisson_log_glm_lpmf: x[7, 1] is NaN, but must be finite",
        );
    }
}
