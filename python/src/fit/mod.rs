//! Fits of GLMs, on arrays that `ogive._fit` has made plain.

mod bar;
mod chunks;
mod results;
mod state;
mod watch;

use ogive_core::fit::{Data, Model};
use ogive_core::{Op, Result, Typed, View};
use ogive_cpu::Cpu;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::arrays::{Operand, operands};
use crate::error::{fail, guarded};
use crate::{catalogue, threads};
pub use bar::Bar;
pub use chunks::{explain_chunk, fit_in_chunks, merge_surveys, sum_chunk, survey_chunk};
pub use results::{Fits, status_names, wald_interval};
use watch::Watch;

/// A fit with fewer products than this in a pass is over too soon to need a thread that can be stopped.
const SHORT: f64 = 4e6;

/// A [`Model`] as a dictionary. Pickles hold it, so a change here is a new version of their format.
#[derive(Clone, FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    op: String,
    intercept: bool,
    ridge: f64,
    cox_reid: bool,
    sandwich: bool,
    max_steps: Option<usize>,
    names: Option<Vec<String>>,
}

impl Options {
    fn op(&self) -> Result<&'static Op> {
        catalogue::op(&self.op)
    }

    fn model(&self) -> Result<Model> {
        let mut model = Model::new(self.op()?).ridge(self.ridge);
        if !self.intercept {
            model = model.no_intercept();
        }
        if self.cox_reid {
            model = model.cox_reid();
        }
        if self.sandwich {
            model = model.sandwich();
        }
        if let Some(steps) = self.max_steps {
            model = model.max_steps(steps);
        }
        if let Some(names) = &self.names {
            model = model.names(names);
        }
        Ok(model)
    }
}

/// A dictionary of arrays.
struct Inputs<'py>(Vec<String>, Vec<Operand<'py>>);

type Views<'a> = [(&'a str, View<'a>)];

impl<'py> Inputs<'py> {
    fn new(arrays: &Bound<'py, PyDict>) -> PyResult<Self> {
        Ok(Self(arrays.keys().extract()?, operands(&PyTuple::new(arrays.py(), arrays.values())?)?))
    }

    fn views(&self) -> PyResult<Vec<(&str, View<'_>)>> {
        self.0.iter().zip(&self.1).map(|(name, operand)| Ok((name.as_str(), operand.view()?))).collect()
    }
}

fn named<'a>(views: &Views<'a>, name: &str) -> Result<View<'a>> {
    match views.iter().find(|(own, _)| *own == name) {
        Some((_, view)) => Ok(view.clone()),
        None => fail!(Argument, "the argument {name} is missing"),
    }
}

fn data<'a>(cpu: &'a Cpu, views: &Views<'a>) -> Result<Data<'a>> {
    let others = views.iter().filter(|(name, _)| *name != "x");
    Ok(others.fold(Data::at(cpu, named(views, "x")?), |data, (name, view)| data.given(name, view.clone())))
}

/// Runs `body` on a dictionary of arrays, without the GIL.
fn with_data<T: Send>(
    arrays: &Bound<'_, PyDict>,
    body: impl FnOnce(&Data<'_>) -> Result<T> + Send,
) -> PyResult<T> {
    let inputs = Inputs::new(arrays)?;
    let views = inputs.views()?;
    arrays.py().detach(|| guarded(|| body(&data(&threads::cpu()?, &views)?)))
}

/// Checks the shapes of a fit's arrays, and gives each but `x` its shape as a matrix of rows by responses.
#[pyfunction]
pub fn matrix_shapes(
    op: String,
    shapes: Vec<(String, Vec<usize>)>,
) -> PyResult<Vec<(&'static str, [usize; 2])>> {
    let views: Vec<_> =
        shapes.iter().map(|(name, shape)| (name.as_str(), View::scalar(&0_u8).broadcast_to(shape))).collect();
    guarded(|| {
        let op = catalogue::op(&op)?;
        data(&threads::cpu()?, &views)?.matrix_shapes(op).map_err(|error| error.within(op.name()))
    })
}

/// Fits arrays in memory. They are `partial` if they hold only some of the responses.
#[pyfunction]
pub fn fit_in_memory(
    options: Options,
    arrays: &Bound<'_, PyDict>,
    partial: bool,
    report: Option<Py<PyAny>>,
) -> PyResult<Fits> {
    let (py, inputs, watch) = (arrays.py(), Inputs::new(arrays)?, Watch::new(report));
    let views = inputs.views()?;
    let (model, y, is_short) = guarded(|| {
        let (model, y) = (watch.follow(options.model()?), named(&views, "y")?);
        let is_short = products(options.op()?, named(&views, "x")?.shape(), y.shape()) < SHORT;
        Ok((if partial { model.partial() } else { model }, y, is_short))
    })?;
    let fit = || model.fit_many(&data(&threads::cpu()?, &views)?);
    let fits = if is_short { py.detach(|| guarded(fit)) } else { watch.run(py, fit) }?;
    watch.report(py)?;
    Ok(Fits { options, fits, is_matrix: y.shape().len() > 1 })
}

/// About the work of one pass. It has no bound where the values of `y` decide the number of parameters.
fn products(op: &Op, x: &[usize], y: &[usize]) -> f64 {
    let has_classes = op.base_density().is_none();
    let [rows, columns, responses] =
        [x.first(), x.get(1), y.get(1)].map(|length| *length.unwrap_or(&1) as f64);
    if has_classes { f64::INFINITY } else { responses * (rows + columns) * (columns * columns + 100.0) }
}
