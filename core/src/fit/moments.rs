//! The moments pattern: a formula of each row's linear predictor, summed against the design.

use crate::{Memory, Program, View};

/// The inputs of [`Backend::moments`](crate::Backend::moments).
pub struct MomentJob<'a, M: Memory> {
    /// Takes the linear predictor, the `inputs`, then the scalars. The predictor is NaN unless its row of `x` is finite,
    /// and may be if the squares of that row overflow.
    pub program: &'static Program,
    /// How each of the program's outputs is summed.
    pub orders: &'a [Order],
    /// `[N, K]`, of any type. What is not finite counts as 0 in the sums.
    pub x: View<'a, M>,
    pub design: &'a Standardisation,
    /// Each `[N, G]`, of any type.
    pub inputs: Vec<View<'a, M>>,
    /// Whether the first input holds whole numbers wherever it matters.
    pub has_counts: bool,
    /// The columns of the inputs to take, in rising order.
    pub responses: &'a [usize],
    /// For each of those, the coefficients of the standardised design, then so many `scalars`.
    pub points: &'a [f64],
    pub scalars: usize,
}

/// How many factors of a row `z` of the standardised design an output `o` is summed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// The sum of `o`.
    Zero,
    /// The sum of `o z`.
    One,
    /// The lower triangle of the sum of `o z z'`, a row after another.
    Two,
}

impl Order {
    /// The number of its sums, for a design of this width.
    pub fn sums(self, width: usize) -> usize {
        match self {
            Self::Zero => 1,
            Self::One => width,
            Self::Two => width * (width + 1) / 2,
        }
    }
}

/// The design that a fit works with: a column of ones if there is an intercept, then `(x - centre) factor`.
///
/// Centres keep the information well conditioned, and factors keep it in range. Neither needs to be exact.
#[derive(Clone, Debug)]
pub struct Standardisation {
    pub intercept: bool,
    pub centres: Vec<f64>,
    /// Powers of 2.
    pub factors: Vec<f64>,
}

impl Standardisation {
    /// The number of its columns.
    pub fn width(&self) -> usize {
        usize::from(self.intercept) + self.factors.len()
    }

    /// Turns the coefficients of the columns after any ones into those of `x`, and returns what the centres add.
    pub(super) fn undo(&self, slopes: &mut [f64]) -> f64 {
        slopes.iter_mut().zip(&self.factors).for_each(|(slope, factor)| *slope *= factor);
        -slopes.iter().zip(&self.centres).map(|(slope, centre)| slope * centre).sum::<f64>()
    }
}
