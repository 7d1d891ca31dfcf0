//! Every statistic and its gradient against the reference, on seeded inputs of many shapes and layouts.

use ogive_core::stats::{Kind, Method, Ties};
use ogive_core::{DType, Memory, resolve_axes};

use super::case::Case;
use super::inputs::Pattern;
use super::spec::Spec;
use crate::cases::{Numbers, Order, Random};
use crate::check::{Check, Settings};

/// Statistics that between them use every kernel, and stand for all where each case is costly.
const REPRESENTATIVES: [Kind; 8] = {
    use Kind::*;
    [Sum, Var, ArgMax, LogSumExp, CumSum, Sort, TopK, Quantile]
};

type Shape = (Vec<usize>, Vec<isize>);

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    let few = settings.quick && settings.gpu;
    for &kind in Kind::ALL {
        let representative = REPRESENTATIVES.contains(&kind);
        for &dtype in DType::ALL {
            let mut add = |name, shapes: Vec<Shape>| checks.push(check(kind, name, dtype, shapes));
            if settings.floats().contains(&dtype) {
                add(
                    "shapes",
                    small(if few {
                        1
                    } else if settings.quick || !representative {
                        2
                    } else {
                        4
                    }),
                );
                if representative {
                    add("lengths", lengths(if settings.quick { 11 } else { 13 }, few));
                }
                if kind.has_gradient() {
                    add("gradient", small(1));
                }
                if representative && dtype == DType::F32 && !settings.quick {
                    add("large", large());
                }
            } else if !few || (dtype == DType::I32 && matches!(kind, Kind::Sum | Kind::Sort | Kind::Quantile))
            {
                if representative || (dtype == DType::I32 && !settings.quick) {
                    add("shapes", small(1));
                }
                if representative && kind.has_gradient() && dtype.is_float() && !settings.quick {
                    add("gradient", small(1));
                }
            }
        }
    }
    checks
}

/// Each shape meets another pattern and layout in each round.
fn small(rounds: usize) -> Vec<Shape> {
    let shapes: [(&[usize], &[isize]); 11] = [
        (&[37], &[0]),
        (&[45, 4], &[1]),
        (&[5, 7, 9], &[0, 2]),
        (&[5, 7, 9], &[-2]),
        (&[3, 1, 50], &[0, 1, 2]),
        (&[140, 17], &[0]),
        (&[3, 300], &[-1]),
        (&[3, 2, 260], &[2, 0]),
        (&[6, 1], &[1]),
        (&[2, 33, 3, 4], &[1, 2]),
        (&[1100, 2], &[0]),
    ];
    shapes
        .iter()
        .cycle()
        .take(rounds * shapes.len())
        .map(|&(shape, axes)| (shape.into(), axes.into()))
        .collect()
}

/// Lengths around each power of two, which is where tiles end.
fn lengths(most: u32, few: bool) -> Vec<Shape> {
    let around = |power: u32| {
        [(1 << power) - 1, 1 << power, (1 << power) + 1].into_iter().skip(if few { 2 } else { 0 })
    };
    (1..=most).flat_map(around).map(|len: usize| (vec![(300 / len).clamp(1, 9), len], vec![1])).collect()
}

/// More rows than a grid dimension holds, and rows that take many tiles.
fn large() -> Vec<Shape> {
    vec![
        (vec![65_539, 2], vec![1]),
        (vec![131_075], vec![0]),
        (vec![65_537, 2], vec![0]),
        (vec![1030, 70], vec![0]),
    ]
}

fn check<M: Memory>(kind: Kind, name: &'static str, dtype: DType, shapes: Vec<Shape>) -> Check<M> {
    use Kind::*;
    let adds =
        matches!(kind, Sum | Mean | Var | Std | LogSumExp | CumSum | LogCumSumExp | FalseDiscoveryControl);
    let gradient = name == "gradient";
    let patterns = match name {
        "large" => &[Pattern::Random, Pattern::FewValued, Pattern::Offset][..],
        _ if adds && gradient => &Pattern::ALL[..7],
        _ if adds => &Pattern::ALL[..9],
        _ => &Pattern::ALL,
    };
    Check::new(kind.name(), name, dtype, move |context, record| {
        let random = &mut Random::new();
        for (number, (shape, axes)) in shapes.iter().enumerate() {
            let axes = if kind.keeps_axis() { &axes[..1] } else { axes };
            let length = resolve_axes(axes, shape.len())?.iter().map(|&axis| shape[axis]).product();
            let pattern = patterns[(number + kind as usize) % patterns.len()];
            let order = if name == "large" || random.below(2) == 0 {
                Order::RowMajor
            } else {
                Order::ALL[random.below(5)]
            };
            let mut x = pattern.draw(dtype, shape, length, random).ordered(order);
            if kind == FalseDiscoveryControl {
                x = Numbers::new(dtype, shape, |index| x.values[index].abs() / 4.0).ordered(order);
            }
            let mut spec = vary(Spec::new(kind, axes), length, number, random);
            // A device compiles a kernel for each variant.
            if context.settings.gpu && context.settings.quick {
                spec.wide = false;
                spec.method = if spec.method.interpolates() { Method::Linear } else { Method::Nearest };
            }
            let case = Case { spec, x, region: format!("{pattern:?}") };
            case.judge(context, gradient.then_some(random), record)?;
            if name == "large" && number < 2 && matches!(kind, Sort | Quantile) {
                case.judge(context, Some(random), record)?;
            }
        }
        Ok(())
    })
}

/// Draws the options that the statistic has.
fn vary(mut spec: Spec, length: usize, number: usize, random: &mut Random) -> Spec {
    use Kind::*;
    let [keepdims, wide, first, second] = [0; 4].map(|_| random.below(2) == 0);
    (spec.keepdims, spec.wide) = (keepdims, wide);
    match spec.kind {
        Var | Std => spec.ddof = random.below(length.min(3)),
        Sort | ArgSort | TopK => {
            (spec.descending, spec.with_indices) = (first, second && spec.kind != ArgSort)
        }
        Median | Quantile | Percentile => {
            (spec.method, spec.skip_nan) = (Method::ALL[number * 5 % Method::ALL.len()], first)
        }
        RankData => {
            let all = [Ties::Average, Ties::Min, Ties::Max, Ties::Dense, Ties::Ordinal];
            (spec.ties, spec.skip_nan) = (all[random.below(all.len())], first);
        }
        FalseDiscoveryControl => spec.skip_nan = first,
        _ => {}
    }
    let count = [1, 3, 5, 40][random.below(4)];
    match spec.kind {
        TopK => spec.k = Some([1, length.min(5), 1 + random.below(length), length][random.below(4)]),
        // Sixteenths often put a quantile exactly on an element or between two.
        Quantile if second => spec.q = Some((0..count).map(|_| random.below(17) as f64 / 16.0).collect()),
        Quantile => spec.q = Some((0..count).map(|_| random.even(0.0, 1.0)).collect()),
        Percentile => spec.q = Some((0..count).map(|_| random.below(101) as f64).collect()),
        _ => {}
    }
    spec
}
