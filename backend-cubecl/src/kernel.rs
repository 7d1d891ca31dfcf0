//! Launches the kernels that are recorded with [`code`](crate::code).

use std::{fmt::Debug, hash::Hash, sync::Arc};

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::{Array, Backend, DType, Error, ErrorKind, Layout, Memory, Result, Typed, View};

use crate::code::{self, Signature, UNITS, VECTOR_BYTES, cube, when, word};
use crate::memory::{MAX_ELEMENTS, span};
use crate::{Buffer, Destination, Gpu, Quirks};

/// Everything that changes a kernel's code, but for the types of its buffers. Each value is compiled once.
pub(crate) trait Kernel: Clone + Debug + Eq + Hash + Send + Sync + 'static {
    /// A label for profilers.
    fn name(&self) -> String;

    /// What each unit does. It takes its buffers and words in the order in which [`Arguments`] was given them.
    ///
    /// Nothing checks its indices, so it must stay inside the layouts that it is given.
    fn record(&self);
}

/// What a kernel does with a buffer. It may also read one that it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// The buffers and words of one launch.
#[derive(Default)]
pub(crate) struct Arguments {
    buffers: Vec<(Handle, DType, BufferIOAttr)>,
    words: Vec<u32>,
    too_large: bool,
}

impl Arguments {
    /// Adds lengths, counts or flags.
    pub fn words(&mut self, words: impl IntoIterator<Item = usize>) {
        for word in words {
            self.too_large |= word > MAX_ELEMENTS;
            self.words.push(word as u32);
        }
    }

    /// Adds words that count nothing, such as masks, or negative strides, which wrap around as the kernel's arithmetic does.
    pub fn bits(&mut self, words: impl IntoIterator<Item = u32>) {
        self.words.extend(words);
    }

    /// Adds the offset and strides.
    pub fn layout(&mut self, layout: &Layout) {
        self.too_large |= span(layout)[1] > MAX_ELEMENTS;
        self.words([layout.offset()]);
        self.bits(layout.strides().iter().map(|&stride| stride as u32));
    }

    /// Adds a buffer that is only read, and the layout to read it in.
    pub fn input(&mut self, view: &View<'_, Buffer>, layout: &Layout) {
        self.buffer(view.data(), view.dtype(), span(layout)[1], Access::Read);
        self.layout(layout);
    }

    /// Adds a buffer that is written.
    pub fn output(&mut self, array: &Array<Buffer>) {
        self.buffer(array.memory().data(), array.dtype(), array.len() - 1, Access::Write);
    }

    /// Adds a buffer as elements of `dtype`, of which the kernel reaches none past `last`.
    pub fn buffer(&mut self, handle: &Handle, dtype: DType, last: usize, access: Access) {
        // The contract has refused a caller's bad arrays, so this only stops a fault in a plan.
        assert!(last < Buffer::size(handle) / dtype.size(), "a kernel would reach outside its buffer");
        self.too_large |= last > MAX_ELEMENTS;
        let access = if access == Access::Read { BufferIOAttr::ReadOnly } else { BufferIOAttr::ReadWrite };
        self.buffers.push((handle.clone(), dtype, access));
    }
}

impl Gpu {
    pub(crate) fn too_large(&self) -> Error {
        let message =
            format!("the arrays have more elements than the {} device's kernels can count", self.name());
        Error::new(ErrorKind::TooLarge, message)
    }

    /// Whether kernels are unrolled, so that a unit has several loads under way. That pays on hardware, which is known
    /// by its subgroups. It would only slow the compiler of a software driver.
    pub(crate) fn unrolls(&self) -> bool {
        self.quirks().is_ok_and(|quirks| quirks.features.subgroup > 1)
    }

    /// The multiprocessors, or those of a large GPU if the device does not say.
    pub(crate) fn processors(&self) -> usize {
        self.properties().hardware.num_streaming_multiprocessors.map_or(128, |count| count as usize)
    }

    /// The length of the aligned runs that a layout's last axis lies in, up to a vector. It is 1 if there are none.
    pub(crate) fn run_length(&self, handle: &Handle, dtype: DType, layout: &Layout) -> usize {
        let Some((1, outer)) = layout.strides().split_last().filter(|_| self.unrolls()) else { return 1 };
        let start = (handle.offset_start.unwrap_or(0) as usize / dtype.size()) | layout.offset();
        let steps =
            outer.iter().zip(layout.shape()).filter(|(_, len)| **len > 1).map(|(&stride, _)| stride as usize);
        1 << steps.fold(start | (VECTOR_BYTES / dtype.size()), |bits, step| bits | step).trailing_zeros()
    }

