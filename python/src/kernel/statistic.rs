//! A statistic of `x`, with weights as a second argument if there are any.

use ogive_core::stats::{self, Kind};
use ogive_core::{Array, Result, Typed, View};
use serde::Deserialize;

use super::{Context, Derivative, Evaluate, Kernel, Type, Types, from_the_end, require_reverse_mode};
use crate::error::fail;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Statistic {
    name: String,
    axes: Vec<isize>,
    keepdims: bool,
    ddof: isize,
    descending: bool,
    k: Option<isize>,
    q: Option<f64>,
    qs: Option<Vec<f64>>,
    method: Option<String>,
    ties: Option<String>,
    skip_nan: bool,
}

impl Statistic {
    fn kind(&self) -> Result<Kind> {
        let Some(kind) = Kind::find(&self.name) else { fail!(Unsupported, "Ogive has no {}", self.name) };
        Ok(kind)
    }

    fn with_types(&self, types: Types) -> Result<stats::Statistic> {
        let count = |name, value: isize| match usize::try_from(value) {
            Ok(count) => Ok(count),
            Err(_) => fail!(Argument, "{}: {name} is {value}, but must be at least 0", self.name),
        };
        let statistic = stats::Statistic::new(self.kind()?)
            .axes(&self.axes)
            .keepdims(self.keepdims)
            .ddof(count("ddof", self.ddof)?)
            .descending(self.descending)
            .method(self.method.as_deref().map_or(Ok(Default::default()), str::parse)?)
            .ties(self.ties.as_deref().map_or(Ok(Default::default()), str::parse)?)
            .skip_nan(self.skip_nan)
            .index_type(types.integer)
            .float_type(types.float);
        Ok(match (self.k, self.q, &self.qs) {
            (Some(k), ..) => statistic.k(count("k", k)?).with_indices(true),
            (_, Some(q), _) => statistic.q(q),
            (.., Some(qs)) => statistic.qs(qs),
            _ => statistic,
        })
    }
}

impl Evaluate for Statistic {
    fn name(&self) -> &str {
        &self.name
    }

    fn plan(&self, args: &[Type], types: Types) -> Result<Vec<Type>> {
        let plan = match args {
            [x, weights] => self.with_types(types)?.plan_weighted(x, weights)?,
            _ => self.with_types(types)?.plan(&args[0])?,
        };
        Ok([plan.dtype].into_iter().chain(plan.indices).map(|dtype| (dtype, plan.shape.clone())).collect())
    }

    fn value(&self, Context { cpu, types, .. }: &Context, args: &[View<'_>]) -> Result<Vec<Array>> {
        let statistic = self.with_types(*types)?;
        if let [x, weights] = args {
            return Ok(vec![statistic.run_weighted(cpu, x, weights)?]);
        }
        let outputs = statistic.run(cpu, &args[0])?;
        Ok([outputs.value].into_iter().chain(outputs.indices).collect())
    }

    fn differentiable(&self, count: usize) -> Result<Vec<usize>> {
        // Ranks are flat almost everywhere. Adjusted p-values are not, so asking for their gradient must fail.
        let kind = self.kind()?;
        Ok((0..if kind.has_gradient() || kind == Kind::FalseDiscoveryControl { count } else { 0 }).collect())
    }

    fn require(&self, directions: usize, of_gradients: bool) -> Result<()> {
        if (directions > 0 || of_gradients) && !self.kind()?.has_gradient() {
            fail!(Unsupported, "{} has no derivatives", self.name);
        }
        require_reverse_mode(&self.name, directions)
    }

    fn derivative(&self, context: &Context, args: &[View<'_>], of: &Derivative<'_>) -> Result<Vec<Array>> {
        let (cpu, statistic) = (&context.cpu, self.with_types(context.types)?);
        let (Some(upstream), false) = (&of.upstream, of.value) else {
            fail!(Argument, "the gradient of a statistic comes alone, from an upstream gradient");
        };
        let gradients = match args {
            [x, weights] => statistic.backward_weighted(cpu, x, weights, upstream)?.into(),
            _ => vec![statistic.backward(cpu, &args[0], upstream)?],
        };
        let wanted = gradients.into_iter().enumerate().filter(|(index, _)| of.wanted.contains(index));
        Ok(wanted.map(|(_, gradient)| gradient).collect())
    }

    fn batched(&self, args: &[Type], _: usize) -> Result<Option<(Kernel, Vec<usize>)>> {
        let rank = args[0].shape().len();
        // The axis of several quantiles would come before the batch's.
        if self.qs.is_some() || rank == 0 {
            return Ok(None);
        }
        let axes = if self.axes.is_empty() && self.kind()?.keeps_axis() { &[-1] } else { &self.axes[..] };
        Ok(Some((
            Kernel::Statistic(Self { axes: from_the_end(axes, rank)?, ..self.clone() }),
            vec![rank; args.len()],
        )))
    }
}
