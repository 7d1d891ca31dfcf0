//! Constraints through Burn: shapes, gradients and errors. The conformance suite checks their digits.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::constraint::Constraint::*;
use ogive::constraint::*;

use crate::errors::assert_error;
use crate::support::{Model, Place, assert_close, assert_gradients, uniform, values};

#[test]
fn gradients_agree_with_finite_differences_and_inverses_undo_them() {
    for (constraint, rows) in
        [(Between(-1.0, 3.0), 2), (Ordered, 2), (Simplex, 2), (CholeskyFactorCov, 1), (CholeskyFactorCorr, 1)]
    {
        let leaves = [uniform(1, &[rows, 6], -1.0, 1.0)];
        let both: Model = &|t| {
            let (value, log_jacobian) = constrain(constraint, &t[0]);
            value + log_jacobian
        };
        assert_gradients(both, both, &leaves);
        assert_gradients(
            &|t| unconstrain(constraint, constrain(constraint, &t[0]).0),
            &|t| t[0].clone() * 1.0,
            &leaves,
        );
    }
}

#[test]
fn batches_of_matrices_keep_their_rank() {
    for place in Place::all() {
        let x = place.tensor::<3>(uniform(1, &[2, 1, 3], -1.0, 1.0));
        let (factors, log_jacobian) = constrain(CholeskyFactorCorr, &x);
        assert_eq!([factors.dims(), log_jacobian.dims()], [[2, 3, 3], [2, 1, 1]]);
        let back = try_unconstrain(CholeskyFactorCorr, factors).unwrap();
        assert_eq!(back.dims(), x.dims());
        place.assert_close(&values(back), &values(x));
    }
}

#[test]
fn plain_numbers_take_bounds() {
    let (value, log_jacobian) = constrain_scalar(Between(1.0, 5.0), 0.0).unwrap();
    assert_close(&[value, log_jacobian], &[3.0, 0.0], 1e-15, "the middle");
    assert_eq!(unconstrain_scalar(Upper(2.0), 1.0).unwrap(), 0.0);
    assert!(unconstrain_scalar(Upper(2.0), 3.0).unwrap_err().is_domain());
    assert_eq!(constrain_scalar(Simplex, 0.0).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn errors_name_their_cause() {
    let y: Tensor<2> = Place::reference().tensor([[0.25, 0.75], [0.5, 0.75]]);
    assert_error(
        try_unconstrain(Simplex, &y),
        ErrorKind::Domain,
        "simplex: y[1] must be positive, with a sum of 1",
    );
    let message = "cholesky_factor_cov: x has shape [2, 2], but must be [.., 1, M]";
    assert_error(try_constrain(CholeskyFactorCov, &y), ErrorKind::Shape, message);
}
