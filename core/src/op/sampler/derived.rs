//! Draws that follow from a family's quantiles, or from another family's draws.

use super::elementwise::{Draw, inside};
use super::{Body, Sampler};
use crate::DType;
use crate::op::cdf::support::at;
use crate::op::formula::first;
use crate::op::{Cdf, Density, Level, Quantile};
use crate::real::select;
use crate::sample::{Continuous, Count, Random, Sample, X};
use crate::special::Tails;

impl Sampler {
    /// Draws the quantiles of uniform numbers. With this, a family of your own that has no
    /// [`InverseCdf`](crate::op::InverseCdf) can implement [`Sample`].
    ///
    /// A count is computed as a float, so from 2^24 in f32 and 2^53 in f64 not every one can come up.
    pub fn by_inversion<D: Quantile<N>, const N: usize>() -> &'static Self {
        struct Key;
        let draw = |args: [X; N], random: &mut Random<'_>| {
            let uniform = random.uniform();
            let tails = Tails::from_lower(uniform.tail(), uniform.tail().ln());
            let value = D::quantile(args, Level::of_tails(tails.swapped_where(!uniform.is_lower())));
            if D::ARGS[0].is_discrete() {
                return Draw::Count(Count::small(value));
            }
            Draw::Real { value, support: D::support(args), ln_density: None }
        };
        Self::once::<(D, [(); N], Key)>(|| Self::elementwise::<D, N>(Some(D::CAUSE_OF_NAN), draw))
    }

    /// Gives, in place of each draw that `D` makes from the same key, the log density at it. The gradients follow the draw.
    ///
    /// For a [transformed](crate::combinator::Transformed) family it comes from the base family's draw. So it is right
    /// where the draw itself has rounded to an end of the support.
    pub fn log_density_of_draws<D, const N: usize>() -> &'static Self
    where
        D: Density<N> + Sample<N, Outcome = Continuous>,
    {
        struct Key;
        let draw = |args: [X; N], random: &mut Random<'_>| {
            let [_, value] = with_density::<D, N>(args, random);
            let support = [f64::NEG_INFINITY, f64::INFINITY].map(|end| value.lit(end));
            Draw::Real { value, support, ln_density: None }
        };
        Self::once::<(D, [(); N], Key)>(|| Self::elementwise::<D, N>(None, draw))
    }

    /// Of the family `T`, whose arguments start with those of `D`. `map` gives a draw's image and the log Jacobian.
    pub(in crate::op) fn image<D, T: Cdf<K>, const N: usize, const K: usize>(
        is_log: bool,
        map: fn(X, [X; K]) -> [X; 2],
    ) -> &'static Self
    where
        D: Density<N> + Sample<N, Outcome = Continuous>,
    {
        let draw = move |args: [X; K], random: &mut Random<'_>| {
            if is_log && let Some(value) = D::draw_log(first(&args), random) {
                return Draw::Real { value, support: T::support(args), ln_density: None };
            }
            let [x, ln_density] = with_density::<D, N>(first(&args), random);
            let [value, ln_jacobian] = map(x, args);
            Draw::Real { value, support: T::support(args), ln_density: Some(ln_density - ln_jacobian) }
        };
        Self::once::<(T, [(); K])>(|| Self::elementwise::<T, K>(Some(T::CAUSE_OF_NAN), draw))
    }
}

/// A draw of `D`, strictly inside its support, and the log density at it.
fn with_density<D, const N: usize>(args: [X; N], random: &mut Random<'_>) -> [X; 2]
where
    D: Density<N> + Sample<N, Outcome = Continuous>,
{
    let draw = if let Body::Elementwise(draws) = &D::sampler().body {
        Some((draws.draw)(&args, random))
    } else {
        None
    };
    let Some(Draw::Real { value, support, ln_density }) = draw else {
        panic!("the sampler of {} does not draw one real number for each element", D::NAME)
    };
    let held = inside(value.detach(), support.map(X::detach), value.by_precision(DType::F64, DType::F32));
    let x = held.with_gradient_of(|| select(value.is_finite(), value, 0.0));
    [x, ln_density.unwrap_or_else(|| D::log_density(at(x, args)))]
}
