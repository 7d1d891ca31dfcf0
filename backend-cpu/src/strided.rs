//! Moves a stretch of a strided array, counted in row-major order, to and from a register.

use ogive_core::{Element, Layout, Typed, View, with_element};
use smallvec::SmallVec;

use crate::lanes::Scalar;
use crate::output::Sink;

/// Calls `visit(position, range)` for each piece of the `len` elements from `start` that lies along the last
/// axis. `range` counts from `start`.
#[inline(always)]
pub(crate) fn runs(
    layout: &Layout,
    start: usize,
    len: usize,
    mut visit: impl FnMut(usize, std::ops::Range<usize>),
) {
    let (shape, strides) = (layout.shape(), layout.strides());
    if let [stride] = strides {
        return visit(layout.offset().wrapping_add_signed(start as isize * stride), 0..len);
    }
    let last = shape.len() - 1;
    let (mut index, mut rest) = (SmallVec::<[usize; 6]>::from(shape), start);
    for axis in (0..=last).rev() {
        (index[axis], rest) = (rest % shape[axis], rest / shape[axis]);
    }
    let (mut position, mut done) = (layout.position(start), 0);
    while done < len {
        let end = len.min(done + shape[last] - index[last]);
        visit(position, done..end);
        done = end;
        // Back to the start of the row, then on to the next one.
        for axis in (0..=last).rev() {
            if axis < last && index[axis] + 1 < shape[axis] {
                index[axis] += 1;
                position = position.wrapping_add_signed(strides[axis]);
                break;
            }
            position =
                position.wrapping_add_signed(-(std::mem::take(&mut index[axis]) as isize) * strides[axis]);
        }
    }
}

pub(crate) fn last_stride(layout: &Layout) -> isize {
    layout.strides()[layout.strides().len() - 1]
}

/// The same elements in the same order, on as few axes as possible.
pub(crate) fn simplified(layout: Layout) -> Layout {
    let mut layouts = [layout];
    Layout::coalesce(&mut layouts);
    let [layout] = layouts;
    layout
}

/// Fills `register` with the elements from `start` on, converted.
pub(crate) fn load<F: Scalar>(view: &View<'_>, start: usize, register: &mut [F]) {
    fn typed<T: Element, F: Scalar>(values: &[T], layout: &Layout, start: usize, register: &mut [F]) {
        let stride = last_stride(layout);
        runs(layout, start, register.len(), |position, range| {
            let to = &mut register[range];
            match stride {
                0 => to.fill(convert(values[position])),
                1 => {
                    let from = &values[position..][..to.len()];
                    match bytemuck::try_cast_slice(from) {
                        Ok(from) if T::DTYPE == F::DTYPE => to.copy_from_slice(from),
                        _ => to.iter_mut().zip(from).for_each(|(to, &from)| *to = convert(from)),
                    }
                }
                _ => (0..)
                    .zip(to)
                    .for_each(|(i, to)| *to = convert(values[position.wrapping_add_signed(i * stride)])),
            }
        });
    }
    with_element!(view.dtype(), T => typed::<T, F>(view.storage(), view.layout(), start, register));
}

/// Keeps the bits where the type is the same, as hoisted masks travel as floats.
#[inline(always)]
fn convert<A: Element, B: Element>(value: A) -> B {
    if A::DTYPE == B::DTYPE { bytemuck::cast(value) } else { B::from_f64(value.to_f64()) }
}

/// Writes `register` to the elements from `start` on, converted. The layout's last stride is positive.
///
/// # Safety
/// No other thread may use those elements.
pub(crate) unsafe fn store<F: Scalar, T: Element>(
    register: &[F],
    sink: Sink<'_, T>,
    layout: &Layout,
    start: usize,
) {
    let stride = last_stride(layout) as usize;
    runs(layout, start, register.len(), |position, range| {
        let from = &register[range];
        if stride == 1 {
            // SAFETY: the caller has these elements to itself.
            let to = unsafe { sink.part(position, from.len()) };
            to.iter_mut().zip(from).for_each(|(to, &from)| _ = to.write(convert(from)));
        } else {
            for (i, &from) in from.iter().enumerate() {
                // SAFETY: as above.
                let to = unsafe { sink.part(position + i * stride, 1) };
                to[0].write(convert(from));
            }
        }
    });
}

/// Where `len` elements from `start` on lie in memory that starts at `base`, and their bytes if they are consecutive.
pub(crate) fn stretch<T>(
    base: *const T,
    size: usize,
    layout: &Layout,
    start: usize,
    len: usize,
) -> (*const T, usize) {
    let consecutive = last_stride(layout) == 1 && layout.shape()[layout.shape().len() - 1] >= len;
    let position = if layout.shape().len() == 1 { layout.offset() + start } else { layout.position(start) };
    (base.wrapping_byte_add(position * size), if consecutive { len * size } else { 0 })
}
