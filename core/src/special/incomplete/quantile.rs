//! Solves for the point at which a tail has a given size.
//!
//! Steps are taken in `w`, where the logarithm of each tail is concave. They are applied as factors, since `w`
//! itself holds too few digits of `x`.

use super::{Concentration, Tail};
use crate::real::{Mask, Num, Real, branch, repeat_while, select};
use crate::special::ndtri;
use crate::special::underflow::vanishing_exp;

/// From a size of this many `1 / epsilon` up, the Cornish-Fisher expansion is exact to the last place. The spread of `w`
/// is then still well above the spacing of numbers, which the iteration needs.
const NORMAL_SIZE: f64 = 16.0;
/// Bisection alone would finish in fewer.
const MAX_STEPS: u32 = 100;

/// `[x, 1 - x]` for beta, and `[x, 1]` for gamma. The product of the two is `dx / dw`.
pub type Point<R> = [Num<R>; 2];

/// A distribution with given shapes.
pub trait Variable<R: Real> {
    /// The point at which `w` is greater by `step`.
    fn moved(point: Point<R>, step: Num<R>) -> Point<R>;
    /// The peak of the kernel once `padding` is added to each shape.
    fn centre(&self, padding: Num<R>) -> Point<R>;
    /// The size and the skew, as in [`UniformExpansion`](super::UniformExpansion).
    fn size_and_skew(&self) -> [Num<R>; 2];
    /// Its gradient is in the tail alone. For gamma, that makes the gradient of a root that of `x / a`, times `a`.
    fn concentration(&self) -> Concentration<R>;
    /// The tail that is computed directly, whether it is the upper one, and the slope in `w` of the kernel's log.
    fn tail(&self, point: Point<R>) -> (Tail<R>, Mask<R>, Num<R>);
}

/// The problem: where the lower or the upper tail is `target`, which is in `(0, 1/2]`.
pub struct Quantile<R: Real> {
    target: Num<R>,
    is_upper: Mask<R>,
}

/// The wanted tail at a point. Slopes are in the direction in which it grows.
struct Residual<R> {
    /// `ln(tail / target)`
    excess: Num<R>,
    slope: Num<R>,
    /// The slope of `ln(slope)`, which is never positive.
    curvature: Num<R>,
    /// Has the gradient in the shapes of `w`, at a fixed size of the tails.
    shape_gradient: Num<R>,
}

impl<R: Real> Quantile<R> {
    pub fn new(p: Num<R>, one_minus_p: Num<R>) -> Self {
        Self { target: p.min(one_minus_p), is_upper: one_minus_p.lt(p) }
    }

    /// `x`, with its sign changed for an upper tail.
    fn signed(&self, x: Num<R>) -> Num<R> {
        select(self.is_upper, -x, x)
    }

    pub fn solve<V: Variable<R>>(&self, variable: &V) -> Num<R> {
        let [size, skew] = variable.size_and_skew();
        let size = variable.concentration().of(size);
        let z = self.signed(ndtri(self.target));
        // The Cornish-Fisher expansion.
        let normal = || {
            let step = z / size.sqrt() - (skew * z.mul_add(z, 2.0) / 6.0) / size;
            V::moved(variable.centre(z.lit(0.0)), step)[0]
        };
        let iterated = || {
            // Wilson and Hilferty's cube root, with small shapes raised so that it stays moderate.
            let padding = (1.0 - size).max(0.0);
            let (size, third) = (size + padding, (skew.abs().max(0.01) / 3.0).copysign(skew));
            let step = (third * (z / size.sqrt() - third / size)).max(-0.9).ln_1p() / third;
            let start = V::moved(variable.centre(padding), step.max(-30.0).min(30.0));
            self.with_gradients(
                variable,
                self.iterate(variable, start.map(|x| x.detach().max(2.0 * x.min_positive()))),
            )
        };
        branch(size.gt(NORMAL_SIZE / size.epsilon()), normal, iterated)
    }

    /// Whether the wanted tail is the one that is computed directly.
    fn is_direct(&self, is_upper: Mask<R>) -> Mask<R> {
        (is_upper & self.is_upper) | !(is_upper | self.is_upper)
    }

