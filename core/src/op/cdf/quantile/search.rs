//! Finds the quantile of any family from its tails, within a bracket that every step narrows.

use super::Level;
use crate::density::continuous::shared::finite;
use crate::op::formula::X;
use crate::program::{Traced, derivative_of};
use crate::real::{Num, branch, repeat_while, select};
use crate::special::{Tails, ndtri};

/// The steps of [`halfway`] that bring any two numbers together: one for the sign, 11 for the exponent, and the digits.
pub(in crate::op) const BISECTIONS: u32 = 72;
/// After this many steps of Newton's method, every other step is a bisection.
const NEWTON_STEPS: u32 = 16;
/// After this many strides, a search for a count only bisects.
const STRIDES: u32 = 24;

/// A distribution with its type erased. Its moments, if it states them, only give a start.
pub(super) struct Law<'a> {
    pub args: &'a [X],
    pub support: [X; 2],
    pub mean: Option<X>,
    pub variance: Option<X>,
    pub tails: fn(&[X]) -> Tails<Traced>,
}

impl Law<'_> {
    /// The tails at `y`, with no gradient in the parameters.
    fn fixed_tails(&self, y: X) -> Tails<Traced> {
        let parameters = self.args[1..].iter().map(|x| x.detach());
        (self.tails)(&Vec::from_iter([y].into_iter().chain(parameters)))
    }

    /// The mean and the standard deviation, or 0 and 1 in place of any that is not stated or not finite.
    fn location_and_scale(&self) -> [X; 2] {
        let or = |x: Option<X>, default| {
            x.map_or(self.args[0].lit(default), |x| select(x.is_finite(), x.detach(), default))
        };
        [or(self.mean, 0.0), or(self.variance, 1.0).sqrt()]
    }

    /// The least count that reaches the level. From the normal approximation, strides grow until they pass it.
    pub fn count_at(&self, level: Level) -> X {
        let ([low, high], [mean, deviation]) = (self.support.map(Num::detach), self.location_and_scale());
        let (given, epsilon) = (level.given.detach(), low.epsilon());
        // A level that is exactly a tail must give that count, though the tail has a rounding error.
        let slack = (8.0 * epsilon) * if level.is_log { -given } else { given.min(1.0 - given) };
        let excess = |tails: Tails<Traced>| match (level.is_upper, level.is_log) {
            (false, false) => tails.lower - given,
            (false, true) => tails.ln_lower - given,
            (true, false) => given - tails.upper,
            (true, true) => given - tails.ln_upper,
        };
        let is_open =
            |[below, above, ..]: [X; 5]| (finite(above) - below).gt((finite(above).abs() * epsilon).max(1.0));
        let narrow = |[below, above, y, stride, steps]: [X; 5]| {
            let excess = excess(self.fixed_tails(y));
            let reaches = excess.ge(-slack);
            let below = select(reaches, below, y);
            let above = select(reaches, y, select(excess.is_nan(), excess, above));
            let middle = halfway(below, above, 1.0).floor();
            let next = select(reaches, (y - stride).max(middle), (y + stride).min(middle));
            [below, above, select(steps.lt(f64::from(STRIDES)), next, middle), 4.0 * stride, steps + 1.0]
        };
        let (smaller, is_upper) = level.smaller();
        let z = ndtri(smaller.lower.detach().max(low.min_positive()));
        let guess = deviation.mul_add(select(is_upper, -z, z), mean).round();
        let start = guess.max(low).min(finite(high - 1.0));
        let state = [low - 1.0, high, start, (start.abs() * epsilon).round().max(1.0), low.lit(0.0)];
        repeat_while(STRIDES + BISECTIONS, state, is_open, narrow)[1].detach()
    }

    /// The outcome at which the smaller tail is that of the level, with gradients by the implicit function rule.
    pub fn real_at(&self, level: Level) -> X {
        let ([low, high], (target, is_upper)) = (self.support, level.smaller());
        let y = self.root(level);
        y.with_gradient_of(|| {
            let inside = || {
                let [ln, slope] = derivative_of(y, |y| {
                    (self.tails)(&[&[y], &self.args[1..]].concat()).swapped_where(is_upper).ln_lower
                });
                (target.ln_lower - ln) / slope
            };
            branch(y.gt(low) & y.lt(high), inside, || select(y.le(low), low, high))
        })
    }

    /// Newton's method for `ln(-ln(tail))` in the logarithm of the distance from an end of the support, or from 0. That
    /// is nearly linear for a tail that falls exponentially, and gently curved for a power.
    fn root(&self, level: Level) -> X {
        let ([low, high], [mean, deviation]) = (self.support.map(Num::detach), self.location_and_scale());
        let (target, is_upper) = level.smaller();
        let (goal, depth) = (target.lower.detach(), -target.ln_lower.detach());
        let (epsilon, least) = (low.epsilon(), low.min_positive());
        let has_end = low.is_finite() | high.is_finite();
        // The step that follows a miss this small leaves about its square.
        let tolerance = epsilon.sqrt() / 8.0;

        let advance = |[y, below, above, steps, _]: [X; 5]| {
            let [[tail, ln], [_, slope]] = derivative_of(y, |y| {
                let tails = self.fixed_tails(y).swapped_where(is_upper);
                [tails.lower, tails.ln_lower]
            });
            // The difference of logarithms keeps fewer digits.
            let is_plain = tail.min(goal).ge(least);
            let excess = branch(is_plain, || (tail / goal).ln(), || ln + depth);
            let is_past = select(is_upper, -excess, excess).gt(0.0);
            let (below, above) = (select(is_past, below, y), select(is_past, y, above));

            let step = (-excess / depth).ln_1p_parts(-ln / depth)[0] * (-ln / slope);
            let anchor = select(has_end, select((y - low).le(high - y), low, high), 0.0);
            let (reach, growth) = (y - anchor, step / (y - anchor));
            let scaled =
                select(growth.abs().lt(0.5), y + reach * growth.exp_m1(), anchor + reach * growth.exp());
            let next = select(has_end | y.abs().gt(deviation), scaled, y + step);

            let is_exact = excess.abs().le(2.0 * epsilon * select(is_plain, 1.0, depth));
            let is_near = excess.abs().le(tolerance * depth.sqrt()) & growth.abs().le(tolerance);
            let is_last = slope.is_finite() & (is_near | step.abs().le(epsilon * y.abs()));
            let (first, last) = (finite(below), finite(above));
            let is_closed = (last - first).le((first.abs().max(last.abs()) * epsilon).max(2.0 * least));
            let is_turn = steps.lt(f64::from(NEWTON_STEPS)) | (0.5 * steps).floor().lt(0.5 * steps);
            let next = select(
                is_last | is_turn & next.gt(below) & next.lt(above),
                next,
                halfway(below, above, least),
            );
            // A root beyond the range of the type is an end of the support.
            let closed = select(below.eq(low), low, select(above.eq(high), high, y));
            let next = select(is_exact, y, select(is_closed & !is_last, closed, next.max(below).min(above)));
            let goes_on = select(is_exact | is_last | is_closed | ln.is_nan(), 0.0, 1.0);
            [select(ln.is_nan(), ln, next), below, above, steps + 1.0, goes_on]
        };
        let from_one_end = select(low.is_finite(), low + low.abs().max(1.0), high - high.abs().max(1.0));
        let inside = select(low.is_finite() & high.is_finite(), 0.5 * low + 0.5 * high, from_one_end);
        let start = select(mean.gt(low) & mean.lt(high), mean, inside);
        let state = [start, low, high, low.lit(0.0), low.lit(1.0)];
        repeat_while(NEWTON_STEPS + 2 * BISECTIONS, state, |state| state[4].gt(0.0), advance)[0].detach()
    }
}

/// A number that has about as many of the type's numbers on each side, up to `a` and `b`. Sizes count as at least `least`.
pub(in crate::op) fn halfway(a: X, b: X, least: f64) -> X {
    let (a, b) = (finite(a), finite(b));
    let (near, far, mean) = (a.abs().min(b.abs()).max(least), a.abs().max(b.abs()), 0.5 * a + 0.5 * b);
    let geometric = (near.sqrt() * far.sqrt()).copysign(mean);
    select(a.lt(0.0) & b.gt(0.0), 0.0, select(far.gt(4.0 * near), geometric, mean))
}
