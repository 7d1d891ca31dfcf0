use super::shared::{gamma, scaled_exp};
use crate::op::{Arg, Density, Domain, Glm};
use crate::real::{Num, Real, branch};
use crate::sample::{Continuous, Sample, Sampler};
use crate::special::divergence::{self, gamma_entropy};
use crate::special::saddle::{ln_product, ln_ratio};

/// The gamma distribution with mean `mu = exp(eta)` and variance `mu^2 / shape`.
#[derive(Clone, Copy, Debug)]
pub struct GammaLog;

impl Density<3> for GammaLog {
    const NAME: &'static str = "gamma_log";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::POSITIVE),
        Arg::parameter("eta", Domain::FINITE),
        Arg::parameter("shape", Domain::POSITIVE),
    ];

    fn log_density<R: Real>(args @ [y, eta, shape]: [Num<R>; 3]) -> Num<R> {
        let relative = scaled_exp(y, -eta);
        let x = branch(relative.is_positive_normal(), || shape * relative, || scaled_exp(shape * y, -eta));
        let ln_height = |_| ln_ratio(gamma::height(shape), y);
        let [value, _] = gamma::log_density([y, shape, x], || ln_product(shape, y) - eta, ln_height);
        value.with_partials(args, || {
            let d_shape = gamma::shape_slope(shape, relative, || y.ln() - eta);
            [(shape - 1.0) / y - scaled_exp(shape, -eta), x - shape, d_shape]
        })
    }

    fn mean<R: Real>([_, eta, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(eta.exp())
    }

    fn variance<R: Real>([_, eta, shape]: [Num<R>; 3]) -> Option<Num<R>> {
        let mu = eta.exp();
        Some(mu * (mu / shape))
    }

    fn mode<R: Real>([_, eta, shape]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(scaled_exp((1.0 - 1.0 / shape).max(0.0), eta))
    }

    fn entropy<R: Real>([_, eta, shape]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(shape.ln().mul_add(-0.5, eta) + gamma_entropy(shape))
    }

    fn kl_divergence<R: Real>(
        [_, eta, shape]: [Num<R>; 3],
        [_, other_eta, other_shape]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        Some(
            other_shape
                .mul_add(divergence::of_log(eta - other_eta), divergence::of_shapes(shape, other_shape)),
        )
    }
}

impl Glm<3> for GammaLog {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 3], mean: Num<R>) -> Option<Num<R>> {
        Some(mean.ln())
    }

    fn scale<R: Real>([_, _, shape]: [Num<R>; 3]) -> Num<R> {
        1.0 / shape
    }
}

impl Sample<3> for GammaLog {
    type Outcome = Continuous;

    fn sampler() -> &'static Sampler {
        Sampler::continuous::<Self, _>(|[_, eta, shape], random| {
            random.gamma_with_mean_one(shape).times_exp(eta).value()
        })
    }
}
