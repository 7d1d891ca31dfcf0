//! Arrays of any type as f64 on the host, and the ways to lay one out on a device.

use std::fmt;

use ogive_core::{Array, Backend, DType, Element, Layout, Memory, Result, Typed, View, with_element};

/// How an array lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    RowMajor,
    ColumnMajor,
    /// Row-major, one element into its memory, and so not aligned for vectors.
    Shifted,
    /// Every other element of its memory.
    Gapped,
    /// With negative strides.
    Reversed,
}

impl Order {
    pub const ALL: [Self; 5] =
        [Self::RowMajor, Self::ColumnMajor, Self::Shifted, Self::Gapped, Self::Reversed];

    fn layout(self, shape: &[usize]) -> Layout {
        let dense = Layout::contiguous(shape);
        let scaled = |factor: isize, offset| {
            Layout::new(
                shape,
                &dense.strides().iter().map(|stride| stride * factor).collect::<Vec<_>>(),
                offset,
            )
        };
        match self {
            Self::RowMajor => scaled(1, 0),
            Self::Shifted => scaled(1, 1),
            Self::Gapped => scaled(2, 3),
            Self::Reversed => scaled(-1, dense.len().saturating_sub(1)),
            Self::ColumnMajor => {
                let axes: Vec<_> = (0..shape.len()).rev().collect();
                Layout::contiguous(dense.with_axes(&axes).shape()).with_axes(&axes)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Numbers {
    /// In row-major order, each exact in `dtype`.
    pub values: Vec<f64>,
    pub shape: Vec<usize>,
    pub dtype: DType,
    pub order: Order,
}

/// [`Numbers`] in a backend's memory.
pub(crate) struct Resident<M> {
    memory: Array<M>,
    layout: Layout,
}

impl<M: Memory> Resident<M> {
    pub fn view(&self) -> View<'_, M> {
        self.memory.view().with(|_| self.layout.clone())
    }
}

impl Numbers {
    /// The number for each row-major index, rounded to `dtype`.
    pub fn new(dtype: DType, shape: &[usize], at: impl FnMut(usize) -> f64) -> Self {
        let mut values: Vec<_> = (0..shape.iter().product()).map(at).collect();
        if dtype != DType::F64 {
            with_element!(dtype, T => values.iter_mut().for_each(|x| *x = Element::to_f64(<T as Element>::from_f64(*x))));
        }
        Self { values, shape: shape.into(), dtype, order: Order::RowMajor }
    }

    pub fn vector(dtype: DType, values: &[f64]) -> Self {
        Self::new(dtype, &[values.len()], |index| values[index])
    }

    pub fn scalar(dtype: DType, value: f64) -> Self {
        Self::new(dtype, &[], |_| value)
    }

    pub fn ordered(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// The values broadcast to `shape`.
    pub fn expanded(&self, shape: &[usize]) -> Vec<f64> {
        if self.shape == shape {
            return self.values.clone();
        }
        owners(&self.shape, shape).into_iter().map(|index| self.values[index]).collect()
    }

    /// The whole memory, with NaN between the elements, and their layout in it.
    pub fn stored(&self) -> Result<(Array, Layout)> {
        let layout = self.order.layout(&self.shape);
        let mut spread = Vec::new();
        if self.order != Order::RowMajor {
            spread.resize(2 * self.values.len() + 4, f64::NAN);
            positions(&layout).into_iter().zip(&self.values).for_each(|(position, &x)| spread[position] = x);
        }
        let all = if spread.is_empty() { &self.values } else { &spread };
        let array = with_element!(self.dtype, T => {
            Array::from_vec(all.iter().map(|&x| <T as Element>::from_f64(x)).collect(), &[all.len()])?
        });
        Ok((array, layout))
    }

    pub fn upload<M: Memory>(&self, backend: &dyn Backend<Memory = M>) -> Result<Resident<M>> {
        let (array, layout) = self.stored()?;
        Ok(Resident { memory: backend.upload(&array.view())?, layout })
    }

    pub fn download<M: Memory>(backend: &dyn Backend<Memory = M>, view: &View<'_, M>) -> Result<Self> {
        let array = backend.download(view)?;
        let values = with_element!(array.dtype(), T => array.values::<T>().iter().map(|&x| Element::to_f64(x)).collect());
        Ok(Self { values, shape: array.shape().into(), dtype: array.dtype(), order: Order::RowMajor })
    }

    /// The first index at which the bits differ. All NaNs count as equal.
    pub fn first_difference(&self, other: &Self) -> Option<usize> {
        let differ = |(a, b): (&f64, &f64)| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan());
        if self.shape == other.shape {
            self.values.iter().zip(&other.values).position(differ)
        } else {
            Some(0)
        }
    }
}

impl fmt::Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)?;
        if self.order == Order::RowMajor { Ok(()) } else { write!(f, " {:?}", self.order) }
    }
}

/// For each element of `shape`, the index of the element of a `small` array that broadcasts to it.
pub(crate) fn owners(small: &[usize], shape: &[usize]) -> Vec<usize> {
    positions(&Layout::contiguous(small).broadcast_to(shape))
}

/// [`Layout::position`] of every element, without its divisions.
fn positions(layout: &Layout) -> Vec<usize> {
    let mut positions = vec![layout.offset()];
    for (&length, &stride) in layout.shape().iter().zip(layout.strides()) {
        let mut longer = Vec::with_capacity(positions.len() * length);
        for start in positions {
            for step in 0..length as isize {
                longer.push(start.wrapping_add_signed(step * stride));
            }
        }
        positions = longer;
    }
    positions
}
