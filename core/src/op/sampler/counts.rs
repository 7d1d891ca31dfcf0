//! Multinomial draws. The classes are the leaves of a binary tree, and a binomial draw splits the count of each node
//! between its two halves. So the work does not grow with `n`, and the passes grow with the logarithm of the classes.

use super::{Body, Call, Options, Sampler, one_for_each_row, stream};
use crate::density::rows::multinomial::{ChanceTerm, GAMMA, LogitTerm, N, THETA};
use crate::density::rows::{dirichlet, dirichlet_multinomial, slack};
use crate::map_step::{ADD, MapStep};
use crate::op::call::required;
use crate::op::formula::first;
use crate::op::{Arg, Domain, Function, Op, Outputs};
use crate::real::{Num, Real, select};
use crate::sample::{Count, Random, X};
use crate::stats::{Axis, Kind, Statistic};
use crate::{Array, Layout, Memory, Result, Typed, View, error::fail, setup};

/// What a family's parameter says of its classes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Classes {
    Chances,
    Logits,
    Concentrations,
}

impl Sampler {
    /// Of the multinomial distribution. `n` is `[..]`, and `theta` and the draws are `[.., K]`.
    pub fn multinomial() -> &'static Self {
        Self::of_counts::<ChanceTerm>("multinomial", THETA, Classes::Chances)
    }

    /// The same, for chances that are the softmax of `gamma`.
    pub fn multinomial_logit() -> &'static Self {
        Self::of_counts::<LogitTerm>("multinomial_logit", GAMMA, Classes::Logits)
    }

    /// The same, for chances that each row draws from the Dirichlet distribution with `alpha`.
    pub fn dirichlet_multinomial() -> &'static Self {
        Self::of_counts::<dirichlet_multinomial::Term>(
            "dirichlet_multinomial",
            dirichlet::ALPHA,
            Classes::Concentrations,
        )
    }

    fn of_counts<Family: 'static>(name: &'static str, parameter: Arg, classes: Classes) -> &'static Self {
        Self::once::<Family>(|| Self { name, args: vec![N, parameter], body: Body::Counts(classes) })
    }
}

/// What the float type's rounding takes from `n`. A count gets its exact digits only if another comes before it.
struct Lost;

impl Function<2> for Lost {
    const NAME: &'static str = "lost_trials";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::FLOORED), N];

    fn value<R: Real>([_, n]: [Num<R>; 2]) -> Num<R> {
        n.count_sub(n.abs())
    }
}

static CHANCE: MapStep = MapStep::new("chance", |x| select(Domain::UNIT.holds(x[0], false), x[0], f64::NAN));
/// From a logit and the largest of its row.
static ODDS: MapStep = MapStep::new("odds", |x| (x[0] - x[1]).exp());

/// The two parts of the count at the root, then 1 for a bad row and else 0.
static ROOT: MapStep<[X; 3]> = MapStep::new("multinomial_root", |x| {
    let [n, lost, total, slack] = first(x);
    let valid = Domain::COUNT.holds(n, false) & (total - 1.0).abs().le(slack);
    [select(valid, n, 0.0), select(valid, lost, 0.0), select(valid, 0.0, 1.0)]
});

/// The count of a node's first half, from two uniform numbers, the node's count, and the sizes of its halves.
static SPLIT: MapStep<[X; 2]> = MapStep::new("multinomial_rng", |x| {
    let [_, _, high, low, a, b] = first(x);
    let shares =
        [(a, 0.0), (b, 1.0)].map(|(size, if_empty)| select((a + b).gt(0.0), size / (a + b), if_empty));
    let Count([high, low]) = Random(x.iter()).binomial_of(Count([high, low]), shares);
    high.exact_sum(low)
});

/// The count of either half, from those of the node and of its first half.
static HALVES: MapStep<[X; 2]> = MapStep::new("multinomial_halves", |x| {
    let [high, low, first_high, first_low, half] = first(x);
    let [rest, error] = high.exact_sum(-first_high);
    let [rest_high, rest_low] = rest.exact_sum(error + (low - first_low));
    [select(half.eq(0.0), first_high, rest_high), select(half.eq(0.0), first_low, rest_low)]
});

/// A count, or -1 in a bad row or from the integer type's limit up.
static PARTS: MapStep<[X; 2]> = MapStep::new("multinomial_parts", |x| {
    let [high, low, is_bad, limit] = first(x);
    let fits = is_bad.eq(0.0) & high.le(limit) & ((high - limit) + low).lt(0.0);
    [select(fits, high, -1.0), select(fits, low, 0.0)]
});
static IS_POSITIVE: MapStep = MapStep::new("is_positive", |x| select(x[0].gt(0.0), 1.0, 0.0));
static IS_NEGATIVE: MapStep = MapStep::new("is_negative", |x| select(x[0].lt(0.0), 1.0, 0.0));

