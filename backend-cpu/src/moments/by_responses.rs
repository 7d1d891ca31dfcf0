//! SIMD lanes across responses, for a design with few rows. The terms of a dispersion alone are computed once.

use std::ops::Range;

use ogive_core::{Element, Order};

use super::Call;
use super::design::Design;
use super::products::{Lines, STRIP, add_multiples};
use crate::access::{Buffers, Source, room};
use crate::lanes::Scalar;
use crate::machine::{CompiledProgram, InPlace, Machine, Role};

/// The responses in a task.
const LANES: usize = 4 * STRIP;

#[derive(Clone)]
struct Worker<'a, F> {
    call: &'a Call<'a>,
    roles: &'a [Role],
    main: Machine,
    /// With the number of its outputs.
    shared: Option<(Machine, usize)>,
    buffers: Buffers,
    spanned: Vec<F>,
}

pub(super) fn run<F: Scalar>(call: &Call<'_>, sums: &mut [f64]) {
    let Call { cpu, job, .. } = *call;
    let roles = &call.roles(Role::Repeated);
    let compiled = CompiledProgram::of(job.program, roles, cpu.instruction_set);
    let machine = |code| {
        let mut machine = Machine::new::<F>(code, cpu.instruction_set);
        machine.set_uniform::<F>([]);
        machine
    };
    let (main, shared) =
        (machine(&compiled.main), compiled.shared.as_ref().map(|code| (machine(code), code.outputs())));
    let mut worker = Worker { call, roles, main, shared, buffers: Buffers::default(), spanned: Vec::new() };
    let mut design = Design::<F>::default();
    design.load(call, 0..call.rows);
    cpu.threads.for_each_with(
        sums.chunks_mut(LANES * call.len).enumerate(),
        &mut worker,
        |worker, (task, sums)| {
            let places = task * LANES..task * LANES + sums.len() / call.len;
            worker.share(places.clone());
            let totals = worker.totals(&design, places);
            for (index, line) in totals.chunks_exact(totals.len() / call.len).enumerate() {
                sums[index..]
                    .iter_mut()
                    .step_by(call.len)
                    .zip(line)
                    .for_each(|(sum, total)| *sum = total.to_f64());
            }
        },
    );
}

impl<F: Scalar> Worker<'_, F> {
    /// Fills the register of an input with one row's values for the responses at these places in the job's list.
    fn load(&mut self, input: usize, row: usize, places: Range<usize>) {
        let (source, responses): (&Source<'_>, _) =
            (&self.call.inputs[input], &self.call.job.responses[places]);
        let register = &mut self.main.input::<F>(1 + input)[..responses.len()];
        let (first, span) = (responses[0], responses[responses.len() - 1] + 1 - responses[0]);
        if self.call.is_one_column(input) {
            register.fill(source.get(F::DTYPE, row, 0));
        } else if span == responses.len() {
            source.load(row, first, register, &mut self.buffers);
        } else {
            let all = room(&mut self.spanned, span);
            source.load(row, first, all, &mut self.buffers);
            register.iter_mut().zip(responses).for_each(|(to, response)| *to = all[response - first]);
        }
    }

    /// Sets the inputs that all rows share, and the terms that depend on those alone.
    fn share(&mut self, places: Range<usize>) {
        let (call, roles, len) = (self.call, self.roles, places.len());
        (0..call.inputs.len())
            .filter(|&input| call.is_shared(input))
            .for_each(|input| self.load(input, 0, places.clone()));
        for scalar in 0..call.job.scalars {
            let register =
                self.main.input::<F>(1 + call.inputs.len() + scalar).iter_mut().zip(places.clone());
            register.for_each(|(to, place)| *to = Element::from_f64(call.point(place)[call.width + scalar]));
        }
        let Some((shared, terms)) = &mut self.shared else { return };
        for (own, input) in (0..roles.len()).filter(|&input| roles[input] == Role::Repeated).enumerate() {
            shared.input::<F>(own)[..len].copy_from_slice(&self.main.input(input)[..len]);
        }
        shared.run(len, &mut InPlace::<F>::default());
        (0..*terms).for_each(|term| {
            self.main.input::<F>(roles.len() + term)[..len].copy_from_slice(&shared.output(term)[..len])
        });
    }

    /// For each sum, a line of responses.
    fn totals(&mut self, design: &Design<F>, places: Range<usize>) -> Vec<F> {
        let (call, padded) = (self.call, places.len().next_multiple_of(STRIP));
        let (set, mut coefficients) = (call.cpu.instruction_set, vec![F::zeroed(); call.width * padded]);
        for (lane, place) in places.clone().enumerate() {
            let own = coefficients[lane..].iter_mut().step_by(padded).zip(call.point(place));
            own.for_each(|(to, &coefficient)| *to = Element::from_f64(coefficient));
        }
        let (mut totals, mut z, mut pairs) = (vec![F::zeroed(); call.len * padded], Vec::new(), Vec::new());
        for row in 0..call.rows {
            z.clear();
            z.extend((0..call.width).map(|column| design.columns(row).line(column, 1)[0]));
            pairs.clear();
            (0..z.len()).for_each(|a| pairs.extend(z[..=a].iter().map(|&b| z[a] * b)));

            let predictors = &mut self.main.input(0)[..padded];
            predictors.fill(design.faults[row]);
            Lines { values: &coefficients, step: padded }.add_combination(set, &z, predictors);
            (0..call.inputs.len())
                .filter(|&input| !call.is_shared(input))
                .for_each(|input| self.load(input, row, places.clone()));
            self.main.run(places.len(), &mut InPlace::<F>::default());

            let mut rest = &mut totals[..];
            for (index, order) in call.job.orders.iter().enumerate() {
                let factors = match order {
                    Order::Zero => &[<F as Element>::from_f64(1.0)],
                    Order::One => &z[..],
                    Order::Two => &pairs[..],
                };
                let lines =
                    rest.split_off_mut(..factors.len() * padded).expect("there is a line for each sum");
                add_multiples(set, &self.main.output(index)[..padded], factors, lines);
            }
        }
        totals
    }
}
