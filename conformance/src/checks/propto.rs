//! `propto` drops only what is constant in the parameters.

use ogive_core::op::{ArgSet, Function, Kind};
use ogive_core::special::Lgamma;
use ogive_core::{DType, Memory, Op};

use super::{elementwise, everyday};
use crate::cases::{Call, Numbers, Random, Terms, measure};
use crate::check::{Check, Context, Settings, ensure};
use crate::error::Truth;
use crate::{Record, Stop};

const POINTS: usize = 24;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let check = |(op, dtype): (&'static Op, DType)| {
        Check::new(op.name(), "propto", dtype, move |context, record| {
            let call = everyday(op, dtype, POINTS, 0.0, &mut Random::new())?;
            let mut sets = vec![op.parameters(), ArgSet::NONE];
            sets.extend(
                call.real()
                    .iter()
                    .map(|index| ArgSet::from_iter([index]))
                    .filter(|&set| set != op.parameters()),
            );
            sets.truncate(if settings.gpu { 3 } else { usize::MAX });
            sets.into_iter().try_for_each(|parameters| compare(context, &call, parameters, dtype, record))
        })
    };
    elementwise(settings, |op| op.kind() == Kind::Density && settings.varies(op))
        .into_iter()
        .map(check)
        .collect()
}

fn compare<M: Memory>(
    context: &Context<'_, M>,
    call: &Call,
    parameters: ArgSet,
    dtype: DType,
    record: &mut Record,
) -> Result<(), Stop> {
    let names: Vec<_> = parameters.iter().map(|index| call.op.args()[index].name()).collect();
    let label = format!("parameters {names:?}");
    let mut call = call.clone();
    call.options = call
        .options
        .propto(parameters)
        .wanted(parameters.iter().filter(|&i| !call.op.args()[i].is_discrete()).collect());
    let value = |call: &Call| {
        Ok::<_, Stop>(call.run(context.backend)?.swap_remove(0).expect("it was not skipped").values)
    };
    let kept = value(&call)?;
    if parameters.is_empty() {
        ensure!(kept.iter().all(|&x| x == 0.0), "with no parameters the value is {kept:?}, not 0");
        return Ok(());
    }

    // The gradients are those of the whole density, and the value has its stated terms where it has any.
    let terms = Terms::of(context.backend, &call, dtype)?;
    let mut expectation = terms.expectation(&call)?;
    let stated =
        (0..POINTS).map(|point| stated(&call, point, &names, terms.0[0][point])).collect::<Option<_>>();
    expectation[0] = stated.or_else(|| Some(kept.iter().copied().map(Truth::exact).collect()));
    call.judge(context.backend, &expectation, context.budget, &label, record)?;

    // Between two sets of parameters, the value changes as the whole density does.
    let mut moved = call.clone();
    for x in call.options.wanted.iter() {
        let values = &call.args[x].as_ref().expect("it is wanted").values;
        moved.args[x] = Some(Numbers::new(dtype, &[POINTS], |point| values[point] * 0.97));
    }
    let (moved_kept, moved_terms) = (value(&moved)?, Terms::of(context.backend, &moved, dtype)?);
    let measure = measure(record, &label, "change", context.budget.value);
    for point in (0..POINTS).filter(|&point| moved_terms.0[0][point].value.is_finite()) {
        let mut truth = moved_terms.0[0][point];
        truth.add(-1.0, terms.0[0][point]);
        truth.add(1.0, Truth::exact(kept[point]));
        // The dropped terms carry the rounding of the data, which the whole density may cancel.
        truth.sensitivity += (kept[point] - terms.0[0][point].value).abs();
        let error = truth.error(moved_kept[point], dtype);
        measure.observe(error, truth.value, moved_kept[point], || format!("element {point} of {moved}"));
    }
    Ok(())
}

/// The sum of the terms that Stan keeps, for the two densities that promise to keep the same.
fn stated(call: &Call, point: usize, parameters: &[&str], whole: Truth) -> Option<Truth> {
    let [y, a, b] =
        [0, 1, 2].map(|index| call.args.get(index).and_then(Option::as_ref).map_or(0.0, |x| x.values[point]));
    let lgamma = |x: f64| Lgamma::at([x]);
    let terms: &[(f64, &[&str])] = match call.op.name() {
        "beta_lpdf" => &[
            ((a - 1.0) * y.ln(), &["y", "alpha"]),
            ((b - 1.0) * (-y).ln_1p(), &["y", "beta"]),
            (-lgamma(a), &["alpha"]),
            (-lgamma(b), &["beta"]),
            (lgamma(a + b), &["alpha", "beta"]),
        ],
        "neg_binomial_2_log_lpmf" => &[
            (b * b.ln(), &["phi"]),
            (-lgamma(b), &["phi"]),
            (lgamma(y + b), &["phi"]),
            (y * a, &["eta"]),
            (-(y + b) * (a.exp() + b).ln(), &["eta", "phi"]),
        ],
        _ => return None,
    };
    let mut sum = Truth { sensitivity: whole.sensitivity, ..Truth::default() };
    let kept = terms.iter().filter(|(_, names)| names.iter().any(|name| parameters.contains(name)));
    kept.for_each(|&(value, _)| sum.add(1.0, Truth { value, remainder: 0.0, sensitivity: 1.0 }));
    Some(sum)
}
