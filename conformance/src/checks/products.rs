//! The weights of a `_cdf` are powers, and its totals are products.

use ogive_core::{DType, Memory};

use super::named;
use crate::cases::{Call, Numbers, Random};
use crate::check::{Check, Context, Settings};
use crate::error::Truth;
use crate::{Record, Stop};

const OP: &str = "exponential_cdf";
const SHAPE: [usize; 2] = [3, 4];
const MASKED: usize = 5;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let check = |&dtype: &DType| {
        Check::new(OP, "products", dtype, move |context, record| {
            compare(context, dtype, None, |term| term, record)?;
            compare(context, dtype, Some((&[], [1, 1])), |_| 0, record)?;
            compare(context, dtype, Some((&[0], [1, SHAPE[1]])), |term| term % SHAPE[1], record)
        })
    };
    settings.floats().iter().map(check).collect()
}

/// `sum` holds the axes and the shape that they leave. `owner` gives the element that a term goes into.
fn compare<M: Memory>(
    context: &Context<'_, M>,
    dtype: DType,
    sum: Option<(&[isize], [usize; 2])>,
    owner: fn(usize) -> usize,
    record: &mut Record,
) -> Result<(), Stop> {
    let mut random = Random::new();
    let mut draw = |shape: &[usize]| Numbers::new(dtype, shape, |_| random.even(0.5, 2.0));
    let (mut y, mut weights, beta) = (draw(&SHAPE), draw(&SHAPE), draw(&[]));
    let upstream = draw(&sum.map_or(SHAPE, |(_, shape)| shape));
    (y.values[MASKED], weights.values[MASKED]) = (f64::NAN, 0.0);

    let (rate, terms) = (beta.values[0], (0..y.values.len()).filter(|&term| term != MASKED));
    let cdf = |term: usize| -(-rate * y.values[term]).exp_m1();
    let mut products = vec![1.0; upstream.values.len()];
    terms.clone().for_each(|term| products[owner(term)] *= cdf(term).powf(weights.values[term]));
    let (mut d_y, mut d_beta, mut d_weights) =
        (vec![0.0; y.values.len()], vec![0.0], vec![0.0; y.values.len()]);
    for term in terms {
        let scale = upstream.values[owner(term)] * products[owner(term)];
        let slope = scale * weights.values[term] / (rate * y.values[term]).exp_m1();
        (d_y[term], d_weights[term]) = (slope * rate, scale * cdf(term).ln());
        d_beta[0] += slope * y.values[term];
    }
    // One rounding of the weights moves a product by its logarithm.
    let depth = products.iter().map(|product| -product.ln()).fold(1.0, f64::max);
    let truth = |value: f64| Truth { sensitivity: value.abs() * depth, ..Truth::exact(value) };
    let expectation =
        [products, d_y, d_beta, d_weights].map(|values| Some(values.into_iter().map(truth).collect()));

    let mut call =
        Call::new(named(OP)).with("y", y).with("beta", beta).with("weights", weights).wanting_all();
    (call.upstream, call.options.sum) = (Some(upstream), sum.map(|(axes, _)| axes.to_vec()));
    call.judge(context.backend, &expectation.into(), context.budget, "weighted", record)
}
