use std::ops::Bound::{Excluded, Included};

use super::Bernoulli;
use super::shared::{Chance, times};
use crate::density::continuous::shared::hazard;
use crate::op::{Arg, Cdf, Density, Domain, Quantile};
use crate::real::{Num, Real, select};
use crate::sample::{Count, Discrete, Sample, Sampler};
use crate::special::Tails;
use crate::special::saddle::ln_product;

/// A draw is so many whole blocks of this size, and a remainder. The two are independent.
const BLOCK: f64 = 4096.0;

/// The failures before the first success, in trials that each have the chance `theta`.
#[derive(Clone, Copy, Debug)]
pub struct Geometric;

impl Density<2> for Geometric {
    const NAME: &'static str = "geometric";
    const ARGS: [Arg; 2] = [
        Arg::data("y", Domain::COUNT),
        Arg::parameter("theta", Domain::between(Excluded(0.0), Included(1.0), "in (0, 1]")),
    ];

    fn log_density<R: Real>([y, theta]: [Num<R>; 2]) -> Num<R> {
        Chance::Plain(theta).ln_powers(y.lit(1.0), y)
    }

    fn mean<R: Real>([_, theta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some((1.0 - theta) / theta)
    }

    fn variance<R: Real>([_, theta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some((1.0 - theta) / theta / theta)
    }

    fn mode<R: Real>([y, _]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(y.lit(0.0))
    }

    fn entropy<R: Real>([_, theta]: [Num<R>; 2]) -> Option<Num<R>> {
        let rate = hazard::at_probability(theta);
        Some(
            (times(1.0 - theta, rate / theta) - theta.ln())
                .with_partials([theta], || [-rate / theta / theta]),
        )
    }

    /// That of one trial, times the mean number of trials.
    fn kl_divergence<R: Real>(args @ [_, theta]: [Num<R>; 2], other: [Num<R>; 2]) -> Option<Num<R>> {
        Some(Bernoulli::kl_divergence(args, other)? / theta)
    }
}

impl Cdf<2> for Geometric {
    fn tails<R: Real>([y, theta]: [Num<R>; 2]) -> Tails<R> {
        let (trials, rate) = (y + 1.0, hazard::at_probability(theta));
        // The rate is infinite there, but the slope of the tail is not.
        let sure = || Tails::from_lower(select(y.eq(0.0), 1.0 - theta, 0.0), -trials * rate).swapped();
        Tails::branch(theta.lt(1.0), || hazard::tails(trials * rate, || ln_product(trials, rate)), sure)
    }

    fn mass_ratio<R: Real>([_, theta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(1.0 - theta)
    }
}

impl Quantile<2> for Geometric {}

impl Sample<2> for Geometric {
    type Outcome = Discrete;

    /// The floor of an exponential variable, in two parts, since one float may not hold it.
    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, theta], random| {
            let rate = hazard::at_probability(theta);
            let (blocks, [p, q]) = (random.exponential() / (BLOCK * rate), random.uniform().shares());
            let [ln, _] = (p * (-BLOCK * rate).exp_m1()).ln_1p_parts(p.mul_add((-BLOCK * rate).exp(), q));
            Count([BLOCK * blocks.floor(), (ln.abs() / rate).floor().min(BLOCK - 1.0)])
        })
    }
}