    /// From the result of [`Variable::tail`].
    fn residual(&self, (tail, is_upper, gap): (Tail<R>, Mask<R>, Num<R>)) -> Residual<R> {
        let direct = self.is_direct(is_upper);
        let value = select(direct, tail.value, tail.complement);
        let ratio = value / self.target;
        // The difference of logarithms keeps fewer digits.
        let by_logs = || select(direct, tail.ln, tail.complement.ln()) - self.target.ln();
        let excess = branch(value.ge(value.min_positive()), || ratio.ln(), by_logs).detach();
        let slope = select(direct, tail.hazard, tail.hazard * tail.value / tail.complement).detach();
        let shape_gradient = tail.ln * (select(is_upper, 1.0, -1.0) / tail.hazard).detach();
        Residual { excess, slope, curvature: (self.signed(gap) - slope).detach(), shape_gradient }
    }

    /// Steps of third order, with bisection where one would leave the bracket.
    fn iterate<V: Variable<R>>(&self, variable: &V, [x, y]: Point<R>) -> Point<R> {
        let epsilon = x.epsilon();
        let limit = -(2.0 * x.min_positive()).ln();
        // After a step has overshot into a tail that falls as e^-x, further steps would creep.
        let floor = 4.0 * self.target.detach().ln() - 20.0;

        // `low` and `high` are the ends of the bracket, as steps from the current point.
        let advance = |[x, y, low, high, _]: [Num<R>; 5]| {
            let Residual { excess, slope, curvature, .. } = self.residual(variable.tail([x, y]));
            let (low, high) = (select(excess.lt(0.0), 0.0, low), select(excess.gt(0.0), 0.0, high));
            // Newton's method for the power of the tail that has no curvature here. Far from the root, a
            // power above 1 would creep.
            let power = (-curvature / slope).max(epsilon).min(1.0 + 0.25 / excess.abs().max(epsilon));
            let step = (-power * excess).exp_m1() / (power * slope);

            // The search keeps to normal numbers. A root beyond them is reached by one last step.
            let w = self.signed((x / y).ln());
            let within = |step: Num<R>| step.max(-limit - w).min(limit - w);
            let beyond = (w + step).abs().gt(limit) & within(step).abs().lt(0.5);
            let near = step.abs().max(excess.abs()).lt(0.25 * epsilon.cbrt());
            let is_last = beyond | near | step.abs().lt(4.0 * epsilon);

            let is_safe = step.gt(low) & step.lt(high) & (excess.gt(floor) | !high.is_finite());
            let has_stalled = excess.abs().le(2.0 * epsilon) | (high - low).lt(4.0 * epsilon);
            let safe = select(is_safe, within(step), 0.5 * (within(low) + within(high)));
            let step = select(is_last, step, select(has_stalled, 0.0, safe)).max(-limit).min(limit);
            let [x, y] = V::moved([x, y], self.signed(step));
            [x, y, low - step, high - step, select(is_last | has_stalled, 0.0, 1.0)].map(Num::detach)
        };
        let start = [x, y, x.lit(f64::NEG_INFINITY), x.lit(f64::INFINITY), x.lit(1.0)];
        let [x, y, ..] = repeat_while(MAX_STEPS, start, |state| state[4].gt(0.0), advance);
        [x, y]
    }

    /// By the implicit function rule.
    fn with_gradients(&self, variable: &impl Variable<R>, root: Point<R>) -> Num<R> {
        root[0].with_gradient_of(|| {
            let point @ [x, y] = root.map(|x| x.max(x.min_positive()));
            let found @ (tail, is_upper, gap) = variable.tail(point);
            let inside = || {
                let Residual { excess, slope, curvature, shape_gradient } = self.residual(found);
                // The slopes at the root itself, which for large shapes differ from those at the nearest number.
                // Its distance from the centre falls with the square root of the size.
                let shape_gradient =
                    variable.concentration().at_rate(shape_gradient, self.signed(0.5 * excess / slope));
                let slope = slope - curvature * excess;
                let rate = self.signed(x * y / slope / self.target).detach();
                rate.mul_add(self.target, x * y * shape_gradient)
            };
            // So near an end, the tail is a power of the distance, and `gap` is the shape in its exponent.
            let underflowed = || {
                let goal = select(self.is_direct(is_upper), self.target, 1.0 - self.target);
                let [ln_goal, _] =
                    select(self.is_direct(is_upper), goal - 1.0, -self.target).ln_1p_parts(goal);
                let exponent = tail.hazard.with_part_of_gradient(|| select(is_upper, -gap, gap));
                let distance = vanishing_exp((x * y).ln() + (ln_goal - tail.ln) / exponent);
                select(is_upper, -distance, distance)
            };
            branch((root[0] * root[1]).ge(x.min_positive()), inside, underflowed)
        })
    }
}
