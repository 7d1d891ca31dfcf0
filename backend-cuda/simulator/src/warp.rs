//! Thirty-two threads, which run together wherever they are at the same place.

use std::array::from_fn;

use crate::memory::Memory;
use crate::ptx::Instruction;

pub const LANES: usize = 32;

pub type Register = usize;
/// A bit for each lane.
pub type Mask = u32;
/// An instruction, for some lanes.
pub type Step = Box<dyn Fn(&mut Warp, &mut Memory, Mask) + Send + Sync>;

/// Instructions that are entered only at the first.
#[derive(Default)]
pub struct Run {
    pub wait: Option<Wait>,
    pub steps: Vec<Step>,
    pub exit: Option<Exit>,
}

/// Who must have arrived before a run starts.
#[derive(Clone, Copy)]
pub enum Wait {
    /// Those that the register names.
    Lanes(Register),
    Block,
}

/// Lanes whose flag has the guard's value go to the target, or end if there is none. The others go on.
pub struct Exit {
    pub guard: Option<(Register, bool)>,
    pub target: Option<usize>,
}

#[derive(Default)]
pub struct Warp {
    pub index: usize,
    /// A value is extended to 64 bits as its type says, and is cut down again when it is read.
    pub registers: Vec<[u64; LANES]>,
    /// The run that each group of living lanes comes to next, in order.
    pub places: Vec<(usize, Mask)>,
    /// How many of its own barriers it has passed.
    pub barriers: u32,
}

pub fn lanes(mask: Mask) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 == 1)
}

impl Warp {
    #[inline(always)]
    pub fn set(&mut self, register: Register, mask: Mask, values: [u64; LANES]) {
        let old = &mut self.registers[register];
        *old = from_fn(|lane| if mask >> lane & 1 == 1 { values[lane] } else { old[lane] });
    }

    pub fn holding(&self, (flag, value): (Register, bool)) -> Mask {
        let flags = self.registers[flag].iter().enumerate();
        let set = flags.fold(0, |mask, (lane, &bits)| mask | (bits as Mask & 1) << lane);
        if value { set } else { !set }
    }

    /// Runs until all lanes have ended or are at a barrier of the block. It passes the one that it `is_released` from.
    pub fn advance(&mut self, runs: &[Run], memory: &mut Memory, mut is_released: bool) {
        loop {
            let living = self.places.iter().fold(0, |all, (_, mask)| all | mask);
            let is_ready = |&(place, mask): &(usize, Mask)| match runs[place].wait {
                Some(Wait::Lanes(members)) => {
                    self.registers[members][mask.ilog2() as usize] as Mask & living == mask
                }
                Some(Wait::Block) => is_released,
                None => true,
            };
            // The earliest go first, so that lanes meet again after a branch.
            let Some(next) = self.places.iter().position(is_ready) else { break };
            let (place, mask) = self.places.remove(next);
            is_released = false;
            runs[place].steps.iter().for_each(|step| step(self, memory, mask));
            let mut leaving = 0;
            if let Some(Exit { guard, target }) = runs[place].exit {
                leaving = mask & guard.map_or(Mask::MAX, |guard| self.holding(guard));
                target.into_iter().for_each(|target| self.arrive(target, leaving));
            }
            self.arrive(place + 1, mask & !leaving);
        }
        let is_stuck = |&(place, _): &(usize, Mask)| !matches!(runs[place].wait, Some(Wait::Block));
        assert!(
            self.places.len() < 2 && !self.places.iter().any(is_stuck),
            "lanes wait for each other in different places"
        );
    }

    fn arrive(&mut self, place: usize, mask: Mask) {
        match self.places.binary_search_by_key(&place, |&(place, _)| place) {
            Ok(found) => self.places[found].1 |= mask,
            Err(next) if mask != 0 => self.places.insert(next, (place, mask)),
            Err(_) => {}
        }
    }
}

/// An instruction that involves other lanes, which have arrived by the time it runs.
pub fn exchange(instruction: &Instruction) -> Step {
    match (instruction.name, &instruction.operands[..]) {
        ("bar", _) => Box::new(|warp, _, _| {
            assert!(warp.places.is_empty(), "the simulator does not know barriers for part of a warp");
            warp.barriers += 1;
        }),
        ("activemask", &[out]) => Box::new(move |warp, _, mask| warp.set(out, mask, [mask.into(); LANES])),
        ("vote", &[out, flag, _]) if instruction.has("ballot") => Box::new(move |warp, _, mask| {
            warp.set(out, mask, [(warp.holding((flag, true)) & mask).into(); LANES]);
        }),
        ("shfl", &[out, ref flags @ .., value, distance, width, _]) if instruction.has("bfly") => {
            let in_range = flags.first().copied();
            Box::new(move |warp, _, mask| {
                let source = |lane: usize| lane ^ (warp.registers[distance][lane] as usize % LANES);
                for lane in lanes(mask) {
                    assert!(
                        warp.registers[width][lane] as u32 == 31,
                        "the simulator does not know narrow shuffles"
                    );
                    assert!(mask >> source(lane) & 1 == 1, "a shuffle reads a lane that has ended");
                }
                warp.set(out, mask, from_fn(|lane| warp.registers[value][source(lane)]));
                in_range.into_iter().for_each(|flag| warp.set(flag, mask, [1; LANES]));
            })
        }
        _ => instruction.unknown(),
    }
}
