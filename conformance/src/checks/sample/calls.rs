//! What a call of a sampler does besides following a law: its bits, its errors, its limits and its shapes.

use ogive_core::{Backend, DType, ErrorKind, Memory};

use super::kernels::same;
use super::{Verdict, draw, options};
use crate::cases::{Numbers, Order, Random, owners};
use crate::check::{Context, ensure};

const INF: f64 = f64::INFINITY;

/// An element's draw depends on neither the call's length, nor its shape, nor its strides, nor the threads.
pub(super) fn same_bits<M: Memory>(context: &Context<'_, M>, dtype: DType) -> Verdict {
    let alpha = Random::new().numbers(dtype, &[40_000], 0.1, 4.0);
    let run = |backend, shape: &[usize], order| {
        let args = [
            Numbers::new(dtype, shape, |index| alpha.values[index]).ordered(order),
            Numbers::scalar(dtype, 2.0),
        ];
        draw(backend, "gamma", &args, None, &options(dtype, &[])).map(|mut results| results.remove(0))
    };
    let whole = run(context.backend, &alpha.shape, Order::RowMajor)?;
    for (shape, order) in [(&[777][..], Order::Reversed), (&[123, 211], Order::ColumnMajor)] {
        same(&run(context.backend, shape, order)?, &Numbers::new(dtype, shape, |index| whole.values[index]))?;
    }
    if let Some(peer) = context.peer {
        let args = [alpha.clone(), Numbers::scalar(dtype, 2.0)];
        let theirs = draw(peer, "gamma", &args, None, &options(dtype, &[]))?.remove(0);
        let apart = whole.values.iter().zip(theirs.values).filter(|&(a, b)| (a - b).abs() > 1e-3 * b).count();
        // After a failed attempt, which is one in 30, rounding may change a draw wholly.
        ensure!(apart < 2000, "{apart} of {whole} are not the peer's draws");
    }
    context.twins.iter().try_for_each(|&twin| same(&run(twin, &alpha.shape, Order::RowMajor)?, &whole))
}

/// Parameters as shapes and values.
type Args<'a> = &'a [(&'a [usize], &'a [f64])];

fn numbers(dtype: DType, args: Args<'_>) -> Vec<Numbers> {
    args.iter().map(|(shape, values)| Numbers::new(dtype, shape, |index| values[index])).collect()
}

