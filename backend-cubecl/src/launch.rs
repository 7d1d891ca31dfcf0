//! The one way in which kernels are launched, so that a [`Gpu::offline`] sees them all.

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::DType;

use crate::Gpu;

/// Launches a `#[cube(launch, create_dummy_kernel)]` function on at least `cubes` cubes of `units` units.
///
/// `launch!(gpu, kernel<F>, cubes, units, argument(handle, dtype), len as u32)`
///
/// A count past the device's limit is folded into more dimensions and rounded up. So a kernel finds its place
/// from `CUBE_POS` and `UNIT_POS`, and does nothing in cubes from `cubes` on.
macro_rules! launch {
    ($gpu:expr, $kernel:ident $(<$($generic:ty),*>)?, $cubes:expr, $units:expr $(, $argument:expr)* $(,)?) => {{
        let gpu: &$crate::Gpu = $gpu;
        let (grid, units) = (gpu.grid($cubes), cubecl::prelude::CubeDim::new_1d($units));
        match &gpu.destination {
            $crate::Destination::Device(client) => {
                $kernel::launch $(::<$($generic),*>)? (client, grid, units $(, $argument)*)
            }
            $crate::Destination::Offline(offline) => offline.record($kernel::create_dummy_kernel $(::<$($generic),*>)? (
                offline.properties.clone(), Default::default(), grid, units $(, $argument)*
            )),
        }
    }};
}
pub(crate) use launch;

/// The whole of a buffer, as the argument for a slice of `dtype`.
pub(crate) fn argument(handle: &Handle, dtype: DType) -> BufferArg {
    // SAFETY: the length is the handle's own.
    unsafe { BufferArg::from_raw_parts(handle.clone(), handle.size_in_used() as usize / dtype.size()) }
}

impl Gpu {
    /// At least `cubes` cubes, within the limit on each dimension.
    pub(crate) fn grid(&self, cubes: usize) -> CubeCount {
        let (most_x, most_y, _) = self.properties().hardware.max_cube_count;
        let [x, y, z] = fold(cubes, most_x as usize, most_y as usize);
        CubeCount::Static(x as u32, y as u32, z as u32)
    }
}

fn fold(cubes: usize, most_x: usize, most_y: usize) -> [usize; 3] {
    let z = cubes.div_ceil(most_x.saturating_mul(most_y)).max(1);
    let y = cubes.div_ceil(z).div_ceil(most_x).max(1);
    [cubes.div_ceil(y * z), y, z]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_grid_covers_its_cubes_with_few_to_spare() {
        for cubes in 1..=1000 {
            let [x, y, z] = super::fold(cubes, 10, 10);
            assert!(x.max(y).max(z) <= 10 && (cubes..cubes + y * z).contains(&(x * y * z)), "{cubes}");
        }
    }
}
