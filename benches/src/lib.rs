//! The inputs, devices and timer that Ogive's benchmarks share.

use std::time::Instant;

use ogive_core::op::{Arg, ArgRole, Domain, Options, Outputs};
use ogive_core::{Array, Backend, DType, Element, Memory, Op, with_element};
use ogive_wgpu::Gpu;
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// Everyday arguments of any op of the catalogue, for `len` terms. A GLM gets this many `columns`.
pub fn arguments(op: &Op, dtype: DType, len: usize, columns: usize) -> Vec<Array> {
    ogive_conformance::table::everyday(op, dtype, len).unwrap_or_else(|| regression(op, dtype, len, columns))
}

/// The total with all gradients for a likelihood, and the value alone for any other op.
pub fn options(op: &Op) -> Options {
    let total = Options::default().sum(&[]).wanted(op.parameters());
    if op.kind().is_summed() { total } else { Options::default() }
}

/// The first device of each GPU backend. One that has none says why.
pub fn gpus() -> impl Iterator<Item = Gpu> {
    let opened = [ogive_wgpu::open(None), ogive_cuda::open(None)];
    opened.into_iter().filter_map(|gpu| gpu.inspect_err(|error| eprintln!("skipped: {error}")).ok())
}

/// Reads a call's results, and panics if its kernels did not run. On a GPU, waiting for them does not tell.
pub fn confirm<M: Memory>(backend: &dyn Backend<Memory = M>, results: impl IntoIterator<Item = Array<M>>) {
    for array in results {
        backend.download(&array.view()).expect("the kernels run");
    }
}

/// The value and the gradients of an op.
pub fn results<M>(outputs: Outputs<M>) -> impl Iterator<Item = Array<M>> {
    outputs.value.into_iter().chain(outputs.gradients.into_iter().flatten())
}

/// The time of one call, and of dropping its result.
pub fn seconds<T>(call: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    call();
    start.elapsed().as_secs_f64()
}

fn regression(op: &Op, dtype: DType, rows: usize, columns: usize) -> Vec<Array> {
    let (mut random, scale) = (StdRng::seed_from_u64(0), (columns as f64).sqrt().recip());
    let has_rows = |role| op.position_of(role).is_some_and(|index| op.row_axes(index) > 0);
    let classes = if has_rows(ArgRole::Intercept) { &[4][..] } else { &[] };
    let array = |arg: &Arg| {
        let are_cut_points = arg.role() == ArgRole::Parameter && has_rows(ArgRole::Parameter);
        let (shape, low, high) = match arg.role() {
            ArgRole::Outcome if arg.domain() == Domain::BINARY => (vec![rows], 0.0, 2.0),
            ArgRole::Outcome if arg.domain() == Domain::OPEN_UNIT => (vec![rows], 0.01, 0.99),
            ArgRole::Outcome if arg.domain() == Domain::POSITIVE => (vec![rows], 0.01, 10.0),
            ArgRole::Outcome if has_rows(ArgRole::Design) => (vec![rows], 0.0, 4.0),
            ArgRole::Outcome => (vec![rows], 0.0, 10.0),
            ArgRole::Data => (vec![rows], 10.0, 40.0),
            ArgRole::Design => (vec![rows, columns], -1.0, 1.0),
            ArgRole::Intercept => (classes.to_vec(), 1.0, 2.0),
            ArgRole::Coefficients => ([&[columns], classes].concat(), -scale, scale),
            _ if are_cut_points => (vec![3], 0.0, 0.5),
            _ => (Vec::new(), 2.0, 3.0),
        };
        let rising = f64::from(are_cut_points);
        let values =
            (0..shape.iter().product()).map(|i: usize| rising * i as f64 + random.random_range(low..high));
        with_element!(if arg.is_discrete() { DType::I32 } else { dtype }, T => {
            Array::from_vec(values.map(<T as Element>::from_f64).collect(), &shape).expect("the shape was counted")
        })
    };
    op.args().iter().filter(|arg| !arg.is_optional()).map(array).collect()
}
