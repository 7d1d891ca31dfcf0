//! Reductions, sorts and quantiles on tensors.

use ogive::ErrorKind;
use ogive::burn::prelude::*;
use ogive::burn::tensor::DType;
use ogive::stats::{self, Method, Order, QuantileOptions, Side, Ties};

use crate::errors::assert_error;
use crate::support::{Place, assert_gradients, uniform, values};

/// Holds a function of a transposed 4 x 6 matrix to another.
#[track_caller]
fn assert_same(ours: impl Fn(Tensor<2>) -> Tensor<2>, burns: impl Fn(Tensor<2>) -> Tensor<2>) {
    let x = |t: &[Tensor<2>]| t[0].clone().transpose();
    assert_gradients(&|t| ours(x(t)), &|t| burns(x(t)), &[uniform(1, &[6, 4], -3.0, 3.0)]);
}

#[test]
fn reductions_agree_with_burn() {
    assert_same(|x| stats::sum(x, &[0]), |x| x.sum_dim(0));
    assert_same(|x| stats::mean(x, &[]), |x| x.mean().unsqueeze());
    // The gradient of Burn's own `var` rounds the reciprocal of its divisor to f32.
    let squares = |x: Tensor<2>, dim: usize| (x.clone() - x.mean_dim(dim)).square().sum_dim(dim);
    assert_same(|x| stats::var(x, &[-1], 1), |x| squares(x, 1) * 0.2);
    assert_same(|x| stats::std(x, &[0], 0), |x| (squares(x, 0) * 0.25).sqrt());
    assert_same(|x| stats::min(x, &[1]), |x| x.min_dim(1));
    assert_same(|x| stats::max(x, &[0, 1]), |x| x.max_dim(0).max_dim(1));
    assert_same(|x| stats::logsumexp(x, &[1]), |x| x.exp().sum_dim(1).log());
    assert_same(|x| stats::cumsum(x, 1), |x| x.cumsum(1));
}

#[test]
fn sorts_agree_with_burn() {
    assert_same(|x| stats::sort(x, 0, Order::Ascending), |x| x.sort(0));
    assert_same(|x| stats::sort_with_indices(x, -1, Order::Descending).0, |x| x.sort_descending(1));
    assert_same(|x| stats::topk(x, 2, 1), |x| x.sort_descending(1).narrow(1, 0, 2));
    assert_same(|x| stats::bottomk(x, 3, 0), |x| x.sort(0).narrow(0, 0, 3));
}

#[test]
fn quantiles_interpolate_between_sorted_elements() {
    let between = |x: Tensor<2>, low: usize, weight: f64| {
        let at = |index| x.clone().sort(1).narrow(1, index, 1);
        at(low) * (1.0 - weight) + at(low + 1) * weight
    };
    let linear = QuantileOptions::default();
    assert_same(|x| stats::median(x, &[1], linear), |x| between(x, 2, 0.5));
    assert_same(|x| stats::quantile(x, 0.25, &[1], linear), |x| between(x, 1, 0.25));
    assert_same(|x| stats::percentile(x, 25.0, &[1], Method::Weibull.into()), |x| between(x, 0, 0.75));
    let both = |x: Tensor<2>| Tensor::cat(vec![between(x.clone(), 23 / 4, 0.75), between(x, 0, 0.0)], 0);
    let pooled = |x: Tensor<2>| both(x.reshape([1, 24]));
    assert_same(|x| stats::quantiles::<2, 3, _>(x, &[0.25, 0.0], &[], linear).squeeze_dim(2), pooled);
    assert_same(|x| stats::percentiles::<2, 3, _>(x, &[25.0, 0.0], &[0, 1], linear).squeeze_dim(2), pooled);
}

#[test]
fn indices_are_stable_and_nan_is_the_largest() {
    for place in Place::all() {
        let x = place.tensor::<1>([2.0, f64::NAN, 1.0, 2.0, 1.0]).require_grad();
        assert_eq!(values(stats::argsort(x.clone(), 0, Order::Ascending)), [2.0, 4.0, 0.0, 3.0, 1.0]);
        assert_eq!(
            values(stats::sort_with_indices(x.clone(), 0, Order::Descending).1),
            [1.0, 0.0, 3.0, 2.0, 4.0]
        );
        assert_eq!(values(stats::topk_with_indices(x.clone(), 2, 0).1), [1.0, 0.0]);
        assert_eq!(values(stats::bottomk_with_indices(x.clone(), 2, 0).1), [2.0, 4.0]);
        assert_eq!(values(stats::argmax(x.clone(), &[])), [1.0]);
        assert_eq!(values(x.clone().gather(0, stats::argmin(x.clone().slice(2..), &[]))), [2.0]);
        assert!(values(stats::median(x.clone(), &[], QuantileOptions::default()))[0].is_nan());
        assert_eq!(values(stats::median(x, &[], QuantileOptions::default().skip_nan())), [1.5]);
    }
}

