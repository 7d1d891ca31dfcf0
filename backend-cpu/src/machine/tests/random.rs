//! Random programs, with every primitive, nested branches and loops, and more live values than there are registers.

use ogive_core::ir::{Block, Code, Operand, Primitive, Step, Var};
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use crate::lanes::Scalar;

/// The least and the greatest positive normal number.
fn normal_range<F>() -> [f64; 2] {
    if size_of::<F>() == 8 {
        [f64::MIN_POSITIVE, f64::MAX]
    } else {
        [f32::MIN_POSITIVE.into(), f32::MAX.into()]
    }
}

/// An ordinary number, or with the probability `special` one from the edges of arithmetic.
pub(super) fn number<F: Scalar>(rng: &mut StdRng, special: f64) -> F {
    let [least, greatest] = normal_range::<F>();
    let edges = [0.0, 0.5, 1.0, 2.5, 95.0, 720.0, least / 16.0, least, greatest, f64::INFINITY, f64::NAN];
    F::from_f64(if rng.random_bool(special) {
        edges.choose(rng).unwrap() * [1.0, -1.0].choose(rng).unwrap()
    } else {
        rng.random_range(-1.0..4.0)
    })
}

pub(super) fn code<F: Scalar>(rng: &mut StdRng) -> Code {
    let inputs: Vec<Var> = (0..rng.random_range(1..14)).collect();
    let (steps, results) = (rng.random_range(1..120), rng.random_range(1..8));
    let mut writer = Writer::<F> {
        control: *[0.0, 0.03, 0.15].choose(rng).unwrap(),
        rng,
        vars: inputs.len() as Var,
        numbers: inputs.iter().copied().map(Operand::Var).collect(),
        masks: Vec::new(),
        steps: Vec::new(),
        depth: 0,
        float: std::marker::PhantomData,
    };
    let body = writer.block(steps, |writer| {
        // Sums of earlier values keep many of them alive to the end.
        let result = |_| (0..5).fold(writer.number(), |result, _| writer.combine(result));
        (0..results).map(result).collect()
    });
    Code { inputs, body, vars: writer.vars as usize }
}

struct Writer<'a, F> {
    rng: &'a mut StdRng,
    /// The probability that a step is a branch or a loop.
    control: f64,
    vars: Var,
    /// What is in scope.
    numbers: Vec<Operand>,
    masks: Vec<Operand>,
    /// Those of the innermost block.
    steps: Vec<Step>,
    depth: usize,
    float: std::marker::PhantomData<F>,
}

fn constant(value: f64) -> Operand {
    Operand::Number(value.to_bits())
}

