//! The kinds of data that break sorts and sums.

use ogive_core::DType;

use crate::cases::{Numbers, Random};
use crate::error::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    Random,
    Sorted,
    Reversed,
    Constant,
    FewValued,
    /// Rising, then falling.
    Peaked,
    /// The mean is a million standard deviations from zero, in a type that can hold that.
    Offset,
    /// About one NaN or infinity in each row, so that some have none.
    RareNan,
    /// NaNs, infinities and zeros of both signs.
    ManyNan,
    /// The ends of the type's range, and subnormals. Only for statistics that do not add.
    Extreme,
}

impl Pattern {
    /// `Extreme` comes last.
    pub const ALL: [Self; 10] = {
        use Pattern::*;
        [Random, Sorted, Reversed, Constant, FewValued, Peaked, Offset, RareNan, ManyNan, Extreme]
    };

    /// An array whose rows have `length` elements.
    pub fn draw(self, dtype: DType, shape: &[usize], length: usize, random: &mut Random) -> Numbers {
        let (len, float) = (shape.iter().product::<usize>() as f64, dtype.is_float());
        let [epsilon, least, most] = limits(dtype);
        // From -1 to 1 is spread over what every integer type holds.
        let (centre, spread) = match dtype {
            _ if float => (0.0, 4.0),
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => (120.0, 120.0),
            _ => (0.0, 120.0),
        };
        let specials = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0];
        let extremes =
            [most, -most, least, -least * epsilon, least * epsilon, 3.0 * least * epsilon, 0.0, 1.0];
        Numbers::new(dtype, shape, |index| {
            let (ramp, noise) = (2.0 * index as f64 / len - 1.0, random.even(-1.0, 1.0));
            let unit = match self {
                Self::Sorted => ramp,
                Self::Reversed => -ramp,
                Self::Constant => 0.1,
                Self::FewValued => (2.0 * noise).round() / 2.0,
                Self::Peaked => 1.0 - 2.0 * ramp.abs(),
                Self::Offset if float => return if dtype.size() < 4 { 30.0 } else { 1e6 } + 1.7 * noise,
                Self::RareNan if float && random.below(length + 1) == 0 => return specials[random.below(4)],
                Self::ManyNan if float && random.below(3) == 0 => return specials[random.below(6)],
                Self::Extreme if float => return extremes[random.below(extremes.len())],
                // Conversion saturates, which gives both ends.
                Self::Extreme => return noise * 2_f64.powi(random.below(8 * dtype.size() + 8) as i32),
                _ => noise,
            };
            centre + spread * unit
        })
    }
}
