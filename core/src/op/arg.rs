//! The arguments of an op, and the values that each may take.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use crate::real::{Mask, Num, Real};

/// The most arguments that an op can have, its weights and offset included.
pub const MAX_ARGS: usize = 10;

/// The values that an argument may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Domain {
    low: Bound<f64>,
    high: Bound<f64>,
    steps: Steps,
    text: &'static str,
}

/// A domain with the bits of its bounds, which can be hashed.
pub(super) type DomainKey = ([Bound<u64>; 2], Steps, &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Steps {
    None,
    /// Only whole numbers pass.
    Whole,
    /// Any number passes, and only its floor counts.
    Floored,
}

const INFINITY: f64 = f64::INFINITY;

impl Domain {
    /// Anything, NaN too.
    pub const ANY: Self = Self::new(Unbounded, Unbounded, "anything");
    /// Any number, the infinities too.
    pub const NOT_NAN: Self = Self::new(Included(-INFINITY), Unbounded, "a number");
    /// Any finite number.
    pub const FINITE: Self = Self::new(Excluded(-INFINITY), Excluded(INFINITY), "finite");
    /// Above 0 and finite.
    pub const POSITIVE: Self = Self::new(Excluded(0.0), Excluded(INFINITY), "positive and finite");
    /// Above 0, infinity too.
    pub const POSITIVE_OR_INFINITE: Self = Self::new(Excluded(0.0), Unbounded, "positive");
    /// Any finite number, or minus infinity: the logarithm of a size that may be 0.
    pub const BELOW_INFINITY: Self = Self::new(Included(-INFINITY), Excluded(INFINITY), "finite or -inf");
    /// At least 0 and finite.
    pub const NON_NEGATIVE: Self = Self::new(Included(0.0), Excluded(INFINITY), "at least 0 and finite");
    /// At least 0, infinity too.
    pub const NON_NEGATIVE_OR_INFINITE: Self = Self::new(Included(0.0), Unbounded, "at least 0");
    /// From 0 to 1, both included.
    pub const UNIT: Self = Self::new(Included(0.0), Included(1.0), "in [0, 1]");
    /// Strictly between 0 and 1.
    pub const OPEN_UNIT: Self = Self::new(Excluded(0.0), Excluded(1.0), "in (0, 1)");
    /// 0, 1, 2 and so on.
    pub const COUNT: Self =
        Self { steps: Steps::Whole, text: "a whole number of at least 0", ..Self::NON_NEGATIVE };
    /// 0 or 1.
    pub const BINARY: Self = Self { steps: Steps::Whole, text: "0 or 1", ..Self::UNIT };

    /// The logarithm of a probability.
    pub(crate) const NON_POSITIVE: Self = Self::new(Included(-INFINITY), Included(0.0), "at most 0");
    /// Where the cdf of a count is taken.
    pub(crate) const FLOORED: Self = Self { steps: Steps::Floored, ..Self::NOT_NAN };

    /// The numbers between two bounds. `text` completes "must be" in an error.
    ///
    /// An unbounded side lets its infinity in, and NaN never passes. In f32 the bounds are rounded to f32.
    ///
    /// ```
    /// use std::ops::Bound::{Excluded, Included};
    /// use ogive_core::op::Domain;
    ///
    /// const CORRELATION: Domain = Domain::between(Excluded(-1.0), Excluded(1.0), "in (-1, 1)");
    /// const ORDER: Domain = Domain::between(Included(1.0), Excluded(f64::INFINITY), "at least 1 and finite");
    /// ```
    ///
    /// # Panics
    /// Unless the lower bound is below the upper. In a `const` that is an error at compile time.
    pub const fn between(low: Bound<f64>, high: Bound<f64>, text: &'static str) -> Self {
        // Only a comparison keeps NaN out.
        let low = if matches!(low, Unbounded) { Included(-INFINITY) } else { low };
        let domain = Self::new(low, high, text);
        let [low, high] = domain.ends();
        assert!(low < high, "the lower bound of a domain must be below its upper bound");
        domain
    }

    const fn new(low: Bound<f64>, high: Bound<f64>, text: &'static str) -> Self {
        Self { low, high, steps: Steps::None, text }
    }

    /// What completes "must be" in an error.
    pub fn text(&self) -> &'static str {
        self.text
    }

    /// The lower and the upper bound, which may be infinite.
    #[doc(hidden)]
    pub const fn ends(&self) -> [f64; 2] {
        const fn end(bound: Bound<f64>, unbounded: f64) -> f64 {
            match bound {
                Unbounded => unbounded,
                Excluded(end) | Included(end) => end,
            }
        }
        [end(self.low, -INFINITY), end(self.high, INFINITY)]
    }

    pub(super) fn key(&self) -> DomainKey {
        ([self.low, self.high].map(|bound| bound.map(f64::to_bits)), self.steps, self.text)
    }

    /// The domain of a sum that stands for an argument of this one: any finite number, and the infinities that fit.
    pub(crate) fn of_predictor(self) -> Self {
        match self {
            Self::ANY => Self::NOT_NAN,
            Self::NOT_NAN | Self::BELOW_INFINITY => self,
            _ => Self::FINITE,
        }
    }

    /// Whether `x` is in this domain. Tests that an `integer` array passes by its type are left out.
    pub(crate) fn holds<R: Real>(&self, x: Num<R>, integer: bool) -> Mask<R> {
        let always = x.lit(0.0).eq(0.0);
        if *self == Self::FINITE {
            return if integer { always } else { x.is_finite() };
        }
        let low = match self.low {
            Unbounded => always,
            Excluded(low) => x.gt(low),
            Included(low) => x.ge(low),
        };
        let high = match self.high {
            Unbounded => always,
            Excluded(INFINITY) if integer => always,
            Excluded(high) => x.lt(high),
            Included(high) => x.le(high),
        };
        low & high & if self.steps == Steps::Whole && !integer { x.round().eq(x) } else { always }
    }
}

