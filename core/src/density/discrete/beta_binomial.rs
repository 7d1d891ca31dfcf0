use super::shared::{one_trial, peak, trials};
use crate::density::continuous::shared::beta::Shapes;
use crate::op::{Arg, Cdf, Density, Domain, Quantile, Rule};
use crate::real::{Num, Real, branch, repeat_while, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::saddle::{Deviance, ln_ratio};
use crate::special::underflow::vanishing_exp;
use crate::special::{
    Stirling, Tails, digamma_excess_difference, remainder_difference, trigamma_difference,
    trigamma_excess_difference,
};

/// The tails are NaN for more trials than this, whose sum would hold a GPU for too long.
const MAX_TRIALS: u32 = 50_000;

/// The successes in `n` trials that share one chance, drawn from the beta distribution with `alpha` and `beta`.
#[derive(Clone, Copy, Debug)]
pub struct BetaBinomial;

impl Density<4> for BetaBinomial {
    const NAME: &'static str = "beta_binomial";
    const ARGS: [Arg; 4] = [
        Arg::data("y", Domain::COUNT),
        Arg::data("n", Domain::COUNT),
        Arg::parameter("alpha", Domain::POSITIVE),
        Arg::parameter("beta", Domain::POSITIVE),
    ];
    const CAUSE_OF_NAN: &'static str = "where a cdf or a quantile has an n above 50,000";

    /// For any chance, the mass is its likelihood times its prior over its posterior. At the posterior mean the
    /// saddle-point forms of the three leave four deviances, all with the same gap.
    fn log_density<R: Real>([y, n, a, b]: [Num<R>; 4]) -> Num<R> {
        let (z, m) = (n.count_sub(y), a + b);
        let (total, after_a, after_b) = (n + m, y + a, z + b);
        let inverse = 1.0 / total;
        let gap = z.mul_add(a * inverse, -(y * (b * inverse)));
        let deviance = |x, size: Num<R>, after: Num<R>, gap| {
            Deviance::with_gap(x, size * (after * inverse), gap, || size.ln() + ln_ratio(after, total))
        };
        let (of_a, of_b) = (deviance(a, m, after_a, -gap), deviance(b, m, after_b, gap));

        let mixed = || {
            let counts = deviance(y, n, after_a, gap).value + deviance(z, n, after_b, -gap).value;
            let [at_m, at_a, at_b] = [m, a, b].map(|x| Stirling::at(x).remainder);
            let [at_total, at_after_a, at_after_b] =
                [total, after_a, after_b].map(Stirling::remainder_from_one);
            let remainders = (at_m - at_a - at_b) - (at_total - at_after_a - at_after_b);
            let (first, second) = (a / m * (total / after_a), b / after_b);
            let apart = || ln_ratio(a, m) + ln_ratio(total, after_a) + ln_ratio(b, after_b);
            let in_range = (a / m).min(second).min(first * second).ge(y.min_positive());
            let ln_variance_ratio = branch(in_range, || (first * second).ln(), apart);
            ln_variance_ratio.mul_add(0.5, peak::binomial(y, z, n) + remainders)
                - (counts + of_a.value + of_b.value)
        };
        let all_same = || ln_no_success(n, select(y.eq(0.0), a, b), select(y.eq(0.0), b, a));
        branch(y.min(z).gt(0.0), mixed, all_same).with_partials([a, b], || {
            let (d_a, d_b) =
                (of_a.ln_ratio + slope_excess(a, b, y, z), of_b.ln_ratio + slope_excess(b, a, z, y));
            let mixed = || -trigamma_difference(m, n);
            [
                d_a.with_curvature([a, b], || [curvature(a, b, y, z), mixed()]),
                d_b.with_curvature([a, b], || [mixed(), curvature(b, a, z, y)]),
            ]
        })
    }

    fn propto<R: Real>(args @ [y, n, _, _]: [Num<R>; 4], _: [bool; 4]) -> Num<R> {
        let z = n.count_sub(y);
        let ln_choose = || peak::binomial(y, z, n) + y * (z / y).ln_1p() + z * (y / z).ln_1p();
        Self::log_density(args) - branch(y.min(z).gt(0.0), ln_choose, || y.lit(0.0))
    }

    fn rules<R: Real>([y, n, _, _]: [Num<R>; 4]) -> Vec<Rule<R>> {
        trials::rules(y, n)
    }

    fn mean<R: Real>([_, n, a, b]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(n * Shapes::new(a, b).mean())
    }

    fn variance<R: Real>([_, n, a, b]: [Num<R>; 4]) -> Option<Num<R>> {
        let Shapes { total, trial, .. } = Shapes::new(a, b);
        Some(n * one_trial::variance(trial) * (1.0 + (n - 1.0) / (total + 1.0)))
    }

    fn mode<R: Real>([_, n, a, b]: [Num<R>; 4]) -> Option<Num<R>> {
        let chance = Shapes::new(a, b).mode();
        Some(trials::mode(n, select(chance.is_nan(), 1.0, chance)))
    }
}

impl Cdf<4> for BetaBinomial {
    /// There is no closed form, so this adds up all the masses.
    fn tails<R: Real>(args @ [y, n, _, _]: [Num<R>; 4]) -> Tails<R> {
        let both = || [ln_total_mass(args, y.lit(0.0), y), ln_total_mass(args, y + 1.0, n)];
        let [lower, upper] = branch(n.le(f64::from(MAX_TRIALS)), both, || [y.lit(f64::NAN); 2]);
        let ln = lower.min(upper);
        Tails::from_lower(vanishing_exp(ln), ln).swapped_where(upper.lt(lower))
    }

    fn support<R: Real>([_, n, _, _]: [Num<R>; 4]) -> [Num<R>; 2] {
        [n.lit(0.0), n]
    }

    fn mass_ratio<R: Real>([y, n, alpha, beta]: [Num<R>; 4]) -> Option<Num<R>> {
        Some((n - y) / (y + 1.0) * ((y + alpha) / ((n - y - 1.0) + beta)))
    }
}

impl Quantile<4> for BetaBinomial {}

impl Sample<4> for BetaBinomial {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, n, a, b], random| {
            let shares = random.beta(a, b);
            random.binomial(n, shares)
        })
    }
}

