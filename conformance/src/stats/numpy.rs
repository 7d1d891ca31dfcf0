//! Every statistic and method against NumPy, from the file that `generator/numpy_table.py` writes and describes.

use std::error::Error;
use std::io::Cursor;
use std::sync::LazyLock;

use ogive_core::stats::Kind;
use ogive_core::{DType, Memory};
use serde::Deserialize;

use super::case::Case;
use super::spec::Spec;
use crate::Stop;
use crate::cases::Numbers;
use crate::check::{Check, Settings, ensure};
use crate::error::Truth;

#[derive(Deserialize)]
struct Entry {
    op: String,
    x: Stored,
    value: Stored,
    axes: Vec<isize>,
    /// The size of the terms that may cancel in a value.
    scale: f64,
    ddof: Option<usize>,
    k: Option<usize>,
    q: Option<Vec<f64>>,
    method: Option<String>,
    skip_nan: Option<bool>,
}

#[derive(Deserialize)]
struct Stored {
    start: usize,
    shape: Vec<usize>,
}

type Table = (Vec<Entry>, Vec<f64>);

fn read() -> Result<Table, Box<dyn Error>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(include_bytes!("numpy.npz")))?;
    let index: Vec<u8> = npyz::NpyFile::new(archive.by_name("index.npy")?)?.into_vec()?;
    let numbers = npyz::NpyFile::new(archive.by_name("numbers.npy")?)?.into_vec()?;
    Ok((serde_json::from_slice(&index)?, numbers))
}

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    Kind::ALL
        .iter()
        .flat_map(|&kind| settings.floats().iter().map(move |&dtype| check(kind, dtype)))
        .collect()
}

fn check<M: Memory>(kind: Kind, dtype: DType) -> Check<M> {
    static TABLE: LazyLock<Result<Table, String>> =
        LazyLock::new(|| read().map_err(|error| error.to_string()));
    Check::new(kind.name(), "table", dtype, move |context, record| {
        let (entries, numbers) =
            TABLE.as_ref().map_err(|error| Stop::Failed(format!("the table cannot be read: {error}")))?;
        let array = |stored: &Stored, dtype| {
            Numbers::new(dtype, &stored.shape, |index| numbers[stored.start + index])
        };
        for entry in entries.iter().filter(|entry| entry.op == kind.name()) {
            let spec = Spec {
                ddof: entry.ddof.unwrap_or(0),
                k: entry.k,
                q: entry.q.clone(),
                method: entry.method.as_deref().unwrap_or("linear").parse()?,
                skip_nan: entry.skip_nan.unwrap_or(false),
                ..Spec::new(kind, &entry.axes)
            };
            // With NaNs skipped, a device compiles a kernel for each method.
            let costly = context.settings.gpu && context.settings.quick && spec.skip_nan;
            if costly
                && (kind != Kind::Quantile
                    || !matches!(spec.method.name(), "linear" | "nearest" | "median_unbiased"))
            {
                continue;
            }
            let case = Case {
                spec,
                x: array(&entry.x, dtype),
                region: entry.method.clone().unwrap_or("numpy".into()),
            };
            let (actual, expected) = (&case.results(context, None)?[0], array(&entry.value, DType::F64));
            ensure!(
                actual.shape == expected.shape,
                "the shape is {:?}, not {:?}, in {case}",
                actual.shape,
                expected.shape
            );
            let truths: Vec<_> = expected
                .values
                .iter()
                .map(|&value| Truth { sensitivity: entry.scale, ..Truth::exact(value) })
                .collect();
            case.compare(context, "value", actual, &truths, record)?;
        }
        ensure!(!record.is_empty(), "the table has no case of {}", kind.name());
        Ok(())
    })
}
