//! Counting elements, broadcasting shapes and resolving axes.

use super::Dims;
use crate::{Result, error::fail};

/// The number of elements, unless it overflows.
pub(crate) fn count(shape: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length))
}

/// The shape that named shapes broadcast to, as in NumPy. The error names the two that clash.
pub fn broadcast_shapes(shapes: &[(&str, &[usize])]) -> Result<Dims> {
    let rank = shapes.iter().map(|(_, shape)| shape.len()).max().unwrap_or(0);
    let mut result = Dims::from_elem(1, rank);
    for back in 1..=rank {
        let length = |shape: &[usize]| shape.len().checked_sub(back).map_or(1, |axis| shape[axis]);
        let mut setters = shapes.iter().filter(|(_, shape)| length(shape) != 1);
        let Some((first, first_shape)) = setters.next() else { continue };
        result[rank - back] = length(first_shape);
        if let Some((name, shape)) = setters.find(|(_, shape)| length(shape) != length(first_shape)) {
            fail!(
                Shape,
                "{name} has shape {shape:?}, which does not broadcast with {first}'s {first_shape:?}"
            );
        }
    }
    if count(&result).is_none_or(|count| count > isize::MAX as usize) {
        fail!(TooLarge, "the arguments broadcast to {result:?}, which has too many elements");
    }
    Ok(result)
}

/// The axes in rising order. Negative ones count from the end, and an empty list means all.
pub fn resolve_axes(axes: &[isize], rank: usize) -> Result<Dims> {
    if axes.is_empty() {
        return Ok((0..rank).collect());
    }
    let mut resolved = Dims::new();
    for &axis in axes {
        let index = if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis as usize) };
        let Some(index) = index.filter(|&index| index < rank) else {
            fail!(Shape, "axis {axis} is out of range for rank {rank}");
        };
        if resolved.contains(&index) {
            fail!(Shape, "axis {axis} is repeated");
        }
        resolved.push(index);
    }
    resolved.sort_unstable();
    Ok(resolved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clash_names_both_arguments() {
        let error = broadcast_shapes(&[("y", &[5, 3]), ("mu", &[]), ("alpha", &[2])]).unwrap_err();
        assert_eq!(error.to_string(), "alpha has shape [2], which does not broadcast with y's [5, 3]");
        assert_eq!(broadcast_shapes(&[("a", &[0, 1]), ("b", &[3])]).unwrap()[..], [0, 3]);
    }

    #[test]
    fn axes_count_from_either_end_once() {
        assert_eq!(resolve_axes(&[-1, 0], 3).unwrap()[..], [0, 2]);
        assert_eq!(resolve_axes(&[2, -1], 3).unwrap_err().to_string(), "axis -1 is repeated");
        assert_eq!(resolve_axes(&[-4], 3).unwrap_err().to_string(), "axis -4 is out of range for rank 3");
    }
}