/// What an argument stands for in its op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgRole {
    /// A density's `y`, or a point where a cdf is taken. An interval has two: its lower end, then its upper end.
    Outcome,
    /// The `p` or `ln_p` of an inverse cdf.
    Probability,
    /// A parameter of a density, or a real argument of a function.
    Parameter,
    /// Any other known value, such as the number of trials `n`.
    Data,
    /// A GLM's `x`.
    Design,
    /// A GLM's `alpha`.
    Intercept,
    /// A GLM's `beta`.
    Coefficients,
    /// A GLM's optional `offset`.
    Offset,
    /// The optional `weights`.
    Weights,
}

/// One argument of an op.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    name: &'static str,
    domain: Domain,
    role: ArgRole,
    data: bool,
    default: Option<f64>,
}

impl Arg {
    pub(crate) const WEIGHTS: Self =
        Self { default: Some(1.0), role: ArgRole::Weights, ..Self::data("weights", Domain::FINITE) };

    /// Adding -0 changes no bit, so tracing drops the sum.
    pub(crate) const fn offset(domain: Domain) -> Self {
        Self { default: Some(-0.0), role: ArgRole::Offset, ..Self::data("offset", domain) }
    }

    pub(crate) const fn intercept(domain: Domain) -> Self {
        Self::parameter("alpha", domain).with_role(ArgRole::Intercept)
    }

    pub(crate) const fn with_role(self, role: ArgRole) -> Self {
        Self { role, ..self }
    }

    pub(crate) const fn renamed(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// An argument of a function, which is not checked.
    pub const fn real(name: &'static str) -> Self {
        Self::parameter(name, Domain::ANY)
    }

    /// A parameter of a density.
    pub const fn parameter(name: &'static str, domain: Domain) -> Self {
        Self { name, domain, role: ArgRole::Parameter, data: false, default: None }
    }

    /// An observed argument of a density, such as its outcome `y`.
    pub const fn data(name: &'static str, domain: Domain) -> Self {
        Self { role: ArgRole::Data, data: true, ..Self::parameter(name, domain) }
    }

    /// The name, as errors and `ogive eval` spell it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The values that it may take.
    pub fn domain(&self) -> Domain {
        self.domain
    }

    /// What it stands for, among [`Op::args`](super::Op::args). It is the op that marks a density's outcome.
    pub fn role(&self) -> ArgRole {
        self.role
    }

    /// Whether it is observed, and so no parameter unless the caller says so.
    pub fn is_data(&self) -> bool {
        self.data
    }

    /// Whether only whole numbers count, so that it has no gradient.
    pub const fn is_discrete(&self) -> bool {
        !matches!(self.domain.steps, Steps::None)
    }

    /// Whether it may be left out.
    pub fn is_optional(&self) -> bool {
        self.default.is_some()
    }

    pub(crate) fn default(&self) -> f64 {
        self.default.unwrap_or(0.0)
    }
}

/// The role is left out, so that an op's arguments equal those that its formula declared.
impl PartialEq for Arg {
    fn eq(&self, other: &Self) -> bool {
        let declared = |arg: &Self| (arg.name, arg.domain, arg.data, arg.default);
        declared(self) == declared(other)
    }
}

/// The arguments of a density, with the first marked as its outcome.
pub(super) fn with_outcome(args: impl IntoIterator<Item = Arg>) -> Vec<Arg> {
    let mut args = Vec::from_iter(args);
    args[0].role = ArgRole::Outcome;
    args
}

/// The position of the first argument with this role.
pub(super) fn position_of(args: &[Arg], role: ArgRole) -> Option<usize> {
    args.iter().position(|arg| arg.role == role)
}

/// Some of an op's arguments, by position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArgSet(u32);

impl ArgSet {
    /// No argument.
    pub const NONE: Self = Self(0);

    /// Whether the argument at `index` is among them.
    pub fn contains(self, index: usize) -> bool {
        index < 32 && self.0 >> index & 1 == 1
    }

    /// Whether there is none.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// The positions, in rising order.
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (0..32).filter(move |&index| self.contains(index))
    }

    /// For each of the first `N` arguments, whether it is among them.
    pub(crate) fn flags<const N: usize>(self) -> [bool; N] {
        std::array::from_fn(|index| self.contains(index))
    }
}

impl FromIterator<usize> for ArgSet {
    fn from_iter<I: IntoIterator<Item = usize>>(indices: I) -> Self {
        // No op has an argument at 31, so a position past it is still refused when the set is used.
        Self(indices.into_iter().fold(0, |bits, index| bits | 1 << index.min(31)))
    }
}
