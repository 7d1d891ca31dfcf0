//! Infinite offsets, and `propto` at the limits of a family. The tables hold the densities' own limits.

use std::f64::consts::LN_2;

use ogive_core::{DType, Memory};

use super::glm::Model;
use super::named;
use crate::cases::{Call, Expectation, Numbers, Random};
use crate::check::{Check, Context, Settings, ensure};
use crate::error::Truth;
use crate::{Record, Stop};

const INF: f64 = f64::INFINITY;

/// The lengths of a row that is unrolled, and of one that is not.
const LENGTHS: [usize; 2] = [3, 33];

type Body<M> = fn(&Context<'_, M>, &str, DType, &mut Record) -> Result<(), Stop>;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let bodies: [(&str, Body<M>); 10] = [
        ("neg_binomial_2_log_glm_lpmf", exposure),
        ("categorical_logit_glm_lpmf", masks),
        ("poisson_log_glm_lpmf", exposure),
        ("bernoulli_logit_glm_lpmf", exposure),
        ("bernoulli_probit_glm_lpmf", exposure),
        ("bernoulli_cloglog_glm_lpmf", exposure),
        ("binomial_logit_glm_lpmf", exposure),
        ("ordered_logistic_glm_lpmf", end_classes),
        ("neg_binomial_2_lpmf", propto),
        ("neg_binomial_2_log_lpmf", propto),
    ];
    let chosen = &bodies[..if settings.quick && settings.gpu { 2 } else { bodies.len() }];
    let of = |&(op, body): &(&'static str, Body<M>)| {
        let check =
            move |&dtype| Check::new(op, "limits", dtype, move |c, record| body(c, op, dtype, record));
        settings.floats().iter().map(check)
    };
    chosen.iter().flat_map(of).collect()
}

/// The value and the named gradients. A result that is not 0 may have the error of one of size 1.
fn stated(call: &Call, value: &[f64], gradients: &[(&str, &[f64])]) -> Expectation {
    let truth = |&value: &f64| Truth { sensitivity: (value != 0.0).into(), ..Truth::exact(value) };
    let mut expectation = vec![None; call.args.len() + 1];
    expectation[0] = Some(value.iter().map(truth).collect());
    for (name, values) in gradients {
        expectation[call.position(name) + 1] = Some(values.iter().map(truth).collect());
    }
    expectation
}

fn refuses<M: Memory>(context: &Context<'_, M>, call: &Call, words: &str) -> Result<(), Stop> {
    let error = match call.run(context.backend) {
        Err(error) if !error.is_domain() => return Err(error.into()),
        result => result.err().map(|error| error.to_string()),
    };
    ensure!(
        error.as_ref().is_some_and(|error| error.ends_with(words)),
        "{call} gives {error:?}, not {words:?}"
    );
    Ok(())
}

/// A GLM is its density also in rows with no exposure, and with no overdispersion.
fn exposure<M: Memory>(
    context: &Context<'_, M>,
    op: &str,
    dtype: DType,
    record: &mut Record,
) -> Result<(), Stop> {
    const ROWS: usize = 41;
    let model = Model::of(named(op)).ok_or_else(|| Stop::Failed(format!("{op} has no density")))?;
    for (beta, terms) in [(&[3][..], &[ROWS][..]), (&[3, 2], &[ROWS, 2])] {
        let shape_of = |name: &str| if name == "alpha" { Vec::new() } else { terms.into() };
        let mut call = model.drawn(dtype, [&[ROWS, 3], beta], shape_of, &mut Random::new())?;
        call = call.with("offset", Numbers::new(dtype, terms, |i| if i % 3 == 0 { -INF } else { 0.5 }));
        call.arg_mut("y").values.iter_mut().step_by(3).for_each(|y| *y = 0.0);
        if call.arg("phi").is_some() {
            call.arg_mut("phi").values.iter_mut().step_by(2).for_each(|phi| *phi = INF);
        }
        call.options.checked = true;
        let call = call.wanting_all().summed(&[]);
        call.judge(
            context.backend,
            &model.expectation(context.backend, &call)?,
            context.budget,
            "total",
            record,
        )?;

        let mut broken = call.with("offset", Numbers::new(dtype, terms, |_| -INF));
        broken.arg_mut("x").values[4] = -INF;
        refuses(context, &broken, "x[1, 1] is -inf, but must be finite")?;
    }
    Ok(())
}

