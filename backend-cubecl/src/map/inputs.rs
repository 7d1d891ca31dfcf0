//! The inputs of a map, as one unit loads them along its line of terms.

use ogive_core::DType;

use crate::code::{Element, Flag, Float, Int, Recorded, Slice, Strided, either};

/// Where an input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Source {
    /// Whether it lies in the one buffer that several share.
    pub packed: bool,
    /// Whether it is loaded once, ahead of the loop.
    pub fixed: bool,
    /// The length of the aligned runs that a batch lies in.
    pub run: usize,
}

pub(super) struct Inputs {
    dtype: DType,
    /// The index of the line, which is that of a term without its last axis.
    line: Vec<Int>,
    /// For each input, its value if it is fixed.
    fixed: Vec<Option<Float>>,
    /// The other inputs, with their runs.
    varying: Vec<(Strided, usize)>,
}

impl Inputs {
    /// Takes the kernel's next buffers and words.
    pub fn next(sources: &[Source], dtype: DType, line: Vec<Int>) -> Self {
        let (mut pack, mut fixed, mut varying) = (None, Vec::new(), Vec::new());
        for source in sources {
            let slice = if source.packed { *pack.get_or_insert_with(Slice::next) } else { Slice::next() };
            let array = Strided::within(slice, line.len() + 1);
            fixed.push(source.fixed.then(|| Recorded::fixed(array.load(&line, dtype))));
            varying.extend((!source.fixed).then_some((array, source.run)));
        }
        Self { dtype, line, fixed, varying }
    }

    /// The arguments of each of `count` terms from `first` on. Unless the line has them all, its `last` is repeated.
    pub fn batch(&self, first: Int, count: usize, has_all: Flag, last: Int) -> Vec<Vec<Float>> {
        let at = |place: Int| [&self.line[..], &[place]].concat();
        let whole =
            || self.varying.iter().map(|(array, run)| array.load_along(&at(first), count, *run)).collect();
        let clamped =
            |array: &Strided, item: usize| array.slice.get(array.position(&at((first + item).min(last))));
        let ragged = || {
            self.varying
                .iter()
                .map(|(array, _)| (0..count).map(|item| clamped(array, item)).collect())
                .collect()
        };
        let loaded: Vec<Vec<Element>> = if count == 1 { whole() } else { either(has_all, whole, ragged) };
        let arguments = |item: usize| {
            let mut own = loaded.iter().map(|batch| batch[item].float(self.dtype));
            self.fixed.iter().filter_map(|fixed| fixed.or_else(|| own.next())).collect()
        };
        (0..count).map(arguments).collect()
    }
}
