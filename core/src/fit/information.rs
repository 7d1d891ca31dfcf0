//! A GLM's information matrix at given parameters.

use super::data::Arrays;
use super::newton::packed::unpacked;
use super::problem::Problem;
use super::sums::{Pass, Request};
use super::survey::Shape;
use super::{Data, Model};
use crate::op::call::common_type;
use crate::op::{ArgRole, Options};
use crate::{Array, Backend, Layout, Memory, Op, Result, Standardisation, Typed, View, error::fail, setup};

impl Op {
    /// The observed information of an op of [`Kind::Glm`](crate::op::Kind::Glm): minus the Hessian of its log-likelihood.
    ///
    /// `args` are as for [`run`](Self::run). The P rows and columns are for `alpha`, `beta`, then each other parameter
    /// that has one value for all rows. A vector `beta` gives `[P, P]`, and `[K, G]` gives `[G, P, P]`. It waits for the
    /// device, and a value outside its domain gives NaN.
    pub fn information<M: Memory>(
        &'static self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
    ) -> Result<Array<M>> {
        let terms = self.plan(args, &Options::default())?.terms;
        information(self, backend, args, &terms).map_err(|error| error.within(self.name()))
    }
}

fn information<M: Memory>(
    op: &'static Op,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    terms: &[usize],
) -> Result<Array<M>> {
    if op.family().is_none() {
        fail!(Unsupported, "only a GLM with one predictor has an information matrix");
    }
    let with_role =
        |role| op.position_of(role).and_then(|at| args[at].clone()).expect("the plan has checked it");
    let (x, beta) = (with_role(ArgRole::Design), with_role(ArgRole::Coefficients));
    let (&[rows, columns], &[_] | &[_, _]) = (x.shape(), terms) else {
        fail!(
            Shape,
            "x has shape {:?} and the terms {terms:?}, but they must be [N, K], and [N] or [N, G]",
            x.shape()
        );
    };
    let shape = [rows, terms.get(1).copied().unwrap_or(1)];
    if terms[0] != rows {
        fail!(Shape, "x has {rows} rows, but the other arguments have {}", terms[0]);
    }
    let as_matrix = |values: &View<'_, M>| match terms.len() {
        1 => values.layout().broadcast_to(terms).with_new_axis(1),
        _ => values.layout().broadcast_to(terms),
    };

    // The arguments that all rows share are the parameters, and the rest are data.
    let (mut data, mut shared) = (Data::at(backend, x.clone()), Vec::new());
    for (arg, values) in op.args().iter().zip(args).filter_map(|(arg, values)| Some((arg, values.as_ref()?)))
    {
        if matches!(arg.role(), ArgRole::Design | ArgRole::Coefficients) {
            continue;
        }
        let matrix = values.with(|_| as_matrix(values));
        let is_shared = rows <= 1 || matrix.layout().strides()[0] == 0;
        match arg.role() {
            ArgRole::Intercept if !is_shared => {
                fail!(Shape, "alpha varies by row, so give that part as the offset")
            }
            ArgRole::Intercept | ArgRole::Parameter if is_shared && !arg.is_discrete() => {
                let first_row =
                    matrix.with(|layout| Layout::new(&shape[1..], &layout.strides()[1..], layout.offset()));
                let place = if arg.role() == ArgRole::Intercept { 0 } else { shared.len() };
                shared.insert(place, backend.download(&first_row)?.view().to_f64());
            }
            role => data = data.given(if role == ArgRole::Outcome { "y" } else { arg.name() }, matrix),
        }
    }
    let beta = if beta.shape().len() == 1 { beta.with(|layout| layout.with_new_axis(1)) } else { beta };
    let beta = backend.download(&beta.broadcast_to(&[columns, shape[1]]))?.view().to_f64();
    let of_response = |response: usize| {
        let slopes = beta.iter().skip(response).step_by(shape[1]).copied();
        [shared[0][response]]
            .into_iter()
            .chain(slopes)
            .chain(shared[1..].iter().map(move |values| values[response]))
    };

    let arrays = Arrays { dtype: common_type(args).computed_in(), ..data.arrange(op)? };
    setup::require(backend, [arrays.dtype])?;
    let design =
        Standardisation { intercept: true, centres: vec![0.0; columns], factors: vec![1.0; columns] };
    let problem = Problem::with_design(&Model::new(op), Shape::of(&arrays), rows, design)?;
    let responses: Vec<_> = (0..shape[1]).collect();
    let parameters: Vec<_> = responses.iter().flat_map(|&response| of_response(response)).collect();
    let request = Request { pass: Pass::Newton, responses: &responses, parameters: &parameters };
    let (sums, len) = (super::sums::of(&arrays, &problem, &request)?, problem.len());
    let whole =
        sums.chunks_exact(Pass::Newton.len(&problem)).flat_map(|sums| unpacked(&sums[1 + len..], len));
    Ok(setup::numbers(backend, arrays.dtype, whole)?.reshaped(&[&terms[1..], &[len, len]].concat()))
}