/// Two rows with a design of one column, and a predictor of 0 before the offset.
fn rows(op: &str, dtype: DType, y: [f64; 2], beta: &[usize]) -> Call {
    let mut call = Call::new(named(op))
        .with("y", Numbers::vector(DType::I32, &y))
        .with("x", Numbers::new(dtype, &[2, 1], |_| 1.0))
        .with("beta", Numbers::new(dtype, beta, |_| 0.0));
    call.options.checked = true;
    call.wanting(&["beta", "offset"])
}

/// `alpha` masks the first class. The offset leaves the first row two classes, and the second row one.
fn masks<M: Memory>(
    context: &Context<'_, M>,
    op: &str,
    dtype: DType,
    record: &mut Record,
) -> Result<(), Stop> {
    for len in LENGTHS {
        let offset = |i: usize| if i < 3 || i == len + 2 { 0.0 } else { -INF };
        let mut call = rows(op, dtype, [1.0, 2.0], &[1, len])
            .with("alpha", Numbers::new(dtype, &[len], |class| if class == 0 { -INF } else { 0.0 }))
            .with("offset", Numbers::new(dtype, &[2, len], offset));
        let mut slopes = vec![0.0; 2 * len];
        (slopes[1], slopes[2]) = (0.5, -0.5);
        let expectation = stated(&call, &[-LN_2, 0.0], &[("beta", &slopes[..len]), ("offset", &slopes)]);
        call.judge(context.backend, &expectation, context.budget, "masked classes", record)?;

        call.arg_mut("offset").values[len + 2] = -INF;
        refuses(context, &call, "y[1] is 2, but must be in a row with some logit above -inf")?;
        call.arg_mut("offset").values[len + 2] = INF;
        refuses(context, &call, "offset[1, 2] is inf, but must be finite or -inf")?;
    }
    Ok(())
}

/// An infinite offset makes the first or the last class certain.
fn end_classes<M: Memory>(
    context: &Context<'_, M>,
    op: &str,
    dtype: DType,
    record: &mut Record,
) -> Result<(), Stop> {
    for len in LENGTHS {
        for (y, value, slope) in [([0, len], 0.0, 0.0), ([1, 1], -INF, 1.0)] {
            let call = rows(op, dtype, y.map(|y| y as f64), &[1])
                .with("c", Numbers::new(dtype, &[len], |index| index as f64))
                .with("offset", Numbers::vector(dtype, &[-INF, INF]));
            let expectation = stated(&call, &[value; 2], &[("beta", &[0.0]), ("offset", &[slope, -slope])]);
            call.judge(context.backend, &expectation, context.budget, "end classes", record)?;
        }
    }
    Ok(())
}

/// Whatever is dropped, a possible count keeps a finite value, an impossible one -inf, and each its gradients.
fn propto<M: Memory>(
    context: &Context<'_, M>,
    op: &str,
    dtype: DType,
    record: &mut Record,
) -> Result<(), Stop> {
    let mean = named(op).args()[1].name();
    let none = if mean == "eta" { -INF } else { 0.0 };
    let whole = Call::new(named(op))
        .with("y", Numbers::vector(DType::I32, &[0.0, 0.0, 0.0, 3.0, 3.0, 3.0]))
        .with(mean, Numbers::vector(dtype, &[none, none, 1.5, none, none, 1.5]))
        .with("phi", Numbers::vector(dtype, &[2.0, INF, INF, 2.0, INF, INF]));
    for names in [&[mean][..], &["phi"], &[mean, "phi"]] {
        let mut call = whole.clone().wanting(names);
        let full: Vec<_> =
            call.run(context.backend)?.into_iter().map(|result| Some(result?.values)).collect();
        call.options.propto = Some(call.options.wanted);
        let kept = call.run(context.backend)?.swap_remove(0).expect("it was not skipped").values;
        let alike =
            |(kept, full): (&f64, &f64)| if full.is_finite() { kept.is_finite() } else { kept == full };
        ensure!(kept.iter().zip(full[0].iter().flatten()).all(alike), "in {names:?}, {call} gives {kept:?}");
        let gradient = |&name| (name, full[call.position(name) + 1].as_deref().expect("it was wanted"));
        let expectation = stated(&call, &kept, &Vec::from_iter(names.iter().map(gradient)));
        call.judge(context.backend, &expectation, context.budget, "propto", record)?;
    }
    Ok(())
}
