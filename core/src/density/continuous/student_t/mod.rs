mod parts;
mod quantile;
mod tail;

use super::Normal;
use super::shared::location_scale::{MU, SIGMA, Y};
use super::shared::{finite, kept};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::saddle::{HALF_LN_TAU, ln_ratio};
use crate::special::underflow::with_gradient_of_ln;
use crate::special::{Tails, trigamma_excess_difference};
use parts::{Deviation, Height};
use tail::SmallerTail;

/// `ln(pi) / 2`
const HALF_LN_PI: f64 = 0.572_364_942_924_700_1;

/// Student's t distribution with `nu` degrees of freedom, location `mu` and scale `sigma`.
///
/// With an infinite `nu` it is the normal distribution.
#[derive(Clone, Copy, Debug)]
pub struct StudentT;

impl Density<4> for StudentT {
    const NAME: &'static str = "student_t";
    const ARGS: [Arg; 4] = [Y, Arg::parameter("nu", Domain::POSITIVE_OR_INFINITE), MU, SIGMA];

    fn log_density<R: Real>(args @ [y, nu, mu, sigma]: [Num<R>; 4]) -> Num<R> {
        let (gap, inverse, height) = (y - mu, 1.0 / sigma, Height::new(nu));
        let z = gap * inverse;
        let total = z.mul_add(z, nu);
        let usual = || {
            let q = 1.0 / total;
            let (slope, rest) = (z * q, nu * q);
            let share = z * slope;
            let [ln_rest, excess] = (-share).ln_1p_parts(rest);
            [
                nu.mul_add(0.5, 0.5).mul_add(ln_rest, height.ln - HALF_LN_TAU - sigma.ln()),
                (-1.0 - nu) * inverse * slope,
                excess.mul_add(0.5, share.mul_add(0.5 / nu, height.slope)),
                z.mul_add(z, -1.0) * rest * inverse,
                share,
                rest,
            ]
        };
        let extreme = || {
            let Deviation { far, share, rest, ln_near, excess, decay, .. } = Deviation::new(gap, nu, sigma);
            // The density is this factor over `sigma` or the gap, times moderate ones.
            let factor = nu.min(1.0).sqrt() * select(far, nu.sqrt(), 1.0);
            let value = ln_ratio(factor, select(far, gap.abs(), sigma)) + (height.regular - HALF_LN_TAU);
            let d_y = select(far, (nu + 1.0) * share / gap, (z + finite(z) / nu) * rest / sigma);
            let weighted = select(far, nu * share, z * z * rest);
            [
                value - 0.5 * ln_near - decay,
                -d_y,
                excess.mul_add(0.5, share.mul_add(0.5 / nu, height.slope)),
                (weighted - rest) / sigma,
                share,
                rest,
            ]
        };
        // Within this limit, no product in the usual form leaves the range of the type.
        let limit = y.by_precision(1e150, 1e18);
        let moderate = nu.ge(1.0) & sigma.ge(1.0 / limit) & sigma.le(limit);
        let [value, d_y, d_nu, d_sigma, share, rest] = branch(moderate & total.le(limit), usual, extreme);
        let d_y = d_y.with_curvature([gap, nu, sigma], || {
            let (each, rest_over_sigma) = (d_y / (nu + 1.0), rest / sigma);
            [
                each * d_y - (rest_over_sigma + rest_over_sigma / nu) * rest_over_sigma,
                each * (share - rest / nu),
                -2.0 * d_y * rest_over_sigma,
            ]
        });
        value.with_partials(args, || [d_y, d_nu, -d_y, d_sigma])
    }

    fn propto<R: Real>(args @ [y, nu, mu, sigma]: [Num<R>; 4], [_, in_nu, _, in_sigma]: [bool; 4]) -> Num<R> {
        if in_nu {
            return Self::log_density(args) + kept([(true, y.lit(HALF_LN_PI)), (!in_sigma, sigma.ln())]);
        }
        let Deviation { ln_total, decay, .. } = Deviation::new(y - mu, nu, sigma);
        let value = kept([(true, ln_total.mul_add(-0.5, -decay)), (in_sigma, -sigma.ln())]);
        value.with_gradient_of(|| {
            Self::log_density(args) + kept([(true, -Height::new(nu).ln), (!in_sigma, sigma.ln())])
        })
    }

