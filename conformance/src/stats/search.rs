//! `searchsorted` against a count of the elements that come before each value.

use ogive_core::stats::{Side, searchsorted};
use ogive_core::{DType, Memory};

use super::inputs::Pattern;
use super::reference::compare;
use crate::Stop;
use crate::cases::{Numbers, Order, Random};
use crate::check::{Check, Context, Settings, ensure};

/// The shapes of the sorted rows and of the values.
const SHAPES: [(&[usize], &[usize]); 8] = [
    (&[1], &[5]),
    (&[37], &[]),
    (&[64], &[3, 2, 9]),
    (&[5, 33], &[5, 7]),
    (&[2, 1, 6], &[2, 3, 1]),
    (&[20], &[4200]),
    (&[0], &[3]),
    (&[3], &[2, 0]),
];

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let is_chosen =
        |dtype: &&DType| !(settings.quick && settings.gpu) || matches!(dtype, DType::F32 | DType::I32);
    let of_type =
        |&dtype| Check::new("searchsorted", "shapes", dtype, move |context, _| shapes(context, dtype));
    let errors = Check::new("searchsorted", "errors", DType::F32, |context, _| errors(context));
    DType::ALL.iter().filter(is_chosen).map(of_type).chain([errors]).collect()
}

fn shapes<M: Memory>(context: &Context<'_, M>, dtype: DType) -> Result<(), Stop> {
    let (backend, random) = (context.backend, &mut Random::new());
    let patterns = [Pattern::Random, Pattern::FewValued, Pattern::ManyNan, Pattern::Extreme];
    for (rows, shape) in SHAPES {
        for (pattern, side) in patterns.into_iter().flat_map(|p| [(p, Side::Left), (p, Side::Right)]) {
            let (&len, leading) = rows.split_last().expect("a row has an axis");
            let [mut sorted, values] = [rows, shape]
                .map(|shape| pattern.draw(dtype, shape, len, random).ordered(Order::ALL[random.below(5)]));
            sorted.values.chunks_mut(len.max(1)).for_each(|row| row.sort_by(|&a, &b| compare(a, b)));
            let is_wide = random.below(2) == 0 && backend.supports(DType::I64);
            let index_type = if is_wide { DType::I64 } else { DType::I32 };
            let (a, v) = (sorted.upload(backend)?, values.upload(backend)?);
            let found = searchsorted(backend, &a.view(), &v.view(), side, index_type)?;
            let found = Numbers::download(backend, &found.view())?;

            let row_shape = if leading.is_empty() { Vec::new() } else { [leading, &[1]].concat() };
            let starts = Numbers::new(DType::F64, &row_shape, |row| (row * len) as f64).expanded(shape);
            let expected = Numbers::new(index_type, shape, |index| {
                let orders = sorted.values[starts[index] as usize..][..len]
                    .iter()
                    .map(|&x| compare(x, values.values[index]));
                orders.filter(|order| if side == Side::Left { order.is_lt() } else { order.is_le() }).count()
                    as f64
            });
            let differs = found.first_difference(&expected);
            ensure!(
                differs.is_none() && found.dtype == index_type,
                "{found} differs at {differs:?}, for {pattern:?} {values} in {sorted} on the side {side:?}"
            );
        }
    }
    Ok(())
}

fn errors<M: Memory>(context: &Context<'_, M>) -> Result<(), Stop> {
    use DType::{F32, I32};
    let refusals: [(&[usize], _, _, _); 4] = [
        (&[], F32, I32, "sorted has no axis"),
        (&[4, 3], F32, I32, "the leading axes of sorted, [4], do not broadcast"),
        (&[3], I32, I32, "values has the type f32, but sorted has i32"),
        (&[3], F32, F32, "the index type is f32"),
    ];
    let values = Numbers::new(F32, &[2, 3], |_| 1.0).upload(context.backend)?;
    for (shape, dtype, index_type, words) in refusals {
        let sorted = Numbers::new(dtype, shape, |_| 1.0).upload(context.backend)?;
        let result = searchsorted(context.backend, &sorted.view(), &values.view(), Side::Left, index_type);
        let (message, expected) =
            (result.err().map(|error| error.to_string()), format!("searchsorted: {words}"));
        ensure!(
            message.as_ref().is_some_and(|text| text.starts_with(&expected)),
            "expected \"{expected}\", got {message:?}"
        );
    }
    Ok(())
}
