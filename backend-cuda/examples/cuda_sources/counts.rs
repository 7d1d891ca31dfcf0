//! Launches, host reads and scratch memory, which stand in for timings where there is no GPU.

use ogive_core::op::{Kind, Options};
use ogive_core::{Backend, DType, Dims, ErrorKind, Layout, View, catalogue, stats};
use ogive_cubecl::Gpu;

use crate::calls::{self, COLUMNS, ROWS};

#[test]
fn an_op_with_its_gradients_takes_one_launch_and_one_more_for_its_sums() {
    let gpu = Gpu::offline();
    for &op in catalogue::ops() {
        let log = calls::with_gradients(op, DType::F32).log(&gpu).unwrap();
        assert_eq!(log.reads, 0, "{op:?}");
        let has_gradient = op.args().iter().any(|arg| !arg.is_discrete() && !arg.is_optional());
        let launches = match op.kind() {
            Kind::Function | Kind::InverseCdf => 1,
            // The total of a cdf is a product: the exponential of a sum, which also scales each gradient.
            Kind::Cdf if op.total_is_product() => 3 + usize::from(has_gradient),
            _ => 2,
        };
        assert_eq!(log.launches.len(), launches, "{op:?}");
        // Beside its results, a vector for each argument at most, it needs less than a megabyte.
        let row = if op.kind() == Kind::Rows { COLUMNS.pow(op.row_axes(0).max(1) as u32) } else { 1 };
        let vectors = (op.args().len() + 1) * row;
        assert!(log.bytes < 4 * ROWS * vectors + (1 << 20), "{op:?}: {} bytes", log.bytes);
    }
}

#[test]
fn sums_over_rows_and_columns_and_wide_designs_take_two_launches() {
    let (gpu, calls) = (Gpu::offline(), calls::all());
    for pattern in ["rows-and-columns", "rank-4", "glm-200-columns", "glm-5000-columns"] {
        let call = calls.iter().find(|call| call.name == format!("pattern.{pattern}.f64")).unwrap();
        let log = call.log(&gpu).unwrap();
        assert_eq!((log.launches.len(), log.reads), (2, 0), "{pattern}");
    }
}

#[test]
fn no_statistic_reads_back() {
    let gpu = Gpu::offline();
    for &kind in stats::Kind::ALL {
        let log = calls::statistic(kind, DType::F32).unwrap().log(&gpu).unwrap();
        assert!(log.reads == 0 && !log.launches.is_empty(), "{kind:?}");
    }
}

#[test]
fn a_statistic_refuses_a_view_into_a_buffer_that_it_cannot_address() {
    let gpu = Gpu::offline();
    let memory = gpu.allocate(DType::F64, &[1 << 30]).unwrap();
    let columns = Layout::new(&[1 << 16, 2], &[1 << 16, 1], 0);
    let x = View::new(memory.view().data(), DType::F16, columns).unwrap();
    for kind in [stats::Kind::Sum, stats::Kind::CumSum, stats::Kind::Sort, stats::Kind::Median] {
        assert_eq!(stats::Statistic::new(kind).run(&gpu, &x).unwrap_err().kind(), ErrorKind::TooLarge);
    }
}

#[test]
fn a_checked_density_does_read_back() {
    let (gpu, op) = (Gpu::offline(), catalogue::find("beta_lpdf").unwrap());
    let call =
        calls::of_op(String::new(), op, vec![(DType::F32, Dims::new()); 3], Options::default().checked());
    assert_eq!(call.log(&gpu).err().map(|error| error.kind()), Some(ErrorKind::Device));
    assert_eq!(gpu.take_log().reads, 1);
}

#[test]
fn an_absent_device_is_an_error_that_names_the_cause() {
    let error = ogive_cuda::open(Some(ogive_cuda::devices().len())).unwrap_err();
    let cause = if cfg!(feature = "cuda") { "no CUDA device" } else { "feature `cuda`" };
    assert!(error.kind() == ErrorKind::Device && error.to_string().contains(cause), "{error}");
}
