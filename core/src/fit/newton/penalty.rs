//! The ridge penalty, `penalty |beta|^2 / (2 scale)`, in the coordinates of a point.

use super::packed::index;
use super::{Quadratic, Vector};
use crate::fit::problem::{Likelihood, Problem};
use crate::fit::sums::density_args;

/// The family's scale, with 1 for every argument that is not a fitted dispersion.
fn scale(problem: &Problem, point: &[f64]) -> f64 {
    let Likelihood::Scalar(family) = problem.likelihood else { return 1.0 };
    let dispersions = || problem.dispersions.iter().zip(problem.dispersions_at(point));
    let value =
        |position| dispersions().find(|&(&own, _)| own == position).map_or(1.0, |(_, [value, ..])| value);
    (family.plain_scale)(&density_args(problem.model.op, 1.0, value))
}

fn of_column(problem: &Problem, point: &[f64], column: Option<usize>) -> f64 {
    column.map_or(0.0, |column| {
        problem.model.ridge / scale(problem, point) * problem.design.factors[column].powi(2)
    })
}

/// The penalty's second derivative in one coefficient.
pub fn precision(problem: &Problem, point: &[f64], coefficient: usize) -> f64 {
    if problem.model.ridge > 0.0 { of_column(problem, point, problem.column(coefficient)) } else { 0.0 }
}

/// Adds the precisions to a sum of `W z z'`.
pub fn add_to_design(problem: &Problem, point: &[f64], matrix: &mut [f64]) {
    for i in (0..problem.design.width()).filter(|_| problem.model.ridge > 0.0) {
        matrix[index(i, i)] += of_column(problem, point, i.checked_sub(problem.design.intercept.into()));
    }
}

/// Takes the penalty from the log-likelihood.
pub(in crate::fit) fn subtract(problem: &Problem, point: &[f64], from: &mut Quadratic<'_>) {
    if problem.model.ridge == 0.0 {
        return;
    }
    // A scale is a power of a dispersion, so a difference gives the slope of its logarithm exactly.
    let power = |i: usize| {
        let at = |shift: f64| {
            let mut moved = Vector::from_slice(point);
            moved[i] += shift;
            scale(problem, &moved)
        };
        (at(-1e-3) / at(1e-3)).ln() / 2e-3
    };
    let powers: Vec<_> = (problem.coefficients..problem.len()).map(|i| (i, power(i))).collect();
    let mut total = 0.0;
    for (i, &coefficient) in point[..problem.coefficients].iter().enumerate() {
        let precision = precision(problem, point, i);
        total += 0.5 * precision * coefficient * coefficient;
        from.score[i] -= precision * coefficient;
        from.information[index(i, i)] += precision;
        powers
            .iter()
            .for_each(|&(j, power)| from.information[index(i, j)] += power * precision * coefficient);
    }
    from.value -= total;
    for (count, &(i, power)) in powers.iter().enumerate() {
        from.score[i] -= power * total;
        powers[..=count]
            .iter()
            .for_each(|&(j, other)| from.information[index(i, j)] += power * other * total);
    }
}
