//! The suite can fail: a good backend with a planted fault does not pass.

use ogive_conformance::{Report, Status, Suite};
use ogive_cpu::Cpu;

use crate::faulty::{Fault, Faulty};

fn run(fault: Fault, op: &str, check: &str) -> Report {
    let (backend, peer) = (Faulty::new(fault), Cpu::serial());
    let suite = Suite::cpu(&backend).quick(true).peer(&peer);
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
    catches(Fault::HundredEpsilons, &[("cholesky", "residual")], "value");
    catches(Fault::GlmApart, &[(GLM, "rows"), (GLM, "mixes")], "value");
    catches(Fault::RowsApart, &[("ordered_logistic_lpmf", "table"), ("dirichlet_lpdf", "table")], "value");
    let glms = ["ordered_logistic_glm_lpmf", "categorical_logit_glm_lpmf"];
    catches(Fault::RowsApart, &glms.map(|op| (op, "table")), "value");
}

#[test]
fn a_wrong_gradient_is_caught() {
    catches(Fault::WrongGradient, &[("lbeta", "table"), ("lbeta", "differences"), ("lbeta", "peer")], "d_b");
    catches(Fault::WrongGradient, &[("map", "shapes")], "d_");
}

#[test]
fn a_wrong_second_derivative_is_caught() {
    catches(Fault::WrongCurvature, &[("lbeta", "hessian"), ("gamma_lpdf", "hessian")], "d2_");
    catches(Fault::WrongGradient, &[(GLM, "hessian vector")], "d_");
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
    catches(Fault::DroppedTail, &["sum", "var", "logsumexp", "quantile"].map(|op| (op, "lengths")), "value");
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
fn an_unstable_sort_is_caught() {
    catches(Fault::UnstableSort, &[("argsort", "table"), ("argsort", "shapes")], "value");
    catches(Fault::UnstableSort, &[("sort", "lengths")], "indices");
    catches(Fault::UnstableSort, &[("topk", "gradient")], "d_x");
}

#[test]
fn a_misplaced_gradient_is_caught() {
    catches(Fault::MisplacedGradient, &["sort", "quantile"].map(|op| (op, "gradient")), "d_x");
}

#[test]
fn biased_draws_and_biased_gradients_of_draws_are_caught() {
    catches(Fault::BiasedUniforms, &["gamma_rng", "binomial_rng"].map(|op| (op, "law")), "not about");
    catches(Fault::BiasedUniforms, &[("random", "reference")], "element 0");
    catches(Fault::WrongGradient, &[("gamma_rng", "law")], "d_beta is biased");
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
