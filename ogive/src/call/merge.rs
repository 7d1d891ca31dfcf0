//! Makes one argument of several that were given in turn: weights multiply, and offsets add.

use burn::backend::{DispatchTensor, TensorMetadata};
use burn::tensor::kind::BridgeTensor;
use ogive_core::op::{Arg, Function, Options};
use ogive_core::real::{Num, Real, select};
use ogive_core::{Op, Result};

use super::Call;
use crate::argument::Input;

const PAIR: [Arg; 2] = [Arg::real("the earlier one"), Arg::real("the later one")];

pub(crate) struct Weights;

impl Function<2> for Weights {
    const NAME: &'static str = "weights";
    const ARGS: [Arg; 2] = PAIR;

    /// A weight of 0 removes its term, whatever the other weight is.
    fn value<R: Real>([a, b]: [Num<R>; 2]) -> Num<R> {
        select(a.eq(0.0) & !b.is_finite() | b.eq(0.0) & !a.is_finite(), 0.0, a * b)
    }
}

pub(crate) struct Offsets;

impl Function<2> for Offsets {
    const NAME: &'static str = "offset";
    const ARGS: [Arg; 2] = PAIR;

    fn value<R: Real>([a, b]: [Num<R>; 2]) -> Num<R> {
        a + b
    }
}

/// Folds `inputs` with `F`. Integers and booleans give the float type of `all` the arguments of the call.
pub(crate) fn merge<'a, F: Function<2>>(
    inputs: &[Input],
    mut all: impl Iterator<Item = &'a Input>,
) -> Result<Option<Input>> {
    let [first, rest @ ..] = inputs else { return Ok(None) };
    let float_type = |input: &Input| match input {
        Input::Tensor(tensor) if tensor.is_float() => Some(DispatchTensor::from(tensor.clone()).dtype()),
        _ => None,
    };
    let float = if rest.is_empty() { None } else { all.find_map(float_type) };
    let pair = |earlier: Input, later: &Input| {
        if let (&Input::Number(a), &Input::Number(b)) = (&earlier, later) {
            return Ok(Input::Number(F::at([a, b])));
        }
        let args = vec![Some(earlier), Some(later.clone())];
        let call = Call::new(Op::function::<F, 2>(), args, Options::default(), float);
        let value = call.map_err(|error| error.within(F::NAME))?.evaluate()?;
        Ok(Input::Tensor(BridgeTensor::float(value)))
    };
    rest.iter().try_fold(first.clone(), pair).map(Some)
}
