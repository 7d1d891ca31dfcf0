//! Poisson and binomial variables.
//!
//! Small means invert the cdf by a search. Others take Hörmann's transformed rejection, from "The transformed rejection
//! method for generating Poisson random variables" and "The generation of binomial random variates" (both 1993). Its
//! test is on saddle-point masses, which stay right for huge means.

use std::f64::consts::TAU;

use super::random::{Random, Uniform, X, first_accepted};
use crate::program::Traced;
use crate::real::{Mask, Num, Real, branch, repeat_while, select};
use crate::special::Stirling;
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
        let small = || Count::small(search(pair[0], -mean, |_| mean)).0;
        let large = || {
            // No integer type reaches this far, and an infinite mean would fail every attempt.
            let mean = mean.min(1e30);
            let [offset] = first_accepted(pair, [mean], |pair, [mean]| {
                let (whole, fraction) = (mean.floor(), mean - mean.floor());
                Hat::poisson(mean, fraction).attempt(pair, [-whole, mean.lit(f64::INFINITY)], |offset| {
                    let inner = offset.max(1.0 - whole);
                    let (y, is_inner) = (whole + inner, offset.eq(inner));
                    [
                        select(is_inner, -depth(y, mean, fraction - inner), -mean),
                        select(is_inner, TAU * y, 1.0),
                    ]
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
            Count::small(search(pair[0], n * (-p).ln_1p(), |k| (n - (k - 1.0)) * odds).min(n)).0
        };
        let large = || {
            let whole = mean.floor();
            let (fraction, rest) = ((mean - whole) + lost.mul_add(p, error), n - whole);
            // Only ratios of masses are needed, so each leaves out the factor `e^d(n) / sqrt(2 pi)`.
            let mixed = |offset: X| {
                let (y, z, gap) = (whole + offset, rest - offset, fraction - offset);
                [-(depth(y, mean, gap) + depth(z, n * q, -gap)), y * (z * (1.0 / n))]
            };
            let at_mode = mixed((fraction + p).floor());
            let over_mode = |offset: X| {
                let inner = offset.max(1.0 - whole).min(rest - 1.0);
                // With many trials `q` rounds to 1, while `q^n` is still small.
                let ln_pure = || n * (-select(offset.lt(inner), p, q)).ln_1p();
                let pure = || [ln_pure() - Stirling::remainder_from_one(n), n.lit(1.0 / TAU)];
                let [exponent, spread] = branch(offset.eq(inner), || mixed(inner), pure);
                [exponent - at_mode[0], spread / at_mode[1]]
            };
            let hat = Hat::binomial((mean * q).sqrt(), p, fraction);
            let attempt = |pair, _| hat.attempt(pair, [-whole, rest], over_mode);
            [whole, first_accepted(pair, [], attempt)[0]]
        };
        let [high, low] = branch(mean.lt(LARGE_MEAN), small, large);
        let ([others, error], is_direct) = (n.exact_sum(-high), success.le(failure));
        Count([select(is_direct, high, others), select(is_direct, low, (error + lost) - low)])
    }
}

/// The deviance of a count `y >= 1` from a `mean` that is `gap` above it, plus Stirling's remainder `d(y)`.
///
/// Poisson's mass is `e^-depth / sqrt(2 pi y)`.
fn depth(y: X, mean: X, gap: X) -> X {
    Deviance::with_gap(y, mean, gap, || mean.ln()).value + Stirling::remainder_from_one(y)
}

/// The quantile of a count with a small mean, from its log mass at 0. The mass at `k` is `rate(k) / k` times that before.
fn search(u: Uniform, ln_first: X, rate: impl Fn(X) -> X) -> X {
    // Going by upper tails keeps the chance of a 1 right however small the mean is.
    let above_zero = -ln_first.exp_m1();
    // Rounding may leave an excess that no mass can use up.
    let negligible = above_zero * (ln_first.epsilon() / 4.0);
    let goes_on = |[_, mass, excess]: [X; 3]| excess.gt(0.0) & mass.gt(negligible);
    let advance = |[start, mut mass, mut excess]: [X; 3]| {
        let mut count = start;
        for step in 1..=TERMS_PER_ROUND {
            count = count + select(goes_on([count, mass, excess]), 1.0, 0.0);
            // In the first round the reciprocal is a constant.
            let k = start + f64::from(step);
            mass = mass * (rate(k) * (1.0 / k));
            excess = excess - mass;
        }
        [count, mass, excess]
    };
    let start = advance([ln_first.lit(0.0), ln_first.exp(), above_zero - u.shares()[1]]);
    repeat_while(MAX_TERMS / TERMS_PER_ROUND, start, goes_on, advance)[0]
}

/// The law of `centre + (2 a / (1/2 - |u|) + b) u` for a uniform `u`. Its density times `height` lies above the masses.
struct Hat<R> {
    a: Num<R>,
    b: Num<R>,
    centre: Num<R>,
    height: Num<R>,
}

impl<R: Real> Hat<R> {
    /// Above Poisson's masses, for the count less `mean - fraction`.
    fn poisson(mean: Num<R>, fraction: Num<R>) -> Self {
        let b = mean.sqrt().mul_add(2.53, 0.931);
        // The paper has 1.1328 in place of 1.2, which leaves the hat up to 0.6% below a mass, for means up to 1500.
        Self { a: b.mul_add(0.02483, -0.059), b, centre: fraction + 0.43, height: 1.1239 + 1.2 / (b - 3.4) }
    }

    /// Likewise above the binomial masses over that of the mode, for a standard `deviation` and a chance `p <= 1/2`.
    fn binomial(deviation: Num<R>, p: Num<R>, fraction: Num<R>) -> Self {
        let b = deviation.mul_add(2.53, 1.15);
        let a = b.mul_add(0.0248, p.mul_add(0.01, -0.0873));
        Self { a, b, centre: fraction + 0.5, height: (2.83 + 5.1 / b) * deviation }
    }

    /// The proposal where `1/2 - |u|` is `tail` and `u` has the sign of `side`, and the hat's value there.
    fn at(&self, tail: Num<R>, side: Num<R>) -> [Num<R>; 2] {
        let (inverse, u) = (1.0 / tail, (0.5 - tail).copysign(side));
        let proposal = (2.0 * self.a).mul_add(inverse, self.b).mul_add(u, self.centre).floor();
        [proposal, self.height / (self.a * inverse).mul_add(inverse, self.b)]
    }
}

impl Hat<Traced> {
    /// Whether a whole number from `least` to `most` passes the test, and that number.
    ///
    /// A `mass` is `e^exponent / sqrt(spread)`, as those two, so that one logarithm serves the root and the test.
    fn attempt(
        &self,
        [u, v]: [Uniform; 2],
        [least, most]: [X; 2],
        mass: impl Fn(X) -> [X; 2],
    ) -> (Mask<Traced>, [X; 1]) {
        let [proposal, hat] = self.at(u.tail(), u.0);
        let offset = proposal.max(least).min(most);
        let [exponent, spread] = mass(offset);
        let level = 2.0 * v.tail() * hat;
        let square = (level * spread * level).max(level.min_positive());
        (proposal.eq(offset) & square.ln().le(2.0 * exponent), [offset])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::density::{Binomial, Poisson};
    use crate::op::Density;
    use crate::{DType, Program};

    fn assert_covers(hat: &Hat<f64>, whole: f64, most: f64, ln_mass: impl Fn(f64) -> f64) {
        for u in (-1999..2000).map(|step| f64::from(step) / 4000.0) {
            let [offset, height] = hat.at(Num(0.5 - u.abs()), Num(u)).map(|x| x.0);
            let y = whole + offset;
            assert!(
                !(0.0..=most).contains(&y) || ln_mass(y) <= height.ln(),
                "at {y}, for a mean near {whole}"
            );
        }
    }

    #[test]
    fn no_success_is_rare_where_the_chance_of_failure_rounds_to_1() {
        let program = Program::trace("binomial", DType::F32, 4, |x| {
            Random(x.iter()).binomial_of(Count::small(x[2]), [x[3], 1.0 - x[3]]).0.into()
        });
        // These proposals cross all of the hat's lower tail. The mass at 0 is `e^-11`, far too small for this test level.
        for step in 1..500 {
            let parts = program.evaluate(&[-1e-4 * step as f32, 0.1, 1e9, 1.1e-8]);
            assert!(parts[0] + parts[1] > 0.0, "proposal {step}");
        }
    }

    #[test]
    fn the_hats_lie_above_the_masses() {
        for mean in (0..40).map(|step| LARGE_MEAN * 1.02_f64.powf(f64::from(step).powf(1.7))) {
            let hat = Hat::poisson(Num(mean), Num(mean.fract()));
            assert_covers(&hat, mean.floor(), f64::INFINITY, |y| Poisson::log_density([y, mean].map(Num)).0);
            for n in [2.0, 2.3, 1e4].map(|times| (times * mean).ceil()) {
                let (p, ln_mass) = (mean / n, |y| Binomial::log_density([y, n, mean / n].map(Num)).0);
                let hat = Hat::binomial(Num((mean * (1.0 - p)).sqrt()), Num(p), Num(mean.fract()));
                let at_mode = ln_mass((mean + p).floor());
                assert_covers(&hat, mean.floor(), n, |y| ln_mass(y) - at_mode);
            }
        }
    }
}
