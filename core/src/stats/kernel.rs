//! What the statistics ask of a [`Backend`](crate::Backend). Only backends need this.
//!
//! `axes` are always in rising order. A *row* is the set of elements that differ only along `axes`, and an
//! element's *position* is its row-major index within its row. Positions are written as i32 or i64, and fit.

#[doc(hidden)]
pub use super::rank::{LIMBS, Word, WordOp};
pub use super::rank::{Rank, RankRule};
use crate::{Array, Dims, Layout, Memory, View};

/// What [`Backend::reduce`](crate::Backend::reduce) computes for each row.
///
/// Float results have any float type, and are computed in at least the
/// [`computed_in`](crate::DType::computed_in) type of the output. The input has any type. A sum, mean, variance or
/// standard deviation that the output can hold should not overflow or underflow on the way.
///
/// A backend answers a reduction that it does not know with [`Unsupported`](crate::ErrorKind::Unsupported).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum. That of integers has an integer type of 32 or 64 bits, no narrower than theirs, and wraps.
    Sum,
    /// The mean.
    Mean,
    /// The sum of squared deviations from the mean over `length - ddof`, which is positive.
    Var {
        /// What is taken off the divisor.
        ddof: usize,
    },
    /// The square root of [`Var`](Self::Var).
    Std {
        /// What is taken off the divisor.
        ddof: usize,
    },
    /// The smallest element, in the input's type; NaN if any is.
    Min,
    /// The largest element, in the input's type; NaN if any is.
    Max,
    /// The position of the first NaN, or else of the first smallest element.
    ArgMin,
    /// The position of the first NaN, or else of the first largest element.
    ArgMax,
    /// `ln(sum(exp(x)))` without overflow: NaN if any element is, else the largest if that is infinite.
    LogSumExp,
}

/// The inputs of [`Backend::select`](crate::Backend::select).
#[derive(Debug)]
#[non_exhaustive]
pub struct SelectJob<'a, M: Memory> {
    /// The data, of any type.
    pub x: View<'a, M>,
    /// The axes that are pooled into a row.
    pub axes: &'a [usize],
    /// How a quantile and a count give ranks.
    pub rule: RankRule,
    /// The Q quantiles, at least one, in any order and perhaps repeated.
    pub q: &'a [f64],
    /// Whether a row's count leaves out its NaNs.
    pub skip_nan: bool,
}

impl<M: Memory> Clone for SelectJob<'_, M> {
    fn clone(&self) -> Self {
        Self { x: self.x.clone(), ..*self }
    }
}

/// The outputs of [`Backend::select`](crate::Backend::select).
///
/// With `rows` for the input's shape with the pooled axes at length 1, the picks have the shape
/// `[Q, ..rows]`, for [`Rank::near`]. If the rule [interpolates](RankRule::interpolates) they have the shape
/// `[2 Q, ..rows]`: all of `near`, then all of `far`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Picks<M> {
    /// The picked elements, in the input's type.
    pub values: Array<M>,
    /// Their positions, as a stable sort would give them. Only a backward pass asks for these.
    pub positions: Option<Array<M>>,
    /// [`Rank::weight`] as f32 or f64, of shape `[Q, ..rows]`. It is asked for only if the rule interpolates
    /// and NaNs are skipped, as otherwise the host knows it. A row that gives NaN gets any finite weight.
    pub weights: Option<Array<M>>,
}

/// The inputs of [`Backend::scatter`](crate::Backend::scatter).
#[derive(Debug)]
#[non_exhaustive]
pub struct ScatterJob<'a, M: Memory> {
    /// K terms for each row, of the output's float type. The shape is `[K, ..rows]`, where `rows` is the
    /// output's shape with `axes` at length 1.
    pub values: View<'a, M>,
    /// The position in its row that each term is added to, in the same shape.
    pub positions: View<'a, M>,
    /// The axes of the output that make a row.
    pub axes: &'a [usize],
    /// Whether no row has a position twice, so that terms may be stored in any order.
    pub distinct: bool,
}

impl<M: Memory> Clone for ScatterJob<'_, M> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), positions: self.positions.clone(), ..*self }
    }
}

/// Splits a layout into that of each row's first element and that of the first row, both coalesced.
///
/// Element `j` of row `i` lies at `starts.position(i) + row.position(j) - layout.offset()`.
pub fn split_rows(layout: &Layout, axes: &[usize]) -> [Layout; 2] {
    let kept: Dims = (0..layout.shape().len()).filter(|axis| !axes.contains(axis)).collect();
    [&kept[..], axes].map(|axes| {
        let mut part = [layout.with_axes(axes)];
        Layout::coalesce(&mut part);
        let [part] = part;
        part
    })
}
