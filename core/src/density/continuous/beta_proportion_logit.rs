use super::Beta;
use super::beta_proportion::least_shape;
use crate::density::discrete::shared::Chance;
use crate::op::{Arg, Density, Domain, Glm};
use crate::real::{Num, Real, branch};
use crate::special::saddle::{Deviance, ln_ratio};
use crate::special::{Stirling, digamma_difference};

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
        let shapes_reach = |least: f64| small.ge(least) & p.min(q).ge(y.min_positive());
        let value = branch(shapes_reach(least_shape(y)), || Beta::log_density(shapes), vanishing_shape);
        // The derivatives of the usual slopes overflow long before a shape underflows.
        let usual = || value.with_partials(args, || partials(args));
        value.with_gradient_of(|| branch(shapes_reach(y.epsilon()), usual, vanishing_shape))
    }

    fn mean<R: Real>([_, eta, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Chance::Logit(eta).shares()[0])
    }

    fn variance<R: Real>([_, eta, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        let [p, q] = Chance::Logit(eta).shares();
        Some(p * q / (1.0 + kappa))
    }
}

impl Glm<3> for BetaProportionLogit {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 3], mean: Num<R>) -> Option<Num<R>> {
        Some(ln_ratio(mean, 1.0 - mean))
    }
}

/// The slopes in `y`, `eta` and `kappa`. The chain rule through the shapes would cancel where `kappa` is large, so
/// each digamma's logarithm and pole are taken out and gathered.
fn partials<R: Real>([y, eta, kappa]: [Num<R>; 3]) -> [Num<R>; 3] {
    let ([p, q], z) = (Chance::Logit(eta).shares(), 1.0 - y);
    let (a, b, gap) = (p * kappa, q * kappa, y.mul_add(q, -(z * p)));
    let [at_a, at_b, at_kappa] = [a, b, kappa].map(|x| Stirling::at(x).regular_slope);
    let divergence =
        Deviance::with_gap(p, y, gap, || y.ln()).value + Deviance::with_gap(q, z, -gap, || z.ln()).value;
    [
        (a - 1.0) / y - (b - 1.0) / z,
        (a * q).mul_add((ln_ratio(y, z) - eta) + (at_b - at_a), q - p),
        (1.0 / kappa + (at_kappa - p.mul_add(at_a, q * at_b))) - divergence,
    ]
}
