//! Multiplies a total's gradient by its upstream gradient, which the host cannot read without waiting.

use ogive_core::real::select;
use ogive_core::{Array, DType, Real, Result, Typed, View};

use crate::code::{Recorded, Slice, Strided, UNITS, cube, for_range, unit, when, words};
use crate::kernel::{Arguments, Kernel};
use crate::{Buffer, Gpu};

/// Enough to fill a device, and few enough to cost little when they have nothing to do.
const CUBES: usize = 1024;

impl Gpu {
    /// Multiplies `array` in place by the one element of `factor`. A factor of 0 gives exactly 0, and a factor of 1
    /// touches no element.
    #[doc(hidden)]
    pub fn scale(&self, array: &mut Array<Buffer>, factor: &View<'_, Buffer>) -> Result<()> {
        let cubes = array.len().div_ceil(UNITS).clamp(1, CUBES);
        let mut arguments = Arguments::default();
        arguments.words([array.len(), cubes * UNITS]);
        arguments.input(factor, &factor.layout().with_axes(&[]));
        arguments.output(array);
        self.run(Scale(array.dtype().computed_in()), cubes, arguments)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Scale(DType);

impl Kernel for Scale {
    fn name(&self) -> String {
        "scale".into()
    }

    fn record(&self) {
        let [len, step] = words();
        let (factor, array) = (Strided::next(0).load(&[], self.0), Slice::next());
        // On Mesa, `!=` can be false for NaN.
        when(!Recorded::eq(factor.0, factor.lit(1.0).0) | Recorded::is_nan(factor.0), || {
            for_range(cube() * UNITS + unit(), len, step, |index| {
                array.store(index, select(factor.eq(0.0), 0.0, array.load(index, self.0) * factor));
            });
        });
    }
}
