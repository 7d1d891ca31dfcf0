//! The leading axes of batched matrices and vectors.

use ogive_core::Layout;

/// Joins what it can of the first `rank` axes, which all the layouts share, and gives their new shape.
pub(crate) fn coalesce<const N: usize>(layouts: [Layout; N], rank: usize) -> (Vec<usize>, [Layout; N]) {
    let mut leading = layouts.each_ref().map(|layout| layout.with_axes(&Vec::from_iter(0..rank)));
    Layout::coalesce(&mut leading);
    let rejoin = |index: usize| {
        let (leading, whole) = (&leading[index], &layouts[index]);
        let shape = [leading.shape(), &whole.shape()[rank..]].concat();
        Layout::new(&shape, &[leading.strides(), &whole.strides()[rank..]].concat(), whole.offset())
    };
    (leading[0].shape().to_vec(), std::array::from_fn(rejoin))
}
