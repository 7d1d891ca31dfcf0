//! Poisson and binomial variables.
//!
//! Small means invert the cdf by a search. Others take Hörmann's transformed rejection, from "The transformed rejection
//! method for generating Poisson random variables" and "The generation of binomial random variates" (both 1993). Its
//! test is on saddle-point masses, which stay right for huge means.

use super::random::{Random, Uniform, X, first_accepted};
use crate::density::discrete::shared::peak;
use crate::program::Traced;
use crate::real::{Mask, branch, repeat_while, select};
use crate::special::saddle::Deviance;

/// The least mean for which the rejection methods hold.
const LARGE_MEAN: f64 = 10.0;
/// Below that mean, the masses are negligible before the 60th.
const MAX_TERMS: u32 = 80;
const TERMS_PER_ROUND: u32 = 8;

/// A count as the sum of two whole numbers, since one float may not hold it.
#[derive(Clone, Copy)]
pub(crate) struct Count(pub [X; 2]);

impl Count {
    pub fn small(count: X) -> Self {
        Self([count, count.lit(0.0)])
    }
}

impl Random<'_> {
    /// 1 with the first of these chances, and 0 with the second.
    pub(crate) fn bernoulli(&mut self, shares: [X; 2]) -> Count {
        Count::small(select(self.happens(shares), 1.0, 0.0))
    }

    pub(crate) fn poisson(&mut self, mean: X) -> Count {
        let pair = [self.uniform(), self.uniform()];
        let small = || Count::small(search(pair[0], -mean, |k| mean / k)).0;
        let large = || {
            // No integer type reaches this far, and an infinite mean would fail every attempt.
            let mean = mean.min(1e30);
            let [offset] = first_accepted(pair, [mean], |pair, [mean]| {
                let (whole, b) = (mean.floor(), mean.sqrt().mul_add(2.53, 0.931));
                let (fraction, a) = (mean - whole, b.mul_add(0.02483, -0.059));
                let hat = Hat { a, b, centre: fraction + 0.43, height: 1.1239 + 1.1328 / (b - 3.4) };
                hat.attempt(pair, [-whole, mean.lit(f64::INFINITY)], |offset| {
                    let inner = offset.max(1.0 - whole);
                    let deviance = Deviance::with_gap(whole + inner, mean, fraction - inner, || mean.ln());
                    select(offset.eq(inner), peak::poisson(whole + inner) - deviance.value, -mean)
                })
            });
            [mean.floor(), offset]
        };
        Count(branch(mean.lt(LARGE_MEAN), small, large))
    }

    /// The successes in `n` trials, given the chances of success and failure.
    pub(crate) fn binomial(&mut self, n: X, shares: [X; 2]) -> Count {
        // Arithmetic forgets the exact `n`, which leaves what rounding took.
        self.binomial_of(Count([n, n.count_sub(n.abs())]), shares)
    }

    /// The same for a number of trials that is `n` once rounded, with what that `lost`.
    pub(crate) fn binomial_of(&mut self, Count([n, lost]): Count, [success, failure]: [X; 2]) -> Count {
        let pair = [self.uniform(), self.uniform()];
        // The rarer outcome is the one counted.
        let (p, q) = (success.min(failure), success.max(failure));
        let [mean, error] = n.exact_product(p);
        let small = || {
            let odds = p / q;
            Count::small(search(pair[0], n * (-p).ln_1p(), |k| (n - k + 1.0) * odds / k).min(n)).0
        };
        let large = || {
            let (whole, deviation) = (mean.floor(), (mean * q).sqrt());
            let (fraction, b) = ((mean - whole) + lost.mul_add(p, error), deviation.mul_add(2.53, 1.15));
            let (a, rest) = (b.mul_add(0.0248, p.mul_add(0.01, -0.0873)), n - whole);
            let ln_mass = |offset: X| {
                let inner = offset.max(1.0 - whole).min(rest - 1.0);
                let (y, z, gap) = (whole + inner, rest - inner, fraction - inner);
                let deviance = |x, mean: X, gap| Deviance::with_gap(x, mean, gap, || mean.ln()).value;
                let mixed = || peak::binomial(y, z, n) - (deviance(y, mean, gap) + deviance(z, n * q, -gap));
                branch(offset.eq(inner), mixed, || n * select(offset.lt(inner), q, p).ln())
            };
            let at_mode = ln_mass((fraction + p).floor());
            let hat = Hat { a, b, centre: fraction + 0.5, height: (2.83 + 5.1 / b) * deviation };
            let attempt = |pair, _| hat.attempt(pair, [-whole, rest], |offset| ln_mass(offset) - at_mode);
            [whole, first_accepted(pair, [], attempt)[0]]
        };
        let [high, low] = branch(mean.lt(LARGE_MEAN), small, large);
        let ([others, error], is_direct) = (n.exact_sum(-high), success.le(failure));
        Count([select(is_direct, high, others), select(is_direct, low, (error + lost) - low)])
    }
}

/// The quantile of a count with a small mean, from its log mass at 0 and the `ratio` of the mass at `k` to that before.
fn search(u: Uniform, ln_first: X, ratio: impl Fn(X) -> X) -> X {
    // Going by upper tails keeps the chance of a 1 right however small the mean is.
    let above_zero = -ln_first.exp_m1();
    // Rounding may leave an excess that no mass can use up.
    let negligible = above_zero * (ln_first.epsilon() / 4.0);
    let goes_on = |[_, mass, excess]: [X; 3]| excess.gt(0.0) & mass.gt(negligible);
    let advance = |[start, mut mass, mut excess]: [X; 3]| {
        let mut count = start;
        for step in 1..=TERMS_PER_ROUND {
            count = count + select(goes_on([count, mass, excess]), 1.0, 0.0);
            mass = mass * ratio(start + f64::from(step));
            excess = excess - mass;
        }
        [count, mass, excess]
    };
    let start = advance([ln_first.lit(0.0), ln_first.exp(), above_zero - u.shares()[1]]);
    repeat_while(MAX_TERMS / TERMS_PER_ROUND, start, goes_on, advance)[0]
}

/// The law of `centre + (2 a / (1/2 - |u|) + b) u` for a uniform `u`. Its density times `height` lies above the masses.
struct Hat {
    a: X,
    b: X,
    centre: X,
    height: X,
}

impl Hat {
    /// Whether a whole number from `least` to `most` passes the test of these log masses, and that number.
    fn attempt(
        &self,
        [u, v]: [Uniform; 2],
        [least, most]: [X; 2],
        ln_mass: impl Fn(X) -> X,
    ) -> (Mask<Traced>, [X; 1]) {
        let (inverse, from_centre) = (1.0 / u.tail(), (0.5 - u.tail()).copysign(u.0));
        let proposal = (2.0 * self.a).mul_add(inverse, self.b).mul_add(from_centre, self.centre).floor();
        let offset = proposal.max(least).min(most);
        let level = 2.0 * v.tail() * self.height / (self.a * inverse).mul_add(inverse, self.b);
        (proposal.eq(offset) & level.max(level.min_positive()).ln().le(ln_mass(offset)), [offset])
    }
}
