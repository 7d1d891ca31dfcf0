//! The map pattern: shapes, strides, types and sums.

use ogive_core::op::{Arg, Function, Options};
use ogive_core::real::{branch, repeat_while};
use ogive_core::{Backend, DType, Layout, Num, Op, Real, Typed, View, broadcast_shapes};

use crate::{Order, Sample, array, assert_holds, floats, gpu, read, run};

/// `a b |c|`, with a branch on `c` alone that can be hoisted.
struct Triple;

impl Function<3> for Triple {
    const NAME: &'static str = "a triple product";
    const ARGS: [Arg; 3] = [Arg::real("a"), Arg::real("b"), Arg::real("c")];
    fn value<R: Real>([a, b, c]: [Num<R>; 3]) -> Num<R> {
        a * b * branch(c.lt(0.0), || c * -2.0, || c + c) * 0.5
    }
}

struct Same;

impl Function<1> for Same {
    const NAME: &'static str = "same";
    const ARGS: [Arg; 1] = [Arg::real("x")];
    fn value<R: Real>([x]: [Num<R>; 1]) -> Num<R> {
        x
    }
}

/// Holds the value, summed over `axes` if there are any, and all three gradients to sums on the host.
fn check(dtype: DType, shapes: [&[usize]; 3], axes: &[isize], order: Order) {
    let gpu = gpu!();
    let args = [0, 1, 2].map(|index| Sample::small(&gpu, dtype, shapes[index], order, index as u64));
    let options = Options::default().wanted((0..3).collect());
    let options = if axes.is_empty() { options } else { options.sum(axes) };
    let outputs = run(&gpu, Op::function::<Triple, 3>(), &args.each_ref(), &options);
    let arrays = Vec::from_iter([&outputs.value].into_iter().chain(&outputs.gradients).map(Option::as_ref));

    let terms = broadcast_shapes(&shapes.map(|shape| ("", shape))).unwrap();
    let spread = Vec::from_iter(
        arrays.iter().map(|array| Layout::contiguous(array.unwrap().shape()).broadcast_to(&terms)),
    );
    let mut expected: Vec<_> = arrays.iter().map(|array| vec![0.0; array.unwrap().len()]).collect();
    for term in 0..terms.iter().product() {
        let at = [0, 1, 2, 3].map(|output| spread[output].position(term));
        let [a, b, c] = [0, 1, 2].map(|arg| args[arg].values[at[arg + 1]]);
        let results = [a * b * c.abs(), b * c.abs(), a * c.abs(), a * b * c.signum()];
        (0..4).for_each(|output| expected[output][at[output]] += results[output]);
    }
    for (array, expected) in arrays.into_iter().zip(expected) {
        assert_holds(&gpu, array, &expected, (dtype, shapes, axes, order));
    }
}

#[test]
fn stored_total_row_and_column_outputs_come_from_one_call() {
    for (rows, columns) in [(1, 1), (2, 3), (257, 1), (3, 700), (700, 3), (33, 129), (300, 257), (5000, 10)] {
        for order in [Order::Rows, Order::Columns, Order::Reversed] {
            check(DType::F32, [&[rows, columns], &[rows, 1], &[columns]], &[0, 1], order);
        }
    }
}

#[test]
fn rows_of_even_lengths_end_their_sums_in_subgroups() {
    for (rows, columns) in [(1, 2), (70, 4), (41, 6), (9, 32), (23, 24), (50, 96), (3, 512), (4200, 12)] {
        for dtype in floats(&gpu!()) {
            check(dtype, [&[rows, columns], &[rows, 1], &[rows, columns]], &[1], Order::Rows);
        }
        check(DType::F32, [&[rows, columns], &[rows, 1], &[columns]], &[0, 1], Order::Rows);
    }
}

#[test]
fn long_walks_hoist_what_depends_on_broadcast_inputs() {
    check(DType::F32, [&[1_700_001], &[], &[]], &[0], Order::Rows);
    for dtype in floats(&gpu!()) {
        check(dtype, [&[6000, 1], &[270], &[270]], &[1], Order::Rows);
    }
}

#[test]
fn batches_have_ragged_ends_and_need_no_alignment() {
    for (len, order) in [(600_001, Order::Rows), (600_002, Order::Unaligned), (600_003, Order::Reversed)] {
        check(DType::F32, [&[len], &[len], &[]], &[0], order);
    }
    check(DType::F32, [&[2401, 256], &[256], &[256]], &[0], Order::Rows);
    check(DType::F32, [&[600, 1030], &[600, 1], &[600, 1030]], &[1], Order::Rows);
}

