//! Every statistic and method against NumPy and SciPy, from the file that `generator/numpy_table.py` writes and describes.

use std::error::Error;
use std::io::Cursor;
use std::sync::LazyLock;

use ogive_core::stats::Kind;
use ogive_core::{Array, DType, Memory};
use serde::Deserialize;

use super::case::Case;
use super::spec::Spec;
use crate::cases::{Numbers, Order};
use crate::check::{Check, Context, Settings, ensure};
use crate::error::Truth;
use crate::{Record, Stop};

#[derive(Deserialize)]
struct Entry {
    op: String,
    check: String,
    x: Stored,
    value: Stored,
    axes: Vec<isize>,
    /// The size of the terms that may cancel in a value.
    scale: f64,
    ddof: Option<usize>,
    k: Option<usize>,
    q: Option<Vec<f64>>,
    method: Option<String>,
    ties: Option<String>,
    skip_nan: Option<bool>,
    weights: Option<Stored>,
    /// With it come the gradients.
    upstream: Option<Stored>,
    d_x: Option<Stored>,
    d_weights: Option<Stored>,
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
    use Kind::*;
    // Each group is a check of its own, as it needs other kernels.
    let groups: [(_, &[Kind]); 3] = [
        ("table", Kind::ALL),
        ("skip_nan", &[Sum, Mean, Var, Std, Min, Max, ArgMin, ArgMax, LogSumExp, CumSum, LogCumSumExp]),
        ("weighted", &[Mean, Var, Std, Median, Quantile, Percentile]),
    ];
    let named = groups.into_iter().flat_map(|(name, kinds)| kinds.iter().map(move |&kind| (name, kind)));
    named
        .flat_map(|(name, kind)| settings.floats().iter().map(move |&dtype| check(kind, name, dtype)))
        .collect()
}

fn check<M: Memory>(kind: Kind, name: &'static str, dtype: DType) -> Check<M> {
    static TABLE: LazyLock<Result<Table, String>> =
        LazyLock::new(|| read().map_err(|error| error.to_string()));
    Check::new(kind.name(), name, dtype, move |context, record| {
        let (entries, numbers) =
            TABLE.as_ref().map_err(|error| Stop::Failed(format!("the table cannot be read: {error}")))?;
        for entry in entries.iter().filter(|entry| entry.op == kind.name() && entry.check == name) {
            let spec = Spec {
                ddof: entry.ddof.unwrap_or(0),
                k: entry.k,
                q: entry.q.clone(),
                method: entry.method.as_deref().unwrap_or("linear").parse()?,
                ties: entry.ties.as_deref().unwrap_or("average").parse()?,
                skip_nan: entry.skip_nan.unwrap_or(false),
                ..Spec::new(kind, &entry.axes)
            };
            // With NaNs skipped, a device compiles a kernel for each method.
            let costly = context.settings.gpu && context.settings.quick && spec.skip_nan;
            let is_sampled = kind == Kind::Quantile
                && matches!(spec.method.name(), "linear" | "nearest" | "median_unbiased");
            if costly && name == "table" && entry.method.is_some() && !is_sampled {
                continue;
            }
            let region = entry.method.clone().unwrap_or("numpy".into());
            entry.judge(context, &Case { spec, x: entry.x.of(numbers, dtype), region }, numbers, record)?;
        }
        ensure!(!record.is_empty(), "the table has no case of {}", kind.name());
        Ok(())
    })
}

impl Stored {
    fn of(&self, numbers: &[f64], dtype: DType) -> Numbers {
        Numbers::new(dtype, &self.shape, |index| numbers[self.start + index])
    }
}

impl Entry {
    fn judge<M: Memory>(
        &self,
        context: &Context<'_, M>,
        case: &Case,
        numbers: &[f64],
        record: &mut Record,
    ) -> Result<(), Stop> {
        let [weights, upstream] = [&self.weights, &self.upstream]
            .map(|stored| stored.as_ref().map(|stored| stored.of(numbers, case.x.dtype)));
        let results = |upstream| match &weights {
            Some(weights) => weighted(context, case, weights, upstream).map_err(|stop| stop.during(case)),
            None => case.results(context, upstream),
        };
        let mut actual = results(None)?;
        if upstream.is_some() {
            actual.extend(results(upstream.as_ref())?);
        }
        let expected = [
            ("value", Some(&self.value)),
            ("d_x", self.d_x.as_ref()),
            ("d_weights", self.d_weights.as_ref()),
        ];
        for (actual, (output, expected)) in actual.iter().zip(expected) {
            let Some(Numbers { values, shape, .. }) = expected.map(|stored| stored.of(numbers, DType::F64))
            else {
                continue;
            };
            ensure!(actual.shape == shape, "{output} has shape {:?}, not {shape:?}, in {case}", actual.shape);
            // The terms that may cancel in a gradient are about as large as its largest element.
            let sensitivity = if output == "value" {
                self.scale
            } else {
                values.iter().fold(0.0, |most, x| x.abs().max(most))
            };
            let truths: Vec<_> =
                values.iter().map(|&value| Truth { sensitivity, ..Truth::exact(value) }).collect();
            case.compare(context, output, actual, &truths, record)?;
        }
        Ok(())
    }
}

/// The value; or with `upstream`, the gradients in `x` and in the weights.
fn weighted<M: Memory>(
    context: &Context<'_, M>,
    case: &Case,
    weights: &Numbers,
    upstream: Option<&Numbers>,
) -> Result<Vec<Numbers>, Stop> {
    let (backend, statistic) = (context.backend, case.spec.statistic(context.backend));
    let (x, weights) =
        (case.x.upload(backend)?, weights.clone().ordered(Order::ColumnMajor).upload(backend)?);
    let arrays: Vec<Array<M>> = match upstream {
        Some(upstream) => statistic
            .backward_weighted(backend, &x.view(), &weights.view(), &upstream.upload(backend)?.view())?
            .into(),
        None => vec![statistic.run_weighted(backend, &x.view(), &weights.view())?],
    };
    Ok(arrays.iter().map(|array| Numbers::download(backend, &array.view())).collect::<Result<_, _>>()?)
}