#[test]
fn integers_stay_exact_where_an_element_is_picked() {
    for place in Place::all() {
        let x = Tensor::<1, Int>::from_ints([i32::MAX, 3, (1 << 24) + 1, -4], &place.device);
        let odd = f64::from((1 << 24) + 1);
        assert_eq!(values(stats::quantile_element(x.clone(), 0.5, &[], Method::Higher.into())), [odd]);
        assert_eq!(values(stats::sort(x.clone(), 0, Order::Ascending)), [-4.0, 3.0, odd, i32::MAX.into()]);
        assert_eq!(values(stats::sum(x.clone().slice(1..), &[])), [odd - 1.0]);
        let lower = stats::quantile(x.clone(), 0.5, &[], Method::Lower.into());
        assert_eq!((lower.dtype(), values(lower)), (DType::F32, vec![3.0]));
        assert_eq!(values(stats::mean(x.slice(s![1..4;2]), &[])), [-0.5]);
    }
}

#[test]
fn bad_options_are_named() {
    for place in Place::all() {
        let (x, linear) = (|| place.tensor::<2>([[1.0, 2.0]]), QuantileOptions::default());
        assert_error(stats::try_sum(x(), &[1, -1]), ErrorKind::Shape, "sum: axis -1 is repeated");
        let message = "sort: axis 2 is out of range for rank 2";
        assert_error(stats::try_sort(x(), 2, Order::Ascending), ErrorKind::Shape, message);
        let message = "topk: k is 3, but axis 1 has only 2 elements";
        assert_error(stats::try_topk(x(), 3, 1), ErrorKind::Argument, message);
        let message = "quantile: q is 1.5, but must be in [0, 1]";
        assert_error(stats::try_quantile(x(), 1.5, &[], linear), ErrorKind::Argument, message);
        let message = "quantile: the method linear interpolates, so it picks no element";
        assert_error(stats::try_quantile_element(x(), 0.5, &[], linear), ErrorKind::Argument, message);
        let message = "max: axis 0 of x is empty, so there is no value";
        assert_error(stats::try_max(Tensor::<1>::empty([0], &place.device), &[]), ErrorKind::Shape, message);
    }
}

#[test]
fn a_reference_serves_as_its_tensor_does() {
    assert_same(|x| stats::std(&x, &[0], 1) * x, |x| stats::std(x.clone(), &[0], 1) * x);
    let counts = Tensor::<1, Int>::from_ints([3, 1, 2], &Device::flex());
    assert_eq!(values(stats::try_sort(&counts, 0, Order::Ascending).unwrap()), [1.0, 2.0, 3.0]);
    let ends: Tensor<2> = stats::quantiles(&counts, &[0.0, 1.0], &[], Default::default());
    assert_eq!(values(ends), [1.0, 3.0]);
    // The result's type still decides the argument's.
    let total: Tensor<1> = stats::sum(Tensor::from_data([1.0, 2.0], &Device::flex()), &[]);
    assert_eq!(values(total), [3.0]);
}

#[test]
fn a_standard_deviation_needs_no_square_in_range() {
    for place in Place::all() {
        let sizes = if place.dtype == DType::F64 { [1e200, 1e-200] } else { [1e30, 1e-30] };
        for size in sizes {
            let x = place.tensor::<1>([size, 3.0 * size]).require_grad();
            let std = stats::std(&x, &[], 0);
            place.assert_close(&values(x.grad(&std.backward()).unwrap()), &[-0.5, 0.5]);
            place.assert_close(&[values(std)[0] / size], &[1.0]);
        }
    }
    let place = Place::reference();
    let x = place.tensor::<1>([0.0, f64::from_bits(1)]).require_grad();
    place.assert_close(&values(x.grad(&stats::std(&x, &[], 0).backward()).unwrap()), &[-0.5, 0.5]);
}

