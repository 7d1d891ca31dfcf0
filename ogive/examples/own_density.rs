//! A density of your own, written once. It gets SIMD, GPU kernels, checks, fused sums and gradients.

use ogive::burn::prelude::*;
use ogive::formula::{Arg, Density, Domain, Family, Num, Real, special::log1m_exp};

/// The Kumaraswamy distribution, with the density `a b y^(a-1) (1 - y^a)^(b-1)`.
struct Kumaraswamy;

impl Density<3> for Kumaraswamy {
    const NAME: &'static str = "kumaraswamy";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::OPEN_UNIT),
        Arg::parameter("a", Domain::POSITIVE),
        Arg::parameter("b", Domain::POSITIVE),
    ];

    fn log_density<R: Real>([y, a, b]: [Num<R>; 3]) -> Num<R> {
        a.ln() + b.ln() + (a - 1.0) * y.ln() + (b - 1.0) * log1m_exp(a * y.ln())
    }
}

/// The log-likelihood of three outcomes at `a = 2` and `b = 3`, and its slope in `b`.
fn evaluate(device: &Device) -> ogive::Result<[f32; 2]> {
    let y = Tensor::<1>::from_floats([0.2, 0.5, 0.7], device);
    let b = Tensor::<1>::from_floats([3.0], device).require_grad();
    let total = Kumaraswamy::with((2.0, &b)).try_log_likelihood(y)?;
    let slope = b.grad(&total.backward()).expect("b is tracked");
    Ok([total.into_scalar(), slope.into_scalar()])
}

fn main() -> ogive::Result<()> {
    let [total, slope] = evaluate(&Device::flex().autodiff())?;
    println!("log-likelihood {total}, slope in b {slope}");
    Ok(())
}

#[test]
fn it_agrees_with_the_closed_forms() {
    let [total, slope] = evaluate(&Device::flex().autodiff()).unwrap();
    let ln_rest = (0.96_f32 * 0.75 * 0.51).ln();
    assert!((total - ((216.0_f32 * 0.07).ln() + 2.0 * ln_rest)).abs() < 1e-5, "{total}");
    assert!((slope - (1.0 + ln_rest)).abs() < 1e-5, "{slope}");
}
