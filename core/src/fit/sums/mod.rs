//! The sums over rows that a fit is made of.

mod block;
mod categorical;
mod classes;
mod ordered;
mod programs;
mod scalar;

use super::data::Arrays;
use super::problem::{Likelihood, Problem};
use crate::{Array, Backend, Memory, Order, Result};
pub(super) use programs::{density_args, moment_programs};

/// About the most products between two looks at whether to stop, and what a row's formula costs in products.
const BETWEEN_STOPS: usize = 1 << 30;
const FORMULA: usize = 128;

/// Which sums. Every term is multiplied by its row's weight, and a row of the standardised design is `z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// The total weight, the rows that count, `|y|`, then `W u z` and `W z z'`: least squares for a predictor `u` that
    /// nearly fits each row, with its working weight `W`. The first is NaN if any value is outside its domain.
    ///
    /// For classes, the two totals are followed by each class's weight, each one's sum of offsets, and `z z'`.
    Start,
    /// Pearson's statistic, its slope in the dispersion and `W`, then the quasi-score and `W z z'`.
    Scoring,
    /// The log-likelihood, the score, and the lower triangle of the observed information.
    Newton,
    /// As `Newton`, with the outer product of each row's score in place of the information.
    Scores,
    /// `W z z'`.
    WorkingWeights,
    /// The log-likelihood and the deviance, which is NaN if the family has none.
    Totals,
}

impl Pass {
    /// A pass travels between processes as its place here.
    pub const ALL: [Self; 6] =
        [Self::Start, Self::Scoring, Self::Newton, Self::Scores, Self::WorkingWeights, Self::Totals];

    /// The number of sums for one response.
    pub(super) fn len(self, problem: &Problem) -> usize {
        let width = problem.design.width();
        match self {
            Self::Start if problem.classes > 0 => 2 + 2 * problem.classes + Order::Two.sums(width),
            Self::Start | Self::Scoring => 3 + width + Order::Two.sums(width),
            Self::Newton | Self::Scores => 1 + problem.len() + Order::Two.sums(problem.len()),
            Self::WorkingWeights => Order::Two.sums(width),
            Self::Totals => 2,
        }
    }
}

pub struct Request<'a> {
    pub pass: Pass,
    /// In rising order.
    pub responses: &'a [usize],
    /// For each, the coefficients of the standardised design, then the dispersions themselves.
    pub parameters: &'a [f64],
}

impl Request<'_> {
    /// The number of its sums.
    pub(super) fn len(&self, problem: &Problem) -> usize {
        self.responses.len() * self.pass.len(problem)
    }
}

/// Where the fit can be stopped, a long pass is cut into blocks of rows.
pub(super) fn of<M: Memory>(
    arrays: &Arrays<'_, M>,
    problem: &Problem,
    request: &Request<'_>,
) -> Result<Vec<f64>> {
    if problem.model.stop.is_none() {
        return at_once(arrays, problem, request);
    }
    let cost = request.len(problem) + FORMULA * request.responses.len().max(1) * problem.classes.max(1);
    let (rows, len) = (arrays.rows(), (BETWEEN_STOPS / cost).max(1024));
    let block = |start: usize| {
        problem.model.require_running()?;
        at_once(&arrays.part(start..rows.min(start + len), 0..arrays.responses), problem, request)
    };
    let mut sums = block(0)?;
    for start in (len..rows).step_by(len) {
        add(&mut sums, &block(start)?);
    }
    Ok(sums)
}

fn at_once<M: Memory>(arrays: &Arrays<'_, M>, problem: &Problem, request: &Request<'_>) -> Result<Vec<f64>> {
    let len = request.len(problem);
    match problem.likelihood {
        _ if arrays.rows() == 0 || len == 0 => Ok(vec![0.0; len]),
        Likelihood::Scalar(_) => scalar::sums(arrays, problem, request),
        Likelihood::Ordered => classes::sums(arrays, problem, request, ordered::sums),
        Likelihood::Categorical => classes::sums(arrays, problem, request, categorical::sums),
    }
}

pub(super) fn add(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

pub(super) fn host<M: Memory>(backend: &dyn Backend<Memory = M>, array: &Array<M>) -> Result<Vec<f64>> {
    if array.is_empty() { Ok(Vec::new()) } else { Ok(backend.download(&array.view())?.view().to_f64()) }
}