/// In each call, the parameters of the second half of the draws are bad.
pub(super) fn domain<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    let calls: [(_, Args<'_>, _); 16] = [
        (
            "gamma",
            &[(&[2], &[1.0, -1.0]), (&[], &[2.0])],
            "gamma: alpha[1] is -1, but must be positive and finite",
        ),
        ("uniform", &[(&[], &[1.0]), (&[2], &[2.0, 1.0])], "uniform: beta[1] is 1, but must be above alpha"),
        ("poisson", &[(&[2], &[20.0, f64::NAN])], "poisson: lambda[1] is NaN, but must be at least 0"),
        ("poisson", &[(&[2], &[2e9, 2.2e9])], "poisson: a count is too large for i32"),
        ("poisson", &[(&[2], &[2.0, INF])], "poisson: a count is too large for i32"),
        (
            "dirichlet",
            &[(&[2, 2], &[1.0, 2.0, 1.0, 0.0])],
            "dirichlet: alpha[1, 1] is 0, but must be positive and finite",
        ),
        (
            "multi_normal_cholesky",
            &[(&[], &[0.0]), (&[2, 1, 1], &[1.0, -1.0])],
            "multi_normal_cholesky: L[1, 0, 0] is -1, but must be positive on the diagonal",
        ),
        (
            "ordered_logistic",
            &[(&[], &[0.0]), (&[2, 2], &[0.0, 1.0, 2.0, 1.0])],
            "ordered_logistic: c[1, 0] is 2, but must be below the cut point after it",
        ),
        (
            "categorical_logit_glm",
            &[(&[2, 1], &[1.0; 2]), (&[2], &[0.0; 2]), (&[1, 2], &[1.0; 2]), (&[2, 1], &[0.0, -INF])],
            "categorical_logit_glm: the largest logit of each row must be finite",
        ),
        (
            "categorical_logit",
            &[(&[2, 2], &[0.0, 1.0, 0.0, INF])],
            "categorical_logit: beta[1, 1] is inf, but must be finite or -inf",
        ),
        (
            "multinomial",
            &[(&[], &[3.0]), (&[2, 2], &[0.5, 0.5, 0.5, 0.75])],
            "multinomial: each row of theta must sum to 1",
        ),
        (
            "multinomial",
            &[(&[2], &[3.0, 0.5]), (&[2], &[0.5, 0.5])],
            "multinomial: n[1] is 0.5, but must be a whole number of at least 0",
        ),
        (
            "multinomial",
            &[(&[2], &[3.0, 5e9]), (&[2], &[0.5, 0.5])],
            "multinomial: a count is too large for i32",
        ),
        (
            "multinomial_logit",
            &[(&[], &[3.0]), (&[2, 1], &[0.0, -INF])],
            "multinomial_logit: the largest logit of each row must be finite",
        ),
        (
            "dirichlet_multinomial",
            &[(&[], &[3.0]), (&[2, 2], &[1.0, 2.0, 1.0, 0.0])],
            "dirichlet_multinomial: alpha[1, 1] is 0, but must be positive and finite",
        ),
        (
            "lkj_corr_cholesky",
            &[(&[2], &[1.0, 0.0])],
            "lkj_corr_cholesky: eta[1] is 0, but must be positive and finite",
        ),
    ];
    for (family, args, message) in calls {
        let shape: &[_] = if family == "lkj_corr_cholesky" { &[2, 2] } else { &[] };
        let (args, options) = (numbers(dtype, args), options(dtype, shape));
        let draws = draw(backend, family, &args, None, &options)?.remove(0);
        let is_marked = |&x: &f64| if draws.dtype.is_float() { x.is_nan() } else { x == -1.0 };
        let (good, bad) = draws.values.split_at(draws.values.len() / 2);
        ensure!(!good.iter().any(is_marked) && bad.iter().all(is_marked), "{family} drew {:?}", draws.values);
        let error =
            draw(backend, family, &args, None, &options.checked()).err().map(|error| error.to_string());
        ensure!(error.as_deref() == Some(message), "the error is {error:?}, not {message:?}");
    }
    Ok(())
}

/// Laws with one outcome, and draws whose type has a narrow range.
pub(super) fn limits<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    const LARGE: f64 = 2_147_483_001.0;
    let scalars = |values: &[f64]| Vec::from_iter(values.iter().map(|&value| Numbers::scalar(dtype, value)));
    let trials = |theta| vec![Numbers::scalar(DType::I32, LARGE), Numbers::scalar(dtype, theta)];
    let certain = [
        ("bernoulli", scalars(&[0.0]), 0.0),
        ("bernoulli", scalars(&[1.0]), 1.0),
        ("poisson", scalars(&[0.0]), 0.0),
        ("geometric", scalars(&[1.0]), 0.0),
        ("binomial", trials(0.0), 0.0),
        ("binomial", trials(1.0), LARGE),
        ("neg_binomial_2", scalars(&[0.0, 0.5]), 0.0),
        ("neg_binomial_2_log", scalars(&[-INF, INF]), 0.0),
    ];
    for (family, args, outcome) in certain {
        let draws = draw(backend, family, &args, None, &options(dtype, &[999]).checked())?.remove(0);
        ensure!(draws.values.iter().all(|&x| x == outcome), "{family} of {args:?} is not always {outcome}");
    }
    // The gamma variable in this draw overflows, and its scale underflows.
    let draws =
        draw(backend, "student_t", &scalars(&[1e-30, 0.0, 1e-36]), None, &options(dtype, &[999]))?.remove(0);
    ensure!(draws.values.iter().all(|x| x.is_finite()), "student_t with tiny parameters is not finite");
    for stored in [DType::F16, DType::BF16].into_iter().filter(|&stored| backend.supports(stored)) {
        for (family, args) in [("beta", scalars(&[0.01; 2])), ("dirichlet", scalars(&[0.01]))] {
            let draws = draw(backend, family, &args, None, &options(stored, &[999, 2]))?.remove(0);
            let is_inside = draws.values.iter().all(|&x| 0.0 < x && x < 1.0);
            ensure!(is_inside && draws.dtype == stored, "{family} in {stored} leaves its support");
        }
    }
    Ok(())
}

