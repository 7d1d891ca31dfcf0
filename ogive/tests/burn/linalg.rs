//! Gradients through a Cholesky factorisation, and its errors. The conformance suite checks its values.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::burn::tensor::DType;
use ogive::dist::MultiNormalCholesky;
use ogive::linalg::Cholesky;

use crate::errors::assert_error;
use crate::support::{Model, Place, assert_gradients, uniform, values};

/// `X X' + I` for each square block `X` of a tall matrix.
fn covariances(x: &Tensor<2>) -> Tensor<3> {
    let size = x.dims()[1];
    let x = x.clone().reshape([-1, size as i32, size as i32]);
    // On CUDA, Burn's `matmul` rounds its inputs to TF32.
    let products = x.clone().unsqueeze_dim::<4>(2) * x.clone().unsqueeze_dim(1);
    products.sum_dim(3).squeeze_dim(3) + Tensor::<2>::eye(size, &x.device()).cast(x.dtype()).unsqueeze()
}

#[test]
fn gradients_agree_with_finite_differences() {
    let leaves = [uniform(1, &[10, 5], -0.5, 0.5), uniform(2, &[15, 2], -1.0, 1.0)];
    let factored = |t: &[Tensor<2>]| Cholesky::new(covariances(&t[0]));
    let of_a: [Model; 3] =
        [&|t| factored(t).lower().flatten(0, 1), &|t| factored(t).inverse().flatten(0, 1), &|t| {
            factored(t).log_det().flatten(0, 1)
        }];
    of_a.into_iter().for_each(|model| assert_gradients(model, model, &leaves[..1]));

    // Both batches are broadcast.
    let a = |t: &[Tensor<2>]| Cholesky::new(covariances(&t[0]).unsqueeze_dim::<4>(1));
    let b = |t: &[Tensor<2>]| t[1].clone().reshape([1, 3, 5, 2]);
    let composed = |t: &[Tensor<2>]| a(t).inverse().matmul(b(t)).flatten(0, 2);
    assert_gradients(&|t| a(t).solve(b(t)).flatten(0, 2), &composed, &leaves);
    let constant = |t: &[Tensor<2>]| Cholesky::new(covariances(&t[0].ones_like().slice(s![..2, ..])));
    let of_b: Model = &|t| constant(t).solve(t[0].clone().transpose().unsqueeze()).flatten(0, 1);
    assert_gradients(of_b, of_b, &leaves[1..]);
}

#[test]
fn the_gradient_is_the_symmetric_one_of_pytorch() {
    // From PyTorch 2.13, for the symmetric matrix with this lower triangle.
    let (d00, d10, d11) = (2.7698641036488683, -2.99916923169903, 2.4278593414563114);
    let (d20, d21, d22) = (4.081117951197413, -3.140958243883497, 3.0425553170226594);
    for place in Place::all() {
        let a = place.tensor::<2>([[4.0, f64::NAN, 9.0], [2.0, 5.0, 9.0], [-1.0, 1.0, 3.0]]).require_grad();
        let upstream = place.tensor([[1.0, 2.0, f64::INFINITY], [-4.0, 5.0, 6.0], [7.0, -8.0, 9.0]]);
        let lower = Cholesky::new(&a).lower();
        let gradient = a.grad(&(lower.clone() * upstream).backward()).unwrap();
        place.assert_close(&values(lower), &[2.0, 0.0, 0.0, 1.0, 2.0, 0.0, -0.5, 0.75, 1.479019945774904]);
        place.assert_close(&values(gradient), &[d00, d10, d20, d10, d11, d21, d20, d21, d22]);
    }
}

#[test]
fn a_normal_starts_from_a_covariance() {
    let leaves = [uniform(1, &[3, 3], -1.0, 1.0), uniform(2, &[4, 3], -2.0, 2.0)];
    let covariance = |t: &[Tensor<2>]| covariances(&t[0]).flatten::<2>(0, 1);
    let composed = |t: &[Tensor<2>]| {
        let (cholesky, residuals) = (Cholesky::new(covariance(t)), t[1].clone() - 0.5);
        let squares = (cholesky.solve(residuals.clone().transpose()).transpose() * residuals).sum_dim(1);
        (squares + cholesky.log_det() + 3.0 * std::f64::consts::TAU.ln()) * -0.5
    };
    let ours = |t: &[Tensor<2>]| MultiNormalCholesky::from_covariance(0.5, covariance(t)).log_prob(&t[1]);
    assert_gradients(&ours, &composed, &leaves);
}

#[test]
fn a_bad_matrix_that_the_loss_ignores_adds_no_gradient() {
    for place in Place::all() {
        let gradients = |count: usize| {
            let both = place.tensor::<3>([[[2.0, 1.0], [1.0, 2.0]], [[1.0, 2.0], [2.0, 1.0]]]);
            let a = both.slice(s![..count]).detach().require_grad();
            let b = place.tensor::<3>([[[1.0], [3.0]]]).require_grad();
            let cholesky = Cholesky::new(&a);
            let results = [cholesky.lower(), cholesky.solve(&b), cholesky.inverse(), cholesky.log_det()];
            let loss = results.map(|result| result.slice(s![..1]).sum()).into_iter().reduce(Tensor::add);
            let gradients = loss.unwrap().backward();
            [b, a].map(|leaf| values(leaf.grad(&gradients).unwrap())).concat()
        };
        place.assert_close(&gradients(2), &[gradients(1), vec![0.0; 4]].concat());
    }
}

#[test]
fn empty_tensors_have_empty_results_and_gradients() {
    for place in Place::all() {
        for [count, size] in [[0, 3], [2, 0]] {
            let a = Tensor::<3>::zeros([count, size, size], (&place.device, place.dtype)).require_grad();
            let results = |cholesky: Cholesky<3>| [cholesky.lower(), cholesky.inverse(), cholesky.solve(&a)];
            for index in 0..3 {
                let result = &results(Cholesky::new(&a))[index];
                assert_eq!([result.dims(), a.grad(&result.backward()).unwrap().dims()], [a.dims(); 2]);
            }
            assert_eq!(values(Cholesky::try_new(&a).unwrap().log_det()), vec![0.0; count]);
        }
    }
}

#[test]
fn bad_input_gives_an_error_that_names_it() {
    for place in Place::all() {
        let a = place.tensor::<3>([[[2.0, 1.0], [1.0, 2.0]], [[1.0, 2.0], [2.0, 1.0]]]);
        place.assert_close(&values(Cholesky::new(&a).log_det()), &[3_f64.ln(), f64::NAN]);
        let message = "cholesky: a[1] is not positive definite: pivot 1 is not a finite number above 0";
        assert_error(Cholesky::try_new(&a), ErrorKind::Domain, message);
    }
    let a = Place::reference().tensor::<2>([[2.0, 1.0], [1.0, 2.0]]);
    let message = "cholesky: a has shape [1, 2], but must be [.., K, K]";
    assert_error(Cholesky::try_new(a.clone().slice(s![..1])), ErrorKind::Shape, message);
    let message = "cholesky: a is f16, but must be f32 or f64";
    assert_error(Cholesky::try_new(a.clone().cast(DType::F16)), ErrorKind::Unsupported, message);
    let message = "cholesky: b is f32, but a is f64; cast one of them";
    assert_error(Cholesky::new(&a).try_solve(a.clone().cast(DType::F32)), ErrorKind::Argument, message);
}
