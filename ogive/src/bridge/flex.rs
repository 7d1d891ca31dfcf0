//! Flex tensors on the CPU backend. Inputs are borrowed, and outputs become tensors without a copy.

use burn::backend::{BackendTensor, Flex, TensorMetadata, ops::FloatTensorOps};
use burn::tensor::TensorData;
use burn_flex::FlexTensor;
use ogive_core::{Array, Layout, Result, Typed, View};
use ogive_cpu::Cpu;

use super::{Extension, Job, from_burn, host_buffer, primitive, tagged, types::to_burn};

impl Extension for Flex {
    fn launch(job: &impl Job, inputs: Vec<BackendTensor<Self>>) -> Result<Vec<BackendTensor<Self>>> {
        let tensors: Vec<FlexTensor> = inputs.into_iter().map(primitive).collect();
        let views = tensors.iter().map(view).collect::<Result<Vec<_>>>()?;
        Ok(job.run(&Cpu::new(), &views)?.into_iter().map(tensor).collect())
    }

    fn scale(gradient: BackendTensor<Self>, upstream: BackendTensor<Self>) -> Result<BackendTensor<Self>> {
        let gradient = gradient.float();
        Ok(BackendTensor::Float(match view(&upstream.float())?.get(0) {
            1.0 => gradient,
            0.0 => Self::float_zeros(gradient.shape(), &gradient.device(), gradient.dtype().into()),
            factor => Self::float_mul_scalar(gradient, factor.into()),
        }))
    }
}

fn view(tensor: &FlexTensor) -> Result<View<'_>> {
    let layout = tensor.layout();
    let layout = Layout::new(layout.shape(), layout.strides(), layout.start_offset());
    View::new(tensor.bytes(), from_burn(tensor.dtype())?, layout)
}

fn tensor(array: Array) -> BackendTensor<Flex> {
    let (dtype, shape) = (array.dtype(), array.shape().to_vec());
    tagged(
        FlexTensor::from_data(TensorData::from_bytes(host_buffer::bytes(array), shape, to_burn(dtype))),
        dtype,
    )
}
