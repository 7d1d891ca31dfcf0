//! Runs the searches of a group of responses together, pass by pass, wherever their sums come from.

use std::iter::repeat_n;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::chunks::Chunks;
use super::newton::packed::Factor;
use super::newton::{Quadratic, Search, Vector, cox_reid, penalty};
use super::problem::Problem;
use super::result::Description;
use super::sums::{self, Pass, Request};
use super::{Chunk, Fit, Model, Progress, Status};
use crate::{Result, error::fail};

/// The most sums, and the most responses, in a group that a thread fits on its own. Its sums stay in the cache.
const SHARED: [usize; 2] = [1 << 16, 512];
/// The same where a pass is costly to start: on a GPU, or over chunks.
const WHOLE: [usize; 2] = [1 << 21, 1 << 16];

/// Each of these saves about one of Newton's passes, which cost far more. A third would not.
const SCORING_PASSES: usize = 2;

pub(super) fn in_memory(model: &Model, data: &dyn Chunk, only_one: bool) -> Result<Vec<Fit>> {
    let survey = data.survey(model.op)?;
    if only_one && survey.shape.responses != 1 {
        fail!(Shape, "y has {} columns, so call `fit_many`", survey.shape.responses);
    }
    let driver = Driver::new(Problem::new(model, &survey)?);
    let groups = driver.groups(if data.is_fused() { SHARED } else { WHOLE });
    let done = Mutex::new(Vec::new());
    data.share(groups.len(), &|index| {
        let fits =
            driver.fit(groups[index].clone(), &mut |request| Ok(data.sums(&driver.problem, request)?.1));
        done.lock().unwrap_or_else(PoisonError::into_inner).push((index, fits));
    });
    let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    done.sort_by_key(|&(index, _)| index);
    driver.collect(done.into_iter().map(|(_, fits)| fits), || data.explain(&driver.problem))
}

pub(super) fn in_chunks(model: &Model, chunks: &mut dyn Chunks) -> Result<Vec<Fit>> {
    let driver = Driver::new(Problem::new(model, &chunks.survey(model.op)?)?);
    let problem = &driver.problem;
    let mut source = |request: &Request<'_>| {
        let (rows, sums) = chunks.sums(problem, request)?;
        if rows != problem.rows {
            fail!(Shape, "the chunks had {} rows in the first pass, but {rows} in a later one", problem.rows);
        }
        assert_eq!(sums.len(), request.len(problem), "the chunks gave other sums than were asked for");
        Ok(sums)
    };
    let fits = driver
        .groups(WHOLE)
        .into_iter()
        .map(|group| driver.fit(group, &mut source))
        .collect::<Result<Vec<_>>>()?;
    driver.collect(fits.into_iter().map(Ok), || chunks.explain(problem))
}

struct Driver {
    problem: Problem,
    description: Arc<Description>,
    /// Whether to improve the start by the family's mean and variance.
    scores: bool,
    passes: AtomicUsize,
    finished: AtomicUsize,
}

type Source<'a> = dyn FnMut(&Request<'_>) -> Result<Vec<f64>> + 'a;

impl Driver {
    fn new(problem: Problem) -> Self {
        let scores = problem.dispersions.len() == 1
            && sums::moment_programs(problem.model.op, problem.shape.dtype).iter().all(Option::is_some);
        let description = Arc::new(Description::new(&problem));
        Self { problem, description, scores, passes: 0.into(), finished: 0.into() }
    }

    fn groups(&self, [sums, responses]: [usize; 2]) -> Vec<Range<usize>> {
        let (len, count) =
            ((sums / Pass::Newton.len(&self.problem)).clamp(1, responses), self.problem.shape.responses);
        (0..count).step_by(len).map(|start| start..count.min(start + len)).collect()
    }

