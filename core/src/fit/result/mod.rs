//! The results of one response.

mod batch;
mod description;
mod inference;
mod record;
mod status;
mod summary;

use std::sync::Arc;

pub use batch::Batch;
pub(super) use description::Description;
pub use inference::{Estimate, Test};
pub use record::Record;
pub use status::Status;

use super::newton::packed::{dot, unpacked};
use super::newton::{End, Search, penalty};
use super::problem::Problem;
use crate::{Array, Op};

/// A fitted model. Printing it gives a table of the estimates.
///
/// The parameters are `alpha`, `beta`, then any others of the family. An ordered model has `beta`, then the cut points.
/// A categorical one has `alpha` and `beta` for each class after class 0. What the [`Status`] leaves undefined is NaN.
#[derive(Clone, Debug)]
pub struct Fit {
    pub(super) description: Arc<Description>,
    status: Status,
    iterations: usize,
    estimates: Vec<f64>,
    covariance: Vec<f64>,
    log_likelihood: f64,
    deviance: f64,
    observations: f64,
    /// The number of coefficients, less what a penalty takes from their freedom.
    coefficients: f64,
}

impl Fit {
    /// `meat` is the sum of the outer products of the scores, for a sandwich.
    pub(super) fn new(
        problem: &Problem,
        description: Arc<Description>,
        search: Search,
        [mut log_likelihood, deviance]: [f64; 2],
        meat: Option<&[f64]>,
    ) -> Self {
        let Search { mut point, observations, steps: iterations, end, .. } = search;
        let End { mut status, inverse, limits } = end.expect("the search has ended");
        let (count, len) = (problem.coefficients, problem.len());
        let shrunk = |inverse: &Vec<f64>| {
            (0..count).map(|i| penalty::precision(problem, &point, i) * inverse[i * len + i]).sum()
        };
        let coefficients = count as f64 - inverse.as_ref().map_or(0.0, shrunk);
        if inverse.is_none() && !limits.is_empty() {
            // With no residuals, the density has no bound.
            log_likelihood = f64::INFINITY;
        }
        let mut covariance = inverse.unwrap_or_else(|| vec![f64::NAN; len * len]);
        if let Some(meat) = meat {
            covariance = sandwich(&covariance, meat, len);
        }
        if problem.is_least_squares() && status == Status::Converged {
            // As in R's `lm`, sigma is taken over the residual degrees of freedom.
            let inflation = if observations > coefficients {
                observations / (observations - coefficients)
            } else {
                f64::NAN
            };
            point[count] += 0.5 * inflation.ln();
            if meat.is_none() || inflation.is_nan() {
                covariance.iter_mut().for_each(|element| *element *= inflation);
            }
            status = if inflation.is_nan() { Status::DispersionAtLimit } else { status };
        }

        let mut dispersions: smallvec::SmallVec<[_; 2]> = problem.dispersions_at(&point).collect();
        for (i, is_upper) in limits {
            dispersions[i - count] = [problem.bounds[i - count].0[usize::from(is_upper)], f64::NAN, f64::NAN];
        }
        // The delta method: each side of the covariance goes through the Jacobian.
        for _side in 0..2 {
            for row in covariance.chunks_exact_mut(len) {
                problem.unstandardise(row);
                row[count..]
                    .iter_mut()
                    .zip(&dispersions)
                    .for_each(|(element, [_, slope, _])| *element *= slope);
            }
            (0..len).for_each(|i| (0..i).for_each(|j| covariance.swap(i * len + j, j * len + i)));
        }
        (0..len).for_each(|i| (0..i).for_each(|j| covariance[j * len + i] = covariance[i * len + j]));
        problem.unstandardise(&mut point);
        let estimates =
            point[..count].iter().copied().chain(dispersions.iter().map(|&[value, ..]| value)).collect();
        Self {
            description,
            status,
            iterations,
            estimates,
            covariance,
            log_likelihood,
            deviance,
            observations,
            coefficients,
        }
    }

    /// The GLM that was fitted.
    pub fn op(&self) -> &'static Op {
        self.description.op
    }

    /// How the search ended.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether it ended at a maximum.
    pub fn converged(&self) -> bool {
        self.status == Status::Converged
    }

    /// The number of times that the likelihood and its derivatives were computed.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// The name of each parameter.
    pub fn names(&self) -> &[String] {
        &self.description.names
    }

    /// The estimate of each parameter.
    pub fn estimates(&self) -> &[f64] {
        &self.estimates
    }

    /// The standard error of each parameter.
    pub fn standard_errors(&self) -> Vec<f64> {
        self.covariance.iter().step_by(self.estimates.len() + 1).map(|variance| variance.sqrt()).collect()
    }

    /// The covariance of the estimates, in row-major order.
    pub fn covariance(&self) -> &[f64] {
        &self.covariance
    }

    /// The estimates of one of the op's arguments, such as `beta` or `phi`, in f64 and in the shape that the op takes.
    ///
    /// It is `None` for data and for a parameter that was given. What the model holds at 0 is 0.
    pub fn argument(&self, name: &str) -> Option<Array> {
        self.description.argument(name, &self.estimates)
    }

    /// The standard errors of an [`argument`](Self::argument).
    pub fn argument_errors(&self, name: &str) -> Option<Array> {
        self.description.argument(name, &self.standard_errors())
    }

    /// The log-likelihood at the estimates, with every constant and with no penalty. For the normal model, `sigma` is
    /// taken at its maximum.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// Twice the log-likelihood ratio to a model whose means are the outcomes, times the family's scale.
    ///
    /// It is NaN for a family that states no [`link`](crate::op::Glm::link).
    pub fn deviance(&self) -> f64 {
        self.deviance
    }

    /// Akaike's criterion. Fitted dispersions count, and under a ridge penalty the effective number of coefficients does.
    pub fn aic(&self) -> f64 {
        2.0 * (self.coefficients + self.description.dispersions as f64 - self.log_likelihood)
    }

    /// The number of rows, or their total weight.
    pub fn observations(&self) -> f64 {
        self.observations
    }

    /// The observations less the effective number of coefficients.
    pub fn residual_degrees_of_freedom(&self) -> f64 {
        self.observations - self.coefficients
    }
}

/// `bread meat bread`, where the meat is a lower triangle.
fn sandwich(bread: &[f64], meat: &[f64], len: usize) -> Vec<f64> {
    // A product with the transpose of the second factor.
    let times = |a: &[f64], b: &[f64]| -> Vec<f64> {
        a.chunks_exact(len).flat_map(|a| b.chunks_exact(len).map(move |b| dot(a, b))).collect()
    };
    times(&times(bread, &Vec::from_iter(unpacked(meat, len))), bread)
}
