//! A formula with its type erased, and the programs that wrap it in checks, weights and gradients.

use super::arg::{DomainKey, with_outcome};
use super::curvature::Curvature;
use super::programs::Programs;
use super::{Arg, ArgSet, Density, Function, Op, Rule};
use crate::ir::DIGITS;
use crate::program::Traced;
use crate::real::{Mask, branch, select};
use crate::{DType, Interner, Num, Program};

pub(super) type X = Num<Traced>;
type Value = Box<dyn Fn(&[X], Option<ArgSet>) -> X + Send + Sync>;
type Rules = Box<dyn Fn(&[X]) -> Vec<Rule<Traced>> + Send + Sync>;

pub(super) const LOOP_CAP: &str = "where a loop reaches its cap";

pub(super) struct Formula {
    pub name: String,
    pub args: Vec<Arg>,
    /// See [`Op::base_density`].
    pub base_density: Option<fn() -> &'static Op>,
    /// Whether the derivatives of its gradients are its second derivatives.
    pub has_curvature: bool,
    /// Where it gives NaN though no rule is broken, as an error words it.
    pub cause_of_nan: &'static str,
    /// Given the arguments, and the parameters under `propto`.
    value: Value,
    /// `None` for a function, which has no checks.
    rules: Option<Rules>,
    weights: Weights,
    programs: Programs<Variant>,
}

/// What the weights, which are the last argument, do to the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Weights {
    /// There is no such argument.
    None,
    /// They multiply it.
    Factor,
    /// The formula raises it to their power, if they are among the arguments that it gets.
    Power,
}

/// Everything that changes the program. Its inputs are the given arguments, then any upstream gradient, then any
/// tangents, then the digits of any split counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub dtype: DType,
    pub given: ArgSet,
    pub integers: ArgSet,
    pub upstream: bool,
    pub split: SplitArgs,
    pub propto: Option<ArgSet>,
    pub results: Results,
}

/// The arguments whose digits a program takes, after all its other inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct SplitArgs {
    pub stored: ArgSet,
    pub loaded: ArgSet,
}

impl SplitArgs {
    /// In the order of their digits.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        self.stored.iter().chain(self.loaded.iter())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Results {
    /// The value `values` times, the `wanted` gradients, then with `slope` the first argument's gradient.
    Numbers { values: usize, wanted: ArgSet, slope: bool },
    /// The value `values` times, then derivatives in the `wanted` arguments.
    Second { values: usize, wanted: ArgSet, curvature: Curvature },
    /// 1 where the rule at this position in [`Formula::rule_list`] is broken, else 0.
    Breaks(usize),
    /// 1 where the value is NaN, else 0.
    Undefined,
}

impl Results {
    /// The arguments that the program takes a tangent for.
    fn tangents(self) -> ArgSet {
        if let Self::Second { curvature: Curvature::Along(moved), .. } = self { moved } else { ArgSet::NONE }
    }
}

/// A program's inputs by what they are, with defaults for those that it lacks.
pub(super) struct Inputs {
    pub args: Vec<X>,
    pub weight: X,
    pub upstream: X,
    pub tangents: Vec<X>,
}

pub(super) fn first<const N: usize>(args: &[X]) -> [X; N] {
    std::array::from_fn(|index| args[index])
}

pub(super) fn suffix(outcome: &Arg) -> &'static str {
    if outcome.is_discrete() { "lpmf" } else { "lpdf" }
}

pub(super) fn log_density<D: Density<N>, const N: usize>(args: [X; N], propto: Option<[bool; N]>) -> X {
    match propto {
        None => D::log_density(args),
        Some(parameters) if parameters.contains(&true) => D::propto(args, parameters),
        Some(_) => args[0].lit(0.0),
    }
}

impl Formula {
    pub fn function<F: Function<N>, const N: usize>() -> Self {
        const { assert!(N > 0, "a function needs an argument") };
        let value: Value = Box::new(|args, _| F::value(first(args)));
        let (name, args) = (F::NAME.into(), F::ARGS.into());
        Self {
            name,
            args,
            base_density: None,
            has_curvature: F::HAS_CURVATURE,
            cause_of_nan: LOOP_CAP,
            value,
            rules: None,
            weights: Weights::None,
            programs: Programs::default(),
        }
    }

