//! Random programs must give the bits that [`Program::evaluate`] gives on plain numbers.

mod plain;
mod random;

use std::mem::MaybeUninit;

use ogive_core::{Program, ir};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use plain::Plain;

use super::bytecode::{Bytecode, Part, Region};
use super::{InPlace, Machine, block_len, jit};
use crate::lanes::Scalar;
use crate::simd::{InstructionSet, Token};

const PROGRAMS: u64 = 150;

/// A program with inputs for it.
struct Case<F> {
    seed: u64,
    program: Program,
    uniform: Vec<bool>,
    /// The elements of each input.
    columns: Vec<Vec<F>>,
}

impl<F: Scalar> Case<F> {
    fn new(seed: u64) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        let program = Program::from_code("random", F::DTYPE, random::code::<F>(&mut rng));
        let uniform: Vec<_> = (0..program.inputs()).map(|_| rng.random_bool(0.25)).collect();
        let len = match rng.random_range(0..10) {
            0 => block_len::<F>(),
            1..6 => 32 * rng.random_range(1..6),
            _ => rng.random_range(1..200),
        };
        // With no special values, the fast paths are run to their ends.
        let special = [0.0, 0.02, 0.3][seed as usize % 3];
        let mut number = || random::number::<F>(&mut rng, special);
        let column = |&uniform: &bool| match uniform {
            true => vec![number(); len],
            false => (0..len).map(|_| number()).collect(),
        };
        Self { seed, columns: uniform.iter().map(column).collect(), program, uniform }
    }

    fn len(&self) -> usize {
        self.columns[0].len()
    }

    fn inputs(&self, uniform: bool) -> impl Iterator<Item = &[F]> {
        self.columns
            .iter()
            .zip(&self.uniform)
            .filter(move |&(_, &is)| is == uniform)
            .map(|(column, _)| &column[..])
    }

    /// The outputs of each element.
    fn expected(&self, fused: bool) -> Vec<Vec<F>> {
        let element = |index: usize| {
            let inputs: Vec<_> =
                self.columns.iter().map(|column| Plain { value: column[index], fused }).collect();
            self.program.evaluate(&inputs).iter().map(|output| output.value).collect()
        };
        (0..self.len()).map(element).collect()
    }

    fn check(&self, code: &'static Bytecode, set: InstructionSet, expected: &[Vec<F>]) {
        let mut machine = Machine::new::<F>(code, set);
        machine.set_uniform(self.inputs(true).map(|column| column[0]));
        // Whatever can be in place is, for every other seed. The arrays are not aligned to vectors.
        let (len, in_place) = (self.len(), self.seed.is_multiple_of(2));
        let margin = F::from_f64(-7.0);
        let mut written = vec![vec![MaybeUninit::new(margin); len + 2]; code.outputs()];
        let mut arrays = InPlace::default();
        for (index, column) in self.inputs(false).enumerate() {
            if in_place && machine.reads_in_place(index, len) {
                arrays.inputs.push((index, column));
            } else {
                machine.input(index)[..len].copy_from_slice(column);
            }
        }
        let is_written: Vec<_> =
            (0..code.outputs()).map(|index| in_place && machine.writes_in_place(index, len)).collect();
        let outputs = written.iter_mut().map(|values| &mut values[1..=len]).enumerate();
        arrays.outputs.extend(outputs.filter(|&(index, _)| is_written[index]));
        machine.run(len, &mut arrays);
        drop(arrays);
        // SAFETY: these started out initialised.
        let written: Vec<&[F]> = written.iter().map(|values| unsafe { values.assume_init_ref() }).collect();
        assert!(written.iter().all(|values| values[0] == margin && values[len + 1] == margin));

        for (element, outputs) in expected.iter().enumerate() {
            for (output, expected) in outputs.iter().map(|value| value.to_f64()).enumerate() {
                let values = if is_written[output] { &written[output][1..] } else { machine.output(output) };
                let found = values[element].to_f64();
                assert!(
                    found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan()),
                    "seed {}, {set}, generated code: {}. Output {output} of element {element} is {found:e}, not {expected:e}",
                    self.seed,
                    code.library.is_some(),
                );
            }
        }
    }
}

fn spills(region: &Region) -> bool {
    region.parts.iter().any(|part| matches!(part, Part::Native { kernel, .. } if kernel.scratch > 0))
}

fn has(code: &ir::Code, is_wanted: fn(&ir::Step) -> bool) -> bool {
    code.body.steps.iter().any(is_wanted)
}

fn random_programs_agree<F: Scalar>() {
    let cases: Vec<_> = (0..PROGRAMS).map(Case::<F>::new).collect();
    let count = |is_wanted| cases.iter().filter(|case| has(case.program.code(), is_wanted)).count();
    assert!(count(|step| matches!(step, ir::Step::Branch { .. })) > 30);
    assert!(count(|step| matches!(step, ir::Step::Loop { .. })) > 30);

    for set in InstructionSet::available() {
        let (mut spilling, mut finite, mut all) = (0, 0, 0);
        for case in &cases {
            let expected = case.expected(!matches!(set.0, Token::Portable(_)));
            all += expected.iter().flatten().count();
            finite += expected.iter().flatten().filter(|value| value.to_f64().is_normal()).count();
            for jit in [None].into_iter().chain(jit::Builder::new(set, F::DTYPE).map(Some)) {
                let generates = jit.is_some();
                let code = Box::leak(Box::new(Bytecode::new(case.program.code(), &case.uniform, jit)));
                assert_eq!(code.library.is_some(), generates);
                spilling += usize::from(spills(&code.main));
                case.check(code, set, &expected);
            }
        }
        assert!(2 * finite > all, "only {finite} of {all} results are ordinary numbers");
        assert!(
            spilling > 20 || jit::Builder::new(set, F::DTYPE).is_none(),
            "only {spilling} programs spill"
        );
    }
}

#[test]
fn random_programs_agree_in_f32() {
    random_programs_agree::<f32>();
}

#[test]
fn random_programs_agree_in_f64() {
    random_programs_agree::<f64>();
}

/// A load on NEON reaches only 4,096 items from its base.
#[test]
fn a_kernel_reaches_thousands_of_operands_and_constants() {
    const INPUTS: ir::Var = 4200;
    let scaled = |input: ir::Var| {
        let (factor, sum) = (ir::Operand::Number(f64::from(input + 2).to_bits()), INPUTS + input - 1);
        ir::Step::Apply {
            primitive: ir::Primitive::MulAdd,
            args: [ir::Operand::Var(input), factor, ir::Operand::Var(sum)].into(),
            outs: [sum + 1][..].into(),
        }
    };
    let body = ir::Block {
        steps: (0..INPUTS).map(scaled).collect(),
        results: vec![ir::Operand::Var(2 * INPUTS - 1)],
    };
    let code = ir::Code { inputs: (0..INPUTS).collect(), body, vars: 2 * INPUTS as usize };
    let case = Case {
        seed: 0,
        program: Program::from_code("wide", ogive_core::DType::F64, code),
        uniform: vec![false; INPUTS as usize],
        columns: (0..INPUTS).map(|input| (0..20).map(|at| f64::from(input * 7 + at)).collect()).collect(),
    };
    for set in InstructionSet::available() {
        let jit = jit::Builder::new(set, case.program.dtype());
        let code = Box::leak(Box::new(Bytecode::new(case.program.code(), &case.uniform, jit)));
        // The products are exact, so fusing changes nothing.
        case.check(code, set, &case.expected(false));
    }
}
