//! Whole fits, and a GLM's information matrix.

mod information;
mod reference;
mod statuses;

use ogive_core::fit::Data;
use ogive_core::{Backend, Memory, View};

use crate::Stop;
use crate::cases::{Numbers, Resident};
use crate::check::{Check, Settings};

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    [reference::checks, statuses::checks, information::checks]
        .iter()
        .flat_map(|checks| checks(settings))
        .collect()
}

/// The arrays of a fit on a device, by name. The first is `x`.
struct Uploaded<'a, M: Memory> {
    backend: &'a dyn Backend<Memory = M>,
    arrays: Vec<(&'a str, Resident<M>)>,
}

impl<'a, M: Memory> Uploaded<'a, M> {
    fn new(backend: &'a dyn Backend<Memory = M>, arrays: &[(&'a str, Numbers)]) -> Result<Self, Stop> {
        let upload = |(name, numbers): &(&'a str, Numbers)| Ok((*name, numbers.upload(backend)?));
        Ok(Self { backend, arrays: arrays.iter().map(upload).collect::<Result<_, Stop>>()? })
    }

    /// Some rows and the first columns. An array with one element is shared by all rows.
    fn part(&self, rows: std::ops::Range<usize>, columns: usize) -> Data<'_, M> {
        let narrowed = |array: &'_ Resident<M>| match array.view().layout() {
            whole if whole.len() == 1 => whole.clone(),
            whole => whole.narrowed(0, rows.clone()),
        };
        let x: View<'_, M> =
            self.arrays[0].1.view().with(|_| narrowed(&self.arrays[0].1).narrowed(1, 0..columns));
        let others = self.arrays[1..].iter();
        others.fold(Data::at(self.backend, x), |data, (name, array)| {
            data.given(name, array.view().with(|_| narrowed(array)))
        })
    }

    fn whole(&self) -> Data<'_, M> {
        let x = self.arrays[0].1.view();
        self.part(0..x.layout().shape()[0], x.layout().shape()[1])
    }
}
