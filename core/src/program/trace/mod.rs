//! The [`Real`] that records a formula and, in forward mode, its derivatives.

mod count;
mod second;

use std::array::from_fn;

pub(crate) use second::expand;

use super::ir::{Block, Operand, Primitive, Step};
use super::record::{self, emit, fresh, number, scope};
use crate::op::MAX_ARGS;
use crate::real::{Num, Real, Values, linear_form};

/// The slots of a value's tangents: one for the variable of [`derivative_of`], then one for each argument of the op.
const LOCAL: usize = 0;
const FIRST_ARG: usize = 1;
const SLOTS: usize = FIRST_ARG + MAX_ARGS;

/// A recorded value, with its derivative in each argument that it depends on.
#[derive(Clone, Copy, Debug)]
pub struct Traced {
    value: Operand,
    tangents: [Option<Operand>; SLOTS],
    /// Of a count that may have been rounded. Only `floor`, `select` and `detach` pass it on.
    exact: Option<count::Parts>,
}

/// A value as `None`, or its tangent in a slot: one of the numbers that a branch or loop passes on.
type Part = Option<usize>;

impl Traced {
    pub(super) fn constant(value: Operand) -> Self {
        Self { value, tangents: [None; SLOTS], exact: None }
    }

    pub(super) fn value(self) -> Operand {
        self.value
    }

    /// Marks this value as the argument at `index`, to be differentiated in.
    pub(crate) fn tracked(mut self, index: usize) -> Self {
        self.tangents[FIRST_ARG + index] = Some(number(1.0));
        self
    }

    /// The derivative in the argument at `index`.
    pub(crate) fn derivative(self, index: usize) -> Self {
        Self::constant(self.part(Some(FIRST_ARG + index)))
    }

    /// This value with these partials in these arguments.
    fn having(self, arguments: &[Self], partials: &[Self]) -> Self {
        let pairs = arguments.iter().zip(partials);
        let tangents = linear_form(self, arguments, partials).tangents;
        Self { tangents, ..self }.stated(pairs.map(|(argument, partial)| [argument.value, partial.value]))
    }

    fn is_constant(self) -> bool {
        self.tangents.iter().all(Option::is_none)
    }

    fn part(self, part: Part) -> Operand {
        part.map_or(self.value, |index| self.tangents[index].unwrap_or(number(0.0)))
    }

    fn set(&mut self, part: Part, operand: Operand) {
        match part {
            None => self.value = operand,
            Some(index) => self.tangents[index] = Some(operand),
        }
    }

    /// The parts that are not identically zero in one list or the other, with their places in the lists.
    fn parts(a: &[Num<Self>], b: &[Num<Self>]) -> Vec<(usize, Part)> {
        let of_item = |item: usize| {
            let live =
                move |&index: &usize| a[item].0.tangents[index].or(b[item].0.tangents[index]).is_some();
            [None].into_iter().chain((0..SLOTS).filter(live).map(Some)).map(move |part| (item, part))
        };
        (0..a.len()).flat_map(of_item).collect()
    }
}

/// `[f(x), f'(x)]`, with `x` as a variable of its own.
///
/// The values keep their gradients in whatever else `f` uses, and the derivatives have none. Calls do not nest.
pub(crate) fn derivative_of<V: Values<Traced>>(x: Num<Traced>, f: impl FnOnce(Num<Traced>) -> V) -> [V; 2] {
    let mut variable = x.detach();
    variable.0.tangents[LOCAL] = Some(number(1.0));
    let mut values = record::with_local_variable(|| f(variable));
    let mut derivatives = values.clone();
    for (value, derivative) in values.items().iter_mut().zip(derivatives.items()) {
        derivative.0 = Traced::constant(value.0.tangents[LOCAL].take().unwrap_or(number(0.0)));
    }
    [values, derivatives]
}

fn plain(x: Traced) -> Num<Traced> {
    Num(Traced::constant(x.value))
}

