//! The backend extension: runs any of Ogive's kernels on the memory of Burn's tensors.
//!
//! Burn's `backend_extension` macro routes a fixed number of tensors and cannot return an error, so the routing
//! is written out here. Nothing in this folder is generic in what users write.

/// Evaluates `$body` with `$B` standing for the Burn backend of a [`Site`].
macro_rules! with_backend {
    ($site:expr, $B:ident => $body:expr) => {
        match $site.runtime {
            $crate::bridge::site::Runtime::Flex => {
                type $B = burn::backend::Flex;
                $body
            }
            #[cfg(feature = "_gpu")]
            $crate::bridge::site::Runtime::Cube => {
                type $B = burn::backend::Cube;
                $body
            }
        }
    };
}

mod autodiff;
#[cfg(feature = "_gpu")]
mod cube;
mod flex;
#[cfg(feature = "_gpu")]
mod fusion;
mod host_buffer;
mod refusal;
mod site;
mod types;

use burn::backend::{BackendTensor, DispatchKindConversion, DispatchTensor};
use ogive_core::{Array, Backend, Error, ErrorKind, Memory, Result, View};

pub(crate) use autodiff::{is_tracked, untracked};
pub(crate) use site::Site;
pub(crate) use types::{cast, from_burn};

/// Work on arrays that any of Ogive's backends can do.
pub(crate) trait Job {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>>;
}

/// A Burn backend that lends its tensors to one of Ogive's, and takes over the results.
trait Extension: burn::backend::Backend {
    /// The inputs, at least one, are float or integer tensors on one device.
    fn launch(job: &impl Job, inputs: Vec<BackendTensor<Self>>) -> Result<Vec<BackendTensor<Self>>>;

    /// One gradient for [`Site::scale`].
    fn scale(gradient: BackendTensor<Self>, upstream: BackendTensor<Self>) -> Result<BackendTensor<Self>>;
}

impl Site {
    /// Runs `job` on [`untracked`] tensors of this site.
    pub fn launch(&self, job: &impl Job, inputs: Vec<DispatchTensor>) -> Result<Vec<DispatchTensor>> {
        with_backend!(self, B => {
            let inputs = inputs.into_iter().map(unwrap::<B>).collect::<Result<_>>()?;
            Ok(B::launch(job, inputs)?.into_iter().map(wrap::<B>).collect())
        })
    }

    /// The backward pass of a total: each gradient times the one element of `upstream`, and exactly 0 if that is 0.
    pub fn scale(
        &self,
        gradients: Vec<DispatchTensor>,
        upstream: &DispatchTensor,
    ) -> Result<Vec<DispatchTensor>> {
        with_backend!(self, B => {
            let scale = |gradient| B::scale(unwrap::<B>(gradient)?, unwrap::<B>(upstream.clone())?).map(wrap::<B>);
            gradients.into_iter().map(scale).collect()
        })
    }
}

fn unwrap<B: burn::backend::Backend>(tensor: DispatchTensor) -> Result<BackendTensor<B>>
where
    DispatchTensor: DispatchKindConversion<B>,
{
    DispatchTensor::try_into_backend(tensor).map_err(|message| Error::new(ErrorKind::Device, message))
}

fn wrap<B: burn::backend::Backend>(tensor: BackendTensor<B>) -> DispatchTensor
where
    DispatchTensor: DispatchKindConversion<B>,
{
    DispatchTensor::from_backend(tensor)
}

/// The primitive of a backend that has one type for float and integer tensors.
fn primitive<B, T>(tensor: BackendTensor<B>) -> T
where
    B: burn::backend::Backend<FloatTensorPrimitive = T, IntTensorPrimitive = T>,
{
    match tensor {
        BackendTensor::Int(tensor) => tensor,
        tensor => tensor.float(),
    }
}

/// The inverse of [`primitive`].
fn tagged<B, T>(tensor: T, dtype: ogive_core::DType) -> BackendTensor<B>
where
    B: burn::backend::Backend<FloatTensorPrimitive = T, IntTensorPrimitive = T>,
{
    if dtype.is_float() { BackendTensor::Float(tensor) } else { BackendTensor::Int(tensor) }
}
