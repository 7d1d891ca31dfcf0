//! Changes of variable that make a power of the distance to some point smooth.

use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, select};

/// A variable `u` as a function of the `offset` from a start. Both are 0 there.
#[derive(Clone, Copy)]
pub(super) enum Substitution {
    /// `ln(1 + offset / behind) - ln(1 - offset / ahead)`, between two poles. The one ahead may be at infinity.
    Logit { behind: X, inverse_ahead: X },
    /// `asinh((behind + offset) / core) - asinh(behind / core)`, which is a logarithm only outside the core.
    Asinh { behind: X, core: X },
}

impl Substitution {
    /// `self` where the mask holds, else `other`, which is of the same kind.
    pub fn or(self, mask: Mask<Traced>, other: Self) -> Self {
        let (Self::Logit { behind: a, inverse_ahead: b } | Self::Asinh { behind: a, core: b }) = other;
        match self {
            Self::Logit { behind, inverse_ahead } => {
                Self::Logit { behind: select(mask, behind, a), inverse_ahead: select(mask, inverse_ahead, b) }
            }
            Self::Asinh { behind, core } => {
                Self::Asinh { behind: select(mask, behind, a), core: select(mask, core, b) }
            }
        }
    }

    /// `d offset / d u`
    pub fn jacobian(self, offset: X) -> X {
        match self {
            Self::Logit { behind, inverse_ahead } => {
                (behind + offset) * narrowing(behind, inverse_ahead, offset)
            }
            Self::Asinh { behind, core } => {
                let (longer, shorter) = ((behind + offset).max(core), (behind + offset).min(core));
                longer * (shorter / longer).mul_add(shorter / longer, 1.0).sqrt()
            }
        }
    }

    /// The variable `u` at an offset.
    pub fn forward(self, offset: X) -> X {
        match self {
            Self::Logit { behind, inverse_ahead } => {
                (offset / behind / narrowing(behind, inverse_ahead, offset)).ln_1p()
            }
            Self::Asinh { behind, .. } => {
                let near = self.jacobian(offset.lit(-0.0));
                let secant = behind.mul_add(2.0, offset) / (near + self.jacobian(offset));
                (offset / (behind + near) * (1.0 + secant)).ln_1p()
            }
        }
    }

    /// The inverse of [`forward`](Self::forward).
    pub fn inverse(self, u: X) -> X {
        let gain = u.exp_m1();
        match self {
            Self::Logit { behind, inverse_ahead } => {
                let divisor = (behind * inverse_ahead).mul_add(gain + 1.0, 1.0);
                behind * (gain / select(inverse_ahead.eq(0.0), 1.0, divisor))
            }
            Self::Asinh { behind, core } => {
                let sum = behind + self.jacobian(gain.lit(-0.0));
                0.5 * sum.mul_add(gain, core / sum * core * (gain / (gain + 1.0)))
            }
        }
    }
}

/// `(ahead - offset) / (ahead + behind)`. For a constant pole at infinity, tracing leaves nothing of it.
fn narrowing(behind: X, inverse_ahead: X, offset: X) -> X {
    let share = (-offset).mul_add(inverse_ahead, 1.0) / behind.mul_add(inverse_ahead, 1.0);
    select(inverse_ahead.eq(0.0), 1.0, share)
}
