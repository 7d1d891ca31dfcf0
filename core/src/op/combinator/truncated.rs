//! A family restricted to an interval.

use std::marker::PhantomData;

use super::arguments::{Arity, Text, Total, joined, split};
use super::neighbours::relative_masses;
use crate::op::cdf::ln_interval;
use crate::op::cdf::support::{self, at};
use crate::op::formula::X;
use crate::op::{Arg, Cdf, Density, Domain, Level, Quantile, Rule};
use crate::real::{Num, Real, branch, repeat_while, select};
use crate::sample::{Sample, Sampler};
use crate::special::{Tails, log1p_exp, logaddexp};

/// Above this log mass, a count holds so much of the interval that the difference of the two logs cancels.
const DOMINATES: f64 = -0.25;
/// A result is corrected where it magnifies the rounding of the base family's by more than this.
const MAGNIFICATION: f64 = 4.0;

/// The family `D`, which has `N` arguments, given that `low <= Y <= high`. These two follow its parameters.
///
/// A bound may be infinite. Those of a count are included, so a `low` of 1 removes the zeros.
#[derive(Clone, Copy, Debug)]
pub struct Truncated<D, const N: usize>(PhantomData<D>);

impl<D: Cdf<N>, const N: usize> Truncated<D, N> {
    const JOINED_NAME: &'static Text = &Text::new(&["truncated_", D::NAME]);
    const CAUSES: &'static Text = &Text::new(&["where the bounds hold no probability, or ", D::CAUSE_OF_NAN]);
    const IS_DISCRETE: bool = D::ARGS[0].is_discrete();

    const fn bound(name: &'static str) -> Arg {
        if Self::IS_DISCRETE {
            Arg::data(name, Domain::FLOORED)
        } else {
            Arg::parameter(name, Domain::NOT_NAN)
        }
    }

    /// The arguments of `D`, and the bounds, which for a count are whole.
    fn parts<R: Real>(args: &[Num<R>]) -> ([Num<R>; N], [Num<R>; 2]) {
        let (base, [low, high]) = split(args);
        (base, if Self::IS_DISCRETE { [-(-low).floor(), high.floor()] } else { [low, high] })
    }

    /// The end of an interval that leaves it out, and so starts at `low`.
    fn before<R: Real>(low: Num<R>) -> Num<R> {
        if Self::IS_DISCRETE { low - 1.0 } else { low }
    }

    /// Under `D`, the log probabilities from `low` up to `below`, and from past `above` up to `high`.
    fn ln_sides<R: Real>(args: &[Num<R>], [below, above]: [Num<R>; 2]) -> [Num<R>; 2] {
        let (base, [low, high]) = Self::parts(args);
        // With a loop, the program holds the method only once.
        let next = |[round, _, last]: [Num<R>; 3]| {
            let ends = [[Self::before(low), above], [below, high]].map(|[a, b]| select(round.eq(0.0), a, b));
            [round + 1.0, last, ln_interval::<D, N, R>(ends, base)]
        };
        let [_, first, second] = repeat_while(2, [low.lit(0.0); 3], |[round, ..]| round.lt(2.0), next);
        [first, second]
    }

    /// The masses below a count and above it, over its own.
    fn neighbours<R: Real>(args: &[Num<R>]) -> Option<[Num<R>; 2]> {
        relative_masses::<D, N, R>(Self::parts(args).0, Self::ends(args))
    }

    /// The lowest and the highest outcome.
    fn ends<R: Real>(args: &[Num<R>]) -> [Num<R>; 2] {
        let (base, [low, high]) = Self::parts(args);
        let [least, most] = D::support(base);
        [low.max(least), high.min(most)]
    }

