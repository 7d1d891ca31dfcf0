//! Lowers primitives to vector operations, by being the [`Real`] that they are run on.

use std::cell::RefCell;
use std::collections::HashMap;

use ogive_core::ir::{self, Operand, Step, Value, Var};
use ogive_core::real::{Num, Real, Values};

use super::assembler::{Binary, Signs, Unary};
use crate::lanes::Scalar;

pub(super) type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Input {
        operand: usize,
        uniform: bool,
    },
    /// 64 bits, repeated.
    Constant(u64),
    Unary(Unary, Id),
    Binary(Binary, [Id; 2]),
    /// `a b + c`, with the product and the term each negated or not.
    MulAdd {
        signs: Signs,
        args: [Id; 3],
    },
    /// The mask, then what is taken where it holds, then what is taken elsewhere.
    Select([Id; 3]),
    /// Leaves for the slow path unless the mask holds in every lane.
    Expect(Id),
    Output {
        operand: usize,
        value: Id,
    },
}

impl Node {
    pub fn args(&self) -> &[Id] {
        match self {
            Self::Input { .. } | Self::Constant(_) => &[],
            Self::Unary(_, arg) | Self::Expect(arg) | Self::Output { value: arg, .. } => {
                std::slice::from_ref(arg)
            }
            Self::Binary(_, args) => args,
            Self::MulAdd { args, .. } | Self::Select(args) => args,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Lowering {
    pub f64: bool,
    /// Whether to expect that every branch takes its first arm, in place of computing both.
    pub fast_path: bool,
    /// Whether a fused product cannot negate its term.
    pub accumulates_only: bool,
}

pub(super) struct Graph {
    lowering: Lowering,
    nodes: RefCell<Vec<Node>>,
    known: RefCell<HashMap<Node, Id>>,
}

impl Graph {
    /// The operations in order. Some may be unused. Each input comes with whether it is uniform.
    pub fn of(
        steps: &[Step],
        inputs: impl ExactSizeIterator<Item = (Var, bool)>,
        outputs: &[Var],
        lowering: Lowering,
    ) -> Vec<Node> {
        let graph = Self { lowering, nodes: RefCell::default(), known: RefCell::default() };
        let first_output = inputs.len();
        let input = |(operand, (var, uniform))| (var, graph.add(Node::Input { operand, uniform }));
        let scope = Scope { graph: &graph, values: RefCell::new(inputs.enumerate().map(input).collect()) };
        for step in steps {
            scope.lower(step);
            for &var in step.outs() {
                if let Some(index) = outputs.iter().position(|&output| output == var) {
                    graph.add(Node::Output {
                        operand: first_output + index,
                        value: scope.read(Operand::Var(var)).id,
                    });
                }
            }
        }
        graph.nodes.take()
    }

    fn add(&self, node: Node) -> Wire<'_> {
        let mut nodes = self.nodes.borrow_mut();
        let id = *self.known.borrow_mut().entry(node).or_insert_with(|| {
            nodes.push(node);
            nodes.len() - 1
        });
        Wire { graph: self, id }
    }

    fn number(&self, value: f64) -> Wire<'_> {
        let narrow = u64::from((value as f32).to_bits());
        self.add(Node::Constant(if self.lowering.f64 { value.to_bits() } else { narrow << 32 | narrow }))
    }
}

/// The value of each variable that has been lowered.
struct Scope<'a> {
    graph: &'a Graph,
    values: RefCell<HashMap<Var, Wire<'a>>>,
}

impl<'a> Scope<'a> {
    fn read(&self, operand: Operand) -> Wire<'a> {
        match operand {
            Operand::Var(var) => self.values.borrow()[&var],
            Operand::Number(bits) => self.graph.number(f64::from_bits(bits)),
            Operand::Truth(truth) => self.graph.add(Node::Constant(if truth { !0 } else { 0 })),
        }
    }

    fn lower(&self, step: &Step) {
        match step {
            Step::Apply { primitive, args, outs } => {
                let arg = |index: usize| self.read(args[index]);
                self.bind(outs, ir::apply(primitive, arg, arg).map(|(Value::Number(x) | Value::Mask(x))| x));
            }
            Step::Branch { mask, arms: [then, otherwise], outs } => {
                let results =
                    Wire::branch(self.read(Operand::Var(*mask)), || self.arm(then), || self.arm(otherwise));
                self.bind(outs, results.into_iter().map(|result| result.0));
            }
            Step::Loop { .. } => unreachable!("no loop is fused"),
        }
    }

    fn arm(&self, arm: &ir::Block) -> Vec<Num<Wire<'a>>> {
        arm.steps.iter().for_each(|step| self.lower(step));
        arm.results.iter().map(|&result| Num(self.read(result))).collect()
    }

    fn bind(&self, vars: &[Var], values: impl IntoIterator<Item = Wire<'a>>) {
        self.values.borrow_mut().extend(vars.iter().copied().zip(values));
    }
}

#[derive(Clone, Copy)]
struct Wire<'a> {
    graph: &'a Graph,
    id: Id,
}

