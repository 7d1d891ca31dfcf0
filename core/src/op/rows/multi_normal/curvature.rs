//! The Hessian-vector product, as the change in each step of the gradient. With `s` the term's slope in `|z|^2 / 2`,
//!
//! ```text
//! z = L^-1 (y - mu)    dz = L^-1 (dy - dmu - dL z)
//! g = L'^-1 s z        dg = L'^-1 (ds z + s dz - dL' g)
//! ```

use super::{in_y_and_mu, masked, solve, standardised, sum_of_outer_products};
use crate::density::rows::multi_normal::{FactorSlope, Term};
use crate::map_step::{MULTIPLY, MapStep};
use crate::op::arrays::{self, Cast};
use crate::op::formula::{first, scaled, zero_where};
use crate::op::rows::call::{Call, Input, lifted};
use crate::op::{Function, Op, Outputs};
use crate::real::select;
use crate::{Array, Layout, Memory, Result, Typed, View};

/// The op does not depend on what is above the diagonal of `L`.
static LOWER: MapStep = MapStep::new("lower_triangle", |x| zero_where(x[1].gt(0.0), x[0]));

static LOG_DET_TANGENT: MapStep = MapStep::new("log_det_tangent", |x| {
    let [entry, band, d_entry] = first(x);
    select(band.eq(0.0), d_entry / entry, 0.0)
});

/// `L dz`
static RESIDUAL_TANGENT: MapStep = MapStep::new("residual_tangent", |x| x[0] - x[1] - x[2]);

/// `L' dg`. A masked row may hold anything, and so may its tangents.
static SLOPE_TANGENT: MapStep = MapStep::new("slope_tangent", |x| {
    let [s, ds, z, dz, moved] = first(x);
    scaled(ds, z) + zero_where(s.eq(0.0), s * dz - moved)
});

/// 0 only where both inputs are.
static SIZE: MapStep = MapStep::new("size_of_two", |x| x[0].abs() + x[1].abs());

/// The change in [`FactorSlope`], from the sums of `dg z'` and of `g dz'`.
static FACTOR_TANGENT: MapStep = MapStep::new("factor_tangent", |x| {
    let [in_log_det, d_in_log_det, entry, band, d_entry] = first(&x[6..]);
    let of_entry = scaled(-in_log_det, d_entry / entry);
    FactorSlope::value([x[0], x[1], x[2], d_in_log_det, entry, band])
        + FactorSlope::value([x[3], x[4], x[5], of_entry, entry, band])
});

/// The products, in place of the gradients. The `inputs` of the term lack their first.
pub(super) fn steps<M: Memory>(
    call: &Call<'_, M>,
    inputs: &[Input<'_, M>; 3],
    [factor, bands]: [View<'_, M>; 2],
) -> Result<Outputs<M>> {
    let (lower, zero) = (Cast::new(call.backend, factor.clone(), call.dtype)?, call.number(0.0)?);
    let [z, half_square] = standardised(call, &lower)?;
    let d_factor = call.tangent(2).map(|own| call.step(&LOWER, &[own, bands.clone()], factor.shape()));
    let d_factor = d_factor.transpose()?;
    let moved = |transposed, rows: &Array<M>| match &d_factor {
        Some(matrices) => times(call, matrices, transposed, rows),
        None => call.number(0.0),
    };
    let [dy, d_mu, d_entry] = [0, 1, 2].map(|index| call.tangent(index).unwrap_or(zero.view()));
    let d_residual = call.step(&RESIDUAL_TANGENT, &[dy, d_mu, moved(false, &z)?.view()], z.shape())?;
    let dz = solve(call, &lower, false, d_residual)?;

    let (term, entries) = (Op::density::<Term, _>(), [factor.clone(), bands, d_entry]);
    let each_factor = &factor.shape()[..factor.shape().len() - 2];
    let d_log_det = call.step(&LOG_DET_TANGENT, &entries, &[each_factor, &[1, 1]].concat())?;
    let d_log_det = d_log_det.reshaped(&[each_factor, &[1]].concat());
    let d_half_square = call.step(&MULTIPLY, &[z.view(), dz.view()], half_square.shape())?;
    let inputs = [(Some(half_square.view()), inputs[0].1), inputs[1].clone(), inputs[2].clone()];
    let tangents = [Some(d_half_square.view()), Some(d_log_det.view())];
    let products = call.differentiate(term, &inputs, &tangents, || Ok(()))?.gradients;
    let [ds, d_in_log_det, _, in_weights] = products.try_into().ok().expect("three inputs and the weights");
    let Some(ds) = ds else { return Ok(Outputs::new(None, vec![None, None, None, in_weights])) };

    let mut slopes = call.sum(term, &inputs, || Ok(()))?.gradients;
    let (s, in_log_det) = (slopes[0].take().expect("its product was wanted"), slopes[1].take());
    let g = solve(call, &lower, true, masked(call, [s.view(), z.view(), s.view()], z.shape())?)?;
    let d_g = {
        let moved = moved(true, &g)?;
        call.step(&SLOPE_TANGENT, &[&s, &ds, &z, &dz, &moved].map(Array::view), z.shape())?
    };
    let dg = solve(call, &lower, true, d_g)?;
    let counted = call.step(&SIZE, &[s.view(), ds.view()], s.shape())?;
    let [in_y, in_mu] = in_y_and_mu(call, &counted, &dg)?;

    let in_factor = in_log_det.zip(d_in_log_det).map(|(in_log_det, d_in_log_det)| {
        let sums = [sum_of_outer_products(call, counted, [dg, z])?, sum_of_outer_products(call, s, [g, dz])?];
        let of_log_det = [&in_log_det, &d_in_log_det].map(|slope| lifted(&slope.view()));
        let inputs = sums.iter().flatten().map(Array::view).chain(of_log_det).chain(entries.clone());
        call.step(&FACTOR_TANGENT, &inputs.collect::<Vec<_>>(), factor.shape())
    });
    Ok(Outputs::new(None, vec![in_y, in_mu, in_factor.transpose()?, in_weights]))
}

/// `A v`, or `A' v` if `transposed`, for each of the `rows` with its own of the `matrices`.
fn times<M: Memory>(
    call: &Call<'_, M>,
    matrices: &Array<M>,
    transposed: bool,
    rows: &Array<M>,
) -> Result<Array<M>> {
    // A row is on the left of the product, so its matrix is turned the other way.
    let turned = |layout: &Layout| if transposed { layout.clone() } else { layout.transposed() };
    let (len, terms) = (call.len, &call.plan.terms[..]);
    let product = if matrices.len() == len * len {
        let stacked = rows.view().with(|_| Layout::contiguous(&[call.rows(), len]));
        let shared = matrices.view().with(|_| turned(&Layout::contiguous(&[len, len])));
        arrays::product(call.backend, &stacked, &shared)?
    } else {
        let inputs = [lifted(&rows.view()), matrices.view().with(turned)];
        call.step(&MULTIPLY, &inputs, &[terms, &[1, len]].concat())?
    };
    Ok(product.reshaped(rows.shape()))
}
