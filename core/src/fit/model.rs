//! What to fit, and the calls that fit it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::chunks::{Chunks, InTurn};
use super::data::{Chunk, Rows};
use super::{Fit, driver};
use crate::op::Glm;
use crate::{Error, Op, Result, error::fail};

/// A GLM family, with the options of its fit.
///
/// By default it has an intercept and no penalty, and its covariance is the inverse of the observed information.
#[derive(Clone)]
pub struct Model {
    pub(super) op: &'static Op,
    pub(super) intercept: bool,
    pub(super) ridge: f64,
    pub(super) cox_reid: bool,
    pub(super) sandwich: bool,
    pub(super) max_steps: usize,
    pub(super) names: Option<Vec<String>>,
    pub(super) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(super) stop: Option<Arc<AtomicBool>>,
    pub(super) is_partial: bool,
}

/// How far a fit has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The responses that are finished.
    pub finished: usize,
    /// All responses.
    pub responses: usize,
    /// The passes over the rows so far, each for one group of responses.
    pub passes: usize,
}

impl Model {
    /// The model of a GLM op, such as `Op::glm::<PoissonLog, _>()`, [`Op::ordered_logistic_glm`] or
    /// [`Op::categorical_logit_glm`]. Any other op gives an error when it is fitted.
    pub fn new(op: &'static Op) -> Self {
        Self {
            op,
            intercept: true,
            ridge: 0.0,
            cox_reid: false,
            sandwich: false,
            max_steps: 100,
            names: None,
            progress: None,
            stop: None,
            is_partial: false,
        }
    }

    /// The model of a family, such as one of your own.
    pub fn of<D: Glm<N>, const N: usize>() -> Self {
        Self::new(Op::glm::<D, N>())
    }

    /// Holds `alpha` at 0.
    #[must_use]
    pub fn no_intercept(self) -> Self {
        Self { intercept: false, ..self }
    }

    /// Adds `penalty` times the sum of squares of `beta` to the deviance.
    ///
    /// That takes `penalty |beta|^2 / (2 scale)` from the log-likelihood. The [scale](Glm::scale) counts as 1 unless it is fitted.
    #[must_use]
    pub fn ridge(self, penalty: f64) -> Self {
        Self { ridge: penalty, ..self }
    }

    /// Fits the dispersion by Cox and Reid's adjusted profile likelihood, which is less biased in small samples.
    #[must_use]
    pub fn cox_reid(self) -> Self {
        Self { cox_reid: true, ..self }
    }

    /// Gives the sandwich covariance (HC0), which holds even if the family's variance is wrong.
    #[must_use]
    pub fn sandwich(self) -> Self {
        Self { sandwich: true, ..self }
    }

    /// The most Newton steps for one response, halved ones included. The default is 100.
    #[must_use]
    pub fn max_steps(self, max_steps: usize) -> Self {
        Self { max_steps, ..self }
    }

    /// Names the columns of `x`, for results and messages.
    #[must_use]
    pub fn names(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Calls `report` after each pass over the rows, perhaps from several threads.
    #[must_use]
    pub fn progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// Makes a fit fail soon after `flag` is set.
    #[doc(hidden)]
    #[must_use]
    pub fn stop_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { stop: Some(flag), ..self }
    }

    /// Says that the data hold only some of the responses, so it is no error if all of these are invalid.
    #[doc(hidden)]
    #[must_use]
    pub fn partial(self) -> Self {
        Self { is_partial: true, ..self }
    }

    /// Fits one response. Look at its [`status`](Fit::status) before you use it.
    ///
    /// It fails on bad shapes or options, on a value outside its domain, and on more coefficients than rows.
    pub fn fit(&self, data: &impl Rows) -> Result<Fit> {
        Ok(self.in_memory(data, true)?.remove(0))
    }

    /// Fits each column of `y` on the same design.
    ///
    /// A response with a value outside its domain gets a status that says so. Only if all have one is that an error.
    pub fn fit_many(&self, data: &impl Rows) -> Result<Vec<Fit>> {
        self.in_memory(data, false)
    }

    /// [`fit_many`](Self::fit_many) on rows that need not be in memory together.
    ///
    /// `chunks` is called once for each pass, and must hand the same rows to its argument each time.
    pub fn fit_chunks<E: From<Error>>(
        &self,
        mut chunks: impl FnMut(&mut dyn FnMut(&dyn Rows) -> Result<()>) -> std::result::Result<(), E>,
    ) -> std::result::Result<Vec<Fit>, E> {
        let mut failure = None;
        let mut in_turn = InTurn(|visit: &mut dyn FnMut(&dyn Chunk) -> Result<()>| {
            let (mut index, mut first_error) = (0, None);
            let result = chunks(&mut |rows| {
                index += 1;
                let visited =
                    rows.lend(self.op, visit).map_err(|error| error.within(&format!("chunk {}", index - 1)));
                visited.inspect_err(|error| _ = first_error.get_or_insert_with(|| error.clone()))
            });
            // A chunk that has failed must not just be left out, even if the caller goes on.
            if let Some(error) = first_error {
                return Err(error);
            }
            failure = result.err();
            if failure.is_some() {
                fail!(Argument, "the chunks could not be read");
            }
            Ok(())
        });
        self.fit_merged(&mut in_turn).map_err(|error| failure.unwrap_or_else(|| error.into()))
    }

    /// [`fit_many`](Self::fit_many) on rows whose sums are made and merged elsewhere, as on a cluster.
    #[doc(hidden)]
    pub fn fit_merged(&self, chunks: &mut dyn Chunks) -> Result<Vec<Fit>> {
        driver::in_chunks(self, chunks).map_err(|error| error.within(self.op.name()))
    }

    pub(super) fn require_running(&self) -> Result<()> {
        if self.stop.as_ref().is_some_and(|flag| flag.load(Relaxed)) {
            fail!(Argument, "the fit was stopped");
        }
        Ok(())
    }

    fn in_memory(&self, data: &impl Rows, only_one: bool) -> Result<Vec<Fit>> {
        let mut fits = Vec::new();
        let mut fit = |chunk: &dyn Chunk| driver::in_memory(self, chunk, only_one).map(|all| fits = all);
        data.lend(self.op, &mut fit).map_err(|error| error.within(self.op.name()))?;
        Ok(fits)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("op", &self.op)
            .field("intercept", &self.intercept)
            .field("ridge", &self.ridge)
            .field("cox_reid", &self.cox_reid)
            .field("sandwich", &self.sandwich)
            .field("max_steps", &self.max_steps)
            .finish_non_exhaustive()
    }
}
