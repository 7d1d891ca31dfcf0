//! Cholesky factors, and the solves, inverses and log determinants that are made from them.

use ogive_core::linalg::Cholesky;
use ogive_core::{Backend, DType, ErrorKind, Memory, Result};

use crate::cases::{Numbers, Order, Random, measure};
use crate::check::{Check, Context, Settings, ensure};
use crate::error::{Truth, limits};
use crate::{Record, Stop};

type Verdict = std::result::Result<(), Stop>;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let all = |&dtype: &DType| {
        [
            Check::new("cholesky", "residual", dtype, move |c, record| residuals(c, dtype, record)),
            Check::new("cholesky", "domain", dtype, move |c, _| bad_matrices(c, dtype)),
            Check::new("cholesky", "shapes", dtype, move |c, _| shapes(c.backend, dtype)),
        ]
    };
    settings.floats().iter().flat_map(all).collect()
}

/// The number of matrices and their size, on both sides of each length at which a kernel cuts its work.
const BATCHES: [[usize; 2]; 14] = [
    [1, 1],
    [3, 2],
    [17, 4],
    [7, 5],
    [3, 33],
    [33, 3],
    [2, 8],
    [2, 31],
    [17, 32],
    [2, 64],
    [1, 65],
    [1, 161],
    [2, 194],
    [4100, 2],
];

/// Matrices with NaN above the diagonal. They take turns: a random one, the same with variables on scales that span most
/// of the type's range, and Lehmer's, whose condition number is about `size^2`.
fn matrices(dtype: DType, [count, size]: [usize; 2], first_kind: usize, random: &mut Random) -> Numbers {
    let reach = limits(dtype)[2].ln() / 5.0;
    let scales: Vec<_> = (0..size).map(|_| random.even(-reach / 4.0, reach).exp()).collect();
    Numbers::new(dtype, &[count, size, size], |index| {
        let (i, j) = (index / size % size, index % size);
        let entry =
            if i == j { random.even(2.0, 3.0) } else { random.even(-1.0, 1.0) / (size as f64).sqrt() };
        match (first_kind + index / size / size) % 3 {
            _ if i < j => f64::NAN,
            0 => entry,
            1 => entry * scales[i] * scales[j],
            _ => (j + 1) as f64 / (i + 1) as f64,
        }
    })
}

/// The factor, the solution, the inverse and the log determinant.
fn results<M: Memory>(backend: &dyn Backend<Memory = M>, a: &Numbers, b: &Numbers) -> Result<[Numbers; 4]> {
    let (a, b) = (a.upload(backend)?, b.upload(backend)?);
    let cholesky = Cholesky::new(backend, &a.view())?;
    let [lower, solution, inverse, log_det] =
        [cholesky.lower(), cholesky.solve(&b.view()), cholesky.inverse(), cholesky.log_det()]
            .map(|array| Numbers::download(backend, &array?.view()));
    Ok([lower?, solution?, inverse?, log_det?])
}

fn residuals<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Verdict {
    const SIDES: usize = 2;
    let random = &mut Random::new();
    let cases = BATCHES.into_iter().take(if context.settings.quick { 5 } else { BATCHES.len() });
    for (number, [count, size]) in cases.enumerate() {
        let a = matrices(dtype, [count, size], number + 1, random).ordered(Order::ALL[number % 5]);
        let b = random.numbers(dtype, &[count, size, SIDES], -1.0, 1.0).ordered(Order::ALL[number / 2 % 5]);
        let found = results(context.backend, &a, &b)?;
        for &twin in context.twins {
            let same =
                results(twin, &a, &b)?.iter().zip(&found).all(|(x, y)| x.first_difference(y).is_none());
            ensure!(same, "the results for {a} differ on {}", twin.device());
        }
        for matrix in 0..count {
            let [given, b, lower, solution, inverse, log_det] =
                [&a, &b, &found[0], &found[1], &found[2], &found[3]]
                    .map(|all| &all.values[matrix * all.values.len() / count..]);
            let mut observe = |region, truth: Truth, actual: f64, [i, j]: [usize; 2]| {
                let input = || format!("element [{i}, {j}] of matrix {matrix} of {a}");
                let measure = measure(record, region, "value", context.budget.value);
                measure.observe(truth.error(actual, dtype), truth.value, actual, input);
            };
            // A stable method is exact for an `A` that has moved by a few epsilons of `|L| |L'|`.
            let mut entries = vec![Truth::default(); size * size];
            for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let (below, above, mut product) = (i * size + j, j * size + i, Truth::default());
                (0..=j).for_each(|k| product.add(lower[i * size + k], Truth::exact(lower[j * size + k])));
                observe("factor", product, given[below], [i, j]);
                entries[below] = Truth { sensitivity: product.sensitivity, ..Truth::exact(given[below]) };
                entries[above] = entries[below];
                ensure!(i == j || lower[above] == 0.0, "a factor of {a} is not 0 at [{j}, {i}]");
                ensure!(inverse[below] == inverse[above], "an inverse of {a} is not symmetric at [{i}, {j}]");
            }
            let mut logs = Truth::default();
            for (i, row) in entries.chunks_exact(size).enumerate() {
                let times = |x: &[f64], pitch: usize| {
                    let mut product = Truth::default();
                    row.iter().enumerate().for_each(|(k, &entry)| product.add(x[k * pitch], entry));
                    product
                };
                (0..SIDES)
                    .for_each(|j| observe("solve", times(&solution[j..], SIDES), b[i * SIDES + j], [i, j]));
                for j in [0, size / 2, size - 1] {
                    observe("inverse", times(&inverse[j..], size), f64::from(i == j), [i, j]);
                }
                logs.add(2.0, Truth::exact(lower[i * size + i].ln()));
            }
            observe("log determinant", logs, log_det[0], [0, 0]);
        }
    }
    Ok(())
}

