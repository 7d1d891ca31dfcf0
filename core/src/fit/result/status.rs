//! How a search can end.

use std::fmt;

/// How the fit of one response ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// At a maximum.
    Converged,
    /// Some coefficients grow for ever, as when a column predicts a binary outcome exactly, or a group has no counts.
    ///
    /// The estimates are those of the last step, and have no errors. The log-likelihood is close to its limit.
    Separated,
    /// A dispersion runs to an end of its domain, as `phi` does to infinity for counts that vary no more than Poisson's.
    ///
    /// Its estimate is that end. The other results are those of the limiting model, if there is one.
    DispersionAtLimit,
    /// Every count is 0. There are no estimates.
    AllZero,
    /// A column of `x` is a linear combination of the intercept and other columns, as far as the float type can tell.
    /// There are no estimates.
    RankDeficient {
        /// Its position.
        column: usize,
    },
    /// No maximum was reached. The estimates are the best that were found, and have no errors.
    OutOfSteps,
    /// A value is outside its domain, as NaN is, or the likelihood is not finite. There are no estimates.
    InvalidData,
}

impl Status {
    /// One of each kind. Files and pickles hold a status as its place here, so new ones go at the end.
    #[doc(hidden)]
    pub const KINDS: &[Self] = &[
        Self::Converged,
        Self::Separated,
        Self::DispersionAtLimit,
        Self::AllZero,
        Self::RankDeficient { column: 0 },
        Self::OutOfSteps,
        Self::InvalidData,
    ];

    /// Its place among the [`KINDS`](Self::KINDS).
    pub(super) fn code(self) -> usize {
        Self::KINDS.iter().position(|kind| kind.name() == self.name()).expect("every kind is listed")
    }

    /// A few words that are the same for every status of its kind, such as `rank deficient`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::Separated => "separated",
            Self::DispersionAtLimit => "dispersion at its limit",
            Self::AllZero => "all zero",
            Self::RankDeficient { .. } => "rank deficient",
            Self::OutOfSteps => "out of steps",
            Self::InvalidData => "invalid data",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RankDeficient { column } => f.pad(&format!("{} at column {column}", self.name())),
            _ => f.pad(self.name()),
        }
    }
}
