//! Each route that a statistic can take, by the shape of its rows.

use ogive_core::stats::{Kind, Method, Statistic};
use ogive_core::{DType, Dims};

use super::{Call, ROWS};

/// A name, a call, its input's shape, and the launches that it takes in f32.
type Route = (&'static str, Statistic, &'static [usize], usize);

fn routes() -> Vec<Route> {
    let along = |kind, axis| Statistic::new(kind).axes(&[axis]);
    let lower = |axis| along(Kind::Quantile, axis).qs(&[0.05, 0.5, 0.95]).method(Method::Lower);
    vec![
        ("sort-tiny", along(Kind::Sort, 1), &[ROWS, 4], 1),
        ("sort-short", along(Kind::Sort, 1), &[4000, 1000], 1),
        ("sort-long", along(Kind::Sort, 0), &[ROWS], 12),
        ("sort-many-long", along(Kind::Sort, 1), &[4000, 5000], 8),
        ("sort-columns", along(Kind::Sort, 0), &[ROWS, 10], 14),
        ("topk", along(Kind::TopK, 0).k(5), &[ROWS], 11),
        ("select-short", lower(1).skip_nan(true), &[4000, 100], 2),
        ("select-medium", lower(1), &[1000, 4000], 1),
        ("select-columns", lower(0).skip_nan(true), &[4000, 1000], 2),
        ("select-long", lower(0).skip_nan(true), &[ROWS], 9),
        ("sum-long", along(Kind::Sum, 0), &[ROWS], 2),
        ("sum-rows", along(Kind::Sum, 1), &[ROWS, 4], 1),
        ("sum-columns", along(Kind::Sum, 0), &[20_000, 1000], 2),
        ("logsumexp-rows", along(Kind::LogSumExp, 1), &[4000, 1000], 1),
        ("var-pooled", Statistic::new(Kind::Var).axes(&[0, 2]), &[4000, 10, 100], 2),
        ("argmax", along(Kind::ArgMax, 0), &[ROWS], 2),
        ("cumsum", along(Kind::CumSum, 0), &[ROWS], 2),
    ]
}

fn call((name, statistic, shape, _): Route, dtype: DType) -> Call {
    Call::new(format!("route.{name}.{dtype}"), vec![(dtype, Dims::from(shape))], move |gpu, inputs| {
        statistic.run(gpu, &inputs[0].view()).map(drop)
    })
}

/// In a type of each size.
pub fn all() -> Vec<Call> {
    let in_type = |dtype| routes().into_iter().map(move |route| call(route, dtype));
    [DType::F32, DType::F64, DType::BF16, DType::I8].into_iter().flat_map(in_type).collect()
}

#[cfg(test)]
mod tests {
    use ogive_cubecl::Gpu;

    use super::*;

    #[test]
    fn each_route_takes_its_launches_and_no_read() {
        for route @ (name, .., launches) in routes() {
            let log = call(route, DType::F32).log(&Gpu::offline()).unwrap();
            assert_eq!((log.launches.len(), log.reads), (launches, 0), "{name}");
        }
    }

    #[test]
    fn a_long_row_needs_little_scratch() {
        // A sort's bytes include its output.
        for (name, most) in [("sort-long", 2.1), ("select-long", 0.01), ("topk", 0.1)] {
            let route = routes().into_iter().find(|route| route.0 == name).unwrap();
            let bytes = call(route, DType::F32).log(&Gpu::offline()).unwrap().bytes;
            assert!((bytes as f64) < most * (4 * ROWS) as f64, "{name}: {bytes} bytes");
        }
    }
}
