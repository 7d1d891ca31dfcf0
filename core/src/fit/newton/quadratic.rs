//! The log-likelihood near a point, and the step that it suggests.

use super::Vector;
use super::packed::{Breakdown, Factor, index};
use crate::fit::problem::Problem;

/// The longest step in a bounded dispersion's coordinate.
const REACH: f64 = 2.0;

/// In the coordinates of a point.
pub(in crate::fit) struct Quadratic<'a> {
    pub value: f64,
    pub score: &'a mut [f64],
    pub information: &'a mut [f64],
}

impl<'a> Quadratic<'a> {
    /// From the sums of a Newton pass, by the chain rule. Outer products of scores take no `curvature` from it.
    pub fn new(problem: &Problem, point: &[f64], sums: &'a mut [f64], curvature: bool) -> Self {
        let (value, (score, information)) = (sums[0], sums[1..].split_at_mut(problem.len()));
        for (i, [_, slope, bend]) in (problem.coefficients..).zip(problem.dispersions_at(point)) {
            (0..problem.len()).for_each(|j| information[index(i, j)] *= slope);
            let own = &mut information[index(i, i)];
            *own = *own * slope - if curvature { bend * score[i] } else { 0.0 };
            score[i] *= slope;
        }
        Self { value, score, information }
    }

    pub fn is_finite(&self) -> bool {
        self.score.iter().chain(&*self.information).chain([&self.value]).all(|x| x.is_finite())
    }

    pub fn diagonal(&self, at: usize) -> f64 {
        self.information[index(at, at)]
    }

    /// Newton's step, unless the information is not positive definite or the step reaches too far.
    pub fn step(&self, problem: &Problem, factor: &mut Factor) -> Result<Vector, Breakdown> {
        factor.set(self.information, problem.len(), problem.rounding())?;
        let mut step = Vector::from_slice(self.score);
        factor.solve(&mut step);
        let mut dispersions = (problem.coefficients..).zip(&problem.bounds);
        let too_far =
            dispersions.find(|&(i, bounds)| !bounds.are_infinite() && step[i].abs() > REACH * 1.001);
        too_far.map_or(Ok(step), |(index, _)| Err(Breakdown { index, pivot: 1.0 }))
    }

    /// A step that rises: each dispersion moves on its own, and if need be the diagonal grows, as Marquardt has it.
    pub fn damped_step(&mut self, problem: &Problem, factor: &mut Factor) -> Option<Vector> {
        for (i, bounds) in (problem.coefficients..).zip(&problem.bounds) {
            let least = self.score[i].abs() / if bounds.are_infinite() { 1e8 } else { REACH };
            self.information[index(i, i)] = self.diagonal(i).abs().max(least).max(f64::MIN_POSITIVE);
            self.information[index(i, 0)..index(i, i)].fill(0.0);
        }
        let size = |i| self.diagonal(i).abs() + 1e-3 * self.score[i].abs() + f64::MIN_POSITIVE;
        let sizes: Vector = (0..problem.coefficients).map(size).collect();
        [0.0].into_iter().chain((-4..20).map(|power| 10_f64.powi(power))).find_map(|damping| {
            sizes.iter().enumerate().for_each(|(i, size)| self.information[index(i, i)] += damping * size);
            self.step(problem, factor).ok()
        })
    }
}
