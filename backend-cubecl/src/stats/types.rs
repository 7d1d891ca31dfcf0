//! Element types that are chosen at launch, so that Rust compiles each kernel once.

use cubecl::compute::{KernelBuilder, KernelLauncher};
use cubecl::prelude::*;
use ogive_core::{Backend, DType};

use crate::{Gpu, memory::element_type};

// An element of the input.
define_scalar!(pub E);
// A key, or the bits of an accumulator: u32 or u64.
define_scalar!(pub K);
// An accumulator or a weight.
define_scalar!(pub A);
// An element of the output.
define_scalar!(pub O);

/// Binds [`E`], [`K`], [`A`] and [`O`]. It must be a kernel's first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Types {
    pub element: DType,
    pub key: DType,
    pub accumulator: DType,
    pub output: DType,
}

impl Types {
    /// For kernels that only compare and move elements. They see raw bits, so that types of one size share
    /// them, except on a device that has f16 but no u16.
    pub fn stored(gpu: &Gpu, dtype: DType) -> Self {
        let bits = unsigned(dtype.size());
        let element = if gpu.supports(bits) { bits } else { dtype };
        Self { element, key: unsigned(dtype.size().max(4)), accumulator: DType::F32, output: DType::F32 }
    }

    /// For kernels that add. Integers are added unsigned, which is sure to wrap.
    pub fn summed(element: DType, output: DType) -> Self {
        let key = unsigned(output.size().max(4));
        Self { element, key, accumulator: if output.is_float() { output.computed_in() } else { key }, output }
    }

    fn bind(self, scope: &Scope) {
        scope.register_type::<E>(elem(self.element));
        scope.register_type::<K>(elem(self.key));
        scope.register_type::<A>(elem(self.accumulator));
        scope.register_type::<O>(elem(self.output));
    }
}

pub(super) fn elem(dtype: DType) -> ElemType {
    element_type(dtype).expect("an array on the device has a type that CubeCL knows")
}

fn unsigned(size: usize) -> DType {
    [DType::U8, DType::U16, DType::U32, DType::U64][size.ilog2() as usize]
}

impl CubeType for Types {
    type ExpandType = ();
}

impl LaunchArg for Types {
    type RuntimeArg = Self;
    type CompilationArg = Self;

    fn register(types: Self, launcher: &mut KernelLauncher) -> Self {
        launcher.with_scope(|scope| types.bind(scope));
        types
    }

    fn expand(types: &Self, builder: &mut KernelBuilder) {
        types.bind(&builder.scope);
    }
}

/// Whether `T` is bound to a float type.
#[cube]
#[allow(clippy::extra_unused_type_parameters)]
pub(super) fn is_float<T: Scalar>() -> comptime_type!(bool) {
    intrinsic!(|scope| T::elem_type(scope).is_float())
}
