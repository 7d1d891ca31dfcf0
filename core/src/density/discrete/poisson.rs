use super::shared::{entropy, far_tail, peak, times};
use crate::op::{Arg, Cdf, Density, Domain, Quantile};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::saddle::Deviance;
use crate::special::{GammaLaw, Tails};

/// The Poisson distribution with mean `lambda`.
#[derive(Clone, Copy, Debug)]
pub struct Poisson;

impl Density<2> for Poisson {
    const NAME: &'static str = "poisson";
    const ARGS: [Arg; 2] =
        [Arg::data("y", Domain::COUNT), Arg::parameter("lambda", Domain::NON_NEGATIVE_OR_INFINITE)];

    fn log_density<R: Real>([y, lambda]: [Num<R>; 2]) -> Num<R> {
        let saddle = || peak::poisson(y) - Deviance::new(y, lambda).value;
        with_slope(branch(y.gt(0.0) & lambda.is_finite(), saddle, || -lambda), y, lambda)
    }

    fn propto<R: Real>([y, lambda]: [Num<R>; 2], _: [bool; 2]) -> Num<R> {
        with_slope(times(y, lambda.min(y.max_finite()).ln()) - lambda, y, lambda)
    }

    fn mean<R: Real>([_, lambda]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(lambda)
    }

    fn variance<R: Real>([_, lambda]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(lambda)
    }

    fn mode<R: Real>([_, lambda]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(lambda.floor())
    }

    fn entropy<R: Real>([_, lambda]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(entropy::of_count(lambda, None))
    }

    fn kl_divergence<R: Real>([_, lambda]: [Num<R>; 2], [_, other_lambda]: [Num<R>; 2]) -> Option<Num<R>> {
        let from_zero = || {
            other_lambda.with_partials([lambda, other_lambda], || {
                [select(other_lambda.eq(0.0), 0.0, f64::NEG_INFINITY), lambda.lit(1.0)]
            })
        };
        let value = branch(lambda.gt(0.0), || Deviance::new(lambda, other_lambda).value, from_zero);
        Some(select(other_lambda.eq(0.0) & lambda.gt(0.0), f64::INFINITY, value))
    }
}

impl Cdf<2> for Poisson {
    fn tails<R: Real>([y, lambda]: [Num<R>; 2]) -> Tails<R> {
        far_tail::of_gamma(GammaLaw::new(y + 1.0).tails(lambda).swapped(), y + 1.0, lambda)
    }

    fn mass_ratio<R: Real>([y, lambda]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(lambda / (y + 1.0))
    }
}

impl Quantile<2> for Poisson {}

impl Sample<2> for Poisson {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, lambda], random| random.poisson(lambda))
    }
}

/// `value`, with the slope `y / lambda - 1` in `lambda`.
fn with_slope<R: Real>(value: Num<R>, y: Num<R>, lambda: Num<R>) -> Num<R> {
    value.with_partials([lambda], || [select(y.eq(0.0), 0.0, y / lambda.abs()) - 1.0])
}