impl Wire<'_> {
    fn unary(self, operation: Unary) -> Self {
        self.graph.add(Node::Unary(operation, self.id))
    }

    fn binary(self, operation: Binary, other: Self) -> Self {
        self.graph.add(Node::Binary(operation, [self.id, other.id]))
    }

    fn sign_bit(self) -> Self {
        self.graph.number(-0.0)
    }

    fn all_but_sign_bit(self) -> Self {
        self.graph.add(Node::Constant(if self.graph.lowering.f64 {
            !(1 << 63)
        } else {
            !(1 << 63 | 1 << 31)
        }))
    }

    fn all_bits(self) -> Self {
        self.graph.add(Node::Constant(!0))
    }

    /// Takes off an exclusive or with `bits`, and says whether there was one. Most users can absorb it.
    fn without(self, bits: Self) -> (Self, bool) {
        match self.graph.nodes.borrow()[self.id] {
            Node::Binary(Binary::Xor, [id, other]) if other == bits.id => (Self { id, ..self }, true),
            _ => (self, false),
        }
    }

    fn flip(self, bits: Self) -> Self {
        let (plain, flipped) = self.without(bits);
        if flipped { plain } else { self.binary(Binary::Xor, bits) }
    }

    /// The bits of the mantissa, and what moves a whole number into the exponent's place when added.
    fn format(self) -> (u8, f64) {
        if self.graph.lowering.f64 { (f64::SHIFT as u8, f64::MAGIC) } else { (f32::SHIFT as u8, f32::MAGIC) }
    }
}

macro_rules! lowered {
    ($($name:ident($($arg:ident),*) { $body:expr })*) => {$(
        fn $name($($arg: Self),*) -> Self {
            $body
        }
    )*};
}

impl Real for Wire<'_> {
    type Mask = Self;

    fn is_f64(like: Self) -> bool {
        like.graph.lowering.f64
    }

    fn lit(like: Self, value: f64) -> Self {
        like.graph.number(value)
    }

    lowered! {
        add(a, b) { a.binary(Binary::Add, b) }
        sub(a, b) { a.binary(Binary::Sub, b) }
        mul(a, b) { a.binary(Binary::Mul, b) }
        div(a, b) { a.binary(Binary::Div, b) }
        // These give their second operand if either is NaN.
        min(a, b) { b.binary(Binary::Min, a) }
        max(a, b) { b.binary(Binary::Max, a) }
        neg(x) { x.flip(x.sign_bit()) }
        abs(x) { x.binary(Binary::And, x.all_but_sign_bit()) }
        copysign(x, sign) { Self::abs(x).binary(Binary::Or, sign.binary(Binary::And, x.sign_bit())) }
        sqrt(x) { x.unary(Unary::Sqrt) }
        round(x) { x.unary(Unary::Round) }
        floor(x) { x.unary(Unary::Floor) }
        pow2(k) { Self::add(k, Self::lit(k, k.format().1)).unary(Unary::ShiftLeft(k.format().0)) }
        lt(a, b) { a.binary(Binary::Less, b) }
        le(a, b) { a.binary(Binary::LessOrEqual, b) }
        eq(a, b) { a.binary(Binary::Equal, b) }
        is_nan(x) { x.unary(Unary::IsNan) }
        and(a, b) { a.binary(Binary::And, b) }
        or(a, b) { a.binary(Binary::Or, b) }
        not(mask) { mask.flip(mask.all_bits()) }
    }

    fn mul_add(a: Self, b: Self, c: Self) -> Self {
        let [(a, minus_a), (b, minus_b)] = [a, b].map(|x| x.without(x.sign_bit()));
        let (c, minus_term) =
            if c.graph.lowering.accumulates_only { (c, false) } else { c.without(c.sign_bit()) };
        let signs = Signs { minus_product: minus_a != minus_b, minus_term };
        a.graph.add(Node::MulAdd { signs, args: [a.id, b.id, c.id] })
    }

    fn exact_product(a: Self, b: Self) -> [Self; 2] {
        let product = Self::mul(a, b);
        [product, Self::mul_add(a, b, Self::neg(product))]
    }

    fn split(x: Self) -> [Self; 2] {
        let ((shift, magic), one) = (x.format(), Self::lit(x, 1.0));
        let moved = x.binary(Binary::IntAdd, one);
        let biased = moved
            .binary(Binary::IntSub, Self::lit(x, std::f64::consts::FRAC_1_SQRT_2))
            .unary(Unary::ShiftRight(shift));
        let exponent = biased.binary(Binary::Or, Self::lit(x, (1_u64 << shift) as f64));
        [
            moved.binary(Binary::IntSub, biased.unary(Unary::ShiftLeft(shift))),
            Self::sub(exponent, Self::lit(x, magic)),
        ]
    }

    fn select(mask: Self, then: Self, otherwise: Self) -> Self {
        let (mask, inverted) = mask.without(mask.all_bits());
        let (then, otherwise) = if inverted { (otherwise, then) } else { (then, otherwise) };
        match Self::lit(mask, 0.0).id {
            zero if zero == otherwise.id => mask.binary(Binary::And, then),
            zero if zero == then.id => mask.binary(Binary::AndNot, otherwise),
            _ => mask.graph.add(Node::Select([mask.id, then.id, otherwise.id])),
        }
    }

    fn branch<V: Values<Self>>(mask: Self, then: impl FnOnce() -> V, otherwise: impl FnOnce() -> V) -> V {
        if mask.graph.lowering.fast_path {
            mask.graph.add(Node::Expect(mask.id));
            return then();
        }
        let (mut result, mut other) = (then(), otherwise());
        result.items().iter_mut().zip(other.items()).for_each(|(a, b)| a.0 = Self::select(mask, a.0, b.0));
        result
    }

    fn repeat_while<V: Values<Self>>(_: u32, _: V, _: impl Fn(V) -> Self, _: impl Fn(V) -> V) -> V {
        unreachable!("no primitive has a loop")
    }
}
