//! The definitions of a sample quantile.

use std::{fmt, str::FromStr};

use crate::{Error, Result, error::fail};

/// How a quantile is estimated from `n` sorted values: NumPy's 13 methods, and one more.
///
/// Positions here count from 1, and are clamped to the data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// The element at `n q`, rounded up.
    InvertedCdf,
    /// The same, but the mean of that element and the next where `n q` is whole.
    AveragedInvertedCdf,
    /// The element nearest to `n q`; a tie goes to the even position.
    ClosestObservation,
    /// Interpolates at `n q`.
    InterpolatedInvertedCdf,
    /// Interpolates at `n q + 1/2`.
    Hazen,
    /// Interpolates at `(n + 1) q`.
    Weibull,
    /// Interpolates at `(n - 1) q + 1`.
    #[default]
    Linear,
    /// Interpolates at `(n + 1/3) q + 1/3`.
    MedianUnbiased,
    /// Interpolates at `(n + 1/4) q + 3/8`.
    NormalUnbiased,
    /// The lower of the elements that `Linear` interpolates between.
    Lower,
    /// The higher of those elements.
    Higher,
    /// The mean of those elements.
    Midpoint,
    /// The nearer of those elements; a tie goes to the odd position, which is the even index.
    Nearest,
    /// The nearer of those elements; a tie goes to the lower.
    NearestDown,
}

impl Method {
    /// Every method.
    pub const ALL: &[Self] = &[
        Self::InvertedCdf,
        Self::AveragedInvertedCdf,
        Self::ClosestObservation,
        Self::InterpolatedInvertedCdf,
        Self::Hazen,
        Self::Weibull,
        Self::Linear,
        Self::MedianUnbiased,
        Self::NormalUnbiased,
        Self::Lower,
        Self::Higher,
        Self::Midpoint,
        Self::Nearest,
        Self::NearestDown,
    ];

    /// The name as NumPy spells it, such as `median_unbiased`.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvertedCdf => "inverted_cdf",
            Self::AveragedInvertedCdf => "averaged_inverted_cdf",
            Self::ClosestObservation => "closest_observation",
            Self::InterpolatedInvertedCdf => "interpolated_inverted_cdf",
            Self::Hazen => "hazen",
            Self::Weibull => "weibull",
            Self::Linear => "linear",
            Self::MedianUnbiased => "median_unbiased",
            Self::NormalUnbiased => "normal_unbiased",
            Self::Lower => "lower",
            Self::Higher => "higher",
            Self::Midpoint => "midpoint",
            Self::Nearest => "nearest",
            Self::NearestDown => "nearest_down",
        }
    }

    /// Whether the result may lie between two elements, and so is a float whatever their type.
    pub fn interpolates(self) -> bool {
        use Method::*;
        !matches!(self, InvertedCdf | ClosestObservation | Lower | Higher | Nearest | NearestDown)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let Some(&method) = Self::ALL.iter().find(|method| method.name() == name) else {
            let names: Vec<_> = Self::ALL.iter().map(|method| method.name()).collect();
            fail!(Argument, "there is no method {name}, only {}", names.join(", "));
        };
        Ok(method)
    }
}
