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

/// The flags that choose one device.
#[derive(clap::Args)]
pub struct Place {
    /// Where to compute.
    #[arg(long, default_value = "cpu")]
    backend: Name,
    /// Which of the backend's devices, as `ogive devices` counts them.
    #[arg(long, value_name = "N")]
    device: Option<usize>,
}

impl Place {
    pub fn open(&self) -> Result<Opened> {
        self.backend.open(self.device)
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
