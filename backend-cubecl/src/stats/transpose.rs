//! Copies between interleaved and dense rows, so that kernels that make many passes read whole cache lines.

use ogive_core::{DType, Result};

use super::records::{Fields, RecordBuffers, Records};
use crate::Gpu;
use crate::code::{Int, Slice, UNITS, barrier, cube, unit, when, word, words};
use crate::kernel::{Access, Arguments, Kernel};

/// The rows of a full tile.
const SIDE: usize = 32;
const AREA: usize = 2048;

/// Whether rows are so interleaved that a unit would use one element of each sector that it fetches.
pub(super) fn is_worthwhile(records: &RecordBuffers) -> bool {
    records.rows.interleaved() >= 8
}

/// The same values in dense rows, if that is worthwhile.
pub(super) fn packed(gpu: &Gpu, from: &RecordBuffers) -> Result<RecordBuffers> {
    if !is_worthwhile(from) {
        return Ok(from.clone());
    }
    let to = RecordBuffers::scratch(gpu, from.element, from.rows.count(), from.rows.length(), false)?;
    copy(gpu, from, &to)?;
    Ok(to)
}

pub(super) fn copy(gpu: &Gpu, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
    let height = from.rows.count().next_power_of_two().min(SIDE);
    let groups = from.rows.count().div_ceil(height);
    let mut arguments = Arguments::default();
    arguments.words([groups, height.ilog2() as usize]);
    let mut pass = |records: &RecordBuffers, access| {
        arguments.words([(records.rows.interleaved() > 1).into()]);
        records.pass(&mut arguments, access)
    };
    let kernel = CopyTile { from: pass(from, Access::Read), to: pass(to, Access::Write) };
    gpu.run(kernel, groups * from.rows.length().div_ceil(AREA / height), arguments)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct CopyTile {
    from: Fields,
    to: Fields,
}

impl Kernel for CopyTile {
    fn name(&self) -> String {
        "transpose".into()
    }

    fn record(&self) {
        let [groups, row_bits] = words();
        let column_bits = Int::index(AREA.ilog2() as usize) - row_bits;
        let (first_row, first_position) = ((cube() % groups) << row_bits, (cube() / groups) << column_bits);
        // The row, position and place in the tile of each of this unit's elements, in the order of memory.
        let locate = |is_interleaved: Int| {
            let inner_bits = is_interleaved.eq(1).select(row_bits, column_bits);
            (0..AREA).step_by(UNITS).map(move |first| {
                let (outer, inner) =
                    ((unit() + first) >> inner_bits, (unit() + first) & ((Int::index(1) << inner_bits) - 1));
                let (row, column) = is_interleaved.eq(1).choose((inner, outer), (outer, inner));
                // Each row has a spare place, against bank conflicts.
                (first_row + row, first_position + column, (row << column_bits) + row + column)
            })
        };
        let (places, from) = (locate(word()), Records::next(self.from));
        let load = |(row, position, place): (Int, Int, Int)| {
            let (start, position) =
                (from.rows.start(row.min(from.rows.count - 1)), position.min(from.rows.length - 1));
            (place, from.value(start, position), from.origin(start, position))
        };
        let loaded: Vec<_> = places.map(load).collect();
        let values = Slice::shared(loaded[0].1.dtype(), AREA + SIDE);
        let origins = self.to.has_positions().then(|| Slice::shared(DType::U32, AREA + SIDE));
        for (place, value, origin) in loaded {
            values.store(place, value);
            origins.iter().for_each(|origins| origins.store(place, origin));
        }
        barrier();
        let (places, to) = (locate(word()), Records::next(self.to));
        for (row, position, place) in places {
            when(row.lt(to.rows.count) & position.lt(to.rows.length), || {
                let origin = || origins.expect("they are kept").get(place).bits();
                to.store(to.rows.start(row), position, values.get(place).bits(), origin);
            });
        }
    }
}
