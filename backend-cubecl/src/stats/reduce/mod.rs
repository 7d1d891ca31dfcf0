//! Reductions and running sums. Each takes one launch, or two if its rows are cut into spans.

mod division;
mod extreme;
mod running;
mod scale;
mod summary;
mod sums;

use ogive_core::stats::kernel::Reduction;
use ogive_core::{Array, Error, ErrorKind, Result, View};

use super::rows::RowLayout;
use crate::{Buffer, Gpu};
pub(crate) use running::cumsum;
use summary::Terms;
use sums::Finish;

pub(crate) fn reduce(
    gpu: &Gpu,
    reduction: Reduction,
    x: &View<'_, Buffer>,
    axes: &[usize],
    output: &Array<Buffer>,
) -> Result<()> {
    let rows = RowLayout::new(x.layout(), axes)?;
    let (length, any_order) = (rows.length(), rows.clone().in_memory_order());
    let sum =
        |terms, divisor, root| sums::reduce(gpu, terms, Finish { divisor, root }, x, &any_order, output);
    match reduction {
        Reduction::Sum => sum(Terms::Plain, 1, false),
        Reduction::Mean => sum(Terms::Plain, length, false),
        Reduction::Var { ddof } => sum(Terms::Deviations, length - ddof, false),
        Reduction::Std { ddof } => sum(Terms::Deviations, length - ddof, true),
        Reduction::LogSumExp => sum(Terms::Exponentials, 1, false),
        Reduction::Min | Reduction::Max => {
            extreme::find(gpu, x, any_order, reduction == Reduction::Max, Some(output), None)
        }
        Reduction::ArgMin | Reduction::ArgMax => {
            extreme::find(gpu, x, rows, reduction == Reduction::ArgMax, None, Some(output))
        }
        _ => {
            Err(Error::new(ErrorKind::Unsupported, format_args!("there is no GPU kernel for {reduction:?}")))
        }
    }
}
