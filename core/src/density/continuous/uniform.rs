use super::shared::location_scale::Y;
use super::shared::{kept, unless};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Rule};
use crate::real::{Num, Real, branch, select};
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
        let half_width = 0.5 * beta - 0.5 * alpha;
        branch(
            p.le(0.5),
            || (2.0 * p).mul_add(half_width, alpha),
            || (2.0 * (p - 1.0)).mul_add(half_width, beta),
        )
    }
}

/// A factor that brings the width into range.
fn unit<R: Real>(alpha: Num<R>, beta: Num<R>) -> Num<R> {
    select((beta - alpha).is_finite(), 1.0, 0.5)
}
