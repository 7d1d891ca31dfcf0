//! The fits of one call. Each method serves all responses at once.

use ogive_core::fit::parts::Batch;
use ogive_core::fit::{Estimate, Fit, Status, Test};
use ogive_core::{Array, Result, Typed};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::state::State;
use super::{Inputs, Options, with_data};
use crate::arrays::{Operand, operands, to_array_or_number};
use crate::error::{fail, guarded, refused};

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, module = "ogive._native")]
pub struct Fits {
    #[pyo3(get)]
    pub options: Options,
    pub fits: Vec<Fit>,
    #[pyo3(get)]
    pub is_matrix: bool,
}

impl Fits {
    fn batch(&self) -> Batch<'_> {
        Batch { fits: &self.fits, is_matrix: self.is_matrix }
    }

    /// The fields of some estimates of this shape for each response.
    fn estimates(&self, shape: &[usize], of: impl Fn(&Fit) -> Result<Vec<Estimate>>) -> Result<[Array; 5]> {
        let all = self.fits.iter().map(of).collect::<Result<Vec<_>>>()?;
        let field = |field: fn(&Estimate) -> f64| {
            self.batch()
                .stack(shape, &all.iter().map(|own| own.iter().map(field).collect()).collect::<Vec<Vec<_>>>())
        };
        Ok([
            field(|own| own.value)?,
            field(|own| own.standard_error)?,
            field(|own| own.statistic)?,
            field(|own| own.p_value)?,
            field(|own| own.degrees_of_freedom)?,
        ])
    }

    /// The fields of each response's test.
    fn tests(&self, test: impl Fn(usize) -> Result<Test>) -> Result<[Array; 4]> {
        let all = self.batch().tests(test)?;
        let field = |field: fn(&Test) -> f64| {
            self.batch().stack(&[], &all.iter().map(|own| [field(own)]).collect::<Vec<_>>())
        };
        Ok([
            field(|own| own.statistic)?,
            field(|own| own.p_value)?,
            field(|own| own.degrees_of_freedom)?,
            field(|own| own.residual_degrees_of_freedom)?,
        ])
    }
}

/// Computes some arrays without the GIL.
fn computed<const N: usize>(
    py: Python<'_>,
    body: impl FnOnce() -> Result<[Array; N]> + Send,
) -> PyResult<Vec<Object<'_>>> {
    py.detach(|| guarded(body))?.into_iter().map(|array| to_array_or_number(py, array)).collect()
}

#[pymethods]
impl Fits {
    /// The responses of one or more states, side by side.
    #[new]
    fn new(states: Vec<State>) -> PyResult<Self> {
        guarded(|| {
            let mut parts = states.into_iter().map(State::fits);
            let mut whole = parts.next().expect("there is a state")?;
            for part in parts {
                whole.fits.extend(part?.fits);
            }
            Ok(whole)
        })
    }

    fn state(&self) -> State {
        State::new(self)
    }

    fn __len__(&self) -> usize {
        self.fits.len()
    }

    fn select(&self, responses: Vec<usize>, is_matrix: bool) -> PyResult<Self> {
        if responses.is_empty() {
            return Err(refused("no response is selected"));
        }
        let fits = guarded(|| Ok(responses.iter().map(|&at| self.fits[at].clone()).collect()))?;
        Ok(Self { options: self.options.clone(), fits, is_matrix })
    }

    fn parameter_names(&self) -> &[String] {
        self.fits[0].names()
    }

    fn position(&self, name: &str) -> PyResult<usize> {
        guarded(|| self.fits[0].position(name))
    }

    fn result_names(&self, fixed: &Bound<'_, PyDict>) -> PyResult<Vec<String>> {
        Ok(self.batch().names(&Inputs::new(fixed)?.views()?))
    }

