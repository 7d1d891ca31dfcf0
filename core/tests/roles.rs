//! What an op says of its arguments and of its density, for a formula from another crate.

use ogive_core::op::ArgRole::*;
use ogive_core::op::{Arg, ArgRole, Cdf, Density, Domain, Glm, InverseCdf};
use ogive_core::special::Tails;
use ogive_core::{Num, Op, Real};

/// An exponential waiting time. Its names are those that have other roles in Ogive's own GLMs.
struct Waiting;

impl Density<3> for Waiting {
    const NAME: &'static str = "waiting_glm";
    const ARGS: [Arg; 3] = [
        Arg::data("t", Domain::NON_NEGATIVE),
        Arg::data("y", Domain::POSITIVE),
        Arg::parameter("beta", Domain::FINITE),
    ];

    fn log_density<R: Real>([t, exposure, ln_rate]: [Num<R>; 3]) -> Num<R> {
        exposure.ln() + ln_rate - t * exposure * ln_rate.exp()
    }
}

impl Cdf<3> for Waiting {
    fn tails<R: Real>([t, exposure, ln_rate]: [Num<R>; 3]) -> Tails<R> {
        let ln_upper = -t * exposure * ln_rate.exp();
        Tails::from_lower(ln_upper.exp(), ln_upper).swapped()
    }
}

impl InverseCdf<3> for Waiting {
    fn inverse_cdf<R: Real>([p, exposure, ln_rate]: [Num<R>; 3]) -> Num<R> {
        -(-p).ln_1p() / (exposure * ln_rate.exp())
    }
}

impl Glm<3> for Waiting {
    const PREDICTOR: usize = 2;
}

fn roles(op: &Op) -> Vec<ArgRole> {
    op.args().iter().map(Arg::role).collect()
}

#[test]
fn roles_follow_from_the_traits_and_not_from_names() {
    let density = Op::density::<Waiting, _>();
    assert_eq!(roles(density), [Outcome, Data, Parameter, Weights]);
    assert_eq!(density.args()[..3], Waiting::ARGS);
    assert!(density.base_density().is_none() && density.position_of(Coefficients).is_none());

    let derived: [(_, &[_]); 6] = [
        (Op::glm::<Waiting, _>(), &[Outcome, Data, Design, Intercept, Coefficients, Offset, Weights]),
        (Op::cdf::<Waiting, _>(), &[Outcome, Data, Parameter, Weights]),
        (Op::lcdf::<Waiting, _>(), &[Outcome, Data, Parameter, Weights]),
        (Op::lccdf::<Waiting, _>(), &[Outcome, Data, Parameter, Weights]),
        (Op::linterval::<Waiting, _>(), &[Outcome, Outcome, Data, Parameter, Weights]),
        (Op::icdf::<Waiting, _>(), &[Probability, Data, Parameter]),
    ];
    for (op, expected) in derived {
        assert_eq!(roles(op), expected, "{op:?}");
        assert!(std::ptr::eq(op.base_density().unwrap(), density), "{op:?}");
    }
    assert_eq!(Op::glm::<Waiting, _>().position_of(Design), Some(Waiting::PREDICTOR));
}

#[test]
fn ops_with_rows_have_roles() {
    assert_eq!(roles(Op::dirichlet()), [Outcome, Parameter, Weights]);
    assert_eq!(roles(Op::multi_normal_cholesky()), [Outcome, Parameter, Parameter, Weights]);
    assert_eq!(roles(Op::ordered_logistic()), [Outcome, Parameter, Parameter, Weights]);
    assert_eq!(
        roles(Op::ordered_logistic_glm()),
        [Outcome, Design, Coefficients, Parameter, Offset, Weights]
    );
    assert_eq!(
        roles(Op::categorical_logit_glm()),
        [Outcome, Design, Intercept, Coefficients, Offset, Weights]
    );
}
