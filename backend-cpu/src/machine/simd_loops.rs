//! The SIMD loops that interpret primitives and that move elements, compiled once for each instruction set.

use std::{cell::Cell, marker::PhantomData, sync::Arc};

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Simd, SimdBase, SimdMask};
use ogive_core::{Real, ir::Primitive};
use smallvec::SmallVec;

use super::bytecode::Instruction;
use super::registers::{Frame, Group, Place};
use crate::lanes::{Lanes, Scalar, Vector, VectorMask};
use crate::simd::{InstructionSet, with_simd};

/// The elements, among those of `groups` groups, whose mask equals `sense`.
#[derive(Clone, Copy)]
pub(super) struct Selection {
    pub mask: Place,
    pub sense: bool,
    pub groups: usize,
}

/// The positions of the selected elements, where they are so few that it is faster to move them one by one. Else empty.
pub(super) type Few = SmallVec<[u16; 256]>;

pub(super) trait SimdLoops: Send + Sync {
    fn run(&self, instructions: &[Instruction], file: &mut [Group], places: &mut [Place], frame: Frame);
    fn copy(&self, file: &mut [Group], from: Place, to: Place, groups: usize);
    /// How many of the first `len` elements of a mask hold.
    fn count(&self, file: &[Group], mask: Place, len: usize) -> usize;
    /// Copies the selected elements.
    fn blend(&self, file: &mut [Group], selection: Selection, from: Place, to: Place);
    /// Lists the first `count` selected elements in the empty `few`, if they are few.
    fn list(&self, file: &[Group], selection: Selection, count: usize, few: &mut Few);
    /// Moves the selected elements together, for each source and target.
    fn pack(&self, file: &mut [Group], selection: Selection, few: &[u16], moves: &[[Place; 2]]);
    /// Spreads consecutive elements over the selected ones.
    fn unpack(&self, file: &mut [Group], selection: Selection, few: &[u16], moves: &[[Place; 2]]);
}

pub(super) fn of<F: Scalar>(instruction_set: InstructionSet) -> Arc<dyn SimdLoops> {
    fn widest<S: Simd, F: Scalar>(simd: S) -> Arc<dyn SimdLoops> {
        // Four vectors at a time where a group holds as many, but two of the portable ones, which spill.
        if const { size_of::<Vector<S, F>>() == 32 || cfg!(target_arch = "aarch64") } {
            Arc::new(Loops::<S, F, 4>(simd, PhantomData))
        } else {
            Arc::new(Loops::<S, F, 2>(simd, PhantomData))
        }
    }
    with_simd!(instruction_set, simd => widest::<_, F>(simd))
}

#[derive(Clone, Copy)]
struct Loops<S, F, const N: usize>(S, PhantomData<F>);

/// Loops over the groups of some registers. Each argument is loaded before any result is stored.
macro_rules! sweep {
    ($this:ident, $file:ident, $groups:expr; $($arg:ident in $from:expr),* => $($to:expr),*; $results:expr) => {
        for group in 0..$groups {
            for part in 0..Self::PARTS {
                $(let $arg = $this.load($file, $from, group, part);)*
                let (results, targets) = ($results, [$($to),*]);
                for index in 0..targets.len() {
                    results[index].store(&mut cast_slice_mut(&mut $file[targets[index].start() + group].0)[part * Lanes::<S, F, N>::LEN..]);
                }
            }
        }
    };
}

/// Compiles a body as a function of its own, with the instruction set enabled.
macro_rules! vectorized {
    ($this:ident, $body:expr) => {
        $this.0.vectorize(
            #[inline(always)]
            move || $body,
        )
    };
}

impl<S: Simd, F: Scalar, const N: usize> Loops<S, F, N> {
    const LANES: usize = size_of::<Group>() / size_of::<F>();
    const PARTS: usize = Self::LANES / Lanes::<S, F, N>::LEN;
    const WIDTH: usize = <Vector<S, F>>::LEN;

    #[inline(always)]
    fn load(self, file: &[Group], place: Place, group: usize, part: usize) -> Lanes<S, F, N> {
        Lanes::load(
            self.0,
            &cast_slice(&file[place.start() + group * place.step()].0)[part * Lanes::<S, F, N>::LEN..],
        )
    }

    #[inline(always)]
    fn selected(
        self,
        file: &[Group],
        selection: Selection,
        group: usize,
        part: usize,
    ) -> [VectorMask<S, F>; N] {
        let mut masks = self.load(file, selection.mask, group, part).to_mask();
        for mask in &mut masks {
            *mask ^= SimdMask::splat(self.0, !selection.sense);
        }
        masks
    }

    /// A bit for each element of a group, which is set where `mask` holds.
    #[inline(always)]
    fn bits(self, file: &[Group], mask: Place, group: usize) -> u64 {
        let mut bits = 0;
        for part in 0..Self::PARTS {
            for (index, mask) in self.load(file, mask, group, part).to_mask().into_iter().enumerate() {
                bits |= mask.to_bitmask() << ((part * N + index) * Self::WIDTH);
            }
        }
        bits
    }

