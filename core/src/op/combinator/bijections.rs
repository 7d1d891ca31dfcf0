//! The maps that a family can be [transformed](super::Transformed) by.

use std::f64::consts::LN_2;

use crate::density::continuous::shared::power;
use crate::op::{Arg, Domain, Rule};
use crate::real::{Mask, Num, Real, select};
use crate::special::underflow::vanishing_exp;
use crate::special::{expit, ln_sech, logit};

/// A smooth, strictly monotone function of one number, with `M` parameters.
pub trait Bijection<const M: usize>: 'static {
    /// What a transformed family's name has before that of its base.
    const NAME: &'static str;
    /// The parameters, which follow the base family's.
    const PARAMETERS: [Arg; M];
    /// Whether it is [`Log`], for which a family may have forms that do not underflow.
    #[doc(hidden)]
    const IS_LOG: bool = false;

    /// The image `y` of `x`. It is the limit at an end of the domain, infinite ones too, and NaN outside.
    fn forward<R: Real>(x: Num<R>, parameters: [Num<R>; M]) -> Num<R>;

    /// The `x` whose image is `y`.
    fn inverse<R: Real>(y: Num<R>, parameters: [Num<R>; M]) -> Num<R>;

    /// `ln |dy / dx|` at `x`.
    fn log_jacobian<R: Real>(x: Num<R>, parameters: [Num<R>; M]) -> Num<R>;

    /// Whether the function falls. By default it rises. `x` is any number of the type.
    fn falls<R: Real>(x: Num<R>, parameters: [Num<R>; M]) -> Mask<R> {
        let _ = parameters;
        x.lit(0.0).lt(0.0)
    }

    /// Conditions beyond the domain of each parameter. Their positions count from the first parameter.
    fn rules<R: Real>(parameters: [Num<R>; M]) -> Vec<Rule<R>> {
        let _ = parameters;
        Vec::new()
    }
}

/// `loc + scale x`, for any `scale` but 0.
#[derive(Clone, Copy, Debug)]
pub struct Affine;

impl Bijection<2> for Affine {
    const NAME: &'static str = "affine";
    const PARAMETERS: [Arg; 2] =
        [Arg::parameter("loc", Domain::FINITE), Arg::parameter("scale", Domain::FINITE)];

    fn forward<R: Real>(x: Num<R>, [loc, scale]: [Num<R>; 2]) -> Num<R> {
        scale.mul_add(x, loc)
    }

    fn inverse<R: Real>(y: Num<R>, [loc, scale]: [Num<R>; 2]) -> Num<R> {
        (y - loc) / scale
    }

    fn log_jacobian<R: Real>(_: Num<R>, [_, scale]: [Num<R>; 2]) -> Num<R> {
        scale.abs().ln()
    }

    fn falls<R: Real>(_: Num<R>, [_, scale]: [Num<R>; 2]) -> Mask<R> {
        scale.lt(0.0)
    }

    fn rules<R: Real>([_, scale]: [Num<R>; 2]) -> Vec<Rule<R>> {
        vec![Rule::new(1, "other than 0", !scale.eq(0.0))]
    }
}

/// `e^x`
#[derive(Clone, Copy, Debug)]
pub struct Exp;

impl Bijection<0> for Exp {
    const NAME: &'static str = "exp";
    const PARAMETERS: [Arg; 0] = [];

    fn forward<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        vanishing_exp(x)
    }

    fn inverse<R: Real>(y: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        y.ln()
    }

    fn log_jacobian<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        x
    }
}

/// `ln(x)`, for `x >= 0`.
#[derive(Clone, Copy, Debug)]
pub struct Log;

impl Bijection<0> for Log {
    const NAME: &'static str = "log";
    const IS_LOG: bool = true;
    const PARAMETERS: [Arg; 0] = [];

    fn forward<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        x.ln()
    }

    fn inverse<R: Real>(y: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        vanishing_exp(y)
    }

    fn log_jacobian<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        -x.ln()
    }
}

/// `1 / (1 + e^-x)`
#[derive(Clone, Copy, Debug)]
pub struct Sigmoid;

impl Bijection<0> for Sigmoid {
    const NAME: &'static str = "sigmoid";
    const PARAMETERS: [Arg; 0] = [];

    fn forward<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        expit(x)
    }

    fn inverse<R: Real>(y: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        logit(y)
    }

    fn log_jacobian<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        2.0 * (ln_sech(0.5 * x) - LN_2)
    }
}

/// `tanh(x)`
#[derive(Clone, Copy, Debug)]
pub struct Tanh;

impl Bijection<0> for Tanh {
    const NAME: &'static str = "tanh";
    const PARAMETERS: [Arg; 0] = [];

    fn forward<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        x.tanh()
    }

    fn inverse<R: Real>(y: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        let size = 0.5 * (2.0 * y.abs() / (1.0 - y.abs())).ln_1p();
        size.copysign(y).with_partials([y], || [1.0 / ((1.0 - y) * (1.0 + y))])
    }

    fn log_jacobian<R: Real>(x: Num<R>, _: [Num<R>; 0]) -> Num<R> {
        2.0 * ln_sech(x)
    }
}

/// `x^exponent`, for `x >= 0` and any `exponent` but 0.
#[derive(Clone, Copy, Debug)]
pub struct Power;

impl Bijection<1> for Power {
    const NAME: &'static str = "power";
    const PARAMETERS: [Arg; 1] = [Arg::parameter("exponent", Domain::FINITE)];

    fn forward<R: Real>(x: Num<R>, [exponent]: [Num<R>; 1]) -> Num<R> {
        select(x.lt(0.0), f64::NAN, x.abs()).powf(exponent)
    }

    fn inverse<R: Real>(y: Num<R>, [exponent]: [Num<R>; 1]) -> Num<R> {
        y.abs().powf(1.0 / exponent)
    }

    fn log_jacobian<R: Real>(x: Num<R>, [exponent]: [Num<R>; 1]) -> Num<R> {
        exponent.abs().ln() + power(exponent, x, x.ln())
    }

    fn falls<R: Real>(_: Num<R>, [exponent]: [Num<R>; 1]) -> Mask<R> {
        exponent.lt(0.0)
    }

    fn rules<R: Real>([exponent]: [Num<R>; 1]) -> Vec<Rule<R>> {
        vec![Rule::new(0, "other than 0", !exponent.eq(0.0))]
    }
}
