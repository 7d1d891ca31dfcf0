//! The memory that statistics and errors use. Spare buffers are shared by the whole process, so these tests have their own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ogive_core::density::Normal;
use ogive_core::op::Options;
use ogive_core::stats::{Kind, Statistic};
use ogive_core::{Array, DType, Element, Op, Typed, View, release_spare_memory, with_element};
use ogive_cpu::Cpu;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serial_test::serial;

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

fn count(change: isize) {
    let (now, peak) = BYTES.get();
    BYTES.set((now + change, peak.max(now + change)));
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The most memory that a call holds beyond its outputs, over the size of its random input.
fn scratch(statistic: &Statistic, dtype: DType, shape: &[usize]) -> f64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let values = (0..shape.iter().product()).map(|_: usize| random.random_range(-100.0..100.0));
    let x = with_element!(dtype, T => Array::from_vec(values.map(<T as Element>::from_f64).collect(), shape).unwrap());
    // With no spare buffers, every buffer of the call is counted.
    release_spare_memory();
    BYTES.set((0, 0));
    let outputs = statistic.run(&Cpu::serial(), &x.view()).unwrap();
    let kept: usize =
        outputs.indices.iter().chain([&outputs.value]).map(|array| array.len() * array.dtype().size()).sum();
    (BYTES.get().1 as usize - kept) as f64 / (x.len() * dtype.size()) as f64
}

#[test]
#[serial]
fn a_sort_needs_no_more_scratch_than_its_input() {
    let sort = Statistic::new(Kind::Sort).axes(&[0]);
    let narrow = sort.clone().with_indices(true).index_type(DType::I32);
    for dtype in [DType::F64, DType::F32, DType::I16] {
        for (statistic, shape) in
            [(&sort, [1 << 21, 1]), (&narrow, [1 << 21, 1]), (&narrow, [1 << 19, 2]), (&narrow, [1000, 2000])]
        {
            let scratch = scratch(statistic, dtype, &shape);
            assert!(scratch < 1.1, "{dtype}{shape:?} takes {scratch:.2} times its size, for {statistic:?}");
        }
    }
}

#[test]
#[serial]
fn a_dense_row_is_sorted_in_its_output() {
    for kind in [Kind::Sort, Kind::ArgSort] {
        assert!(scratch(&Statistic::new(kind), DType::F32, &[1 << 21]) < 0.02);
    }
}

#[test]
#[serial]
fn three_quantiles_need_under_a_quarter_of_their_input() {
    for dtype in [DType::F64, DType::F32, DType::I8] {
        let scratch = scratch(&Statistic::new(Kind::Quantile).qs(&[0.25, 0.5, 0.75]), dtype, &[1 << 21]);
        assert!(scratch < 0.25, "{dtype} takes {scratch:.2} times its size");
    }
}

#[test]
#[serial]
fn a_bad_element_is_named_without_room_for_the_broadcast() {
    const LEN: usize = 3000;
    let (mut y, mu) = ([0.5_f32; LEN], [0.0_f32; LEN]);
    y[2021] = f32::NAN;
    let args = [View::from_slice(&y, &[LEN, 1]).unwrap(), mu[..].into(), View::scalar(&1_f32)].map(Some);
    release_spare_memory();
    BYTES.set((0, 0));
    let outputs =
        Op::density::<Normal, _>().run(&Cpu::serial(), &args, None, &Options::default().sum(&[]).checked());
    assert_eq!(outputs.unwrap_err().to_string(), "normal_lpdf: y[2021, 0] is NaN, but must be a number");
    let peak = BYTES.get().1 as usize;
    assert!(peak < LEN * LEN / 10, "it took {peak} bytes");
}

#[test]
#[serial]
fn a_dropped_output_is_kept_until_it_is_released() {
    let x = vec![1.0_f64; 1 << 18];
    release_spare_memory();
    drop(Statistic::new(Kind::CumSum).run(&Cpu::serial(), &x[..].into()).unwrap());
    BYTES.set((0, 0));
    assert_eq!(release_spare_memory(), size_of_val(&x[..]));
    assert!(-BYTES.get().0 >= size_of_val(&x[..]) as isize);
}
