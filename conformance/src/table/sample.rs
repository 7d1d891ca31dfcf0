//! Everyday inputs for any op but a GLM.

use ogive_core::op::ArgRole;
use ogive_core::{Array, DType, Element, Op, with_element};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::Table;

/// The required arguments of `op` at `len` points, drawn from its table's everyday region. Counts are i32.
///
/// A GLM gives `None`.
pub fn everyday(op: &Op, dtype: DType, len: usize) -> Option<Vec<Array>> {
    let table = Table::of(op, dtype).ok().filter(|_| op.position_of(ArgRole::Coefficients).is_none())?;
    let (region, mut random) = (table.everyday(), StdRng::seed_from_u64(0));
    let points: Vec<_> = (0..len).map(|_| random.random_range(0..region.points)).collect();
    let array = |((arg, shape), column): ((&ogive_core::op::Arg, &Vec<usize>), &Vec<f64>)| {
        let size = column.len() / region.points;
        let values = points.iter().flat_map(|point| &column[point * size..][..size]);
        with_element!(if arg.is_discrete() { DType::I32 } else { dtype }, T => {
            Array::from_vec(values.map(|&x| <T as Element>::from_f64(x)).collect(), &[&[len], &shape[..]].concat()).ok()
        })
    };
    op.args().iter().zip(&region.shapes).zip(&region.inputs).map(array).collect()
}
