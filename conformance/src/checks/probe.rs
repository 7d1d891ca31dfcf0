//! A formula so plain that the host knows every term, and a GPU compiles it at once.

use ogive_core::op::{Arg, Density, Domain};
use ogive_core::{Num, Op, Real, Result};

use crate::cases::{Call, Terms};
use crate::error::Truth;

struct Probe;

impl Density<3> for Probe {
    const NAME: &'static str = "probe";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::FINITE),
        Arg::parameter("a", Domain::FINITE),
        Arg::parameter("b", Domain::FINITE),
    ];

    fn log_density<R: Real>([y, a, b]: [Num<R>; 3]) -> Num<R> {
        y * a * b
    }
}

/// A call of `y a b`, as a density with checks and weights.
pub(super) fn call() -> Call {
    Call::new(Op::density::<Probe, 3>())
}

pub(super) fn terms(call: &Call) -> Result<Terms> {
    let shape = call.plan()?.terms;
    let [y, a, b] = ["y", "a", "b"].map(|name| call.arg(name).expect("the call has a plan").expanded(&shape));
    let mut terms = vec![Vec::new(); 4];
    for ((y, a), b) in y.into_iter().zip(a).zip(b) {
        let value = y * a * b;
        let results = if value.is_finite() { [value, a * b, y * b, y * a] } else { [f64::NAN; 4] };
        (0..4).for_each(|output| terms[output].push(Truth::exact(results[output])));
    }
    Ok(Terms(terms))
}
