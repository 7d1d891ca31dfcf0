use super::Beta;
use super::shared::beta::Shapes;
use super::shared::{kept, power_slope};
use crate::density::discrete::shared::Chance;
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch};
use crate::sample::{Random, X};
use crate::special::saddle::{Deviance, ln_ratio};
use crate::special::underflow::with_gradient_of_ln;
use crate::special::{BetaLaw, Stirling, Tails, lgamma};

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
        let value = branch(a.min(b).ge(least_shape(y)), || Beta::log_density([y, a, b]), vanishing_shape);
        value.with_curvature(args, || {
            let [d_y, lean, d_kappa] = slopes(y, [mu, 1.0 - mu], ln_ratio(mu, 1.0 - mu), kappa);
            [d_y, kappa.mul_add(lean, 1.0 / mu - 1.0 / (1.0 - mu)), d_kappa]
        })
    }

    fn propto<R: Real>(args @ [_, _, kappa]: [Num<R>; 3], [_, in_mu, in_kappa]: [bool; 3]) -> Num<R> {
        if in_mu || in_kappa {
            return kept([(true, Self::log_density(args)), (!in_kappa, -lgamma(kappa))]);
        }
        Beta::propto(shapes(args), [true, false, false])
    }

    fn mean<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn variance<R: Real>([_, mu, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::with_mean(Chance::Plain(mu), kappa).variance())
    }

    fn mode<R: Real>([_, mu, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::with_mean(Chance::Plain(mu), kappa).mode())
    }

    fn entropy<R: Real>([_, mu, kappa]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::with_mean(Chance::Plain(mu), kappa).entropy())
    }

    fn kl_divergence<R: Real>(
        [_, mu, kappa]: [Num<R>; 3],
        [_, other_mu, other_kappa]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let other_law = Shapes::with_mean(Chance::Plain(other_mu), other_kappa);
        Some(Shapes::with_mean(Chance::Plain(mu), kappa).kl_divergence(other_law))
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
        BetaLaw::with_mean(mu, kappa).quantile(p, 1.0 - p)
    }

    fn at_level(args @ [_, mu, kappa]: [X; 3], level: Level) -> X {
        level.solve::<Self, _>(args, || {
            BetaLaw::with_mean(mu, kappa).quantile(level.tails.lower, level.tails.upper)
        })
    }

    fn draw(args: [X; 3], random: &mut Random<'_>) -> X {
        Beta::draw(shapes(args), random)
    }
}

/// The arguments of the beta distribution: `[y, mu kappa, (1 - mu) kappa]`.
fn shapes<R: Real>([y, mu, kappa]: [Num<R>; 3]) -> [Num<R>; 3] {
    [y, mu * kappa, (1.0 - mu) * kappa]
}

/// For the mean `p = 1 - q`, the slope in `y`, that in `p` less `1 / p - 1 / q` and over `kappa`, and that in `kappa`.
///
/// The chain rule through the shapes would cancel where `kappa` is large, and overflow where a shape is small, so each
/// digamma's logarithm and pole are taken out and gathered.
pub(super) fn slopes<R: Real>(y: Num<R>, [p, q]: [Num<R>; 2], logit: Num<R>, kappa: Num<R>) -> [Num<R>; 3] {
    let z = 1.0 - y;
    let (a, b, gap) = (p * kappa, q * kappa, y.mul_add(q, -(z * p)));
    let floored = |x: Num<R>| x.max(y.min_positive());
    let [at_a, at_b, at_kappa] = [floored(a), floored(b), kappa].map(|x| Stirling::at(x).regular_slope);
    let divergence = Deviance::with_gap(floored(p), y, gap, || y.ln()).value
        + Deviance::with_gap(floored(q), z, -gap, || z.ln()).value;
    [
        power_slope(a, y) - power_slope(b, z),
        (ln_ratio(y, z) - logit) + (at_b - at_a),
        (1.0 / kappa + (at_kappa - p.mul_add(at_a, q * at_b))) - divergence,
    ]
}

/// Below this, a shape or what is in proportion to it may underflow.
pub(super) fn least_shape<R: Real>(like: Num<R>) -> f64 {
    like.min_positive() / like.epsilon()
}
