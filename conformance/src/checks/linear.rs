//! Matrix products and triangular solves.

use ogive_core::{Backend, DType, Memory};

use crate::cases::{Numbers, Order, Random, measure, owners};
use crate::check::{Check, Context, Settings, ensure};
use crate::error::Truth;
use crate::{Record, Stop};

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let both = |&dtype: &DType| {
        [
            Check::new("matmul", "reference", dtype, move |context, record| products(context, dtype, record)),
            Check::new("solve_triangular", "residual", dtype, move |context, record| {
                solves(context, dtype, record)
            }),
        ]
    };
    settings.floats().iter().flat_map(both).collect()
}

/// Each case with a number that picks its orders in memory. Unless `quick`, a small case comes in every order.
fn in_orders<const N: usize>(
    settings: Settings,
    cases: impl Iterator<Item = [usize; N]>,
) -> impl Iterator<Item = (usize, [usize; N])> {
    cases.enumerate().flat_map(move |(first, case)| {
        let once = settings.quick || case.iter().product::<usize>() > 100_000;
        (first..first + if once { 1 } else { Order::ALL.len() }).map(move |number| (number, case))
    })
}

/// The batch of `a`, then M, K and N. `b` has a batch of 1 or, for an odd K, that of `a`.
const PRODUCTS: [[usize; 4]; 16] = [
    [1, 1, 1, 1],
    [1, 5, 3, 7],
    [3, 17, 16, 15],
    [2, 33, 9, 31],
    [1, 1, 300, 4],
    [1, 300, 5, 1],
    [1, 2, 3000, 2],
    [1, 65, 67, 66],
    [7, 3, 4, 2],
    [1, 300, 50, 1],
    [1, 40, 1, 30],
    [1, 70, 9, 3],
    [2, 65, 20, 130],
    [2, 20, 3000, 10],
    [1, 2, 200_000, 2],
    [70_000, 1, 2, 1],
];

fn products<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Result<(), Stop> {
    let random = &mut Random::new();
    let cases = PRODUCTS.into_iter().take(if context.settings.quick { 7 } else { PRODUCTS.len() });
    for (number, [batch, m, k, n]) in in_orders(context.settings, cases) {
        let b_batch = if k % 2 == 1 { batch } else { 1 };
        // Terms of one sign, whose rounding errors pile up in a long running sum.
        let low = if k > 1000 { 0.5 } else { -1.0 };
        let a = random.numbers(dtype, &[batch, m, k], low, 1.0).ordered(Order::ALL[number % 5]);
        let b = random.numbers(dtype, &[b_batch, k, n], low, 1.0).ordered(Order::ALL[number / 2 % 5]);
        let multiply = |backend: &dyn Backend<Memory = M>| {
            let (a, b) = (a.upload(backend)?, b.upload(backend)?);
            let mut product = backend.allocate(dtype, &[batch, m, n])?;
            backend.matmul(&a.view(), &b.view().broadcast_to(&[batch, k, n]), &mut product)?;
            Numbers::download(backend, &product.view())
        };
        let (product, case) = (multiply(context.backend)?, format!("{a} times {b}"));
        for &twin in context.twins {
            ensure!(
                product.first_difference(&multiply(twin)?).is_none(),
                "{case} differs on {}",
                twin.device()
            );
        }
        let measure = measure(record, "random", "value", context.budget.value);
        for (index, &actual) in product.values.iter().enumerate() {
            let (row, column, mut truth) = (index / n, index % n, Truth::default());
            let first = row / m % b_batch * k * n + column;
            (0..k).for_each(|i| truth.add(a.values[row * k + i], Truth::exact(b.values[first + i * n])));
            measure.observe(truth.error(actual, dtype), truth.value, actual, || {
                format!("element {index} of {case}")
            });
        }
    }
    Ok(())
}

/// The number of right-hand sides, the number of matrices, and their size.
const SYSTEMS: [[usize; 3]; 8] =
    [[1, 1, 1], [9, 9, 2], [70, 1, 5], [3, 3, 17], [5, 1, 33], [40, 1, 37], [2, 1, 400], [70_000, 1, 2]];

fn solves<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Result<(), Stop> {
    let (backend, random) = (context.backend, &mut Random::new());
    let cases = SYSTEMS.into_iter().take(if context.settings.quick { 5 } else { SYSTEMS.len() });
    for (number, [rows, matrices, size]) in in_orders(context.settings, cases) {
        let entry = |index: usize| match (index / size % size).cmp(&(index % size)) {
            std::cmp::Ordering::Less => f64::NAN,
            std::cmp::Ordering::Equal => random.even(1.0, 2.0),
            std::cmp::Ordering::Greater => random.even(-1.0, 1.0) / (size as f64).sqrt(),
        };
        let lower = Numbers::new(dtype, &[matrices, size, size], entry).ordered(Order::ALL[number % 5]);
        let b = random.numbers(dtype, &[rows, size], -1.0, 1.0).ordered(Order::ALL[number / 2 % 5]);
        let (on_lower, on_b) = (lower.upload(backend)?, b.upload(backend)?);
        for transposed in [false, true] {
            let mut z = backend.allocate(dtype, &b.shape)?;
            let matrix = on_lower.view().broadcast_to(&[rows, size, size]);
            backend.solve_triangular(&matrix, transposed, &on_b.view(), &mut z)?;
            let z = Numbers::download(backend, &z.view())?.values;
            let measure = measure(
                record,
                if transposed { "transposed" } else { "plain" },
                "value",
                context.budget.value,
            );
            for (system, matrix) in owners(&[matrices], &[rows]).into_iter().enumerate() {
                for i in 0..size {
                    let mut truth = Truth::default();
                    for j in if transposed { i..size } else { 0..i + 1 } {
                        let entry = lower.values[(matrix * size + i.max(j)) * size + i.min(j)];
                        truth.add(entry, Truth::exact(z[system * size + j]));
                    }
                    let given = b.values[system * size + i];
                    let input = || format!("row {i} of system {system}, for {lower} and {b}");
                    measure.observe(truth.error(given, dtype), given, truth.value, input);
                }
            }
        }
    }
    Ok(())
}