    /// For some vectors' masks, where each one's selected elements start when packed, and where the last ones end.
    #[inline(always)]
    fn offsets(masks: [VectorMask<S, F>; N]) -> ([usize; N], usize) {
        let (mut offsets, mut end) = ([0; N], 0);
        for (offset, mask) in offsets.iter_mut().zip(masks) {
            *offset = end;
            end += (mask.to_bitmask().count_ones() as usize).min(Self::WIDTH);
        }
        (offsets, end)
    }

    #[inline(always)]
    fn apply(
        self,
        primitive: &Primitive,
        file: &mut [Group],
        [a, b, c]: [Place; 3],
        [to, second]: [Place; 2],
        groups: usize,
    ) {
        macro_rules! one {
            ($($arg:ident in $from:ident),*; $result:expr) => { sweep!(self, file, groups; $($arg in $from),* => to; [$result]) };
        }
        macro_rules! two {
            ($($arg:ident in $from:ident),*; $results:expr) => { sweep!(self, file, groups; $($arg in $from),* => to, second; $results) };
        }
        match primitive {
            Primitive::Add => one!(x in a, y in b; Real::add(x, y)),
            Primitive::Sub => one!(x in a, y in b; Real::sub(x, y)),
            Primitive::Mul => one!(x in a, y in b; Real::mul(x, y)),
            Primitive::Div => one!(x in a, y in b; Real::div(x, y)),
            Primitive::MulAdd => one!(x in a, y in b, z in c; Real::mul_add(x, y, z)),
            Primitive::ExactProduct => two!(x in a, y in b; Real::exact_product(x, y)),
            Primitive::Neg => one!(x in a; Real::neg(x)),
            Primitive::Abs => one!(x in a; Real::abs(x)),
            Primitive::CopySign => one!(x in a, y in b; Real::copysign(x, y)),
            Primitive::Sqrt => one!(x in a; Real::sqrt(x)),
            Primitive::Round => one!(x in a; Real::round(x)),
            Primitive::Floor => one!(x in a; Real::floor(x)),
            Primitive::Split => two!(x in a; Real::split(x)),
            Primitive::Pow2 => one!(x in a; Real::pow2(x)),
            Primitive::Lt => one!(x in a, y in b; Lanes::<S, F, N>::from_mask(Real::lt(x, y))),
            Primitive::Le => one!(x in a, y in b; Lanes::<S, F, N>::from_mask(Real::le(x, y))),
            Primitive::Eq => one!(x in a, y in b; Lanes::<S, F, N>::from_mask(Real::eq(x, y))),
            Primitive::IsNan => one!(x in a; Lanes::<S, F, N>::from_mask(Real::is_nan(x))),
            Primitive::And => {
                one!(x in a, y in b; Lanes::<S, F, N>::from_mask(Lanes::<S, F, N>::and(x.to_mask(), y.to_mask())))
            }
            Primitive::Or => {
                one!(x in a, y in b; Lanes::<S, F, N>::from_mask(Lanes::<S, F, N>::or(x.to_mask(), y.to_mask())))
            }
            Primitive::Not => one!(x in a; Lanes::<S, F, N>::from_mask(Lanes::<S, F, N>::not(x.to_mask()))),
            Primitive::Select => one!(mask in a, x in b, y in c; Lanes::select(mask.to_mask(), x, y)),
            Primitive::Min => one!(x in a, y in b; Real::min(x, y)),
            Primitive::Max => one!(x in a, y in b; Real::max(x, y)),
            Primitive::Polynomial(p) => one!(x in a; Real::polynomial(x, cast_slice(p))),
            Primitive::Ln => vectorized!(self, one!(x in a; Real::ln(x))),
            Primitive::Ln1p => vectorized!(self, one!(x in a; Real::ln_1p(x))),
            Primitive::Ln1pParts => vectorized!(self, two!(x in a, y in b; Real::ln_1p_parts(x, y))),
            Primitive::Exp => vectorized!(self, one!(x in a; Real::exp(x))),
            Primitive::ExpM1 => vectorized!(self, one!(x in a; Real::exp_m1(x))),
            Primitive::Stated => unreachable!("no finished program has statements"),
        }
    }
}

impl<S: Simd, F: Scalar, const N: usize> SimdLoops for Loops<S, F, N> {
    fn run(&self, instructions: &[Instruction], file: &mut [Group], places: &mut [Place], frame: Frame) {
        vectorized!(
            self,
            for Instruction { primitive, args, outs } in instructions {
                let args = [places[args[0] as usize], places[args[1] as usize], places[args[2] as usize]];
                self.apply(
                    primitive,
                    file,
                    args,
                    [frame.bind(outs[0], places), frame.bind(outs[1], places)],
                    frame.groups,
                );
            }
        );
    }

