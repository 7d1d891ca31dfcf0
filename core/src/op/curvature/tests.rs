//! The conformance tables differentiate each op in its own arguments. These tests hold other routes to that one.

use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::*;
use crate::catalogue;
use crate::op::Kind;

const REALS: [f64; 8] = [-1.7, 0.03, 0.4, 0.8, 1.3, 2.7, 45.0, 900.0];
const COUNTS: [f64; 5] = [0.0, 1.0, 3.0, 7.0, 40.0];

/// An op, with its own Hessian in all its real arguments.
struct Subject {
    formula: &'static Formula,
    real: ArgSet,
    program: &'static Program,
}

impl Subject {
    fn all(test: impl Fn(&Op) -> bool) -> impl Iterator<Item = Self> {
        let is_pointwise = |op: &Op| !matches!(op.kind(), Kind::Glm | Kind::Rows);
        let ops = catalogue::ops().iter().filter(move |op| op.has_second_derivatives() && is_pointwise(op));
        ops.filter(move |op| test(op)).map(|op| {
            let is_real = |&index: &usize| !(op.args[index].is_discrete() || op.args[index].is_optional());
            let real = (0..op.args.len()).filter(is_real).collect();
            Self { formula: op.formula(), real, program: op.formula().curvature_program(DType::F64, real) }
        })
    }

    /// Holds the second derivative along a line to the op's own Hessian. Each `moved` argument grows at its own rate.
    fn compare(&self, moved: ArgSet, propto: Option<ArgSet>) {
        let (count, rate) = (self.program.inputs(), |index: usize| [0.7, -0.4, 1.1, 0.9][index]);
        let variant = Variant { propto, ..self.formula.curvature_variant(DType::F64, moved) };
        let along = Program::trace("line", DType::F64, count + 1, |inputs| {
            let formula = |inputs: &[X]| {
                let mut args = self.formula.inputs(variant, inputs).args;
                moved
                    .iter()
                    .for_each(|index| args[index] = args[index] * (1.0 + rate(index) * inputs[count]));
                self.formula.unweighted(variant, &args)
            };
            expand(inputs, &[count], formula).hessian.concat()
        });
        let (mut random, mut compared) = (StdRng::seed_from_u64(0), 0);
        for _ in 0..40 {
            // No two reals are equal, as a point may then be on a kink or on an end of the support.
            let draw = |index| match self.real.contains(index) {
                true => REALS.choose(&mut random).unwrap() * (1.0 + 0.01 * index as f64),
                false => *COUNTS.choose(&mut random).unwrap(),
            };
            let point: Vec<_> = (0..count).map(draw).collect();
            let own = self.program.evaluate(&point);
            if own.iter().any(|x| !x.is_finite()) {
                continue;
            }
            let step = |index| if moved.contains(index) { rate(index) * point[index] } else { 0.0 };
            let (gradient, hessian) = own[1..].split_at(self.real.iter().count());
            let term = |([a, b], entry): ([usize; 2], &f64)| {
                entry * step(a) * step(b) * if a == b { 1.0 } else { 2.0 }
            };
            let terms: Vec<_> = pairs(self.real).zip(hessian).map(term).collect();
            let slopes = self.real.iter().zip(gradient).map(|(index, slope)| slope * step(index));
            let scale: f64 = terms.iter().copied().chain(slopes).map(f64::abs).sum();
            let (expected, actual) =
                (terms.iter().sum::<f64>(), along.evaluate(&[&point[..], &[0.0]].concat())[0]);
            let name = &self.formula.name;
            assert!(
                (actual - expected).abs() <= 1e-9 * scale + 1e-290,
                "{name} at {point:?}, with propto {propto:?}: {actual:e}, not {expected:e}"
            );
            compared += 1;
        }
        assert!(compared > 0, "no point suits {}", self.formula.name);
    }
}

/// A statement of partials that leaves an argument out is wrong only where one variable moves several of them.
#[test]
fn arguments_may_share_a_variable() {
    Subject::all(|_| true).for_each(|subject| subject.compare(subject.real, None));
}

#[test]
fn propto_keeps_the_curvature_in_the_parameters() {
    for subject in Subject::all(|op| op.kind() == Kind::Density) {
        let subsets = (1..1 << subject.real.iter().count()).map(|bits: u32| {
            let chosen = subject.real.iter().enumerate().filter(|(place, _)| bits >> place & 1 == 1);
            chosen.map(|(_, index)| index).collect::<ArgSet>()
        });
        subsets.for_each(|parameters| subject.compare(parameters, Some(parameters)));
    }
}
