//! Where a call runs: the one device of its tensors, and their autodiff context.

use burn::backend::DispatchAutodiffContext::{self, Enabled};
use burn::backend::{DispatchDevice, DispatchTensor, TensorMetadata};
use burn::tensor::{Device, DeviceSettings};
use ogive_core::{Error, ErrorKind, Result};

use super::refusal::refusal;

#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(super) runtime: Runtime,
    pub(super) autodiff: DispatchAutodiffContext,
    device: DispatchDevice,
}

/// The Burn backends that Ogive serves.
#[derive(Clone, Copy, Debug)]
pub(super) enum Runtime {
    Flex,
    #[cfg(feature = "_gpu")]
    Cube,
}

impl Site {
    /// The site of named tensors, which must share a device that Ogive serves, and a checkpointing strategy.
    pub fn of<'a>(tensors: impl IntoIterator<Item = (&'a str, &'a DispatchTensor)>) -> Result<Self> {
        let mut tensors = tensors.into_iter();
        let Some((first, tensor)) = tensors.next() else {
            return Err(Error::new(ErrorKind::Argument, "one argument must be a tensor, to give the device"));
        };
        let (device, mut autodiff) = (tensor.device().inner(), tensor.autodiff);
        for (name, tensor) in tensors {
            let other = tensor.device().inner();
            if other != device {
                let message = format!("{name} is on {other:?}, but {first} is on {device:?}");
                return Err(Error::new(ErrorKind::Device, message));
            }
            if let (Enabled(earlier), Enabled(own)) = (autodiff, tensor.autodiff)
                && earlier != own
            {
                let message = format!(
                    "{name} has the gradient checkpointing strategy {own:?}, but an earlier argument has {earlier:?}"
                );
                return Err(Error::new(ErrorKind::Device, message));
            }
            autodiff = autodiff.merge(tensor.autodiff);
        }
        Ok(Self { runtime: runtime(&device)?, autodiff, device })
    }

    /// The device's default types.
    pub fn settings(&self) -> DeviceSettings {
        Device::new(self.device.clone()).settings()
    }
}

fn runtime(device: &DispatchDevice) -> Result<Runtime> {
    match device {
        DispatchDevice::Flex(_) => Ok(Runtime::Flex),
        #[cfg(feature = "wgpu")]
        DispatchDevice::Cube(burn::backend::CubeDevice::Wgpu(_)) => Ok(Runtime::Cube),
        #[cfg(feature = "cuda")]
        DispatchDevice::Cube(burn::backend::CubeDevice::Cuda(_)) => {
            ogive_cuda::check_installation().map(|()| Runtime::Cube)
        }
        _ => Err(refusal(device)),
    }
}
