//! Constraints: their transforms and gradients against mpmath, and their shapes, inverses and errors.

use ogive_core::constraint::Constraint::{self, *};
use ogive_core::constraint::Transform::{self, *};
use ogive_core::{Backend, DType, ErrorKind, Memory, Result};

use crate::cases::{Numbers, Order, Random};
use crate::check::{Check, Context, Settings, ensure};
use crate::table::Table;
use crate::{Budget, Record, Stop};

type Verdict = std::result::Result<(), Stop>;

/// With the bounds of `generator/constraints.py`. The first two are those of the quick selection on a GPU.
const ALL: [Constraint; 8] = [
    Simplex,
    Between(-1.0, 3.0),
    Lower(0.5),
    Upper(0.5),
    Ordered,
    PositiveOrdered,
    CholeskyFactorCov,
    CholeskyFactorCorr,
];
const TRANSFORMS: [(Transform, &str); 3] =
    [(Constrain, "constrain"), (LogJacobian, "log_jacobian"), (Unconstrain, "unconstrain")];

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    for &dtype in settings.floats() {
        for &constraint in &ALL[..if settings.quick && settings.gpu { 2 } else { ALL.len() }] {
            let name = constraint.name();
            checks.push(Check::new(name, "transforms", dtype, move |c, record| {
                tables(c, constraint, dtype, record)
            }));
            checks.push(Check::new(name, "shapes", dtype, move |c, _| shapes(c.backend, constraint, dtype)));
        }
        if !(settings.quick && settings.gpu) {
            checks.push(Check::new("constraint", "errors", dtype, move |c, _| errors(c.backend, dtype)));
        }
    }
    checks
}

/// The transform of `input`, or with an `upstream` its gradient.
fn run<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    (constraint, transform): (Constraint, Transform),
    input: &Numbers,
    upstream: Option<&Numbers>,
) -> Result<Numbers> {
    let input = input.upload(backend)?;
    let result = match upstream {
        Some(upstream) => {
            constraint.gradient(transform, backend, &input.view(), &upstream.upload(backend)?.view())
        }
        None => constraint.apply(transform, backend, &input.view()),
    }?;
    Numbers::download(backend, &result.view())
}

/// A table is that of the sum of the result times an upstream gradient. So its gradient in the latter is the result.
fn tables<M: Memory>(
    context: &Context<'_, M>,
    constraint: Constraint,
    dtype: DType,
    record: &mut Record,
) -> Verdict {
    for (transform, suffix) in TRANSFORMS {
        let table = Table::in_folder("constraints", &format!("{}_{suffix}", constraint.name()), dtype)?;
        for (region, order) in table.regions.iter().zip(Order::ALL.into_iter().rev()) {
            let [input, upstream] = [0, 1].map(|arg| {
                let shape = [&[region.points], &region.shapes[arg][..]].concat();
                Numbers::new(dtype, &shape, |index| region.inputs[arg][index]).ordered(order)
            });
            let value = run(context.backend, (constraint, transform), &input, None)?;
            let gradient = run(context.backend, (constraint, transform), &input, Some(&upstream))?;
            ensure!(
                value.shape == upstream.shape && gradient.shape == input.shape,
                "{suffix} of {input} gives {value} and {gradient}"
            );
            let of_value = Budget { gradient: context.budget.value, ..context.budget };
            for (output, name, found, budget) in
                [(2, "value", value, of_value), (1, "d_x", gradient, context.budget)]
            {
                let mut measure = table.measure(region, output, &[&found.values], budget);
                (measure.region, measure.output) = (format!("{suffix}, {}", region.name), name.into());
                record.push(measure);
            }
        }
    }
    Ok(())
}