#[test]
fn weighted_moments_and_logcumsumexp_agree_with_burn() {
    let leaves = [uniform(1, &[4, 6], -3.0, 3.0), uniform(2, &[1, 6], 0.5, 2.0)];
    let total = |t: &[Tensor<2>]| t[1].clone().sum_dim(1);
    let mean = |t: &[Tensor<2>]| (t[0].clone() * t[1].clone()).sum_dim(1) / total(t);
    let var =
        |t: &[Tensor<2>]| ((t[0].clone() - mean(t)).square() * t[1].clone()).sum_dim(1) / (total(t) - 1.0);
    assert_gradients(&|t| stats::weighted_mean(&t[0], &t[1], &[1]), &mean, &leaves);
    assert_gradients(&|t| stats::weighted_var(&t[0], &t[1], &[1], 1), &var, &leaves);
    assert_gradients(&|t| stats::weighted_std(&t[0], &t[1], &[1], 1), &|t| var(t).sqrt(), &leaves);
    assert_same(|x| stats::logcumsumexp(x, 1), |x| stats::cumsum(x.exp(), 1).log());
}

#[test]
fn integer_weights_pick_quantiles() {
    for place in Place::all() {
        let x = place.tensor::<1>([3.0, 1.0, 2.0, 9.0]).require_grad();
        let weights = Tensor::<1, Int>::from_ints([5, 1, 2, 0], &place.device);
        let all: Tensor<2> = stats::weighted_quantiles(&x, &weights, &[0.0, 0.25, 0.5, 1.0], &[]);
        assert_eq!(values(x.grad(&all.clone().sum().backward()).unwrap()), [2.0, 1.0, 1.0, 0.0]);
        assert_eq!(values(all), [1.0, 2.0, 3.0, 3.0]);
        assert_eq!(values(stats::weighted_quantile(&weights, &x, 0.9, &[0])), [5.0]);
        let message = "mean: weights has shape [2], which does not broadcast to that of x, [4]";
        assert_error(
            stats::try_weighted_mean(&x, place.tensor::<1>([1.0, 2.0]), &[]),
            ErrorKind::Shape,
            message,
        );
    }
}

#[test]
fn nan_is_skipped() {
    for place in Place::all() {
        let x = place.tensor::<1>([3.0, f64::NAN, -1.0]).require_grad();
        let floats = [stats::nansum, stats::nanmean, stats::nanmin, stats::nanmax].map(|f| f(&x, &[]));
        assert_eq!(values(x.grad(&floats[1].backward()).unwrap()), [0.5, 0.0, 0.5]);
        assert_eq!(floats.map(values), [[2.0], [1.0], [-1.0], [3.0]]);
        assert_eq!([stats::nanvar(&x, &[], 1), stats::nanstd(&x, &[], 0)].map(values), [[8.0], [2.0]]);
        assert_eq!([stats::nanargmin(&x, &[]), stats::nanargmax(&x, &[])].map(values), [[2.0], [0.0]]);
        assert_eq!(values(stats::nancumsum(&x, 0)), [3.0, 3.0, 2.0]);
        let ranks = values(stats::nanrankdata(&x, 0, Ties::Min));
        assert!(ranks[0] == 2.0 && ranks[1].is_nan() && ranks[2] == 1.0, "{ranks:?}");
    }
}

#[test]
fn ranks_searches_and_adjustments_are_constants() {
    for place in Place::all() {
        let p = place.tensor::<1>([0.125, 0.5, 0.0625, 0.5]).require_grad();
        let (ranks, adjusted) =
            (stats::rankdata(&p, 0, Ties::Average), stats::false_discovery_control(&p, 0));
        let loss = (ranks.clone().cast(place.dtype) + adjusted.clone()) * p.clone();
        place.assert_close(&values(p.grad(&loss.sum().backward()).unwrap()), &[2.25, 4.0, 1.25, 4.0]);
        assert_eq!(values(ranks), [2.0, 3.5, 1.0, 3.5]);
        place.assert_close(&values(adjusted), &[0.25, 0.5, 0.25, 0.5]);

        let (sorted, wanted) = (stats::sort(&p, 0, Order::Ascending), place.tensor::<2>([[0.5], [0.0]]));
        assert_eq!(values(stats::searchsorted(&sorted, &wanted, Side::Left)), [2.0, 0.0]);
        assert_eq!(values(stats::searchsorted(sorted, wanted, Side::Right)), [4.0, 0.0]);
    }
}
