//! Quantiles from either tail, or from its logarithm.

mod search;

pub(in crate::op) use search::{BISECTIONS, halfway};

use super::{formula, support};
use crate::op::formula::{Weights, X, first};
use crate::op::{Arg, ArgRole, Cdf, Domain, InverseCdf, Kind, Op, Quantile};
use crate::program::Traced;
use crate::real::{Mask, branch, select};
use crate::special::{Tails, log1m_exp};

impl Op {
    /// The least `y` with `P(Y <= y) >= p`. That probability takes the place of `y` among the arguments.
    pub fn icdf<D: Quantile<N>, const N: usize>() -> &'static Self {
        Self::quantile::<D, N, false, false>("icdf")
    }

    /// The least `y` with `P(Y > y) <= p`, likewise.
    pub fn iccdf<D: Quantile<N>, const N: usize>() -> &'static Self {
        Self::quantile::<D, N, true, false>("iccdf")
    }

    /// The least `y` with `ln P(Y <= y) >= ln_p`, likewise.
    pub fn ilcdf<D: Quantile<N>, const N: usize>() -> &'static Self {
        Self::quantile::<D, N, false, true>("ilcdf")
    }

    /// The least `y` with `ln P(Y > y) <= ln_p`, likewise.
    pub fn ilccdf<D: Quantile<N>, const N: usize>() -> &'static Self {
        Self::quantile::<D, N, true, true>("ilccdf")
    }

    fn quantile<D: Quantile<N>, const N: usize, const UPPER: bool, const LOG: bool>(
        suffix: &str,
    ) -> &'static Self {
        struct Key<const UPPER: bool, const LOG: bool>;
        Self::once::<(D, [(); N], Key<UPPER, LOG>)>(Kind::InverseCdf, || {
            quantile_op::<D, N>(suffix, UPPER, LOG)
        })
    }
}

fn quantile_op<D: Quantile<N>, const N: usize>(suffix: &str, is_upper: bool, is_log: bool) -> Op {
    let value = move |args: &[X]| on_whole_range::<D, N>(first(args), Level::new(args[0], is_upper, is_log));
    let formula = formula::<D, N>(suffix, &[level_arg(is_log)], value);
    Op::pointwise(Kind::InverseCdf, formula.with_weights(Weights::None).without_curvature())
}

/// The argument that gives a level.
pub(in crate::op) fn level_arg(is_log: bool) -> Arg {
    let given = if is_log { Arg::data("ln_p", Domain::NON_POSITIVE) } else { Arg::data("p", Domain::UNIT) };
    given.with_role(ArgRole::Probability)
}

/// The quantile, which is an end of the support where a tail is empty.
fn on_whole_range<D: Quantile<N>, const N: usize>(args: [X; N], level: Level) -> X {
    let (given, [low, high]) = (level.given, D::support(args));
    let [empty, full] = if level.is_log { [f64::NEG_INFINITY, 0.0] } else { [0.0, 1.0] };
    let end = || {
        let y = select(given.eq(if level.is_upper { full } else { empty }), low, high);
        if D::ARGS[0].is_discrete() {
            return y;
        }
        let inverse_density = || (-D::log_density(support::at(y, args))).exp();
        let slope = branch(y.is_finite(), inverse_density, || y.lit(f64::INFINITY));
        y.with_gradient_of(|| y + select(given.is_finite(), slope.detach() * level.tails.lower, 0.0))
    };
    branch(given.gt(empty) & given.lt(full), || D::quantile(args, level), end)
}

impl<D: InverseCdf<N>, const N: usize> Quantile<N> for D {
    fn quantile(args: [X; N], level: Level) -> X {
        if level.is_upper || level.is_log { D::at_level(args, level) } else { D::inverse_cdf(args) }
    }
}

/// The probability at which a quantile is taken. Neither tail is empty.
#[derive(Clone, Copy)]
pub struct Level {
    /// Each of these has a small relative error, and its gradient.
    pub(crate) tails: Tails<Traced>,
    /// The one of them that the caller gave.
    given: X,
    is_upper: bool,
    is_log: bool,
}

impl Level {
    pub(in crate::op) fn new(given: X, is_upper: bool, is_log: bool) -> Self {
        let tails = if is_log {
            Tails::new([given.exp(), -given.exp_m1()], [given, log1m_exp(given)])
        } else {
            Tails::from_lower(given, given.ln())
        };
        Self { tails: if is_upper { tails.swapped() } else { tails }, given, is_upper, is_log }
    }

    /// The level with these tails, of which the smaller may have underflowed.
    pub(in crate::op) fn of_tails(tails: Tails<Traced>) -> Self {
        Self { tails, given: tails.ln_lower, is_upper: false, is_log: true }
    }

    /// The tails with the smaller as the lower one, and whether that exchanged them.
    pub(in crate::op) fn smaller(self) -> (Tails<Traced>, Mask<Traced>) {
        let is_upper = self.tails.upper.lt(self.tails.lower);
        (self.tails.swapped_where(is_upper), is_upper)
    }

    /// By what share the smaller tail may be off, if the level is a rounded cdf that came from logarithms.
    pub(in crate::op) fn rounding(self) -> X {
        let (smaller, epsilon) = (self.smaller().0, self.given.epsilon());
        let is_larger = self.given.gt(0.5);
        (8.0 * epsilon) * (1.0 - smaller.ln_lower) + select(is_larger, 0.25 * epsilon / smaller.lower, 0.0)
    }

    /// The quantile of `D`, from its tails alone.
    pub(crate) fn search<D: Cdf<N>, const N: usize>(self, args: [X; N]) -> X {
        self.search_near::<D, N>(args, [D::mean(args), D::variance(args)])
    }

    /// The same, from the start that this mean and variance give.
    pub(in crate::op) fn search_near<D: Cdf<N>, const N: usize>(
        self,
        args: [X; N],
        [mean, variance]: [Option<X>; 2],
    ) -> X {
        let law = search::Law {
            args: &args,
            support: D::support(args),
            mean,
            variance,
            tails: |args| support::tails::<D, N, _>(first(args)),
        };
        if D::ARGS[0].is_discrete() { law.count_at(self) } else { law.real_at(self) }
    }

    /// The quantile of `D` by a `method` that needs the tails themselves, or else by a search where only a logarithm
    /// holds the smaller one or its slope.
    pub(crate) fn solve<D: Cdf<N>, const N: usize>(self, args: [X; N], method: impl FnOnce() -> X) -> X {
        if !self.is_log {
            return method();
        }
        branch(self.smaller().0.lower.ge(self.given.epsilon().powi(2)), method, || self.search::<D, N>(args))
    }

    /// The quantile of a `D` that these arguments make symmetric about 0.
    pub(crate) fn symmetric<D: InverseCdf<N>, const N: usize>(self, args: [X; N]) -> X {
        let (tails, is_upper) = self.smaller();
        let y = Self { tails, ..self }.solve::<D, N>(args, || D::inverse_cdf(support::at(tails.lower, args)));
        select(is_upper, -y, y)
    }
}
