//! The uniform numbers of one draw, and the simplest variables that are made from them.

use std::array::from_fn;

use super::normal;
use crate::program::Traced;
use crate::real::{Mask, Num, Real, branch, repeat_while, select};

/// A number in the formula of a draw.
pub type X = Num<Traced>;

/// Each method accepts over half of its attempts, so all of these fail with a chance below `2^-100`.
const MAX_ATTEMPTS: u32 = 100;

/// Hands out the independent uniform numbers of one draw.
pub struct Random<'a>(pub(crate) std::slice::Iter<'a, X>);

/// A uniform probability `p`, held as `-p` below 1/2 and as `1 - p` above, so that both tails keep their digits.
#[derive(Clone, Copy)]
pub(crate) struct Uniform(pub X);

impl Random<'_> {
    pub(crate) fn uniform(&mut self) -> Uniform {
        Uniform(*self.0.next().expect("a draw takes only a few uniform numbers"))
    }

    /// With mean 0 and variance 1. It is never 0.
    pub(crate) fn normal(&mut self) -> X {
        self.uniform().symmetric(normal::quantile)
    }

    /// With mean 1.
    pub(crate) fn exponential(&mut self) -> X {
        let [p, q] = self.uniform().shares();
        -(-p).ln_1p_parts(q)[0]
    }

    /// Whether an event happens, given its chance and that of its opposite.
    pub(crate) fn happens(&mut self, [p, q]: [X; 2]) -> Mask<Traced> {
        let u = self.uniform();
        u.is_lower() & u.tail().le(p) | !u.is_lower() & u.tail().gt(q)
    }
}

impl Uniform {
    pub fn is_lower(self) -> Mask<Traced> {
        self.0.lt(0.0)
    }

    /// The smaller of `p` and `1 - p`.
    pub fn tail(self) -> X {
        self.0.abs()
    }

    /// `[p, 1 - p]`, both strictly between 0 and 1.
    pub fn shares(self) -> [X; 2] {
        let (tail, is_lower) = (self.tail(), self.is_lower());
        let rest = (1.0 - tail).min(1.0 - 0.5 * tail.epsilon());
        [select(is_lower, tail, rest), select(is_lower, rest, tail)]
    }

    /// The quantile of a law that is symmetric about 0, from that of its lower half.
    pub fn symmetric(self, quantile: impl FnOnce(X) -> X) -> X {
        quantile(self.tail()).copysign(self.0)
    }
}

/// Rejection sampling: the values of the first `attempt` that says that it has succeeded.
///
/// The CPU moves whatever a retry reads, so working some terms out again from a few `carried` ones can be faster.
pub(super) fn first_accepted<const C: usize, const N: usize>(
    first: [Uniform; 2],
    carried: [X; C],
    attempt: impl Fn([Uniform; 2], [X; C]) -> (Mask<Traced>, [X; N]),
) -> [X; N] {
    // The number of the last attempt if it failed and else 0, its uniform numbers, what is carried, and its values.
    let retry = |last: Vec<X>| {
        let (pair, carried) = (scrambled([last[1], last[2]], last[0]), from_fn(|index| last[3 + index]));
        let (accepted, values) = attempt(pair, carried);
        [&[select(accepted, 0.0, last[0] + 1.0), pair[0].0, pair[1].0], &carried[..], &values].concat()
    };
    let retries = || {
        let one = first[0].0.lit(1.0);
        let start = [&[one, first[0].0, first[1].0], &carried[..], &[one; N]].concat();
        let last = repeat_while(MAX_ATTEMPTS, start, |last| last[0].gt(0.0), retry);
        from_fn(|index| last[3 + C + index])
    };
    // Behind a branch, the loop's state is set up only for the draws that need it.
    let (accepted, values) = attempt(first, carried);
    branch(accepted, || values, retries)
}

/// The uniform numbers that follow those of the failed attempt with this `number`.
///
/// A formula has no integers, so this is a Feistel network on numbers modulo 1. Each round adds to one number the middle
/// digits of the other's exact square. That keeps the pair uniform, and four rounds leave no trace of why it failed.
fn scrambled([a, b]: [X; 2], number: X) -> [Uniform; 2] {
    const GOLDEN: f64 = 0.618_033_988_749_894_9;
    const SHIFTS: [f64; 4] = [1.537, 1.619, 1.733, 1.871];
    let round = |[a, b]: [X; 2], shift| [b, wrap(a + middle_digits(b + shift))];
    let [a, b] = SHIFTS.into_iter().fold([a + wrap(number * GOLDEN), b], round);
    [filled(a, b), filled(b, a)].map(Uniform)
}

/// `own` with the further digits that a tail near 0 has room for.
///
/// They come from a hash of `other`. Were they `other` itself, the farthest proposals would meet only the easiest tests.
fn filled<R: Real>(own: Num<R>, other: Num<R>) -> Num<R> {
    let epsilon = own.epsilon();
    let filled = wrap(middle_digits(other + 1.511)).mul_add(epsilon, own);
    filled.abs().max(epsilon * epsilon).min(0.5).copysign(filled)
}

/// The digits of `x^2` from about `8 epsilon` down, moved behind the point, for `x` from 1 to 3.
fn middle_digits<R: Real>(x: Num<R>) -> Num<R> {
    let [square, error] = (x * (0.125 / x.epsilon())).exact_product(x);
    wrap(square) + error
}

/// `x` modulo 1, from -1/2 to 1/2.
fn wrap<R: Real>(x: Num<R>) -> Num<R> {
    x - x.round()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_farthest_tails_of_a_retry_say_nothing_of_its_other_number() {
        const COUNT: u32 = 100_000;
        let mut cells = [[0.0_f64; 4]; 4];
        for step in 0..COUNT {
            let other = (step as f32 + 0.5) / COUNT as f32 - 0.5;
            let tail = filled(Num(0.0), Num(other)).0 / f32::EPSILON;
            let [row, column] = [tail, other].map(|x| ((8.0 * x.abs()) as usize).min(3));
            cells[row][column] += 16.0 / f64::from(COUNT);
        }
        assert!(cells.as_flattened().iter().all(|share| (share - 1.0).abs() < 0.06), "{cells:?}");
    }
}
