//! How rows are shared among cubes and units. It depends on the layout alone, so results are reproducible.

use cubecl::prelude::*;

use crate::stats::rows::RowLayout;
use crate::stats::{CUBES, UNITS, unit};

/// The elements for each unit: enough to repay combining the units' results, and few enough for the error of
/// a compensated sum, and for Mesa's limit on loop iterations.
const LEAST_TERMS: usize = 16;
const MOST_TERMS: usize = 1024;
/// The interleaved rows that neighbouring units take: a cache line of f32.
const WIDEST: usize = 32;

/// A cube takes one span from each of some rows, and has a team of `lanes` units for each.
#[derive(Clone, Copy)]
pub(super) struct Division {
    rows: usize,
    length: usize,
    lanes: usize,
    /// From one lane's unit to the next one's. The units in between work on other rows.
    lane_step: usize,
    pub span: usize,
}

impl Division {
    pub fn new(layout: &RowLayout) -> Self {
        let whole = Self::whole(layout.count(), layout.length(), layout.interleaved());
        let terms = whole.length.div_ceil(whole.lanes);
        let terms = terms.div_ceil(CUBES.div_ceil(whole.cubes())).clamp(LEAST_TERMS, MOST_TERMS);
        Self { span: terms.next_multiple_of(LEAST_TERMS) * whole.lanes, ..whole }
    }

    /// The division for the second launch, whose rows are the results of these spans.
    pub fn merging(self) -> Self {
        Self::whole(self.rows, self.spans(), 1)
    }

    fn whole(rows: usize, length: usize, interleaved: usize) -> Self {
        let lane_step = interleaved.next_power_of_two().min(WIDEST);
        let lanes = length.div_ceil(LEAST_TERMS).next_power_of_two().min(UNITS / lane_step);
        Self { rows, length, lanes, lane_step, span: length }
    }

    pub fn spans(self) -> usize {
        self.length.div_ceil(self.span)
    }

    /// The results that the first launch leaves for the second.
    pub fn partials(self) -> usize {
        if self.spans() > 1 { self.rows * self.spans() } else { 0 }
    }

    pub fn cubes(self) -> usize {
        self.rows.div_ceil(UNITS / self.lanes) * self.spans()
    }

    pub fn arg(self) -> TeamsLaunch {
        TeamsLaunch::new(self.rows, self.length, self.lanes, self.lane_step, self.span, self.spans())
    }
}

/// A [`Division`] on the device.
#[derive(CubeType, CubeLaunch)]
pub(super) struct Teams {
    rows: usize,
    pub length: usize,
    lanes: usize,
    lane_step: usize,
    span: usize,
    pub spans: usize,
}

/// One unit's share of the work.
#[derive(CubeType)]
pub(super) struct Member {
    /// A team past the last row repeats that row, and must store nothing.
    pub row: usize,
    pub has_row: bool,
    pub lane: usize,
    pub lanes: usize,
    pub lane_step: usize,
    pub span: usize,
    pub begin: usize,
    pub end: usize,
}

#[cube]
impl Teams {
    fn row_groups(&self) -> usize {
        self.rows.div_ceil(UNITS / self.lanes)
    }

    pub fn cube_is_spare(&self) -> bool {
        CUBE_POS / self.row_groups() >= self.spans
    }

    pub fn member(&self) -> Member {
        let (group, span) = (CUBE_POS % self.row_groups(), CUBE_POS / self.row_groups());
        let team = unit() % self.lane_step + unit() / (self.lane_step * self.lanes) * self.lane_step;
        let row = group * (UNITS / self.lanes) + team;
        Member {
            row: min(row, self.rows - 1),
            has_row: row < self.rows,
            lane: unit() / self.lane_step % self.lanes,
            lanes: self.lanes,
            lane_step: self.lane_step,
            span,
            begin: span * self.span,
            end: min((span + 1) * self.span, self.length),
        }
    }
}

#[cube]
impl Member {
    /// The unit that is this team's lane `lane`.
    pub fn unit_of(&self, lane: usize) -> usize {
        unit() - self.lane * self.lane_step + lane * self.lane_step
    }

    /// Whether this unit stores the team's result.
    pub fn leads(&self) -> bool {
        self.has_row && self.lane == 0
    }
}
