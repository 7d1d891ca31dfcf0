//! The total of a cdf, which is a product: the exponential of the total of its logarithm.

use crate::op::formula::Formula;
use crate::op::{Arg, ArgSet, Function, Op, Options, Outputs, map};
use crate::real::{Num, Real, select};
use crate::{Array, Backend, Memory, Result, View};

/// `factor e^ln`, which is 0 for a factor of 0.
struct Scaled;

impl Function<2> for Scaled {
    const NAME: &'static str = "scaled_exp";
    const ARGS: [Arg; 2] = [Arg::real("ln"), Arg::real("factor")];

    fn value<R: Real>([ln, factor]: [Num<R>; 2]) -> Num<R> {
        select(factor.eq(0.0), 0.0, factor * ln.exp())
    }
}

struct Exp;

impl Function<1> for Exp {
    const NAME: &'static str = "exp";
    const ARGS: [Arg; 1] = [Arg::real("ln")];

    fn value<R: Real>([ln]: [Num<R>; 1]) -> Num<R> {
        ln.exp()
    }
}

/// The gradients take a second pass, as each needs the finished product.
pub(in crate::op) fn product<M: Memory>(
    ln: &Formula,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    upstream: Option<&View<'_, M>>,
    options: &Options,
) -> Result<Outputs<M>> {
    let forward = Options { wanted: ArgSet::NONE, skip_value: false, ..options.clone() };
    let Outputs { value: total, mut gradients, .. } = map::run(ln, backend, args, None, &forward)?;
    let total = total.expect("not skipped");
    let apply = |op: &Op, args: &[Option<View<'_, M>>]| -> Result<Array<M>> {
        Ok(op.run(backend, args, None, &Options::default())?.value.expect("not skipped"))
    };
    let value = apply(Op::function::<Exp, 1>(), &[Some(total.view())])?;
    if !options.wanted.is_empty() {
        let scale = |upstream: &View<'_, M>| {
            apply(Op::function::<Scaled, 2>(), &[Some(total.view()), Some(upstream.clone())])
        };
        let scaled = upstream.map(scale).transpose()?;
        let upstream = scaled.as_ref().unwrap_or(&value).view();
        let backward = Options { skip_value: true, checked: false, ..options.clone() };
        gradients = map::run(ln, backend, args, Some(&upstream), &backward)?.gradients;
    }
    Ok(Outputs::new((!options.skip_value).then_some(value), gradients))
}