    pub fn density<D: Density<N>, const N: usize>() -> Self {
        Self::checked(
            format!("{}_{}", D::NAME, suffix(&D::ARGS[0])),
            &with_outcome(D::ARGS),
            |args, propto| log_density::<D, N>(first(args), propto.map(ArgSet::flags)),
            |args| D::rules(first(args)),
        )
        .with_limits_of::<D, N>()
    }

    /// A formula whose arguments are checked, and which takes weights after them.
    pub fn checked(
        name: String,
        args: &[Arg],
        value: impl Fn(&[X], Option<ArgSet>) -> X + Send + Sync + 'static,
        rules: impl Fn(&[X]) -> Vec<Rule<Traced>> + Send + Sync + 'static,
    ) -> Self {
        let args = [args, &[Arg::WEIGHTS]].concat();
        let (value, rules): (Value, Rules) = (Box::new(value), Box::new(rules));
        Self {
            name,
            args,
            base_density: None,
            has_curvature: true,
            cause_of_nan: LOOP_CAP,
            value,
            rules: Some(rules),
            weights: Weights::Factor,
            programs: Programs::default(),
        }
    }

    /// A [`checked`](Self::checked) formula whose weights do something else.
    pub fn with_weights(mut self, weights: Weights) -> Self {
        if weights == Weights::None {
            self.args.pop();
        }
        Self { weights, ..self }
    }

    /// The same formula, with no second derivatives.
    pub fn without_curvature(self) -> Self {
        Self { has_curvature: false, ..self }
    }

    /// The same formula, known to be made from the density `D`.
    pub fn based_on<D: Density<N>, const N: usize>(self) -> Self {
        Self { base_density: Some(Op::density::<D, N>), ..self.with_limits_of::<D, N>() }
    }

    /// The same formula, with what `D` says of its second derivatives and its NaNs.
    fn with_limits_of<D: Density<N>, const N: usize>(self) -> Self {
        let cause_of_nan = if self.cause_of_nan == LOOP_CAP { D::CAUSE_OF_NAN } else { self.cause_of_nan };
        Self { has_curvature: self.has_curvature && D::HAS_CURVATURE, cause_of_nan, ..self }
    }

