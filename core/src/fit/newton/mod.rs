//! Newton's method for one response, apart from how its sums are made.
//!
//! With the score `g` and the information `H`, a step is `H^-1 g`. Its *decrement* `g' H^-1 g` is twice the gain that
//! it promises, and the square of its length in standard errors.

pub(super) mod cox_reid;
pub(super) mod packed;
pub(super) mod penalty;
mod quadratic;
mod start;
mod stopping;

use smallvec::SmallVec;

pub(super) use quadratic::Quadratic;

use super::Status;
use super::problem::Problem;
use packed::{Factor, dot, index};
use stopping::{History, Step};

/// If a start is not finite after so many retreats, the data are at fault.
const RETREATS: usize = 12;

pub(super) type Vector = SmallVec<[f64; 6]>;

pub(super) struct Search {
    pub response: usize,
    /// Where the next sums are wanted.
    pub point: Vector,
    /// The total weight, and the mean weight of the rows that count.
    pub observations: f64,
    mean_weight: f64,
    pub steps: usize,
    /// The point is `base + fraction step`.
    base: Vector,
    step: Vector,
    fraction: f64,
    accepted: Option<Accepted>,
    history: History,
    secant: cox_reid::Secant,
    pub end: Option<End>,
}

/// What is known at the base.
struct Accepted {
    value: f64,
    decrement: f64,
    noise: f64,
    /// The slope and the curvature along the step of what [`cox_reid`] adds to the value.
    adjustment: [f64; 2],
}

pub(super) struct End {
    pub status: Status,
    /// The inverse information at the point, if it means anything.
    pub inverse: Option<Vec<f64>>,
    /// Which dispersions are running to an end of their domain, and whether that is the upper one.
    pub limits: Vec<(usize, bool)>,
}

impl From<Status> for End {
    fn from(status: Status) -> Self {
        Self { status, inverse: None, limits: Vec::new() }
    }
}

impl Search {
    pub fn new(problem: &Problem, response: usize) -> Self {
        let zeros = Vector::from_elem(0.0, problem.len());
        let (point, base, step) = (zeros.clone(), zeros.clone(), zeros);
        let (observations, mean_weight, fraction) = (f64::NAN, f64::NAN, 1.0);
        Self {
            response,
            point,
            observations,
            mean_weight,
            steps: 0,
            base,
            step,
            fraction,
            accepted: None,
            history: History::default(),
            secant: cox_reid::Secant::default(),
            end: None,
        }
    }

    pub fn has_estimates(&self) -> bool {
        !self.point[0].is_nan()
    }

    pub fn has_covariance(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.inverse.is_some())
    }

    fn stop(&mut self, end: impl Into<End>) {
        let end = self.end.insert(end.into());
        if matches!(end.status, Status::AllZero | Status::RankDeficient { .. } | Status::InvalidData) {
            self.point.fill(f64::NAN);
        }
    }

    fn move_to(&mut self, fraction: f64) {
        self.fraction = fraction;
        let line = self.base.iter().zip(&self.step);
        self.point.iter_mut().zip(line).for_each(|(point, (base, step))| *point = base + fraction * step);
    }

    /// Takes in the objective at the point, and moves the point or ends. `adjustment` is from [`cox_reid`].
    pub fn advance(
        &mut self,
        problem: &Problem,
        here: Quadratic<'_>,
        adjustment: [f64; 2],
        factor: &mut Factor,
    ) {
        self.steps += 1;
        match self.retreat(problem, &here) {
            Some(_) if self.accepted.is_none() && self.steps > RETREATS => self.stop(Status::InvalidData),
            Some(share) => self.move_to(self.fraction * share),
            None => self.accept(problem, here, adjustment, factor).unwrap_or_else(|end| self.stop(end)),
        }
        let has_drifted = self.has_drifted_away(problem);
        if self.end.is_none() && (has_drifted || self.steps >= problem.model.max_steps) {
            self.move_to(0.0);
            self.stop(if has_drifted { Status::Separated } else { Status::OutOfSteps });
        }
    }

    /// If the point is worse than the base, the share of the way to keep: where a parabola has its top, within limits.
    fn retreat(&self, problem: &Problem, here: &Quadratic<'_>) -> Option<f64> {
        if !here.is_finite() {
            return Some(0.25);
        }
        let (base, fraction) = (self.accepted.as_ref()?, self.fraction);
        let gain =
            here.value - base.value + fraction * (base.adjustment[0] + 0.5 * fraction * base.adjustment[1]);
        let of_terms = problem.rounding() * (base.value.abs() + self.observations);
        let slack = of_terms + base.noise + (base.noise * self.mean_weight).sqrt();
        let promised = fraction * base.decrement;
        (gain < -slack).then(|| (0.5 * promised / (promised - gain)).clamp(0.1, 0.5))
    }

    /// Makes the point the base, and takes a step from it.
    fn accept(
        &mut self,
        problem: &Problem,
        mut here: Quadratic<'_>,
        adjustment: [f64; 2],
        factor: &mut Factor,
    ) -> Result<(), End> {
        let (count, last) = (problem.coefficients, problem.len() - 1);
        let adjustment = self.secant.corrected(problem, self.point[last], adjustment);
        here.score[last] += adjustment[0];
        here.information[index(last, last)] -= adjustment[1];
        // Unless the predictor is the mean itself, its link rounds too.
        let of_link =
            if problem.is_least_squares() || count == problem.len() { 0.0 } else { here.diagonal(0).abs() };
        let sizes = (0..count).map(|i| here.diagonal(i).abs() * self.point[i] * self.point[i]);
        let [noise, of_link] =
            [sizes.sum::<f64>(), of_link].map(|size| problem.rounding() * problem.epsilon() * size);
        if count < problem.len() && noise + of_link > 4.0 * self.observations {
            return Err(self.exact_fit(problem));
        }
        let (step, true_pivots, is_lost) = match here.step(problem, factor) {
            Ok(step) => (step, problem.len(), false),
            Err(breakdown) if self.has_broken_away(problem, &breakdown) => {
                return Err(Status::Separated.into());
            }
            Err(breakdown) => {
                let step = here.damped_step(problem, factor).ok_or(Status::OutOfSteps)?;
                (
                    step,
                    if breakdown.index < count { 0 } else { count },
                    stopping::is_lost(problem, &breakdown),
                )
            }
        };
        let decrement = dot(here.score, &step);
        let previous_step = std::mem::replace(&mut self.step, step);
        self.base.copy_from_slice(&self.point);
        self.move_to(1.0);

        for i in self.judge(problem, &here, &Step { decrement, noise, true_pivots, is_lost }, factor)? {
            // Steps of 1 in a logarithm are the mark of a limit, and many would be needed to reach it.
            if previous_step[i] * self.step[i] > 0.9 && (self.step[i].abs() - 1.0).abs() < 0.1 {
                self.step[i] *= 3.0;
                self.move_to(1.0);
            }
        }
        let adjustment = [adjustment[0] * self.step[last], adjustment[1] * self.step[last].powi(2)];
        self.accepted = Some(Accepted { value: here.value, decrement, noise, adjustment });
        Ok(())
    }
}
