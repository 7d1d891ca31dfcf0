//! When a search ends, and how.
//!
//! A likelihood may rise for ever towards a limit, as it does under separation. Its decrement then tends to 0 too, but
//! the steps stay long, and each divides the information along it by about `e`. At a true maximum the steps vanish and
//! the information settles. So the steps and the pivots of the information tell the two apart.

use super::packed::{Breakdown, Factor};
use super::{End, Quadratic, Search, Vector, cox_reid};
use crate::fit::Status;
use crate::fit::problem::Problem;

/// The decrement to stop at, for weights of 1. One more step is taken from there.
const TOLERANCE: f64 = 1e-12;
/// A decrement below this serves too, if that step would change no pivot by more than this share.
const CLOSE: f64 = 1e-7;
const DRIFT: f64 = 5e-7;
/// A decrement below this that no longer falls is at the floor that rounding sets.
const STALLED: f64 = 1e-4;
/// Below this decrement there is little left to gain.
const FLAT: f64 = 0.01;
/// What is below this share of what it was a step before is falling. Within `SETTLED` of that, it has settled.
const FALLING: f64 = 0.7;
const SETTLED: f64 = 0.1;
/// A step in the coefficients is long if it is above this share of them.
const LONG: f64 = 1e-3;
/// The information has collapsed once it is this many times smaller than it has been.
const COLLAPSED: f64 = 300.0;
/// A search that has not halved its decrement in so many steps is lost in rounding.
const PATIENCE: usize = 16;

/// What the accepted steps have shown so far.
#[derive(Default)]
pub(super) struct History {
    /// The last that were known of each.
    pivots: Vector,
    /// The steps in a row that have lowered the product of the coefficients' pivots.
    falls: usize,
    /// How many times smaller that product is than it has been.
    collapse: f64,
    /// A small size for a coefficient: about a standard error at the start.
    unit: f64,
    /// The last step that halved the decrement, and that decrement.
    best: (usize, f64),
}

/// The step that has just been found.
pub(super) struct Step {
    pub decrement: f64,
    /// What rounding the coefficients to the kernel's type can do to the decrement.
    pub noise: f64,
    /// How many of the factor's pivots are those of the information itself. The others were damped.
    pub true_pivots: usize,
    /// Whether the information of some coefficient has vanished in rounding. The design has full rank, so rows have saturated.
    pub is_lost: bool,
}

impl History {
    /// Takes in a step, and gives each pivot over the one before. A start lies well inside the space, so it has settled.
    fn record(&mut self, problem: &Problem, number: usize, step: &Step, factor: &Factor) -> Vector {
        if self.pivots.is_empty() {
            self.pivots = (0..problem.len()).map(|i| factor.pivot(i)).collect();
            (self.unit, self.collapse, self.best) =
                (factor.pivot(0).sqrt().recip(), 1.0, (number, step.decrement));
        }
        let known = self.pivots.iter_mut().enumerate().take(step.true_pivots);
        let ratios: Vector =
            known.map(|(i, old)| factor.pivot(i) / std::mem::replace(old, factor.pivot(i))).collect();
        if let Some(ratio) = ratios.get(..problem.coefficients).map(|own| own.iter().product::<f64>()) {
            self.falls = if ratio < FALLING { self.falls + 1 } else { 0 };
            self.collapse = (self.collapse / ratio).clamp(1.0, f64::MAX);
        }
        if step.decrement < 0.5 * self.best.1 {
            self.best = (number, step.decrement);
        }
        ratios
    }
}

