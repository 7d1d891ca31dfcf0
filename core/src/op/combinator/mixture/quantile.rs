//! A mixture's quantiles, by bisection among all the numbers of the type.
//!
//! That takes a fixed number of passes, so nothing waits for the device, and a gap between components does no harm.

use super::components::{Components, Gradients};
use super::ratio::{self, Ratio};
use crate::density::continuous::shared::finite;
use crate::map_step::{MapStep, X};
use crate::op::cdf::{BISECTIONS, halfway, level_arg, point, support};
use crate::op::formula::{Formula, Weights, first, scaled};
use crate::op::traits::of_parameters;
use crate::op::{Arg, ArgSet, Cdf, Kind, Level, Op, Options};
use crate::real::{branch, select};
use crate::{Array, DType, Memory, Num, Result, Typed, View, setup};

/// As [`BISECTIONS`], for the fewer bits of f32.
const BISECTIONS_IN_F32: u32 = 38;
/// A component's tail counts as at most `e^CAP` times the level, so that their sum is finite.
const CAP: f64 = 30.0;

/// From the bracket, the point within it, the excess there, and 1 for counts or else 0: the next bracket and point.
static NARROW: MapStep<[X; 3]> = MapStep::new("mixture_bisection", |x| {
    let (y, excess, reaches) = (x[2], x[3], x[3].ge(0.0));
    let (below, above) =
        (select(reaches, x[0], y), select(reaches, y, select(excess.is_nan(), excess, x[1])));
    let middle =
        select(x[4].eq(1.0), halfway(below, above, 1.0).floor(), halfway(below, above, y.min_positive()));
    [below, above, middle]
});
/// The top of a closed bracket, where the lowest numbers stand for minus infinity.
static ROOT: MapStep = MapStep::new("mixture_quantile", |x| {
    select(x[0].lt((4.0 * x[0].epsilon() - 1.0) * x[0].max_finite()), f64::NEG_INFINITY, x[0] + 0.0)
});
/// 1 where the log odds have a gradient, which they lack on an end of the support.
static HAS_SLOPE: MapStep =
    MapStep::new("mixture_has_slope", |x| select(x[0].abs().eq(f64::INFINITY), 0.0, 1.0));
/// The upstream gradient of the log odds, from that of the outcome, their slope in it, and [`HAS_SLOPE`].
static IMPLICIT: MapStep = MapStep::new("mixture_implicit", |x| {
    select(x[0].eq(0.0) | x[2].eq(0.0), 0.0, finite(-x[0] / x[1].abs()))
});

pub(super) struct Search {
    tails: [&'static Op; 2],
    /// Summed over a row, it is at least 0 where `y` reaches the level. It takes the family's arguments, then the level,
    /// the share and its log.
    excess: Formula,
    /// The gradient in the level, from that and the upstream gradient of the log odds.
    level_gradient: Op,
    is_discrete: bool,
}

impl Search {
    pub fn new<D: Cdf<N>, const N: usize>(is_upper: bool, is_log: bool) -> Self {
        let added = [level_arg(is_log), Arg::real("share"), Arg::real("ln_share")];
        let args = [&[point::<D, N>("y")], &D::ARGS[1..], &added].concat();
        let value = move |args: &[X], _| {
            excess::<D, N>(first(args), Level::new(args[N], is_upper, is_log), [args[N + 1], args[N + 2]])
        };
        let rules = |args: &[X]| of_parameters(D::rules(first(args)));
        let gradient = move |args: &[X], _| {
            let tails = Level::new(Num(args[0].0.tracked(0)), is_upper, is_log).tails;
            scaled(-args[1], Num((tails.ln_lower - tails.ln_upper).0.derivative(0)))
        };
        let inputs = [Arg::real("level"), Arg::real("factor")];
        let gradient = Formula::checked("mixture_level".into(), &inputs, gradient, |_| Vec::new());
        Self {
            tails: ratio::tails::<D, N>(),
            excess: Formula::checked(format!("{}_mixture_excess", D::NAME), &args, value, rules),
            level_gradient: Op::pointwise(Kind::Function, gradient.with_weights(Weights::None)),
            is_discrete: D::ARGS[0].is_discrete(),
        }
    }

