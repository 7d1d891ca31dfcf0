//! A GLM's information matrix is minus its Hessian, whose columns the Hessian-vector product gives.

use ogive_core::op::{ArgRole, Options};
use ogive_core::{DType, Memory};

use crate::cases::{Call, Numbers, Random, measure};
use crate::check::{Check, Context, Settings, ensure};
use crate::checks::named;
use crate::error::limits;
use crate::{Measure, Record, Stop};

const OP: &str = "neg_binomial_2_log_glm_lpmf";
const ORDERED: &str = "ordered_logistic_glm_lpmf";
const CATEGORICAL: &str = "categorical_logit_glm_lpmf";
const COLUMNS: usize = 5;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let check = |&dtype| {
        Check::new(OP, "information", dtype, move |context, record| {
            [(1, 1), (70, 3), (1100, 1), (1100, 18)]
                .into_iter()
                .try_for_each(|sizes| compare(context, dtype, sizes, record))
        })
    };
    let by_class = |&dtype| {
        [ORDERED, CATEGORICAL].map(|op| {
            Check::new(op, "information", dtype, move |context, record| {
                of_classes(context, op, dtype, record)
            })
        })
    };
    settings.floats().iter().map(check).chain(settings.floats().iter().flat_map(by_class)).collect()
}

fn compare<M: Memory>(
    context: &Context<'_, M>,
    dtype: DType,
    (rows, responses): (usize, usize),
    record: &mut Record,
) -> Result<(), Stop> {
    let (op, backend, mut random, len) = (named(OP), context.bare, Random::new(), COLUMNS + 2);
    let numbers = [
        Numbers::new(DType::I32, &[rows, responses], |at| (at * at % 11) as f64),
        random.numbers(dtype, &[rows, COLUMNS], -1.0, 2.0),
        random.numbers(dtype, &[responses], 0.0, 1.0),
        random.numbers(dtype, &[COLUMNS, responses], -0.3, 0.3),
        random.numbers(dtype, &[responses], 0.5, 4.0),
        random.numbers(dtype, &[rows, 1], -0.5, 0.5),
        random.numbers(dtype, &[rows, 1], 0.0, 2.0),
    ];
    let resident = numbers.iter().map(|numbers| numbers.upload(backend)).collect::<Result<Vec<_>, _>>()?;
    let args: Vec<_> = resident.iter().map(|array| Some(array.view())).collect();
    let actual = Numbers::download(backend, &op.information(backend, &args)?.view())?.values;

    let positions = [ArgRole::Intercept, ArgRole::Coefficients, ArgRole::Parameter]
        .map(|role| op.position_of(role).expect("it has each"));
    let options = Options::default().sum(&[]).wanted(positions.into_iter().collect());
    let [epsilon, ..] = limits(dtype);
    let mut measure = Measure::new(format!("{rows} rows, {responses} responses"), "information", 256.0);
    for column in 0..len {
        // Responses are independent, so one product gives this column for all of them.
        let unit = |position: usize, first: usize| {
            Numbers::new(dtype, &numbers[position].shape, |at| (first + at / responses == column).into())
        };
        let units = [unit(positions[0], 0), unit(positions[1], 1), unit(positions[2], len - 1)];
        let units = units.iter().map(|unit| unit.upload(backend)).collect::<Result<Vec<_>, _>>()?;
        let tangent = |position| positions.iter().position(|&own| own == position).map(|at| units[at].view());
        let tangents: Vec<_> = (0..args.len()).map(tangent).collect();
        let mut expected = Vec::new();
        for product in op.hessian_vector(backend, &args, &tangents, None, &options)?.iter().flatten() {
            expected.extend(Numbers::download(backend, &product.view())?.values);
        }
        for (at, hessian) in expected.into_iter().enumerate() {
            let (row, response) = (at / responses, at % responses);
            let actual = actual[(response * len + row) * len + column];
            // No term is much above 1.
            let error = (actual + hessian).abs() / (hessian.abs() + (rows as f64).sqrt()) / epsilon;
            measure.observe(error, -hessian, actual, || format!("[{response}, {row}, {column}]"));
        }
    }
    record.push(measure);
    Ok(())
}

/// Three classes, with weights of either sign and one that masks a bad outcome.
fn of_classes<M: Memory>(
    context: &Context<'_, M>,
    op: &str,
    dtype: DType,
    record: &mut Record,
) -> Result<(), Stop> {
    const ROWS: usize = 70;
    let (backend, random) = (context.bare, &mut Random::new());
    let mut call = Call::new(named(op))
        .with("y", Numbers::new(DType::I32, &[ROWS], |_| random.below(3) as f64))
        .with("x", random.numbers(dtype, &[ROWS, 2], -1.0, 1.0))
        .with("weights", random.factors(dtype, &[ROWS]));
    (call.arg_mut("y").values[1], call.arg_mut("weights").values[1]) = (3.0, 0.0);
    // The argument and the element of each row of the matrix.
    let parameters: Vec<_> = if op == ORDERED {
        call = call
            .with("beta", random.numbers(dtype, &[2], -1.0, 1.0))
            .with("c", Numbers::vector(dtype, &[-0.7, 0.6]))
            .with("offset", random.numbers(dtype, &[ROWS], -1.0, 1.0))
            .wanting(&["beta", "c"]);
        vec![("beta", 0), ("beta", 1), ("c", 0), ("c", 1)]
    } else {
        call = call
            .with("alpha", random.numbers(dtype, &[3], -1.0, 1.0))
            .with("beta", random.numbers(dtype, &[2, 3], -1.0, 1.0))
            .with("offset", random.numbers(dtype, &[ROWS, 3], -1.0, 1.0))
            .wanting(&["alpha", "beta"]);
        (0..3).flat_map(|class| [("alpha", class), ("beta", class), ("beta", 3 + class)]).collect()
    };
    let information = |call: &Call| {
        let resident =
            call.args.iter().flatten().map(|arg| arg.upload(backend)).collect::<Result<Vec<_>, _>>()?;
        let args: Vec<_> = resident.iter().map(|array| Some(array.view())).collect();
        Numbers::download(backend, &call.op.information(backend, &args)?.view())
    };
    let (actual, len, [epsilon, ..]) = (information(&call)?, parameters.len(), limits(dtype));
    ensure!(actual.shape == [len, len], "the information of {call} is {actual}");
    for (column, &(name, element)) in parameters.iter().enumerate() {
        let mut along = Call { tangents: vec![None; call.args.len()], ..call.clone() };
        let shape = &call.arg(name).expect("it is given").shape;
        along.tangents[call.position(name)] = Some(Numbers::new(dtype, shape, |at| (at == element).into()));
        let products = along.run(backend)?;
        for (row, &(name, element)) in parameters.iter().enumerate() {
            let hessian = products[1 + call.position(name)].as_ref().expect("it was wanted").values[element];
            let actual = actual.values[row * len + column];
            let error = (actual + hessian).abs() / (hessian.abs() + (ROWS as f64).sqrt()) / epsilon;
            measure(record, "3 classes", "information", 256.0)
                .observe(error, -hessian, actual, || format!("[{row}, {column}]"));
        }
    }
    call.arg_mut("weights").values[1] = 1.0;
    ensure!(information(&call)?.values.iter().all(|x| x.is_nan()), "a bad class does not give NaN in {call}");
    Ok(())
}
