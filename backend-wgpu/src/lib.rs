//! Ogive's wgpu backend: Vulkan, Metal, DirectX 12 and OpenGL.
//!
//! ```no_run
//! use ogive_core::Backend;
//!
//! let gpu = ogive_wgpu::open(None)?;
//! println!("{}", gpu.device());
//! # Ok::<(), ogive_core::Error>(())
//! ```

use std::sync::{LazyLock, OnceLock};

use cubecl::future::block_on;
use cubecl::wgpu::{
    AutoGraphicsApi, RuntimeOptions, WgpuDevice, WgpuDeviceKind, WgpuInitError, try_init_setup,
};
use ogive_core::{Error, ErrorKind, Result};
pub use ogive_cubecl::{Buffer, Gpu};
use wgpu::{AdapterInfo, DeviceType};

/// Each adapter with its driver, in the order that [`open`] counts them: discrete GPUs first, software last.
pub fn devices() -> Vec<String> {
    ADAPTERS.iter().map(|adapter| adapter.description.clone()).collect()
}

/// Opens one of [`devices`], by default the first. That is a software adapter only when there is no other.
///
/// A device that fails the self-test of its arithmetic is an error.
pub fn open(index: Option<usize>) -> Result<Gpu> {
    let index = index.unwrap_or(0);
    let Some(adapter) = ADAPTERS.get(index) else {
        let message = match ADAPTERS.len() {
            0 => "wgpu found no adapter: install a Vulkan, Metal, DirectX 12 or OpenGL driver".to_owned(),
            count => format!("there is no wgpu device {index}: the last is device {}", count - 1),
        };
        return Err(Error::new(ErrorKind::Device, message));
    };
    let gpu = adapter.opened.get_or_init(|| adapter.open()).clone()?;
    gpu.quirks().map(|_| gpu)
}

/// Whether one of [`devices`] runs on the CPU.
#[doc(hidden)]
pub fn is_software(index: usize) -> bool {
    ADAPTERS.get(index).is_some_and(|adapter| adapter.kind == DeviceType::Cpu)
}

struct Adapter {
    kind: DeviceType,
    device: WgpuDevice,
    description: String,
    opened: OnceLock<Result<Gpu>>,
}

impl Adapter {
    fn open(&self) -> Result<Gpu> {
        let setup = RuntimeOptions::try_default()
            .and_then(|options| try_init_setup::<AutoGraphicsApi>(&self.device, options));
        match setup {
            // A device that is already registered, by Burn perhaps, is shared.
            Ok(_) | Err(WgpuInitError::Registration { .. }) => {
                Ok(Gpu::new(cubecl::Device::Wgpu(self.device.clone()).client())
                    .described_as(&self.description))
            }
            Err(error) => Err(Error::new(
                ErrorKind::Device,
                format_args!("wgpu cannot open {}: {error}", self.description),
            )),
        }
    }
}

/// CubeCL names an adapter by its kind and its place among those of that kind.
static ADAPTERS: LazyLock<Vec<Adapter>> = LazyLock::new(|| {
    let found = adapters();
    let of_kind = |kind: DeviceType, name: fn(usize) -> WgpuDeviceKind| {
        found.iter().filter(move |info| info.device_type == kind).enumerate().map(move |(place, info)| {
            Adapter {
                kind,
                device: WgpuDevice::new(name(place)),
                description: format!(
                    "{} on {}, driver {} {}",
                    info.name, info.backend, info.driver, info.driver_info
                )
                .trim_end()
                .to_owned(),
                opened: OnceLock::new(),
            }
        })
    };
    of_kind(DeviceType::DiscreteGpu, WgpuDeviceKind::DiscreteGpu)
        .chain(of_kind(DeviceType::IntegratedGpu, WgpuDeviceKind::IntegratedGpu))
        .chain(of_kind(DeviceType::VirtualGpu, WgpuDeviceKind::VirtualGpu))
        .chain(of_kind(DeviceType::Other, WgpuDeviceKind::Other))
        .chain(of_kind(DeviceType::Cpu, |_| WgpuDeviceKind::Cpu).take(1))
        .collect()
});

/// The adapters of the graphics API that CubeCL settles on: the first with hardware, or else with software.
fn adapters() -> Vec<AdapterInfo> {
    let mut software = Vec::new();
    for api in AutoGraphicsApi::chain() {
        let backends = wgpu::Backends::from(api);
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let found: Vec<_> =
            block_on(instance.enumerate_adapters(backends)).iter().map(wgpu::Adapter::get_info).collect();
        if found.iter().any(|info| info.device_type != DeviceType::Cpu) {
            return found;
        }
        if software.is_empty() {
            software = found;
        }
    }
    software
}
