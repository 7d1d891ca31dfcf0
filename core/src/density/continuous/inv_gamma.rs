use super::gamma::{Gamma, halves};
use super::shared::{at_an_end, finite, gamma, kept, unless};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::divergence::{self, digamma_excess, gamma_entropy};
use crate::special::saddle::{ln_product, ln_ratio};
use crate::special::underflow::with_gradient_of_ln;
use crate::special::{GammaLaw, Tails, lgamma};

const Y: Arg = Arg::data("y", Domain::NON_NEGATIVE_OR_INFINITE);
const NU: Arg = Arg::parameter("nu", Domain::POSITIVE);

/// The inverse gamma distribution with shape `alpha` and scale `beta`.
#[derive(Clone, Copy, Debug)]
pub struct InvGamma;

impl Density<3> for InvGamma {
    const NAME: &'static str = "inv_gamma";
    const ARGS: [Arg; 3] =
        [Y, Arg::parameter("alpha", Domain::POSITIVE), Arg::parameter("beta", Domain::POSITIVE)];

    fn log_density<R: Real>([y, alpha, beta]: [Num<R>; 3]) -> Num<R> {
        let (x, ln_x) = (beta / y, || ln_ratio(beta, y));
        log_density([y, alpha, x], ln_x, || y.lit(0.0).with_partials([beta], || [alpha / beta - 1.0 / y]))
    }

    fn propto<R: Real>(args @ [y, alpha, beta]: [Num<R>; 3], [in_y, in_alpha, in_beta]: [bool; 3]) -> Num<R> {
        if in_alpha && (in_y || in_beta) {
            return Self::log_density(args);
        }
        let terms = [
            (in_alpha, -lgamma(alpha)),
            (in_alpha || in_beta, alpha * beta.ln()),
            (in_y || in_alpha, -(alpha + 1.0) * y.ln()),
            (in_y || in_beta, -beta / y),
        ];
        unless(at_an_end(y), kept(terms))
    }

    fn mean<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(select(alpha.gt(1.0), beta / (alpha - 1.0), f64::INFINITY))
    }

    fn variance<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        let mean = beta / (alpha - 1.0);
        Some(select(alpha.gt(2.0), mean / (alpha - 2.0) * mean, f64::INFINITY))
    }

    fn mode<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(beta / (alpha + 1.0))
    }

    fn entropy<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(ln_ratio(beta, alpha) + standard_entropy(alpha))
    }

    fn kl_divergence<R: Real>(args: [Num<R>; 3], other: [Num<R>; 3]) -> Option<Num<R>> {
        Gamma::kl_divergence(args, other)
    }
}

impl Cdf<3> for InvGamma {
    fn tails<R: Real>([y, alpha, beta]: [Num<R>; 3]) -> Tails<R> {
        let x = (beta / y).with_partials([y, beta], || [finite(-beta / y / y), finite(1.0 / y)]);
        let law = GammaLaw::new(alpha).with_residual(|| {
            let [product, error] = x.exact_product(y);
            (beta - product - error) / y
        });
        gamma::tails(law, x, || ln_ratio(beta, y)).swapped()
    }
}

impl InverseCdf<3> for InvGamma {
    fn inverse_cdf<R: Real>([p, alpha, beta]: [Num<R>; 3]) -> Num<R> {
        plain_quantile([p, 1.0 - p], alpha, beta)
    }

    fn at_level(args @ [_, alpha, beta]: [X; 3], level: Level) -> X {
        level.solve::<Self, _>(args, || plain_quantile([level.tails.lower, level.tails.upper], alpha, beta))
    }

    fn draw([_, alpha, beta]: [X; 3], random: &mut Random<'_>) -> X {
        random.gamma(alpha).inverse().times(beta).value()
    }
}

/// The inverse chi-square distribution with `nu` degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct InvChiSquare;

impl Density<2> for InvChiSquare {
    const NAME: &'static str = "inv_chi_square";
    const ARGS: [Arg; 2] = [Y, NU];

