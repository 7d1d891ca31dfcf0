//! Dirichlet draws: gamma variables over their sum, by way of logarithms, since all of a row may underflow.

use super::elementwise::{Draw, Elementwise, inside};
use super::{Body, Call, Options, Sampler, one_for_each_row};
use crate::density::rows::dirichlet::{ALPHA, Term, Y};
use crate::map_step::MapStep;
use crate::op::formula::scaled;
use crate::op::{Outputs, Plan};
use crate::sample::X;
use crate::stats::{Kind, Statistic};
use crate::{Array, DType, Memory, Result};

impl Sampler {
    /// Of the Dirichlet distribution. `alpha` and the draws are `[.., K]`.
    pub fn dirichlet() -> &'static Self {
        Self::once::<Term>(|| {
            let ln_gammas = Elementwise::new(
                "ln_gamma",
                [Y, ALPHA],
                |_| Vec::new(),
                |[_, alpha], random| {
                    let support = [f64::NEG_INFINITY, f64::INFINITY].map(|end| alpha.lit(end));
                    Draw::Real { ln_density: None, value: random.gamma(alpha).ln(), support }
                },
            );
            Self { name: "dirichlet", args: vec![ALPHA], body: Body::Dirichlet(ln_gammas) }
        })
    }
}

/// A gamma variable over the largest of its row, from their logarithms.
static RELATIVE: MapStep = MapStep::new("dirichlet_relative", |x| (x[0] - x[1]).exp());
/// The draw, for each type that it may be stored in. The inputs are those of `RELATIVE` and their sum.
static SHARE: MapStep = MapStep::new("dirichlet_rng", |x| stored_share(x, DType::F32));
static SHARE_F16: MapStep = MapStep::new("dirichlet_rng", |x| stored_share(x, DType::F16));
static SHARE_BF16: MapStep = MapStep::new("dirichlet_rng", |x| stored_share(x, DType::BF16));
/// The share times what is left of the upstream gradient without two offsets.
static WEIGHTED: MapStep = MapStep::new("dirichlet_weighted", |x| scaled((x[3] - x[4]) - x[5], share(x)));

fn share(x: &[X]) -> X {
    (x[0] - x[1]).exp() / x[2]
}

fn stored_share(x: &[X], stored: DType) -> X {
    inside(share(x), [0.0, 1.0].map(|end| x[0].lit(end)), stored)
}

pub(super) fn run<M: Memory>(call: &Call<'_, M>, ln_gammas: &Elementwise) -> Result<Outputs<M>> {
    let (backend, dtype, shape) = (call.backend, call.precision(), &call.plan.shape);
    let (rows, plan) = (one_for_each_row(shape), &Plan { dtype, ..call.plan.clone() });
    let options = &Options { checked: call.options.checked, ..Options::default() };
    let logs = ln_gammas.run(&Call { options, plan, upstream: None, float: dtype, ..*call })?;
    let logs = logs.value.expect("it was not skipped");
    let largest = Statistic::new(Kind::Max).axes(&[-1]).keepdims(true).run(backend, &logs.view())?.value;
    let total = RELATIVE.run(backend, &[logs.view(), largest.view()], dtype, &rows)?;
    let row = [logs.view(), largest.view(), total.view()];

    let value = || match call.float {
        DType::F16 => SHARE_F16.run(backend, &row, call.float, shape),
        DType::BF16 => SHARE_BF16.run(backend, &row, call.float, shape),
        _ => SHARE.run(backend, &row, call.float, shape),
    };
    call.outputs(value, |_, _| {
        // The gradient in a logarithm is its share times the upstream gradient less the row's weighted mean of that.
        // The mean is found twice, as its rounding would swamp the gradient of a share near 1.
        let (upstream, zero) = (call.dense_upstream()?, crate::setup::filled(backend, 0.0, dtype, &[])?);
        let weighted = |offsets: [&Array<M>; 2], shape: &[usize]| {
            let inputs = [&row[..], &[upstream.view()], &offsets.map(Array::view)].concat();
            WEIGHTED.run(backend, &inputs, dtype, shape)
        };
        let mean = weighted([&zero, &zero], &rows)?;
        let d_logs = weighted([&mean, &weighted([&mean, &zero], &rows)?], shape)?;
        let options = &Options::default().wanted(call.options.wanted).skip_value();
        let mut outputs = ln_gammas.run(&Call { options, upstream: Some(&d_logs.view()), ..*call })?;
        Ok(outputs.gradients.remove(0).expect("it was wanted"))
    })
}
