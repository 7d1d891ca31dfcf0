//! A GLM's information matrix at given parameters.

use super::data::Arrays;
use super::newton::packed::unpacked;
use super::problem::{Likelihood, Problem};
use super::sums::{Pass, Request};
use super::survey::Shape;
use super::{Data, Model};
use crate::op::call::common_type;
use crate::op::{ArgRole, Options};
use crate::{
    Array, Backend, DType, Layout, Memory, Op, Result, Standardisation, Typed, View, error::fail, setup,
};

impl Op {
    /// The observed information of a GLM: minus the Hessian of its log-likelihood, `[P, P]`.
    ///
    /// `args` are as for [`run`](Self::run). It waits for the device, and a value outside its domain gives NaN.
    ///
    /// | Op | The P rows and columns |
    /// |---|---|
    /// | [`Kind::Glm`](crate::op::Kind::Glm) | `alpha`, `beta`, then each other parameter that has one value for all rows. A `beta` of `[K, G]` gives `[G, P, P]` |
    /// | [`ordered_logistic_glm`](Self::ordered_logistic_glm) | `beta`, then `c` |
    /// | [`categorical_logit_glm`](Self::categorical_logit_glm) | For each class, its `alpha` and its column of `beta`. The matrix is singular until one class is left out |
    pub fn information<M: Memory>(
        &'static self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
    ) -> Result<Array<M>> {
        let terms = self.plan(args, &Options::default())?.terms;
        let information = match Likelihood::of(self) {
            Ok(Likelihood::Scalar(_)) => of_responses,
            Ok(_) => of_classes,
            Err(_) => fail!(Unsupported, "{}: only a GLM has an information matrix", self.name()),
        };
        information(self, backend, args, &terms).map_err(|error| error.within(self.name()))
    }
}

fn of_responses<M: Memory>(
    op: &'static Op,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    terms: &[usize],
) -> Result<Array<M>> {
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

    let parameters: Vec<_> = (0..shape[1]).flat_map(of_response).collect();
    let (dtype, len) = (common_type(args).computed_in(), columns + shared.len());
    let entries = at(op, &data, dtype, &parameters, None)?;
    Ok(setup::numbers(backend, dtype, entries.into_iter())?.reshaped(&[&terms[1..], &[len, len]].concat()))
}

fn of_classes<M: Memory>(
    op: &'static Op,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    terms: &[usize],
) -> Result<Array<M>> {
    let given = |role| args.get(op.position_of(role)?).cloned().flatten();
    let required = |role| given(role).expect("the plan has checked it");
    let (x, beta) = (required(ArgRole::Design), required(ArgRole::Coefficients));
    if x.shape().len() != 2 || x.shape()[..1] != *terms {
        fail!(Shape, "x has shape {:?} and the terms {terms:?}, but they must be [N, K] and [N]", x.shape());
    }
    let mut data = Data::at(backend, x).given("y", required(ArgRole::Outcome).broadcast_to(terms));
    for (name, role) in [("offset", ArgRole::Offset), ("weights", ArgRole::Weights)] {
        data = given(role).into_iter().fold(data, |data, values| data.given(name, values));
    }
    let host = |values: &View<'_, M>| Ok(backend.download(values)?.view().to_f64());
    let shared_row = |name: &str, values: View<'_, M>, len: usize| {
        if values.shape().len() == 2 && values.shape()[0] != 1 {
            fail!(Shape, "{name} has shape {:?}, but all rows must share it", values.shape());
        }
        host(&values.broadcast_to(&[1, len]))
    };
    let (classes, parameters) = if let Some(alpha) = given(ArgRole::Intercept) {
        let (classes, slopes) = (beta.shape()[1], host(&beta)?);
        let coefficients = [shared_row("alpha", alpha, classes)?, slopes].concat();
        let of_class = |class: usize| coefficients.iter().skip(class).step_by(classes).copied();
        (classes, (0..classes).flat_map(of_class).collect())
    } else {
        let c = required(ArgRole::Parameter);
        let cuts = c.shape()[c.shape().len() - 1];
        (cuts + 1, [host(&beta)?, shared_row("c", c, cuts)?].concat())
    };

    // A fit checks its data before it asks for sums, so those take them on trust. Here the op's total does that.
    let total = op.run(backend, args, None, &Options::default().sum(&[]))?.value.expect("it was not skipped");
    let (dtype, len) = (total.dtype(), parameters.len());
    if host(&total.view())?[0].is_nan() {
        return setup::filled(backend, f64::NAN, dtype, &[len, len]);
    }
    let entries = at(op, &data, dtype, &parameters, Some(classes))?;
    Ok(setup::numbers(backend, dtype, entries.into_iter())?.reshaped(&[len, len]))
}

/// The matrix of each response, from the sums that a fit would take at these `parameters` on the columns as they are.
fn at<M: Memory>(
    op: &'static Op,
    data: &Data<'_, M>,
    dtype: DType,
    parameters: &[f64],
    classes: Option<usize>,
) -> Result<Vec<f64>> {
    let arrays = Arrays { dtype, ..data.arrange(op)? };
    setup::require(data.backend, [dtype])?;
    let columns = arrays.x.shape()[1];
    let design =
        Standardisation { intercept: true, centres: vec![0.0; columns], factors: vec![1.0; columns] };
    let mut problem = Problem::with_design(&Model::new(op), Shape::of(&arrays), arrays.rows(), design)?;
    if let Some(classes) = classes {
        (problem.classes, problem.coefficients) = (classes, parameters.len());
    }
    let responses: Vec<_> = (0..arrays.responses).collect();
    let request = Request { pass: Pass::Newton, responses: &responses, parameters };
    let (sums, len) = (super::sums::of(&arrays, &problem, &request)?, problem.len());
    let each = sums.chunks_exact(Pass::Newton.len(&problem));
    Ok(each.flat_map(|sums| unpacked(&sums[1 + len..], len)).collect())
}
