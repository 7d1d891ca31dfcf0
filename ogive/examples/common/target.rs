//! The devices of the examples and tests.

use std::io::Write;

use anyhow::Result;
use ogive::burn::tensor::{DType, Device};

/// A kind of device, as a command-line flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Burn's Flex backend
    Cpu,
    /// Vulkan, Metal or DirectX 12
    Wgpu,
    /// The first CUDA device
    Cuda,
}

impl Target {
    /// The device, with autodiff.
    pub fn open(self) -> Result<Device> {
        let device = match self {
            Self::Cpu => Device::flex(),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => {
                static WGPU: std::sync::LazyLock<Result<Device, String>> = std::sync::LazyLock::new(|| {
                    Device::wgpu_options().init().map_err(|error| error.to_string())
                });
                WGPU.clone().map_err(|error| anyhow::anyhow!("no wgpu adapter could be opened: {error}"))?
            }
            #[cfg(feature = "cuda")]
            Self::Cuda => {
                let devices = Device::enumerate(ogive::burn::tensor::DeviceType::Cuda).into_vec();
                devices.into_iter().next().ok_or_else(|| anyhow::anyhow!("there is no CUDA device"))?
            }
            #[allow(unreachable_patterns)]
            _ => anyhow::bail!("this device needs `--features ogive/{}`", format!("{self:?}").to_lowercase()),
        };
        Ok(device.autodiff())
    }

    /// The device for a test, or a notice that the test harness does not hide.
    pub fn open_or_skip(self) -> Option<Device> {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        self.open()
            .inspect_err(|error| _ = writeln!(std::io::stderr(), "SKIPPED on {self:?}: {test}: {error}"))
            .ok()
    }

    /// The widest float type in which Burn's own operations are right on every device of this kind.
    pub fn float(self) -> DType {
        if self == Self::Wgpu { DType::F32 } else { DType::F64 }
    }
}
