use super::shared::location_scale::{MU, Y};
use super::shared::{RESCALING, hazard, kept, product_over, scaled_exp, unless};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level, Rule};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::Tails;
use crate::special::divergence;
use crate::special::saddle::{ln_product, ln_ratio};

/// From here up, `e^t - 1` rounds to `e^t`, whose product with a scale can be formed without overflow.
const LARGE_EXPONENT: f64 = 40.0;
const ALPHA: Arg = Arg::parameter("alpha", Domain::POSITIVE);

/// The Pareto distribution above `y_min`, with shape `alpha`. Below that the density is 0.
#[derive(Clone, Copy, Debug)]
pub struct Pareto;

impl Density<3> for Pareto {
    const NAME: &'static str = "pareto";
    const ARGS: [Arg; 3] = [Y, Arg::parameter("y_min", Domain::POSITIVE), ALPHA];

    fn log_density<R: Real>(args @ [y, y_min, alpha]: [Num<R>; 3]) -> Num<R> {
        Self::on_support(args, ln_ratio(alpha, y) - alpha * ln_over_minimum(y, y_min))
    }

    fn propto<R: Real>(args @ [y, y_min, alpha]: [Num<R>; 3], [in_y, in_min, in_alpha]: [bool; 3]) -> Num<R> {
        if in_alpha {
            return Self::log_density(args);
        }
        Self::on_support(args, kept([(in_y, -(alpha + 1.0) * y.ln()), (in_min, alpha * y_min.ln())]))
    }

    fn mean<R: Real>(args: [Num<R>; 3]) -> Option<Num<R>> {
        ParetoType2::mean(as_lomax(args))
    }

    fn variance<R: Real>(args: [Num<R>; 3]) -> Option<Num<R>> {
        ParetoType2::variance(as_lomax(args))
    }

    fn mode<R: Real>([_, y_min, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(y_min)
    }

    fn entropy<R: Real>(args: [Num<R>; 3]) -> Option<Num<R>> {
        ParetoType2::entropy(as_lomax(args))
    }

    fn kl_divergence<R: Real>(
        [_, y_min, alpha]: [Num<R>; 3],
        [_, other_y_min, other_alpha]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let value = other_alpha
            .mul_add(ln_over_minimum(y_min, other_y_min), divergence::of_ratio(other_alpha, alpha));
        Some(select(y_min.ge(other_y_min), value, f64::INFINITY))
    }
}

impl Pareto {
    fn on_support<R: Real>([y, y_min, _]: [Num<R>; 3], value: Num<R>) -> Num<R> {
        unless(y.lt(y_min) | !y.is_finite(), value)
    }
}

impl Cdf<3> for Pareto {
    fn tails<R: Real>([y, y_min, alpha]: [Num<R>; 3]) -> Tails<R> {
        let ln = ln_over_minimum(y, y_min);
        hazard::tails(alpha * ln, || ln_product(alpha, ln))
    }

    fn support<R: Real>([y, y_min, _]: [Num<R>; 3]) -> [Num<R>; 2] {
        [y_min, y.lit(f64::INFINITY)]
    }

    /// The density may be subnormal where its ratio to the probability is not, so the largest ends are scaled down.
    fn reduce_interval<R: Real>(
        ends: [Num<R>; 2],
        [y, y_min, alpha]: [Num<R>; 3],
    ) -> ([Num<R>; 2], [Num<R>; 3], Num<R>) {
        let is_huge = ends[0].gt(y.max_finite() / RESCALING) & y_min.gt(1.0 / RESCALING);
        let down = select(is_huge, 1.0 / RESCALING, 1.0);
        (ends.map(|end| end * down), [y, y_min * down, alpha], y.lit(-0.0))
    }
}

impl InverseCdf<3> for Pareto {
    fn inverse_cdf<R: Real>([p, y_min, alpha]: [Num<R>; 3]) -> Num<R> {
        scaled_exp(y_min, hazard::at_probability(p) / alpha)
    }

    fn at_level([_, y_min, alpha]: [X; 3], level: Level) -> X {
        scaled_exp(y_min, -level.tails.ln_upper / alpha)
    }

    fn draw([_, y_min, alpha]: [X; 3], random: &mut Random<'_>) -> X {
        scaled_exp(y_min, random.exponential() / alpha)
    }
}

/// The Lomax distribution above `mu`, with scale `lambda` and shape `alpha`.
#[derive(Clone, Copy, Debug)]
pub struct ParetoType2;

impl Density<4> for ParetoType2 {
    const NAME: &'static str = "pareto_type_2";
    const ARGS: [Arg; 4] = [Y, MU, Arg::parameter("lambda", Domain::POSITIVE), ALPHA];

    fn log_density<R: Real>([y, mu, lambda, alpha]: [Num<R>; 4]) -> Num<R> {
        let gap = y - mu;
        unless(!gap.is_finite(), ln_ratio(alpha, lambda + gap) - lomax_hazard(gap, lambda, alpha))
    }

