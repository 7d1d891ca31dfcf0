//! What the law of a draw's last element does not show.

use ogive_core::{Backend, DType, Memory};

use super::laws::{LIMIT, share};
use super::{Verdict, draw, options};
use crate::cases::Numbers;
use crate::check::ensure;

const DRAWS: usize = 4000;

/// Fails unless the mean of independent `terms` fits the `expected` one.
fn mean(terms: impl Iterator<Item = f64> + Clone, expected: f64, what: &str) -> Verdict {
    let misses = terms.map(|term| term - expected);
    let (sum, error) = (misses.clone().sum::<f64>(), misses.map(|miss| miss * miss).sum::<f64>().sqrt());
    ensure!(sum.abs() <= LIMIT * error, "{what} is off by {:.1} standard errors", sum / error);
    Ok(())
}

/// The counts sum to `n` exactly, and have the right means and covariances.
pub(super) fn multinomial<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    const THETA: [f64; 7] = [0.25, 0.0, 0.125, 0.0625, 0.3125, 0.03125, 0.21875];
    for n in [1.0, 40.0, 2_147_483_001.0] {
        let args = [Numbers::scalar(DType::I32, n), Numbers::vector(dtype, &THETA)];
        let draws =
            draw(backend, "multinomial", &args, None, &options(dtype, &[DRAWS, 1]).checked())?.remove(0);
        let rows = draws.values.chunks(THETA.len());
        ensure!(
            rows.clone().all(|row| row.iter().sum::<f64>() == n && row[1] == 0.0),
            "a row of {n} trials is impossible"
        );
        for (i, theta) in THETA.into_iter().enumerate() {
            let found = rows.clone().map(|row| row[i] as usize).sum();
            share(found, DRAWS * n as usize, theta, &format!("trials are in class {i}"))?;
            for (j, other) in THETA.into_iter().enumerate().take(i + 1) {
                let products = rows.clone().map(|row| (row[i] - n * theta) * (row[j] - n * other));
                let covariance = n * theta * (f64::from(i == j) - other);
                mean(products, covariance, &format!("the covariance of classes {i} and {j} in {n} trials"))?;
            }
        }
    }
    Ok(())
}

/// Each draw is a factor of a correlation matrix. Every correlation has the mean 0 and the variance
/// `1 / (2 eta + K - 1)`, and its square has the slope of that on average.
pub(super) fn lkj<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    const SIZE: usize = 4;
    for eta in [0.001, 1.5] {
        let (args, options) = ([Numbers::new(dtype, &[DRAWS], |_| eta)], options(dtype, &[1, SIZE, SIZE]));
        let draws = draw(backend, "lkj_corr_cholesky", &args, None, &options)?.remove(0);
        let (factors, variance) = (draws.values.chunks(SIZE * SIZE), 1.0 / (2.0 * eta + SIZE as f64 - 1.0));
        let product =
            |l: &[f64], i: usize, j: usize| (0..SIZE).map(|k| l[i * SIZE + k] * l[j * SIZE + k]).sum::<f64>();
        for i in 0..SIZE {
            let is_row = |l: &[f64]| {
                let row = &l[i * SIZE..][..SIZE];
                (product(l, i, i) - 1.0).abs() < 2e-6
                    && row[i] > 0.0
                    && row[i + 1..].iter().all(|&x| x == 0.0)
            };
            ensure!(
                factors.clone().all(is_row),
                "row {i} is not that of a correlation's factor, for eta = {eta}"
            );
            for j in 0..i {
                let correlations = factors.clone().map(|l| product(l, i, j));
                mean(correlations.clone(), 0.0, &format!("the mean of correlation [{i}, {j}]"))?;
                mean(
                    correlations.map(|r| r * r),
                    variance,
                    &format!("the variance of correlation [{i}, {j}]"),
                )?;
            }
        }
        // The first column holds the correlations with the first variable.
        let is_chosen = |index: usize| index % (SIZE * SIZE) == 2 * SIZE;
        let upstream = Numbers::new(dtype, &draws.shape, |index| {
            f64::from(is_chosen(index)) * 2.0 * draws.values[index]
        });
        let options = options.wanted([0].into_iter().collect()).skip_value();
        let slopes = draw(backend, "lkj_corr_cholesky", &args, Some(&upstream), &options)?.remove(0);
        mean(slopes.values.into_iter(), -2.0 * variance * variance, "the slope of a variance")?;
    }
    Ok(())
}
