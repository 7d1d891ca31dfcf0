//! `ogive eval` and `ogive devices`, as a user runs them.

mod common;

use std::path::Path;
use std::process::{Command, Output};

use common::{Arrays, BINARY, fixture};

const OP: &str = "neg_binomial_2_log_lpmf";

fn eval(op: &str, input: &Path, flags: &[&str]) -> (Output, Vec<u8>) {
    common::run(["eval", op], input, flags)
}

fn results(op: &str, name: &str, flags: &[&str]) -> Arrays {
    common::results_and_output(["eval", op], name, flags).0
}

fn refusal(op: &str, input: &Path, flags: &[&str]) -> (Option<i32>, String) {
    common::refusal(["eval", op], input, flags)
}

#[test]
fn values_and_gradients_have_their_names_and_shapes() {
    let each = results(OP, "plain", &["--pointwise", "--grad"]);
    assert_eq!(Vec::from_iter(each.keys()), ["d_eta", "d_phi", "value"]);
    assert_eq!([&each["value"].0[..], &each["d_phi"].0], [&[2, 3][..], &[3]]);
    // With mean 1 and phi = 2, P(1) is 8/27.
    assert!((each["value"].1[1] - (8.0_f64 / 27.0).ln()).abs() < 1e-15);

    let total = results(OP, "plain", &["--wrt", "phi"]);
    assert_eq!((total.len(), total["value"].0.len(), &total["d_phi"]), (2, 0, &each["d_phi"]));
    assert!((total["value"].1[0] - each["value"].1.iter().sum::<f64>()).abs() < 1e-14);
    assert_eq!(results(OP, "plain", &["--axes", "-1"])["value"].0, [2]);
    assert_eq!(results(OP, "plain", &["--axes=0", "--keepdims"])["value"].0, [1, 3]);
    assert_eq!(results(OP, "plain", &["--propto="])["value"].1, [0.0]);
}

#[test]
fn second_derivatives_have_their_names_and_shapes() {
    let expected: [(_, &[u64], &[f64]); 9] = [
        ("d2_y_y", &[2], &[0.0; 2]),
        ("d2_y_alpha", &[2], &[2.0, 0.25]),
        ("d2_y_beta", &[2], &[-1.0; 2]),
        ("d2_alpha_alpha", &[2], &[-std::f64::consts::PI.powi(2) / 6.0; 2]),
        ("d2_alpha_beta", &[2], &[0.5; 2]),
        ("d2_beta_beta", &[2], &[-0.25; 2]),
        ("hv_y", &[2], &[-3.0; 2]),
        ("hv_alpha", &[], &[4.5]),
        ("hv_beta", &[], &[-0.5]),
    ];
    let all = results("gamma_lpdf", "tangents", &["--pointwise", "--hessian", "--hessian-vector"]);
    assert_eq!(all.len(), 4 + expected.len());
    for (name, shape, values) in expected {
        let is_close = all[name].1.iter().zip(values).all(|(a, b)| (a - b).abs() < 1e-13);
        assert!(all[name].0 == shape && is_close, "{name}: {:?}", all[name]);
    }
    let some = results(OP, "plain", &["--hessian", "--wrt=phi"]);
    assert_eq!(Vec::from_iter(some.keys()), ["d2_phi_phi", "d_phi", "value"]);
    assert_eq!(some["d2_phi_phi"].0, [2, 3]);
    assert_eq!(results("expit", "order", &["--hessian"])["d2_x_x"].1[1], 0.0);

    // With every mean at 1, the Hessian is -[[2, 3], [3, 5]].
    let glm = results("poisson_log_glm_lpmf", "design", &["--hessian-vector", "--repeat=1"]);
    assert!(
        (glm["hv_alpha"].1[0] - 4.0).abs() < 1e-14 && (glm["hv_beta"].1[0] - 7.0).abs() < 1e-14,
        "{glm:?}"
    );
}

#[test]
fn second_derivatives_of_an_op_with_rows() {
    // Both classes have the chance 1/2 in each row, so a row's variance is 1/4.
    let arrays = results("ordered_logistic_glm_lpmf", "ordinal", &["--hessian-vector", "--information"]);
    assert_eq!(arrays["information"], (vec![2, 2], vec![1.25, -0.75, -0.75, 0.5]));
    assert_eq!([arrays["hv_beta"].1[0], arrays["hv_c"].1[0]], [1.5, -1.0]);
}

#[test]
fn second_derivatives_that_do_not_exist_are_refused() {
    let cases = [
        (OP, "plain", "--hessian-vector", "needs an array tangent_<arg>"),
        ("poisson_log_glm_lpmf", "design", "--hessian", "no pointwise Hessian"),
        ("ordered_logistic_glm_lpmf", "ordinal", "--hessian", "use `hessian_vector`"),
        ("gamma_cdf", "tangents", "--hessian-vector", "no second derivatives"),
        ("max", "order", "--hessian", "max does not take --hessian"),
    ];
    for (op, name, flag, cause) in cases {
        let (status, message) = refusal(op, &fixture(name), &[flag]);
        assert!(status != Some(0) && message.contains(cause), "{op} {flag}: {status:?}, {message}");
    }
}

