//! The smaller tail, which is `I_x(nu / 2, 1/2) / 2` at `x = 1 / (1 + w)`.
//!
//! The general incomplete beta function would give the slope in `nu` as a sum of its slopes in the shape and in `x`,
//! which cancel by a factor of `nu`. Here the series of DLMF 8.17.20 raises `nu` by 2 with each term. Far out it
//! converges; nearer in, it stops at a large `nu`, where an expansion about the normal tail gives the rest.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::super::coefficients::STUDENT_SERIES;
use super::parts::{Deviation, Height};
use crate::real::{Mask, Num, Real, branch, repeat_while, select};
use crate::special::erfcx;

/// `1 / sqrt(2 pi)`
const NORMAL_HEIGHT: f64 = 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
/// The series serves alone where `ln(1 + w)` is above this. Its terms then fall by a factor of e or more.
const FAR: f64 = 1.0;
const MAX_TERMS: u32 = 45;
/// Below this `nu`, the slopes in the shape and in `x` do not cancel, and are better kept apart.
const SMALL: f64 = 3.0;
/// The [`expansion`] is accurate from this `nu` up, in f64 and in f32.
const LARGE: (f64, f64) = (16.0, 8.0);

/// The tail beyond a gap from the centre. Its logarithm carries its gradient in `nu` alone.
pub(super) struct SmallerTail<R> {
    pub value: Num<R>,
    pub ln: Num<R>,
    /// How fast `ln` falls with `asinh(sqrt(w))`.
    pub rate: Num<R>,
}

impl<R: Real> SmallerTail<R> {
    pub fn new(deviation: Deviation<R>, nu: Num<R>) -> Self {
        let Deviation { share, rest, ln_total, .. } = deviation;
        let far = ln_total.gt(FAR);
        let apart = far | nu.lt(SMALL);
        // The logarithm of `nu`, as far as `x` is to move with it.
        let ln_nu = nu.lit(0.0).with_partials([nu], || [select(apart, 0.0, 1.0 / nu)]);
        let x = rest.with_some_partials([ln_nu], || [share * rest]);
        let decay =
            deviation.decay.with_some_partials([nu], || [0.5 * select(apart, ln_total, -deviation.excess)]);

        // Everything is in units of `exp(-decay)`, and the series in units of `first`.
        let height = Height::new(nu).regular.exp() * NORMAL_HEIGHT;
        let height = select(nu.lt(1.0), height, height / nu.sqrt());
        let first = height
            * deviation.root_share.with_some_partials([ln_nu], || [-0.5 * rest * deviation.root_share]);
        let large = nu.by_precision(LARGE.0, LARGE.1);
        let continues = |[added, term, sum]: [Num<R>; 3]| {
            far & term.gt(sum * (nu.epsilon() / 16.0)) | !far & (nu + added).lt(large)
        };
        let add = |[added, term, sum]: [Num<R>; 3]| {
            [added + 2.0, term * x * (1.0 - 1.0 / (nu + (added + 2.0))), sum + term]
        };
        let [added, _, sum] = repeat_while(MAX_TERMS, [0.0, 1.0, 0.0].map(|x| nu.lit(x)), continues, add);
        let remainder = || {
            let ln_total = ln_total.with_some_partials([ln_nu], || [-share]);
            expansion(&deviation, nu, added, apart) * ((0.25 - 0.5 * added) * ln_total).exp()
        };
        let scaled = first.mul_add(sum, branch(far, || nu.lit(0.0), remainder));
        // The slope in `x` is known from the density.
        let scaled = scaled.with_part_of_gradient(|| scaled + select(apart, 0.5 * first.detach(), 0.0) * nu);
        let rate = (nu * height / scaled).detach();
        Self { value: ((-decay).exp() * scaled).detach(), ln: scaled.ln() - decay, rate }
    }
}

/// The tail for `nu + added` degrees of freedom at the same `x`, over `exp(-t^2 / 2)`. Where the slopes are kept
/// `apart`, `x` does not move with `nu`.
///
/// With `a = nu + added - 1/2`, the variable `t = sqrt(a ln(1 + w))` has the normal density times a power series in
/// `(t^2 / a)^2`, whose terms integrate to moments of the normal tail.
fn expansion<R: Real>(deviation: &Deviation<R>, nu: Num<R>, added: Num<R>, apart: Mask<R>) -> Num<R> {
    let a = nu + (added - 0.5);
    let t = deviation.root_ln * a.sqrt();
    let t = t.with_some_partials([nu], || {
        // `1 - share / ln(1 + w)`
        let lag = select(deviation.ln_total.eq(0.0), 0.0, -deviation.excess / deviation.ln_total);
        [0.5 * t / a * select(apart, 1.0, lag + (1.0 - lag) * (0.5 - added) / nu)]
    });
    let normal = 0.5 * erfcx(t * FRAC_1_SQRT_2);
    let (inverse, step) = (1.0 / a, t * t / a);
    // The moments of `t^2 / a` over the whole line, and by how much those over the tail exceed them, times `normal`.
    let (mut moment, mut tail_excess, mut boundary) = (a.lit(1.0), a.lit(0.0), t * inverse * NORMAL_HEIGHT);
    let (mut total, mut correction) = (a.lit(1.0), a.lit(0.0));
    for (k, &coefficient) in STUDENT_SERIES.coefficients(a).iter().enumerate().skip(1) {
        for order in [4 * k - 3, 4 * k - 1] {
            let factor = inverse * order as f64;
            (moment, tail_excess, boundary) =
                (moment * factor, tail_excess.mul_add(factor, boundary), boundary * step);
        }
        (total, correction) =
            (moment.mul_add(coefficient, total), tail_excess.mul_add(coefficient, correction));
    }
    normal + correction / total
}
