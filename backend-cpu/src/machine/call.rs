//! Hands a kernel the addresses of its operands: registers, or the caller's arrays in place of them.

use std::mem::MaybeUninit;

use ogive_core::ir::Var;
use smallvec::SmallVec;

use super::registers::Group;
use super::{Machine, jit};
use crate::lanes::Scalar;
use crate::simd::fetch;

/// Memory that the next block will need. A block's arrays are moved in a burst and then computed on, which leaves
/// the hardware's own prefetcher idle just when it could work.
#[derive(Clone, Default)]
pub(crate) struct Upcoming(SmallVec<[std::ops::Range<usize>; 8]>);

impl Upcoming {
    /// Notes that `bytes` from `start` on will be needed. They need not exist.
    pub fn add<T>(&mut self, start: *const T, bytes: usize) {
        if bytes >= 4 * size_of::<Group>() && self.0.len() < self.0.inline_size() {
            self.0.push(start.addr()..start.addr().saturating_add(bytes));
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Starts to fetch the next `bytes` of each stretch.
    #[inline]
    pub fn fetch(&mut self, bytes: usize) {
        for range in &mut self.0 {
            range.start =
                fetch(std::ptr::without_provenance::<u8>(range.start), bytes.min(range.len())).addr();
        }
    }

    /// Where to fetch the next `groups` from.
    fn take(&mut self, groups: usize) -> Option<usize> {
        let range = self.0.last_mut()?;
        let start = range.start;
        range.start = start.saturating_add(groups * size_of::<Group>());
        self.0.retain(|range| range.start < range.end);
        Some(start)
    }
}

/// Inputs and outputs, by index, that one run reads and writes where they are. A cheap formula would otherwise
/// spend a third of its time on copying them to and from the registers.
#[derive(Default)]
pub(crate) struct InPlace<'a, F> {
    pub inputs: Indexed<&'a [F]>,
    /// A run that returns has initialised these, and has left their registers as they were.
    pub outputs: Indexed<&'a mut [MaybeUninit<F>]>,
}

type Indexed<T> = SmallVec<[(usize, T); 8]>;

impl Machine {
    /// Whether a run of `len` elements can take the varying input at `index` in place.
    pub fn reads_in_place(&self, index: usize, len: usize) -> bool {
        self.can_be_in_place(self.code.varying_inputs[index], len)
    }

    /// Whether a run of `len` elements can write the output at `index` in place.
    pub fn writes_in_place(&self, index: usize, len: usize) -> bool {
        self.can_be_in_place(self.code.main.results[index].var, len)
    }

    /// Kernels work on whole groups.
    fn can_be_in_place(&self, var: Var, len: usize) -> bool {
        len.is_multiple_of(self.lanes) && self.code.kernels_only[var as usize]
    }

    /// Prepares this thread for a run of `len` elements, which must end while `arrays` are still borrowed.
    pub(super) fn begin<F: Scalar>(&mut self, len: usize, arrays: &mut InPlace<'_, F>) {
        assert_eq!(size_of::<F>() * self.lanes, size_of::<Group>(), "the machine is for another type");
        self.code.library.iter().for_each(jit::Library::enter);
        self.in_place.clear();
        for &(index, values) in &arrays.inputs {
            assert!(values.len() == len && self.reads_in_place(index, len), "this input must be copied");
            self.in_place.push((self.code.varying_inputs[index], values.as_ptr().expose_provenance()));
        }
        for (index, values) in &mut arrays.outputs {
            let var = self.code.main.results[*index].var;
            let is_new = self.in_place.iter().all(|&(other, _)| other != var);
            assert!(
                is_new && values.len() == len && self.writes_in_place(*index, len),
                "this output must be copied"
            );
            self.in_place.push((var, values.as_mut_ptr().expose_provenance()));
        }
        // A lone kernel streams through its arrays at an even pace, which the hardware's prefetcher follows best.
        if self.code.main.parts.len() > 1 {
            let bytes = len * size_of::<F>();
            for &(_, address) in self.in_place.iter().rev() {
                self.upcoming.add(std::ptr::without_provenance::<F>(address + bytes), bytes);
            }
        }
    }

    /// Runs a kernel whose outputs have been given their places.
    pub(super) fn call(&mut self, kernel: &jit::Kernel, groups: usize) {
        let scratch = self.push(kernel.scratch);
        let (len, base) = (self.file.len(), self.file.as_mut_ptr());
        let in_file = |start: usize, groups: usize| {
            assert!(start + groups <= len, "a register lies outside the file");
            base.wrapping_add(start)
        };
        let address = |var: Var, groups: usize| match self.in_place.iter().find(|&&(other, _)| other == var) {
            Some(&(_, address)) => address,
            None => in_file(self.places[var as usize].start(), groups).expose_provenance(),
        };
        self.addresses.clear();
        // An idle prefetch goes to the file, which is in the cache already.
        self.addresses.extend((0..kernel.streams).map(|_| self.upcoming.take(groups).unwrap_or(base.addr())));
        self.addresses.extend(
            kernel.inputs.iter().map(|input| address(input.var, if input.uniform { 1 } else { groups })),
        );
        self.addresses.extend(kernel.outputs.iter().map(|&var| address(var, groups)));
        let library = self.code.library.as_ref().expect("code with kernels has a library");
        // SAFETY: the registers and the scratch were just checked to lie in the file. `begin` checked that an array in
        // place is as long as the run, whose groups no region exceeds. Only a result is an output, and is writable.
        unsafe { library.run(kernel, &self.addresses, groups, in_file(scratch, kernel.scratch)) };
        self.top = scratch;
    }
}
