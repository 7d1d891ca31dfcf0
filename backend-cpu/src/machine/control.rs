//! Regions, branches and loops over many elements at once.

use ogive_core::ir::Var;

use super::Machine;
use super::bytecode::{Loop, Part, Region};
use super::registers::{Frame, Out, Place, SLACK};
use super::simd_loops::{Few, Selection};

/// The cost of packing or unpacking one variable, in the units of [`Region::cost`].
const PACKING: f32 = 4.0;

impl Machine {
    /// Runs a region whose direct results have been given their places.
    pub(super) fn region(&mut self, region: &Region, len: usize) {
        let groups = self.groups(len);
        let frame = Frame { start: self.push(region.registers * groups), groups };
        for part in &region.parts {
            match part {
                Part::Straight(run) => self.loops.run(run, &mut self.file, &mut self.places, frame),
                Part::Native { kernel, outs } => {
                    outs.iter().for_each(|&out| _ = frame.bind(out, &mut self.places));
                    self.call(kernel, groups);
                }
                Part::Branch { mask, arms, outs } => {
                    outs.iter().for_each(|&out| _ = frame.bind(out, &mut self.places));
                    self.branch(self.place(*mask), arms, outs, len);
                }
                Part::Loop(repeat) => {
                    for (&out, &start) in repeat.state.iter().zip(&repeat.start) {
                        let place = frame.bind(out, &mut self.places);
                        self.loops.copy(&mut self.file, self.places[start as usize], place, groups);
                    }
                    self.repeat(repeat, len, repeat.cap);
                }
            }
        }
        self.top = frame.start;
    }

    /// Runs a region, with its direct results at `target(index)` and the others wherever they are.
    fn region_towards(&mut self, region: &Region, len: usize, target: impl Fn(&Self, usize) -> Place) {
        for (index, result) in region.results.iter().enumerate().filter(|(_, result)| result.direct) {
            self.places[result.var as usize] = target(self, index);
        }
        self.region(region, len);
    }

    /// Runs a region, and leaves every result at `target(index)`.
    pub(super) fn region_into(
        &mut self,
        region: &Region,
        len: usize,
        target: impl Fn(&Self, usize) -> Place,
    ) {
        self.region_towards(region, len, &target);
        for (index, result) in region.results.iter().enumerate().filter(|(_, result)| !result.direct) {
            let (from, to, groups) = (self.place(result.var), target(self, index), self.groups(len));
            self.loops.copy(&mut self.file, from, to, groups);
        }
    }

    /// Runs a region, with its direct results in new registers on the stack.
    fn region_on_stack(&mut self, region: &Region, len: usize) {
        let groups = self.groups(len);
        let first = self.push(region.results.len() * groups);
        self.region_towards(region, len, |_, index| Place::at(first + index * groups));
    }

    fn branch(&mut self, mask: Place, arms: &[Region; 2], outs: &[Out], len: usize) {
        let out = |machine: &Self, index: usize| machine.place(outs[index].var);
        let taken = self.loops.count(&self.file, mask, len);
        if taken == len || taken == 0 {
            return self.region_into(&arms[usize::from(taken == 0)], len, out);
        }
        let groups = self.groups(len);
        let mut ways =
            [(&arms[0], true, taken), (&arms[1], false, len - taken)].map(|(arm, sense, count)| {
                let moved = arm.free.iter().filter(|&&var| self.place(var).step() != 0).count() + outs.len();
                let saving = arm.cost * (1.0 - self.groups(count) as f32 / groups as f32);
                (
                    arm,
                    Selection { mask, sense, groups },
                    count,
                    arm.cost.is_infinite() || saving > PACKING * moved as f32,
                )
            });
        // An arm that runs on all elements goes first, so that it can write its results in place.
        if ways[0].3 || (!ways[1].3 && ways[1].0.cost > ways[0].0.cost) {
            ways.swap(0, 1);
        }
        for (order, (arm, selection, count, packed)) in ways.into_iter().enumerate() {
            if order == 0 && !packed {
                self.region_into(arm, len, out);
                continue;
            }
            let (top, saved, mut few) = (self.top, self.saved.len(), Few::new());
            if packed {
                self.pack(arm.free.iter().copied(), selection, count, &mut few);
            }
            self.region_on_stack(arm, if packed { count } else { len });
            self.moves.clear();
            for (result, out) in arm.results.iter().zip(outs) {
                let (from, to) = (self.place(result.var), self.place(out.var));
                if packed && from.step() != 0 {
                    self.moves.push([from, to]);
                } else {
                    self.loops.blend(&mut self.file, selection, from, to);
                }
            }
            self.loops.unpack(&mut self.file, selection, &few, &self.moves);
            self.restore(arm.free.iter().copied(), saved);
            self.top = top;
        }
    }

