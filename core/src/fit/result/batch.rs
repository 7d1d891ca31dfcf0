//! The fits of one call as arrays, and as a count by status.

use std::collections::BTreeMap;

use comfy_table::{Table, presets};

use super::summary::printable;
use super::{Fit, Test};
use crate::fit::{Data, Prediction};
use crate::op::ArgRole;
use crate::{Array, Element, Result, Typed, View, error::fail};

/// The fits of one model to one or more responses.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// At least one.
    pub fits: &'a [Fit],
    /// Whether `y` was a matrix, so that each array gains a last axis of responses.
    pub is_matrix: bool,
}

/// The arrays that the fits were given, by name. Only those of fixed parameters are read.
type Inputs<'a> = [(&'a str, View<'a>)];

type Layout = fn(Batch<'_>) -> Result<Array>;

/// The results that every family has.
const COMMON: [(&str, Layout); 8] = [
    ("covariance", |all| all.stacked(&[all.parameters(); 2], |fit| fit.covariance().to_vec())),
    ("p_value", |all| {
        all.stacked(&[all.parameters()], |fit| fit.parameters().iter().map(|test| test.p_value).collect())
    }),
    ("log_likelihood", |all| all.each(Fit::log_likelihood)),
    ("deviance", |all| all.each(Fit::deviance)),
    ("aic", |all| all.each(Fit::aic)),
    ("converged", |all| all.each(|fit| u8::from(fit.converged()))),
    ("status", |all| all.each(|fit| fit.status().code() as i32)),
    ("iterations", |all| all.each(|fit| fit.iterations() as i64)),
];

impl Batch<'_> {
    /// The names of the arrays: each argument that was fitted or fixed, with its errors, then the common results.
    pub fn names(self, inputs: &Inputs<'_>) -> Vec<String> {
        let args = self.fits[0].op().args().iter().map(|arg| arg.name());
        args.filter(|name| self.fits[0].argument(name).is_some() || self.fixed(name, inputs).is_some())
            .flat_map(|name| [name.into(), format!("se_{name}")])
            .chain(COMMON.map(|(name, _)| name.into()))
            .collect()
    }

    /// The array with one of the [`names`](Self::names).
    pub fn array(self, name: &str, inputs: &Inputs<'_>) -> Result<Array> {
        if let Some((_, layout)) = COMMON.iter().find(|(own, _)| *own == name) {
            return layout(self);
        }
        let (argument, is_error) = name.strip_prefix("se_").map_or((name, false), |rest| (rest, true));
        if let Some(first) = self.fits[0].argument(argument) {
            let part = if is_error { Fit::argument_errors } else { Fit::argument };
            return self
                .stacked(first.shape(), |fit| part(fit, argument).map_or(Vec::new(), Array::into_vec));
        }
        let Some(given) = self.fixed(argument, inputs) else { fail!(Argument, "there is no result {name}") };
        let (mut values, mut shape) = (given.to_f64(), given.shape().to_vec());
        if values.len() == 1 || shape.first() == Some(&1) {
            (values, shape) = (values.repeat(self.fits.len() / values.len()), self.shape(&[]));
        }
        if is_error {
            values.fill(0.0);
        }
        Array::from_vec(values, &shape)
    }

    fn fixed<'a>(self, name: &str, inputs: &'a Inputs<'a>) -> Option<&'a View<'a>> {
        self.fits[0].op().args().iter().find(|arg| arg.name() == name && arg.role() == ArgRole::Parameter)?;
        inputs.iter().find(|(own, _)| *own == name).map(|(_, values)| values)
    }

    /// The number of parameters in each fit.
    pub fn parameters(self) -> usize {
        self.fits[0].estimates().len()
    }

    fn shape(self, of_one: &[usize]) -> Vec<usize> {
        of_one.iter().copied().chain(self.is_matrix.then_some(self.fits.len())).collect()
    }

    /// One number from each fit.
    pub fn each<T: Element>(self, of: impl Fn(&Fit) -> T) -> Result<Array> {
        Array::from_vec(self.fits.iter().map(of).collect(), &self.shape(&[]))
    }

    /// An array of this shape from each fit.
    pub fn stacked(self, shape: &[usize], of: impl Fn(&Fit) -> Vec<f64>) -> Result<Array> {
        self.stack(shape, &self.fits.iter().map(of).collect::<Vec<_>>())
    }

    /// The elements of an array of this shape for each fit, as one array.
    pub fn stack(self, shape: &[usize], each: &[impl AsRef<[f64]>]) -> Result<Array> {
        let values = (0..shape.iter().product()).flat_map(|at| each.iter().map(move |own| own.as_ref()[at]));
        Array::from_vec(values.collect(), &self.shape(shape))
    }

    /// The test of each response, by its position. One that fails is NaN, unless no response has a result.
    pub fn tests(self, test: impl Fn(usize) -> Result<Test>) -> Result<Vec<Test>> {
        let tests: Vec<_> = (0..self.fits.len()).map(test).collect();
        if tests.iter().flatten().all(|test| test.statistic.is_nan()) {
            return tests.into_iter().collect();
        }
        let first = *tests.iter().flatten().next().expect("one has a result");
        let undefined = Test { statistic: f64::NAN, p_value: f64::NAN, ..first };
        Ok(tests.into_iter().map(|test| test.unwrap_or(undefined)).collect())
    }

    /// [`Fit::predict`] for every response, in f64. The `rows` have no `y`, and only categories give the predictor a second axis.
    pub fn predict(self, rows: &Data<'_>) -> Result<Prediction> {
        let (op, count) = (self.fits[0].op(), rows.x.shape().first().copied().unwrap_or(0));
        // The shape of `y` says how the other arrays broadcast.
        let rows = rows.clone().given("y", View::scalar(&0_u8).broadcast_to(&self.shape(&[count])));
        let arrays = rows.arrange(op)?;
        let predict = |(at, fit): (usize, &Fit)| fit.predict_at(&arrays.part(0..count, at..at + 1));
        let all = self.fits.iter().enumerate().map(predict).collect::<Result<Vec<_>>>()?;
        let stacked = |part: fn(&Prediction) -> Option<&Array>| {
            let each: Vec<_> = all.iter().filter_map(part).map(|array| array.view().to_f64()).collect();
            let shape = part(&all[0])?.shape();
            Some(self.stack(if shape.get(1) == Some(&1) { &shape[..1] } else { shape }, &each))
        };
        Ok(Prediction {
            predictor: stacked(|own| Some(&own.predictor)).expect("each has one")?,
            mean: stacked(|own| own.mean.as_ref()).transpose()?,
            variance: stacked(|own| own.variance.as_ref()).transpose()?,
            probabilities: stacked(|own| own.probabilities.as_ref()).transpose()?,
        })
    }

    /// A table of how many responses have each status, with the label of the first that has it.
    pub fn counts(self, label: impl Fn(usize) -> String) -> String {
        let mut counts = BTreeMap::new();
        for (response, fit) in self.fits.iter().enumerate() {
            counts.entry((!fit.converged(), fit.status().to_string())).or_insert([0, response])[0] += 1;
        }
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header(["status", "responses", "the first"]);
        for ((_, status), [count, first]) in counts {
            table.add_row([status, count.to_string(), printable(&label(first))]);
        }
        table.to_string()
    }
}
