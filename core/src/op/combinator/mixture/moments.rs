//! The mean of a mixture, and its variance: the mean of the components' variances and squared distances from it.

use super::components::{Components, Gradients};
use crate::map_step::{MapStep, X};
use crate::op::formula::scaled;
use crate::op::{ArgSet, Op};
use crate::real::select;
use crate::{Array, Memory, Result, Typed, View};

static WEIGHTED: MapStep = MapStep::new("mixture_moment", |x| scaled(x[0], x[1]));
/// From a component's variance and mean, and the mixture's mean.
static SPREAD: MapStep = MapStep::new("mixture_spread", |x| {
    select(
        x[0].eq(f64::INFINITY) | x[2].abs().eq(f64::INFINITY),
        f64::INFINITY,
        (x[1] - x[2]).mul_add(x[1] - x[2], x[0]),
    )
});
/// Summed, what the rounding of the mixture's mean has left out. The inputs are the share and both means.
static RESIDUAL: MapStep = MapStep::new("mixture_residual", |x| scaled(x[0], x[1] - x[2]));
/// The upstream gradient of a component's mean in the variance, from the result's, those inputs and that sum.
static PULL: MapStep = MapStep::new("mixture_pull", |x| scaled(x[0] * x[1], 2.0 * ((x[2] - x[3]) - x[4])));
/// For [`Components::weight_gradient`], from the share, the log scale, a term and their weighted mean.
static SLOPES: MapStep<[X; 2]> = MapStep::new("mixture_moment_slopes", |x| {
    let excess = select(x[0].eq(0.0) & !x[2].is_finite(), 0.0, x[2] - x[3]);
    [x[0] * excess, x[1].exp() * excess]
});

pub(super) fn run<M: Memory>(
    parts: &Components<'_, M>,
    mean: &Op,
    variance: Option<&Op>,
    upstream: &View<'_, M>,
    wanted: ArgSet,
) -> Result<(Array<M>, Gradients<M>)> {
    let (&Components { backend, dtype, .. }, shares) = (parts, parts.shares.view());
    let weighted =
        |x: View<'_, M>, shape: &[usize]| WEIGHTED.run(backend, &[shares.clone(), x], dtype, shape);
    let (means, mut gradients) = (parts.each(mean, None)?, Vec::new());
    let centre = weighted(means.view(), &parts.rows)?;
    // The components' means and variances have one shape.
    let by_share = || weighted(upstream.broadcast_to(&parts.rows), means.shape());
    parts.add_gradients(&mut gradients, (variance.unwrap_or(mean), None), wanted, by_share)?;
    let (terms, value) = match variance {
        None => (means, centre),
        Some(variance) => {
            parts.add_gradients(&mut gradients, (mean, None), wanted, || {
                let inputs = [upstream.clone(), shares.clone(), means.view(), centre.view()];
                let residual = RESIDUAL.run(backend, &inputs[1..], dtype, &parts.rows)?;
                PULL.run(backend, &[&inputs[..], &[residual.view()]].concat(), dtype, means.shape())
            })?;
            let variances = parts.each(variance, None)?;
            let terms = SPREAD.run(
                backend,
                &[variances.view(), means.view(), centre.view()],
                dtype,
                &parts.terms(),
            )?;
            let value = weighted(terms.view(), &parts.rows)?;
            (terms, value)
        }
    };
    if wanted.contains(1) {
        let inputs = [shares.clone(), parts.ln_scales.view(), terms.view(), value.view()];
        gradients[1] =
            Some(parts.weight_gradient(upstream, &SLOPES.run_all(backend, &inputs, dtype, &parts.terms())?)?);
    }
    Ok((value, gradients))
}