    /// The quantile of `D` at the level that this one comes to; its smaller tail there over its density; and the share
    /// by which that tail differs at the nearer bound.
    ///
    /// With the cdf `F` of `D`, that level is `(1 - p) F(low) + p F(high)`, and likewise for the upper tail. Nothing cancels.
    fn base_quantile(args: &[X], level: Level) -> [X; 3]
    where
        D: Quantile<N>,
    {
        let ((base, bounds), weights) = (Self::parts(args), level.tails);
        let [a, b] = bounds.map(|bound| support::tails::<D, N, _>(at(bound, base)));
        let is_upper = weights.upper.mul_add(a.lower, weights.lower * b.lower).gt(0.5);
        let [a, b] = [a, b].map(|tails| tails.swapped_where(is_upper));
        let tail = weights.upper.mul_add(a.lower, weights.lower * b.lower);
        let ln_tail = logaddexp(weights.ln_upper + a.ln_lower, weights.ln_lower + b.ln_lower);
        let ln_tail = select(tail.is_positive_normal(), tail.ln(), ln_tail).with_gradient_of(|| ln_tail);
        let y = D::quantile(base, Level::of_tails(Tails::from_lower(tail, ln_tail).swapped_where(is_upper)));

        let reach = (ln_tail - D::log_density(at(y, base))).exp();
        let share = (select(level.smaller().1, b.ln_lower, a.ln_lower) - ln_tail).exp_m1().abs();
        [y, reach.detach(), share.detach()]
    }

    /// One step of Newton's method for the log of the smaller tail, in the log of the distance to its bound.
    ///
    /// The `start` is off by about `noise`, over which the density is nearly constant. So one step is enough.
    fn corrected(args: &[X], level: Level, start: X, noise: X) -> X {
        let ((base, [low, high]), (target, is_upper)) = (Self::parts(args), level.smaller());
        let (bound, inwards) = (select(is_upper, high, low), select(is_upper, -1.0, 1.0));
        let (distance, width) = ((inwards * (start - bound)).max(noise), high - low);
        let y = inwards.mul_add(select(distance.lt(width), distance, 0.5 * width).detach(), bound);
        let offset = (y - bound).detach();

        let [first, second] = Self::ln_sides(args, [y; 2]);
        let (near, far) = (select(is_upper, second, first), select(is_upper, first, second));
        let ln_density = D::log_density(at(y, base));
        let ln_power = near - ln_density - offset.abs().ln();
        // A long step would magnify the rounding of a power that is 1.
        let error_bound = (4.0 * y.epsilon()) * (1.0 + near.abs() + ln_density.abs());
        let power = select(ln_power.abs().lt(error_bound), 1.0, ln_power.exp()).detach();
        let ln_ratio = target.ln_lower + log1p_exp(far - near);
        // A small level has more digits than its logarithm.
        let plain = target.lower * (1.0 + (far - near).exp());
        let is_plain = power.eq(1.0) & target.lower.is_positive_normal() & plain.is_positive_normal();
        let factor = (power * ln_ratio).exp();
        offset.mul_add(select(is_plain, plain, factor).with_gradient_of(|| factor), bound)
    }
}