pub(super) fn run<M: Memory>(call: &Call<'_, M>, classes: Classes) -> Result<Outputs<M>> {
    let (backend, dtype, shape) = (call.backend, call.precision(), &call.plan.shape);
    let axis = Axis { backend, index: shape.len() - 1 };
    let (len, width) = (shape[axis.index], shape[axis.index].next_power_of_two());
    let number = |value| setup::filled(backend, value, dtype, &[]);
    let halves = |level: &Array<M>| level.shape()[axis.index] / 2;
    call.check_domains()?;

    // The sizes of the nodes, from the leaves up. Empty classes fill the leaves to a power of 2.
    let places = setup::numbers(backend, axis.position_type(width)?, (0..len).map(|class| class as f64))?;
    let mut levels = vec![axis.scatter(&sizes(call, classes)?.view(), &places.view(), width, true)?];
    while let Some(level) = levels.last().filter(|level| halves(level) > 0) {
        let pairs = [0, 1].map(|half| axis.stepped(&level.view(), half, 2, halves(level)));
        let sums = ADD.run(backend, &pairs, dtype, pairs[0].shape())?;
        levels.push(sums);
    }

    let n = required(call.args, 0).with(|layout| layout.with_new_axis(layout.shape().len()));
    let (zero, total) = (number(0.0)?, levels.pop().expect("there is a root"));
    let lost = Op::function::<Lost, _>().run(
        backend,
        &[Some(zero.view()), Some(n.clone())],
        None,
        &Default::default(),
    )?;
    let lost = lost.value.expect("it was not skipped");
    let slack = number(if classes == Classes::Chances {
        slack(required(call.args, 1).dtype())
    } else {
        f64::INFINITY
    })?;
    let inputs = [n, lost.view(), total.view(), slack.view()];
    let mut counts = ROOT.run_all(backend, &inputs, dtype, &one_for_each_row(shape))?;
    let bad_rows = counts.pop().expect("it is the last of three");

    // The first two streams are those of the Dirichlet draw.
    let streams = if classes == Classes::Concentrations { [2, 3] } else { [0, 1] };
    let uniforms = call.uniforms(streams[1] + 1, &axis.resized(shape, width))?;
    let sides = setup::numbers(backend, dtype, [0.0, 1.0].into_iter())?;
    for level in levels.iter().rev() {
        let (nodes, own) = (halves(level), axis.resized(shape, halves(level)));
        let random = streams.map(|index| axis.stepped(&stream(&uniforms, index), nodes, 1, nodes));
        let sizes = [0, 1].map(|half| axis.stepped(&level.view(), half, 2, nodes));
        let inputs = [random, [counts[0].view(), counts[1].view()], sizes].concat();
        let firsts = SPLIT.run_all(backend, &inputs, dtype, &own)?;
        let lift = |layout: &Layout| layout.with_new_axis(shape.len());
        let inputs = counts.iter().chain(&firsts).map(|part| part.view().with(lift)).chain([sides.view()]);
        let both = HALVES.run_all(backend, &Vec::from_iter(inputs), dtype, &[&own[..], &[2]].concat())?;
        counts = both.into_iter().map(|part| part.reshaped(level.shape())).collect();
    }

    let limit = number(2_f64.powi(8 * call.plan.dtype.size() as i32 - 1))?;
    let leaves = [0, 1].map(|part| axis.stepped(&counts[part].view(), 0, 1, len));
    let parts = PARTS.run_all(backend, &[leaves, [bad_rows.view(), limit.view()]].concat(), dtype, shape)?;
    let any = |step: &'static MapStep, x: View<'_, M>| -> Result<bool> {
        Ok(backend.download(&step.run(backend, &[x], dtype, &[])?.view())?.view().get(0) != 0.0)
    };
    if call.options.checked && any(&IS_NEGATIVE, parts[0].view())? {
        match (any(&IS_POSITIVE, bad_rows.view())?, classes) {
            (false, _) => fail!(TooLarge, "a count is too large for {}", call.plan.dtype),
            (true, Classes::Logits) => fail!(Domain, "the largest logit of each row must be finite"),
            (true, _) => fail!(Domain, "each row of theta must sum to 1"),
        }
    }
    call.outputs(|| call.join(&parts), |_, _| unreachable!("the plan refuses gradients of counts"))
}

/// For each draw and class, a multiple of its chance. A bad row has a NaN.
fn sizes<M: Memory>(call: &Call<'_, M>, classes: Classes) -> Result<Array<M>> {
    let (backend, dtype, shape) = (call.backend, call.precision(), &call.plan.shape);
    let parameter = required(call.args, 1).broadcast_to(shape);
    match classes {
        Classes::Chances => CHANCE.run(backend, &[parameter], dtype, shape),
        Classes::Logits => {
            let largest =
                Statistic::new(Kind::Max).axes(&[-1]).keepdims(true).run(backend, &parameter)?.value;
            ODDS.run(backend, &[parameter, largest.view()], dtype, shape)
        }
        Classes::Concentrations => {
            let options = Options::default().float_type(dtype);
            let draws = Sampler::dirichlet().run_with_digits(
                backend,
                call.key,
                &[Some(parameter)],
                None,
                &options,
            )?;
            Ok(draws.value.expect("it was not skipped"))
        }
    }
}