    fn propto<R: Real>(
        args @ [y, mu, lambda, alpha]: [Num<R>; 4],
        [_, _, in_lambda, in_alpha]: [bool; 4],
    ) -> Num<R> {
        if in_lambda && in_alpha {
            return Self::log_density(args);
        }
        let exponent = -lomax_hazard(y - mu, lambda, alpha + 1.0);
        unless(!y.is_finite(), kept([(true, exponent), (in_lambda, -lambda.ln()), (in_alpha, alpha.ln())]))
    }

    fn rules<R: Real>([y, mu, _, _]: [Num<R>; 4]) -> Vec<Rule<R>> {
        vec![Rule::new(0, "at least mu", y.ge(mu))]
    }

    fn mean<R: Real>([_, mu, lambda, alpha]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(select(alpha.gt(1.0), mu + lambda / (alpha - 1.0), f64::INFINITY))
    }

    fn variance<R: Real>([_, _, lambda, alpha]: [Num<R>; 4]) -> Option<Num<R>> {
        let gap = lambda / (alpha - 1.0);
        Some(select(alpha.gt(2.0), gap * gap * (1.0 + 2.0 / (alpha - 2.0)), f64::INFINITY))
    }

    fn mode<R: Real>([_, mu, _, _]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(mu)
    }

    fn entropy<R: Real>([_, _, lambda, alpha]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(ln_ratio(lambda, alpha) + (1.0 + 1.0 / alpha))
    }
}

impl Cdf<4> for ParetoType2 {
    fn tails<R: Real>([y, mu, lambda, alpha]: [Num<R>; 4]) -> Tails<R> {
        let ln = ln_1p_ratio(y - mu, lambda);
        let ln_h =
            || branch(ln.lt(y.epsilon()), || alpha.ln() + ln_ratio(y - mu, lambda), || ln_product(alpha, ln));
        hazard::tails(lomax_hazard(y - mu, lambda, alpha), ln_h)
    }

    fn support<R: Real>([y, mu, _, _]: [Num<R>; 4]) -> [Num<R>; 2] {
        [mu, y.lit(f64::INFINITY)]
    }
}

impl InverseCdf<4> for ParetoType2 {
    fn inverse_cdf<R: Real>([p, mu, lambda, alpha]: [Num<R>; 4]) -> Num<R> {
        mu + lomax_gap(hazard::at_probability(p), lambda, alpha)
    }

    fn at_level([_, mu, lambda, alpha]: [X; 4], level: Level) -> X {
        mu + hazard::quantile(level.tails, |h| lomax_gap(h, lambda, alpha), lambda / alpha, 1.0)
    }

    fn draw([_, mu, lambda, alpha]: [X; 4], random: &mut Random<'_>) -> X {
        mu + lomax_gap(random.exponential(), lambda, alpha)
    }
}

/// The arguments of the Lomax distribution that is this Pareto distribution.
fn as_lomax<R: Real>([y, y_min, alpha]: [Num<R>; 3]) -> [Num<R>; 4] {
    [y, y_min, y_min, alpha]
}

/// `lambda (e^(h / alpha) - 1)`: how far above `mu` the cumulative hazard is `h`.
fn lomax_gap<R: Real>(h: Num<R>, lambda: Num<R>, alpha: Num<R>) -> Num<R> {
    let t = h / alpha;
    let rare = || branch(t.lt(1.0), || product_over(lambda, h, alpha), || scaled_exp(lambda, t));
    branch(t.ge(t.min_positive()) & t.lt(LARGE_EXPONENT), || lambda * t.exp_m1(), rare)
}

/// `ln(y / y_min)`, which is not 0 unless they are equal.
fn ln_over_minimum<R: Real>(y: Num<R>, y_min: Num<R>) -> Num<R> {
    ln_1p_ratio(y - y_min, y_min).with_partials([y, y_min], || [1.0 / y, -1.0 / y_min])
}

/// `alpha ln(1 + gap / scale)`. A large `alpha` enters before a ratio underflows.
fn lomax_hazard<R: Real>(gap: Num<R>, scale: Num<R>, alpha: Num<R>) -> Num<R> {
    let (ln, total) = (ln_1p_ratio(gap, scale), scale + gap);
    let value = branch(ln.ge(ln.min_positive()), || alpha * ln, || product_over(alpha, gap, scale));
    let elasticity = || select(ln.lt(ln.epsilon()), value, alpha * (gap / total));
    value.with_partials([gap, scale, alpha], || [alpha / total, -elasticity() / scale, ln])
}

/// `ln(1 + gap / scale)`, even where the ratio overflows.
fn ln_1p_ratio<R: Real>(gap: Num<R>, scale: Num<R>) -> Num<R> {
    let ratio = gap / scale;
    let value = branch(ratio.is_finite(), || ratio.ln_1p(), || gap.ln() - scale.ln());
    value.with_partials([gap, scale], || [1.0 / (scale + gap), -gap / (scale + gap) / scale])
}
