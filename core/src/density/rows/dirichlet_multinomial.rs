//! The Dirichlet-multinomial distribution.
//!
//! Its counts are independent negative binomial variables with the shapes `alpha` and any one chance, given that they sum
//! to `n`. With the chance that makes `n` the mean of that sum, the saddle-point forms leave two deviances for each class.

use super::dirichlet::ALPHA;
use super::multinomial::{peak_share, sums_to_n, term_args};
use crate::density::discrete::beta_binomial::{curvature, ln_no_success, slope_excess};
use crate::op::{Arg, Density, Rule};
use crate::real::{Num, Real, branch};
use crate::special::saddle::{Deviance, ln_ratio};
use crate::special::{Stirling, trigamma_difference};

pub struct Term;

impl Density<7> for Term {
    const NAME: &'static str = "dirichlet_multinomial";
    const ARGS: [Arg; 7] = term_args(ALPHA);

    fn log_density<R: Real>([y, alpha, n, _, total, _, others]: [Num<R>; 7]) -> Num<R> {
        let (z, own, all) = (n.count_sub(y).max(0.0), y + alpha, n + total);
        let gap = z.mul_add(alpha / all, -(y * (others / all)));
        let deviance = |x, size: Num<R>, gap| {
            Deviance::with_gap(x, size * (own / all), gap, || size.ln() + ln_ratio(own, all))
        };
        let of_alpha = deviance(alpha, total, -gap);
        let some = || {
            let widths = widening(y, alpha) - y / n * widening(n, total);
            (peak_share(y, z, n) + widths) - (of_alpha.value + deviance(y, n, gap).value)
        };
        // The mass is then a beta-binomial one, and may be near 1. The other classes' terms are taken back out of it.
        let every = || ln_no_success(n, others, alpha) + others * (n / total).ln_1p();
        let value = branch(y.gt(0.0), || branch(z.gt(0.0), some, every), || alpha * of_alpha.ln_ratio);
        // The slope is that of the beta-binomial mass of this class against the others.
        value.with_partials([alpha], || {
            let second = || [curvature(alpha, others, y, z), -trigamma_difference(total, n)];
            [(of_alpha.ln_ratio + slope_excess(alpha, others, y, z)).with_curvature([alpha, others], second)]
        })
    }

    fn rules<R: Real>([_, _, n, sum, total, ..]: [Num<R>; 7]) -> Vec<Rule<R>> {
        vec![sums_to_n(sum, n), Rule::new(1, "part of a row with a finite sum", total.is_finite())]
    }
}

/// The log of the negative binomial's peak over the Poisson's, at a `count` of at least 1.
fn widening<R: Real>(count: Num<R>, shape: Num<R>) -> Num<R> {
    let remainders = Stirling::remainder_from_one(count + shape) - Stirling::at(shape).remainder;
    ln_ratio(count + shape, shape).mul_add(-0.5, remainders)
}
