use super::Beta;
use super::shared::kept;
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf};
use crate::real::{Num, Real, branch};
use crate::special::saddle::ln_ratio;
use crate::special::underflow::with_gradient_of_ln;
use crate::special::{BetaLaw, Tails, lgamma};

/// The beta distribution with mean `mu`, whose shapes sum to `kappa`.
#[derive(Clone, Copy, Debug)]
pub struct BetaProportion;

impl Density<3> for BetaProportion {
    const NAME: &'static str = "beta_proportion";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::UNIT),
        Arg::parameter("mu", Domain::OPEN_UNIT),
        Arg::parameter("kappa", Domain::POSITIVE),
    ];

    fn log_density<R: Real>(args @ [y, mu, kappa]: [Num<R>; 3]) -> Num<R> {
        let [_, a, b] = shapes(args);
        // As a shape tends to 0, `1 / B(a, b)` tends to `a b / (a + b)`, which may underflow.
        let vanishing_shape = || {
            let ln_height = mu.ln() + (-mu).ln_1p() + kappa.ln();
            ln_height + Beta::propto([y, a, b], [true, false, false])
        };
        branch(a.min(b).ge(least_shape(y)), || Beta::log_density([y, a, b]), vanishing_shape)
    }

    fn propto<R: Real>(args @ [_, _, kappa]: [Num<R>; 3], [_, in_mu, in_kappa]: [bool; 3]) -> Num<R> {
        if in_mu || in_kappa {
            return kept([(true, Self::log_density(args)), (!in_kappa, -lgamma(kappa))]);
        }
        Beta::propto(shapes(args), [true, false, false])
    }
}

impl Cdf<3> for BetaProportion {
    fn tails<R: Real>([y, mu, kappa]: [Num<R>; 3]) -> Tails<R> {
        let by_shapes = || {
            // The upper tail is in proportion to a mean so small that its shape may underflow.
            let least_mean = (least_shape(y) / kappa).detach();
            let tails = BetaLaw::with_mean(mu.max(least_mean), kappa).tails(y);
            let scaled_down = || {
                let ln_upper = tails.ln_upper + ln_ratio(mu, least_mean);
                let upper = with_gradient_of_ln(tails.upper * (mu / least_mean), ln_upper);
                Tails::from_lower(upper, ln_upper).swapped()
            };
            Tails::branch(mu.ge(least_mean), || tails, scaled_down)
        };
        // To first order in `kappa`, which leaves all but that share of the mass at 0 and 1.
        let two_points = || {
            let ([_, a, b], logit) = (shapes([y, mu, kappa]), ln_ratio(y, 1.0 - y));
            let lower = (mu * b).mul_add(logit, 1.0 - mu);
            let logs = [a.mul_add(logit, (-mu).ln_1p()), b.mul_add(-logit, mu.ln())];
            Tails::new([lower, mu.with_gradient_of(|| -lower)], logs)
        };
        Tails::branch(kappa.ge(least_shape(y) / y.epsilon()), by_shapes, two_points)
    }
}

impl InverseCdf<3> for BetaProportion {
    fn inverse_cdf<R: Real>([p, mu, kappa]: [Num<R>; 3]) -> Num<R> {
        BetaLaw::with_mean(mu, kappa).quantile(p)
    }
}

/// The arguments of the beta distribution: `[y, mu kappa, (1 - mu) kappa]`.
fn shapes<R: Real>([y, mu, kappa]: [Num<R>; 3]) -> [Num<R>; 3] {
    [y, mu * kappa, (1.0 - mu) * kappa]
}

/// Below this, a shape or what is in proportion to it may underflow.
pub(super) fn least_shape<R: Real>(like: Num<R>) -> f64 {
    like.min_positive() / like.epsilon()
}