    /// A formula that only checks one argument, where its weights are not 0.
    pub fn domain_of(arg: Arg) -> &'static Self {
        static KNOWN: Interner<(&str, DomainKey), Formula> = Interner::new();
        KNOWN.get(&(arg.name(), arg.domain().key()), || {
            Self::checked(arg.name().into(), &[arg], |args, _| args[0], |_| Vec::new())
        })
    }

    pub fn has_checks(&self) -> bool {
        self.rules.is_some()
    }

    pub fn is_weight(&self, index: usize) -> bool {
        self.weights != Weights::None && index == self.args.len() - 1
    }

    pub fn program(&self, variant: Variant) -> &'static Program {
        self.programs.get(&variant, || {
            let digits = DIGITS.len() * variant.split.iter().count();
            let arrays = variant.given.iter().chain(variant.results.tangents().iter()).count();
            let inputs = arrays + usize::from(variant.upstream) + digits;
            let loaded =
                variant.given.iter().enumerate().filter(|&(_, arg)| variant.split.loaded.contains(arg));
            Program::trace(&self.name, variant.dtype, inputs, |inputs| self.trace(variant, inputs))
                .splitting(loaded.map(|(input, _)| input).collect())
        })
    }

    /// The argument and the text of every rule, in the order in which they are reported.
    pub fn rule_list(&self) -> Vec<(usize, &'static str)> {
        let mut list = Vec::new();
        Program::trace(&self.name, DType::F64, self.args.len(), |args| {
            list = self.all_rules(args, ArgSet::NONE).iter().map(|rule| (rule.arg, rule.text)).collect();
            Vec::new()
        });
        list
    }

    fn all_rules(&self, args: &[X], integers: ArgSet) -> Vec<Rule<Traced>> {
        let domains = self.args.iter().zip(args).enumerate().map(|(index, (arg, &x))| {
            Rule::new(index, arg.domain().text(), arg.domain().holds(x, integers.contains(index)))
        });
        domains.chain(self.rules.iter().flat_map(|rules| rules(args))).collect()
    }

    pub fn is_valid(&self, args: &[X], integers: ArgSet) -> Mask<Traced> {
        let holds = self.all_rules(args, integers).into_iter().map(|rule| rule.holds);
        holds.reduce(|a, b| a & b).expect("there is an argument")
    }

    pub fn inputs(&self, variant: Variant, inputs: &[X]) -> Inputs {
        let (like, mut rest) = (inputs[0], inputs.iter().copied());
        let mut next =
            |given: bool, default| if given { rest.next().expect("counted") } else { like.lit(default) };
        let mut args: Vec<_> =
            (0..self.args.len()).map(|i| next(variant.given.contains(i), self.args[i].default())).collect();
        let upstream = next(variant.upstream, 1.0);
        let tangents = variant.results.tangents().iter().map(|_| next(true, 0.0)).collect();
        for index in variant.split.iter() {
            args[index].0 = args[index].0.with_digits(DIGITS.map(|_| next(true, 0.0).0));
        }
        let last = args.len() - 1;
        let weight = if self.is_weight(last) { args[last] } else { like.lit(1.0) };
        Inputs { args, weight, upstream, tangents }
    }

    /// The value before weights multiply it, for arguments that pass all checks.
    pub fn unweighted(&self, variant: Variant, args: &[X]) -> X {
        let last = args.len() - 1;
        let lacks_power = self.weights == Weights::Power && !variant.given.contains(last);
        // No term is constant in its weight.
        let propto = variant.propto.filter(|parameters| !(self.is_weight(last) && parameters.contains(last)));
        (self.value)(if lacks_power { &args[..last] } else { args }, propto)
    }

    fn trace(&self, variant: Variant, inputs: &[X]) -> Vec<X> {
        let Inputs { mut args, weight, upstream, .. } = self.inputs(variant, inputs);
        let (like, is_weight) = (inputs[0], |index| self.is_weight(index));
        let masked = weight.eq(0.0);

        let (values, wanted, slope) = match variant.results {
            Results::Numbers { values, wanted, slope } => (values, wanted, slope),
            Results::Second { values, wanted, curvature } => {
                return self.trace_second(variant, inputs, (values, wanted, curvature));
            }
            Results::Breaks(rule) => {
                return vec![select(masked | self.all_rules(&args, variant.integers)[rule].holds, 0.0, 1.0)];
            }
            Results::Undefined => {
                let results = Results::Numbers { values: 1, wanted: ArgSet::NONE, slope: false };
                return vec![select(
                    self.trace(Variant { results, ..variant }, inputs)[0].is_nan(),
                    1.0,
                    0.0,
                )];
            }
        };
        let valid = self.is_valid(&args, variant.integers);
        let gradients: Vec<_> = wanted.iter().chain(slope.then_some(0)).collect();
        gradients.iter().for_each(|&index| args[index].0 = args[index].0.tracked(index));
        let is_power = self.weights == Weights::Power;

        let compute = || {
            let value = self.unweighted(variant, &args);
            let partial = |&index: &usize| {
                if is_weight(index) {
                    let partial = if is_power { Num(value.0.derivative(index)) } else { value.detach() };
                    return weight_partial(weight, partial);
                }
                let partial = Num(value.0.derivative(index));
                // A function reports its own domain, by NaN.
                if self.has_checks() { partial } else { select(value.is_nan(), f64::NAN, partial) }
            };
            [value.detach()].into_iter().chain(gradients.iter().map(partial)).collect::<Vec<_>>()
        };
        let results =
            branch(valid, compute, || vec![zero_where(masked, like.lit(f64::NAN)); 1 + gradients.len()]);
        let (value, weight) = if is_power {
            (select(masked, 1.0, results[0]), select(masked, 0.0, 1.0))
        } else {
            (scaled(weight, results[0]), weight)
        };
        let factor = |index| if is_weight(index) { upstream } else { scaled(weight, upstream) };
        let gradients =
            gradients.iter().zip(&results[1..]).map(|(&index, &partial)| scaled(factor(index), partial));
        std::iter::repeat_n(value, values).chain(gradients).collect()
    }
}

pub(super) fn zero_where(mask: Mask<Traced>, x: X) -> X {
    select(mask, 0.0, x)
}

/// A product that is exactly 0 where the factor is.
pub(super) fn scaled(factor: X, x: X) -> X {
    zero_where(factor.eq(0.0), factor * x)
}

/// A masked element may hold anything, so its weight's gradient is 0 unless it is finite.
pub(super) fn weight_partial(weight: X, partial: X) -> X {
    zero_where(weight.eq(0.0) & !partial.is_finite(), partial)
}
