use super::*;
use crate::real::{branch, repeat_while, select};

type X = Num<Traced>;

/// The value of a formula of two arguments, then its derivatives in those listed.
fn program(formula: fn(X, X) -> X, wanted: &[usize]) -> Program {
    Program::trace("test", DType::F64, 2, |inputs| {
        let [a, b] =
            [0, 1].map(|i| if wanted.contains(&i) { Num(inputs[i].0.tracked(i)) } else { inputs[i] });
        let value = formula(a, b);
        [value].into_iter().chain(wanted.iter().map(|&i| Num(value.0.derivative(i)))).collect()
    })
}

/// `a^3 b` by a loop whose state picks up the tangents one round after another.
fn cube_times(a: X, b: X) -> X {
    let start = [a.lit(0.0), a.lit(1.0), a.lit(1.0)];
    repeat_while(
        9,
        start,
        |[round, ..]| round.lt(4.0),
        |[round, power, _]| [round + 1.0, power * a, power * b],
    )[2]
}

#[test]
fn tangents_pass_through_loops() {
    assert_eq!(program(cube_times, &[0, 1]).evaluate(&[2.0, 5.0]), [40.0, 60.0, 8.0]);
}

#[test]
fn an_unfinished_loop_gives_nan_for_value_and_gradient() {
    let endless = |a: X, b: X| repeat_while(5, a, |x| x.gt(0.0), |x| x * b);
    assert!(program(endless, &[1]).evaluate(&[1.0_f64, 2.0]).iter().all(|result| result.is_nan()));
}

#[test]
fn the_arm_not_taken_leaves_no_trace() {
    let program = program(|a, b| branch(a.gt(0.0), || a.sqrt() * b, || b), &[0, 1]);
    assert_eq!(program.evaluate(&[4.0, 3.0]), [6.0, 0.75, 2.0]);
    assert_eq!(program.evaluate(&[-4.0, 3.0]), [3.0, 0.0, 1.0]);
}

#[test]
fn unwanted_partials_are_not_computed() {
    let formula = |a: X, b: X| (a * b).with_partials([a, b], || [b, a.ln().exp()]);
    assert_eq!(program(formula, &[0]).code.body.size(), 1);
    assert_eq!(program(formula, &[1]).code.body.size(), 3);
}

#[test]
fn every_primitive_agrees_with_finite_differences() {
    let formulas: [fn(X, X) -> X; 8] = [
        |a, b| (a - b) / (a + b) * -a,
        |a, b| a.mul_add(b, a.sqrt()).ln() + (a - b).abs(),
        |a, b| a.ln_1p() * b.exp() + (-b).exp_m1(),
        |a, b| a.min(b) * a.max(b).polynomial(&[1.0, 2.0, 3.0]),
        |a, b| a.ln_1p_parts(a + 1.0)[1] + (a / b - 1.0).ln_1p_parts(a / b)[0],
        |a, b| a.exact_product(b)[0] + a.exact_sum(b)[0],
        |a, b| a.copysign(-b) + b.split()[0],
        |a, b| a.floor() * b + a.detach().with_gradient_of(|| a),
    ];
    for (index, formula) in formulas.into_iter().enumerate() {
        let program = program(formula, &[0, 1]);
        let (a, b, h) = (0.7, 1.9, 1e-6);
        let at = |a: f64, b: f64| program.evaluate(&[a, b]);
        let slopes =
            [at(a + h, b)[0] - at(a - h, b)[0], at(a, b + h)[0] - at(a, b - h)[0]].map(|d| d / (2.0 * h));
        assert!(slopes.iter().zip(&at(a, b)[1..]).all(|(x, y)| (x - y).abs() < 1e-7), "formula {index}");
    }
}

#[test]
fn hoisting_keeps_the_results() {
    let program = program(|a, b| branch(a.gt(0.0), || a * b.ln().exp(), || cube_times(b, b)), &[1]);
    let Hoisted { first, rest } = hoist(&program.code, &[false, true]);
    assert!(rest.body.size() <= 5);
    for a in [-1.0, 2.0] {
        let inputs = [vec![a], evaluate::code(&first, &[3.0])].concat();
        assert_eq!(evaluate::code(&rest, &inputs), program.evaluate(&[a, 3.0]));
    }
}

#[test]
fn a_local_derivative_is_apart_from_those_in_the_arguments() {
    let program = Program::trace("local", DType::F64, 2, |args| {
        let [a, x] = [0, 1].map(|index| Num(args[index].0.tracked(index)));
        let [value, slope] = super::derivative_of(x, |x| a * x * x);
        // Nothing of the first call's variable is left for a second to find.
        let [_, second] = super::derivative_of(x, |x| x + value);
        vec![value, slope, Num(value.0.derivative(0)), Num(value.0.derivative(1)), second]
    });
    assert_eq!(program.evaluate(&[3.0, 5.0]), [75.0, 30.0, 25.0, 0.0, 1.0]);
}

/// The square root by bisection, whose arithmetic has no derivative at all.
fn bisected_root(x: X) -> X {
    let halve = |[low, width]: [X; 2]| {
        let middle = low + 0.5 * width;
        [select((middle * middle).le(x), middle, low), 0.5 * width]
    };
    repeat_while(99, [x.lit(0.0), x.lit(8.0)], |[_, width]| width.gt(1e-17), halve)[0]
}

#[test]
fn second_derivatives_follow_stated_gradients() {
    let roots: [fn(X) -> X; 3] = [
        |x| {
            let root = bisected_root(x);
            let twice = root + root;
            root.with_partials([x], || [1.0 / twice])
        },
        // One step of Newton's method, as the implicit function rule.
        |x| {
            let root = bisected_root(x.detach());
            root.with_gradient_of(|| root - (root * root - x) / (2.0 * root))
        },
        |x| bisected_root(x).with_gradient_of(|| (0.5 / x.sqrt()).detach() * x),
    ];
    for (index, root) in roots.into_iter().enumerate() {
        let program = Program::trace("test", DType::F64, 2, |inputs| {
            expand(inputs, &[0, 1], |args| 2.0 * root(args[0] * args[1]).ln() + root(args[0]))
                .hessian
                .concat()
        });
        assert_eq!(program.evaluate(&[4.0, 0.25]), [-3.0 / 32.0, 0.0, 0.0, -16.0], "root {index}");
    }
}