/// A bad matrix gives NaN throughout, leaves the bits of the others alone, and is named by the check.
fn bad_matrices<M: Memory>(context: &Context<'_, M>, dtype: DType) -> Verdict {
    let (backend, random) = (context.backend, &mut Random::new());
    for size in [6, 40] {
        let good = Numbers { shape: vec![2, 3, size, size], ..matrices(dtype, [6, size], 2, random) };
        let b = random.numbers(dtype, &[size, 1], -1.0, 1.0);
        let (expected, last) = (results(backend, &good, &b)?, size - 1);
        Cholesky::new(backend, &good.upload(backend)?.view())?.check()?;
        let flaws =
            [(0, 0, 0.0), (3, 2, 50.0), (last, last, -1.0), (last, 0, f64::NAN), (4, 4, f64::INFINITY)];
        for (i, j, value) in flaws {
            let (mut a, case) = (good.clone(), format!("{value} at [{i}, {j}] of {good}"));
            a.values[(4 * size + i) * size + j] = value;
            for (found, mut expected) in results(backend, &a, &b)?.into_iter().zip(expected.clone()) {
                let len = expected.values.len() / 6;
                expected.values[4 * len..5 * len].fill(f64::NAN);
                let wrong = found.first_difference(&expected);
                ensure!(wrong.is_none(), "element {wrong:?} of the result {found} is wrong, with {case}");
            }
            let message = format!(
                "cholesky: a[1, 1] is not positive definite: pivot {i} is not a finite number above 0"
            );
            refused(
                Cholesky::new(backend, &a.upload(backend)?.view())?.check(),
                ErrorKind::Domain,
                &message,
            )?;
        }
    }
    Ok(())
}

fn shapes<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    // `A` is 4 I, and so each result is exact.
    let [four, two, quarter] = [4.0, 2.0, 0.25].map(|scale| {
        move |shape: &[usize]| {
            let size = shape[shape.len() - 1];
            Numbers::new(dtype, shape, |index| if index / size % size == index % size { scale } else { 0.0 })
        }
    });
    let counting = |shape: &[usize]| Numbers::new(dtype, shape, |index| index as f64);
    let cases: [[&[usize]; 3]; 6] = [
        [&[2, 1, 3, 3], &[5, 3, 2], &[2, 5, 3, 2]],
        [&[3, 3], &[2, 3, 9], &[2, 3, 9]],
        [&[0, 3, 3], &[3, 1], &[0, 3, 1]],
        [&[2, 0, 0], &[0, 4], &[2, 0, 4]],
        [&[3, 3], &[3, 0], &[3, 0]],
        [&[1, 1], &[1, 1], &[1, 1]],
    ];
    for [shape, sides, solved] in cases {
        let (a, b) = (four(shape), counting(sides));
        let [lower, solution, inverse, log_det] = results(backend, &a, &b)?;
        let quarters = Numbers::new(dtype, solved, |index| (index % b.values.len()) as f64 / 4.0);
        for (found, expected) in [(lower, two(shape)), (solution, quarters), (inverse, quarter(shape))] {
            let is_right = (&found.shape, &found.values) == (&expected.shape, &expected.values);
            ensure!(is_right, "the result {found} for {a} and {b} is wrong");
        }
        let truth = Truth::exact(shape[shape.len() - 1] as f64 * 4_f64.ln());
        let is_near = log_det.values.iter().all(|&found| truth.error(found, dtype) <= 4.0);
        ensure!(is_near && log_det.shape == shape[..shape.len() - 2], "the log determinant of {a} is wrong");
        Cholesky::new(backend, &a.upload(backend)?.view())?.check()?;
    }

    let one = four(&[3, 3]).upload(backend)?;
    let repeated = Cholesky::new(backend, &one.view().broadcast_to(&[2, 3, 3]))?;
    let lower = Numbers::download(backend, &repeated.lower()?.view())?;
    ensure!(lower.values == two(&[2, 3, 3]).values, "the factors of a broadcast matrix are wrong");

    let errors: [(&[usize], &[usize], _); 5] = [
        (&[3], &[3, 1], "a has shape [3], but must be [.., K, K]"),
        (&[2, 3], &[3, 1], "a has shape [2, 3], but must be [.., K, K]"),
        (&[3, 3], &[3], "b has shape [3], but must be [.., 3, N]"),
        (&[3, 3], &[1, 3], "b has shape [1, 3], but must be [.., 3, N]"),
        (&[2, 3, 3], &[4, 3, 1], "b has shape [4], which does not broadcast with a's [2]"),
    ];
    errors.into_iter().try_for_each(|(a, b, message)| {
        let result = results(backend, &counting(a), &counting(b)).map(drop);
        refused(result, ErrorKind::Shape, &format!("cholesky: {message}"))
    })
}

fn refused(result: Result<()>, kind: ErrorKind, message: &str) -> Verdict {
    let is_right = result.as_ref().is_err_and(|error| error.kind() == kind && error.to_string() == message);
    ensure!(is_right, "expected the error \"{message}\", got {result:?}");
    Ok(())
}