    pub fn run<M: Memory>(
        &self,
        parts: &Components<'_, M>,
        level: &View<'_, M>,
        upstream: &View<'_, M>,
        wanted: ArgSet,
    ) -> Result<(Array<M>, Gradients<M>)> {
        let (&Components { backend, dtype, .. }, rows) = (parts, &parts.rows[..]);
        let number = |x, shape: &[usize]| setup::filled(backend, x, dtype, shape);
        let is_discrete = number(f64::from(self.is_discrete), &[])?;
        let mut state = vec![number(f64::NEG_INFINITY, &[])?, number(f64::INFINITY, &[])?, number(0.0, &[])?];
        for _ in 0..if dtype == DType::F64 { BISECTIONS } else { BISECTIONS_IN_F32 } {
            let mut args = parts.arguments(Some(state[2].view()));
            args.push(Some(level.clone()));
            args.extend([&parts.shares, &parts.ln_shares, &parts.present].map(|array| Some(array.view())));
            let outputs =
                crate::op::map::run(&self.excess, backend, &args, None, &Options::default().sum(&[-1]))?;
            let excess = outputs.value.expect("not skipped");
            let inputs: Vec<_> = state.iter().chain([&excess, &is_discrete]).map(Array::view).collect();
            state = NARROW.run_all(backend, &inputs, dtype, rows)?;
        }
        let y = ROOT.run(backend, &[state[1].view()], dtype, rows)?;
        if wanted.is_empty() {
            return Ok((y, Vec::new()));
        }
        let (factor, mut gradients) = if self.is_discrete {
            let factor = number(0.0, rows)?;
            let gradients = Ratio::new(parts, self.tails.map(Some), y.view())?
                .gradients(&factor.view(), but_point(wanted))?;
            (factor, gradients)
        } else {
            implicit_gradients(parts, self.tails, &y.view(), upstream, wanted)?
        };
        if wanted.contains(0) {
            let inputs = [level.clone(), factor.view()];
            gradients[0] =
                Some(crate::op::arrays::apply(backend, &self.level_gradient, inputs, dtype, level.shape())?);
        }
        Ok((y, gradients))
    }
}

fn but_point(wanted: ArgSet) -> ArgSet {
    wanted.iter().filter(|&index| index > 0).collect()
}

/// The gradients of outcomes `y`, `[.., 1]`, that move so as to keep their log odds; and the upstream gradient of those.
pub(in crate::op) fn implicit_gradients<M: Memory>(
    parts: &Components<'_, M>,
    tails: [&Op; 2],
    y: &View<'_, M>,
    upstream: &View<'_, M>,
    wanted: ArgSet,
) -> Result<(Array<M>, Gradients<M>)> {
    let (&Components { backend, dtype, .. }, odds) = (parts, Ratio::new(parts, tails.map(Some), y.clone())?);
    let has_slope = HAS_SLOPE.run(backend, &[odds.value.view()], dtype, &parts.rows)?;
    // This slope shares its roundings with those in the parameters, as one from the density would not.
    let slope = odds.gradients(&has_slope.view(), ArgSet::from_iter([0]))?.remove(0).expect("it is wanted");
    let factor =
        IMPLICIT.run(backend, &[upstream.clone(), slope.view(), has_slope.view()], dtype, &parts.rows)?;
    let gradients = odds.gradients(&factor.view(), but_point(wanted))?;
    Ok((factor, gradients))
}

/// A component's part of how far the mixture's cdf at `y` is past the level, relative to the smaller tail of that.
fn excess<D: Cdf<N>, const N: usize>(args: [X; N], level: Level, [share, ln_share]: [X; 2]) -> X {
    let (y, (target, is_upper)) = (args[0], level.smaller());
    let inside = || {
        let tails = support::tails::<D, N, _>(args).swapped_where(is_upper);
        let by_logs = || (ln_share + tails.ln_lower - target.ln_lower).min(CAP).exp();
        // The difference of logarithms keeps fewer digits.
        let is_plain = target.lower.ge(y.min_positive() / y.epsilon());
        let ratio = branch(is_plain, || share * tails.lower / target.lower, by_logs);
        let slack = if D::ARGS[0].is_discrete() { level.rounding() } else { y.lit(0.0) };
        share.mul_add(slack, select(is_upper, share - ratio, ratio - share))
    };
    // The support starts where that of any component does, and ends where all have.
    let end = || {
        let [low, high] = D::support(args);
        select(is_upper, select(y.ge(high), 0.0, -1.0), select(y.ge(low), 1.0, -0.5 * share))
    };
    // The last term passes on the NaN of a bad row of weights.
    branch(target.ln_lower.gt(f64::NEG_INFINITY), inside, end) + 0.0 * share
}
