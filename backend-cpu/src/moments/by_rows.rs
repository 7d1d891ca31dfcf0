//! SIMD lanes across rows. A dispersion is then the same in all lanes, and the terms of a count come from a table.

use std::ops::Range;

use ogive_core::{Element, Order, Typed};

use super::Call;
use super::design::Design;
use super::products::{Ahead, STRIP};
use crate::access::{Block, Buffers, Tile};
use crate::lanes::Scalar;
use crate::machine::{Evaluator, Role, block_len};
use crate::map;
use crate::sum::Sum;

/// The bytes of the design that stay in the cache while several responses use them, and the most rows.
const TILE_BYTES: usize = 192 << 10;
const TILE_ROWS: usize = 4096;
/// Neighbouring responses in a task, which share the cache lines of `y`.
const TASK_RESPONSES: usize = 16;
/// The most parts that the rows are cut into, and the most sums that the parts may hold together.
const PARTS: usize = 64;
const PARTIAL_SUMS: usize = 1 << 22;

#[derive(Clone)]
struct Worker<F> {
    evaluator: Evaluator<F>,
    design: Design<F>,
    inputs: Vec<Buffers>,
    scratch: [Vec<F>; 4],
}

pub(super) fn run<F: Scalar>(call: &Call<'_>, sums: &mut [f64]) {
    let Call { cpu, job, rows, width, len, .. } = *call;
    let tile = (TILE_BYTES / size_of::<F>() / width / STRIP * STRIP).clamp(2 * STRIP, TILE_ROWS);
    let tile = if tile > block_len::<F>() { tile / block_len::<F>() * block_len::<F>() } else { tile };
    let part = rows.div_ceil(tile).div_ceil((PARTIAL_SUMS / len).clamp(1, PARTS)) * tile;
    let parts = rows.div_ceil(part);

    let roles = call.roles(Role::Uniform);
    let whole = (0..roles.len()).map(|input| input == 1 && job.has_counts);
    let mut worker = Worker {
        evaluator: map::evaluator::<F>(cpu, job.program, roles.clone(), whole, map::table_len(TILE_ROWS)),
        design: Design::default(),
        inputs: vec![Buffers::default(); job.inputs.len()],
        scratch: Default::default(),
    };
    let batch = (PARTIAL_SUMS / (parts * len)).max(1);
    for (first, sums) in (0..).step_by(batch).zip(sums.chunks_mut(batch * len)) {
        let responses = &job.responses[first..first + sums.len() / len];
        let (mut partial, mut tasks) = (vec![0.0; parts * sums.len()], Vec::new());
        for (start, mut rest) in (0..rows).step_by(part).zip(partial.chunks_exact_mut(sums.len())) {
            let mut place = first;
            for group in responses.chunk_by(|a, b| a / TASK_RESPONSES == b / TASK_RESPONSES) {
                let own = rest.split_off_mut(..group.len() * len).expect("there are sums for each");
                tasks.push((start..rows.min(start + part), place..place + group.len(), own));
                place += group.len();
            }
        }
        cpu.threads.for_each_with(tasks.into_iter(), &mut worker, |worker, (rows, places, sums)| {
            for start in rows.clone().step_by(tile) {
                worker.add_tile(call, start..rows.end.min(start + tile), places.clone(), sums);
            }
        });
        for terms in partial.chunks_exact(sums.len()) {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
    }
}

impl<F: Scalar> Worker<F> {
    /// Adds some rows' terms for the responses at these places in the job's list.
    fn add_tile(&mut self, call: &Call<'_>, rows: Range<usize>, places: Range<usize>, sums: &mut [f64]) {
        let (&Call { job, width, .. }, set) = (call, call.cpu.instruction_set);
        let Self { evaluator, design, inputs, scratch: [uniform, coefficients, terms, weighted] } = self;
        // A design that only one response uses is loaded a block at a time, so that it stays nearer.
        let is_reused = places.len() > 1;
        if is_reused {
            design.load(call, rows.clone());
        }
        let span = job.responses[places.start]..job.responses[places.end - 1] + 1;
        let load = |(input, buffers): (usize, _)| {
            let rows = if call.is_shared(input) { 0..1 } else { rows.clone() };
            let block = Block {
                rows,
                columns: if call.is_one_column(input) { 0..1 } else { span.clone() },
                across: true,
            };
            call.inputs[input].tile::<F>(F::DTYPE, &block, buffers)
        };
        let tiles: Vec<Tile<'_, F>> = inputs.iter_mut().enumerate().map(load).collect();

        for (place, sums) in places.zip(sums.chunks_exact_mut(call.len)) {
            let column = |input: usize| {
                tiles[input].line((job.responses[place] - span.start).min(tiles[input].lines.len() - 1))
            };
            let point = call.point(place).iter().map(|&value| <F as Element>::from_f64(value));
            coefficients.clear();
            coefficients.extend(point);
            uniform.clear();
            uniform.extend(
                (0..tiles.len()).filter(|&input| call.is_shared(input)).map(|input| column(input)[0]),
            );
            uniform.extend(coefficients.drain(width..));
            evaluator.fit_table(column(0));
            evaluator.set_uniform(uniform);

            for start in (0..rows.len()).step_by(block_len::<F>()) {
                let len = block_len::<F>().min(rows.len() - start);
                let (padded, first) = (len.next_multiple_of(STRIP), if is_reused { start } else { 0 });
                let ahead = &mut (0..0);
                if !is_reused {
                    design.load(call, rows.start + start..rows.start + start + len);
                    *ahead = upcoming(call, rows.start + start + len, len);
                }
                let columns = design.columns(first);
                let predictors = &mut evaluator.machine.input(0)[..padded];
                predictors.copy_from_slice(&design.faults[first..][..padded]);
                columns.add_combination(set, coefficients, predictors);
                for (register, input) in (1..).zip((0..tiles.len()).filter(|&input| !call.is_shared(input))) {
                    evaluator.machine.input(register)[..len].copy_from_slice(&column(input)[start..][..len]);
                }
                evaluator.run(len);

                let mut rest = &mut *sums;
                for (index, &order) in job.orders.iter().enumerate() {
                    let sums = rest.split_off_mut(..order.sums(width)).expect("there are sums for each");
                    let mut output = &evaluator.machine.output::<F>(index)[..len];
                    if order != Order::Zero && len < padded {
                        terms.clear();
                        terms.extend(output.iter().copied().chain((len..padded).map(|_| F::zeroed())));
                        output = terms;
                    }
                    match order {
                        Order::Zero => {
                            let mut sum = Sum::default();
                            sum.add_all(output);
                            sums[0] += sum.total();
                        }
                        Order::One => columns.add_dots(set, output, sums, ahead),
                        Order::Two => columns.add_gram(set, width, output, weighted, sums, ahead),
                    }
                }
            }
        }
    }
}

/// Where some rows of `x` lie, if they are consecutive. They need not exist.
fn upcoming(call: &Call<'_>, first: usize, len: usize) -> Ahead {
    let x = &call.job.x;
    let row = if x.layout().is_contiguous() { x.shape()[1] * x.dtype().size() } else { 0 };
    let start = x.data().as_ptr().addr() + x.layout().offset() * x.dtype().size() + first * row;
    start..start + len * row
}
