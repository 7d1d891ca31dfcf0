//! A fit whose chunks Python reaches, perhaps in other processes. Its questions and their answers are plain data.

use numpy::{PyArray1, PyReadonlyArray1};
use ogive_core::fit::Chunk;
use ogive_core::fit::parts::{Chunks, Pass, Problem, Request, Survey};
use ogive_core::{Error, ErrorKind, Op, Result};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::state::PlainShape;
use super::watch::Watch;
use super::{Fits, Options, with_data};
use crate::error::{exception, guarded};

/// A [`Survey`] as a dictionary.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct PlainSurvey {
    shape: PlainShape,
    rows: usize,
    classes: f64,
    totals: [Vec<f64>; 3],
}

impl PlainSurvey {
    fn new(op: &Op, Survey { shape, rows, classes, totals }: Survey) -> Self {
        Self { shape: PlainShape::new(op, &shape), rows, classes, totals }
    }

    fn survey(self, op: &Op) -> Result<Survey> {
        let Self { shape, rows, classes, totals } = self;
        Ok(Survey { shape: shape.shape(op)?, rows, classes, totals })
    }

    fn problem(self, options: &Options) -> Result<Problem> {
        Problem::new(&options.model()?, &self.survey(options.op()?)?)
    }
}

#[pyfunction]
pub fn survey_chunk(options: Options, arrays: &Bound<'_, PyDict>) -> PyResult<PlainSurvey> {
    with_data(arrays, |data| options.op().and_then(|op| Ok(PlainSurvey::new(op, data.survey(op)?))))
}

#[pyfunction]
pub fn merge_surveys(options: Options, first: PlainSurvey, second: PlainSurvey) -> PyResult<PlainSurvey> {
    guarded(|| {
        let op = options.op()?;
        let mut whole = first.survey(op)?;
        whole.merge(&second.survey(op)?)?;
        Ok(PlainSurvey::new(op, whole))
    })
}

type Sums<'py> = (usize, Bound<'py, PyArray1<f64>>);

/// The rows and the sums of a chunk. The `survey` is that of all rows, with the chunk's own number of responses.
#[pyfunction]
pub fn sum_chunk<'py>(
    options: Options,
    survey: PlainSurvey,
    kind: usize,
    responses: PyReadonlyArray1<'py, usize>,
    parameters: PyReadonlyArray1<'py, f64>,
    arrays: &Bound<'py, PyDict>,
) -> PyResult<Sums<'py>> {
    let (responses, parameters) = (responses.as_slice()?, parameters.as_slice()?);
    let (rows, sums) = with_data(arrays, |data| {
        data.sums(&survey.problem(&options)?, &Request { pass: Pass::ALL[kind], responses, parameters })
    })?;
    Ok((rows, PyArray1::from_vec(arrays.py(), sums)))
}

#[pyfunction]
pub fn explain_chunk(options: Options, survey: PlainSurvey, arrays: &Bound<'_, PyDict>) -> PyResult<()> {
    with_data(arrays, |data| data.explain(&survey.problem(&options)?))
}

/// An object with the methods of [`Chunks`].
struct Source {
    object: Py<PyAny>,
    watch: Watch,
    raised: Option<PyErr>,
}

impl Source {
    fn ask<T>(&mut self, question: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Result<T> {
        let answer = Python::attach(|py| self.watch.report(py).and_then(|()| question(self.object.bind(py))));
        answer.map_err(|raised| {
            self.raised = Some(raised);
            Error::new(ErrorKind::Argument, "Python raised an exception")
        })
    }
}

impl Chunks for Source {
    fn survey(&mut self, op: &'static Op) -> Result<Survey> {
        self.ask(|object| {
            object.call_method0("survey")?.extract::<PlainSurvey>()?.survey(op).map_err(exception)
        })
    }

    fn sums(&mut self, _: &Problem, request: &Request<'_>) -> Result<(usize, Vec<f64>)> {
        self.ask(|object| {
            let (py, pass) = (object.py(), Pass::ALL.iter().position(|&pass| pass == request.pass));
            let points = (
                pass,
                PyArray1::from_slice(py, request.responses),
                PyArray1::from_slice(py, request.parameters),
            );
            let (rows, sums): (usize, PyReadonlyArray1<'_, f64>) =
                object.call_method1("sums", points)?.extract()?;
            Ok((rows, sums.as_slice()?.to_vec()))
        })
    }

    fn explain(&mut self, _: &Problem) -> Result<()> {
        self.ask(|object| object.call_method0("explain").map(drop))
    }
}

/// Runs the driver on this thread, so that `source` sees the caller's context and Ctrl-C.
#[pyfunction]
pub fn fit_in_chunks(
    py: Python<'_>,
    options: Options,
    source: Py<PyAny>,
    is_matrix: bool,
    report: Option<Py<PyAny>>,
) -> PyResult<Fits> {
    let mut source = Source { object: source, watch: Watch::new(report), raised: None };
    let fits = py.detach(|| guarded(|| source.watch.follow(options.model()?).fit_merged(&mut source)));
    let fits = source.raised.map_or(fits, Err)?;
    source.watch.report(py)?;
    Ok(Fits { options, fits, is_matrix })
}
