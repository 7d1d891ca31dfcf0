//! Rows too long for the reference tables.

use ogive_core::op::Options;
use ogive_core::{Array, Op, View, density::Normal};
use ogive_cpu::{Cpu, InstructionSet};

#[test]
fn a_nearly_certain_class_among_many_keeps_its_digits() {
    const CLASSES: usize = 41;
    for lead in [0.5, 40.0, 600.0] {
        let alpha: Vec<_> = (0..CLASSES).map(|class| if class == 7 { lead } else { 0.0 }).collect();
        let args = [
            Array::from_vec(vec![7], &[1]),
            Array::from_vec(vec![1.0], &[1, 1]),
            Array::from_vec(alpha, &[CLASSES]),
            Array::from_vec(vec![0.0; CLASSES], &[1, CLASSES]),
        ]
        .map(Result::unwrap);
        let (views, options) = (args.each_ref().map(|arg| Some(arg.view())), Options::default());
        let options = options.wanted([2].into_iter().collect());
        let outputs = Op::categorical_logit_glm().run(&Cpu::new(), &views, None, &options).unwrap();

        let odds = (CLASSES - 1) as f64 * f64::exp(-lead);
        let (value, d_alpha) = (outputs.value.unwrap(), outputs.gradients[2].as_ref().unwrap().view());
        let others = odds / (1.0 + odds);
        let pairs = [
            (value.view().get(0), -odds.ln_1p()),
            (d_alpha.get(7), others),
            (d_alpha.get(0), -others / (CLASSES - 1) as f64),
        ];
        for (actual, expected) in pairs {
            // One rounding of the lead moves the result by that many epsilons.
            assert!(
                (actual / expected - 1.0).abs() < (4.0 + lead) * f64::EPSILON,
                "{actual} is not {expected}"
            );
        }
    }
}

/// The value and the `wanted` gradients of a checked call. They must have the same bits on one thread and on three.
fn run(cpu: &Cpu, op: &Op, args: &[Option<View<'_>>], options: Options) -> ogive_core::Result<Vec<Vec<f64>>> {
    let options = options.checked();
    let results = |cpu: &Cpu| {
        let outputs = op.run(cpu, args, None, &options)?;
        let arrays = outputs.value.iter().chain(outputs.gradients.iter().flatten());
        Ok(arrays.map(|array| array.view().to_f64()).collect::<Vec<_>>())
    };
    let serial = results(&Cpu::serial())?;
    assert_eq!(serial, results(&Cpu::with_threads(3)?)?);
    results(cpu)
}

/// Numbers from -1 to 1 with no short period.
fn wave(len: usize) -> Vec<f64> {
    (0..len).map(|index| (index as f64 * 0.7).sin()).collect()
}

#[test]
fn shared_cut_points_give_the_terms_of_a_copy_for_each() {
    const TERMS: usize = 9001;
    const CUTS: usize = 37;
    let (op, cpu) = (Op::ordered_logistic(), Cpu::new());
    let options = || Options::default().wanted([1, 2].into_iter().collect());
    let mut y = Vec::from_iter((0..TERMS).map(|term| (term * term % 41 % (CUTS + 1)) as i32));
    let (mut eta, mut weights) = (wave(TERMS), vec![1.5; TERMS]);
    let mut c = Vec::from_iter((0..CUTS).map(|cut| (cut as f64).sqrt() - 3.0));
    // A masked term may hold anything.
    (y[5], eta[5], weights[5]) = (-7, f64::NAN, 0.0);
    let copies = c.repeat(TERMS);

    let with = |y: View<'_>, c: View<'_>| {
        let args = [y, eta[..].into(), c, weights[..].into()];
        run(&cpu, op, &args.map(Some), options())
    };
    for y in [View::from(&y[..]), View::scalar(&(CUTS as i32))] {
        let shared = with(y.clone(), c[..].into()).unwrap();
        let copied = with(y, View::from_slice(&copies, &[TERMS, CUTS]).unwrap()).unwrap();
        assert_eq!(shared[..2], copied[..2]);
        for (cut, actual) in shared[2].iter().enumerate() {
            let terms = || copied[2][cut..].iter().step_by(CUTS);
            let (sum, size) = (terms().sum::<f64>(), terms().map(|term| term.abs()).sum::<f64>());
            assert!((actual - sum).abs() <= 1e-12 * size, "d_c[{cut}] is {actual}, not {sum}");
        }
    }

    y[9000] = CUTS as i32 + 1;
    let error = with(y[..].into(), c[..].into()).unwrap_err().to_string();
    assert!(error.contains("y[9000] is 38, but must be at most the number of cut points"), "{error}");
    c[20] = c[19];
    let error = with(View::scalar(&0), c[..].into()).unwrap_err().to_string();
    assert!(error.contains("must be below the cut point after it"), "{error}");
}

#[test]
fn a_wide_design_gives_the_plain_gradient() {
    // Blocks of a few rows with a short last one, in several tasks, and columns that fill no vector.
    const ROWS: usize = 601;
    const COLUMNS: usize = 2603;
    let (y, mut x, beta, mut weights) = (wave(ROWS), wave(ROWS * COLUMNS), wave(COLUMNS), vec![1.0; ROWS]);
    let mut expected = vec![0.0; COLUMNS];
    for (row, y) in x.chunks(COLUMNS).zip(&y).skip(1) {
        let residual = y - row.iter().zip(&beta).map(|(x, beta)| x * beta).sum::<f64>();
        expected.iter_mut().zip(row).for_each(|(sum, x)| *sum += residual * x);
    }
    (x[3], weights[0]) = (f64::NAN, 0.0);

    let (x, alpha, sigma) =
        (View::from_slice(&x, &[ROWS, COLUMNS]).unwrap(), View::scalar(&0.0), View::scalar(&1.0));
    let given = [y[..].into(), x, alpha, beta[..].into(), sigma].map(Some);
    let args = [&given[..], &[None, Some(weights[..].into())]].concat();
    let size = expected.iter().fold(0.0, |size, sum| sum.abs().max(size));
    for set in InstructionSet::available() {
        let options = Options::default().sum(&[]).wanted([3].into_iter().collect());
        let results = run(&Cpu::new().using(set), Op::glm::<Normal, _>(), &args, options).unwrap();
        for (actual, expected) in results[1].iter().zip(&expected) {
            assert!((actual - expected).abs() < 1e-12 * size, "{actual} is not {expected} with {set}");
        }
    }
}
