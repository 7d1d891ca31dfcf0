//! What a formula implements to become an [`Op`](super::Op).

use super::{Arg, Level};
use crate::real::{Float, Mask, Num, Real};
use crate::sample::{Random, X};
use crate::special::Tails;

/// An elementwise function of `N` numbers. Outside its domain it returns NaN.
pub trait Function<const N: usize>: 'static {
    /// The op's name.
    const NAME: &'static str;
    /// The arguments.
    const ARGS: [Arg; N];
    /// Whether its op gives second derivatives.
    #[doc(hidden)]
    const HAS_CURVATURE: bool = true;

    /// The formula.
    fn value<R: Real>(args: [Num<R>; N]) -> Num<R>;

    /// The formula on plain numbers.
    fn at<F: Float>(args: [F; N]) -> F {
        Self::value(args.map(Num)).0
    }
}

/// A log density or log mass function of an outcome and `N - 1` parameters.
///
/// Checks, weights, sums, broadcasting and gradients are added around the formula.
pub trait Density<const N: usize>: 'static {
    /// The family's name. The op's name adds `_lpdf`, or `_lpmf` for a discrete outcome.
    const NAME: &'static str;
    /// The outcome `y`, then the parameters.
    const ARGS: [Arg; N];
    /// Whether its ops give second derivatives.
    #[doc(hidden)]
    const HAS_CURVATURE: bool = true;
    /// Where it gives NaN though no rule is broken, as an error words it.
    #[doc(hidden)]
    const CAUSE_OF_NAN: &'static str = super::formula::LOOP_CAP;

    /// The formula, for arguments that pass all checks.
    fn log_density<R: Real>(args: [Num<R>; N]) -> Num<R>;

    /// The formula less any terms that are constant in the arguments flagged as `parameters`, of which
    /// there is at least one.
    fn propto<R: Real>(args: [Num<R>; N], parameters: [bool; N]) -> Num<R> {
        let _ = parameters;
        Self::log_density(args)
    }

    /// Conditions between arguments, beyond the domain of each.
    fn rules<R: Real>(args: [Num<R>; N]) -> Vec<Rule<R>> {
        let _ = args;
        Vec::new()
    }

    /// The log density of `ln Y` at the first argument, where `Y` itself underflows, if the family states it.
    #[doc(hidden)]
    fn log_density_of_tiny_log<R: Real>(args: [Num<R>; N]) -> Option<Num<R>> {
        let _ = args;
        None
    }

    /// A draw of `ln Y` that is right where `Y` underflows, if the family has one.
    #[doc(hidden)]
    fn draw_log(args: [X; N], random: &mut Random<'_>) -> Option<X> {
        let _ = (args, random);
        None
    }

    /// The mean of the outcome, whatever `y` is, if the family states it.
    fn mean<R: Real>(args: [Num<R>; N]) -> Option<Num<R>> {
        let _ = args;
        None
    }

    /// The variance of the outcome, whatever `y` is, if the family states it.
    fn variance<R: Real>(args: [Num<R>; N]) -> Option<Num<R>> {
        let _ = args;
        None
    }

    /// The outcome with the highest density, whatever `y` is, if the family states it.
    fn mode<R: Real>(args: [Num<R>; N]) -> Option<Num<R>> {
        let _ = args;
        None
    }

    /// Minus the mean of the log density, whatever `y` is, if the family states it.
    fn entropy<R: Real>(args: [Num<R>; N]) -> Option<Num<R>> {
        let _ = args;
        None
    }

    /// The mean of the log density less that with the `other` arguments, whatever `y` is, if the family states it.
    fn kl_divergence<R: Real>(args: [Num<R>; N], other: [Num<R>; N]) -> Option<Num<R>> {
        let _ = (args, other);
        None
    }
}

/// A density with a cumulative distribution function. It gains the ops `_cdf`, `_lcdf`, `_lccdf` and `_linterval`.
///
/// These check the parameters as the density does, but take any outcome: a [`Rule`] on `y` does not apply.
pub trait Cdf<const N: usize>: Density<N> {
    /// Both tails at `y`, for parameters that pass all checks.
    ///
    /// A continuous `y` is strictly inside the [`support`](Self::support). A discrete one is a whole number from
    /// the lowest outcome to one less than the highest.
    fn tails<R: Real>(args: [Num<R>; N]) -> Tails<R>;

    /// The lowest and the highest outcome, whatever `y` is. By default they are the ends of its domain.
    fn support<R: Real>(args: [Num<R>; N]) -> [Num<R>; 2] {
        Self::ARGS[0].domain().ends().map(|end| args[0].lit(end))
    }