#[test]
fn the_error_of_a_sum_does_not_grow() {
    let gpu = gpu!();
    let tenth = gpu.upload(&View::scalar(&0.1_f32)).unwrap();
    for (shape, axis) in [([4_000_000, 2], 0), ([2, 4_000_000], 1)] {
        let x = [Some(tenth.view().broadcast_to(&shape))];
        let sums = Op::function::<Same, 1>().run(&gpu, &x, None, &Options::default().sum(&[axis])).unwrap();
        let exact = f64::from((4e6 * f64::from(0.1_f32)) as f32);
        assert_holds(&gpu, sums.value.as_ref(), &[exact; 2], shape);
    }
}

#[test]
fn sums_keep_infinities_nans_signed_zeros_and_small_terms() {
    let (gpu, inf) = (gpu!(), f64::INFINITY);
    let rows = [[1.0, inf, 2.0], [inf, 1.0, -inf], [-0.0, -0.0, -0.0], [3e38, 3e38, 1.0], [1e20, 1.0, -1e20]];
    let x = Sample::new(&gpu, DType::F32, rows.concat(), &[5, 3], Order::Rows);
    let sums = run(&gpu, Op::function::<Same, 1>(), &[&x], &Options::default().sum(&[1])).value.unwrap();
    assert_eq!(format!("{:?}", read(&gpu, &sums)), "[inf, NaN, -0.0, inf, 1.0]");
}

#[test]
fn long_loops_are_not_cut_short() {
    struct Count;
    impl Function<1> for Count {
        const NAME: &'static str = "count";
        const ARGS: [Arg; 1] = [Arg::real("x")];
        fn value<R: Real>([x]: [Num<R>; 1]) -> Num<R> {
            repeat_while(40_000, x.lit(0.0), |count| count.lt(x), |count| count + 1.0)
        }
    }
    // Enough elements that a unit would take two, were it not for the loop.
    let (gpu, mut values) = (gpu!(), vec![0.0; 600_000]);
    values[..1024].fill(40_000.0);
    let x = Sample::new(&gpu, DType::F32, values, &[600_000], Order::Rows);
    assert_holds(
        &gpu,
        run(&gpu, Op::function::<Count, 1>(), &[&x], &Options::default()).value.as_ref(),
        &x.values,
        (),
    );
}

#[test]
fn every_type_is_converted_on_the_way_in() {
    let gpu = gpu!();
    let one = Sample::new(&gpu, DType::F32, vec![1.0], &[], Order::Rows);
    for &dtype in DType::ALL.iter().filter(|&&dtype| gpu.supports(dtype)) {
        let values = array(dtype, &[0.0, 1.0, 100.0, -100.0, 4e9, -5e18, 1e19], &[7]).view().to_f64();
        let x = Sample::new(&gpu, dtype, values, &[7], Order::Reversed);
        let value =
            run(&gpu, Op::function::<Triple, 3>(), &[&x, &one, &one], &Options::default()).value.unwrap();
        assert_holds(&gpu, Some(&value), &array(value.dtype(), &x.values, &[7]).view().to_f64(), dtype);
    }
}

#[test]
fn narrow_floats_are_rounded_to_nearest_on_the_way_out() {
    let gpu = gpu!();
    for dtype in [DType::F16, DType::BF16].into_iter().filter(|&dtype| gpu.supports(dtype)) {
        let values =
            (0..999).map(|index| 1.023_f64.powi(index - 520) * if index % 2 == 0 { 1.0 } else { -1.0 });
        let values = array(dtype, &values.collect::<Vec<_>>(), &[999]).view().to_f64();
        let x = Sample::new(&gpu, dtype, values, &[999], Order::Rows);
        let factor = Sample::new(&gpu, dtype, vec![1.5], &[], Order::Rows);
        let value =
            run(&gpu, Op::function::<Triple, 3>(), &[&x, &factor, &factor], &Options::default()).value;
        let exact: Vec<_> = x.values.iter().map(|x| x * 2.25).collect();
        assert_holds(&gpu, value.as_ref(), &array(dtype, &exact, &[999]).view().to_f64(), dtype);
    }
}

#[test]
fn more_arrays_than_a_kernel_can_bind_take_several_launches() {
    struct Weighted;
    impl Function<10> for Weighted {
        const NAME: &'static str = "weighted";
        const ARGS: [Arg; 10] = [Arg::real("x"); 10];
        fn value<R: Real>(args: [Num<R>; 10]) -> Num<R> {
            (1..10).fold(args[0] * 0.0, |sum, index| sum + args[index] * index as f64)
        }
    }
    let gpu = gpu!();
    let x = Sample::small(&gpu, DType::F32, &[5], Order::Rows, 0);
    let outputs =
        run(&gpu, Op::function::<Weighted, 10>(), &[&x; 10], &Options::default().wanted((0..10).collect()));
    assert_holds(&gpu, outputs.value.as_ref(), &Vec::from_iter(x.values.iter().map(|x| x * 45.0)), ());
    for (index, gradient) in outputs.gradients.iter().enumerate() {
        assert_holds(&gpu, gradient.as_ref(), &[index as f64; 5], index);
    }
}