#[test]
fn statistics_take_their_options() {
    assert_eq!(results("quantile", "order", &["--axes=1"])["value"], (vec![2, 2], vec![-1.0, 0.5, 0.0, 2.0]));
    assert_eq!(results("topk", "order", &[])["indices"], (vec![2, 2], vec![2.0, 1.0, 0.0, 1.0]));
    assert_eq!(results("max", "order", &["--grad"])["d_x"].1, [0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    assert_eq!(results("rankdata", "order", &["--ties=dense"])["value"].1, [1.0, 2.0, 3.0, 3.0, 2.0, 1.0]);
    assert_eq!(
        results("searchsorted", "search", &["--side=right"])["value"].1,
        [0.0, 3.0, 3.0, 4.0, 4.0, 1.0]
    );
}

#[test]
fn statistics_take_weights() {
    let mean = results("mean", "weighted", &["--axes=1", "--wrt=weights"]);
    assert_eq!(Vec::from_iter(mean.keys()), ["d_weights", "value"]);
    assert_eq!((&mean["value"].1, &mean["d_weights"].1), (&vec![-0.5, 1.0], &vec![0.125, 0.375, -0.125]));
    assert_eq!(results("quantile", "weighted", &["--method=inverted_cdf"])["value"].1, [-1.0]);
    assert!(refusal("quantile", &fixture("weighted"), &[]).1.contains("only inverted_cdf takes weights"));
}

#[test]
fn every_way_of_saving_gives_the_same_result() {
    let flags = ["--pointwise", "--grad"];
    let plain = results(OP, "plain", &flags);
    for name in ["compressed", "fortran", "big_endian", "bool_counts", "float_counts", "integers", "extra"] {
        assert_eq!(results(OP, name, &flags), plain, "{name}");
    }
    let warning = String::from_utf8(eval(OP, &fixture("extra"), &[]).0.stderr).unwrap();
    assert!(warning.contains(r#"ignoring the array "weight""#), "{warning}");
}

#[test]
fn bad_input_is_refused_by_name() {
    let cases: [(&str, &[&str], &str); 15] = [
        ("absent", &[], "cannot open"),
        ("missing", &[], "the array phi is missing"),
        ("wrong_shape", &[], "phi has shape [2], which does not broadcast with y's [2, 3]"),
        ("outside", &[], "neg_binomial_2_log_lpmf: phi[1] is -0.1, but must be positive"),
        ("complex", &[], "its type <c16 is not"),
        ("pickled", &[], "cannot read the array eta"),
        ("nested", &[], "it holds records"),
        ("promise", &[], "its header promises the shape [1099511627776]"),
        ("overflow", &[], "its header promises the shape"),
        ("long_header", &[], "its header is too long"),
        ("outer", &["--pointwise"], "do not fit in memory"),
        ("plain", &["--axes=2"], "axis 2 is out of range"),
        ("plain", &["--wrt=y"], "y takes whole numbers"),
        ("plain", &["--device=1"], "there is no cpu device 1"),
        ("plain", &["--backend", "wgpu", "--device=99"], "wgpu"),
    ];
    for (name, flags, cause) in cases {
        let (status, message) = refusal(OP, &fixture(name), flags);
        assert!(status == Some(1) && message.contains(cause), "{name} {flags:?}: {status:?}, {message}");
    }
    assert!(refusal("lgama", &fixture("plain"), &[]).1.contains("there is no op lgama"));
    for flags in [&["--ddof=1"][..], &["--pointwise", "--axes=0"], &["--backend=tpu"], &["--repeat=0"]] {
        assert_eq!(refusal(OP, &fixture("plain"), flags).0, Some(2), "{flags:?}");
    }
}

#[test]
fn a_truncated_or_damaged_file_is_refused() {
    let (bytes, file) = (std::fs::read(fixture("plain")).unwrap(), tempfile::NamedTempFile::new().unwrap());
    let mut damaged = bytes.clone();
    damaged[bytes.windows(8).position(|window| window == 5_f64.to_le_bytes()).unwrap()] ^= 1;
    for (bytes, cause) in
        [(&bytes[..0], "truncated"), (&bytes[..bytes.len() / 2], "truncated"), (&damaged, "checksum")]
    {
        std::fs::write(&file, bytes).unwrap();
        let (status, message) = refusal(OP, file.path(), &[]);
        assert!(status == Some(1) && message.contains(cause), "{status:?}, {message}");
    }
}

#[test]
fn a_result_past_the_devices_buffer_limit_is_refused() {
    if ogive_wgpu::devices().is_empty() {
        use std::io::Write;
        return writeln!(std::io::stderr(), "skipped: there is no GPU adapter").unwrap();
    }
    let (status, message) = refusal(OP, &fixture("outer"), &["--pointwise", "--backend", "wgpu"]);
    assert!(status == Some(1) && message.contains("limit"), "{status:?}, {message}");
}

#[test]
fn repeating_prints_the_median() {
    let line = eval(OP, &fixture("plain"), &["--repeat=3"]).0.stdout;
    assert!(serde_json::from_slice::<serde_json::Value>(&line).unwrap()["median_s"].as_f64().unwrap() > 0.0);
}

#[test]
fn devices_lists_every_backend() {
    let listing = String::from_utf8(Command::new(BINARY).arg("devices").output().unwrap().stdout).unwrap();
    assert!(["cpu", "wgpu", "cuda"].iter().all(|name| listing.contains(name)), "{listing}");
}