    /// A point inside the support where a continuous density is not smooth or may have a sharp peak, whatever `y` is.
    fn kink<R: Real>(args: [Num<R>; N]) -> Option<Num<R>> {
        let _ = args;
        None
    }

    /// The ends and the arguments of an interval that rounds less than this one, and the log of the factor by which
    /// this one is more likely.
    #[doc(hidden)]
    fn reduce_interval<R: Real>(ends: [Num<R>; 2], args: [Num<R>; N]) -> ([Num<R>; 2], [Num<R>; N], Num<R>) {
        (ends, args, ends[0].lit(-0.0))
    }

    /// `P(Y = y + 1) / P(Y = y)` for two counts of the support, if the family has a short formula for it.
    #[doc(hidden)]
    fn mass_ratio<R: Real>(args: [Num<R>; N]) -> Option<Num<R>> {
        let _ = args;
        None
    }

    /// How far above `y` the density has a term that dies away on a scale of its own, for a family with no
    /// [`kink`](Self::kink) and no end to its support.
    #[doc(hidden)]
    fn boundary_layer<R: Real>(args: [Num<R>; N]) -> Option<Num<R>> {
        let _ = args;
        None
    }
}

/// A distribution with quantiles. It gains the ops `_icdf`, `_iccdf`, `_ilcdf` and `_ilccdf`.
///
/// Every [`InverseCdf`] is one. For any other [`Cdf`], discrete or continuous, an empty `impl` is enough: its quantiles
/// are then found by a search on its tails, which starts from its mean and variance if it states them.
pub trait Quantile<const N: usize>: Cdf<N> {
    /// The outcome at this level, which takes the place of `y`.
    #[doc(hidden)]
    fn quantile(args: [X; N], level: Level) -> X
    where
        Self: Sized,
    {
        level.search::<Self, N>(args)
    }
}

/// A continuous distribution with a formula for its quantiles. It is a [`Quantile`], and [draws](crate::sample::Sample).
pub trait InverseCdf<const N: usize>: Cdf<N> {
    /// The outcome whose cdf is `p`, which takes the place of `y` and is strictly between 0 and 1.
    fn inverse_cdf<R: Real>(args: [Num<R>; N]) -> Num<R>;

    /// The outcome at a level that came from the upper tail or from a logarithm, whatever `y` is.
    #[doc(hidden)]
    fn at_level(args: [X; N], level: Level) -> X
    where
        Self: Sized,
    {
        level.search::<Self, N>(args)
    }

    /// A draw, whatever `y` is. A family overrides this to be faster, or to reach further into its upper tail.
    #[doc(hidden)]
    fn draw(mut args: [X; N], random: &mut Random<'_>) -> X {
        args[0] = random.uniform().shares()[0];
        Self::inverse_cdf(args)
    }
}

/// A density with a parameter that can be the linear predictor `alpha + x beta + offset`.
pub trait Glm<const N: usize>: Density<N> {
    /// The position of that parameter. The op takes `x`, `alpha` and `beta` in its place.
    ///
    /// The offset may be infinite if this parameter's domain is `NOT_NAN`, and -inf if it is `BELOW_INFINITY`.
    const PREDICTOR: usize;
    /// The op's name before `_glm`.
    const GLM_NAME: &'static str = Self::NAME;
    /// Whether maximum likelihood is least squares, so that a fit is exact and its tests are t tests.
    #[doc(hidden)]
    const LEAST_SQUARES: bool = false;

    /// The predictor at which the family has this [`mean`](Density::mean), given the other arguments.
    ///
    /// It is infinite at an end of the mean's range. The density must be right there, since the deviance compares
    /// it with the density whose mean is `y`.
    fn link<R: Real>(args: [Num<R>; N], mean: Num<R>) -> Option<Num<R>> {
        let _ = (args, mean);
        None
    }

    /// The exponential family's scale parameter, such as `sigma^2` for the normal. The deviance is this times twice
    /// the log-likelihood ratio.
    fn scale<R: Real>(args: [Num<R>; N]) -> Num<R> {
        args[0].lit(1.0)
    }
}

/// A condition that a density's arguments must meet.
pub struct Rule<R: Real> {
    pub(super) arg: usize,
    pub(super) text: &'static str,
    pub(super) holds: Mask<R>,
}

impl<R: Real> Rule<R> {
    /// Where `holds` is false, the error says that the argument at `arg` "must be" `text`.
    pub fn new(arg: usize, text: &'static str, holds: Mask<R>) -> Self {
        Self { arg, text, holds }
    }
}

/// A family's rules, less those on its outcome.
pub(super) fn of_parameters<R: Real>(mut rules: Vec<Rule<R>>) -> Vec<Rule<R>> {
    rules.retain(|rule| rule.arg > 0);
    rules
}