/// The inverse undoes the map, for the least sizes, for long rows, and for empty batches.
fn shapes<M: Memory>(backend: &dyn Backend<Memory = M>, constraint: Constraint, dtype: DType) -> Verdict {
    let (random, least) =
        (&mut Random::new(), usize::from(!matches!(constraint, Simplex | CholeskyFactorCorr)));
    for shape in [&[least][..], &[2, 3, 1], &[0, 3], &[3, 1035]] {
        let x = random.numbers(dtype, shape, -0.25, 0.25);
        let y = run(backend, (constraint, Constrain), &x, None)?;
        let back = constraint.checked_unconstrain(backend, &y.upload(backend)?.view())?;
        let back = Numbers::download(backend, &back.view())?;
        // A long ordered vector rounds its gaps.
        let tolerance = if dtype == DType::F64 { 1e-11 } else { 2e-3 };
        let is_close = back.values.iter().zip(&x.values).all(|(a, b)| (a - b).abs() <= tolerance);
        ensure!(is_close && back.shape == x.shape, "{x} does not come back from {y}");
        for (transform, suffix) in TRANSFORMS {
            let (input, zero) = (if transform == Unconstrain { &y } else { &x }, Numbers::scalar(dtype, 0.0));
            let gradient = run(backend, (constraint, transform), input, Some(&zero))?;
            let is_zero = gradient.values.iter().all(|&slope| slope == 0.0);
            ensure!(
                is_zero && gradient.shape == input.shape,
                "{suffix} of {input} has a gradient under an upstream one of 0"
            );
        }
    }
    Ok(())
}

fn errors<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    // Of two values, the second is outside the set.
    let outside: [(_, &[f64], _); 11] = [
        (Lower(0.5), &[1.0, 0.5], "finite and above 0.5"),
        (Upper(0.5), &[0.0, 1.0], "finite and below 0.5"),
        (Between(-1.0, 3.0), &[0.0, 3.0], "in (-1, 3)"),
        (Ordered, &[-1.0, 2.0, 1.0, 1.0], "finite and strictly rising"),
        (PositiveOrdered, &[1.0, 2.0, -1.0, 1.0], "positive, finite and strictly rising"),
        (Simplex, &[0.25, 0.75, 0.5, 0.75], "positive, with a sum of 1"),
        (Simplex, &[0.25, 0.75, 1.5, -0.5], "positive, with a sum of 1"),
        (CholeskyFactorCov, &[1.0, 0.0, -2.0, 3.0, 1.0, 0.5, 2.0, 3.0], "finite and lower triangular"),
        (CholeskyFactorCov, &[1.0, 0.0, -2.0, 3.0, 1.0, 0.0, 2.0, 0.0], "finite and lower triangular"),
        (CholeskyFactorCorr, &[1.0, 0.0, -0.6, 0.8, 1.0, 0.0, 0.6, -0.8], "lower triangular"),
        (CholeskyFactorCorr, &[1.0, 0.0, -0.6, 0.8, 1.0, 0.0, 0.6, 0.9], "lower triangular"),
    ];
    for (constraint, values, words) in outside {
        let y = Numbers::new(dtype, &vec![2; 1 + constraint.axes()], |index| values[index]);
        let x = run(backend, (constraint, Unconstrain), &y, None)?.values;
        let (good, bad) = x.split_at(x.len() / 2);
        ensure!(
            good.iter().all(|x| x.is_finite()) && bad.iter().all(|x| x.is_nan()),
            "{values:?} gives {x:?}"
        );
        let error = constraint.checked_unconstrain(backend, &y.upload(backend)?.view()).err();
        let start = format!("{}: y[1] must be {words}", constraint.name());
        let fits =
            error.as_ref().is_some_and(|error| error.is_domain() && error.to_string().starts_with(&start));
        ensure!(fits, "the error is {error:?}, not {start:?}");
    }
    let refused: [(_, &[usize], _, _); 7] = [
        ((Lower(f64::INFINITY), Constrain), &[], dtype, ErrorKind::Argument),
        ((Between(1.0, 1.0), Constrain), &[], dtype, ErrorKind::Argument),
        ((Ordered, Constrain), &[2], DType::I32, ErrorKind::Argument),
        ((Simplex, Constrain), &[], dtype, ErrorKind::Shape),
        ((Simplex, Unconstrain), &[0], dtype, ErrorKind::Shape),
        ((CholeskyFactorCov, LogJacobian), &[4], dtype, ErrorKind::Shape),
        ((CholeskyFactorCorr, Unconstrain), &[2, 3], dtype, ErrorKind::Shape),
    ];
    for (call, shape, dtype, kind) in refused {
        let found =
            run(backend, call, &Numbers::new(dtype, shape, |_| 1.0), None).err().map(|error| error.kind());
        ensure!(found == Some(kind), "{call:?} of {dtype}{shape:?} gives {found:?}");
    }
    Ok(())
}
