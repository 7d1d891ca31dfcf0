use super::Beta;
use super::beta_proportion::{least_shape, slopes};
use super::shared::beta::Shapes;
use crate::density::discrete::shared::Chance;
use crate::op::{Arg, Density, Domain, Glm};
use crate::real::{Num, Real, branch};
use crate::sample::{Continuous, Sample, Sampler};
use crate::special::digamma_difference;
use crate::special::saddle::ln_ratio;

/// The beta distribution whose mean has the logit `eta`, and whose shapes sum to `kappa`.
#[derive(Clone, Copy, Debug)]
pub struct BetaProportionLogit;

impl Density<3> for BetaProportionLogit {
    const NAME: &'static str = "beta_proportion_logit";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::OPEN_UNIT),
        Arg::parameter("eta", Domain::FINITE),
        Arg::parameter("kappa", Domain::POSITIVE),
    ];

    fn log_density<R: Real>(args @ [y, eta, kappa]: [Num<R>; 3]) -> Num<R> {
        let [p, q] = Chance::Logit(eta).shares();
        let (shapes, small, large) = ([y, p * kappa, q * kappa], p.min(q) * kappa, p.max(q) * kappa);
        // To first order in the smaller shape, and in logarithms, since that shape and the share in it may underflow.
        let vanishing_shape = || {
            let [ln_p, ln_q] = Chance::Logit(eta).logs();
            let ln_height = small.mul_add(digamma_difference(y.lit(1.0), large), ln_p + ln_q + kappa.ln());
            ln_height + Beta::propto(shapes, [true, false, false])
        };
        let is_usual = p.min(q).ge(y.min_positive()) & small.ge(least_shape(y));
        branch(is_usual, || Beta::log_density(shapes), vanishing_shape).with_partials(args, || {
            let [d_y, lean, d_kappa] = slopes(y, [p, q], eta, kappa);
            [d_y, (p * kappa * q).mul_add(lean, q - p), d_kappa]
        })
    }

    fn mean<R: Real>([_, eta, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Chance::Logit(eta).shares()[0])
    }

    fn variance<R: Real>([_, eta, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        let [p, q] = Chance::Logit(eta).shares();
        Some(p * q / (1.0 + kappa))
    }

    fn mode<R: Real>([_, eta, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::with_mean(Chance::Logit(eta), kappa).mode())
    }

    fn entropy<R: Real>([_, eta, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::with_mean(Chance::Logit(eta), kappa).entropy())
    }

    fn kl_divergence<R: Real>(
        [_, eta, kappa]: [Num<R>; 3],
        [_, other_eta, other_kappa]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let other_law = Shapes::with_mean(Chance::Logit(other_eta), other_kappa);
        Some(Shapes::with_mean(Chance::Logit(eta), kappa).kl_divergence(other_law))
    }
}

impl Glm<3> for BetaProportionLogit {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 3], mean: Num<R>) -> Option<Num<R>> {
        Some(ln_ratio(mean, 1.0 - mean))
    }
}

impl Sample<3> for BetaProportionLogit {
    type Outcome = Continuous;

    fn sampler() -> &'static Sampler {
        Sampler::continuous::<Self, _>(|[_, eta, kappa], random| {
            let [p, q] = Chance::Logit(eta).shares();
            random.beta(p * kappa, q * kappa)[0]
        })
    }
}
