//! Fits as dictionaries of plain values. Pickles hold these, so a change here is a new version of their format.

use ogive_core::fit::parts::{Record, Shape};
use ogive_core::{Op, Result};
use pyo3::prelude::*;

use super::{Fits, Options};
use crate::arrays::{dtype_named, name_of};
use crate::error::fail;

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct PlainShape {
    columns: usize,
    responses: usize,
    dtype: String,
    given: Vec<String>,
}

impl PlainShape {
    pub fn new(op: &Op, shape: &Shape) -> Self {
        let given = shape.given.iter().map(|at| op.args()[at].name().into()).collect();
        Self { columns: shape.columns, responses: shape.responses, dtype: name_of(shape.dtype), given }
    }

    pub fn shape(&self, op: &Op) -> Result<Shape> {
        let given = self.given.iter().map(|name| op.position(name)).collect::<Result<_>>()?;
        Ok(Shape {
            columns: self.columns,
            responses: self.responses,
            dtype: dtype_named(&self.dtype)?,
            given,
        })
    }
}

/// A [`Record`] with its model. Floats are the bytes of little-endian f64.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct State {
    model: Options,
    shape: PlainShape,
    is_matrix: bool,
    classes: usize,
    status: Vec<usize>,
    dependent_column: Vec<usize>,
    iterations: Vec<usize>,
    estimates: Vec<u8>,
    covariance: Vec<u8>,
    log_likelihood: Vec<u8>,
    deviance: Vec<u8>,
    observations: Vec<u8>,
    effective_coefficients: Vec<u8>,
}

impl State {
    pub fn new(fits: &Fits) -> Self {
        let record = Record::of(&fits.fits);
        Self {
            model: fits.options.clone(),
            shape: PlainShape::new(fits.fits[0].op(), &record.shape),
            is_matrix: fits.is_matrix,
            classes: record.classes,
            status: record.status,
            dependent_column: record.dependent_column,
            iterations: record.iterations,
            estimates: bytes(&record.estimates),
            covariance: bytes(&record.covariance),
            log_likelihood: bytes(&record.log_likelihood),
            deviance: bytes(&record.deviance),
            observations: bytes(&record.observations),
            effective_coefficients: bytes(&record.coefficients),
        }
    }

    pub fn fits(self) -> Result<Fits> {
        if !self.is_matrix && self.shape.responses != 1 {
            fail!(Shape, "a vector y has {} responses", self.shape.responses);
        }
        let record = Record {
            shape: self.shape.shape(self.model.op()?)?,
            classes: self.classes,
            status: self.status,
            dependent_column: self.dependent_column,
            iterations: self.iterations,
            estimates: floats(&self.estimates)?,
            covariance: floats(&self.covariance)?,
            log_likelihood: floats(&self.log_likelihood)?,
            deviance: floats(&self.deviance)?,
            observations: floats(&self.observations)?,
            coefficients: floats(&self.effective_coefficients)?,
        };
        Ok(Fits { fits: record.fits(&self.model.model()?)?, options: self.model, is_matrix: self.is_matrix })
    }
}

fn bytes(floats: &[f64]) -> Vec<u8> {
    floats.iter().flat_map(|float| float.to_le_bytes()).collect()
}

fn floats(bytes: &[u8]) -> Result<Vec<f64>> {
    let (whole, []) = bytes.as_chunks() else { fail!(Shape, "{} bytes are no list of floats", bytes.len()) };
    Ok(whole.iter().copied().map(f64::from_le_bytes).collect())
}
