//! Bad calls are refused in words that name the cause.

use ogive_core::stats::{Kind, Statistic};
use ogive_core::{DType, Error, Memory};

use crate::Stop;
use crate::cases::Numbers;
use crate::check::{Check, Settings, ensure};

pub(super) fn checks<M: Memory>(_: Settings) -> Vec<Check<M>> {
    let check = |&kind: &Kind| {
        Check::new(kind.name(), "errors", DType::F32, move |context, _| {
            for (statistic, shape, words) in refusals(kind) {
                let x = Numbers::new(DType::F32, &shape, |_| 1.0).upload(context.backend)?;
                refused(statistic.index_type(DType::I32).run(context.backend, &x.view()).err(), kind, words)?;
            }
            let [x, weights] = [&[2, 3][..], &[2]].map(|shape| Numbers::new(DType::F32, shape, |_| 1.0));
            let (x, weights) = (x.upload(context.backend)?, weights.upload(context.backend)?);
            let words = match kind {
                Kind::Mean | Kind::Var | Kind::Std => "weights has shape [2], which does not broadcast",
                Kind::Median | Kind::Quantile | Kind::Percentile => {
                    "the method is linear, but only inverted_cdf"
                }
                _ => "it takes no weights",
            };
            refused(
                Statistic::new(kind).run_weighted(context.backend, &x.view(), &weights.view()).err(),
                kind,
                words,
            )
        })
    };
    Kind::ALL.iter().map(check).collect()
}

fn refused(error: Option<Error>, kind: Kind, words: &str) -> Result<(), Stop> {
    let (message, expected) = (error.map(|error| error.to_string()), format!("{}: {words}", kind.name()));
    ensure!(
        message.as_ref().is_some_and(|text| text.starts_with(&expected)),
        "expected \"{expected}\", got {message:?}"
    );
    Ok(())
}

fn refusals(kind: Kind) -> Vec<(Statistic, [usize; 2], &'static str)> {
    use Kind::*;
    let bare = Statistic::new(kind);
    let good = || match kind {
        TopK => bare.clone().k(1),
        Quantile | Percentile => bare.clone().q(0.5),
        _ => bare.clone(),
    };
    let mut refusals =
        vec![(good().axes(&[2]), "axis 2 is out of range"), (good().axes(&[-3]), "axis -3 is out of range")];
    refusals.push((
        good().axes(&[1, -1]),
        if kind.keeps_axis() { "it works along one axis" } else { "axis -1 is repeated" },
    ));
    refusals.extend(match kind {
        Var | Std => vec![(good().axes(&[1]).ddof(3), "ddof is 3")],
        TopK => {
            vec![(good().k(4), "k is 4, but axis 1 has only 3"), (bare.clone(), "the argument k is missing")]
        }
        Quantile => vec![
            (good().q(1.5), "q is 1.5, but must be in [0, 1]"),
            (good().qs(&[0.5, f64::NAN]), "q[1] is NaN"),
            (bare.clone(), "the argument q is missing"),
        ],
        Percentile => vec![(good().q(-1.0), "q is -1, but must be in [0, 100]")],
        Median => vec![(good().q(0.5), "it has no option q")],
        Sort | ArgSort => vec![(good().skip_nan(true), "it has no option skip_nan")],
        _ => vec![(good().descending(true), "it has no option descending")],
    });
    let mut refusals: Vec<_> =
        refusals.into_iter().map(|(statistic, words)| (statistic, [2, 3], words)).collect();
    if !kind.keeps_axis() && !matches!(kind, Sum | LogSumExp) {
        refusals.push((good().axes(&[1]), [2, 0], "axis 1 of x is empty"));
    }
    refusals
}
