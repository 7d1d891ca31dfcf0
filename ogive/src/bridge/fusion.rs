//! Tensors under Burn's kernel fusion, which any crate in a build may turn on.
//!
//! Burn cannot fuse across a foreign kernel in any case. So the operations queued before it are launched, which
//! does not wait for the device, and the job runs at once. Its errors then reach the caller, as without fusion.

use burn::backend::{BackendTensor, TensorMetadata};
use burn_fusion::custom::{OperationIr, OperationOutput, StreamId};
use burn_fusion::{Fusion, FusionBackend, NoOp, get_client};
use burn_ir::InitOperationIr;
use ogive_core::Result;

use super::{Extension, Job, primitive};

impl<B: FusionBackend + Extension> Extension for Fusion<B> {
    fn launch(job: &impl Job, inputs: Vec<BackendTensor<Self>>) -> Result<Vec<BackendTensor<Self>>> {
        let outputs = B::launch(job, inputs.into_iter().map(resolve).collect())?;
        Ok(outputs.into_iter().map(register).collect())
    }

    fn scale(gradient: BackendTensor<Self>, upstream: BackendTensor<Self>) -> Result<BackendTensor<Self>> {
        B::scale(resolve(gradient), resolve(upstream)).map(register)
    }
}

fn resolve<B: FusionBackend>(tensor: BackendTensor<Fusion<B>>) -> BackendTensor<B> {
    let tensor = primitive(tensor);
    let client = tensor.client.clone();
    if tensor.dtype.is_float() {
        BackendTensor::Float(client.resolve_tensor_float::<B>(tensor))
    } else {
        BackendTensor::Int(client.resolve_tensor_int::<B>(tensor))
    }
}

fn register<B: FusionBackend>(tensor: BackendTensor<B>) -> BackendTensor<Fusion<B>> {
    let (client, shape, dtype) = (get_client::<B>(&tensor.device()), tensor.shape(), tensor.dtype());
    let fused = |handle| {
        let init = InitOperationIr::create(shape, dtype, || client.register_tensor_handle(handle));
        client.register(StreamId::current(), OperationIr::Init(init), NoOp::<B>::new()).output()
    };
    match tensor {
        BackendTensor::Int(tensor) => BackendTensor::Int(fused(B::int_tensor_handle(tensor))),
        tensor => BackendTensor::Float(fused(B::float_tensor_handle(tensor.float()))),
    }
}
