//! The kinds of numbers that a program is run on.

mod flushing;
mod wide;

use ogive_core::{DType, Program, Real};

use flushing::Flushing;
use wide::Wide;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    /// Runs the programs of f64 with neither rounding errors nor underflow to speak of.
    Wide,
    F64,
    F32,
    /// f32 without subnormal numbers.
    Flushing,
}

impl Arithmetic {
    /// The type whose programs it runs.
    pub fn dtype(self) -> DType {
        if matches!(self, Self::Wide | Self::F64) { DType::F64 } else { DType::F32 }
    }

    pub fn evaluate(self, program: &Program, point: &[f64]) -> Vec<f64> {
        fn on<R: Real>(program: &Program, point: &[f64], from: fn(f64) -> R, to: fn(R) -> f64) -> Vec<f64> {
            let inputs: Vec<_> = point.iter().copied().map(from).collect();
            program.evaluate(&inputs).into_iter().map(to).collect()
        }
        match self {
            Self::Wide => on(program, point, Wide::new, Wide::to_f64),
            Self::F64 => program.evaluate(point),
            Self::F32 => on(program, point, |x| x as f32, f64::from),
            Self::Flushing => on(program, point, |x| Flushing::new(x as f32), Flushing::to_f64),
        }
    }
}
