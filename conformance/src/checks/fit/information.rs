//! A GLM's information matrix is minus its Hessian, whose columns the Hessian-vector product gives.

use ogive_core::op::{ArgRole, Options};
use ogive_core::{DType, Memory};

use crate::cases::{Numbers, Random};
use crate::check::{Check, Context, Settings};
use crate::checks::named;
use crate::{Measure, Record, Stop};

const OP: &str = "neg_binomial_2_log_glm_lpmf";
const COLUMNS: usize = 5;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let check = |&dtype| {
        Check::new(OP, "information", dtype, move |context, record| {
            [(1, 1), (70, 3), (1100, 1), (1100, 18)]
                .into_iter()
                .try_for_each(|sizes| compare(context, dtype, sizes, record))
        })
    };
    settings.floats().iter().map(check).collect()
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
    let epsilon = if dtype == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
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
