//! Draws that are one formula of an element's parameters and uniform numbers.

use super::Call;
use crate::density::continuous::shared::finite;
use crate::ir::DIGITS;
use crate::op::call::required;
use crate::op::counts::Digits;
use crate::op::formula::{Formula, Inputs, Results, Variant, Weights, first, scaled};
use crate::op::programs::Programs;
use crate::op::traits::of_parameters;
use crate::op::{Arg, ArgSet, Domain, Outputs, Plan, Rule, diagnose, pointwise};
use crate::program::Traced;
use crate::real::select;
use crate::sample::{Count, Random, X};
use crate::{Array, DType, Layout, Memory, Num, Program, Result, Typed, error::fail};

/// More uniform numbers than any draw takes.
const MAX_UNIFORMS: usize = 16;

/// What a family's formula gives.
#[expect(clippy::large_enum_variant, reason = "only tracing makes one")]
pub(super) enum Draw {
    Real {
        value: X,
        support: [X; 2],
        /// The log density at the value, if the way that it was made gives a better one than the rounded value does.
        ln_density: Option<X>,
    },
    Count(Count),
}

type Method = Box<dyn Fn(&[X], &mut Random<'_>) -> Draw + Send + Sync>;

pub(super) struct Elementwise {
    /// The checks of the parameters. Its first argument is the outcome, which has no part in them.
    formula: Formula,
    pub draw: Method,
    uniforms: usize,
    pub is_discrete: bool,
    /// Where a draw is NaN though no rule is broken, for a method that has such places.
    pub cause_of_nan: Option<&'static str>,
    /// A program takes the uniform numbers in place of the formula's first input.
    programs: Programs<(Variant, Wishes)>,
}

/// A program gives any draw, the wanted gradients, and if it is checked, 1 for a draw that failed and else 0.
/// That 1 is NaN for a failure with a [known cause](Elementwise::cause_of_nan).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Wishes {
    /// The type that the draws are stored in, if they are wanted.
    draws: Option<DType>,
    wanted: ArgSet,
    checked: bool,
}

impl Elementwise {
    pub fn new<const N: usize>(
        name: &str,
        mut args: [Arg; N],
        rules: fn([X; N]) -> Vec<Rule<Traced>>,
        draw: impl Fn([X; N], &mut Random<'_>) -> Draw + Send + Sync + 'static,
    ) -> Self {
        // Counts get their exact digits only if another count comes before them.
        args[0] = Arg::data("y", Domain::FLOORED);
        let rules = move |args: &[X]| of_parameters(rules(first(args)));
        let formula = Formula::checked(format!("{name}_rng"), &args, |args, _| args[0], rules);
        let draw: Method = Box::new(move |args, random| draw(first(args), random));
        let (mut uniforms, mut is_discrete) = (0, false);
        Program::trace(name, DType::F32, N + MAX_UNIFORMS, |inputs| {
            let mut random = Random(inputs[N..].iter());
            is_discrete = matches!(draw(inputs, &mut random), Draw::Count(_));
            uniforms = MAX_UNIFORMS - random.0.len();
            Vec::new()
        });
        let formula = formula.with_weights(Weights::None);
        Self { formula, draw, uniforms, is_discrete, cause_of_nan: None, programs: Programs::default() }
    }

    pub fn run<M: Memory>(&self, call: &Call<'_, M>) -> Result<Outputs<M>> {
        let Call { backend, options, plan, .. } = *call;
        let (shape, precision) = (&plan.shape[..], call.precision());
        // Any float will do as the outcome, which no program reads.
        let outcome = call.key.with(|key| Layout::new(&[], &[], key.offset()));
        let args: Vec<_> = [Some(outcome)].into_iter().chain(call.args.iter().cloned()).collect();
        let digits = Digits::new(backend, &self.formula.args, &args, precision)?;
        let results = Results::Numbers { values: 0, wanted: ArgSet::NONE, slope: false };
        let variant = pointwise::variant(&Plan { dtype: precision, ..plan.clone() }, &args, results);
        let variant = digits.of(Variant { upstream: call.upstream.is_some(), ..variant });
        let draws = (!options.skip_value).then_some(plan.dtype);
        let wishes = Wishes { draws, wanted: options.wanted, checked: options.checked };

        let parts = draws.map_or(0, |_| 1 + usize::from(self.is_discrete));
        let total = vec![1; shape.len()];
        let at_full_rank = |own: &[usize]| [&total[own.len()..], own].concat();
        let mut shapes = vec![shape.to_vec(); parts];
        shapes.extend(options.wanted.iter().map(|index| at_full_rank(required(call.args, index).shape())));
        shapes.extend(options.checked.then(|| total.clone()));
        if shapes.is_empty() {
            return call.nothing();
        }
        let stored = if self.is_discrete { precision } else { call.float };
        let mut arrays =
            shapes.iter().map(|shape| backend.allocate(stored, shape)).collect::<Result<Vec<_>>>()?;
        let given = call.args.iter().flatten().chain(call.upstream).map(|arg| arg.broadcast_to(shape));
        let inputs: Vec<_> = given.chain(digits.views(shape)).collect();
        let program = self.program(variant, wishes);
        if inputs.is_empty() || !backend.map_random(program, call.key, &inputs, &mut arrays)? {
            let uniforms = call.uniforms(self.uniforms, shape)?;
            let offsets = (0..uniforms.len()).step_by(uniforms.len() / self.uniforms);
            let stream =
                |offset| uniforms.view().with(|whole| Layout::new(shape, &whole.strides()[1..], offset));
            backend.map(program, &Vec::from_iter(offsets.map(stream).chain(inputs)), &mut arrays)?;
        }

        if let Some(failures) = arrays.pop_if(|_| options.checked)
            && let failures = backend.download(&failures.view())?.view().get(0)
            && failures != 0.0
        {
            diagnose::check(&self.formula, backend, &args)?;
            if let Some(cause) = self.cause_of_nan.filter(|_| failures.is_nan()) {
                fail!(Domain, "the formula of a draw gives NaN, as it does {cause}");
            }
            if self.is_discrete {
                fail!(TooLarge, "a count is too large for {}", plan.dtype);
            }
            fail!(Domain, "the formula of a draw gives NaN");
        }
        let mut gradients = arrays.split_off(parts).into_iter();
        let value = || -> Result<Array<M>> {
            if self.is_discrete { call.join(&arrays) } else { Ok(arrays.remove(0)) }
        };
        call.outputs(value, |_, _| Ok(gradients.next().expect("each wanted gradient has an array")))
    }

    fn program(&self, variant: Variant, wishes: Wishes) -> &'static Program {
        self.programs.get(&(variant, wishes), || {
            let (others, digits) = (self.uniforms - 1, DIGITS.len() * variant.split.iter().count());
            let inputs = others + self.formula.args.len() + usize::from(variant.upstream) + digits;
            Program::trace(&self.formula.name, variant.dtype, inputs, |inputs| {
                self.trace(variant, wishes, inputs)
            })
            .splitting(variant.split.loaded.iter().map(|arg| others + arg).collect())
        })
    }