    /// Runs at most `rounds` rounds on the state, in place. A finished element keeps its state.
    fn repeat(&mut self, repeat: &Loop, len: usize, rounds: u32) {
        let (top, groups, width) = (self.top, self.groups(len), repeat.state.len());
        let state = || repeat.state.iter().map(|out| out.var);
        // Each round writes the state to the other of two sets of registers.
        let (home, spare) = (self.saved.len(), self.push(width * groups));
        self.saved.extend(state().map(|var| self.places[var as usize]));
        let (mask, mut at_home) = (Place::at(self.push(groups)), true);
        for round in 0..rounds {
            self.places[repeat.active as usize] = mask;
            self.region_into(&repeat.test, len, |_, _| mask);
            let active = self.loops.count(&self.file, mask, len);
            let selection = Selection { mask, sense: true, groups };
            if active == 0 {
                break;
            }
            if 3 * self.groups(active) <= 2 * groups {
                let (saved, carried) = (self.saved.len(), state().chain(repeat.free.iter().copied()));
                let mut few = Few::new();
                self.pack(carried.clone(), selection, active, &mut few);
                self.repeat(repeat, active, rounds - round);
                let kept = state().enumerate().filter(|&(index, _)| repeat.kept[index]);
                self.moves.clear();
                self.moves
                    .extend(kept.map(|(index, var)| [self.places[var as usize], self.saved[saved + index]]));
                self.loops.unpack(&mut self.file, selection, &few, &self.moves);
                self.restore(carried, saved);
                break;
            }
            let next = |machine: &Self, index| {
                if at_home { Place::at(spare + index * groups) } else { machine.saved[home + index] }
            };
            self.region_into(&repeat.body, len, next);
            for (index, var) in state().enumerate() {
                self.places[var as usize] = next(self, index);
            }
            at_home = !at_home;
        }
        for (index, var) in state().enumerate().filter(|&(index, _)| !at_home && repeat.kept[index]) {
            self.loops.copy(&mut self.file, self.places[var as usize], self.saved[home + index], groups);
        }
        self.restore(state(), home);
        self.top = top;
    }

    /// Makes each variable stand for a copy of its `count` selected elements, and saves its place.
    fn pack(&mut self, vars: impl Iterator<Item = Var>, selection: Selection, count: usize, few: &mut Few) {
        self.moves.clear();
        for var in vars {
            let from = self.place(var);
            self.saved.push(from);
            if from.step() != 0 {
                self.places[var as usize] = Place::at(self.push(self.groups(count) + SLACK));
                self.moves.push([from, self.place(var)]);
            }
        }
        self.loops.list(&self.file, selection, count, few);
        self.loops.pack(&mut self.file, selection, few, &self.moves);
    }

    /// Puts back the places that were saved since there were `saved` of them.
    fn restore(&mut self, vars: impl Iterator<Item = Var>, saved: usize) {
        vars.zip(self.saved.drain(saved..)).for_each(|(var, place)| self.places[var as usize] = place);
    }
}
