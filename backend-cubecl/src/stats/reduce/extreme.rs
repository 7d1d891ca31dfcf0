//! Minima, maxima and their positions: the first of the smallest keys.

use cubecl::prelude::*;
use ogive_core::{Array, Result, Typed, View};

use super::team::{Division, Member, Teams};
use crate::launch::launch;
use crate::stats::order::{Keying, Order};
use crate::stats::records::{RecordBuffers, Records};
use crate::stats::rows::RowLayout;
use crate::stats::types::{K, Types};
use crate::stats::{BATCH, UNITS, unit};
use crate::{Buffer, Gpu};

pub(super) fn find(
    gpu: &Gpu,
    x: &View<'_, Buffer>,
    rows: RowLayout,
    largest: bool,
    values: Option<&Array<Buffer>>,
    positions: Option<&Array<Buffer>>,
) -> Result<()> {
    let types = Types::stored(gpu, x.dtype());
    let keying = Keying::new(types, x.dtype(), largest).nan_first();
    let run = |division: Division, from: &RecordBuffers, to: &RecordBuffers| {
        let (from, to) = (from.arg(gpu, types)?, to.arg(gpu, types)?);
        launch!(
            gpu,
            find_first,
            division.cubes(),
            UNITS as u32,
            types,
            keying.arg(),
            division.arg(),
            from,
            to
        );
        Ok(())
    };
    let (count, division) = (rows.count(), Division::new(&rows));
    let from = RecordBuffers::input(rows, x.data());
    let to = RecordBuffers::output(RowLayout::dense(count, 1), values, positions);
    if division.spans() == 1 {
        return run(division, &from, &to);
    }
    let winners = RecordBuffers::scratch(gpu, types, count, division.spans(), positions.is_some())?;
    run(division, &from, &winners)?;
    run(division.merging(), &winners, &to)
}

#[cube(launch, create_dummy_kernel)]
fn find_first(_types: Types, order: &Order, teams: &Teams, from: &Records, to: &mut Records) {
    if teams.cube_is_spare() {
        terminate!();
    }
    let member = teams.member();
    let start = from.rows.start(member.row);
    let mut best = Best { key: order.key(from.value(start, member.begin)), position: member.begin };
    for first in range_stepped(member.begin + member.lane, member.end, BATCH * member.lanes) {
        #[unroll]
        for item in 0..BATCH {
            let position = min(first + item * member.lanes, member.end - 1);
            best.challenge(order.key(from.value(start, position)), position);
        }
    }
    best.combine(&member);
    if member.leads() {
        let target = to.rows.start(member.row);
        to.store(target, member.span, from.value(start, best.position), from.origin(start, best.position));
    }
}

#[derive(CubeType)]
struct Best {
    key: K,
    position: usize,
}

#[cube]
impl Best {
    fn challenge(&mut self, key: K, position: usize) {
        let wins = select(key == self.key, position < self.position, key < self.key);
        self.key = select(wins, key, self.key);
        self.position = select(wins, position, self.position);
    }

    /// Gives the first lane the team's best.
    fn combine(&mut self, member: &Member) {
        let mut keys = Shared::<[K]>::new_slice(UNITS);
        let mut positions = Shared::<[usize]>::new_slice(UNITS);
        let mut half = member.lanes / 2;
        while half > 0 {
            if member.lane >= half && member.lane < 2 * half {
                keys[unit()] = self.key;
                positions[unit()] = self.position;
            }
            sync_cube();
            if member.lane < half {
                let other = unit() + half * member.lane_step;
                self.challenge(keys[other], positions[other]);
            }
            half /= 2;
        }
    }
}
