//! A stand-in for a CUDA device that runs nothing and logs its kernels, to count them and to compile them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cubecl::ir::features::{AtomicUsage, Features, Plane, TypeUsage};
use cubecl::ir::{DeviceIdentity, HardwareProperties, MemoryDeviceProperties};
use cubecl::prelude::*;
use cubecl::server::Handle;
use cubecl_common::device::{DeviceId, ServiceId};
use cubecl_common::profile::TimingMethod;
use cubecl_environment::stream::StreamId;
use ogive_core::{DType, Error, ErrorKind};

use crate::{Destination, Gpu, memory::element_type};

/// A kernel that would have run.
pub type Launch = Box<dyn CubeKernel>;

/// What an offline [`Gpu`] was asked to do.
#[derive(Default)]
pub struct Log {
    /// The kernels, in order.
    pub launches: Vec<Launch>,
    /// How often the host would have waited for the device.
    pub reads: usize,
    /// The bytes allocated or uploaded.
    pub bytes: usize,
}

pub(crate) struct Offline {
    pub properties: Arc<DeviceProperties>,
    log: Mutex<Log>,
}

impl Offline {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn record(&self, kernel: impl CubeKernel) {
        self.log().launches.push(Box::new(kernel));
    }

    /// A handle with no memory behind it.
    pub fn handle(&self, bytes: usize) -> Handle {
        self.log().bytes += bytes;
        Handle::new(ServiceId::of::<Self>(DeviceId::new(0, 0)), StreamId::current(), bytes as u64)
    }

    pub fn refuse_read(&self) -> Error {
        self.log().reads += 1;
        Error::new(ErrorKind::Device, "an offline GPU computes nothing, so it has nothing to read")
    }
}

#[doc(hidden)]
impl Gpu {
    /// A device with the limits of an sm_80 card, which only logs. For Ogive's own tests and tools.
    pub fn offline() -> Self {
        let offline = Offline { properties: Arc::new(sm_80()), log: Mutex::default() };
        Self { destination: Destination::Offline(Arc::new(offline)), description: None, assumed: None }
    }

    /// What an offline device has been asked since the last call. A real one keeps no log.
    pub fn take_log(&self) -> Log {
        match &self.destination {
            Destination::Device(_) => Log::default(),
            Destination::Offline(offline) => std::mem::take(&mut offline.log()),
        }
    }
}

fn sm_80() -> DeviceProperties {
    let hardware = HardwareProperties {
        load_width: 128,
        vector_register_count: None,
        plane_size_min: 32,
        plane_size_max: 32,
        max_bindings: 1024,
        max_shared_memory_size: 48 << 10,
        max_cube_count: (i32::MAX as u32, 65_535, 65_535),
        max_units_per_cube: 1024,
        max_cube_dim: (1024, 1024, 64),
        num_streaming_multiprocessors: Some(108),
        num_cpu_cores: None,
        last_level_cache_size: None,
        num_tensor_cores: None,
        min_tensor_cores_dim: None,
        max_vector_size: VectorSize::MAX,
        cube_mma_reserved_shared_memory: 0,
    };
    let identity = DeviceIdentity { name: "offline sm_80".into(), ..DeviceIdentity::default() };
    let memory = MemoryDeviceProperties::new(20 << 30, 512);
    let mut properties =
        DeviceProperties::new(Features::default(), memory, hardware, TimingMethod::System, identity);
    properties.register_address_type(AddressType::U32);
    let elements = DType::ALL.iter().filter_map(|&dtype| element_type(dtype));
    for element in elements.chain([ElemType::Index, ElemType::Bool]) {
        properties.register_type_usage(element, TypeUsage::all());
    }
    for element in [DType::U32, DType::I32].into_iter().filter_map(element_type) {
        properties.register_atomic_type_usage(Type::atomic(element), AtomicUsage::all());
    }
    properties.features.plane.insert(Plane::Ops);
    properties
}