    /// Queues `kernel` on this many cubes of [`UNITS`] units.
    pub(crate) fn run(&self, kernel: impl Kernel, cubes: usize, arguments: Arguments) -> Result<()> {
        let Arguments { buffers, words, too_large } = arguments;
        if too_large || cubes > MAX_ELEMENTS {
            return Err(self.too_large());
        }
        let Quirks { arithmetic, features, max_buffers: most, .. } = self.quirks()?;
        if buffers.len() > most {
            let name = self.name();
            let message =
                format!("the kernel needs {} arrays, but the {name} device binds {most}", buffers.len());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        buffers.iter().try_for_each(|&(_, dtype, _)| self.require(dtype))?;
        let words = [&[0, cubes as u32], &words[..]].concat();
        let dtypes = buffers.iter().map(|&(_, dtype, _)| dtype).collect();
        let signature = Signature { buffers: dtypes, words: words.len(), arithmetic, features };
        match &self.destination {
            Destination::Offline(offline) => {
                offline.record(Definition { kernel, signature, properties: offline.properties.clone() });
            }
            Destination::Device(client) => {
                let mut launcher = KernelLauncher::new(settings());
                for (handle, dtype, access) in buffers {
                    launcher.declare_io(access);
                    let len = Buffer::size(&handle) / dtype.size();
                    // SAFETY: the length is the handle's own.
                    launcher.register_buffer(unsafe { BufferArg::from_raw_parts(handle, len) }, dtype.size());
                }
                words.into_iter().for_each(|word| launcher.register_scalar(word));
                let definition = Definition { kernel, signature, properties: client.properties_shared() };
                let (most_x, most_y, _) = self.properties().hardware.max_cube_count;
                let [x, y, z] = grid(cubes, most_x as usize, most_y as usize).map(|count| count as u32);
                launcher.launch(CubeCount::Static(x, y, z), definition, client);
            }
        }
        Ok(())
    }
}

/// At least `cubes` cubes, within the limit on each dimension.
fn grid(cubes: usize, most_x: usize, most_y: usize) -> [usize; 3] {
    let z = cubes.div_ceil(most_x.saturating_mul(most_y)).max(1);
    let y = cubes.div_ceil(z).div_ceil(most_x).max(1);
    [cubes.div_ceil(y * z), y, z]
}

fn settings() -> KernelSettings {
    KernelSettings::new(*CubeDim::new_1d(UNITS as u32), ExecutionMode::Unchecked, AddressType::U32)
}

/// A kernel as CubeCL wants it. CubeCL asks for the code only if it has not seen the id before.
struct Definition<K> {
    kernel: K,
    signature: Signature,
    properties: Arc<DeviceProperties>,
}

impl<K: Kernel> KernelMetadata for Definition<K> {
    fn id(&self) -> KernelId {
        let KernelSettings { cube_dim, execution_mode, address_type, .. } = settings();
        let id = KernelId::new::<K>().cube_dim(cube_dim).mode(execution_mode).address_type(address_type);
        id.info((self.kernel.clone(), self.signature.clone()))
    }

    fn address_type(&self) -> ElemType {
        AddressType::U32.unsigned_type()
    }
}

impl<K: Kernel> CubeKernel for Definition<K> {
    fn define(&self) -> KernelDefinition {
        // The grid may have been rounded up.
        let code = code::record(&self.signature, || when(cube().lt(word()), || self.kernel.record()));
        let name = self.kernel.name().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let mut builder = KernelBuilder::new(settings().kernel_name(self.id().entrypoint_name(&name)));
        builder.device_properties(&self.properties);
        code::lower(&code, &mut builder);
        builder.build()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_grid_covers_its_cubes_with_few_to_spare() {
        for cubes in 1..=1000 {
            let [x, y, z] = super::grid(cubes, 10, 10);
            assert!(x.max(y).max(z) <= 10 && (cubes..cubes + y * z).contains(&(x * y * z)), "{cubes}");
        }
    }
}
