//! What becomes of equal elements, in a search and in a ranking.

use std::str::FromStr;

use crate::{Error, Result, error::fail};

/// Where a value goes among the elements that equal it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Side {
    /// Before them.
    #[default]
    Left,
    /// After them.
    Right,
}

impl FromStr for Side {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "left" => Ok(Self::Left),
            "right" => Ok(Self::Right),
            _ => fail!(Argument, "there is no side {name}, only left and right"),
        }
    }
}

/// The rank that equal elements get: the methods of SciPy's `rankdata`. The examples are the ranks of `[0, 2, 3, 2]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ties {
    /// The mean of their places: `[1, 2.5, 4, 2.5]`.
    #[default]
    Average,
    /// The first of their places: `[1, 2, 4, 2]`.
    Min,
    /// The last of their places: `[1, 3, 4, 3]`.
    Max,
    /// The place of their value among the distinct ones: `[1, 2, 3, 2]`.
    Dense,
    /// A place each, in the order of the input: `[1, 2, 4, 3]`.
    Ordinal,
}

impl FromStr for Ties {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "average" => Self::Average,
            "min" => Self::Min,
            "max" => Self::Max,
            "dense" => Self::Dense,
            "ordinal" => Self::Ordinal,
            _ => fail!(Argument, "there is no rule {name} for ties, only average, min, max, dense, ordinal"),
        })
    }
}
