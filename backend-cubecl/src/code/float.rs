//! The recording [`Real`], which keeps compilers from rewriting arithmetic.
//!
//! Shader compilers reassociate sums and products, cancel terms, and fold `x - x`, `x * 0` and `0 / x`. CUDA's
//! fuses products into sums. None has a switch to stop it. So each number remembers how it was made, and where it
//! meets an operation that could be merged with that one, it is *guarded*: its bits are XORed with a zero that
//! the compiler cannot see.
//!
//! Shader compilers may also assume that no number is NaN or infinite, and so fold or invert a comparison. So NaN
//! is told by its bits, and a compiler never sees the limit that infinity is compared with.

use ogive_core::real::{Values, elementary, select};
use ogive_core::{DType, Num, Real};

use super::control;
use super::int::{Flag, Int};
use super::ir::{Arithmetic, Guards, Opcode, Value};
use super::record::{self, Once, emit, once};
use super::{product, usual};

/// A number in a kernel, with the operators and methods that formulas use.
pub(crate) type Float = Num<Recorded>;

/// An f32 or f64 in the kernel that is being recorded.
#[derive(Clone, Copy)]
pub(crate) struct Recorded {
    pub(super) value: Value,
    /// The same number, with its origin hidden. It costs nothing unless it is used.
    guarded: Value,
    origin: Origin,
    /// Whether it is a literal other than NaN.
    ordered: bool,
}

/// What a compiler can tell of how a number was made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Opaque,
    Constant,
    Sum,
    Product,
    MulAdd,
    /// Out of a branch or a loop, which a compiler may flatten or unroll.
    Any,
}

fn arithmetic() -> Arithmetic {
    record::with(|recording| recording.signature.arithmetic)
}

fn strict() -> bool {
    arithmetic().guards == Guards::None
}

fn guards_all() -> bool {
    arithmetic().guards == Guards::Every
}

fn guard(value: Value) -> Value {
    let unguarded = Recorded { value, guarded: value, origin: Origin::Opaque, ordered: false };
    let bits = unguarded.bits() ^ Int::hidden_zero(unguarded.format().bits);
    emit(Opcode::Bitcast, value.dtype, &[bits.0])
}

/// `[high, low]` with `x = high + low`, each with at most half the digits of the type.
fn halves(x: Float) -> [Float; 2] {
    let Format { bits, fraction, .. } = x.0.format();
    let dropped = fraction / 2 + 1;
    let high =
        Num(x.0.with_bits((x.0.bits() + Int::constant(bits, 1 << (dropped - 1))) >> dropped << dropped));
    [high, x - high]
}

/// The fields of f32 or f64.
pub(crate) struct Format {
    pub bits: DType,
    pub fraction: usize,
    pub bias: u64,
}

impl Recorded {
    pub(super) fn new(value: Value, origin: Origin) -> Self {
        let plain = matches!(origin, Origin::Opaque | Origin::Constant) || strict();
        Self { value, guarded: if plain { value } else { guard(value) }, origin, ordered: false }
    }

    /// Literals that are not normal, or are the largest, get folded or refused, so they are built from their bits.
    pub fn literal(dtype: DType, value: f64) -> Float {
        let single = value as f32;
        let (value, normal, largest, int, bits) = match dtype {
            DType::F64 => (value, value.is_normal(), f64::MAX, DType::U64, value.to_bits()),
            _ => (single.into(), single.is_normal(), f32::MAX.into(), DType::U32, single.to_bits().into()),
        };
        let number = if normal && (strict() || value.abs() < largest && !guards_all()) {
            Self::new(record::constant(dtype, value.to_bits()), Origin::Constant)
        } else {
            let hide = || emit(Opcode::Bitcast, Some(dtype), &[Int::hidden(int, bits).0]);
            Self::new(once(dtype, Once::HiddenConstant(bits), hide), Origin::Opaque)
        };
        Num(Self { ordered: !value.is_nan(), ..number })
    }

    /// Marks a number that was loaded ahead of [`hoisting`](super::hoisting).
    pub fn fixed(number: Float) -> Float {
        Num(Self::new(Value { fixed: true, ..number.0.value }, Origin::Opaque))
    }

    pub fn dtype(self) -> DType {
        self.value.dtype.expect("numbers have a type")
    }

    pub fn format(self) -> Format {
        match self.dtype() {
            DType::F64 => Format { bits: DType::U64, fraction: 52, bias: 1023 },
            _ => Format { bits: DType::U32, fraction: 23, bias: 127 },
        }
    }