    fn mean<R: Real>([_, nu, mu, _]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(select(nu.gt(1.0), mu, f64::NAN))
    }

    fn variance<R: Real>([_, nu, _, sigma]: [Num<R>; 4]) -> Option<Num<R>> {
        let unbounded = select(nu.gt(1.0), f64::INFINITY, f64::NAN);
        Some(select(nu.gt(2.0), sigma * sigma * (1.0 + 2.0 / (nu - 2.0)), unbounded))
    }

    fn mode<R: Real>([_, _, mu, _]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(mu)
    }

    /// The normal entropy, and what the heavier tails add to it.
    fn entropy<R: Real>([y, nu, mu, sigma]: [Num<R>; 4]) -> Option<Num<R>> {
        let height = Height::new(nu);
        let excess = ((nu + 1.0).mul_add(height.slope, 0.5 / nu) - height.ln)
            .with_partials([nu], || [0.25 * (nu + 1.0) * trigamma_excess_difference(0.5 * nu, nu.lit(0.5))]);
        Some(Normal::entropy([y, mu, sigma])? + select(nu.is_finite(), excess, 0.0))
    }
}

impl Cdf<4> for StudentT {
    fn tails<R: Real>(args @ [y, nu, mu, sigma]: [Num<R>; 4]) -> Tails<R> {
        Tails::branch(nu.is_finite(), || tails(args), || Normal::tails([y, mu, sigma]))
    }

    /// For a small `nu`, the peak is so sharp that an integral must treat it as a kink.
    fn kink<R: Real>([_, _, mu, _]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(mu)
    }

    /// That peak may be narrower than the spacing of numbers at `mu`, so an interval that holds it is moved to 0.
    fn reduce_interval<R: Real>(
        ends: [Num<R>; 2],
        [y, nu, mu, sigma]: [Num<R>; 4],
    ) -> ([Num<R>; 2], [Num<R>; 4], Num<R>) {
        let holds_peak = ends[0].le(mu) & ends[1].ge(mu);
        let shift = select(holds_peak, mu.detach(), 0.0);
        (ends.map(|end| end - shift), [y, nu, mu - shift, sigma], y.lit(-0.0))
    }
}

impl InverseCdf<4> for StudentT {
    fn inverse_cdf<R: Real>([p, nu, mu, sigma]: [Num<R>; 4]) -> Num<R> {
        let upper = p.gt(0.5);
        let solved = || {
            let gap = quantile::distance(select(upper, 1.0 - p, p), nu, sigma);
            mu + select(upper, gap, -gap)
        };
        branch(nu.is_finite(), solved, || Normal::inverse_cdf([p, mu, sigma]))
    }

    fn at_level([y, nu, mu, sigma]: [X; 4], level: Level) -> X {
        mu + level.symmetric::<Self, _>([y, nu, y.lit(0.0), sigma])
    }

    fn draw([_, nu, mu, sigma]: [X; 4], random: &mut Random<'_>) -> X {
        let spread = random.gamma_with_mean_one(0.5 * nu).sqrt().inverse().times(sigma).value();
        spread.mul_add(random.normal(), mu)
    }
}

/// For a finite `nu`. By symmetry, both follow from the tail beyond `|y - mu|`.
fn tails<R: Real>([y, nu, mu, sigma]: [Num<R>; 4]) -> Tails<R> {
    let gap = y - mu;
    let deviation = Deviation::new(gap, nu, sigma);
    let SmallerTail { value, ln, rate } = SmallerTail::new(deviation, nu);
    let elasticity = rate * deviation.root_share;
    let hazard =
        select(deviation.far, elasticity / gap.abs(), rate * deviation.rest.sqrt() / nu.sqrt() / sigma);
    let ln = ln.with_partials([ln, gap.abs(), sigma], || [y.lit(1.0), -hazard, elasticity / sigma]);
    Tails::from_lower(with_gradient_of_ln(value, ln), ln).swapped_where(!gap.lt(0.0))
}