    fn trace(&self, variant: Variant, wishes: Wishes, inputs: &[X]) -> Vec<X> {
        let ((uniforms, rest), like) = (inputs.split_at(self.uniforms), inputs[0]);
        let Inputs { mut args, upstream, .. } =
            self.formula.inputs(variant, &[&[like.lit(0.0)], rest].concat());
        let valid = self.formula.is_valid(&args, variant.integers);
        wishes.wanted.iter().for_each(|index| args[index + 1].0 = args[index + 1].0.tracked(index));

        let (parts, stored) = (1 + usize::from(self.is_discrete), wishes.draws.unwrap_or(variant.dtype));
        let results: Vec<_> = match (self.draw)(&args, &mut Random(uniforms.iter())) {
            Draw::Count(Count(parts)) => parts.into(),
            Draw::Real { value, support, .. } => {
                // A draw that has overflowed stays at the largest number, whatever the parameters do.
                let overflows = value.abs().eq(f64::INFINITY);
                let slope = |index| select(overflows, 0.0, finite(Num(value.0.derivative(index))));
                let value = inside(value.detach(), support.map(Num::detach), stored);
                [value].into_iter().chain(wishes.wanted.iter().map(slope)).collect()
            }
        };
        // Loops are capped, so bad parameters do no harm. With no branch around it, a cheap draw works on arrays in place.
        let mut results: Vec<_> = results.into_iter().map(|result| select(valid, result, f64::NAN)).collect();

        let mut succeeds = !results[0].is_nan();
        let fault = select(succeeds, 1.0, if self.cause_of_nan.is_some() { f64::NAN } else { 1.0 });
        if let (true, [high, low]) = (self.is_discrete, &mut results[..]) {
            let limit = 2_f64.powi(8 * stored.size() as i32 - 1);
            succeeds = high.lt(limit) & ((*high - limit) + *low).lt(0.0);
            (*high, *low) = (select(succeeds, *high, -1.0), select(succeeds, *low, 0.0));
        }
        let (draw, slopes) = results.split_at(parts);
        let draw = draw.iter().copied().filter(|_| wishes.draws.is_some());
        let failure = wishes.checked.then(|| select(succeeds, 0.0, fault));
        draw.chain(slopes.iter().map(|&slope| scaled(upstream, slope))).chain(failure).collect()
    }
}

/// The nearest number to `value` that is finite, and strictly between the ends even once it is `stored` in that type.
pub(super) fn inside(value: X, [low, high]: [X; 2], stored: DType) -> X {
    let (epsilon, least, most) = match stored {
        DType::F16 => (half::f16::EPSILON.into(), half::f16::MIN_POSITIVE.into(), half::f16::MAX.into()),
        DType::BF16 => (half::bf16::EPSILON.into(), half::bf16::MIN_POSITIVE.into(), half::bf16::MAX.into()),
        _ => (value.epsilon(), value.min_positive(), value.max_finite()),
    };
    // A step of 5/8 epsilon rounds to the next number.
    let above = |end: X| select(end.is_finite(), end + (end.abs() * (0.625 * epsilon)).max(least), -most);
    value.max(above(low)).min(-above(-high))
}
