//! Runs a launch, one block after another.

use std::array::from_fn;
use std::cell::RefCell;

use crate::memory::Memory;
use crate::ptx::Kernel;
use crate::warp::{LANES, Mask, Warp};

/// The registers that give a thread its place.
pub const SPECIAL: [&str; 4] = ["%tid", "%ntid", "%ctaid", "%nctaid"];

thread_local! {
    /// A large kernel has megabytes of registers, which would take longer to allocate than to use.
    static WARPS: RefCell<Vec<Warp>> = RefCell::default();
}

fn coordinates(index: usize, [x, y, _]: [usize; 3]) -> [usize; 3] {
    [index % x, index / x % y, index / x / y]
}

pub fn launch(kernel: &Kernel, grid: [usize; 3], block: [usize; 3], memory: &mut Memory) {
    let threads: usize = block.iter().product();
    let special = |name| ["x", "y", "z"].map(|axis| kernel.registers.get(&format!("{name}.{axis}")).copied());
    let [tid, ntid, ctaid, nctaid] = SPECIAL.map(special);
    let fill = |warp: &mut Warp, registers: [Option<usize>; 3], values: &dyn Fn(usize) -> [usize; 3]| {
        for (axis, register) in registers.into_iter().enumerate() {
            let Some(register) = register else { continue };
            warp.registers[register] = from_fn(|lane| values(warp.index * LANES + lane)[axis] as u64);
        }
    };
    WARPS.with_borrow_mut(|warps| {
        warps.resize_with(threads.div_ceil(LANES), Warp::default);
        for (index, warp) in warps.iter_mut().enumerate() {
            warp.index = index;
            warp.registers.resize(kernel.registers.len().max(warp.registers.len()), [0; LANES]);
            kernel.constants.iter().for_each(|&(register, bits)| warp.registers[register] = [bits; LANES]);
            fill(warp, tid, &|thread| coordinates(thread, block));
            fill(warp, ntid, &|_| block);
            fill(warp, nctaid, &|_| grid);
        }
        // Hardware promises no order, and the last first is the least expected.
        for index in (0..grid.iter().product()).rev() {
            memory.start_block();
            for warp in warps.iter_mut() {
                let place = coordinates(index, grid);
                fill(warp, ctaid, &|_| place);
                warp.places = vec![(0, Mask::MAX >> LANES.saturating_sub(threads - warp.index * LANES))];
                warp.advance(&kernel.runs, memory, false);
            }
            while let Some(&(barrier, _)) = warps.iter().find_map(|warp| warp.places.first()) {
                memory.barriers += 1;
                for warp in warps.iter_mut() {
                    assert!(
                        warp.places.iter().all(|&(place, _)| place == barrier),
                        "warps wait at different barriers"
                    );
                    warp.advance(&kernel.runs, memory, true);
                }
            }
        }
    });
}