/// Shared parameters give the draws of repeated ones, and the sums of their gradients.
pub(super) fn shapes<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    let factors = [1.0, 0.0, 0.5, 2.0, 3.0, 0.0, -1.0, 0.25];
    let calls: [(_, Args<'_>, &[&[usize]]); 6] = [
        ("gamma", &[(&[2], &[0.5, 3.0]), (&[2, 1, 1], &[1.0, 2.0])], &[&[2, 5, 2], &[2, 5, 2]]),
        ("dirichlet", &[(&[2, 1, 2], &[0.5, 3.0, 1.0, 2.0])], &[&[2, 5, 2]]),
        ("multi_normal_cholesky", &[(&[2], &[1.0, 2.0]), (&[2, 2], &factors)], &[&[2, 5, 2], &[2, 5, 2, 2]]),
        ("multi_normal_cholesky", &[(&[], &[1.0]), (&[2, 1, 2, 2], &factors)], &[&[2, 5, 2], &[2, 5, 2, 2]]),
        ("multi_normal_cholesky", &[(&[], &[1.0]), (&[2, 2, 2], &factors)], &[&[5, 2, 2], &[5, 2, 2, 2]]),
        // The CPU cuts these into boxes that start inside a row, the last of them one column wide.
        ("normal", &[(&[1025], &[1.0; 1025]), (&[], &[2.0])], &[&[20, 1025], &[20, 1025]]),
    ];
    for (family, args, whole) in calls {
        let (shared, upstream) = (numbers(dtype, args), Random::new().numbers(dtype, whole[0], -1.0, 1.0));
        let spread = |(arg, shape): (&Numbers, &&[usize])| Numbers {
            values: arg.expanded(shape),
            shape: shape.to_vec(),
            ..*arg
        };
        let repeated: Vec<_> = shared.iter().zip(whole).map(spread).collect();
        let options = options(dtype, whole[0]).wanted((0..args.len()).collect());
        let [actual, each] =
            [&shared, &repeated].map(|args| draw(backend, family, args, Some(&upstream), &options));
        for ((actual, each), like) in actual?.iter().zip(each?).zip([&upstream].into_iter().chain(&shared)) {
            let mut sums = vec![0.0; like.values.len()];
            owners(&like.shape, &each.shape)
                .into_iter()
                .zip(&each.values)
                .for_each(|(owner, term)| sums[owner] += term);
            let is_close =
                actual.values.iter().zip(&sums).all(|(a, b)| (a - b).abs() <= 1e-5 * (1.0 + b.abs()));
            ensure!(is_close && actual.shape == like.shape, "{family} gives {actual:?}, not {sums:?}");
        }
        let empty = draw(backend, family, &shared, None, &options.clone().shape(&[&[0], whole[0]].concat()))?;
        let is_zero = empty.iter().all(|result| result.values.iter().all(|&x| x == 0.0));
        ensure!(empty[0].values.is_empty() && is_zero, "{family} with no draws gives {empty:?}");
        let kind = draw(backend, family, &shared, None, &options.shape(&[7])).err().map(|error| error.kind());
        ensure!(kind == Some(ErrorKind::Shape), "{family} accepts a shape that does not broadcast");
    }
    Ok(())
}
