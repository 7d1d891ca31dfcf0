//! Finds accesses to one place of shared memory that no barrier orders.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    Atomic,
}

/// Who made an access, and when. `None` stands for several warps or lanes.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub warp: Option<u8>,
    pub lane: Option<u8>,
    /// The barriers that its block had passed.
    pub barriers: u32,
    pub warp_barriers: u32,
}

impl Access {
    fn precedes(self, later: Self) -> bool {
        let within_warp = self.lane == later.lane || self.warp_barriers != later.warp_barriers;
        self.barriers != later.barriers || (self.warp == later.warp && within_warp)
    }
}

/// The last accesses of each kind.
#[derive(Clone, Copy, Default)]
pub struct History([Access; 3]);

impl History {
    pub fn record(&mut self, kind: Kind, access: Access) {
        for other in [Kind::Read, Kind::Write, Kind::Atomic] {
            let may_overlap = other == kind && kind != Kind::Write;
            assert!(may_overlap || self.0[other as usize].precedes(access), "threads race in shared memory");
        }
        let last = &mut self.0[kind as usize];
        let warp = access.warp.filter(|_| last.warp == access.warp);
        *last = if last.precedes(access) { access } else { Access { warp, lane: None, ..access } };
    }
}