impl<D: Cdf<N>, const N: usize, const K: usize> Density<K> for Truncated<D, N>
where
    Arity<N, 2>: Total<K>,
{
    const NAME: &'static str = Self::JOINED_NAME.as_str();
    const ARGS: [Arg; K] = joined(&D::ARGS, &[Self::bound("low"), Self::bound("high")]);
    const HAS_CURVATURE: bool = false;
    const CAUSE_OF_NAN: &'static str = Self::CAUSES.as_str();

    fn log_density<R: Real>(args: [Num<R>; K]) -> Num<R> {
        let (base, [low, high]) = Self::parts(&args);
        let (y, own) = (base[0], D::log_density(base));
        let ln = own - ln_interval::<D, N, R>([Self::before(low), high], base);
        if !Self::IS_DISCRETE {
            return ln;
        }
        let against_others = || {
            let [below, above] = Self::ln_sides(&args, [y - 1.0, y]);
            -log1p_exp(logaddexp(below, above) - own)
        };
        let by_logs = || branch(!ln.gt(DOMINATES), || ln, against_others);
        let by_ratios = || {
            let Some([below, above]) = Self::neighbours(&args) else { return by_logs() };
            branch((below + above).is_finite(), || 0.0 - (below + above).ln_1p(), by_logs)
        };
        branch(!(ln.gt(DOMINATES) | own.lt(MAGNIFICATION * ln)), || ln, by_ratios)
    }

    fn rules<R: Real>(args: [Num<R>; K]) -> Vec<Rule<R>> {
        let (base, [low, high]) = Self::parts(&args);
        let ([least, most], y) = (D::support(base), base[0]);
        let precedes = |a: Num<R>, b| if Self::IS_DISCRETE { a.le(b) & a.lt(f64::INFINITY) } else { a.lt(b) };
        let texts = if Self::IS_DISCRETE {
            ["at least low", "at most the highest outcome", "at least the lowest outcome"]
        } else {
            ["above low", "below the end of the support", "above the start of the support"]
        };
        let own = [
            Rule::new(N, texts[1], precedes(low, most)),
            Rule::new(N + 1, texts[2], precedes(least, high)),
            Rule::new(N + 1, texts[0], precedes(low, high)),
            Rule::new(0, "from low to high", low.le(y) & y.le(high)),
        ];
        D::rules(base).into_iter().chain(own).collect()
    }
}

impl<D: Cdf<N>, const N: usize, const K: usize> Cdf<K> for Truncated<D, N>
where
    Arity<N, 2>: Total<K>,
{
    fn tails<R: Real>(args: [Num<R>; K]) -> Tails<R> {
        let [below, above] = Self::ln_sides(&args, [args[0]; 2]);
        let by_logs = || Tails::from_log_odds(below - above);
        let by_ratios = || {
            let Some([below, above]) = Self::neighbours(&args) else { return by_logs() };
            let is_upper = above.lt(1.0 + below);
            let smaller = select(is_upper, above, 1.0 + below) / (1.0 + (below + above));
            let tails = || Tails::from_lower(smaller, smaller.ln()).swapped_where(is_upper);
            Tails::branch(smaller.is_positive_normal(), tails, by_logs)
        };
        if !Self::IS_DISCRETE {
            return by_logs();
        }
        // A logarithm's rounding grows with its size, and is a relative error of the odds.
        Tails::branch(!below.min(above).lt(-MAGNIFICATION), by_logs, by_ratios)
    }

    fn support<R: Real>(args: [Num<R>; K]) -> [Num<R>; 2] {
        Self::ends(&args)
    }

    fn kink<R: Real>(args: [Num<R>; K]) -> Option<Num<R>> {
        D::kink(Self::parts(&args).0)
    }

    fn boundary_layer<R: Real>(args: [Num<R>; K]) -> Option<Num<R>> {
        D::boundary_layer(Self::parts(&args).0)
    }
}

impl<D: Quantile<N>, const N: usize, const K: usize> Quantile<K> for Truncated<D, N>
where
    Arity<N, 2>: Total<K>,
{
    fn quantile(args: [X; K], level: Level) -> X {
        if Self::IS_DISCRETE {
            let base = Self::parts(&args).0;
            return level.search_near::<Self, K>(args, [D::mean(base), D::variance(base)]);
        }
        let [y, reach, share] = Self::base_quantile(&args, level);
        // Near a bound that is itself near 0, the type has digits that the base family's tail lacks.
        let is_coarse = (y.abs() / reach + share).lt(1.0 / MAGNIFICATION);
        let corrected = || {
            let better = Self::corrected(&args, level, y, reach * y.epsilon());
            select(better.is_finite(), better, y)
        };
        let (y, [low, high]) = (branch(!is_coarse, || y, corrected), Self::support(args));
        y.max(low).min(high).with_gradient_of(|| y)
    }
}

impl<D: Quantile<N> + Sample<N>, const N: usize, const K: usize> Sample<K> for Truncated<D, N>
where
    Arity<N, 2>: Total<K>,
{
    type Outcome = D::Outcome;

    fn sampler() -> &'static Sampler {
        Sampler::by_inversion::<Self, K>()
    }
}
