//! Counts that the float type cannot hold, such as an i32 above 2^24 beside f32 parameters.
//!
//! Rounding a lone count does no more than rounding its mean. But an op with several compares and subtracts them, so
//! there a large count also travels as its [`DIGITS`], each of which is exact in f32.

use super::Arg;
use super::formula::{SplitArgs, Variant};
use crate::backend::Split;
use crate::ir::DIGITS;
use crate::{Array, Backend, DType, Memory, Result, Typed, View};

/// The digits that one call needs.
pub(super) struct Digits<M> {
    args: SplitArgs,
    pub arrays: Vec<Array<M>>,
}

impl<M: Memory> Digits<M> {
    /// For a program in `dtype`, whose arguments are `specs`.
    pub fn new(
        backend: &dyn Backend<Memory = M>,
        specs: &[Arg],
        args: &[Option<View<'_, M>>],
        dtype: DType,
    ) -> Result<Self> {
        let mut digits = Self { args: SplitArgs::default(), arrays: Vec::new() };
        let counts = || super::call::given(args).filter(|&(index, _)| specs[index].is_discrete());
        let limit = 1 << if dtype == DType::F64 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        let mut ways = [Split::Needless; super::MAX_ARGS];
        let mut split = |(index, count): (usize, &View<'_, M>)| {
            let is_wide = count.dtype() != dtype && count.dtype().size() >= dtype.size();
            if is_wide && !count.layout().is_empty() {
                ways[index] = backend.split_counts(count, limit)?;
            }
            Ok(count.dtype().is_float() || ways[index] != Split::Needless)
        };
        // Beside small counts alone, a large one may be rounded. That spares the usual call a search of the outcomes.
        let mut may_be_large = false;
        for count in counts().skip(1) {
            may_be_large |= split(count)?;
        }
        if !may_be_large {
            return Ok(digits);
        }
        counts().take(1).try_for_each(|outcome| split(outcome).map(drop))?;

        let [stored, loaded] = [Split::OnHost, Split::OnLoad]
            .map(|way| (0..ways.len()).filter(|&index| ways[index] == way).collect());
        digits.args = SplitArgs { stored, loaded };
        for (_, count) in counts().filter(|&(index, _)| stored.contains(index)) {
            let count = backend.download(count)?;
            for mask in DIGITS {
                digits.arrays.push(backend.upload(&digit(&count, mask)?.view())?);
            }
        }
        Ok(digits)
    }

    /// The variant that takes these digits.
    pub fn of(&self, variant: Variant) -> Variant {
        Variant { split: self.args, ..variant }
    }

    pub fn views(&self, terms: &[usize]) -> impl Iterator<Item = View<'_, M>> {
        self.arrays.iter().map(|array| array.view().broadcast_to(terms))
    }
}

/// The bits of each count that are in `mask`. A negative count's are not used.
fn digit(counts: &Array, mask: u64) -> Result<Array> {
    let mut digits = Array::new(crate::Host::reserve(DType::F32, counts.len())?, DType::F32, counts.shape());
    let view = counts.view();
    for (index, digit) in digits.values_mut::<f32>().iter_mut().enumerate() {
        let count = match counts.dtype() {
            DType::I64 | DType::U64 => bytemuck::cast_slice::<u8, u64>(view.data())[index].into(),
            _ => view.get(index) as u128,
        };
        // Only an f64 has bits past the 64th, and they belong to the highest digit.
        *digit = (count & i128::from(mask.cast_signed()).cast_unsigned()) as f32;
    }
    Ok(digits)
}
