//! `ogive sample`, as a user runs it. The conformance suite checks the laws.

mod common;

use common::{Arrays, fixture, refusal, results_and_output};

fn draws(family: &str, flags: &[&str]) -> Arrays {
    results_and_output(["sample", family], "plain", flags).0
}

#[test]
fn the_seed_fixes_the_draws_and_their_shape_comes_first() {
    let [first, again, other] = ["--seed=1", "--seed=1", "--seed=2"]
        .map(|seed| draws("neg_binomial_2_log", &[seed, "--shape", "10,4"]).remove("value").unwrap());
    assert_eq!(first.0, [10, 4, 2, 3]);
    assert!(first == again && first != other);
}

#[test]
fn gradients_have_their_names_and_shapes() {
    let flags = ["--seed=1", "--grad", "--repeat=2"];
    let (arrays, printed) = results_and_output(["sample", "gamma"], "tangents", &flags);
    assert_eq!(Vec::from_iter(arrays.keys()), ["d_alpha", "d_beta", "value"]);
    // A draw is in inverse proportion to the rate, which is 2.
    assert!((arrays["d_beta"].1[0] + arrays["value"].1[0] / 2.0).abs() < 1e-15);
    assert!(printed.starts_with(r#"{"median_s":"#), "{printed}");
}

#[test]
fn errors_name_their_cause() {
    let calls = [
        ("neg_binomial_2_log", "outside", "--shape=2", "phi[1] is -0.1, but must be positive"),
        ("neg_binomial_2_log", "missing", "--shape=2", "the argument phi is missing"),
        ("neg_binomial_2_log", "plain", "--grad", "they have no gradient"),
        ("neg_binomial_2_log", "plain", "--shape=4294967296,4294967296", "too many elements"),
        ("gamma_lpdf", "plain", "--shape=2", "there is no family gamma_lpdf, only std_normal, "),
    ];
    for (family, input, flag, words) in calls {
        let (status, message) = refusal(["sample", family], &fixture(input), &["--seed=1", flag]);
        assert!(status == Some(1) && message.contains(words), "{message}");
    }
}
