//! Cox and Reid's adjustment, `-ln det(X' W X) / 2`, to the profile likelihood of a dispersion.
//!
//! Along the profile the coefficients move with the dispersion, at the rate `-H^-1 h`, where `H` is their information
//! and `h` that between them and it. The adjustment's two derivatives come from five *probes* on that line.

use super::packed::{Factor, row};
use super::{Quadratic, Vector, penalty};
use crate::fit::problem::Problem;

/// Between probes, in the dispersion's coordinate. The slope is then off by about 1e-8.
const SPACING: f64 = 0.04;
pub const PROBES: [f64; 5] = [-2.0 * SPACING, -SPACING, 0.0, SPACING, 2.0 * SPACING];

/// The curvature below which the differences are noise.
pub fn floor(problem: &Problem) -> f64 {
    if problem.model.cox_reid { (1e6 * problem.epsilon()).min(5e-3) } else { 0.0 }
}

/// How a point moves along the profile.
pub(in crate::fit) fn direction(problem: &Problem, here: &Quadratic<'_>, factor: &mut Factor) -> Vector {
    let count = problem.coefficients;
    let mut rate: Vector = row(here.information, count)[..count].iter().map(|cross| -cross).collect();
    match factor.set(here.information, count, problem.rounding()) {
        Ok(()) => factor.solve(&mut rate),
        Err(_) => rate.fill(0.0),
    }
    rate.push(1.0);
    rate
}

/// The adjustment at a probe, from its sum of `W z z'`.
pub fn value(problem: &Problem, probe: &[f64], matrix: &mut [f64], factor: &mut Factor) -> f64 {
    penalty::add_to_design(problem, probe, matrix);
    let ln_det = |factor: &Factor| (0..problem.coefficients).map(|i| factor.pivot(i).ln()).sum::<f64>();
    factor.set(matrix, problem.coefficients, 0.0).map_or(f64::NAN, |()| -0.5 * ln_det(factor))
}

/// The slope and the curvature, from the values at the probes. Where the design has lost its rank, both are 0.
pub fn derivatives([a, b, c, d, e]: [f64; 5]) -> [f64; 2] {
    let slope = (8.0 * (d - b) - (e - a)) / (12.0 * SPACING);
    let curvature = (a + e - 2.0 * c) / (4.0 * SPACING * SPACING);
    if (slope + curvature).is_finite() { [slope, curvature] } else { [0.0; 2] }
}

/// The profile bends away from the line of the probes, so their curvature is a little off. That matters where the
/// adjusted likelihood is nearly flat, and the slopes at two points show by how much.
#[derive(Default)]
pub struct Secant {
    /// The dispersion's coordinate, the slope and the curvature at the point before.
    before: Option<[f64; 3]>,
    correction: f64,
    points: usize,
}

impl Secant {
    pub fn corrected(&mut self, problem: &Problem, at: f64, [slope, curvature]: [f64; 2]) -> [f64; 2] {
        self.points += 1;
        // The first points are too far from the profile.
        if let Some([from, old_slope, old_curvature]) = self.before.filter(|_| self.points > 3) {
            match (at - from).abs() {
                // Towards a limit, all terms shrink together.
                0.7.. => self.correction *= (slope / old_slope).abs().min(1.0),
                length if length > 100.0 * problem.epsilon().sqrt() => {
                    self.correction = (slope - old_slope) / (at - from) - 0.5 * (curvature + old_curvature);
                }
                _ => {}
            }
        }
        self.before = problem.model.cox_reid.then_some([at, slope, curvature]);
        [slope, curvature + self.correction]
    }
}
