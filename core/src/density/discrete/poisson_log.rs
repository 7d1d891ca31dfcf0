use super::shared::{entropy, peak, tails::scaled_down, times};
use crate::op::{Arg, Cdf, Density, Domain, Glm, Quantile};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::divergence;
use crate::special::{GammaLaw, Tails};

/// The Poisson distribution with mean `exp(eta)`.
#[derive(Clone, Copy, Debug)]
pub struct PoissonLog;

impl Density<2> for PoissonLog {
    const NAME: &'static str = "poisson_log";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::COUNT), Arg::parameter("eta", Domain::NOT_NAN)];

    /// The saddle-point form. With `t = eta - ln(y)`, the deviance is `y (e^t - 1 - t)`.
    fn log_density<R: Real>([y, eta]: [Num<R>; 2]) -> Num<R> {
        let saddle = || {
            let t = eta.min(y.max_finite()) - y.ln();
            let exp_m1 = t.exp_m1();
            [y.mul_add(t - exp_m1, peak::poisson(y)), (-y * exp_m1).with_curvature([eta], || [-eta.exp()])]
        };
        let [value, slope] = branch(y.gt(0.0), saddle, || [-eta.exp(); 2]);
        value.with_partials([eta], || [slope])
    }

    fn propto<R: Real>([y, eta]: [Num<R>; 2], _: [bool; 2]) -> Num<R> {
        let mean = eta.exp();
        branch(mean.is_finite(), || times(y, eta) - mean, || -mean)
    }

    fn mean<R: Real>([_, eta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(eta.exp())
    }

    fn variance<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Self::mean(args)
    }

    fn mode<R: Real>([_, eta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(eta.exp().floor())
    }

    fn entropy<R: Real>([_, eta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(entropy::of_count(eta.exp(), None))
    }

    fn kl_divergence<R: Real>([_, eta]: [Num<R>; 2], [_, other_eta]: [Num<R>; 2]) -> Option<Num<R>> {
        let (mean, gap) = (eta.exp(), select(eta.eq(other_eta), 0.0, other_eta - eta));
        let near = || [times(mean, divergence::of_log(gap)), mean * gap.exp_m1()];
        let far = || [other_eta.exp() - times(mean, 1.0 + gap), other_eta.exp() - mean];
        let [value, rise] = branch(gap.lt(1.0), near, far);
        Some(value.with_partials([eta, other_eta], || [-times(mean, gap), rise]))
    }
}

impl Cdf<2> for PoissonLog {
    fn tails<R: Real>([y, eta]: [Num<R>; 2]) -> Tails<R> {
        // Below this, the upper tail is a constant times `e^((y + 1) eta)`, and the mean would soon underflow.
        let floor = y.by_precision(-600.0, -60.0);
        let clamped = eta.max(floor);
        let tails = GammaLaw::new(y + 1.0).tails_by_log(clamped.exp(), clamped);
        Tails::branch(eta.ge(floor), || tails, || scaled_down(tails, (y + 1.0) * (eta - floor))).swapped()
    }

    fn mass_ratio<R: Real>([y, eta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(eta.exp() / (y + 1.0))
    }
}

impl Glm<2> for PoissonLog {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 2], mean: Num<R>) -> Option<Num<R>> {
        Some(mean.ln())
    }
}

impl Quantile<2> for PoissonLog {}

impl Sample<2> for PoissonLog {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, eta], random| random.poisson(eta.exp()))
    }
}