fn apply<const N: usize>(primitive: Primitive, args: [Traced; N]) -> [Traced; 2] {
    emit(primitive, &args.map(|arg| arg.value)).map(Traced::constant)
}

fn one<const N: usize>(primitive: Primitive, args: [Operand; N]) -> Operand {
    emit(primitive, &args)[0]
}

/// Gives `result` the tangents that follow from its partials in `args`.
fn chain<const N: usize>(
    result: Traced,
    args: [Traced; N],
    partials: impl FnOnce([Num<Traced>; N], Num<Traced>) -> [Num<Traced>; N],
) -> Traced {
    if args.iter().all(|arg| arg.is_constant()) {
        return result;
    }
    let partials = partials(args.map(plain), plain(result));
    let terms = args.into_iter().zip(partials.map(|partial| partial.0.value));
    Traced { tangents: from_fn(|slot| chain_slot(slot, terms.clone())), ..result }
}

/// The sum of each argument's tangent in one slot times its partial, unless none has a tangent there.
fn chain_slot(slot: usize, terms: impl Iterator<Item = (Traced, Operand)>) -> Option<Operand> {
    let terms = terms.filter_map(|(arg, partial)| Some((arg.tangents[slot]?, partial)));
    terms.fold(None, |sum, (tangent, partial)| {
        Some(match sum {
            None => one(Primitive::Mul, [partial, tangent]),
            Some(sum) => one(Primitive::MulAdd, [partial, tangent, sum]),
        })
    })
}

/// Gives `result` the tangents of `then` where the mask holds, else those of `otherwise`.
fn pick(mut result: Traced, mask: impl Fn() -> Operand, then: Traced, otherwise: Traced) -> Traced {
    for (_, part) in Traced::parts(&[Num(then)], &[Num(otherwise)]).into_iter().skip(1) {
        result.set(part, one(Primitive::Select, [mask(), then.part(part), otherwise.part(part)]));
    }
    result
}

/// Methods that record one primitive, each with its partials given the arguments and the result.
macro_rules! smooth {
    ($($method:ident $primitive:ident |$($arg:ident),*; $result:pat_param| $partials:expr;)*) => {$(
        #[allow(unused_variables)]
        #[inline(never)]
        fn $method($($arg: Self),*) -> Self {
            chain(apply(Primitive::$primitive, [$($arg),*])[0], [$($arg),*], |[$($arg),*], $result| $partials)
        }
    )*};
}

/// Methods that record one primitive and have no derivative.
macro_rules! flat {
    ($($method:ident $primitive:ident ($($arg:ident),*): $from:ty => $to:ty, $get:expr, $make:expr;)*) => {$(
        #[inline(never)]
        fn $method($($arg: $from),*) -> $to {
            $make(one(Primitive::$primitive, [$($get($arg)),*]))
        }
    )*};
}

fn sign(x: Num<Traced>) -> Num<Traced> {
    crate::real::select(x.lt(0.0), -1.0, 1.0)
}

// Tracing happens once, so inlining these into every formula would only slow the build down.
impl Real for Traced {
    type Mask = Operand;

    #[inline(never)]
    fn is_f64(_: Self) -> bool {
        record::is_f64()
    }

    #[inline(never)]
    fn lit(_: Self, value: f64) -> Self {
        Self::constant(number(value))
    }

    smooth! {
        add Add |a, b; _| [a.lit(1.0), a.lit(1.0)];
        sub Sub |a, b; _| [a.lit(1.0), a.lit(-1.0)];
        mul Mul |a, b; _| [b, a];
        div Div |a, b; quotient| [1.0 / b, -(quotient / b)];
        mul_add MulAdd |a, b, c; _| [b, a, a.lit(1.0)];
        neg Neg |x; _| [x.lit(-1.0)];
        abs Abs |x; _| [sign(x)];
        sqrt Sqrt |x; root| [0.5 / root];
        ln Ln |x; _| [1.0 / x];
        ln_1p Ln1p |x; _| [1.0 / (x + 1.0)];
        exp Exp |x; value| [value];
        exp_m1 ExpM1 |x; _| [x.exp()];
    }

