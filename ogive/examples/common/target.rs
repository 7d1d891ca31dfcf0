//! The devices of the examples and tests.

use std::io::Write;

use anyhow::{Result, bail};
use ogive::burn::tensor::{DType, Device};

/// A kind of device, as a command-line flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Burn's Flex backend
    Cpu,
    /// Vulkan, Metal, DirectX 12 or OpenGL
    Wgpu,
    /// The first CUDA device
    Cuda,
}

/// There is no such device, which is the only reason for a test to be skipped.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Absent(String);

impl Target {
    /// The GPUs that tests run on. CUDA joins them only in a build that has it.
    #[allow(dead_code, reason = "examples name their own devices")]
    pub const GPUS: &[Self] = if cfg!(feature = "cuda") { &[Self::Wgpu, Self::Cuda] } else { &[Self::Wgpu] };

    /// The device, with autodiff.
    pub fn open(self) -> Result<Device> {
        let device = match self {
            Self::Cpu => Device::flex(),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => {
                use ogive::burn::tensor::wgpu::WgpuInitError;
                static WGPU: std::sync::LazyLock<Result<Device, WgpuInitError>> =
                    std::sync::LazyLock::new(|| Device::wgpu_options().init());
                match &*WGPU {
                    Ok(device) => device.clone(),
                    Err(error @ WgpuInitError::AdapterUnavailable { .. }) => bail!(Absent(error.to_string())),
                    Err(error) => bail!("the wgpu adapter could not be opened: {error}"),
                }
            }
            #[cfg(feature = "cuda")]
            Self::Cuda => {
                let devices = Device::enumerate(ogive::burn::tensor::DeviceType::Cuda).into_vec();
                devices.into_iter().next().ok_or_else(|| Absent("there is no CUDA device".into()))?
            }
            #[allow(unreachable_patterns)]
            _ => bail!(Absent(format!("this device needs `--features ogive/{self:?}`").to_lowercase())),
        };
        Ok(device.autodiff())
    }

    /// The device for a test, or a notice that the test harness does not hide.
    pub fn open_or_skip(self) -> Option<Device> {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let skip = |error: &anyhow::Error| {
            assert!(error.is::<Absent>(), "{error}");
            _ = writeln!(std::io::stderr(), "SKIPPED on {self:?}: {test}: {error}");
        };
        self.open().inspect_err(skip).ok()
    }

    /// The widest float type in which Burn's own operations are right on every device of this kind.
    pub fn float(self) -> DType {
        if self == Self::Wgpu { DType::F32 } else { DType::F64 }
    }
}
