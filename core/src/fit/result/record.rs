//! Fits as plain numbers, from which their model can make them again.

use std::sync::Arc;

use super::{Description, Fit, Status};
use crate::fit::Model;
use crate::fit::problem::{Likelihood, Problem};
use crate::fit::survey::{Shape, Survey};
use crate::{Result, error::fail};

/// All that some fits know beyond their [`Model`]. Each list has the numbers of one response after another.
#[allow(missing_docs)]
pub struct Record {
    pub shape: Shape,
    /// Of an ordered or a categorical outcome, and else 0.
    pub classes: usize,
    /// Places among [`Status::KINDS`].
    pub status: Vec<usize>,
    /// The column that a rank deficient fit names, and else 0.
    pub dependent_column: Vec<usize>,
    pub iterations: Vec<usize>,
    pub estimates: Vec<f64>,
    pub covariance: Vec<f64>,
    pub log_likelihood: Vec<f64>,
    pub deviance: Vec<f64>,
    pub observations: Vec<f64>,
    /// Their number, less what a penalty takes from their freedom.
    pub coefficients: Vec<f64>,
}

impl Record {
    /// Of one or more fits of one model.
    pub fn of(fits: &[Fit]) -> Self {
        let Description { dtype, given, classes, ref columns, .. } = *fits[0].description;
        let counts = |of: fn(&Fit) -> usize| fits.iter().map(of).collect();
        let numbers = |of: fn(&Fit) -> f64| fits.iter().map(of).collect();
        let lists = |of: fn(&Fit) -> &[f64]| fits.iter().flat_map(of).copied().collect();
        Self {
            shape: Shape { columns: columns.len(), responses: fits.len(), dtype, given },
            classes,
            status: counts(|fit| fit.status.code()),
            dependent_column: counts(|fit| match fit.status {
                Status::RankDeficient { column } => column,
                _ => 0,
            }),
            iterations: counts(Fit::iterations),
            estimates: lists(Fit::estimates),
            covariance: lists(Fit::covariance),
            log_likelihood: numbers(Fit::log_likelihood),
            deviance: numbers(Fit::deviance),
            observations: numbers(Fit::observations),
            coefficients: numbers(|fit| fit.coefficients),
        }
    }

    /// The fits. The record may come from a damaged file, so this fails unless its parts agree.
    pub fn fits(&self, model: &Model) -> Result<Vec<Fit>> {
        let (Shape { columns, responses, given, .. }, op) = (self.shape.clone(), model.op);
        if columns > self.estimates.len() {
            fail!(Shape, "there are {} estimates for {columns} columns", self.estimates.len());
        }
        let likelihood = Likelihood::of(op)?;
        let is_given = |at: usize| op.args().get(at).is_some_and(|&arg| likelihood.can_be_given(arg));
        if !given.iter().all(is_given) {
            fail!(Argument, "the fit cannot have been given these arguments");
        }
        let survey = Survey { classes: self.classes as f64, ..Survey::blank(self.shape.clone(), usize::MAX) };
        let problem = Problem::new(model, &survey)?;
        let len = problem.len();
        let lengths = [
            ("status", self.status.len(), 1),
            ("dependent_column", self.dependent_column.len(), 1),
            ("iterations", self.iterations.len(), 1),
            ("estimates", self.estimates.len(), len),
            ("covariance", self.covariance.len(), len * len),
            ("log_likelihood", self.log_likelihood.len(), 1),
            ("deviance", self.deviance.len(), 1),
            ("observations", self.observations.len(), 1),
            ("coefficients", self.coefficients.len(), 1),
        ];
        for (name, found, each) in lengths {
            if Some(found) != responses.checked_mul(each) {
                fail!(Shape, "{name} has {found} numbers, not {each} for each of {responses} responses");
            }
        }
        let description = Arc::new(Description::new(&problem));
        let fit = |at: usize| {
            let status = match (Status::KINDS.get(self.status[at]), self.dependent_column[at]) {
                (Some(Status::RankDeficient { .. }), column) if column < columns => {
                    Status::RankDeficient { column }
                }
                (None | Some(Status::RankDeficient { .. }), _) => {
                    fail!(Argument, "response {at} has no known status")
                }
                (Some(&status), _) => status,
            };
            Ok(Fit {
                description: description.clone(),
                status,
                iterations: self.iterations[at],
                estimates: self.estimates[at * len..][..len].to_vec(),
                covariance: self.covariance[at * len * len..][..len * len].to_vec(),
                log_likelihood: self.log_likelihood[at],
                deviance: self.deviance[at],
                observations: self.observations[at],
                coefficients: self.coefficients[at],
            })
        };
        (0..responses).map(fit).collect()
    }
}
