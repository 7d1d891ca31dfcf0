use super::shared::location_scale::Y;
use super::shared::{kept, unless};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level, Rule};
use crate::real::{Num, Real, branch, select};
use crate::sample::X;
use crate::special::Tails;
use crate::special::saddle::ln_ratio;

/// The uniform distribution on `[alpha, beta]`. Outside it the density is 0.
#[derive(Clone, Copy, Debug)]
pub struct Uniform;

impl Density<3> for Uniform {
    const NAME: &'static str = "uniform";
    const ARGS: [Arg; 3] =
        [Y, Arg::parameter("alpha", Domain::FINITE), Arg::parameter("beta", Domain::FINITE)];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        Self::propto(args, [true; 3])
    }

    fn propto<R: Real>([y, alpha, beta]: [Num<R>; 3], [_, in_alpha, in_beta]: [bool; 3]) -> Num<R> {
        let unit = unit(alpha, beta);
        let height = kept([(in_alpha || in_beta, ln_ratio(unit, beta * unit - alpha * unit))]);
        unless(y.lt(alpha) | y.gt(beta), height)
    }

    fn rules<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Vec<Rule<R>> {
        vec![Rule::new(2, "above alpha", beta.gt(alpha))]
    }

    fn mean<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(0.5 * alpha + 0.5 * beta)
    }

    fn variance<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some((beta - alpha) / 12.0 * (beta - alpha))
    }

    fn entropy<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(0.0 - Self::log_density([alpha, alpha, beta]))
    }

    fn kl_divergence<R: Real>(
        [_, alpha, beta]: [Num<R>; 3],
        [_, other_alpha, other_beta]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let (below, above, width) = (alpha - other_alpha, other_beta - beta, beta - alpha);
        let ratio = (below + above) / width;
        let value = branch(ratio.le(1.0), || ratio.ln_1p(), || ln_ratio(other_beta - other_alpha, width));
        Some(select(below.min(above).ge(0.0), value, f64::INFINITY))
    }
}

impl Cdf<3> for Uniform {
    fn tails<R: Real>(args: [Num<R>; 3]) -> Tails<R> {
        let [y, alpha, beta] = args.map(|x| x * unit(args[1], args[2]));
        let (width, above) = (beta - alpha, (y - alpha).gt(beta - y));
        let nearer = select(above, beta - y, y - alpha);
        Tails::from_lower(nearer / width, ln_ratio(nearer, width)).swapped_where(above)
    }

    fn support<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> [Num<R>; 2] {
        [alpha, beta]
    }
}

impl InverseCdf<3> for Uniform {
    fn inverse_cdf<R: Real>([p, alpha, beta]: [Num<R>; 3]) -> Num<R> {
        quantile([p, 1.0 - p], alpha, beta)
    }

    fn at_level([_, alpha, beta]: [X; 3], level: Level) -> X {
        quantile([level.tails.lower, level.tails.upper], alpha, beta)
    }
}

/// From the nearer end.
fn quantile<R: Real>([lower, upper]: [Num<R>; 2], alpha: Num<R>, beta: Num<R>) -> Num<R> {
    let half_width = 0.5 * beta - 0.5 * alpha;
    branch(
        lower.le(0.5),
        || (2.0 * lower).mul_add(half_width, alpha),
        || (-2.0 * upper).mul_add(half_width, beta),
    )
}

/// A factor that brings the width into range.
fn unit<R: Real>(alpha: Num<R>, beta: Num<R>) -> Num<R> {
    select((beta - alpha).is_finite(), 1.0, 0.5)
}
