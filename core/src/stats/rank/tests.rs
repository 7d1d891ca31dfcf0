use proptest::prelude::*;

use super::*;

fn rule(method: Method, percent: bool) -> RankRule {
    RankRule { method, percent }
}

proptest! {
    #[test]
    fn ranks_follow_the_rounded_f64_product(thousandths in 0..=1000_u32, tens in 0..400_000_000_usize, shift in 0..28_u32) {
        let (q, last) = (f64::from(thousandths) / 1000.0, (tens >> shift) * 10);
        let position = last as f64 * q;
        let near = |method| rule(method, false).rank(q, last + 1).near as f64;
        prop_assert_eq!(near(Method::Lower), position.floor());
        prop_assert_eq!(near(Method::Higher), position.ceil());
        prop_assert_eq!(near(Method::Nearest), position.round_ties_even());
        let linear = rule(Method::Linear, false).rank(q, last + 1);
        prop_assert_eq!(linear.weight, (position - linear.near as f64).abs());
    }

    #[test]
    fn words_of_32_bits_are_enough(q in 0.0..=1.0, count in 1..u32::MAX, percent: bool) {
        for &method in Method::ALL {
            for (q, count) in [(q, count), (1.0, u32::MAX - 1)] {
                let q = RankRule::encode(if percent { q * 100.0 } else { q });
                let (near, far, weight) = rule(method, percent).evaluate(q, count);
                let wide = rule(method, percent).evaluate(q.map(u64::from), count.into());
                prop_assert_eq!((u64::from(near), u64::from(far), weight.map(u64::from)), wide);
            }
        }
    }
}

#[test]
fn a_percentile_is_exact_for_its_decimal() {
    for hundredths in (0..=10_000).step_by(5) {
        for method in [Method::Lower, Method::Higher] {
            assert_eq!(rule(method, true).rank(hundredths as f64 / 100.0, 2001).near, hundredths / 5);
        }
    }
}

#[test]
fn the_smallest_quantile_is_not_zero() {
    assert_eq!(rule(Method::Higher, false).rank(f64::MIN_POSITIVE, 5).near, 1);
    assert_eq!(rule(Method::Higher, true).rank(f64::MIN_POSITIVE, 5).near, 1);
    assert_eq!(rule(Method::Higher, false).rank(-0.0, 5).near, 0);
}
