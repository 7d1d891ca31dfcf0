//! The suite can fail: a good backend with a planted fault does not pass.

use std::sync::atomic::{AtomicBool, Ordering};

use ogive_conformance::{Report, Status, Suite};
use ogive_core::{Array, Backend, DType, Error, ErrorKind, GlmJob, Host, Program, Result, Typed, View};
use ogive_cpu::Cpu;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    HundredEpsilons,
    /// The same error, in the GLM kernel alone.
    GlmApart,
    WrongGradient,
    SwallowedNan,
    /// The last term of a long sum is left out.
    DroppedTerm,
    UnwrittenTail,
    WritePastTheEnd,
    /// One bit depends on how often the backend has been called.
    Unrepeatable,
    Panic,
    NoKernel,
}

struct Faulty {
    cpu: Cpu,
    fault: Fault,
    odd_call: AtomicBool,
}

impl Faulty {
    /// Runs a kernel on f32 outputs, and spoils them.
    fn spoil(&self, outputs: &mut [Array], kernel: impl FnOnce(&mut [Array]) -> Result<()>) -> Result<()> {
        let before = outputs.first_mut().and_then(|output| output.values_mut::<f32>().last().copied());
        kernel(outputs)?;
        let odd_call = self.odd_call.fetch_not(Ordering::Relaxed);
        for (index, output) in outputs.iter_mut().enumerate() {
            let len = output.len();
            let memory = output.memory_mut().values_mut::<f32>();
            let values = memory[..len].iter_mut();
            match (self.fault, index) {
                (Fault::HundredEpsilons, 0) => values.for_each(|x| *x *= 1.0 + 100.0 * f32::EPSILON),
                (Fault::WrongGradient, 2) => values.for_each(|x| *x *= 1.05),
                (Fault::SwallowedNan, _) => values.filter(|x| x.is_nan()).for_each(|x| *x = 0.0),
                (Fault::UnwrittenTail, 0) if len > 64 => memory[len - 1] = before.unwrap(),
                (Fault::WritePastTheEnd, 0) if memory.len() > len => memory[len] = 0.0,
                (Fault::Unrepeatable, 0) if odd_call => memory[0] = memory[0].next_up(),
                (Fault::Panic, _) => panic!("planted"),
                (Fault::NoKernel, _) => return Err(Error::new(ErrorKind::Unsupported, "no such kernel")),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Backend for Faulty {
    type Memory = Host;

    fn name(&self) -> &str {
        "faulty"
    }

    fn device(&self) -> String {
        self.cpu.device()
    }

    fn supports(&self, dtype: DType) -> bool {
        matches!(dtype, DType::F32 | DType::I32)
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        self.cpu.allocate(dtype, shape)
    }

    fn upload(&self, array: &View<'_>) -> Result<Array> {
        self.cpu.upload(array)
    }

    fn download(&self, array: &View<'_>) -> Result<Array> {
        self.cpu.download(array)
    }

    fn map(&self, program: &'static Program, inputs: &[View<'_>], outputs: &mut [Array]) -> Result<()> {
        self.spoil(outputs, |outputs| self.cpu.map(program, inputs, outputs))?;
        if let (Fault::DroppedTerm, &[len @ (257..)], 1) = (self.fault, inputs[0].shape(), outputs[0].len()) {
            let short: Vec<_> =
                inputs.iter().map(|x| x.with(|layout| layout.narrowed(0, 0..len - 1))).collect();
            let mut totals =
                outputs.iter().map(|_| self.allocate(DType::F32, &[1])).collect::<Result<Vec<_>>>()?;
            self.cpu.map(program, &short, &mut totals)?;
            outputs[0].values_mut::<f32>().copy_from_slice(totals[0].values());
        }
        Ok(())
    }

    fn glm(&self, job: &GlmJob<'_, Host>, outputs: &mut [Array], d_beta: Option<&mut Array>) -> Result<()> {
        self.spoil(outputs, |outputs| self.cpu.glm(job, outputs, d_beta))?;
        if self.fault == Fault::GlmApart {
            outputs[0].values_mut::<f32>()[0] *= 1.0 + 100.0 * f32::EPSILON;
        }
        Ok(())
    }

    fn matmul(&self, a: &View<'_>, b: &View<'_>, product: &mut Array) -> Result<()> {
        self.spoil(std::slice::from_mut(product), |product| self.cpu.matmul(a, b, &mut product[0]))
    }

    fn solve_triangular(
        &self,
        lower: &View<'_>,
        transposed: bool,
        b: &View<'_>,
        z: &mut Array,
    ) -> Result<()> {
        self.spoil(std::slice::from_mut(z), |z| self.cpu.solve_triangular(lower, transposed, b, &mut z[0]))
    }
}

fn run(fault: Fault, op: &str, check: &str) -> Report {
    let backend = Faulty { cpu: Cpu::serial(), fault, odd_call: AtomicBool::new(false) };
    let suite = Suite::cpu(&backend).quick(true).peer(&backend.cpu);
    suite.ops(op).unwrap().checks(check).unwrap().run(|_| ())
}

/// Each of these checks passes without the fault, and fails with it for a reason that holds `words`.
fn catches(fault: Fault, checks: &[(&str, &str)], words: &str) {
    for &(op, check) in checks {
        let (good, bad) = (run(Fault::None, op, check), run(fault, op, check));
        assert!(good.passes(), "{op}, {check}: {good}");
        let named = bad.with(Status::Failed).any(|outcome| outcome.to_string().contains(words));
        assert!(named && !bad.passes(), "{op}, {check}: {bad}");
    }
}

const GLM: &str = "neg_binomial_2_log_glm_lpmf";

#[test]
fn an_error_of_100_epsilons_is_caught() {
    let checks = [
        ("lgamma", "table"),
        ("beta_lpdf", "table"),
        ("lbeta", "peer"),
        ("lbeta", "broadcast"),
        ("map", "lengths"),
    ];
    catches(Fault::HundredEpsilons, &checks, "value");
    catches(Fault::HundredEpsilons, &[("matmul", ".*"), ("solve_triangular", ".*")], "value");
    catches(Fault::GlmApart, &[(GLM, "rows"), (GLM, "mixes")], "value");
}

#[test]
fn a_wrong_gradient_is_caught() {
    catches(Fault::WrongGradient, &[("lbeta", "table"), ("lbeta", "differences"), ("lbeta", "peer")], "d_b");
    catches(Fault::WrongGradient, &[("map", "shapes")], "d_");
}

#[test]
fn a_swallowed_nan_is_caught() {
    catches(Fault::SwallowedNan, &[("lgamma", "table"), ("map", "shapes")], "expected NaN");
    catches(Fault::SwallowedNan, &[("beta_lpdf", "errors"), ("beta_lpdf", "domain")], "accepted");
}

#[test]
fn a_dropped_tail_element_is_caught() {
    catches(Fault::DroppedTerm, &[("map", "lengths")], "total");
    catches(Fault::UnwrittenTail, &[("map", "lengths"), ("matmul", ".*")], "did not write");
}

#[test]
fn a_write_past_an_output_is_caught() {
    catches(
        Fault::WritePastTheEnd,
        &[("map", "lengths"), (GLM, "rows"), ("solve_triangular", ".*")],
        "past output",
    );
}

#[test]
fn bits_that_change_between_runs_are_caught() {
    catches(Fault::Unrepeatable, &[("neg_binomial_2_log_lpmf", "same bits")], "then");
}

#[test]
fn a_panic_is_a_failure() {
    catches(Fault::Panic, &[("lgamma", "table")], "panicked: planted");
}

#[test]
fn what_is_unsupported_is_skipped_and_not_passed() {
    let (no_f64, no_kernel) = (run(Fault::None, "lgamma", "table"), run(Fault::NoKernel, "lgamma", "table"));
    assert_eq!(no_f64.counts(), "1 passed, 0 failed, 1 skipped");
    assert_eq!(no_kernel.counts(), "0 passed, 0 failed, 2 skipped");
    assert!(!no_kernel.passes());
}