    fn copy(&self, file: &mut [Group], from: Place, to: Place, groups: usize) {
        vectorized!(self, sweep!(self, file, groups; x in from => to; [x]));
    }

    fn count(&self, file: &[Group], mask: Place, len: usize) -> usize {
        vectorized!(self, {
            let mut count = 0;
            for group in 0..len.div_ceil(Self::LANES) {
                let inside = (len - group * Self::LANES).min(Self::LANES);
                count += (self.bits(file, mask, group) & ((1 << inside) - 1)).count_ones() as usize;
            }
            count
        })
    }

    fn blend(&self, file: &mut [Group], selection: Selection, from: Place, to: Place) {
        let (a, b) = if selection.sense { (from, to) } else { (to, from) };
        vectorized!(
            self,
            sweep!(self, file, selection.groups; mask in selection.mask, x in a, y in b => to; [Lanes::select(mask.to_mask(), x, y)])
        );
    }

    fn list(
        &self,
        file: &[Group],
        Selection { mask, sense, groups }: Selection,
        count: usize,
        few: &mut Few,
    ) {
        // That is, at most one for each vector.
        if count > few.inline_size() || count * Self::WIDTH > groups * Self::LANES {
            return;
        }
        few.resize(count, 0);
        let (mut slots, per_word) = (few.iter_mut(), 64 / Self::LANES);
        vectorized!(
            self,
            for word in 0..groups.div_ceil(per_word) {
                let (mut bits, first) = (0, word * per_word);
                for group in first..groups.min(first + per_word) {
                    bits |= self.bits(file, mask, group) << ((group - first) * Self::LANES);
                }
                bits = if sense { bits } else { !bits };
                while bits != 0
                    && let Some(slot) = slots.next()
                {
                    *slot = (64 * word) as u16 + bits.trailing_zeros() as u16;
                    bits &= bits - 1;
                }
            }
        );
    }

    fn pack(&self, file: &mut [Group], selection: Selection, few: &[u16], moves: &[[Place; 2]]) {
        if let [first, ..] = *few {
            for &[from, to] in moves {
                // The target was pushed last, so it lies above its source.
                let (below, above) = cast_slice_mut::<_, F>(file).split_at_mut(to.start() * Self::LANES);
                let source = &below[from.start() * Self::LANES..];
                // Stale numbers in the idle lanes could send a kernel to its slow path.
                above[few.len()..][..Self::LANES].fill(source[usize::from(first)]);
                above.iter_mut().zip(few).for_each(|(to, &position)| *to = source[usize::from(position)]);
            }
            return;
        }
        let mut next = 0;
        vectorized!(
            self,
            for group in 0..selection.groups {
                for part in 0..Self::PARTS {
                    let masks = self.selected(file, selection, group, part);
                    let (offsets, count) = Self::offsets(masks);
                    for &[from, to] in moves {
                        let values = self.load(file, from, group, part).0;
                        let packed = &mut cast_slice_mut::<_, F>(file)[to.start() * Self::LANES + next..]
                            [..N * Self::WIDTH];
                        for i in 0..N {
                            values[i]
                                .compress(masks[i])
                                .store_slice(&mut packed[offsets[i]..][..Self::WIDTH]);
                        }
                    }
                    next += count;
                }
            }
        );
    }

    fn unpack(&self, file: &mut [Group], selection: Selection, few: &[u16], moves: &[[Place; 2]]) {
        if !few.is_empty() {
            let file = Cell::from_mut(cast_slice_mut::<_, F>(file)).as_slice_of_cells();
            for &[from, to] in moves {
                let [packed, target] = [from, to].map(|place| &file[place.start() * Self::LANES..]);
                few.iter()
                    .zip(packed)
                    .for_each(|(&position, from)| target[usize::from(position)].set(from.get()));
            }
            return;
        }
        let (mut next, groups) = (0, if moves.is_empty() { 0 } else { selection.groups });
        vectorized!(
            self,
            for group in 0..groups {
                for part in 0..Self::PARTS {
                    let masks = self.selected(file, selection, group, part);
                    let (offsets, count) = Self::offsets(masks);
                    for &[from, to] in moves {
                        let mut values = self.load(file, to, group, part);
                        let packed =
                            &cast_slice::<_, F>(file)[from.start() * Self::LANES + next..][..N * Self::WIDTH];
                        for i in 0..N {
                            let vector =
                                <Vector<S, F>>::from_slice(self.0, &packed[offsets[i]..][..Self::WIDTH]);
                            values.0[i] = vector.expand_merge(masks[i], values.0[i]);
                        }
                        values.store(
                            &mut cast_slice_mut(&mut file[to.start() + group].0)[part * N * Self::WIDTH..],
                        );
                    }
                    next += count;
                }
            }
        );
    }
}
