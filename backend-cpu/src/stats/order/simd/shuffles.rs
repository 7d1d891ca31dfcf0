//! Tables of the shuffles that part a vector's lanes by a mask.

/// For each of `N` masks, the shuffle that puts lanes with a clear bit first. A shuffle is `UNITS` indices, of words
/// or of bytes as the instruction needs. Each is little-endian, and as wide as what it moves.
#[repr(align(32))]
pub(super) struct Shuffles<const N: usize, const UNITS: usize>(pub [[u8; 32]; N]);

impl<const N: usize, const UNITS: usize> Shuffles<N, UNITS> {
    pub const fn new() -> Self {
        let (mut table, units_per_lane, mut mask) = ([[0; 32]; N], UNITS / N.ilog2() as usize, 0);
        while mask < N {
            // Two turns through the units: the first takes those of clear lanes, and the second the others.
            let (mut next, mut step) = (0, 0);
            while step < 2 * UNITS {
                let unit = step % UNITS;
                if (mask >> (unit / units_per_lane)) & 1 == step / UNITS {
                    table[mask][next] = unit as u8;
                    next += 32 / UNITS;
                }
                step += 1;
            }
            mask += 1;
        }
        Self(table)
    }
}
