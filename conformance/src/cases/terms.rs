//! What a call should give, from its terms: weighted, multiplied by the upstream gradient and summed on the host.

use ogive_core::op::ArgRole;
use ogive_core::{Backend, DType, Memory, Result};

use super::{Call, Expectation, Numbers, owners};
use crate::error::Truth;

/// Arguments that are a log or a logit, so that one rounding of what they stand for moves them by epsilon.
const LOGARITHMS: [&str; 2] = ["eta", "zi"];

/// For each element of a call, its unweighted value and then its partial in each argument.
pub(crate) struct Terms(pub Vec<Vec<Truth>>);

impl Terms {
    /// From the pointwise kernel that the tables have checked, run in `dtype` on plain vectors.
    ///
    /// The sensitivities come from moving one argument at a time.
    pub fn of<M: Memory>(backend: &dyn Backend<Memory = M>, call: &Call, dtype: DType) -> Result<Self> {
        let (shape, mut plain) = (call.plan()?.terms, Call::new(call.op));
        for (index, _) in call.op.args().iter().enumerate().filter(|(_, spec)| !spec.is_optional()) {
            plain.args[index] =
                call.args[index].as_ref().map(|arg| Numbers::vector(dtype, &arg.expanded(&shape)));
        }
        let mut plain = plain.wanting_all();
        let truths = |result: Option<Numbers>| {
            result.map_or(Vec::new(), |r| r.values.into_iter().map(Truth::exact).collect())
        };
        let mut terms: Vec<_> = plain.run(backend)?.into_iter().map(truths).collect();

        let step = if dtype == DType::F64 { 2_f64.powi(-26) } else { 2_f64.powi(-10) };
        for index in plain.real().iter() {
            let x = plain.args[index].take().expect("real arguments are given");
            let floor = if LOGARITHMS.contains(&call.op.args()[index].name()) { 1.0 } else { 0.0 };
            let moved = |i: usize| x.values[i] - step * x.values[i].abs().max(floor);
            plain.args[index] = Some(Numbers::new(dtype, &x.shape, moved));
            for (truths, result) in terms.iter_mut().zip(plain.run(backend)?) {
                for (truth, moved) in truths.iter_mut().zip(result.map_or(Vec::new(), |r| r.values)) {
                    let change = (moved - truth.value).abs() / step;
                    truth.sensitivity += if change.is_finite() { change } else { 0.0 };
                }
            }
            plain.args[index] = Some(x);
        }
        Ok(Self(terms))
    }

    /// The results of `call`, whose terms these are.
    pub fn expectation(&self, call: &Call) -> Result<Expectation> {
        let plan = call.plan()?;
        let [weights, upstream, both] = Self::factors(call, &plan.terms);
        let gradient = |index: usize| {
            let arg = call.args[index].as_ref().filter(|_| call.options.wanted.contains(index))?;
            if call.op.args()[index].role() != ArgRole::Weights {
                return Some(sums(&self.0[index + 1], &both, &plan.terms, &arg.shape));
            }
            // A masked term that is no number stays out of its weight's gradient too.
            let hidden = |i: usize| weights[i] == 0.0 && !self.0[0][i].value.is_finite();
            let factors: Vec<_> =
                (0..upstream.len()).map(|i| if hidden(i) { 0.0 } else { upstream[i] }).collect();
            Some(sums(&self.0[0], &factors, &plan.terms, &arg.shape))
        };
        let value = (!call.options.skip_value).then(|| sums(&self.0[0], &weights, &plan.terms, &plan.shape));
        Ok([value].into_iter().chain((0..call.args.len()).map(gradient)).collect())
    }

    /// For each term its weight, its upstream gradient, and their product.
    pub fn factors(call: &Call, terms: &[usize]) -> [Vec<f64>; 3] {
        let expand = |x: Option<&Numbers>| x.map_or(vec![1.0; terms.iter().product()], |x| x.expanded(terms));
        let (weights, upstream) = (expand(call.arg("weights")), expand(call.upstream.as_ref()));
        let both = weights.iter().zip(&upstream).map(|(weight, upstream)| weight * upstream).collect();
        [weights, upstream, both]
    }
}

/// The terms times their factors, summed down to `shape`.
fn sums(terms: &[Truth], factors: &[f64], of_terms: &[usize], shape: &[usize]) -> Vec<Truth> {
    let mut sums = vec![Truth::default(); shape.iter().product()];
    for (index, owner) in owners(shape, of_terms).into_iter().enumerate() {
        sums[owner].add(factors[index], terms[index]);
    }
    sums
}