/// The log probability of the counts from `first` to `last`.
fn ln_total_mass<R: Real>([_, n, a, b]: [Num<R>; 4], first: Num<R>, last: Num<R>) -> Num<R> {
    // The sum is in units of `e^shift`. Each change of unit rounds it, so small rises leave the unit as it is.
    let add = |[k, shift, sum, error]: [Num<R>; 4]| {
        let ln = BetaBinomial::log_density([k, n, a, b]);
        let raised = select(ln.gt(shift + 1.0), ln.frozen(), shift);
        let factor = (shift - raised).exp();
        let [sum, lost] = (sum * factor).exact_sum((ln - raised).exp());
        [k + 1.0, raised, sum, error.mul_add(factor, lost)]
    };
    let start = [first, n.lit(-n.max_finite()), n.lit(0.0), n.lit(0.0)];
    let [_, shift, sum, error] = repeat_while(MAX_TRIALS, start, |[k, ..]| k.le(last), add);
    shift + (sum + error).ln()
}

/// The log mass at 0, `ln(B(a, b + n) / B(a, b))`. It can be so near 0 that only differences taken exactly keep its
/// digits.
pub(crate) fn ln_no_success<R: Real>(n: Num<R>, a: Num<R>, b: Num<R>) -> Num<R> {
    // The first failure is taken apart where that lifts `b` to 1.
    let shift = b.lt(1.0) & n.gt(0.0);
    let ln_first = || branch((a / b).is_finite(), || -(a / b).ln_1p(), || ln_ratio(b, a));
    let first = branch(shift, ln_first, || n.lit(0.0));
    let (n, b) = (select(shift, n - 1.0, n), select(shift, b + 1.0, b));
    let (less, more, m) = (n.min(a), n.max(a), a + b);
    let powers = scaled_ln_1p(n, a, b + n) + scaled_ln_1p(a, n, m);
    let remainders = remainder_difference(b, less) - remainder_difference(b + more, less);
    let rest = (scaled_ln_1p(b - 0.5, more / (n + m) * less, b) - powers) + remainders;
    first + select(n.eq(0.0), 0.0, rest)
}

/// `scale ln(1 + top / bottom)`, even where the ratio underflows.
fn scaled_ln_1p<R: Real>(scale: Num<R>, top: Num<R>, bottom: Num<R>) -> Num<R> {
    let ratio = top / bottom;
    branch(ratio.ge(ratio.min_positive()), || scale * ratio.ln_1p(), || scale / bottom * top)
}

/// What the slope in `a` has beyond a logarithm: `e(a + y) - e(a) + e(a + b) - e(a + b + y + z)`, where
/// `e(x) = digamma(x) - ln(x)`. The smaller of `y` and `b` is the step, so that little cancels.
pub(crate) fn slope_excess<R: Real>(a: Num<R>, b: Num<R>, y: Num<R>, z: Num<R>) -> Num<R> {
    digamma_excess_difference(a, y.min(b)) - digamma_excess_difference(a + y.max(b), y.min(b) + z)
}

/// The second derivative in `a`. It is the same sum of `trigamma(x) - 1 / x`, and that of `1 / x` in a closed form.
pub(crate) fn curvature<R: Real>(a: Num<R>, b: Num<R>, y: Num<R>, z: Num<R>) -> Num<R> {
    let (less, more) = (y.min(b), y.max(b));
    let both = a + more + less;
    let inverses = z / (both + z) / both - less / (a + less) * (more / (a + more)) * (1.0 / a + 1.0 / both);
    inverses + (trigamma_excess_difference(a, less) - trigamma_excess_difference(a + more, less + z))
}
