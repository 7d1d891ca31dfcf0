//! Rows that are not in memory together.

use super::Chunk;
use super::problem::Problem;
use super::sums::{Request, add};
use super::survey::Survey;
use crate::{Op, Result, error::fail};

/// The answers of every [`Chunk`], merged in an order that is the same in each pass.
///
/// Another process needs only the model and the merged survey to make the same [`Problem`].
pub trait Chunks {
    /// The merged surveys.
    fn survey(&mut self, op: &'static Op) -> Result<Survey>;

    /// The totals of [`Chunk::sums`].
    fn sums(&mut self, problem: &Problem, request: &Request<'_>) -> Result<(usize, Vec<f64>)>;

    /// Fails if [`Chunk::explain`] does for some chunk.
    fn explain(&mut self, problem: &Problem) -> Result<()>;
}

/// A function that hands one chunk after another to its argument.
pub(super) struct InTurn<F>(pub F);

impl<F: FnMut(&mut dyn FnMut(&dyn Chunk) -> Result<()>) -> Result<()>> Chunks for InTurn<F> {
    fn survey(&mut self, op: &'static Op) -> Result<Survey> {
        let mut whole: Option<Survey> = None;
        self.0(&mut |chunk| {
            let survey = chunk.survey(op)?;
            match &mut whole {
                Some(whole) => whole.merge(&survey)?,
                None => whole = Some(survey),
            }
            Ok(())
        })?;
        let Some(survey) = whole else { fail!(Shape, "there are no chunks to fit") };
        Ok(survey)
    }

    fn sums(&mut self, problem: &Problem, request: &Request<'_>) -> Result<(usize, Vec<f64>)> {
        let (mut rows, mut total) = (0, vec![0.0; request.len(problem)]);
        self.0(&mut |chunk| {
            let (count, terms) = chunk.sums(problem, request)?;
            rows += count;
            add(&mut total, &terms);
            Ok(())
        })?;
        Ok((rows, total))
    }

    fn explain(&mut self, problem: &Problem) -> Result<()> {
        self.0(&mut |chunk| chunk.explain(problem))
    }
}