    fn result<'py>(&self, name: &str, fixed: &Bound<'py, PyDict>) -> PyResult<Object<'py>> {
        let inputs = Inputs::new(fixed)?;
        let views = inputs.views()?;
        Ok(computed(fixed.py(), || Ok([self.batch().array(name, &views)?]))?.remove(0))
    }

    /// The observations, and the residual degrees of freedom.
    fn sizes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        computed(py, || {
            Ok([self.batch().each(Fit::observations)?, self.batch().each(Fit::residual_degrees_of_freedom)?])
        })
    }

    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        computed(py, || self.estimates(&[self.batch().parameters()], |fit| Ok(fit.parameters())))
    }

    fn estimate<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Vec<Object<'py>>> {
        computed(py, || self.estimates(&[], |fit| Ok(vec![fit.estimate(name)?])))
    }

    fn contrast<'py>(&self, py: Python<'py>, weights: Vec<f64>) -> PyResult<Vec<Object<'py>>> {
        computed(py, || self.estimates(&[], |fit| Ok(vec![fit.contrast(&weights)?])))
    }

    fn wald_test<'py>(&self, py: Python<'py>, contrasts: Vec<Vec<f64>>) -> PyResult<Vec<Object<'py>>> {
        computed(py, || self.tests(|at| self.fits[at].wald_test(&contrasts)))
    }

    fn likelihood_ratio<'py>(&self, py: Python<'py>, reduced: &Self) -> PyResult<Vec<Object<'py>>> {
        computed(py, || {
            if reduced.fits.len() != self.fits.len() {
                fail!(Shape, "the fits have {} and {} responses", self.fits.len(), reduced.fits.len());
            }
            self.tests(|at| self.fits[at].likelihood_ratio(&reduced.fits[at]))
        })
    }

    /// The predictor, the mean, the variance and the probabilities.
    fn predict<'py>(&self, rows: &Bound<'py, PyDict>) -> PyResult<Vec<Option<Object<'py>>>> {
        let all = with_data(rows, |rows| self.batch().predict(rows))?;
        let parts = [Some(all.predictor), all.mean, all.variance, all.probabilities];
        parts
            .into_iter()
            .map(|part| part.map(|array| to_array_or_number(rows.py(), array)).transpose())
            .collect()
    }

    /// The first column that some response found to depend on the others.
    fn dependent_column(&self) -> Option<usize> {
        self.fits.iter().find_map(|fit| match fit.status() {
            Status::RankDeficient { column } => Some(column),
            _ => None,
        })
    }

    fn diagnosis(&self, response: usize) -> PyResult<String> {
        guarded(|| Ok(self.fits[response].diagnosis()))
    }

    fn table(&self, response: usize) -> PyResult<String> {
        guarded(|| Ok(self.fits[response].to_string()))
    }

    fn counts(&self, labels: Option<Bound<'_, PyTuple>>) -> String {
        let label = |at| Some(labels.as_ref()?.get_item(at).ok()?.to_string());
        self.batch().counts(|at| label(at).unwrap_or_else(|| at.to_string()))
    }
}

/// By their codes.
#[pyfunction]
pub fn status_names() -> Vec<&'static str> {
    Status::KINDS.iter().map(|status| status.name()).collect()
}

/// The ends of the intervals of some `fields`: values, standard errors and degrees of freedom, all of one shape.
#[pyfunction]
pub fn wald_interval<'py>(fields: &Bound<'py, PyTuple>, level: f64) -> PyResult<Vec<Object<'py>>> {
    let operands = operands(fields)?;
    let views = operands.iter().map(Operand::view).collect::<PyResult<Vec<_>>>()?;
    computed(fields.py(), || {
        let [values, errors, freedoms] = [0, 1, 2].map(|field| views[field].to_f64());
        let interval = |at: usize| Estimate::new(values[at], errors[at], freedoms[at]).interval(level);
        let (low, high) = (0..values.len()).map(interval).map(<(f64, f64)>::from).unzip();
        Ok([Array::from_vec(low, views[0].shape())?, Array::from_vec(high, views[0].shape())?])
    })
}
