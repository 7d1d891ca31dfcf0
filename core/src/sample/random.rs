//! The uniform numbers of one draw, and the simplest variables that are made from them.

use std::array::from_fn;

use crate::program::Traced;
use crate::real::{Mask, Num, repeat_while, select};
use crate::special::ndtri;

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

    pub(crate) fn normal(&mut self) -> X {
        self.uniform().symmetric(ndtri)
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
    // The number of the attempt if it failed and else 0, its uniform numbers, what is carried, and its values.
    let state = |pair: [Uniform; 2], number: X, carried: [X; C]| {
        let (accepted, values) = attempt(pair, carried);
        [&[select(accepted, 0.0, number), pair[0].0, pair[1].0], &carried[..], &values].concat()
    };
    let retry =
        |last: Vec<X>| state(scrambled([last[1], last[2]], last[0]), last[0] + 1.0, from_fn(|i| last[3 + i]));
    let start = state(first, first[0].0.lit(1.0), carried);
    let last = repeat_while(MAX_ATTEMPTS, start, |last| last[0].gt(0.0), retry);
    from_fn(|index| last[3 + C + index])
}

/// The uniform numbers that follow those of the failed attempt with this `number`.
///
/// A formula has no integers, so this is a Feistel network on numbers modulo 1. Each round adds to one number the middle
/// digits of the other's exact square. That keeps the pair uniform, and four rounds leave no trace of why it failed.
fn scrambled([a, b]: [X; 2], number: X) -> [Uniform; 2] {
    const GOLDEN: f64 = 0.618_033_988_749_894_9;
    const SHIFTS: [f64; 4] = [1.537, 1.619, 1.733, 1.871];
    let (epsilon, wrap) = (a.epsilon(), |x: X| x - x.round());
    let [a, b] = SHIFTS.into_iter().fold([a + wrap(number * GOLDEN), b], |[a, b], shift| {
        let [square, error] = ((b + shift) * (0.125 / epsilon)).exact_product(b + shift);
        [b, wrap(a + (wrap(square) + error))]
    });
    // Each fills in the other's last digits, which a tail near 0 has room for.
    [[a, b], [b, a]].map(|[own, other]| {
        let filled = other.mul_add(epsilon, own);
        Uniform(filled.abs().max(epsilon * epsilon).min(0.5).copysign(filled))
    })
}