impl<F: Scalar> Writer<'_, F> {
    fn block(&mut self, steps: usize, results: impl FnOnce(&mut Self) -> Vec<Operand>) -> Block {
        let (outer, numbers, masks) = (std::mem::take(&mut self.steps), self.numbers.len(), self.masks.len());
        self.depth += 1;
        (0..steps).for_each(|_| self.step());
        let results = results(self);
        self.depth -= 1;
        self.numbers.truncate(numbers);
        self.masks.truncate(masks);
        Block { steps: std::mem::replace(&mut self.steps, outer), results }
    }

    fn inner_block(&mut self, results: usize) -> Block {
        let steps = self.rng.random_range(0..10);
        self.block(steps, |writer| (0..results).map(|_| writer.number()).collect())
    }

    /// New variables for numbers, in scope from now on.
    fn declare(&mut self, count: usize) -> Vec<Var> {
        let vars = Vec::from_iter(self.vars..self.vars + count as Var);
        self.vars += count as Var;
        self.numbers.extend(vars.iter().copied().map(Operand::Var));
        vars
    }

    fn apply(&mut self, primitive: Primitive, args: &[Operand]) -> Operand {
        use Primitive::*;
        let outs = self.declare(primitive.results());
        if matches!(primitive, Lt | Le | Eq | IsNan | And | Or | Not) {
            self.masks.extend(self.numbers.pop());
        }
        self.steps.push(Step::Apply { primitive, args: args.into(), outs: outs[..].into() });
        Operand::Var(outs[0])
    }

    fn number(&mut self) -> Operand {
        let recent = self.numbers.len().saturating_sub(4);
        match self.rng.random_range(0..10) {
            0 => constant(number::<F>(self.rng, 0.3).to_f64()),
            1..4 => *self.numbers[recent..].choose(self.rng).unwrap(),
            _ => *self.numbers.choose(self.rng).unwrap(),
        }
    }

    fn mask(&mut self) -> Operand {
        use Primitive::*;
        let known = [(); 2].map(|()| self.masks.choose(self.rng).copied());
        let [a, b] = [self.number(), self.number()];
        match (self.rng.random_range(0..12), known) {
            (0..2, [Some(mask), _]) => mask,
            (2, [Some(mask), _]) => self.apply(Not, &[mask]),
            (3, [Some(first), Some(second)]) => self.apply(And, &[first, second]),
            (4, [Some(first), Some(second)]) => self.apply(Or, &[first, second]),
            (5, _) => self.apply(IsNan, &[a]),
            (6, _) => self.apply(Eq, &[a, b]),
            (7, _) => self.is_positive_normal(a),
            (8, _) => self.apply(Le, &[a, b]),
            _ => self.apply(Lt, &[a, b]),
        }
    }

    fn is_positive_normal(&mut self, x: Operand) -> Operand {
        let [least, greatest] = normal_range::<F>().map(constant);
        let bounds = [[least, x], [x, greatest]].map(|args| self.apply(Primitive::Le, &args));
        self.apply(Primitive::And, &bounds)
    }

    /// `x` within bounds, and the lower one if it is NaN.
    fn clamp(&mut self, x: Operand, [low, high]: [f64; 2]) -> Operand {
        let raised = self.apply(Primitive::Max, &[constant(low), x]);
        self.apply(Primitive::Min, &[raised, constant(high)])
    }

    /// Adds some number to `sum`, mostly in a way that one NaN cannot hide the others.
    fn combine(&mut self, sum: Operand) -> Operand {
        let term = self.number();
        let term = if self.rng.random_bool(0.8) { self.clamp(term, [-50.0, 50.0]) } else { term };
        self.apply(Primitive::Add, &[sum, term])
    }

    fn step(&mut self) {
        if self.depth > 3 || !self.rng.random_bool(self.control) {
            return self.primitive();
        }
        let width = self.rng.random_range(1..4);
        let step = if self.rng.random_bool(0.6) {
            let x = self.number();
            let mask = if self.rng.random_bool(0.3) { self.is_positive_normal(x) } else { self.mask() };
            let mask = mask.var().unwrap();
            let mut arms = [self.inner_block(width), self.inner_block(width)];
            if self.rng.random_bool(0.1) {
                arms[1].results.fill(constant(f64::NAN));
            }
            Step::Branch { mask, arms, outs: self.declare(width) }
        } else {
            let start = (0..width).map(|_| self.number()).collect();
            let state = self.declare(width);
            let test = self.block(1, |writer| vec![writer.mask()]);
            Step::Loop { cap: self.rng.random_range(1..7), start, state, test, body: self.inner_block(width) }
        };
        self.steps.push(step);
    }

    fn primitive(&mut self) {
        use Primitive::*;
        let [a, b, c] = [self.number(), self.number(), self.number()];
        let mut one_of = |primitives: &[Primitive]| primitives.choose(self.rng).unwrap().clone();
        let unary = one_of(&[Neg, Abs, Sqrt, Round, Floor, Ln, Ln1p, Exp, ExpM1]);
        let binary = one_of(&[Add, Sub, Mul, Div, Min, Max, ExactProduct]);
        let (primitive, args) = match self.rng.random_range(0..24) {
            0..5 => (unary, vec![a]),
            5..13 => (binary, vec![a, b]),
            13..16 => {
                let mut signed = |x| if self.rng.random_bool(0.3) { self.apply(Neg, &[x]) } else { x };
                (MulAdd, vec![signed(a), signed(b), signed(c)])
            }
            16..18 => (Select, vec![self.mask(), a, b]),
            18 => {
                let arms = if self.rng.random() { [a, constant(0.0)] } else { [constant(0.0), a] };
                (Select, vec![self.mask(), arms[0], arms[1]])
            }
            19 => {
                let terms = self.rng.random_range(1..7);
                let coefficients = (0..terms).map(|_| number::<F>(self.rng, 0.0).to_f64().to_bits());
                (Polynomial(coefficients.collect()), vec![a])
            }
            20 => (Ln1pParts, vec![a, self.apply(Add, &[a, constant(1.0)])]),
            // The rest are defined only for some arguments, and a NaN may have either sign.
            21 => (Split, vec![self.clamp(a, normal_range::<F>())]),
            22 => {
                let exponent = self.clamp(a, [-100.0, 100.0]);
                (Pow2, vec![self.apply(Round, &[exponent])])
            }
            _ => (CopySign, vec![a, self.clamp(b, [-1.0, 1.0])]),
        };
        self.apply(primitive, &args);
    }
}
