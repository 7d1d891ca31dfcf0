//! Sums and moments, with their gradients, of rows whose sums, deviations or squares leave the type's range.

use ogive_core::stats::Kind;
use ogive_core::{DType, Memory};

use super::case::Case;
use super::spec::Spec;
use crate::cases::{Numbers, Random};
use crate::check::{Check, Settings};
use crate::error::limits;

#[derive(Clone, Copy, Debug)]
enum Pattern {
    /// Of both signs, so that deviations overflow.
    Huge,
    /// Close together, so that only the sum overflows.
    HugeOffset,
    /// The second half takes back the first.
    HugeCancelling,
    /// The variance is in range, and the sum of squares is not.
    RootOfHuge,
    /// From the least normal number to the largest, so that the parts of a row differ in scale.
    Rising,
    Falling,
    Tiny,
    /// Normal numbers whose deviations are subnormal.
    TinyOffset,
    TinyConstant,
    TinyAfterZeros,
    /// The variance is normal, and many of the squares are not.
    RootOfTiny,
    /// The mean is 0, or nearly, but the deviations are far from tiny.
    Balanced,
}

impl Pattern {
    /// The first six are those that a sum may overflow on.
    const ALL: [Self; 12] = {
        use Pattern::*;
        [
            Huge,
            HugeOffset,
            HugeCancelling,
            RootOfHuge,
            Rising,
            Falling,
            Tiny,
            TinyOffset,
            TinyConstant,
            TinyAfterZeros,
            RootOfTiny,
            Balanced,
        ]
    };

    /// The element at `place`, from 0 to 1 along its row, for `noise` from -1 to 1.
    fn at(self, dtype: DType, place: f64, noise: f64) -> f64 {
        let [epsilon, least, most] = limits(dtype);
        let between = |place: f64| least.powf(1.0 - place) * (most / 4.0).powf(place) * (2.0 + noise);
        match self {
            Self::Huge => most * (0.9 + 0.1 * noise) * if noise < -0.5 { -1.0 } else { 1.0 },
            Self::HugeOffset => most * (0.2 + 0.01 * noise),
            Self::HugeCancelling => most * if place < 0.5 { 0.75 } else { -0.75 },
            Self::RootOfHuge => most.sqrt() * 0.7 * noise,
            Self::Rising => between(place),
            Self::Falling => between(1.0 - place),
            Self::Tiny => least * 1e6 * (2.0 + noise),
            Self::TinyOffset => least * 100.0 * (1.0 + 1000.0 * epsilon * noise),
            Self::TinyConstant => least * 100.1,
            Self::TinyAfterZeros if place < 0.7 => 0.0,
            Self::TinyAfterZeros => least * 1e9 * (2.0 + noise),
            Self::RootOfTiny => least.sqrt() * 4.0 * noise,
            Self::Balanced => most.sqrt() * if place < 0.5 { 0.25 } else { -0.25 },
        }
    }
}

/// Rows and their length, and whether they lie along the first axis: short rows, and rows of many blocks.
const SHAPES: [(usize, usize, bool); 4] = [(40, 4, false), (3, 50, false), (1, 9000, false), (33, 600, true)];

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let kinds = [Kind::Sum, Kind::Mean, Kind::Var, Kind::Std];
    settings.floats().iter().flat_map(|&dtype| kinds.map(|kind| check(kind, dtype))).collect()
}

fn check<M: Memory>(kind: Kind, dtype: DType) -> Check<M> {
    let centres = matches!(kind, Kind::Var | Kind::Std);
    let patterns = if kind == Kind::Sum { &Pattern::ALL[..6] } else { &Pattern::ALL };
    Check::new(kind.name(), "range", dtype, move |context, record| {
        let random = &mut Random::new();
        for (number, &pattern) in patterns.iter().enumerate() {
            for (rows, length, leading) in SHAPES {
                let shape = if leading { [length, rows] } else { [rows, length] };
                let x = Numbers::new(dtype, &shape, |index| {
                    let (row, column) =
                        if leading { (index % rows, index / rows) } else { (index / length, index % length) };
                    let noise = random.even(-1.0, 1.0);
                    // Ordinary rows lie between the others, and must not take their scale.
                    if row % 3 == 1 { noise } else { pattern.at(dtype, column as f64 / length as f64, noise) }
                });
                let ddof = if centres { number % 2 } else { 0 };
                let spec = Spec { ddof, ..Spec::new(kind, &[isize::from(!leading)]) };
                let case = Case { spec, x, region: format!("{pattern:?}") };
                case.judge(context, None, record)?;
                if centres {
                    case.judge(context, Some(random), record)?;
                }
            }
        }
        Ok(())
    })
}