impl Search {
    /// Ends the search, or gives the dispersions that seem to be running to a limit.
    pub(super) fn judge(
        &mut self,
        problem: &Problem,
        here: &Quadratic<'_>,
        step: &Step,
        factor: &Factor,
    ) -> Result<Vec<usize>, End> {
        let (count, len, decrement) = (problem.coefficients, problem.len(), step.decrement);
        let ratios = self.history.record(problem, self.steps, step, factor);
        let (history, before) =
            (&self.history, self.accepted.as_ref().map_or(f64::INFINITY, |base| base.decrement));
        let floor = step.noise + self.mean_weight * TOLERANCE.max(problem.rounding());
        let largest = |values: &[f64]| values[..count].iter().fold(0.0, |most, value| value.abs().max(most));
        let is_long = largest(&self.step) > LONG * largest(&self.base).max(history.unit);
        let keeps_going = history.falls >= 2 || before < floor && history.collapse > COLLAPSED;
        if decrement < floor && (is_long && keeps_going || step.is_lost) {
            return Err(Status::Separated.into());
        }
        if ratios.len() < count {
            return Ok(Vec::new());
        }

        let is_settled = |ratio: &f64| (ratio - 1.0).abs() < SETTLED;
        let is_running = |&i: &usize| {
            let is_falling = ratios.get(i).is_some_and(|&ratio| ratio < FALLING) && self.step[i].abs() > 0.3;
            is_falling || factor.pivot(i) < cox_reid::floor(problem)
        };
        let running: Vec<_> = (count..len).filter(is_running).collect();
        if is_long || !ratios[..count].iter().all(is_settled) {
            return Ok(running);
        }
        if decrement < floor.max(cox_reid::floor(problem)) && !running.is_empty() {
            let limits = running.iter().map(|&i| (i, self.base[i] > 0.0)).collect();
            return Err(End {
                status: Status::DispersionAtLimit,
                inverse: Some(factor.inverse(len)),
                limits,
            });
        }
        let has_stalled =
            decrement > FALLING * before && decrement < self.mean_weight * STALLED + 16.0 * step.noise;
        // Pivots change in proportion to the length of a step.
        let change = ratios.iter().fold(0.0, |most, ratio| (ratio - 1.0).abs().max(most));
        let is_close = decrement < self.mean_weight * CLOSE
            && before.is_finite()
            && change * change * decrement < DRIFT * DRIFT * before;
        if (decrement < floor || is_close || has_stalled)
            && ratios.len() == len
            && ratios[count..].iter().all(is_settled)
        {
            return Err(maximum(problem, here, factor));
        }
        Ok(running)
    }

    /// The information along a runaway direction can be lost in rounding before the decrement is small.
    pub(super) fn has_broken_away(&self, problem: &Problem, breakdown: &Breakdown) -> bool {
        is_lost(problem, breakdown) && self.history.falls >= 2
            || breakdown.index < problem.coefficients && self.has_flattened()
    }

    /// Rounding can also keep such a search from ever settling.
    pub(super) fn has_drifted_away(&self, problem: &Problem) -> bool {
        let is_deep = self.history.collapse > problem.rounding().sqrt().recip();
        is_deep
            && self.has_flattened()
            && self.steps >= problem.model.max_steps.min(self.history.best.0 + PATIENCE)
    }

    /// The residuals are no more than the rounding of the predictor, so the dispersion that has gone farthest has no end.
    pub(super) fn exact_fit(&self, problem: &Problem) -> End {
        let sizes = (problem.coefficients..problem.len()).map(|i| (i, self.point[i]));
        let farthest = sizes.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let limits = Vec::from_iter(farthest.map(|(i, t)| (i, t > 0.0 && !problem.is_least_squares())));
        End { limits, ..Status::DispersionAtLimit.into() }
    }

    fn has_flattened(&self) -> bool {
        self.history.collapse > COLLAPSED
            && self.accepted.as_ref().is_some_and(|base| base.decrement < FLAT * self.mean_weight)
    }
}

/// See [`Step::is_lost`].
pub(super) fn is_lost(problem: &Problem, breakdown: &Breakdown) -> bool {
    breakdown.index < problem.coefficients && breakdown.pivot > -16.0 * problem.rounding()
}

/// It counts only if rounding has left something of each coefficient's own information.
fn maximum(problem: &Problem, here: &Quadratic<'_>, factor: &Factor) -> End {
    let inverse = factor.inverse(problem.len());
    let is_lost = |&i: &usize| here.diagonal(i) * inverse[i * problem.len() + i] * problem.rounding() > 1.0;
    match (0..problem.coefficients).rev().filter(is_lost).find_map(|i| problem.column(i)) {
        Some(column) => Status::RankDeficient { column }.into(),
        None => End { inverse: Some(inverse), ..Status::Converged.into() },
    }
}
