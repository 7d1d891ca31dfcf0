//! Draws from a finite mixture: a component for each row, then a draw with that component's parameters.

use std::any::TypeId;

use super::{Body, Call, Options, Sampler};
use crate::map_step::{ADD, MapStep};
use crate::op::combinator::Mixing;
use crate::op::combinator::mixture::{Components, Family, implicit_gradients, in_type, tails, terms};
use crate::op::{Arg, Cdf, Density, Op, Outputs};
use crate::real::select;
use crate::sample::generator::KEY_DIGIT;
use crate::sample::{Continuous, Sample};
use crate::{Array, DType, Dims, Interner, Memory, Result, Typed, error::fail, setup};

/// The digits of another key, so that the choice of a component is independent of its draw.
static OTHER_KEY: MapStep = MapStep::new("mixture_key", |x| {
    let digit = x[0].floor() + 40_503.0;
    select(digit.lt(f64::from(KEY_DIGIT)), digit, digit - f64::from(KEY_DIGIT))
});
/// Summed over a row, the chosen component's parameter. The inputs are that, its position, and the choice or -1.
static CHOSEN: MapStep =
    MapStep::new("mixture_chosen", |x| select(x[2].lt(0.0), f64::NAN, select(x[1].eq(x[2]), x[0], 0.0)));

pub(super) struct Mixed {
    pub component: &'static Sampler,
    family: Family,
    /// The ops that give the draws their gradients.
    tails: Option<[&'static Op; 2]>,
}

impl Mixing {
    /// What draws from the mixture, with no gradients. It takes the logits or weights, then the parameters, and the
    /// draws are `[.., 1]`.
    pub fn sampler<D: Density<N> + Sample<N>, const N: usize>(self) -> &'static Sampler {
        self.sampler_with::<D, N>(None)
    }

    /// The same draws, with the gradients of a quantile: in the logits or weights, and in every component's parameters.
    pub fn pathwise_sampler<D, const N: usize>(self) -> &'static Sampler
    where
        D: Cdf<N> + Sample<N, Outcome = Continuous>,
    {
        self.sampler_with::<D, N>(Some(tails::<D, N>()))
    }

    fn sampler_with<D: Density<N> + Sample<N>, const N: usize>(
        self,
        tails: Option<[&'static Op; 2]>,
    ) -> &'static Sampler {
        static SAMPLERS: Interner<(TypeId, Mixing, bool), Sampler> = Interner::new();
        SAMPLERS.get(&(TypeId::of::<(D, [(); N])>(), self, tails.is_some()), || Sampler {
            name: format!("{}_mixture", D::NAME).leak(),
            args: [&[self.arg()], &D::ARGS[1..]].concat(),
            body: Body::Mixture(Mixed {
                component: D::sampler(),
                family: Family::of::<D, N>(self, None),
                tails,
            }),
        })
    }
}

impl Mixed {
    /// The shape of one draw for each row.
    pub fn shape(&self, specs: &[Arg], args: &[Option<(DType, Dims)>], options: &Options) -> Result<Dims> {
        if self.tails.is_none() && !options.wanted.is_empty() {
            fail!(Argument, "only the draws of `Mixing::pathwise_sampler` have gradients");
        }
        if let [.., 0 | 2..] = options.shape[..] {
            fail!(Shape, "the draws have shape {:?}, but their last axis must have length 1", options.shape);
        }
        Ok(terms(specs, args)?.1)
    }

    pub fn run<M: Memory>(&self, call: &Call<'_, M>) -> Result<Outputs<M>> {
        let (backend, dtype, rows) = (call.backend, call.precision(), &call.plan.shape[..]);
        let parts = Components::new(backend, &self.family, call.args, dtype, rows)?;
        if call.options.checked {
            parts.check(None)?;
        }
        let faults = parts.faults()?;
        let logits = ADD.run(backend, &[parts.ln_shares.view(), faults.view()], dtype, faults.shape())?;
        let key = OTHER_KEY.run(backend, std::slice::from_ref(call.key), DType::F32, call.key.shape())?;
        let options = Options::default().shape(&rows[..rows.len() - 1]).count_type(DType::I32);
        let choices = Sampler::categorical_logit().run_with_digits(
            backend,
            &key.view(),
            &[Some(logits.view())],
            None,
            &options,
        )?;
        let choices = choices.value.expect("not skipped").reshaped(rows);

        let positions = setup::numbers(backend, dtype, (0..parts.len).map(|position| position as f64))?;
        let mut args = Vec::new();
        for parameter in parts.parameters() {
            // A count that all components share stays exact.
            let is_shared =
                !parameter.dtype().is_float() && parameter.shape().last().is_none_or(|&len| len == 1);
            let inputs = [parameter.clone(), positions.view(), choices.view()];
            args.push((
                parameter,
                (!is_shared).then(|| CHOSEN.run(backend, &inputs, dtype, rows)).transpose()?,
            ));
        }
        let args: Vec<_> =
            args.iter().map(|(own, chosen)| Some(chosen.as_ref().map_or(own.clone(), Array::view))).collect();
        let options = Options {
            shape: rows.into(),
            wanted: Default::default(),
            skip_value: false,
            float_type: Some(call.float),
            ..call.options.clone()
        };
        let draws = self
            .component
            .run_with_digits(backend, call.key, &args, None, &options)?
            .value
            .expect("not skipped");

        let mut gradients = Vec::new();
        if let (Some(tails), false) = (self.tails, call.options.wanted.is_empty()) {
            let (y, upstream) = (parts.cast(Arg::real("y"), &draws.view())?, call.dense_upstream()?);
            let wanted = call.options.wanted.iter().map(|index| index + 1).collect();
            gradients = implicit_gradients(&parts, tails, &y.view(), &upstream.view(), wanted)?.1;
        }
        call.outputs(
            || Ok(draws),
            |index, shape| {
                in_type(backend, gradients[index + 1].take().expect("it is wanted"), call.float, shape)
            },
        )
    }
}
