//! Every family, option and result against statsmodels, glum and SciPy, whose values `fits/generate.py` writes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ogive_core::fit::{Fit, Model};
use ogive_core::{Backend, DType, Memory};
use serde::Deserialize;

use super::Uploaded;
use crate::cases::Numbers;
use crate::check::{Check, Settings, ensure, is_representative};
use crate::checks::named;
use crate::{Measure, Record, Stop};

const COLUMNS: usize = 3;
/// Where the rows are cut in two. The CPU has one kernel for each of the two lengths.
const CUT: usize = 200;

#[derive(Deserialize)]
struct File {
    ridge: f64,
    contrasts: Vec<Vec<f64>>,
    level: f64,
    predicted: usize,
    data: BTreeMap<String, Vec<f64>>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    op: String,
    y: String,
    options: Vec<String>,
    fixed: BTreeMap<String, f64>,
    expected: BTreeMap<String, Expected>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Expected {
    One(f64),
    Many(Vec<f64>),
}

static FILE: LazyLock<File> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../fits/fits.json")).expect("it was generated")
});

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    for cases in FILE.cases.chunk_by(|a, b| a.op == b.op) {
        let op = named(&cases[0].op);
        let is_chosen = !(settings.quick && settings.gpu) || is_representative(op);
        for &dtype in settings.floats().iter().filter(|_| is_chosen) {
            checks.push(Check::new(op.name(), "fit", dtype, move |context, record| {
                // The fence hides a backend's own kernel for the sums, so both ways are checked.
                let backends =
                    [context.backend].into_iter().chain(context.bare.has_moments().then_some(context.bare));
                let mut pairs = backends.flat_map(|backend| cases.iter().map(move |case| (backend, case)));
                pairs.try_for_each(|(backend, case)| {
                    case.check(backend, dtype, record).map_err(|stop| stop.during(case.label()))
                })
            }));
        }
    }
    checks
}

impl Case {
    fn has(&self, option: &str) -> bool {
        self.options.iter().any(|own| own == option)
    }

    fn label(&self) -> String {
        let fixed = self.fixed.keys().map(|name| format!("fixed {name}"));
        Some(self.options.iter().cloned().chain(fixed).collect::<Vec<_>>().join(", "))
            .filter(|label| !label.is_empty())
            .unwrap_or("plain".into())
    }

    fn model(&self) -> Model {
        self.options.iter().fold(Model::new(named(&self.op)), |model, option| match option.as_str() {
            "no intercept" => model.no_intercept(),
            "sandwich" => model.sandwich(),
            "ridge" => model.ridge(FILE.ridge),
            "Cox-Reid" => model.cox_reid(),
            _ => model,
        })
    }

    fn check<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        dtype: DType,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let (op, rows) = (named(&self.op), FILE.data[&self.y].len());
        let y_type = if op.args()[0].is_discrete() { DType::I32 } else { dtype };
        let mut arrays = vec![
            ("x", Numbers::new(dtype, &[rows, COLUMNS], |at| FILE.data["x"][at])),
            ("y", Numbers::vector(y_type, &FILE.data[&self.y])),
        ];
        let given = ["offset", "weights", "n"]
            .into_iter()
            .filter(|&name| self.has(name) || name == "n" && op.position(name).is_ok());
        arrays.extend(given.map(|name| (name, Numbers::vector(dtype, &FILE.data[name]))));
        arrays.extend(self.fixed.iter().map(|(name, &value)| (name.as_str(), Numbers::scalar(dtype, value))));
        let (data, model) = (Uploaded::new(backend, &arrays)?, self.model());

        let whole = model.fit(&data.whole())?;
        let in_chunks = model.fit_chunks(|add| {
            [0..CUT, CUT..rows].into_iter().try_for_each(|rows| add(&data.part(rows, COLUMNS)))
        })?;
        for (fit, way) in [(&whole, "whole"), (&in_chunks[0], "in chunks")] {
            ensure!(fit.converged(), "{way}: {}", fit.diagnosis());
            for (name, expected) in &self.expected {
                let expected = match expected {
                    Expected::One(value) => std::slice::from_ref(value),
                    Expected::Many(values) => values,
                };
                let (actual, sizes) = self.result(name, fit, &data, expected)?;
                ensure!(
                    actual.len() >= expected.len(),
                    "there are {} {name}, not {}",
                    actual.len(),
                    expected.len()
                );
                // statsmodels takes the ordered model's derivatives by differences.
                let share = if dtype == DType::F32 {
                    1e-3
                } else if self.op.starts_with("ordered") {
                    1e-5
                } else {
                    1e-6
                };
                let epsilon = if dtype == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
                let mut measure = Measure::new(self.label(), name, (share / epsilon).round());
                for (index, ((&expected, actual), size)) in expected.iter().zip(actual).zip(sizes).enumerate()
                {
                    measure.observe((actual - expected).abs() / size / epsilon, expected, actual, || {
                        format!("element {index}, {way}")
                    });
                }
                record.push(measure);
            }
        }
        Ok(())
    }

    /// One of the results, with the sizes that its errors are measured against.
    fn result<M: Memory>(
        &self,
        name: &str,
        fit: &Fit,
        data: &Uploaded<'_, M>,
        expected: &[f64],
    ) -> Result<(Vec<f64>, Vec<f64>), Stop> {
        let (tests, errors) = (fit.parameters().into_iter(), fit.standard_errors());
        let relative = |values| (values, expected.iter().map(|value| value.abs()).collect());
        // A p-value is about `exp(-statistic / 2)`.
        let of_p_value = |p: f64| p * (1.0 - 2.0 * p.ln());
        let test = |test: ogive_core::fit::Test| {
            (vec![test.statistic, test.p_value], vec![expected[0].max(1.0), of_p_value(expected[1])])
        };
        Ok(match name {
            "estimates" => (fit.estimates().to_vec(), errors),
            "errors" => relative(errors),
            "p_values" => {
                (tests.map(|test| test.p_value).collect(), expected.iter().map(|&p| of_p_value(p)).collect())
            }
            "upper_ends" => (tests.map(|test| test.interval(FILE.level)[1]).collect(), errors),
            "contrast" => {
                let contrast = fit.contrast(&FILE.contrasts[0])?;
                (vec![contrast.value, contrast.standard_error], vec![expected[1]; 2])
            }
            "wald_test" => test(fit.wald_test(&FILE.contrasts)?),
            "likelihood_ratio" => test(fit.likelihood_ratio(
                &self.model().fit(&data.part(0..FILE.data[&self.y].len(), COLUMNS - 1))?,
            )?),
            "log_likelihood" => (vec![fit.log_likelihood()], vec![1.0]),
            "aic" => (vec![fit.aic()], vec![2.0]),
            "deviance" => relative(vec![fit.deviance()]),
            _ => {
                let prediction = fit.predict(&data.part(0..FILE.predicted, COLUMNS))?;
                let Some(means) = prediction.mean.or(prediction.probabilities) else {
                    return Ok(Default::default());
                };
                relative(Numbers::download(data.backend, &means.view())?.values)
            }
        })
    }
}