    flat! {
        round Round (x): Self => Self, Self::value, Self::constant;
        pow2 Pow2 (k): Self => Self, Self::value, Self::constant;
        lt Lt (a, b): Self => Operand, Self::value, Operand::from;
        le Le (a, b): Self => Operand, Self::value, Operand::from;
        eq Eq (a, b): Self => Operand, Self::value, Operand::from;
        is_nan IsNan (x): Self => Operand, Self::value, Operand::from;
        and And (a, b): Operand => Operand, Operand::from, Operand::from;
        or Or (a, b): Operand => Operand, Operand::from, Operand::from;
        not Not (mask): Operand => Operand, Operand::from, Operand::from;
    }

    #[inline(never)]
    fn floor(x: Self) -> Self {
        Self { exact: x.exact, ..Self::constant(one(Primitive::Floor, [x.value])) }
    }

    fn exact_product(a: Self, b: Self) -> [Self; 2] {
        let [product, error] = apply(Primitive::ExactProduct, [a, b]);
        [chain(product, [a, b], |[a, b], _| [b, a]), error]
    }

    fn copysign(x: Self, from: Self) -> Self {
        chain(apply(Primitive::CopySign, [x, from])[0], [x], |[x], _| {
            [sign(x) * x.lit(1.0).copysign(plain(from))]
        })
    }

    fn split(x: Self) -> [Self; 2] {
        let [mantissa, exponent] = apply(Primitive::Split, [x]);
        [chain(mantissa, [x], |[x], mantissa| [mantissa / x]), exponent]
    }

    fn polynomial(x: Self, coefficients: &[f64]) -> Self {
        if coefficients.len() < 2 {
            return Self::lit(x, coefficients.first().copied().unwrap_or(0.0));
        }
        let bits = coefficients.iter().map(|coefficient| coefficient.to_bits()).collect();
        chain(apply(Primitive::Polynomial(bits), [x])[0], [x], |[x], _| {
            let slopes = coefficients.iter().enumerate().skip(1).map(|(power, c)| power as f64 * c);
            [x.polynomial(&slopes.collect::<Vec<_>>())]
        })
    }

    fn ln_1p_parts(x: Self, one_plus_x: Self) -> [Self; 2] {
        let [ln, excess] = apply(Primitive::Ln1pParts, [x, one_plus_x]);
        let low = || Self::lt(x, Self::lit(x, -0.5));
        // Like the value, the tangent comes from the argument that does not cancel.
        let sum = Self::select(low(), one_plus_x, Self::add(x, Self::lit(x, 1.0)));
        [chain(ln, [sum], |[sum], _| [1.0 / sum]), chain(excess, [sum], |[sum], _| [-(plain(x) / sum)])]
    }

    #[inline(never)]
    fn select(mask: Operand, then: Self, otherwise: Self) -> Self {
        if let Operand::Truth(truth) = mask {
            return if truth { then } else { otherwise };
        }
        let choose = |then, otherwise| one(Primitive::Select, [mask, then, otherwise]);
        let value = Self::constant(choose(then.value, otherwise.value));
        let exact = then.exact.or(otherwise.exact);
        let exact = exact.map(|_| from_fn(|i| choose(then.exact_parts()[i], otherwise.exact_parts()[i])));
        pick(Self { exact, ..value }, || mask, then, otherwise)
    }

    #[inline(never)]
    fn min(a: Self, b: Self) -> Self {
        pick(apply(Primitive::Min, [a, b])[0], || Self::lt(b, a), b, a)
    }

    #[inline(never)]
    fn max(a: Self, b: Self) -> Self {
        pick(apply(Primitive::Max, [a, b])[0], || Self::lt(a, b), b, a)
    }

    #[inline(never)]
    fn branch<V: Values<Self>>(mask: Operand, then: impl FnOnce() -> V, otherwise: impl FnOnce() -> V) -> V {
        let Operand::Var(mask) = mask else {
            return if mask == Operand::Truth(true) { then() } else { otherwise() };
        };
        let ((then_steps, mut result), (other_steps, mut other)) = (scope(then), scope(otherwise));
        join(mask, [then_steps, other_steps], result.items(), other.items());
        result
    }

