//! The ops of one distribution agree with each other, in f64.

use std::f64::consts::LN_2;

use crate::arithmetic::Arithmetic;
use crate::kernel::{Estimate, Kernel};
use crate::law::Law;
use crate::points::Range;
use crate::search::{Case, GRADIENT_BUDGET, search};

/// The least and the most that a value can be.
type Bounds = [f64; 2];

fn bounds(estimate: &Estimate) -> Bounds {
    let bound = if estimate.value.is_finite() { estimate.error_bound } else { 0.0 };
    [estimate.value - bound, estimate.value + bound]
}

/// `ln(1 - e^x)`
fn ln_complement(x: f64) -> f64 {
    if x > -LN_2 { (-x.min(0.0).exp_m1()).ln() } else { (-x.exp()).ln_1p() }
}

fn expect(case: &mut Case<'_>, output: usize, [low, high]: Bounds, [least, most]: Bounds, source: &str) {
    if high < least || low > most {
        case.inaccurate(output, &format!("{low:e} to {high:e}, but {least:e} to {most:e} by {source}"));
    }
}

/// The cdf is the exponential of its logarithm, and its slope is the density.
fn check_cdf(case: &mut Case<'_>, law: &Law) {
    let cdf = law.cdf.estimate(case.point);
    expect(case, 0, bounds(&cdf), bounds(&law.lcdf.estimate(case.point)).map(f64::exp), "its logarithm");
    if let Some(density) = law.density.as_ref().filter(|density| !density.args[0].is_discrete()) {
        let [least, most] = bounds(&density.estimate(case.point)).map(f64::exp);
        let (slope, sensitivity) =
            (cdf.gradients[0], law.cdf.sensitivities(Arithmetic::F64, case.point, f64::EPSILON)[1]);
        let error_bound = GRADIENT_BUDGET * (f64::EPSILON * slope + sensitivity).max(f64::MIN_POSITIVE);
        expect(case, 1, [slope - error_bound, slope + error_bound], [least, most], "the density");
    }
}

fn check_complement(case: &mut Case<'_>, other: &Kernel) {
    let [most, least] = bounds(&other.estimate(case.point)).map(ln_complement);
    expect(case, 0, bounds(&case.kernel.estimate(case.point)), [least, most], "the other tail");
}

/// The probability lies between the smaller tails just below and just above its quantile.
fn check_inverse(case: &mut Case<'_>, law: &Law) {
    let (p, [below, above]) = (case.point[law.outcome], bounds(&case.kernel.estimate(case.point)));
    let largest = f64::MAX / 4.0;
    let [below, above] = [below.min(largest), above.max(-largest)];
    let at = |tail: &Kernel, y| bounds(&tail.estimate(&law.with_outcome(case.point, y)));
    let (target, tails) = if p <= 0.5 {
        (p.ln(), [at(&law.lcdf, below)[0], at(&law.lcdf, above)[1]])
    } else {
        ((-p).ln_1p(), [at(&law.lccdf, above)[0], at(&law.lccdf, below)[1]])
    };
    expect(case, 0, [target; 2], tails, "the log of the tail at the quantile");
}

/// An interval is the difference of the lower tails at its ends, and of the upper ones.
fn check_interval(case: &mut Case<'_>, law: &Law) {
    let (point, interval) = (case.point, bounds(&case.kernel.estimate(case.point)));
    for (tail, ends) in [(&law.lcdf, [point[1], point[0]]), (&law.lccdf, [point[0], point[1]])] {
        let [outer, inner] = ends.map(|y| bounds(&tail.estimate(&law.with_outcome(&point[1..], y))));
        let difference = [0, 1].map(|side| outer[side] + ln_complement(inner[1 - side] - outer[side]));
        expect(case, 0, interval, difference, tail.op.name());
    }
}

#[test]
fn tails_agree_with_complements_and_inverses() {
    search(Range::F64, |case| {
        let Some(law) = case.law else { return };
        let name = case.kernel.op.name();
        if name == law.cdf.op.name() {
            check_cdf(case, law);
        } else if name == law.lcdf.op.name() {
            check_complement(case, &law.lccdf);
        } else if name == law.lccdf.op.name() {
            check_complement(case, &law.lcdf);
        } else if law.icdf.as_ref().is_some_and(|icdf| name == icdf.op.name()) {
            check_inverse(case, law);
        } else if case.kernel.is_interval() {
            check_interval(case, law);
        }
    });
}
