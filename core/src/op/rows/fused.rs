//! Runs short rows through the row pattern, in one pass.

use super::row::Cuts;
use super::unrolled::Variant;
use super::{Call, Family};
use crate::op::Outputs;
use crate::op::call::{given, required};
use crate::op::linear::Linear;
use crate::{Array, Classes, Memory, Result, RowJob, Typed, View};

/// The longest row to unroll. Past it the other ways are as fast, and a program takes a GPU long to compile.
fn longest<M: Memory>(call: &Call<'_, M>) -> usize {
    match call.family {
        Family::Dirichlet if call.backend.has_long_rows() => 32,
        Family::MultiNormal if call.backend.has_long_rows() => 16,
        Family::Dirichlet | Family::MultiNormal | Family::Lkj => 8,
        Family::Multinomial | Family::MultinomialLogit | Family::DirichletMultinomial => 8,
        Family::Ordered | Family::OrderedGlm => 24,
        Family::CategoricalGlm | Family::Categorical => 32,
    }
}

/// `None` if the call does not fit the pattern, or has met a bad value, which the steps can explain.
pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Option<Outputs<M>>> {
    let Some(Shapes { variant, inputs, classes, outputs }) = Shapes::of(call) else { return Ok(None) };
    let (backend, design) = (call.backend, call.family.design());
    let linear = call.linear()?;
    let job =
        RowJob { program: variant.program(), design: linear.as_ref().map(Linear::matrices), inputs, classes };
    let allocate = |shape: &[usize]| backend.allocate(call.dtype, shape);
    let mut arrays = outputs.iter().map(|shape| allocate(shape)).collect::<Result<Vec<_>>>()?;
    let d_beta = job.design.as_ref().filter(|_| variant.slopes).map(|[_, beta]| allocate(beta.shape()));
    let mut d_beta = d_beta.transpose()?;
    if !backend.rows(&job, &mut arrays, d_beta.as_mut())?
        || call.options.checked
            && backend.download(&arrays[variant.values - 1].view())?.view().get(0).is_nan()
    {
        return Ok(None);
    }

    let mut wanted = arrays.split_off(variant.values).into_iter();
    let mut gradients: Vec<Option<Array<M>>> =
        (0..variant.args.len()).map(|index| variant.wanted.contains(index).then(|| wanted.next())?).collect();
    if let Some(([x, beta], linear)) = design.zip(linear.as_ref()) {
        gradients[beta] = d_beta;
        if let Some(slope) = gradients[x].take() {
            [gradients[x], _] = linear.gradients(slope, [true, false], call.masks())?;
        }
    }
    Ok(Some(Outputs::new(arrays.into_iter().next().filter(|_| !call.options.skip_value), gradients)))
}

/// A call in the terms of the row pattern.
struct Shapes<'a, M: Memory> {
    variant: Variant,
    inputs: Vec<View<'a, M>>,
    classes: Option<Classes<'a, M>>,
    outputs: Vec<[usize; 2]>,
}

impl<'a, M: Memory> Shapes<'a, M> {
    fn of(call: &Call<'a, M>) -> Option<Self> {
        let Call { family, options, len, dtype, cuts, .. } = *call;
        let (rows, size) = (call.rows(), |shape: &[usize]| shape.iter().product::<usize>());
        let is_suited = match cuts {
            Cuts::All => len <= longest(call),
            // A short row that could not be unrolled will do no better gathered.
            Cuts::OfEachTerm => len > longest(call),
            Cuts::OfEachClass => true,
        };
        if rows == 0 || !is_suited || call.wants_curvature() {
            return None;
        }
        let mut outputs = Vec::from_iter((!options.skip_value).then(|| [size(&call.plan.shape), 1]));
        // The total is NaN if any row breaks a rule.
        if options.checked && outputs != [[1, 1]] {
            outputs.push([1, 1]);
        }
        let values = outputs.len();

        let [x, beta] = family.design().map_or([None; 2], |design| design.map(Some));
        let (mut args, mut inputs, mut classes) = (vec![None; family.args().len()], Vec::new(), None);
        let mut fits = outputs.iter().all(|&[height, _]| height == 1 || height == rows);
        for (index, arg) in given(call.args).filter(|&(index, _)| Some(index) != beta) {
            let leading = arg.shape().len().saturating_sub(family.args()[index].1);
            let height = size(&arg.shape()[..leading]);
            if cuts == Cuts::OfEachClass && index == family.cuts() {
                args[index] = Some((arg.dtype(), arg.shape()[1]));
                classes =
                    Some(Classes { table: arg.clone(), summed: call.wants(index).then_some(outputs.len()) });
                outputs.extend(call.wants(index).then_some([height, 2]));
                continue;
            }
            let (dtype, width) = if Some(index) == x {
                if height != rows || arg.layout().is_empty() {
                    return None;
                }
                (dtype, size(&required(call.args, beta?).shape()[1..]))
            } else {
                inputs.push(call.as_matrix(arg, leading)?);
                (arg.dtype(), size(&arg.shape()[leading..]))
            };
            args[index] = Some((dtype, width));
            outputs.extend(call.wants(index).then_some([height, width]));
            fits &= !call.wants(index) || height == 1 || height == rows;
        }
        if let Some(upstream) = call.upstream {
            inputs.push(call.as_matrix(upstream, upstream.shape().len())?);
        }
        let slopes = beta.is_some_and(|beta| call.wants(beta));
        let wanted = options.wanted.iter().filter(|&index| Some(index) != beta).collect();
        let (upstream, propto) = (call.upstream.is_some(), options.propto);
        let variant = Variant { family, dtype, len, cuts, args, upstream, propto, values, wanted, slopes };
        (fits && (slopes || !outputs.is_empty())).then_some(Self { variant, inputs, classes, outputs })
    }
}
