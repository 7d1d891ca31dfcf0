//! What to draw.

use crate::op::ArgSet;
use crate::{DType, Result, error::fail};

/// What a [`Sampler`](super::Sampler) is asked for. The default is one draw for each element of the parameters,
/// unchecked, with no gradient.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub(super) shape: Vec<usize>,
    pub(super) wanted: ArgSet,
    pub(super) skip_value: bool,
    pub(super) checked: bool,
    pub(super) float_type: Option<DType>,
    pub(super) count_type: DType,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            shape: Vec::new(),
            wanted: ArgSet::NONE,
            skip_value: false,
            checked: false,
            float_type: None,
            count_type: DType::I64,
        }
    }
}

impl Options {
    /// Broadcasts the draws' shape with this one. Every element is drawn anew.
    #[must_use]
    pub fn shape(self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), ..self }
    }

    /// Asks for the pathwise gradients in these parameters.
    #[must_use]
    pub fn wanted(self, wanted: ArgSet) -> Self {
        Self { wanted, ..self }
    }

    /// Leaves the draws out, as a backward pass does.
    #[must_use]
    pub fn skip_value(self) -> Self {
        Self { skip_value: true, ..self }
    }

    /// Turns bad parameters, and counts that their type cannot hold, into errors. This waits for the device.
    #[must_use]
    pub fn checked(self) -> Self {
        Self { checked: true, ..self }
    }

    /// Computes in this type. The default is the widest float type among the parameters, or f64 if there is none.
    #[must_use]
    pub fn float_type(self, dtype: DType) -> Self {
        Self { float_type: Some(dtype), ..self }
    }

    /// Gives counts this type: i32, or the default i64.
    #[must_use]
    pub fn count_type(self, count_type: DType) -> Self {
        Self { count_type, ..self }
    }

    pub(super) fn check(&self, is_discrete: bool) -> Result<()> {
        if is_discrete && !self.wanted.is_empty() {
            fail!(Argument, "the draws are whole numbers, so they have no gradient");
        }
        if !matches!(self.count_type, DType::I32 | DType::I64) {
            fail!(Argument, "counts must be i32 or i64, not {}", self.count_type);
        }
        match self.float_type {
            Some(dtype) if !dtype.is_float() => fail!(Argument, "{dtype} is not a float type"),
            _ => Ok(()),
        }
    }
}
