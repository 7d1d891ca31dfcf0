//! How a gamma variable moves with its shape. See Figurnov and others, "Implicit reparameterization gradients" (2018).

use std::f64::consts::TAU;

use super::X;
use crate::program::derivative_of;
use crate::real::{branch, repeat_while};
use crate::special::saddle::Deviance;
use crate::special::{GammaLaw, Stirling};

/// Below this shape the series needs at most 140 terms.
const LARGE_SHAPE: f64 = 100.0;
/// The series serves up to so many standard deviations above the mean. Further out its terms cancel.
const REACH: f64 = 1.75;
const MAX_TERMS: u32 = 192;

/// The slope of `ln(x)` in a shape of at least 1, at a fixed cdf `P`: `-(dP / da) / (x density)`.
pub(super) fn ln_slope(shape: X, x: X) -> X {
    let is_usual = shape.lt(LARGE_SHAPE) & x.lt(shape.sqrt().mul_add(REACH, shape));
    branch(is_usual, || by_series(shape, x), || by_cdf(shape, x))
}

/// The sum over `n >= 0` of `(digamma(a + n + 1) - ln(x)) x^n / (a (a + 1) ... (a + n))`, from DLMF 8.7.1.
fn by_series(a: X, x: X) -> X {
    let terms_per_round = a.by_precision(16, 8);
    let advance = |[k, mut power, mut weight, mut sum]: [X; 4]| {
        for step in (0..terms_per_round).step_by(2).map(f64::from) {
            // Two terms share a division.
            let (first, second) = (k + (step + 1.0), k + (step + 2.0));
            let both = 1.0 / (first * second);
            for inverse in [both * second, both * first] {
                (power, weight) = (power * (x * inverse), weight + inverse);
                sum = power.mul_add(weight, sum);
            }
        }
        [k + f64::from(terms_per_round), power, weight, sum]
    };
    let weight = ((a - x) / x).ln_1p() + (Stirling::slope_from_one(a) + 0.5 / a);
    // The sum, which leaves out the factor `1 / a`, ends above 1/2.
    let unconverged = |[_, power, ..]: [X; 4]| power.gt(0.25 * a.epsilon());
    let start = advance([a, a.lit(1.0), weight, weight]);
    repeat_while(MAX_TERMS / terms_per_round, start, unconverged, advance)[3] / a
}

fn by_cdf(shape: X, x: X) -> X {
    let [_, slope] = derivative_of(shape, |shape| GammaLaw::new(shape).tails(x).lower);
    let depth = Deviance::new(shape, x).value + Stirling::remainder_from_one(shape);
    -slope * depth.exp() * (TAU / shape).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DType, Program};

    #[test]
    fn the_series_agrees_with_the_cdf() {
        let trace =
            |dtype, method: fn(X, X) -> X| Program::trace("slope", dtype, 2, |x| vec![method(x[0], x[1])]);
        let [wide, narrow] = [DType::F64, DType::F32].map(|dtype| trace(dtype, by_series));
        let reference = trace(DType::F64, by_cdf);
        for shape in [1.0, 1.3, 2.0, 4.7, 15.9, 31.3, 63.1, 99.9_f32] {
            let points = (-20..=7).map(|step| shape + 0.25 * step as f32 * shape.sqrt());
            for x in points.filter(|&x| x > 0.0).chain([0.2 * shape]) {
                let args = [shape, x].map(f64::from);
                let error = |found: f64| (found / reference.evaluate(&args)[0] - 1.0).abs();
                let in_f32 = error(narrow.evaluate(&[shape, x])[0].into()) / f64::from(f32::EPSILON);
                let errors = [error(wide.evaluate(&args)[0]) / f64::EPSILON, in_f32];
                assert!(errors.iter().all(|&error| error < 64.0), "{errors:?} epsilons at {args:?}");
            }
        }
    }
}
