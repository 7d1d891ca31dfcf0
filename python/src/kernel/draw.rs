//! Draws from a family. The last argument is the seed: one integer of 64 bits, or two of 32.

use ogive_core::catalogue::find_sampler;
use ogive_core::sample::{Key, Options, Sampler};
use ogive_core::{Array, DType, Result, Typed, View};
use serde::Deserialize;

use super::{Context, Derivative, Evaluate, Type, Types, given};
use crate::error::fail;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    name: String,
    /// The axes that come before those of one draw.
    shape: Vec<usize>,
    /// The last axes of one draw, where no parameter gives them.
    #[serde(default)]
    event: Vec<usize>,
}

impl Draw {
    fn sampler(&self) -> Result<&'static Sampler> {
        let Some(sampler) = find_sampler(&self.name) else {
            fail!(Unsupported, "{} has no draws", self.name)
        };
        Ok(sampler)
    }

    /// The parameters, which are all but the seed, and the options for them.
    fn prepare<T: Typed + Clone>(&self, args: &[T], types: Types) -> Result<(Vec<Option<T>>, Options)> {
        let parameters = given(&args[..args.len().saturating_sub(1)]);
        let mut options = Options::default().count_type(types.integer).shape(&self.event);
        if !parameters.iter().flatten().any(|parameter| parameter.dtype().is_float()) {
            options = options.float_type(types.float);
        }
        let one = self.sampler()?.plan(&parameters, &options)?.shape;
        Ok((parameters, options.shape(&[&self.shape, &one[..]].concat())))
    }
}

fn key(seed: Option<&View<'_>>) -> Result<Key> {
    let Some(seed) = seed else { fail!(Argument, "the seed is missing") };
    let at = |index| seed.layout().position(index);
    Ok(Key::new(match (seed.dtype(), seed.layout().len()) {
        (DType::I64, 1) => seed.storage::<i64>()[at(0)].cast_unsigned(),
        (DType::U32, 2) => [0, 1]
            .map(|word| u64::from(seed.storage::<u32>()[at(word)]))
            .into_iter()
            .fold(0, |high, low| high << 32 | low),
        (dtype, len) => {
            fail!(Argument, "the seed has {len} of type {dtype}, but must have one i64 or two u32")
        }
    }))
}

impl Evaluate for Draw {
    fn name(&self) -> &str {
        "a draw"
    }

    fn plan(&self, args: &[Type], types: Types) -> Result<Vec<Type>> {
        let (parameters, options) = self.prepare(args, types)?;
        let plan = self.sampler()?.plan(&parameters, &options)?;
        Ok(vec![(plan.dtype, plan.shape)])
    }

    fn value(&self, context: &Context, args: &[View<'_>]) -> Result<Vec<Array>> {
        self.derivative(
            context,
            args,
            &Derivative { value: true, wanted: &[], upstream: None, directions: vec![] },
        )
    }

    fn differentiable(&self, count: usize) -> Result<Vec<usize>> {
        Ok((0..if self.sampler()?.is_discrete() { 0 } else { count.saturating_sub(1) }).collect())
    }

    fn derivative(&self, context: &Context, args: &[View<'_>], of: &Derivative<'_>) -> Result<Vec<Array>> {
        let (parameters, options) = self.prepare(args, context.types)?;
        let options = options.wanted(of.wanted.iter().copied().collect());
        let options = if of.value { options } else { options.skip_value() };
        let options = if context.checked { options.checked() } else { options };
        let (key, upstream) = (key(args.last())?, of.upstream.as_ref());
        let outputs = self.sampler()?.run(&context.cpu, key, &parameters, upstream, &options)?;
        Ok(outputs.value.into_iter().chain(outputs.gradients.into_iter().flatten()).collect())
    }
}