    #[inline(never)]
    fn repeat_while<V: Values<Self>>(
        cap: u32,
        mut state: V,
        test: impl Fn(V) -> Operand,
        body: impl Fn(V) -> V,
    ) -> V {
        let template = state.clone();
        let holding = |items: &[Num<Self>]| {
            let mut values = template.clone();
            values.items().copy_from_slice(items);
            values
        };
        repeat(cap, state.items(), &|items| test(holding(items)), &|items| {
            body(holding(items)).items().to_vec()
        });
        state
    }

    #[inline(never)]
    fn detach(x: Self) -> Self {
        Self { exact: x.exact, ..plain(x).0 }
    }

    fn with_gradient_of(x: Self, source: impl FnOnce() -> Self) -> Self {
        Self::with_part_of_gradient(x, source).stated_by_tangents()
    }

    fn with_partials<const N: usize>(
        x: Self,
        arguments: [Self; N],
        partials: impl FnOnce() -> [Self; N],
    ) -> Self {
        x.having(&arguments, &partials())
    }

    fn with_part_of_gradient(x: Self, source: impl FnOnce() -> Self) -> Self {
        Self { tangents: source().tangents, ..x }
    }

    fn wants_curvature(_: Self) -> bool {
        record::variables().is_some()
    }

    fn lead_mixed_partials(x: Self) {
        record::lead((0..MAX_ARGS).filter(|&slot| x.tangents[FIRST_ARG + slot].is_some()));
    }

    fn count_difference(a: Self, b: Self) -> Option<Self> {
        count::difference(a, b)
    }
}

/// Records a branch whose arms gave `then` and `otherwise`, and leaves its results in `then`.
fn join(mask: u32, steps: [Vec<Step>; 2], then: &mut [Num<Traced>], otherwise: &[Num<Traced>]) {
    assert_eq!(then.len(), otherwise.len(), "both arms of a branch must give as many values");
    let (mut arms, mut outs) = (steps.map(|steps| Block { steps, results: Vec::new() }), Vec::new());
    for (item, part) in Traced::parts(then, otherwise) {
        let mut result = then[item].0.part(part);
        // The same operand in both arms comes from outside them.
        if result != otherwise[item].0.part(part) {
            arms[0].results.push(result);
            arms[1].results.push(otherwise[item].0.part(part));
            outs.push(fresh());
            result = Operand::Var(outs[outs.len() - 1]);
        }
        then[item].0.set(part, result);
        then[item].0.exact = None;
    }
    record::push(Step::Branch { mask, arms, outs });
}

type Items = [Num<Traced>];

/// Records a loop, and leaves its final state in `items`.
fn repeat(
    cap: u32,
    items: &mut Items,
    test: &dyn Fn(&Items) -> Operand,
    body: &dyn Fn(&Items) -> Vec<Num<Traced>>,
) {
    items.iter_mut().for_each(|item| item.0.exact = None);
    let first = items.to_vec();
    let mut parts = Traced::parts(items, items);
    loop {
        let state: Vec<_> = parts.iter().map(|_| fresh()).collect();
        parts.iter().zip(&state).for_each(|(&(item, part), &var)| items[item].0.set(part, Operand::Var(var)));
        let (steps, next) = scope(|| body(items));
        // A round can spread a tangent to more of the state, which then has to carry it from the start.
        let spread = Traced::parts(items, &next);
        if spread.len() > parts.len() {
            parts = spread;
            continue;
        }
        let operands = |values: &Items| parts.iter().map(|&(item, part)| values[item].0.part(part)).collect();
        let (test_steps, goes_on) = scope(|| test(items));
        let test = Block { steps: test_steps, results: vec![goes_on] };
        let body = Block { steps, results: operands(&next) };
        return record::push(Step::Loop { cap, start: operands(&first), state, test, body });
    }
}
