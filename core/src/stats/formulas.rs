//! The elementwise steps of the statistics, which run through the map pattern.

use crate::map_step::{MapStep, X};
use crate::program::Traced;
use crate::real::{Mask, select};

/// A product that is exactly 0 where the upstream gradient is.
pub(super) fn chain(upstream: X, partial: X) -> X {
    select(upstream.eq(0.0), 0.0, upstream * partial)
}

/// `e^(x - largest)`, in which infinite largest elements share equally.
pub(super) fn shifted_exp(x: X, largest: X) -> X {
    select(x.eq(largest), 1.0, (x - largest).exp())
}

pub(super) static DIVIDE: MapStep = MapStep::new("divide", |x| x[0] / x[1]);

/// With a weight of at most 1/2, rounding cannot carry the result past `far`.
pub(super) static INTERPOLATE: MapStep = MapStep::new("interpolate", |x| {
    let [near, far, weight] = [x[0], x[1], x[2]];
    let gap = far - near;
    let ends_finite = near.is_finite() & far.is_finite();
    let wide = select(ends_finite, near * (1.0 - weight) + far * weight, near + far);
    select(gap.is_finite(), gap.mul_add(weight, near), wide)
});

pub(super) static INTERPOLATE_GRADIENT: MapStep = MapStep::new("interpolate_gradient", |x| {
    let [upstream, weight, is_far] = [x[0], x[1], x[2]];
    chain(select(is_far.eq(0.0), 1.0 - weight, weight), upstream)
});

/// Deviations times this cannot overflow.
const QUARTER: f64 = 0.25;

/// `x - mean` times a power of two, which keeps it from overflowing or from being subnormal.
fn deviation(x: X, mean: X, scale: X) -> X {
    x * scale - mean * scale
}

/// The gradient of a variance is as small as the deviations are, so nothing is gained by scaling those up.
fn var_scale(mean: X) -> X {
    select(mean.abs().gt(1.0), QUARTER, 1.0)
}

/// Summed, this is what rounding took off the mean, times [`var_scale`].
pub(super) static MEAN_ERROR: MapStep = MapStep::new("mean_error", |x| {
    let [x, mean, length] = [x[0], x[1], x[2]];
    deviation(x, mean, var_scale(mean)) / length
});

pub(super) static VAR_GRADIENT: MapStep = MapStep::new("var_gradient", |x| {
    let [upstream, x, mean, error, divisor] = [x[0], x[1], x[2], x[3], x[4]];
    let scale = var_scale(mean);
    chain(upstream, (deviation(x, mean, scale) - error) * (2.0 / divisor / scale))
});

/// A row is *tiny* if its mean and its standard deviation both are.
fn is_tiny(x: X) -> Mask<Traced> {
    x.abs().lt(2_f64.powi(x.by_precision(-512, -64)))
}

/// In a tiny row, it makes the square of the least deviation normal.
fn std_scale(like: X, tiny: Mask<Traced>) -> X {
    select(tiny, 2_f64.powi(like.by_precision(800, 100)), QUARTER)
}

/// Summed, these are the mean of the scaled deviations and that of their squares. A row with a tiny mean is taken to
/// be tiny, which saves an input. If it is not, they may overflow, but its mean has no error to speak of.
pub(super) static SCALED_MOMENTS: MapStep<[X; 2]> = MapStep::new("scaled_moments", |x| {
    let [x, mean, length] = [x[0], x[1], x[2]];
    let deviation = deviation(x, mean, std_scale(x, is_tiny(mean)));
    let share = deviation * (1.0 / length);
    [share, share * deviation]
});

/// For each row, its standard deviation times [`std_scale`]. It is negated in a tiny row, to mark that.
pub(super) static SCALED_STD: MapStep = MapStep::new("scaled_std", |x| {
    let [mean, std, error, squares] = [x[0], x[1], x[2], x[3]];
    let tiny = is_tiny(mean) & is_tiny(std);
    // A subnormal `std` has lost digits, or all of them. What is left of a constant row here is rounding error.
    let variance = squares - error * error;
    let from_moments = select(variance.gt(16.0 * std.epsilon() * squares), variance.sqrt(), 0.0);
    let scaled = std.min(std.max_finite()) * std_scale(std, tiny);
    select(tiny, -select(std.lt(std.min_positive()), from_moments, scaled), scaled)
});

/// `(x - mean) / (std divisor)`, where `std` has no `ddof`. At a constant slice, which has no derivative, it is 0.
pub(super) static STD_GRADIENT: MapStep = MapStep::new("std_gradient", |x| {
    let [upstream, x, mean, error, std, divisor] = [x[0], x[1], x[2], x[3], x[4], x[5]];
    let tiny = std.lt(0.0);
    let deviation = deviation(x, mean, std_scale(x, tiny)) - select(is_tiny(mean) & !tiny, 0.0, error);
    chain(upstream, select(std.eq(0.0), 0.0, deviation / std.abs() * (1.0 / divisor)))
});

pub(super) static SHIFTED_EXP: MapStep = MapStep::new("shifted_exp", |x| shifted_exp(x[0], x[1]));

pub(super) static LOGSUMEXP_GRADIENT: MapStep = MapStep::new("logsumexp_gradient", |x| {
    let [upstream, x, largest, total] = [x[0], x[1], x[2], x[3]];
    chain(upstream, shifted_exp(x, largest) / total)
});