    fn log_density<R: Real>(args: [Num<R>; 2]) -> Num<R> {
        InvGamma::log_density(halves(args))
    }

    fn propto<R: Real>(args: [Num<R>; 2], [in_y, in_nu]: [bool; 2]) -> Num<R> {
        InvGamma::propto(halves(args), [in_y, in_nu, false])
    }

    fn mean<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        InvGamma::mean(halves(args))
    }

    fn variance<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        InvGamma::variance(halves(args))
    }

    fn mode<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        InvGamma::mode(halves(args))
    }

    fn entropy<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        InvGamma::entropy(halves(args))
    }

    fn kl_divergence<R: Real>(args: [Num<R>; 2], other: [Num<R>; 2]) -> Option<Num<R>> {
        InvGamma::kl_divergence(halves(args), halves(other))
    }
}

impl Cdf<2> for InvChiSquare {
    fn tails<R: Real>(args: [Num<R>; 2]) -> Tails<R> {
        InvGamma::tails(halves(args))
    }
}

impl InverseCdf<2> for InvChiSquare {
    fn inverse_cdf<R: Real>(args: [Num<R>; 2]) -> Num<R> {
        InvGamma::inverse_cdf(halves(args))
    }

    fn at_level(args: [X; 2], level: Level) -> X {
        InvGamma::at_level(halves(args), level)
    }

    fn draw(args: [X; 2], random: &mut Random<'_>) -> X {
        InvGamma::draw(halves(args), random)
    }
}

/// The inverse gamma distribution with shape `nu / 2` and scale `nu s^2 / 2`.
#[derive(Clone, Copy, Debug)]
pub struct ScaledInvChiSquare;

impl Density<3> for ScaledInvChiSquare {
    const NAME: &'static str = "scaled_inv_chi_square";
    const ARGS: [Arg; 3] = [Y, NU, Arg::parameter("s", Domain::POSITIVE)];

    fn log_density<R: Real>(args @ [y, nu, s]: [Num<R>; 3]) -> Num<R> {
        let (alpha, x) = (0.5 * nu, scaled(args));
        let through_x = || y.lit(0.0).with_partials([nu, s], || [(alpha - x) / nu, 2.0 * (alpha - x) / s]);
        let value = log_density([y, alpha, x], || ln_scaled(args), through_x);
        if !y.wants_curvature() {
            return value;
        }
        // In this form, the terms of the slope in `nu` do not cancel when they are differentiated.
        let d_alpha = gamma::shape_slope(alpha, s / y * s, || 2.0 * s.ln() - y.ln());
        let partials = || [(x - alpha - 1.0) / y, 0.5 * d_alpha, 2.0 * (alpha - x) / s];
        unless(at_an_end(y), value.with_partials(args, partials))
    }

    fn propto<R: Real>(args @ [y, nu, s]: [Num<R>; 3], [in_y, in_nu, in_s]: [bool; 3]) -> Num<R> {
        if in_nu {
            return Self::log_density(args);
        }
        let terms = [(true, -scaled(args)), (in_y, -nu.mul_add(0.5, 1.0) * y.ln()), (in_s, nu * s.ln())];
        unless(at_an_end(y), kept(terms))
    }

    fn mean<R: Real>([_, nu, s]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(select(nu.gt(2.0), s * s * (1.0 + 2.0 / (nu - 2.0)), f64::INFINITY))
    }

    fn variance<R: Real>(args @ [_, nu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        let mean = Self::mean(args)?;
        Some(select(nu.gt(4.0), 2.0 * mean / (nu - 4.0) * mean, f64::INFINITY))
    }

    fn mode<R: Real>([_, nu, s]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(s * s / (1.0 + 2.0 / nu))
    }

    fn entropy<R: Real>([_, nu, s]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(s.ln().mul_add(2.0, standard_entropy(0.5 * nu)))
    }

    fn kl_divergence<R: Real>(
        [_, nu, s]: [Num<R>; 3],
        [_, other_nu, other_s]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let of_shapes = divergence::of_shapes(0.5 * nu, 0.5 * other_nu);
        Some((0.5 * other_nu).mul_add(divergence::of_squared_ratio(other_s, s), of_shapes))
    }
}

impl Cdf<3> for ScaledInvChiSquare {
    fn tails<R: Real>(args @ [y, nu, s]: [Num<R>; 3]) -> Tails<R> {
        gamma::tails(GammaLaw::tied(0.5 * nu), scaled([y, nu.detach(), s]), || ln_scaled(args)).swapped()
    }
}

impl InverseCdf<3> for ScaledInvChiSquare {
    fn inverse_cdf<R: Real>([p, nu, s]: [Num<R>; 3]) -> Num<R> {
        scaled_quantile([p, 1.0 - p], nu, s)
    }

