//! The kinds of numbers that a program is run on.

/// The part of a `Real` that is the same for all plain numbers.
macro_rules! plain_control {
    () => {
        type Mask = bool;

        fn and(a: bool, b: bool) -> bool {
            a & b
        }

        fn or(a: bool, b: bool) -> bool {
            a | b
        }

        fn not(mask: bool) -> bool {
            !mask
        }

        fn select(mask: bool, then: Self, otherwise: Self) -> Self {
            if mask { then } else { otherwise }
        }

        fn branch<V: Values<Self>>(mask: bool, then: impl FnOnce() -> V, otherwise: impl FnOnce() -> V) -> V {
            if mask { then() } else { otherwise() }
        }

        fn repeat_while<V: Values<Self>>(
            cap: u32,
            mut state: V,
            test: impl Fn(V) -> bool,
            body: impl Fn(V) -> V,
        ) -> V {
            for _ in 0..cap {
                if !test(state.clone()) {
                    break;
                }
                state = body(state);
            }
            state
        }
    };
}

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
