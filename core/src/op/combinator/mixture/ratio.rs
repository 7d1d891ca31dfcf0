//! The log of a ratio of two weighted sums over the components, and its gradients.
//!
//! The density is the sum of the components' over that of 1s. The odds `F / S` are the sum of their lower tails over that
//! of their upper ones, and give both tails without cancellation.

use super::components::{Components, Gradients, largest};
use crate::density::continuous::shared::finite;
use crate::map_step::{MapStep, X};
use crate::op::formula::scaled;
use crate::op::{ArgSet, Cdf, Op};
use crate::real::select;
use crate::{Array, Memory, Result, Typed, View, broadcast_shapes, setup};

/// The ops whose ratio is the odds.
pub(in crate::op) fn tails<D: Cdf<N>, const N: usize>() -> [&'static Op; 2] {
    [Op::lcdf::<D, N>(), Op::lccdf::<D, N>()]
}

/// The log of a weight times a term. Nothing is left of a component with no weight.
fn joint(ln_weight: X, ln_term: X) -> X {
    select(ln_weight.eq(f64::NEG_INFINITY), ln_weight, ln_weight + ln_term)
}

/// A weighted term over the sum, from the log weight and the arrays of a [`Sum`].
fn part(ln_weight: X, sum: &[X]) -> X {
    (joint(ln_weight, sum[0]) - finite(sum[1])).exp() / sum[2]
}

static JOINT: MapStep = MapStep::new("mixture_joint", |x| joint(x[0], x[1]));
static RELATIVE: MapStep = MapStep::new("mixture_term", |x| (x[0] - finite(x[1])).exp());
/// From the largest term and the relative total of each sum.
static LN_RATIO: MapStep =
    MapStep::new("mixture_ratio", |x| (finite(x[0]) - finite(x[2])) + (x[1] / x[3]).ln());
/// From a factor, its sign, the log share and a sum.
static UPSTREAM: MapStep = MapStep::new("mixture_upstream", |x| scaled(x[0] * x[1], part(x[2], &x[3..])));
/// For [`Components::weight_gradient`], from the log share, the log scale and both sums.
static SLOPES: MapStep<[X; 2]> = MapStep::new("mixture_slopes", |x| {
    let [by_share, by_scale] = [x[0], x[1]].map(|ln| part(ln, &x[2..5]) - part(ln, &x[5..]));
    [by_share, select(x[0].eq(f64::NEG_INFINITY) & by_scale.is_nan(), 0.0, by_scale)]
});

/// One weighted sum, which is `e^largest total`.
struct Sum<'a, M> {
    /// It gives the log terms. Without one they are 0.
    op: Option<&'a Op>,
    ln_terms: Array<M>,
    largest: Array<M>,
    total: Array<M>,
}

impl<'a, M: Memory> Sum<'a, M> {
    fn new(parts: &Components<'_, M>, op: Option<&'a Op>, y: &View<'_, M>) -> Result<Self> {
        let &Components { backend, dtype, .. } = parts;
        let number = |x| setup::filled(backend, x, dtype, &[]);
        let Some(own) = op else {
            return Ok(Self { op, ln_terms: number(0.0)?, largest: number(0.0)?, total: number(1.0)? });
        };
        let ln_terms = parts.each(own, Some(y.clone()))?;
        let shape =
            broadcast_shapes(&[("the terms", ln_terms.shape()), ("the weights", parts.shares.shape())])?;
        let joint = JOINT.run(backend, &[parts.ln_shares.view(), ln_terms.view()], dtype, &shape)?;
        let largest = largest(backend, &joint.view())?;
        let total = RELATIVE.run(backend, &[joint.view(), largest.view()], dtype, largest.shape())?;
        Ok(Self { op, ln_terms, largest, total })
    }

    fn views(&self) -> [View<'_, M>; 3] {
        [&self.ln_terms, &self.largest, &self.total].map(Array::view)
    }
}

pub(super) struct Ratio<'a, M: Memory> {
    parts: &'a Components<'a, M>,
    y: View<'a, M>,
    sums: [Sum<'a, M>; 2],
    /// The logarithm, for each row.
    pub value: Array<M>,
}

impl<'a, M: Memory> Ratio<'a, M> {
    pub fn new(parts: &'a Components<'a, M>, ops: [Option<&'a Op>; 2], y: View<'a, M>) -> Result<Self> {
        let sums = [Sum::new(parts, ops[0], &y)?, Sum::new(parts, ops[1], &y)?];
        let inputs: Vec<_> = sums.iter().flat_map(|sum| sum.views().into_iter().skip(1)).collect();
        let value = LN_RATIO.run(parts.backend, &inputs, parts.dtype, &parts.rows)?;
        Ok(Self { parts, y, sums, value })
    }

    /// The gradients of the sum of the value times `factor`.
    pub fn gradients(&self, factor: &View<'_, M>, wanted: ArgSet) -> Result<Gradients<M>> {
        let (parts @ &Components { backend, dtype, .. }, mut gradients) = (self.parts, Vec::new());
        for (sum, sign) in self.sums.iter().zip([1.0, -1.0]) {
            let Some(op) = sum.op else { continue };
            parts.add_gradients(&mut gradients, (op, Some(self.y.clone())), wanted, || {
                let sign = setup::filled(backend, sign, dtype, &[])?;
                let inputs = [[factor.clone(), sign.view(), parts.ln_shares.view()], sum.views()].concat();
                UPSTREAM.run(backend, &inputs, dtype, sum.ln_terms.shape())
            })?;
        }
        if wanted.contains(1) {
            let weights = [parts.ln_shares.view(), parts.ln_scales.view()];
            let inputs: Vec<_> = weights.into_iter().chain(self.sums.iter().flat_map(Sum::views)).collect();
            let slopes = SLOPES.run_all(backend, &inputs, dtype, &parts.terms())?;
            gradients[1] = Some(parts.weight_gradient(factor, &slopes)?);
        }
        Ok(gradients)
    }
}
