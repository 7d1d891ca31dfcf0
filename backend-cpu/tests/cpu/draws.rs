//! Draws whose laws the conformance suite cannot judge by a cdf.

use ogive_core::combinator::{Log, Transformed};
use ogive_core::density::Gamma;
use ogive_core::op::Options;
use ogive_core::sample::{self, Key, Sample};
use ogive_core::{Op, View};
use ogive_cpu::Cpu;

type LogGamma = Transformed<Gamma, Log, 3, 0>;

/// At this shape, 42% of the variables are below f32's normal numbers.
#[test]
fn the_log_of_a_gamma_variable_does_not_underflow() {
    const DRAWS: usize = 100_000;
    let (cpu, [alpha, beta]) = (Cpu::new(), [&0.01_f32, &2.0].map(|x| Some(View::scalar(x))));
    let options = sample::Options::default().shape(&[DRAWS]).wanted([0, 1].into_iter().collect());
    let sampler = <LogGamma as Sample<3>>::sampler();
    let outputs = sampler.run(&cpu, Key::new(1), &[alpha.clone(), beta.clone()], None, &options).unwrap();
    let results = [&outputs.value, &outputs.gradients[0], &outputs.gradients[1]];
    let means = results.map(|sum| sum.as_ref().unwrap().view().to_f64().iter().sum::<f64>() / DRAWS as f64);
    // digamma(alpha) - ln(beta), and its slopes. The first two have a standard error of 0.3%.
    for (mean, expected) in means.into_iter().zip([-101.254, 10001.6, -0.5]) {
        assert!((mean / expected - 1.0).abs() < 0.015, "{mean} against {expected}");
    }

    let args = [Some(View::from(&[-231.0_f32, -1.0][..])), alpha, beta];
    let terms =
        Op::density::<LogGamma, 3>().run(&cpu, &args, None, &Options::default()).unwrap().value.unwrap();
    for (term, expected) in terms.view().to_f64().into_iter().zip([-6.9025484, -5.3383073]) {
        assert!((term - expected).abs() < 2e-6, "{term} against {expected}");
    }
}
