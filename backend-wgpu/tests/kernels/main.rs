//! The GPU kernels against the host, at the sizes and strides where their plans change.
//!
//! What must hold on every backend is in the conformance suite.

mod arithmetic;
mod glm;
mod map;
mod matrices;
mod memory;
mod statistics;

use std::sync::OnceLock;

use ogive_core::op::{Options, Outputs};
use ogive_core::{Array, Backend, DType, Element, Layout, Op, Typed, View, with_element};
use ogive_cubecl::Features;
use ogive_wgpu::{Buffer, Gpu};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// The default adapter. Software drivers do not offer their subgroups, so `OGIVE_TEST_SUBGROUP` turns on those of some
/// size, and with them the kernels that hardware gets.
fn open() -> ogive_core::Result<Gpu> {
    let Ok(size) = std::env::var("OGIVE_TEST_SUBGROUP") else { return ogive_wgpu::open(None) };
    static FORCED: OnceLock<Gpu> = OnceLock::new();
    let (gpu, features) = (ogive_wgpu::open(None)?, Features { subgroup: size.parse().unwrap(), ptx: false });
    Ok(FORCED.get_or_init(|| gpu.with_features(features).expect("the adapter has such subgroups")).clone())
}

/// That adapter. Without one, the test says so and ends; one that does not open fails it.
macro_rules! gpu {
    () => {
        match $crate::open() {
            Ok(gpu) => gpu,
            Err(error) => {
                assert!(ogive_wgpu::devices().is_empty(), "{error}");
                // Written past the test harness, which hides what a passing test prints.
                std::io::Write::write_all(&mut std::io::stderr(), format!("NOT RUN: {error}\n").as_bytes())
                    .unwrap();
                return;
            }
        }
    };
}
use gpu;

fn floats(gpu: &Gpu) -> Vec<DType> {
    [DType::F32, DType::F64].into_iter().filter(|&dtype| gpu.supports(dtype)).collect()
}

fn array(dtype: DType, values: &[f64], shape: &[usize]) -> Array {
    with_element!(dtype, T => Array::from_vec(values.iter().map(|&x| <T as Element>::from_f64(x)).collect(), shape))
        .unwrap()
}

/// Whole numbers from -3 to 3, whose sums are exact in any order.
fn small(len: usize, seed: u64) -> Vec<f64> {
    let mut random = StdRng::seed_from_u64(seed);
    (0..len).map(|_| f64::from(random.random_range(-3..=3))).collect()
}

/// How an array lies in its memory.
#[derive(Clone, Copy, Debug)]
enum Order {
    Rows,
    Columns,
    /// Every axis backwards, with gaps, after an offset.
    Reversed,
    /// Row-major, from an element that starts no vector.
    Unaligned,
}

/// An array on the device, with its values on the host in row-major order.
struct Sample {
    memory: Array<Buffer>,
    layout: Layout,
    values: Vec<f64>,
}

impl Sample {
    fn new(gpu: &Gpu, dtype: DType, values: Vec<f64>, shape: &[usize], order: Order) -> Self {
        let backwards: Vec<_> = (0..shape.len()).rev().collect();
        let dense = Layout::contiguous(shape);
        let (layout, len) = match order {
            Order::Rows => (dense, values.len()),
            Order::Columns => {
                (Layout::contiguous(dense.with_axes(&backwards).shape()).with_axes(&backwards), values.len())
            }
            Order::Unaligned => (Layout::new(shape, dense.strides(), 1), values.len() + 1),
            Order::Reversed => {
                let strides: Vec<_> = dense.strides().iter().map(|stride| -2 * stride).collect();
                (Layout::new(shape, &strides, 2 * values.len()), 2 * values.len() + 1)
            }
        };
        let mut memory = vec![f64::NAN; len];
        values.iter().enumerate().for_each(|(index, &value)| memory[layout.position(index)] = value);
        Self { memory: gpu.upload(&array(dtype, &memory, &[len]).view()).unwrap(), layout, values }
    }

    fn small(gpu: &Gpu, dtype: DType, shape: &[usize], order: Order, seed: u64) -> Self {
        Self::new(gpu, dtype, small(shape.iter().product(), seed), shape, order)
    }

    fn view(&self) -> View<'_, Buffer> {
        self.memory.view().with(|_| self.layout.clone())
    }
}

fn run(gpu: &Gpu, op: &Op, args: &[&Sample], options: &Options) -> Outputs<Buffer> {
    op.run(gpu, &args.iter().map(|arg| Some(arg.view())).collect::<Vec<_>>(), None, options).unwrap()
}

fn read(gpu: &Gpu, array: &Array<Buffer>) -> Vec<f64> {
    gpu.download(&array.view()).unwrap().view().to_f64()
}

#[track_caller]
fn assert_holds(gpu: &Gpu, array: Option<&Array<Buffer>>, expected: &[f64], context: impl std::fmt::Debug) {
    let (array, actual) = array.map(|array| (array, read(gpu, array))).unwrap();
    assert_eq!(actual.len(), expected.len(), "{context:?}");
    if let Some(index) = (0..actual.len()).find(|&index| actual[index] != expected[index]) {
        panic!(
            "{context:?}: element {index} of {:?} is {}, not {}",
            array.shape(),
            actual[index],
            expected[index]
        );
    }
}
