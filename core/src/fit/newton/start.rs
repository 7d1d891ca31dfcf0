//! Where a search begins, and the faults in the data that show before it does.

use super::packed::{Factor, dot};
use super::{Search, Vector, penalty};
use crate::fit::Status;
use crate::fit::problem::{Bounds, Likelihood, Problem};
use crate::{Result, error::fail};

impl Search {
    /// Takes in the sums of [`Pass::Start`](crate::fit::sums::Pass::Start).
    pub fn start(&mut self, problem: &Problem, sums: &mut [f64], factor: &mut Factor) -> Result<()> {
        let (width, [observations, rows, sizes]) = (problem.design.width(), [0, 1, 2].map(|at| sums[at]));
        let (vector, matrix) = match problem.classes {
            0 => sums[3..].split_at_mut(width),
            classes => sums[2..].split_at_mut(2 * classes),
        };
        (self.observations, self.mean_weight) = (observations, observations / rows);
        let has_counts = problem.classes == 0 && problem.model.op.args()[0].is_discrete();
        let fault = if !(observations > 0.0 && matrix.iter().all(|sum| sum.is_finite())) {
            Some(Status::InvalidData)
        } else if has_counts && problem.design.intercept && sizes == 0.0 {
            Some(Status::AllZero)
        } else if let Some(class) = vector[..problem.classes].iter().position(|&count| count == 0.0) {
            fail!(
                Domain,
                "no row has the class {class}, but y must take every value from 0 to {}",
                problem.classes - 1
            );
        } else {
            penalty::add_to_design(problem, &self.point, matrix);
            rank_fault(problem, matrix, factor)
        };
        if let Some(status) = fault {
            self.stop(status);
            return Ok(());
        }

        match problem.likelihood {
            Likelihood::Scalar(family) => {
                factor.solve(vector);
                self.step[..width].copy_from_slice(vector);
                // A start that is not finite retreats to a predictor that is in its domain.
                if problem.design.intercept {
                    let density = problem.model.op.base_density().expect("a GLM has one");
                    self.base[0] = Bounds::of(&density.args()[family.predictor]).at(0.0)[0];
                    self.step[0] -= self.base[0];
                }
            }
            Likelihood::Ordered => {
                let mut below = 0.0;
                for (cut, count) in self.base[problem.shape.columns..].iter_mut().zip(&*vector) {
                    below += count;
                    *cut = (below / (observations - below)).ln() + vector[problem.classes] / observations;
                }
            }
            Likelihood::Categorical if problem.design.intercept => {
                let logit =
                    |class: usize| vector[class].ln() - vector[problem.classes + class] / observations;
                let intercepts = self.base.iter_mut().step_by(width).zip(1..);
                intercepts.for_each(|(intercept, class)| *intercept = logit(class) - logit(0));
            }
            Likelihood::Categorical => {}
        }
        self.move_to(1.0);
        Ok(())
    }

    /// Takes in the sums of [`Pass::Scoring`](crate::fit::sums::Pass::Scoring), which cost far less than a likelihood's.
    ///
    /// The coefficients take one step of Fisher scoring. The dispersion takes one of Newton's towards the value at
    /// which Pearson's statistic is the number of observations.
    pub fn improve_start(&mut self, problem: &Problem, sums: &mut [f64], factor: &mut Factor) {
        let (width, [pearson, slope, total]) = (problem.design.width(), [0, 1, 2].map(|at| sums[at]));
        let (score, matrix) = sums[3..].split_at_mut(width);
        penalty::add_to_design(problem, &self.point, matrix);
        let pulls = (0..width).map(|i| penalty::precision(problem, &self.point, i) * self.point[i]);
        score.iter_mut().zip(pulls).for_each(|(score, pull)| *score -= pull);
        if factor.set(matrix, width, problem.rounding()).is_ok() {
            let mut step = Vector::from_slice(score);
            factor.solve(&mut step);
            // Scoring can overshoot, so the predictor moves by at most 1, as a root mean square.
            let share = (total / dot(&step, score)).sqrt().min(1.0);
            if step.iter().all(|step| step.is_finite()) {
                self.step.iter_mut().zip(step).for_each(|(own, step)| *own += share * step);
            }
        }
        let excess = (pearson / self.observations).ln();
        let change = -excess * pearson / (slope * problem.bounds[0].at(self.point[width])[1]);
        // A long step suggests that there is no such value, and a second one would start the search too near a limit.
        let longest = 4.0 * excess.abs();
        if change.is_finite() && (change.abs() <= longest || self.step[width] == 0.0) {
            self.step[width] += change.clamp(-longest, longest);
        }
        self.move_to(1.0);
        if pearson == 0.0 && problem.is_least_squares() {
            self.stop(self.exact_fit(problem));
        }
    }
}

/// Factors a sum of `W z z'`, and says if its columns are not independent.
fn rank_fault(problem: &Problem, matrix: &[f64], factor: &mut Factor) -> Option<Status> {
    let width = problem.design.width();
    let place = match factor.set(matrix, width, problem.rounding()) {
        Ok(()) => factor.dependent_column(matrix, width, problem.rounding())?,
        Err(breakdown) => breakdown.index,
    };
    // If the intercept's own weight is 0, no row has a start.
    let column = place.checked_sub(problem.design.intercept.into());
    Some(column.map_or(Status::InvalidData, |column| Status::RankDeficient { column }))
}
