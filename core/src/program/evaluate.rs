//! Runs instructions on any [`Real`].

use std::cell::Cell;

use super::ir::{Block, Code, Operand, Primitive, Step, Var};
use crate::{Num, Real};

/// What a variable holds.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Value<R: Real> {
    Number(R),
    Mask(R::Mask),
}

impl<R: Real> Value<R> {
    pub(super) fn constant(operand: Operand, like: R) -> Option<Self> {
        match operand {
            Operand::Var(_) => None,
            Operand::Number(bits) => Some(Self::Number(R::lit(like, f64::from_bits(bits)))),
            Operand::Truth(truth) => Some(Self::Mask(R::lt(R::lit(like, 0.0), R::lit(like, truth.into())))),
        }
    }

    pub(super) fn number(self) -> R {
        let Self::Number(number) = self else { unreachable!("tracing keeps numbers and masks apart") };
        number
    }

    pub(super) fn mask(self) -> R::Mask {
        let Self::Mask(mask) = self else { unreachable!("tracing keeps numbers and masks apart") };
        mask
    }
}

/// The results of one primitive, whose arguments come from `x`, or from `m` if they are masks.
///
/// Where there is only one, it comes twice.
pub fn apply<R: Real>(
    primitive: &Primitive,
    x: impl Fn(usize) -> R,
    m: impl Fn(usize) -> R::Mask,
) -> [Value<R>; 2] {
    let (number, mask) = (|x| [Value::Number(x); 2], |m| [Value::Mask(m); 2]);
    match primitive {
        Primitive::Add => number(R::add(x(0), x(1))),
        Primitive::Sub => number(R::sub(x(0), x(1))),
        Primitive::Mul => number(R::mul(x(0), x(1))),
        Primitive::Div => number(R::div(x(0), x(1))),
        Primitive::MulAdd => number(R::mul_add(x(0), x(1), x(2))),
        Primitive::ExactProduct => R::exact_product(x(0), x(1)).map(Value::Number),
        Primitive::Neg => number(R::neg(x(0))),
        Primitive::Abs => number(R::abs(x(0))),
        Primitive::CopySign => number(R::copysign(x(0), x(1))),
        Primitive::Sqrt => number(R::sqrt(x(0))),
        Primitive::Round => number(R::round(x(0))),
        Primitive::Floor => number(R::floor(x(0))),
        Primitive::Split => R::split(x(0)).map(Value::Number),
        Primitive::Pow2 => number(R::pow2(x(0))),
        Primitive::Lt => mask(R::lt(x(0), x(1))),
        Primitive::Le => mask(R::le(x(0), x(1))),
        Primitive::Eq => mask(R::eq(x(0), x(1))),
        Primitive::IsNan => mask(R::is_nan(x(0))),
        Primitive::And => mask(R::and(m(0), m(1))),
        Primitive::Or => mask(R::or(m(0), m(1))),
        Primitive::Not => mask(R::not(m(0))),
        Primitive::Select => number(R::select(m(0), x(1), x(2))),
        Primitive::Min => number(R::min(x(0), x(1))),
        Primitive::Max => number(R::max(x(0), x(1))),
        Primitive::Polynomial(bits) => number(R::polynomial(x(0), bytemuck::cast_slice(bits))),
        Primitive::Ln => number(R::ln(x(0))),
        Primitive::Ln1p => number(R::ln_1p(x(0))),
        Primitive::Ln1pParts => R::ln_1p_parts(x(0), x(1)).map(Value::Number),
        Primitive::Exp => number(R::exp(x(0))),
        Primitive::ExpM1 => number(R::exp_m1(x(0))),
        Primitive::Stated => number(x(0)),
    }
}

pub(super) fn code<R: Real>(code: &Code, inputs: &[R]) -> Vec<R> {
    code_with(code, inputs, |args| args[0])
}

/// `stated` gives the result of a [`Primitive::Stated`] from its arguments.
pub(super) fn code_with<R: Real>(code: &Code, inputs: &[R], stated: fn(&[R]) -> R) -> Vec<R> {
    let like = inputs[0];
    let frame = Frame { values: vec![Cell::new(Value::Number(like)); code.vars], like, stated };
    frame.bind(&code.inputs, inputs.iter().copied().map(Num));
    frame.numbers(&code.body).into_iter().map(|result| result.0).collect()
}

struct Frame<R: Real> {
    values: Vec<Cell<Value<R>>>,
    like: R,
    stated: fn(&[R]) -> R,
}

impl<R: Real> Frame<R> {
    fn read(&self, operand: Operand) -> Value<R> {
        match operand {
            Operand::Var(var) => self.values[var as usize].get(),
            constant => Value::constant(constant, self.like).expect("all but variables are constants"),
        }
    }

    fn read_all(&self, operands: &[Operand]) -> Vec<Num<R>> {
        operands.iter().map(|&operand| Num(self.read(operand).number())).collect()
    }

    fn bind(&self, vars: &[Var], values: impl IntoIterator<Item = Num<R>>) {
        vars.iter()
            .zip(values)
            .for_each(|(&var, value)| self.values[var as usize].set(Value::Number(value.0)));
    }

    fn numbers(&self, block: &Block) -> Vec<Num<R>> {
        self.run(block);
        self.read_all(&block.results)
    }

    fn run(&self, block: &Block) {
        for step in &block.steps {
            match step {
                Step::Apply { primitive: Primitive::Stated, args, outs } => {
                    let args: Vec<_> = args.iter().map(|&arg| self.read(arg).number()).collect();
                    self.bind(outs, [Num((self.stated)(&args))]);
                }
                Step::Apply { primitive, args, outs } => {
                    let arg = |index: usize| self.read(args[index]);
                    let results = apply(primitive, |index| arg(index).number(), |index| arg(index).mask());
                    outs.iter().zip(results).for_each(|(&var, value)| self.values[var as usize].set(value));
                }
                Step::Branch { mask, arms: [then, otherwise], outs } => {
                    let mask = self.read(Operand::Var(*mask)).mask();
                    self.bind(outs, R::branch(mask, || self.numbers(then), || self.numbers(otherwise)));
                }
                Step::Loop { cap, start, state, test, body } => {
                    let goes_on = |values: Vec<_>| {
                        self.bind(state, values);
                        self.run(test);
                        self.read(test.results[0]).mask()
                    };
                    let advance = |values| {
                        self.bind(state, values);
                        self.numbers(body)
                    };
                    self.bind(state, R::repeat_while(*cap, self.read_all(start), goes_on, advance));
                }
            }
        }
    }
}
