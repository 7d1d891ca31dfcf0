//! Second derivatives: the recorded gradient of a formula, differentiated again.

use super::Traced;
use crate::program::record;
use crate::{DType, Num, Program};

type X = Num<Traced>;

/// A value with its first and second derivatives in some variables. None of them carries a gradient.
pub(crate) struct Expansion {
    pub value: X,
    pub gradient: Vec<X>,
    /// Symmetric, to the bit.
    pub hessian: Vec<Vec<X>>,
}

/// The expansion of `formula` in the inputs at the positions `variables`.
pub(crate) fn expand(inputs: &[X], variables: &[usize], formula: impl FnOnce(&[X]) -> X) -> Expansion {
    let tracked = |inputs: &[X]| {
        let mut inputs: Vec<_> = inputs.iter().map(|input| input.detach()).collect();
        variables.iter().enumerate().for_each(|(slot, &at)| inputs[at].0 = inputs[at].0.tracked(slot));
        inputs
    };
    let slots = || 0..variables.len();
    let dtype = if record::is_f64() { DType::F64 } else { DType::F32 };
    let first = Program::trace("gradient", dtype, inputs.len(), |inputs| {
        let value = formula(&tracked(inputs));
        [value].into_iter().chain(slots().map(|slot| Num(value.0.derivative(slot)))).collect()
    });
    let results = first.evaluate(&tracked(inputs).iter().map(|input| input.0).collect::<Vec<_>>());
    let (value, gradient) = (results[0], &results[1..]);
    let second = |a: usize, b: usize| Num(gradient[a.min(b)].derivative(a.max(b)));
    Expansion {
        value: Num(value).detach(),
        gradient: gradient.iter().map(|&slope| Num(slope).detach()).collect(),
        hessian: slots().map(|a| slots().map(|b| second(a, b)).collect()).collect(),
    }
}
