//! Identities of the incomplete beta and gamma functions, over the whole range of shapes.

use ogive_core::op::Function;
use ogive_core::special::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Uniform in the logarithm.
fn spread(low: f64, high: f64) -> impl Strategy<Value = f64> {
    (low.ln()..high.ln()).prop_map(f64::exp)
}

/// The same tests for each type. Arguments are drawn in f64 and rounded, and results are compared in f64.
macro_rules! identities {
    ($module:ident, $float:ty) => {
        mod $module {
            use super::*;

            const EPSILON: f64 = <$float>::EPSILON as f64;
            const MIN: f64 = 2.0 * <$float>::MIN_POSITIVE as f64;
            const MAX: f64 = 0.5 * <$float>::MAX as f64;

            fn rounded(x: f64) -> f64 {
                x as $float as f64
            }

            fn at<F: Function<N>, const N: usize>(_: F, args: [f64; N]) -> f64 {
                F::at(args.map(|x| x as $float)) as f64
            }

            fn shape() -> impl Strategy<Value = f64> {
                let whole = (1..40).prop_map(f64::from);
                prop_oneof![spread(MIN, MAX), spread(1e-9, 1e9), spread(1e-2, 1e3), whole].prop_map(rounded)
            }

            /// A shape to which 1 can be added exactly.
            fn dyadic() -> impl Strategy<Value = f64> {
                spread(1.0, 1e6).prop_map(|count| count.round() / 256.0)
            }

            fn unit() -> impl Strategy<Value = f64> {
                let near_one = spread(EPSILON, 0.5).prop_map(|y| 1.0 - y);
                prop_oneof![0.01..0.99, spread(MIN, 0.5), near_one].prop_map(rounded)
            }

            /// Two shapes, and a point that is anywhere or near the mean.
            fn beta_point(shapes: impl Strategy<Value = (f64, f64)>) -> impl Strategy<Value = [f64; 3]> {
                (shapes, unit(), proptest::option::of(-6.0..6.0)).prop_map(|((a, b), x, depth): (_, _, Option<f64>)| {
                    let deviation = (1.0 / (a + 1.0) + 1.0 / (b + 1.0)).sqrt();
                    let near = |depth: f64| 1.0 / (1.0 + (b + 1.0) / (a + 1.0) * (depth * deviation).exp());
                    [a, b, rounded(depth.map_or(x, near).clamp(MIN, 1.0 - EPSILON))]
                })
            }

            fn gamma_point(a: impl Strategy<Value = f64>) -> impl Strategy<Value = [f64; 2]> {
                (a, shape(), proptest::option::of(-6.0..6.0)).prop_map(|(a, x, depth): (_, _, Option<f64>)| {
                    [a, rounded(depth.map_or(x, |depth| (a + 1.0) * (depth / (a + 1.0).sqrt()).exp()))]
                })
            }

            /// How far the logarithm of a tail may be off.
            fn slack(ln: f64) -> f64 {
                32.0 * EPSILON * (1.0 + ln.abs().min(MAX))
            }

            fn beta_logs(args: [f64; 3]) -> [f64; 2] {
                [at(LogBetainc, args), at(LogBetaincc, args)]
            }

            fn gamma_logs(args: [f64; 2]) -> [f64; 2] {
                [at(LogGammainc, args), at(LogGammaincc, args)]
            }

            fn check_tails(tails: [f64; 2], logs: [f64; 2]) {
                assert!((tails[0] + tails[1] - 1.0).abs() <= 4.0 * EPSILON, "{tails:?}");
                for (tail, ln) in tails.into_iter().zip(logs) {
                    assert!((0.0..=1.0).contains(&tail) && ln <= 0.0, "{tail}, {ln}");
                    let floor = (MIN / EPSILON).ln();
                    assert!((tail.ln().max(floor) - ln.max(floor)).abs() <= slack(ln), "{tail}, {ln}");
                }
            }

            /// From the log tails at one point to those at another, the lower does not fall nor the upper rise.
            fn check_order(left: [f64; 2], right: [f64; 2]) {
                assert!(left[0] <= right[0] + slack(right[0]), "{left:?}, {right:?}");
                assert!(right[1] <= left[1] + slack(left[1]), "{left:?}, {right:?}");
            }

            /// `p` lies between the tails a few roundings to either side of `x`.
            fn check_root(p: f64, x: f64, logs: impl Fn(f64) -> [f64; 2]) {
                let target = [p.ln(), (-p).ln_1p()];
                check_order(logs((x * (1.0 - 8.0 * EPSILON) - MIN).max(0.0)), target);
                check_order(target, logs(x * (1.0 + 8.0 * EPSILON) + MIN));
            }

            /// `e^sum = e^first + e^second`
            fn check_sum(sum: f64, first: f64, second: f64) {
                let total = first.max(second) + (-(first - second).abs()).exp().ln_1p();
                assert!((sum - total).abs() <= slack(sum), "{sum}, {first}, {second}");
            }

            proptest! {
                #![proptest_config(config())]

                #[test]
                fn beta_tails_agree(args in beta_point((shape(), shape()))) {
                    check_tails([at(Betainc, args), at(Betaincc, args)], beta_logs(args));
                }

                #[test]
                fn gamma_tails_agree(args in gamma_point(shape())) {
                    check_tails([at(Gammainc, args), at(Gammaincc, args)], gamma_logs(args));
                }

                #[test]
                fn beta_is_symmetric([a, b, x] in beta_point((shape(), shape()))) {
                    let y = rounded(1.0 - x);
                    let ([lower, upper], logs) = (beta_logs([b, a, y]), beta_logs([a, b, 1.0 - y]));
                    check_order(logs, [upper, lower]);
                    check_order([upper, lower], logs);
                }

                #[test]
                fn beta_is_monotonic([a, b, x] in beta_point((shape(), shape())), step in spread(EPSILON, 0.5)) {
                    let logs = beta_logs([a, b, x]);
                    check_order(beta_logs([a, b, x * (1.0 - step)]), logs);
                    check_order(beta_logs([a * (1.0 + step), b, x]), logs);
                    check_order(logs, beta_logs([a, b * (1.0 + step), x]));
                }

                #[test]
                fn gamma_is_monotonic([a, x] in gamma_point(shape()), step in spread(EPSILON, 0.5)) {
                    check_order(gamma_logs([a, x * (1.0 - step)]), gamma_logs([a, x]));
                    check_order(gamma_logs([a * (1.0 + step), x]), gamma_logs([a, x]));
                }

                /// DLMF 8.17.16 for both tails: `(a + b) I(a, b) = a I(a + 1, b) + b I(a, b + 1)`.
                #[test]
                fn beta_recurs([a, b, x] in beta_point((dyadic(), dyadic()))) {
                    let [sum, first, second] = [[a, b, x], [a + 1.0, b, x], [a, b + 1.0, x]].map(beta_logs);
                    for side in 0..2 {
                        check_sum(sum[side], first[side] + (a / (a + b)).ln(), second[side] + (b / (a + b)).ln());
                    }
                }

                /// DLMF 8.8.5 twice: `(a + 1 + x) P(a + 1) = (a + 1) P(a + 2) + x P(a)`, and so for `Q`.
                #[test]
                fn gamma_recurs([a, x] in gamma_point(dyadic())) {
                    let [sum, first, second] = [a + 1.0, a + 2.0, a].map(|a| gamma_logs([a, x]));
                    let ln_share = |part: f64| part.ln() - (a + 1.0 + x).ln();
                    for side in 0..2 {
                        check_sum(sum[side], first[side] + ln_share(a + 1.0), second[side] + ln_share(x));
                    }
                }

                #[test]
                fn beta_inverts(a in shape(), b in shape(), p in unit()) {
                    let x = at(Betaincinv, [a, b, p]);
                    prop_assert!((0.0..=1.0).contains(&x), "{x}");
                    check_root(p, x, |x| beta_logs([a, b, x.min(1.0)]));
                }

                #[test]
                fn gamma_inverts(a in shape(), p in unit()) {
                    let x = at(Gammaincinv, [a, p]);
                    prop_assert!(x >= 0.0, "{x}");
                    check_root(p, x, |x| gamma_logs([a, x]));
                }
            }
        }
    };
}

identities!(in_f32, f32);
identities!(in_f64, f64);
