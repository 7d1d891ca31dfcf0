//! A kernel or one of its derivatives, perhaps for a batch: all that PyTorch's and JAX's transformations make of a call.

mod batch;

use ogive_core::{Array, DType, Dims, Element, Error, ErrorKind, Result, Typed, View, with_element};
use ogive_cpu::Cpu;
use serde::Deserialize;

use crate::error::fail;
use crate::kernel::{Context, Derivative, Kernel, Type, Types};

/// Its inputs are the kernel's arguments, any upstream gradient, and then the tangents of each direction. Its outputs are
/// the value if that is wanted, then the gradients. Both are differentiated along the directions.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub kernel: Kernel,
    /// Whether a value outside its domain is an error, and not NaN.
    checked: bool,
    /// The bits of a float result and of an integer one, where no argument decides its type.
    float_bits: u8,
    integer_bits: u8,
    value: bool,
    /// The arguments to give a gradient for, in rising order. Each has the type and shape of its argument.
    wanted: Vec<usize>,
    /// Whether there is an upstream gradient, which has the value's shape. If not, it is 1.
    upstream: bool,
    /// For each direction, the arguments that have a tangent, in rising order.
    directions: Vec<Vec<usize>>,
    /// How many first axes of every input and output are those of a batch. An input may have length 1 along them.
    batch: usize,
}

impl Call {
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| Error::new(ErrorKind::Argument, error))
    }

    pub fn require_derivative(&self) -> Result<()> {
        self.kernel.require(self.directions.len(), !self.wanted.is_empty())
    }

    /// The types of the outputs. The derivative need not exist, as JAX plans a forward one on its way to a reverse one.
    pub fn plan(&self, inputs: &[Type]) -> Result<Vec<Type>> {
        let (batch, example) = batch::split(inputs, self.batch)?;
        let args = &example[..self.argument_count(inputs.len())?];
        let mut outputs = self.kernel.plan(args, self.types())?;
        if !self.is_plain() {
            outputs.truncate(self.value.into());
        }
        outputs.extend(self.wanted.iter().map(|&index| args[index].clone()));
        Ok(outputs.into_iter().map(|(dtype, shape)| (dtype, [&batch, &shape[..]].concat().into())).collect())
    }

    /// The outputs, in the types that [`plan`](Self::plan) gives.
    pub fn run(&self, cpu: Cpu, inputs: &[View<'_>]) -> Result<Vec<Array>> {
        self.require_derivative()?;
        let types: Vec<_> = inputs.iter().map(|input| (input.dtype(), Dims::from(input.shape()))).collect();
        let (plan, context) =
            (self.plan(&types)?, Context { cpu, checked: self.checked, types: self.types() });
        let outputs = match self.batch {
            0 => self.apply(&self.kernel, &context, inputs)?,
            _ => self.apply_to_batch(&context, inputs, &types, &plan)?,
        };
        outputs
            .into_iter()
            .zip(&plan)
            .map(|(output, (dtype, shape))| converted(output.reshaped(shape), *dtype))
            .collect()
    }

    fn apply(&self, kernel: &Kernel, context: &Context, inputs: &[View<'_>]) -> Result<Vec<Array>> {
        let (args, factors) = inputs.split_at(self.argument_count(inputs.len())?);
        if self.is_plain() {
            return kernel.value(context, args);
        }
        let mut factors = factors.iter().cloned();
        let upstream = if self.upstream { factors.next() } else { None };
        let direction = |moved: &Vec<usize>| {
            (0..args.len()).map(|index| if moved.contains(&index) { factors.next() } else { None }).collect()
        };
        let directions = self.directions.iter().map(direction).collect();
        kernel.derivative(
            context,
            args,
            &Derivative { value: self.value, wanted: &self.wanted, upstream, directions },
        )
    }

    /// Whether it asks for no derivative.
    fn is_plain(&self) -> bool {
        self.wanted.is_empty() && self.directions.is_empty()
    }

    /// The argument that each tangent is for.
    fn moved(&self) -> impl Iterator<Item = usize> + Clone {
        self.directions.iter().flatten().copied()
    }

    fn argument_count(&self, inputs: usize) -> Result<usize> {
        let needed = self.moved().chain(self.wanted.iter().copied()).max().map_or(1, |last| last + 1);
        match inputs.checked_sub(usize::from(self.upstream) + self.moved().count()) {
            Some(count) if count >= needed => Ok(count),
            _ => fail!(Argument, "{} needs more than {inputs} inputs", self.kernel.name()),
        }
    }

    fn types(&self) -> Types {
        Types {
            float: if self.float_bits < 64 { DType::F32 } else { DType::F64 },
            integer: if self.integer_bits < 64 { DType::I32 } else { DType::I64 },
        }
    }
}

/// A float array in another float type. Only calls that mix types, or that have no float argument, need this.
fn converted(array: Array, dtype: DType) -> Result<Array> {
    if array.dtype() == dtype {
        return Ok(array);
    }
    let values = array.view().to_f64().into_iter();
    with_element!(dtype, T => Array::from_vec(values.map(<T as Element>::from_f64).collect(), array.shape()))
}