    pub fn bits(self) -> Int {
        Int(emit(Opcode::Bitcast, Some(self.format().bits), &[self.value]))
    }

    pub fn with_bits(self, bits: Int) -> Self {
        Self::new(emit(Opcode::Bitcast, self.value.dtype, &[bits.0]), Origin::Opaque)
    }

    /// The bits of `value` in this number's type.
    fn bits_of(self, value: f64) -> Int {
        let bits = if Self::is_f64(self) { value.to_bits() } else { (value as f32).to_bits().into() };
        Int::constant(self.format().bits, bits)
    }

    fn magnitude_bits(self) -> Int {
        self.bits() & (self.bits_of(-0.0) - 1)
    }

    fn apply(op: Opcode, args: &[Value], origin: Origin) -> Self {
        Self::new(emit(op, args[args.len() - 1].dtype, args), origin)
    }

    pub(super) fn unary(self, op: Opcode) -> Self {
        Self::apply(op, &[self.guarded], Origin::Any)
    }

    /// This number as a factor: products could be regrouped, and a constant could be spread over a sum.
    fn beside(self, other: Self) -> Value {
        let merges = matches!(self.origin, Origin::Product | Origin::Any) || other.origin == Origin::Constant;
        if merges || guards_all() { self.guarded } else { self.value }
    }

    fn compare(op: Opcode, a: Self, b: Self) -> Flag {
        // `a + b < a` could become `b < 0`.
        let side = |x: Self| if x.origin == Origin::Product && !guards_all() { x.value } else { x.guarded };
        let may_be_nan = [a, b].into_iter().filter(|x| !x.ordered && !strict());
        may_be_nan.fold(Flag(emit(op, None, &[side(a), side(b)])), |holds, x| holds & !Self::is_nan(x))
    }

    /// Compilers look through a change of sign.
    fn signed(self, op: Opcode) -> Self {
        Self::apply(op, &[self.value], if self.origin == Origin::Opaque { Origin::Sum } else { self.origin })
    }
}

impl Real for Recorded {
    type Mask = Flag;

    fn is_f64(like: Self) -> bool {
        like.dtype() == DType::F64
    }

    fn lit(like: Self, value: f64) -> Self {
        Self::literal(like.dtype(), value).0
    }

    fn add(a: Self, b: Self) -> Self {
        Self::apply(Opcode::Add, &[a.guarded, b.guarded], Origin::Sum)
    }

    fn sub(a: Self, b: Self) -> Self {
        let b = if a.guarded == b.guarded { guard(b.guarded) } else { b.guarded };
        Self::apply(Opcode::Sub, &[a.guarded, b], Origin::Sum)
    }

    fn mul(a: Self, b: Self) -> Self {
        if strict() {
            // As cheap as a product and equal to it, but no later sum can be fused with it.
            return Self::mul_add(a, b, Self::lit(a, -0.0));
        }
        Self::apply(Opcode::Mul, &[a.beside(b), b.beside(a)], Origin::Product)
    }

    fn div(a: Self, b: Self) -> Self {
        if let Some(quotient) = usual::quotient(Num(a), Num(b)) {
            return quotient.0;
        }
        let [a, b] = if arithmetic().scales_division && !b.ordered {
            let scale = select(Num(b).abs().gt(Num(b).min_positive().recip()), 0.25, 1.0);
            [a, b].map(|x| (Num(x) * scale).0)
        } else {
            [a, b]
        };
        // A constant divisor could become a product with its rounded reciprocal.
        let hides = a.value == b.value || b.origin == Origin::Constant && !strict();
        let divisor = if hides { guard(b.guarded) } else { b.beside(a) };
        Self::apply(Opcode::Div, &[a.beside(b), divisor], Origin::Product)
    }

    fn mul_add(a: Self, b: Self, c: Self) -> Self {
        // `t * (b - a) + a` could become an interpolation of another form.
        let factor = |x: Self, other| if x.origin == Origin::Sum { x.guarded } else { x.beside(other) };
        Self::apply(Opcode::Fma, &[factor(a, b), factor(b, a), c.guarded], Origin::MulAdd)
    }

    fn exact_product(a: Self, b: Self) -> [Self; 2] {
        let rounded = Self::mul(a, b);
        if strict() {
            return [rounded, Self::mul_add(a, b, Self::neg(rounded))];
        }
        [rounded, product::error([Num(a), Num(b)], Num(rounded), halves).0]
    }

