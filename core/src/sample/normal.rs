//! The normal quantile of draws.
//!
//! An eighth of all uniform numbers lie outside the central fit of [`ndtri`](crate::special::ndtri), so they would split
//! every block of the CPU and every subgroup of a GPU. This fit is longer and a bit less exact, and leaves a thousandth.

use super::coefficients::NDTRI_BULK;
use crate::real::{Num, Real, branch};
use crate::special::{SQRT_TAU, ndtri_of_tail};

/// Where the fit ends.
const FAR_TAIL: f64 = 1.0 / 2048.0;

/// `ndtri(1 - tail)` for `tail <= 1/2`, with no gradient. It is never 0, so its product with an infinite scale is not NaN.
pub(super) fn quantile<R: Real>(tail: Num<R>) -> Num<R> {
    let bulk = || {
        // The middle of the numbers that round to 1/2 stands for them.
        let q = (0.5 - tail).max(tail.epsilon() / 16.0);
        q * (q * q).mul_add(NDTRI_BULK.at(tail.mul_add(-tail, tail)), SQRT_TAU)
    };
    // The CPU takes a test in this form to nearly always hold, and keeps its branch inside the loop.
    branch((tail - FAR_TAIL).ge(tail.min_positive()), bulk, || ndtri_of_tail(tail))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::special::ndtri;

    #[test]
    fn it_is_within_a_few_roundings_of_ndtri() {
        let spread = (1..=20_000).map(|step| f64::from(step) / 20_001.0);
        let tails = spread.flat_map(|x| [0.5 * x, 0.5 * 2_f64.powf(-12.0 * x), 0.5 * 2_f64.powf(-63.0 * x)]);
        for tail in tails.chain([FAR_TAIL]) {
            let error = |found: f64, tail: f64| (found / ndtri(Num(tail)).0 + 1.0).abs();
            let narrow = error(quantile(Num(tail as f32)).0.into(), (tail as f32).into());
            let errors =
                [error(quantile(Num(tail)).0, tail) / f64::EPSILON, narrow / f64::from(f32::EPSILON)];
            assert!(errors.iter().all(|&error| error < 6.0), "{errors:?} epsilons at {tail}");
        }
    }

    #[test]
    fn it_is_not_0_at_the_median() {
        assert!(quantile(Num(0.5_f32)).0 > 0.0 && quantile(Num(0.5_f64)).0 > 0.0);
    }
}
