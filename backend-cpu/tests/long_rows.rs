//! Rows too long for the reference tables.

use ogive_core::op::Options;
use ogive_core::{Array, Op};
use ogive_cpu::Cpu;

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