    /// Joins the groups. If no response could be fitted for its values, `explain` says which.
    fn collect(
        &self,
        groups: impl Iterator<Item = Result<Vec<Fit>>>,
        explain: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Fit>> {
        let mut fits = Vec::with_capacity(self.problem.shape.responses);
        for group in groups {
            fits.extend(group?);
        }
        if !self.problem.model.is_partial && fits.iter().all(|fit| fit.status() == Status::InvalidData) {
            explain()?;
            let dtype = self.problem.shape.dtype;
            fail!(
                Domain,
                "the log-likelihood is not finite: all weights are 0, an offset rules out an outcome, or {dtype} overflows"
            );
        }
        Ok(fits)
    }

    /// The sums of a pass at some points, each with the response that it is for.
    fn sums<'a>(
        &self,
        source: &mut Source<'_>,
        pass: Pass,
        points: impl Iterator<Item = (usize, &'a [f64])>,
    ) -> Result<Vec<f64>> {
        let (problem, mut responses, mut parameters) = (&self.problem, Vec::new(), Vec::new());
        for (response, point) in points {
            responses.push(response);
            parameters.extend(&point[..problem.coefficients]);
            parameters.extend(problem.dispersions_at(point).map(|[value, ..]| value));
        }
        if responses.is_empty() {
            return Ok(Vec::new());
        }
        let sums = source(&Request { pass, responses: &responses, parameters: &parameters })?;
        self.passes.fetch_add(1, Relaxed);
        self.report(0);
        Ok(sums)
    }

    fn sums_of(&self, source: &mut Source<'_>, pass: Pass, searches: &[&mut Search]) -> Result<Vec<f64>> {
        self.sums(source, pass, searches.iter().map(|search| (search.response, &search.point[..])))
    }

    fn report(&self, newly_finished: usize) {
        let finished = self.finished.fetch_add(newly_finished, Relaxed) + newly_finished;
        if let Some(report) = &self.problem.model.progress {
            report(Progress {
                finished,
                responses: self.problem.shape.responses,
                passes: self.passes.load(Relaxed),
            });
        }
    }

    fn fit(&self, group: Range<usize>, source: &mut Source<'_>) -> Result<Vec<Fit>> {
        let (problem, factor) = (&self.problem, &mut Factor::default());
        problem.model.require_running()?;
        let mut searches: Vec<_> = group.map(|response| Search::new(problem, response)).collect();
        let mut active: Vec<_> = searches.iter_mut().collect();
        let scoring = repeat_n(Pass::Scoring, if self.scores { SCORING_PASSES } else { 0 });
        let mut passes = [Pass::Start].into_iter().chain(scoring);
        while !active.is_empty() {
            let pass = passes.next().unwrap_or(Pass::Newton);
            let mut sums = self.sums_of(source, pass, &active)?;
            let mut each = active.iter_mut().zip(sums.chunks_exact_mut(pass.len(problem)));
            match pass {
                Pass::Start => each.try_for_each(|(search, sums)| search.start(problem, sums, factor))?,
                Pass::Scoring => each.for_each(|(search, sums)| search.improve_start(problem, sums, factor)),
                _ => self.advance(source, &mut active, &mut sums, factor)?,
            }
            let before = active.len();
            active.retain(|search| search.end.is_none());
            self.report(before - active.len());
        }

        let mut estimated: Vec<_> = searches.iter_mut().filter(|search| search.has_estimates()).collect();
        let totals = self.sums_of(source, Pass::Totals, &estimated)?;
        estimated.retain(|search| problem.model.sandwich && search.has_covariance());
        let mut scores = self.sums_of(source, Pass::Scores, &estimated)?;
        let (mut totals, mut scores) =
            (totals.as_chunks::<2>().0.iter(), scores.chunks_exact_mut(Pass::Scores.len(problem)));
        let finish = |search: Search| {
            let totals = if search.has_estimates() { totals.next().copied() } else { None };
            let scores = if search.has_covariance() { scores.next() } else { None };
            let meat = scores.map(|sums| &*Quadratic::new(problem, &search.point, sums, false).information);
            Fit::new(problem, self.description.clone(), search, totals.unwrap_or([f64::NAN; 2]), meat)
        };
        Ok(searches.into_iter().map(finish).collect())
    }

    fn advance(
        &self,
        source: &mut Source<'_>,
        searches: &mut [&mut Search],
        sums: &mut [f64],
        factor: &mut Factor,
    ) -> Result<()> {
        let problem = &self.problem;
        let mut objectives = Vec::with_capacity(searches.len());
        for (search, sums) in searches.iter().zip(sums.chunks_exact_mut(Pass::Newton.len(problem))) {
            let mut here = Quadratic::new(problem, &search.point, sums, true);
            penalty::subtract(problem, &search.point, &mut here);
            objectives.push(here);
        }
        let mut adjustments = vec![[0.0; 5]; searches.len()];
        if problem.model.cox_reid {
            let directions: Vec<_> =
                objectives.iter().map(|here| cox_reid::direction(problem, here, factor)).collect();
            for (probe, distance) in cox_reid::PROBES.into_iter().enumerate() {
                let moved = searches.iter().zip(&directions).map(|(search, direction)| {
                    (
                        search.response,
                        search.point.iter().zip(direction).map(|(own, rate)| own + distance * rate).collect(),
                    )
                });
                let points: Vec<(_, Vector)> = moved.collect();
                let lent = points.iter().map(|(response, point)| (*response, &point[..]));
                let mut sums = self.sums(source, Pass::WorkingWeights, lent)?;
                let matrices = sums.chunks_exact_mut(Pass::WorkingWeights.len(problem));
                for ((values, (_, point)), matrix) in adjustments.iter_mut().zip(&points).zip(matrices) {
                    values[probe] = cox_reid::value(problem, point, matrix, factor);
                }
            }
        }
        for ((search, here), values) in searches.iter_mut().zip(objectives).zip(adjustments) {
            search.advance(problem, here, cox_reid::derivatives(values), factor);
        }
        Ok(())
    }
}
