//! Ogive's CUDA backend.
//!
//! It needs the cargo feature `cuda`, NVIDIA's driver, and the CUDA toolkit. Without one of them,
//! [`open`] says which is missing.

mod installation;

use std::panic::{AssertUnwindSafe, catch_unwind};

use cubecl::{Device, device::DeviceUnavailable};
use ogive_core::{Backend, Error, ErrorKind, Result};
pub use ogive_cubecl::{Buffer, Gpu};

const FEATURE_OFF: &str = "this build has no CUDA backend: turn on the feature `cuda`";

/// Each device that the driver can start, in the order that [`open`] counts them.
pub fn devices() -> Vec<String> {
    (0..).map_while(|index| start(index).ok()).map(|gpu| gpu.device()).collect()
}

/// Fails if the toolkit cannot serve a CUDA device that is already open. Only the first call looks.
#[doc(hidden)]
pub fn check_installation() -> Result<()> {
    installation::driver().map(drop).map_err(|missing| Error::new(ErrorKind::Device, missing))
}

/// Opens one of [`devices`], by default the first.
///
/// A device that fails the self-test of its arithmetic is an error.
pub fn open(index: Option<usize>) -> Result<Gpu> {
    let gpu = start(index.unwrap_or(0))?;
    gpu.quirks().map(|_| gpu)
}

fn start(index: usize) -> Result<Gpu> {
    let fail = |message: String| Error::new(ErrorKind::Device, message);
    // CubeCL keeps 16 bits of an index, so a larger one would wrap around to a device that exists.
    let device = Device::cuda(index.min(u16::MAX.into())).map_err(|absence| match absence {
        DeviceUnavailable::NotLinked(_) => fail(FEATURE_OFF.into()),
        DeviceUnavailable::NoSuchDevice { available: 0, .. } => {
            fail("there is no CUDA device: NVIDIA's driver is not installed, or finds no GPU".into())
        }
        DeviceUnavailable::NoSuchDevice { available, .. } => {
            fail(format!("there is no CUDA device {index}: the last is device {}", available - 1))
        }
    })?;
    let driver = installation::driver().map_err(|missing| fail(missing.into()))?;
    // CubeCL panics where the driver refuses a context.
    let client = catch_unwind(AssertUnwindSafe(|| device.client()))
        .map_err(|_| fail(format!("NVIDIA's driver cannot start CUDA device {index}")))?;
    let identity = &client.properties().identity;
    let description =
        format!("{} ({}), {driver}", identity.name, identity.fingerprint.trim_start_matches("ptx_"));
    Ok(Gpu::new(client).described_as(&description))
}
