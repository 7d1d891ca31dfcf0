//! `ogive fit`, as a user runs it.

mod common;

use common::{refusal, results_and_output};

const OP: &str = "neg_binomial_2_log_glm_lpmf";

#[test]
fn one_response_gives_a_table_and_arrays_with_no_last_axis() {
    let (arrays, output) = results_and_output(
        ["fit", "poisson_log_glm_lpmf"],
        "groups",
        &["--names", "treated", "--repeat", "2"],
    );
    // The groups have 8 and 32 counts, in exposures of 4 and 8.
    let expected = [
        ("alpha", 2_f64.ln()),
        ("beta", 2_f64.ln()),
        ("se_alpha", 0.125_f64.sqrt()),
        ("se_beta", 0.15625_f64.sqrt()),
        ("converged", 1.0),
    ];
    for (name, value) in expected {
        assert!((arrays[name].1[0] - value).abs() < 1e-6, "{name} is {:?}", arrays[name]);
        assert_eq!(arrays[name].0, &[1][..usize::from(name.ends_with("beta"))]);
    }
    assert!(
        output.contains(" treated ") && output.lines().last().unwrap().starts_with(r#"{"median_s":"#),
        "{output}"
    );
}

#[test]
fn many_responses_give_a_count_by_status_and_a_last_axis() {
    let (arrays, output) = results_and_output(["fit", OP], "responses", &[]);
    assert_eq!(
        (&arrays["status"].1[..], &arrays["converged"].1[..]),
        (&[0.0, 3.0, 6.0][..], &[1.0, 0.0, 0.0][..])
    );
    assert_eq!(
        [&arrays["beta"].0[..], &arrays["se_phi"].0, &arrays["covariance"].0],
        [&[1, 3][..], &[3], &[3, 3, 3]]
    );
    assert!(
        ["converged", "all zero", "invalid data"].iter().all(|status| output.contains(status)),
        "{output}"
    );
}

#[test]
fn a_given_dispersion_is_held_and_classes_have_the_shapes_of_their_op() {
    let arrays = results_and_output(["fit", OP], "fixed", &[]).0;
    assert_eq!([&arrays["phi"].1[..], &arrays["se_phi"].1, &arrays["converged"].1], [[2.5], [0.0], [1.0]]);
    let arrays = results_and_output(["fit", "categorical_logit_glm_lpmf"], "classes", &[]).0;
    assert_eq!([&arrays["alpha"].0[..], &arrays["se_beta"].0], [&[3][..], &[1, 3]]);
    assert!(arrays["alpha"].1[0] == 0.0 && (arrays["alpha"].1[1] - 2_f64.ln()).abs() < 1e-9);
    assert_eq!(results_and_output(["fit", "ordered_logistic_glm_lpmf"], "classes", &[]).0["se_c"].0, [2]);
}

#[test]
fn what_cannot_be_fitted_is_refused_with_its_cause() {
    let cases = [
        ("poisson_lpmf", "groups", "is not a GLM"),
        ("binomial_logit_glm_lpmf", "groups", "the argument n is missing"),
        ("bernoulli_logit_glm_lpmf", "groups", "but must be 0 or 1"),
        (OP, "plain", "the array x is missing"),
    ];
    for (op, input, cause) in cases {
        let (status, message) = refusal(["fit", op], &common::fixture(input), &[]);
        assert!(status == Some(1) && message.contains(cause), "{message}");
    }
}

#[test]
fn eval_gives_the_information() {
    let arrays = results_and_output(["eval", "poisson_log_glm_lpmf"], "information", &["--information"]).0;
    assert_eq!(arrays["information"], (vec![2, 2], vec![8.0, 4.0, 4.0, 4.0]));
}
