//! Fits as arrays, and as a count by status.

use std::collections::BTreeMap;

use anyhow::Result;
use comfy_table::{Table, presets};
use ogive_core::fit::{Fit, Status};
use ogive_core::op::ArgRole;
use ogive_core::{Array, Element, Typed, View};

/// The number that the array `status` holds for each. New ones go at the end.
const CODES: [Status; 7] = [
    Status::Converged,
    Status::Separated,
    Status::DispersionAtLimit,
    Status::AllZero,
    Status::RankDeficient { column: 0 },
    Status::OutOfSteps,
    Status::InvalidData,
];

/// Where `y` was a matrix, each array gains a last axis of responses.
pub fn arrays(fits: &[Fit], inputs: &[(&str, View<'_>)], is_matrix: bool) -> Result<Vec<(String, Array)>> {
    let (first, responses) = (&fits[0], if is_matrix { &[fits.len()][..] } else { &[] });
    let stacked = |shape: &[usize], of: &dyn Fn(&Fit) -> Vec<f64>| {
        let each: Vec<_> = fits.iter().map(of).collect();
        let values = (0..each[0].len()).flat_map(|at| each.iter().map(move |own| own[at]));
        Array::from_vec(values.collect(), &[shape, responses].concat())
    };
    let mut arrays = Vec::new();
    for arg in first.op().args() {
        let name = arg.name();
        let fixed = inputs.iter().find(|&&(own, _)| own == name && arg.role() == ArgRole::Parameter);
        let pair = match (first.argument(name), fixed) {
            (Some(own), _) => [Fit::argument, Fit::argument_errors]
                .map(|part| stacked(own.shape(), &|fit| part(fit, name).map_or(Vec::new(), Array::into_vec))),
            (None, Some((_, values))) => {
                let (mut values, mut shape) = (values.to_f64(), values.shape().to_vec());
                if values.len() == 1 || shape.first() == Some(&1) {
                    (values, shape) = (values.repeat(fits.len() / values.len()), responses.to_vec());
                }
                [Array::from_vec(values.clone(), &shape), Array::from_vec(vec![0.0; values.len()], &shape)]
            }
            (None, None) => continue,
        };
        for (prefix, array) in ["", "se_"].into_iter().zip(pair) {
            arrays.push((format!("{prefix}{name}"), array?));
        }
    }
    let len = first.estimates().len();
    let code = |fit: &Fit| {
        CODES.iter().position(|status| status.name() == fit.status().name()).map_or(-1, |at| at as i32)
    };
    let others = [
        ("covariance", stacked(&[len, len], &|fit| fit.covariance().to_vec())),
        ("p_value", stacked(&[len], &|fit| fit.parameters().iter().map(|test| test.p_value).collect())),
        ("log_likelihood", each(fits, responses, Fit::log_likelihood)),
        ("deviance", each(fits, responses, Fit::deviance)),
        ("aic", each(fits, responses, Fit::aic)),
        ("converged", each(fits, responses, |fit| u8::from(fit.converged()))),
        ("status", each(fits, responses, code)),
        ("iterations", each(fits, responses, |fit| fit.iterations() as i64)),
    ];
    for (name, array) in others {
        arrays.push((name.into(), array?));
    }
    Ok(arrays)
}

fn each<T: Element>(fits: &[Fit], shape: &[usize], of: impl Fn(&Fit) -> T) -> ogive_core::Result<Array> {
    Array::from_vec(fits.iter().map(of).collect(), shape)
}

/// How many responses have each status, and the first that has it.
pub fn counts(fits: &[Fit]) -> Table {
    let mut counts = BTreeMap::new();
    for (response, fit) in fits.iter().enumerate() {
        counts.entry((!fit.converged(), fit.status().to_string())).or_insert([0, response])[0] += 1;
    }
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(["status", "responses", "the first"]);
    table.add_rows(
        counts
            .into_iter()
            .map(|((_, status), [count, first])| [status, count.to_string(), first.to_string()]),
    );
    table
}
