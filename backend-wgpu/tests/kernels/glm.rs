//! The GLM pattern, at every width and order for which its kernel has a way of its own.

use ogive_core::op::{Arg, Density, Domain, Glm, Options};
use ogive_core::{DType, Num, Op, Real};

use crate::{Order, Sample, assert_holds, floats, gpu, small};

/// `y eta`, which is no density, but is exact in whole numbers.
struct Linear;

impl Density<2> for Linear {
    const NAME: &'static str = "linear";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::FINITE), Arg::parameter("eta", Domain::FINITE)];
    fn log_density<R: Real>([y, eta]: [Num<R>; 2]) -> Num<R> {
        y * eta
    }
}

impl Glm<2> for Linear {
    const PREDICTOR: usize = 1;
}

/// Every seventh row is NaN, and has a weight of 0.
fn check(dtype: DType, [n, k]: [usize; 2], order: Order, pointwise: bool) {
    let (gpu, mut x) = (gpu!(), small(n * k, 0));
    x.chunks_mut(k).skip(3).step_by(7).for_each(|row| row.fill(f64::NAN));
    let weights = (0..n).map(|row| f64::from(row % 7 != 3)).collect();
    let (x, weights) =
        (Sample::new(&gpu, dtype, x, &[n, k], order), Sample::new(&gpu, dtype, weights, &[n], order));
    let [y, beta] = [(n, 1), (k, 2)].map(|(len, seed)| Sample::small(&gpu, dtype, &[len], order, seed));
    let alpha = Sample::new(&gpu, dtype, vec![2.0], &[], Order::Rows);
    let args = [Some(&y), Some(&x), Some(&alpha), Some(&beta), None, Some(&weights)]
        .map(|arg| arg.map(Sample::view));
    let options = Options::default();
    let options = if pointwise { options } else { options.sum(&[]).wanted([0, 2, 3].into_iter().collect()) };
    let outputs = Op::glm::<Linear, 2>().run(&gpu, &args, None, &options).unwrap();

    let (mut terms, mut d_y, mut d_alpha, mut d_beta) = (vec![0.0; n], vec![0.0; n], 0.0, vec![0.0; k]);
    for (index, row) in x.values.chunks(k).enumerate().filter(|(index, _)| weights.values[*index] != 0.0) {
        d_y[index] = 2.0 + row.iter().zip(&beta.values).map(|(x, beta)| x * beta).sum::<f64>();
        terms[index] = y.values[index] * d_y[index];
        d_alpha += y.values[index];
        d_beta.iter_mut().zip(row).for_each(|(sum, x)| *sum += y.values[index] * x);
    }
    let context = (dtype, n, k, order);
    if pointwise {
        return assert_holds(&gpu, outputs.value.as_ref(), &terms, context);
    }
    assert_holds(&gpu, outputs.value.as_ref(), &[terms.iter().sum()], context);
    for (arg, expected) in [(0, d_y), (2, vec![d_alpha]), (3, d_beta)] {
        assert_holds(&gpu, outputs.gradients[arg].as_ref(), &expected, (context, arg));
    }
}

#[test]
fn every_width_and_order_gives_exact_sums() {
    let shapes = [
        [1, 1],
        [700, 1],
        [257, 10],
        [513, 32],
        [100, 129],
        [90, 200],
        [70, 256],
        [40, 257],
        [300, 50],
        [9, 5000],
        [9, 10_244],
    ];
    for dtype in floats(&gpu!()) {
        for shape in shapes {
            [Order::Rows, Order::Columns, Order::Reversed]
                .into_iter()
                .for_each(|order| check(dtype, shape, order, false));
        }
    }
}

#[test]
fn terms_can_be_stored() {
    [[300, 7], [45, 200], [5, 3000], [3, 11_000]]
        .into_iter()
        .for_each(|shape| check(DType::F32, shape, Order::Rows, true));
}

#[test]
fn a_cube_can_take_many_steps() {
    check(DType::F32, [1_600_001, 2], Order::Rows, false);
    check(DType::F32, [110_001, 20], Order::Unaligned, false);
}
