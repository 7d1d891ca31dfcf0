//! CubeCL tensors on the GPU backend, which shares their client and their buffers.

use burn::backend::BackendTensor;
use burn_cubecl::{CubeBackend, kernel::untile, tensor::CubeTensor};
use ogive_core::{Array, Layout, Result, Typed, View};
use ogive_cubecl::{Buffer, Gpu};

use super::types::to_burn;
use super::{Extension, Job, from_burn, primitive, tagged};

impl Extension for CubeBackend {
    fn launch(job: &impl Job, inputs: Vec<BackendTensor<Self>>) -> Result<Vec<BackendTensor<Self>>> {
        let tensors: Vec<CubeTensor> = inputs.into_iter().map(primitive).map(untile).collect();
        let views = tensors.iter().map(view).collect::<Result<Vec<_>>>()?;
        let outputs = job.run(&Gpu::new(tensors[0].client.clone()), &views)?;
        Ok(outputs.into_iter().map(|array| tensor(array, &tensors[0])).collect())
    }

    fn scale(gradient: BackendTensor<Self>, upstream: BackendTensor<Self>) -> Result<BackendTensor<Self>> {
        let gradient = gradient.float();
        let scaled = Gpu::new(gradient.client.clone()).scale(&view(&gradient)?, &view(&upstream.float())?)?;
        Ok(tensor(scaled, &gradient))
    }
}

fn view(tensor: &CubeTensor) -> Result<View<'_, Buffer>> {
    let strides: Vec<_> = tensor.meta.strides().iter().map(|&stride| stride as isize).collect();
    View::new(&tensor.handle, from_burn(tensor.dtype)?, Layout::new(tensor.meta.shape(), &strides, 0))
}

fn tensor(array: Array<Buffer>, beside: &CubeTensor) -> BackendTensor<CubeBackend> {
    let (dtype, shape) = (array.dtype(), array.shape().to_vec().into());
    let (client, device, handle) = (beside.client.clone(), beside.device.clone(), array.into_memory().into());
    tagged(CubeTensor::new_contiguous(client, device, shape, handle, to_burn(dtype)), dtype)
}
