//! Finding and opening backends.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use comfy_table::{Table, presets};
use ogive_core::{Array, Backend, DType, Element, Memory, Typed, View, with_element};
use ogive_cpu::Cpu;
use ogive_wgpu::Gpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Name {
    Cpu,
    Wgpu,
    Cuda,
}

pub enum Opened {
    Cpu(Cpu),
    Gpu(Gpu),
}

/// The devices that a command goes through.
#[derive(clap::Args)]
pub struct Selection {
    /// The backends to use, each of which must be present [default: all that are]
    #[arg(long, value_delimiter = ',')]
    backend: Vec<Name>,
    /// One device of the backend, as `ogive devices` numbers them [default: all]
    #[arg(long, visible_alias = "adapter", requires = "backend", value_name = "N")]
    device: Option<usize>,
}

pub struct Device {
    pub name: Name,
    pub number: usize,
    pub opened: Opened,
}

impl Selection {
    /// Whether no backend was named.
    pub fn is_all(&self) -> bool {
        self.backend.is_empty()
    }

    /// The devices, the CPU first, and for each backend that has none a note on why it was not `done`, such as "checked".
    pub fn open(&self, done: &str) -> Result<(Vec<Device>, Vec<String>)> {
        let (mut devices, mut absent) = (Vec::new(), Vec::new());
        for &name in Name::value_variants().iter().filter(|name| self.is_all() || self.backend.contains(name))
        {
            let count = name.devices().len();
            if count == 0 && self.is_all() {
                absent.extend(name.open(None).err().map(|error| format!("{name} was not {done}: {error}")));
                continue;
            }
            // Opening device 0 of none says why there is none.
            for number in self.device.map_or(0..=count.max(1) - 1, |device| device..=device) {
                devices.push(Device { name, number, opened: name.open(Some(number))? });
            }
        }
        Ok((devices, absent))
    }
}

impl Name {
    /// What reports call one of its devices.
    pub fn label(self, device: usize) -> String {
        if self == Self::Cpu { self.to_string() } else { format!("{self} {device}") }
    }

    /// The devices that [`open`](Self::open) takes, in order.
    pub fn devices(self) -> Vec<String> {
        match self {
            Self::Cpu => vec![Cpu::new().device()],
            Self::Wgpu => ogive_wgpu::devices(),
            Self::Cuda => ogive_cuda::devices(),
        }
    }

    pub fn open(self, device: Option<usize>) -> Result<Opened> {
        Ok(match self {
            Self::Cpu => {
                ensure!(device.unwrap_or(0) == 0, "there is no cpu device {}, only 0", device.unwrap_or(0));
                Opened::Cpu(Cpu::new())
            }
            Self::Wgpu => Opened::Gpu(ogive_wgpu::open(device)?),
            Self::Cuda => Opened::Gpu(ogive_cuda::open(device)?),
        })
    }

    fn self_test(self, device: usize) -> Result<String> {
        Ok(match self.open(Some(device))? {
            Opened::Cpu(_) => String::new(),
            Opened::Gpu(gpu) => gpu.quirks()?.to_string(),
        })
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Turns on CubeCL's cache, in the user's cache folder unless a `cubecl.toml` names another.
#[cfg(feature = "cuda")]
pub fn keep_compiled_kernels() {
    use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig, cache::CacheConfig};
    let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
    config.compilation.cache = true;
    if matches!(config.environment.path, CacheConfig::Target) {
        config.environment.path = CacheConfig::Global;
    }
    CubeClRuntimeConfig::set(config);
}

/// An integer type that the device lacks is read as the float type that the formula would convert it to.
pub fn upload<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    view: &View<'_>,
    float: DType,
) -> ogive_core::Result<Array<M>> {
    if view.dtype().is_float() || backend.supports(view.dtype()) {
        return backend.upload(view);
    }
    with_element!(float, T => {
        let values: Vec<T> = view.to_f64().into_iter().map(Element::from_f64).collect();
        backend.upload(&View::from_slice(&values, view.shape())?)
    })
}

/// Every device with what its self-test found, and for a backend that has none, why.
pub fn table() -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(["backend", "device", "description", "self-test"]);
    for &name in Name::value_variants() {
        let devices = name.devices();
        for (index, description) in devices.iter().enumerate() {
            let findings = name.self_test(index).unwrap_or_else(|error| error.to_string());
            table.add_row([&name.to_string(), &index.to_string(), description, &findings]);
        }
        if let Some(Err(error)) = devices.is_empty().then(|| name.open(None)) {
            table.add_row([name.to_string(), "none".into(), error.to_string()]);
        }
    }
    table
}
