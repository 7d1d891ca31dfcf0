//! The image of a continuous family under a bijection.

use std::marker::PhantomData;

use super::Bijection;
use super::arguments::{Arity, Text, Total, joined, split};
use crate::op::cdf::support::{self, at};
use crate::op::formula::X;
use crate::op::traits::of_parameters;
use crate::op::{Arg, Cdf, Density, Domain, Level, Quantile, Rule};
use crate::real::{Num, Real, select};
use crate::sample::{Continuous, Sample, Sampler};
use crate::special::Tails;

/// The distribution of `B` of an outcome of `D`. The `M` parameters of `B` follow the `N` arguments of `D`.
///
/// A chain of bijections is a transformed family that is transformed again.
#[derive(Clone, Copy, Debug)]
pub struct Transformed<D, B, const N: usize, const M: usize>(PhantomData<(D, B)>);

impl<D: Cdf<N>, B: Bijection<M>, const N: usize, const M: usize> Transformed<D, B, N, M> {
    const JOINED_NAME: &'static Text = &Text::new(&[B::NAME, "_", D::NAME]);

    /// The image of `x`, with no gradient where either is infinite.
    fn image<R: Real>(x: Num<R>, own: [Num<R>; M]) -> Num<R> {
        let y = B::forward(x, own);
        select(x.is_finite() & y.is_finite() | y.is_nan(), y, y.detach())
    }

    /// The ends of the support. Both are NaN if the bijection is not defined on all of the base family's.
    fn ends<R: Real>(args: &[Num<R>]) -> [Num<R>; 2] {
        let (base, own) = split::<_, N, M>(args);
        let [a, b] = D::support(base).map(|x| Self::image(x, own));
        let (falls, is_undefined) = (B::falls(a, own), a.is_nan() | b.is_nan());
        [select(falls, b, a), select(falls, a, b)].map(|end| select(is_undefined, f64::NAN, end))
    }

    /// 1, or NaN with the [`ends`](Self::ends). A factor reaches the gradients too.
    fn defined<R: Real>(args: &[Num<R>]) -> Num<R> {
        select(Self::ends(args)[0].is_nan(), f64::NAN, 1.0)
    }

    /// The arguments of `D` at the outcome whose image is `y`, which rounding must not take out of the support.
    fn preimage<R: Real>(args: &[Num<R>]) -> ([Num<R>; N], [Num<R>; M]) {
        let (base, own) = split::<_, N, M>(args);
        let (x, [low, high]) = (B::inverse(base[0], own), D::support(base));
        (at(x.max(low).min(high).with_gradient_of(|| x), base), own)
    }
}

impl<D: Cdf<N>, B: Bijection<M>, const N: usize, const M: usize, const K: usize> Density<K>
    for Transformed<D, B, N, M>
where
    Arity<N, M>: Total<K>,
{
    const NAME: &'static str = Self::JOINED_NAME.as_str();
    const ARGS: [Arg; K] = {
        assert!(!D::ARGS[0].is_discrete(), "only a continuous family can be transformed");
        let mut args = joined(&D::ARGS, &B::PARAMETERS);
        args[0] = Arg::data("y", Domain::NOT_NAN);
        args
    };
    const HAS_CURVATURE: bool = D::HAS_CURVATURE;
    const CAUSE_OF_NAN: &'static str = "where the support leaves the domain of the bijection";

    fn log_density<R: Real>(args: [Num<R>; K]) -> Num<R> {
        let (base, own) = Self::preimage(&args);
        let (ln, ln_jacobian) = (D::log_density(base), B::log_jacobian(base[0], own));
        // On an end of the support, both may be infinite. A base family need not take an infinite outcome.
        let vanishes =
            ln.eq(f64::NEG_INFINITY) | ln_jacobian.eq(f64::INFINITY) | base[0].abs().eq(f64::INFINITY);
        let mut value = select(vanishes, f64::NEG_INFINITY, ln - ln_jacobian);
        if B::IS_LOG
            && let Some(tiny) = D::log_density_of_tiny_log(split::<_, N, M>(&args).0)
        {
            value = select(args[0].lt(args[0].by_precision(-700.0, -80.0)), tiny, value);
        }
        value * Self::defined(&args)
    }

    fn rules<R: Real>(args: [Num<R>; K]) -> Vec<Rule<R>> {
        let ((base, own), [low, high], y) = (split::<_, N, M>(&args), Self::ends(&args), args[0]);
        let of_base = of_parameters(D::rules(base)).into_iter();
        let of_bijection = B::rules(own).into_iter().map(|rule| Rule { arg: N + rule.arg, ..rule });
        let inside = Rule::new(0, "in the image of the support", !(y.lt(low) | y.gt(high)));
        of_base.chain(of_bijection).chain([inside]).collect()
    }

    /// One bijection of both leaves it as it is. With parameters, the two could differ.
    fn kl_divergence<R: Real>(args: [Num<R>; K], other: [Num<R>; K]) -> Option<Num<R>> {
        let [base, other_base] = [args, other].map(|args| split::<_, N, M>(&args).0);
        let divergence = D::kl_divergence(base, other_base).filter(|_| M == 0)?;
        Some(divergence * Self::defined(&args) * Self::defined(&other))
    }
}

impl<D: Cdf<N>, B: Bijection<M>, const N: usize, const M: usize, const K: usize> Cdf<K>
    for Transformed<D, B, N, M>
where
    Arity<N, M>: Total<K>,
{
    fn tails<R: Real>(args: [Num<R>; K]) -> Tails<R> {
        let ((base, own), defined) = (Self::preimage(&args), Self::defined(&args));
        let tails = support::tails::<D, N, R>(base).swapped_where(B::falls(base[0], own));
        let [plain, logs] = [[tails.lower, tails.upper], [tails.ln_lower, tails.ln_upper]];
        Tails::new(plain.map(|x| x * defined), logs.map(|x| x * defined))
    }

    fn support<R: Real>(args: [Num<R>; K]) -> [Num<R>; 2] {
        Self::ends(&args)
    }

    fn kink<R: Real>(args: [Num<R>; K]) -> Option<Num<R>> {
        let (base, own) = split::<_, N, M>(&args);
        D::kink(base).map(|x| B::forward(x, own))
    }
}

impl<D: Quantile<N>, B: Bijection<M>, const N: usize, const M: usize, const K: usize> Quantile<K>
    for Transformed<D, B, N, M>
where
    Arity<N, M>: Total<K>,
{
    fn quantile(args: [X; K], level: Level) -> X {
        let (base, own) = split::<_, N, M>(&args);
        let level = Level::of_tails(level.tails.swapped_where(B::falls(base[0], own)));
        Self::image(D::quantile(base, level), own) * Self::defined(&args)
    }
}

impl<D, B: Bijection<M>, const N: usize, const M: usize, const K: usize> Sample<K> for Transformed<D, B, N, M>
where
    D: Cdf<N> + Sample<N, Outcome = Continuous>,
    Arity<N, M>: Total<K>,
{
    type Outcome = Continuous;

    fn sampler() -> &'static Sampler {
        Sampler::image::<D, Self, N, K>(B::IS_LOG, |x, args| {
            let (_, own) = split::<_, N, M>(&args);
            [B::forward(x, own), B::log_jacobian(x, own)].map(|result| result * Self::defined(&args))
        })
    }
}
