//! What `checked` and `propto` promise, for a density from outside and for the cdfs.

use std::ops::Bound::{Excluded, Included, Unbounded};

use ogive_core::density::{Gamma, StdNormal};
use ogive_core::op::{Arg, ArgSet, Cdf, Density, Domain, Glm, Options};
use ogive_core::real::{Num, Real, repeat_while};
use ogive_core::special::Tails;
use ogive_core::{Op, Result, View};
use ogive_cpu::Cpu;

/// Its loop reaches the cap for an `eta` above 16.
struct Halving;

impl Density<2> for Halving {
    const NAME: &'static str = "halving";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::FINITE), Arg::parameter("eta", Domain::FINITE)];

    fn log_density<R: Real>([y, eta]: [Num<R>; 2]) -> Num<R> {
        y - repeat_while(4, eta, |x| x.gt(1.0), |x| 0.5 * x)
    }
}

impl Cdf<2> for Halving {
    fn tails<R: Real>(args: [Num<R>; 2]) -> Tails<R> {
        let ln = Self::log_density(args);
        Tails::from_lower(ln.exp(), ln)
    }
}

impl Glm<2> for Halving {
    const PREDICTOR: usize = 1;
}

fn values(op: &Op, args: &[&[f64]], options: &Options) -> Result<Vec<f64>> {
    let args: Vec<_> = args.iter().map(|&arg| Some(arg.into())).collect();
    Ok(op.run(&Cpu::serial(), &args, None, options)?.value.unwrap().into_vec())
}

#[test]
fn a_loop_that_reaches_its_cap_is_a_domain_error() {
    let (y, eta, checked) = ([0.0], [2.0, 17.0, 40.0], Options::default().checked());
    for op in [Op::density::<Halving, _>(), Op::cdf::<Halving, _>(), Op::lccdf::<Halving, _>()] {
        for options in [checked.clone(), checked.clone().sum(&[])] {
            let error = values(op, &[&y, &eta], &options).unwrap_err();
            assert!(
                error.is_domain() && error.to_string().contains("NaN at [1], as it does where a loop"),
                "{error}"
            );
            assert!(values(op, &[&y, &eta, &[1.0, 0.0, 0.0]], &options).unwrap()[0].is_finite());
        }
        assert!(values(op, &[&y, &eta], &Options::default()).unwrap()[1].is_nan());
    }
    let data = [("y", y[..].into()), ("x", View::from_slice(&[1.0], &[1, 1]).unwrap())];
    let mut model = Cpu::serial().prepare_glm(Op::glm::<Halving, _>(), &data, &checked).unwrap();
    assert!(model.value_and_grad(&[0.0, 17.0], &mut [0.0; 2]).unwrap_err().is_domain());
    assert_eq!(model.value_and_grad(&[0.0, 16.0], &mut [0.0; 2]), Ok(-1.0));
}

#[test]
fn opposite_infinities_are_an_error_only_in_a_total() {
    let (op, checked) = (Op::density::<Gamma, _>(), Options::default().checked());
    let args: [&[f64]; 3] = [&[0.0], &[0.5, 2.0], &[1.0]];
    assert_eq!(values(op, &args, &checked), Ok(vec![f64::INFINITY, f64::NEG_INFINITY]));
    assert!(values(op, &args, &checked.sum(&[])).unwrap_err().is_domain());
}

#[test]
fn propto_leaves_a_cdf_whole() {
    let cases: [(_, &[&[f64]], _); 4] = [
        (Op::cdf::<StdNormal, _>(), &[&[0.0]], 0.5),
        (Op::lcdf::<StdNormal, _>(), &[&[0.0]], 0.5_f64.ln()),
        (Op::lccdf::<StdNormal, _>(), &[&[0.0]], 0.5_f64.ln()),
        (Op::linterval::<StdNormal, _>(), &[&[0.0], &[f64::INFINITY]], 0.5_f64.ln()),
    ];
    let propto = Options::default().propto(ArgSet::NONE);
    for (op, args, expected) in cases {
        for options in [propto.clone(), propto.clone().sum(&[])] {
            assert!((values(op, args, &options).unwrap()[0] - expected).abs() < 1e-15, "{op:?}");
        }
    }
}

/// Its domains come from bounds, and it takes the whole powers that have a derivative of 0.
struct Bounded;

impl Density<2> for Bounded {
    const NAME: &'static str = "bounded";
    const ARGS: [Arg; 2] = [
        Arg::data("y", Domain::between(Unbounded, Unbounded, "a number")),
        Arg::parameter("rho", Domain::between(Excluded(-1.0), Included(1.0), "in (-1, 1]")),
    ];

    fn log_density<R: Real>([y, rho]: [Num<R>; 2]) -> Num<R> {
        y.powi(0) + rho.powi(1)
    }
}

#[test]
fn a_domain_from_bounds_holds_its_ends() {
    let (op, checked) = (Op::density::<Bounded, 2>(), Options::default().checked());
    assert_eq!(values(op, &[&[0.0, f64::NEG_INFINITY], &[1.0, -0.5]], &checked).unwrap(), [2.0, 0.5]);
    for (y, rho, words) in [(0.0, -1.0, "in (-1, 1]"), (0.0, 1.5, "in (-1, 1]"), (f64::NAN, 0.0, "a number")]
    {
        let message = values(op, &[&[y], &[rho]], &checked).unwrap_err().to_string();
        assert!(message.ends_with(&format!("must be {words}")), "{message}");
    }
}
