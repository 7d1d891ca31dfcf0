use super::shared::{Chance, Mean, overdispersed, overdispersed_tails};
use crate::op::{Arg, Cdf, Density, Domain, Quantile};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::underflow::{chained, chained_twice};
use crate::special::{Tails, log1p_exp};

/// [`NegBinomial2Log`](super::NegBinomial2Log), replaced by 0 with a chance whose log odds are `zi`.
#[derive(Clone, Copy, Debug)]
pub struct ZeroInflatedNegBinomial2Log;

impl Density<4> for ZeroInflatedNegBinomial2Log {
    const NAME: &'static str = "zero_inflated_neg_binomial_2_log";
    const ARGS: [Arg; 4] = [
        Arg::data("y", Domain::COUNT),
        Arg::parameter("eta", Domain::BELOW_INFINITY),
        Arg::parameter("phi", Domain::POSITIVE_OR_INFINITE),
        Arg::parameter("zi", Domain::NOT_NAN),
    ];

    fn log_density<R: Real>([y, eta, phi, zi]: [Num<R>; 4]) -> Num<R> {
        let plain = overdispersed::log_mass(y, Mean::Log(eta), phi);
        branch(y.eq(0.0), || ln_inflated(plain, zi), || plain + Chance::Logit(zi).logs()[1])
    }

    fn mean<R: Real>([_, eta, _, zi]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(Chance::Logit(zi).shares()[1] * eta.exp())
    }

    fn variance<R: Real>([_, eta, phi, zi]: [Num<R>; 4]) -> Option<Num<R>> {
        let (mu, [extra, kept]) = (eta.exp(), Chance::Logit(zi).shares());
        Some(kept * mu * mu.mul_add(1.0 / phi + extra, 1.0))
    }
}

impl Cdf<4> for ZeroInflatedNegBinomial2Log {
    fn tails<R: Real>([y, eta, phi, zi]: [Num<R>; 4]) -> Tails<R> {
        let (plain, chance) = (overdispersed_tails::at(y, Mean::Log(eta), phi), Chance::Logit(zi));
        let [extra, kept] = chance.shares();
        let ln_upper = plain.ln_upper + chance.logs()[1];
        let upper = kept * plain.upper;
        let by_root = || chained_twice((0.5 * ln_upper).exp(), ln_upper);
        let upper = upper.with_gradient_of(|| branch(kept.ge(y.min_positive()), || upper, by_root));
        let lower = kept.mul_add(plain.lower, extra).min(1.0).with_gradient_of(|| -upper);
        Tails::new([lower, upper], [ln_inflated(plain.ln_lower, zi), ln_upper])
    }

    /// Above 0, the extra zeros only scale the tails, and the rounding of that factor would blur their ratio.
    fn reduce_interval<R: Real>(
        ends: [Num<R>; 2],
        [y, eta, phi, zi]: [Num<R>; 4],
    ) -> ([Num<R>; 2], [Num<R>; 4], Num<R>) {
        let (has_zero, ln_kept) = (ends[0].lt(0.0), Chance::Logit(zi).logs()[1]);
        (ends, [y, eta, phi, select(has_zero, zi, -zi.max_finite())], select(has_zero, 0.0, ln_kept))
    }
}

impl Quantile<4> for ZeroInflatedNegBinomial2Log {}

impl Sample<4> for ZeroInflatedNegBinomial2Log {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, eta, phi, zi], random| {
            let mean = random.gamma_with_mean_one(phi).times_exp(eta).value();
            let is_extra = random.happens(Chance::Logit(zi).shares());
            random.poisson(select(is_extra, 0.0, mean))
        })
    }
}

/// `ln(p + (1 - p) e^ln)` with `p = expit(zi)`: the log probability of an event that includes 0, from that without the
/// extra zeros.
fn ln_inflated<R: Real>(ln: Num<R>, zi: Num<R>) -> Num<R> {
    let chance = Chance::Logit(zi);
    let missing = -chance.shares()[1] * ln.exp_m1();
    // The log odds that a 0 is an extra one.
    let odds = select(zi.is_finite(), zi - ln, zi);
    let unlikely = || zi.max(ln) + log1p_exp(-odds.abs()) + chance.logs()[1];
    branch(missing.lt(0.5), || (-missing).ln_1p(), unlikely).with_gradient_of(|| {
        let [extra, plain] = Chance::Logit(odds).shares();
        chained(plain, ln, || (-0.5 * odds).exp()) + (extra * missing).detach() * zi
    })
}
