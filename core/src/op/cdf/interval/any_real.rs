//! The log probability of an interval, as a step of another formula.

use std::any::TypeId;

use super::difference::derivative;
use super::ln_probability;
use crate::density::continuous::shared::finite;
use crate::op::Cdf;
use crate::real::{Num, Real};
use crate::{DType, Interner, Program};

/// `ln P(lower < Y <= upper)`, with its gradients, whatever `y` is.
///
/// The method looks at its own derivatives, which only tracing has. So it is traced apart, and then run on `R`.
pub(in crate::op) fn ln_interval<D: Cdf<N>, const N: usize, R: Real>(
    ends: [Num<R>; 2],
    args: [Num<R>; N],
) -> Num<R> {
    static PROGRAMS: Interner<(TypeId, DType), Program> = Interner::new();
    let real = || (0..=N).filter(|index| !D::ARGS[index.saturating_sub(1)].is_discrete());
    let dtype = ends[0].by_precision(DType::F64, DType::F32);
    let program = PROGRAMS.get(&(TypeId::of::<(D, [(); N])>(), dtype), || {
        Program::trace(D::NAME, dtype, N + 1, |inputs| {
            let mut inputs = inputs.to_vec();
            real().for_each(|index| inputs[index].0 = inputs[index].0.tracked(index));
            let value = ln_probability::<D, N>(&inputs);
            // An infinite slope at one end must not spoil the gradient in the other.
            [value].into_iter().chain(real().map(|index| finite(derivative(value, index)))).collect()
        })
    });
    let inputs = [&ends[..], &args[1..]].concat();
    let results = program.evaluate(&Vec::from_iter(inputs.iter().map(|x| x.detach().0)));
    Num(results[0]).with_gradient_of(|| {
        let terms = real().zip(&results[1..]).map(|(index, &slope)| Num(slope) * inputs[index]);
        terms.fold(ends[0].lit(0.0), |sum, term| sum + term)
    })
}
