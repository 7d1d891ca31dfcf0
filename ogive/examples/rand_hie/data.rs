//! The data and the published fit. `README.md` beside this file credits both.
#![allow(dead_code, reason = "the published fit is for tests")]

use anyhow::Result;
use ogive::burn::prelude::*;
use ogive::burn::tensor::DType;

/// The negative binomial fit: the intercept, a coefficient for each column, and the dispersion.
pub const PUBLISHED: [f64; 11] = [
    0.6635560872,
    -0.0579469537,
    -0.2677877188,
    0.0412060771,
    -0.0381376804,
    0.2689157722,
    0.0381637446,
    -0.0441338846,
    0.0172521803,
    0.1779607874,
    0.7734231152,
];
pub const PUBLISHED_LOG_LIKELIHOOD: f64 = -43383.66207654;

pub const NAMES: [&str; COLUMNS] =
    ["lncoins", "idp", "lpi", "fmde", "physlm", "disea", "hlthg", "hlthf", "hlthp"];
const COLUMNS: usize = 9;

/// The visits to a doctor, and the design.
pub fn load(device: &Device, dtype: DType) -> Result<(Tensor<1, Int>, Tensor<2>)> {
    let mut reader = csv::Reader::from_reader(&include_bytes!("randhie.csv")[..]);
    let rows: Vec<(i32, [f64; COLUMNS])> = reader.deserialize().collect::<Result<_, _>>()?;
    let (visits, design): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let design = TensorData::new(design.concat(), [visits.len(), COLUMNS]);
    Ok((Tensor::from_data(&visits[..], device), Tensor::from_data(design, (device, dtype))))
}
