//! Bad data get a status that names the cause, and spoil no other response.

use ogive_core::fit::{Fit, Model, Status};
use ogive_core::{DType, Memory};

use super::Uploaded;
use crate::Stop;
use crate::cases::{Numbers, Random};
use crate::check::{Check, Context, Settings, ensure};
use crate::checks::named;

const COUNTS: &str = "neg_binomial_2_log_glm_lpmf";
const BINARY: &str = "bernoulli_logit_glm_lpmf";

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    for &dtype in settings.floats() {
        // The CPU has a kernel for each of these lengths.
        checks.push(Check::new(COUNTS, "fit statuses", dtype, move |context, _| {
            [40, 700].into_iter().try_for_each(|rows| counts(context, dtype, rows))
        }));
        checks.push(Check::new(BINARY, "fit statuses", dtype, move |context, _| {
            [40, 700].into_iter().try_for_each(|rows| binary(context, dtype, rows))
        }));
    }
    checks
}

/// A measure and a group.
fn design(dtype: DType, rows: usize) -> Numbers {
    let mut random = Random::new();
    Numbers::new(
        dtype,
        &[rows, 2],
        |at| if at % 2 == 0 { random.even(40.0, 60.0) } else { (at / 2 % 2) as f64 },
    )
}

fn fit<M: Memory>(
    context: &Context<'_, M>,
    op: &str,
    x: &Numbers,
    columns: &[&dyn Fn(usize) -> f64],
) -> Result<Vec<Fit>, Stop> {
    let y = Numbers::new(x.dtype, &[x.shape[0], columns.len()], |at| {
        columns[at % columns.len()](at / columns.len())
    });
    Ok(Model::new(named(op))
        .fit_many(&Uploaded::new(context.bare, &[("x", x.clone()), ("y", y)])?.whole())?)
}

/// The first and the last response must be one good one, which is also fitted `alone`.
fn judge(fits: &[Fit], expected: &[Status], alone: &Fit) -> Result<(), Stop> {
    let statuses: Vec<_> = fits.iter().map(Fit::status).collect();
    ensure!(statuses == expected, "the statuses are {statuses:?}, not {expected:?}");
    for fit in
        fits.iter().filter(|fit| !matches!(fit.status(), Status::Converged | Status::DispersionAtLimit))
    {
        ensure!(
            fit.standard_errors().iter().all(|error| error.is_nan()),
            "a fit that is {} has errors",
            fit.status()
        );
    }
    for fit in [&fits[0], &fits[fits.len() - 1]] {
        let gaps = fit
            .estimates()
            .iter()
            .zip(alone.parameters())
            .map(|(own, other)| (own - other.value).abs() / other.standard_error);
        ensure!(
            gaps.into_iter().all(|gap| gap < 1e-3),
            "beside bad ones, a response gives\n{fit}\nand alone\n{alone}"
        );
    }
    Ok(())
}

fn counts<M: Memory>(context: &Context<'_, M>, dtype: DType, rows: usize) -> Result<(), Stop> {
    let (x, good) = (design(dtype, rows), |row: usize| (row * row * 7 % 23 * (row % 3)) as f64);
    let columns: [&dyn Fn(usize) -> f64; 8] = [
        &good,
        &|_| 0.0,
        &|row| if row == 5 { f64::NAN } else { good(row) },
        &|row| if row == 6 { -1.0 } else { good(row) },
        &|row| good(row) + 0.5,
        &|row| (row % 2) as f64 * good(row),
        &|row| (9 + row % 3) as f64,
        &good,
    ];
    let fits = fit(context, COUNTS, &x, &columns)?;
    use Status::*;
    let expected =
        [Converged, AllZero, InvalidData, InvalidData, InvalidData, Separated, DispersionAtLimit, Converged];
    judge(&fits, &expected, &fit(context, COUNTS, &x, &[&good])?[0])?;

    // At its limit, the negative binomial is the Poisson.
    let (limit, poisson) = (&fits[6], &fit(context, "poisson_log_glm_lpmf", &x, &columns[6..7])?[0]);
    let agrees = limit.parameters().iter().zip(poisson.parameters()).all(|(own, other)| {
        (own.value - other.value).abs().max((own.standard_error - other.standard_error).abs())
            < 1e-3 * other.standard_error
    });
    ensure!(
        agrees && limit.estimates()[3] == f64::INFINITY,
        "the limit is\n{limit}\nbut the Poisson fit is\n{poisson}"
    );

    for (column, combination) in [(1, [0.0, 3.0]), (1, [0.1, -7.0])] {
        let value = |at: usize| {
            if at.is_multiple_of(2) {
                x.values[at]
            } else {
                combination[0] * x.values[at - 1] + combination[1]
            }
        };
        let status = fit(context, COUNTS, &Numbers::new(dtype, &x.shape, value), &[&good])?[0].status();
        ensure!(
            status == RankDeficient { column },
            "a column that is {combination:?} times the other and 1 gives {status}"
        );
    }
    Ok(())
}

fn binary<M: Memory>(context: &Context<'_, M>, dtype: DType, rows: usize) -> Result<(), Stop> {
    let (x, good) = (design(dtype, rows), |row: usize| (row * row % 7 % 2) as f64);
    let columns: [&dyn Fn(usize) -> f64; 6] = [
        &good,
        &|row| (x.values[2 * row] > 48.0).into(),
        &|row| if row % 2 == 0 { good(row) } else { 1.0 },
        &|_| 1.0,
        &|row| 2.0 * good(row),
        &good,
    ];
    use Status::*;
    let expected = [Converged, Separated, Separated, Separated, InvalidData, Converged];
    judge(&fit(context, BINARY, &x, &columns)?, &expected, &fit(context, BINARY, &x, &[&good])?[0])
}
