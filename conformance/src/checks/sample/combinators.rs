//! A few truncated, transformed and mixed families, and their cdfs, in which no combinator has a part.

use ogive_core::Num;
use ogive_core::combinator::{Mixing, Power, Tanh, Transformed, Truncated};
use ogive_core::density::{Gamma, Normal, Poisson};
use ogive_core::op::Cdf;
use ogive_core::sample::{Sample, Sampler};

use super::cases::{Law, cdf};

const INF: f64 = f64::INFINITY;

/// The quick selection takes the first.
pub(super) fn samplers() -> [&'static Sampler; 7] {
    [
        Mixing::Logits.pathwise_sampler::<Normal, _>(),
        Mixing::Weights.sampler::<Poisson, _>(),
        Truncated::<Normal, 3>::sampler(),
        Truncated::<Gamma, 3>::sampler(),
        Truncated::<Poisson, 2>::sampler(),
        Transformed::<Normal, Tanh, 3, 0>::sampler(),
        Transformed::<Gamma, Power, 3, 1>::sampler(),
    ]
}

/// The cdf at `args[0]`, given that the outcome is above `low` and at most `high`. It takes logs of upper tails, or
/// the midpoint rule where those would cancel.
fn truncated<D: Cdf<N>, const N: usize>(args: &[f64], [low, high]: [f64; 2]) -> f64 {
    let at = |y: f64| std::array::from_fn(|index| Num(if index == 0 { y } else { args[index] }));
    if high - low < 1e-5 {
        let [part, whole] = [args[0], high].map(|y| (y - low) * D::log_density(at(y.midpoint(low))).0.exp());
        return part / whole;
    }
    let ln_upper = |y: f64| match y {
        INF => -INF,
        _ if y < D::ARGS[0].domain().ends()[0] => 0.0,
        _ => D::tails(at(y)).ln_upper.0,
    };
    let [part, whole] = [args[0], high].map(|y| (ln_upper(y) - ln_upper(low)).exp_m1());
    part / whole
}

fn mixed(weights: impl Fn(usize) -> f64, each: impl Fn(usize) -> f64) -> f64 {
    (0..3).map(|k| weights(k) * each(k)).sum::<f64>() / (0..3).map(weights).sum::<f64>()
}

pub(super) fn cases(family: &str) -> Option<(Law, &'static [&'static [f64]])> {
    Some(match family {
        "normal_mixture" => (
            Law {
                inner_cdf: |a| mixed(|k| a[1 + k].exp(), |k| cdf::<Normal, _>([a[0], a[4 + k], a[7 + k]])),
                support: |_| [-INF, INF],
            },
            &[
                &[0.5, -1.0, 0.0, -2.0, 0.5, 1.0, 1.0, 0.3, 2.0],
                &[1.0, -INF, 0.5, -1.0, 9.0, 2.0, 1.0, 1.0, 1.5],
            ],
        ),
        "poisson_mixture" => (
            Law {
                inner_cdf: |a| mixed(|k| a[1 + k], |k| cdf::<Poisson, _>([a[0], a[4 + k]])),
                support: |_| [0.0, INF],
            },
            &[&[2.0, 1.0, 5.0, 0.5, 500.0, 20.0]],
        ),
        "truncated_normal" => (
            Law { inner_cdf: |a| truncated::<Normal, 3>(a, [a[3], a[4]]), support: |a| [a[3], a[4]] },
            &[
                &[0.5, 2.0, -1.0, 3.0],
                &[0.0, 1.0, 40.0, 41.0],
                &[0.0, 1.0, 10.0, INF],
                &[0.5, 1.0, 1e-7, 1e-6],
            ],
        ),
        "truncated_gamma" => (
            Law { inner_cdf: |a| truncated::<Gamma, 3>(a, [a[3], a[4]]), support: |a| [a[3].max(0.0), a[4]] },
            &[&[0.5, 2.0, -INF, 0.3], &[3.0, 1.0, 200.0, INF]],
        ),
        "truncated_poisson" => (
            Law { inner_cdf: |a| truncated::<Poisson, 2>(a, [a[2] - 1.0, a[3]]), support: |a| [a[2], a[3]] },
            &[&[1e-8, 1.0, 1e3], &[1.5, 1.0, 1e3], &[30.0, 200.0, 202.0]],
        ),
        "tanh_normal" => (
            Law { inner_cdf: |a| cdf::<Normal, _>([a[0].atanh(), a[1], a[2]]), support: |_| [-1.0, 1.0] },
            &[&[0.5, 0.8], &[5.0, 8.0]],
        ),
        "power_gamma" => (
            Law {
                inner_cdf: |a| 1.0 - cdf::<Gamma, _>([a[0].powf(1.0 / a[3]), a[1], a[2]]),
                support: |_| [0.0, INF],
            },
            &[&[2.5, 3.0, -0.5]],
        ),
        _ => return None,
    })
}