    fn at_level(args @ [_, nu, s]: [X; 3], level: Level) -> X {
        level.solve::<Self, _>(args, || scaled_quantile([level.tails.lower, level.tails.upper], nu, s))
    }

    fn draw([_, nu, s]: [X; 3], random: &mut Random<'_>) -> X {
        random.gamma_with_mean_one(0.5 * nu).inverse().times(s).times(s).value()
    }
}

/// The entropy where the scale equals the shape.
fn standard_entropy<R: Real>(alpha: Num<R>) -> Num<R> {
    alpha.ln().mul_add(-0.5, gamma_entropy(alpha) - 2.0 * digamma_excess(alpha))
}

fn plain_quantile<R: Real>(tails: [Num<R>; 2], alpha: Num<R>, beta: Num<R>) -> Num<R> {
    quantile(tails, GammaLaw::new(alpha), beta.ln(), |[first, second]| beta / first / second)
}

fn scaled_quantile<R: Real>(tails: [Num<R>; 2], nu: Num<R>, s: Num<R>) -> Num<R> {
    let root = (0.5 * nu.detach()).sqrt();
    let divide = |[first, second]: [Num<R>; 2]| s * (root / first) * (s * (root / second));
    quantile(tails, GammaLaw::tied(0.5 * nu), 2.0 * ln_product(root, s), divide)
}

/// The quantile, which `divide` forms as the scale over two factors. Its gradient goes through logarithms, where no
/// step overflows.
fn quantile<R: Real>(
    [lower, upper]: [Num<R>; 2],
    law: GammaLaw<R>,
    ln_scale: Num<R>,
    divide: impl FnOnce([Num<R>; 2]) -> Num<R>,
) -> Num<R> {
    let factors @ [first, second] = gamma::quantile(law, upper, lower);
    with_gradient_of_ln(divide(factors), ln_scale - (first.ln() + second.ln()))
}

/// `nu s^2 / (2 y)`
fn scaled<R: Real>(args @ [y, nu, s]: [Num<R>; 3]) -> Num<R> {
    let by_roots = || {
        let root = (0.5 * nu).sqrt() / y.sqrt() * s;
        root * root
    };
    let x = branch((s / y * s).is_positive_normal(), || 0.5 * nu * (s / y * s), by_roots);
    x.with_partials(args, || [-x / y, x / nu, 2.0 * x / s].map(finite))
}

/// `ln(nu s^2 / (2 y))`
fn ln_scaled<R: Real>([y, nu, s]: [Num<R>; 3]) -> Num<R> {
    ln_ratio(s, y.sqrt()).mul_add(2.0, (0.5 * nu).ln())
}

/// `ln(x^alpha e^-x / (Gamma(alpha) y))`, where `x` is the scale over `y`. `through_x` carries the gradient that reaches
/// the parameters by way of `x`.
fn log_density<R: Real>(
    [y, alpha, x]: [Num<R>; 3],
    ln_x: impl Fn() -> Num<R>,
    through_x: impl FnOnce() -> Num<R>,
) -> Num<R> {
    let [value, d_alpha] = gamma::log_density([y, alpha, x], ln_x, |_| ln_ratio(gamma::height(alpha), y));
    let direct = value.with_some_partials([y, alpha], || [(x - alpha - 1.0) / y, d_alpha]);
    unless(at_an_end(y), value.with_gradient_of(|| direct + through_x()))
}