    fn neg(x: Self) -> Self {
        if strict() {
            return x.signed(Opcode::Neg);
        }
        // Some drivers subtract from 0, which loses the sign of a zero.
        x.with_bits(x.bits() ^ Self::lit(x, -0.0).bits())
    }

    fn abs(x: Self) -> Self {
        x.signed(Opcode::Abs)
    }

    fn copysign(x: Self, sign: Self) -> Self {
        if record::features().ptx {
            return Self::apply(Opcode::CopySign, &[sign.value, x.value], Origin::Opaque);
        }
        x.with_bits(x.magnitude_bits() | sign.bits() & x.bits_of(-0.0))
    }

    fn sqrt(x: Self) -> Self {
        Self::apply(Opcode::Sqrt, &[x.guarded], Origin::Product)
    }

    fn round(x: Self) -> Self {
        if strict() || !Self::is_f64(x) {
            return Self::apply(Opcode::Round, &[x.guarded], Origin::Sum);
        }
        // Mesa's own gets ties and the sign of zero wrong in f64.
        let (size, ones) = (Num(x).abs(), f64::EPSILON.recip());
        select(size.lt(ones), (size + ones) - ones, size).copysign(Num(x)).0
    }

    fn floor(x: Self) -> Self {
        Self::apply(Opcode::Floor, &[x.guarded], Origin::Sum)
    }

    fn split(x: Self) -> [Self; 2] {
        let Format { bits, fraction, bias } = x.format();
        let lowest = x.bits_of(std::f64::consts::FRAC_1_SQRT_2);
        let shifted = x.bits() + (x.bits_of(1.0) - lowest);
        let mantissa = (shifted & Int::constant(bits, (1 << fraction) - 1)) + lowest;
        // From 2^fraction up, the low bits of a float count in ones.
        let ones = (1_u64 << fraction) as f64;
        let exponent = Num(x.with_bits(shifted >> fraction | x.bits_of(ones))) - (ones + bias as f64);
        [x.with_bits(mantissa), exponent.0]
    }

    fn pow2(k: Self) -> Self {
        let Format { fraction, bias, .. } = k.format();
        k.with_bits((Num(k) + ((1 << fraction) + bias) as f64).0.bits() << fraction)
    }

    fn lt(a: Self, b: Self) -> Flag {
        Self::compare(Opcode::Lt, a, b)
    }

    fn le(a: Self, b: Self) -> Flag {
        Self::compare(Opcode::Le, a, b)
    }

    fn eq(a: Self, b: Self) -> Flag {
        Self::compare(Opcode::Eq, a, b)
    }

    fn is_nan(x: Self) -> Flag {
        let infinity = if strict() { x.bits_of(f64::INFINITY) } else { Self::lit(x, f64::INFINITY).bits() };
        infinity.lt(x.magnitude_bits())
    }

    fn and(a: Flag, b: Flag) -> Flag {
        a & b
    }

    fn or(a: Flag, b: Flag) -> Flag {
        a | b
    }

    fn not(mask: Flag) -> Flag {
        !mask
    }

    fn select(mask: Flag, then: Self, otherwise: Self) -> Self {
        let origin = match (then.origin, otherwise.origin) {
            (Origin::Opaque | Origin::Constant, origin) | (origin, Origin::Opaque | Origin::Constant) => {
                origin
            }
            (first, second) if first == second => first,
            _ => Origin::Any,
        };
        Self::apply(Opcode::Select, &[mask.0, then.value, otherwise.value], origin)
    }

    fn branch<V: Values<Self>>(mask: Flag, then: impl FnOnce() -> V, otherwise: impl FnOnce() -> V) -> V {
        control::branch(mask, then, otherwise)
    }

    fn repeat_while<V: Values<Self>>(
        cap: u32,
        state: V,
        test: impl Fn(V) -> Flag,
        body: impl Fn(V) -> V,
    ) -> V {
        control::iterate(cap, state, test, body)
    }

    fn ln(x: Self) -> Self {
        usual::elementary(&[x], || elementary::ln(Num(x))).0
    }

    fn ln_1p(x: Self) -> Self {
        usual::elementary(&[x], || elementary::ln_1p(Num(x))).0
    }

    fn ln_1p_parts(x: Self, one_plus_x: Self) -> [Self; 2] {
        usual::elementary(&[x, one_plus_x], || elementary::ln_1p_parts(Num(x), Num(one_plus_x)))
            .map(|part| part.0)
    }

    fn exp(x: Self) -> Self {
        usual::elementary(&[x], || elementary::exp(Num(x))).0
    }
}
