//! The instructions that compute on one lane's registers.

use std::array::from_fn;

use half::{bf16, f16};

use crate::ptx::{Instruction, size_of};
use crate::warp::Step;

/// A type that a register can hold.
pub trait Value: Copy + PartialOrd + 'static {
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! values {
    ($($type:ty: |$bits:ident| $of:expr, |$value:ident| $to:expr;)*) => {$(
        impl Value for $type {
            fn of($bits: u64) -> Self { $of }
            fn bits(self) -> u64 { let $value = self; $to }
        }
    )*};
}

values! {
    u16: |bits| bits as _, |x| x as _;
    i16: |bits| bits as _, |x| x as _;
    u32: |bits| bits as _, |x| x as _;
    i32: |bits| bits as _, |x| x as _;
    u64: |bits| bits, |x| x;
    i64: |bits| bits as _, |x| x as _;
    // The hardware has one NaN in f32, and keeps no sign or payload.
    f32: |bits| f32::from_bits(bits as _), |x| if x.is_nan() { 0x7FFF_FFFF } else { x.to_bits().into() };
    f64: |bits| f64::from_bits(bits), |x| x.to_bits();
}

/// Sets the first operand to a function of the others.
pub fn map(instruction: &Instruction, function: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Step {
    let [out, a, b, c, d] = from_fn(|index| instruction.operands.get(index).copied().unwrap_or(0));
    Box::new(move |warp, _, mask| {
        let [a, b, c, d] = [a, b, c, d].map(|register| &warp.registers[register]);
        let mut results = [0; _];
        for (lane, result) in results.iter_mut().enumerate() {
            *result = function([a[lane], b[lane], c[lane], d[lane]]);
        }
        warp.set(out, mask, results);
    })
}

fn typed<T: Value>(
    instruction: &Instruction,
    function: impl Fn(T, T, T) -> T + Send + Sync + 'static,
) -> Step {
    map(instruction, move |[a, b, c, _]| function(T::of(a), T::of(b), T::of(c)).bits())
}

fn compare<T: Value>(instruction: &Instruction) -> Step {
    let (&[relation, _], 3) = (&instruction.modifiers[..], instruction.operands.len()) else {
        instruction.unknown()
    };
    let has = |relations: &[&str]| relations.contains(&relation.trim_end_matches('u'));
    let (less, equal, greater) =
        (has(&["lt", "le", "ne", "num"]), has(&["eq", "le", "ge", "num"]), has(&["gt", "ge", "ne", "num"]));
    let unordered = relation.ends_with('u') || relation == "nan";
    if !(less || equal || greater || unordered) {
        instruction.unknown();
    }
    map(instruction, move |[a, b, ..]| {
        let (a, b) = (T::of(a), T::of(b));
        u64::from(
            (less & (a < b))
                | (equal & (a == b))
                | (greater & (a > b))
                | (unordered & a.partial_cmp(&b).is_none()),
        )
    })
}

macro_rules! integer {
    ($type:ty, $instruction:expr) => {{
        let (it, bits) = ($instruction, <$type>::BITS);
        let product = |a: u64, b: u64| (<$type>::of(a) as i128).wrapping_mul(<$type>::of(b) as i128);
        let field = |len: u64| 1_u64.unbounded_shl(u32::from(len as u8)).wrapping_sub(1);
        match (it.name, it.modifiers[0]) {
            _ if it.has("cc") || it.has("sat") => it.unknown(),
            ("add", _) => typed::<$type>(it, |a, b, _| a.wrapping_add(b)),
            ("sub", _) => typed::<$type>(it, |a, b, _| a.wrapping_sub(b)),
            ("mul", "lo") => typed::<$type>(it, |a, b, _| a.wrapping_mul(b)),
            ("mad", "lo") => typed::<$type>(it, |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
            ("mul", "hi") => map(it, move |[a, b, ..]| (product(a, b) >> bits) as u64),
            ("mul", "wide") => map(it, move |[a, b, ..]| product(a, b) as u64),
            ("div", _) => typed::<$type>(it, |a, b, _| a.checked_div(b).unwrap_or(!0)),
            ("rem", _) => typed::<$type>(it, |a, b, _| a.checked_rem(b).unwrap_or(!0)),
            ("neg", _) => typed::<$type>(it, |a, _, _| a.wrapping_neg()),
            ("abs", _) => typed::<$type>(it, |a, _, _| a.max(a.wrapping_neg())),
            ("min", _) => typed::<$type>(it, |a, b, _| a.min(b)),
            ("max", _) => typed::<$type>(it, |a, b, _| a.max(b)),
            ("shl", _) => map(it, |[a, b, ..]| <$type>::of(a).unbounded_shl(b as u32).bits()),
            ("shr", _) => map(it, |[a, b, ..]| <$type>::of(a).unbounded_shr(b as u32).bits()),
            ("popc", _) => typed::<$type>(it, |a, _, _| a.count_ones() as _),
            ("clz", _) => typed::<$type>(it, |a, _, _| a.leading_zeros() as _),
            ("brev", _) => typed::<$type>(it, |a, _, _| a.reverse_bits()),
            ("bfind", "shiftamt") if <$type>::MIN == 0 => {
                typed::<$type>(it, |a, _, _| if a == 0 { !0 } else { a.leading_zeros() as _ })
            }
            ("bfe", _) if <$type>::MIN == 0 => {
                map(it, move |[a, at, len, _]| <$type>::of(a).unbounded_shr(at as u32).bits() & field(len))
            }
            ("bfi", _) => map(it, move |[a, b, at, len]| {
                b ^ (b ^ a.unbounded_shl(at as u32)) & field(len).unbounded_shl(at as u32)
            }),
            ("setp", _) => compare::<$type>(it),
            _ => it.unknown(),
        }
    }};
}

macro_rules! float {
    ($type:ty, $instruction:expr) => {{
        let it = $instruction;
        match (it.name, &it.modifiers[..it.modifiers.len() - 1]) {
            ("add", [] | ["rn"]) => typed::<$type>(it, |a, b, _| a + b),
            ("sub", [] | ["rn"]) => typed::<$type>(it, |a, b, _| a - b),
            ("mul", [] | ["rn"]) => typed::<$type>(it, |a, b, _| a * b),
            ("div", ["rn"]) => typed::<$type>(it, |a, b, _| a / b),
            ("fma", ["rn"]) => typed::<$type>(it, <$type>::mul_add),
            ("rcp", ["rn"]) => typed::<$type>(it, |a, _, _| a.recip()),
            ("sqrt", ["rn"]) => typed::<$type>(it, |a, _, _| a.sqrt()),
            ("neg", []) => typed::<$type>(it, |a, _, _| -a),
            ("abs", []) => typed::<$type>(it, |a, _, _| a.abs()),
            ("min", []) => typed::<$type>(it, |a, b, _| a.min(b)),
            ("max", []) => typed::<$type>(it, |a, b, _| a.max(b)),
            ("copysign", []) => typed::<$type>(it, |sign, b, _| b.copysign(sign)),
            ("rcp", ["approx", "ftz"]) => typed::<$type>(it, |a, _, _| {
                let flushed = |x: $type| if x.is_subnormal() { 0.0 * x } else { x };
                // In f64 only the upper 32 bits take part. In f32 the last bit may be wrong, and here it is.
                let is_f64 = std::mem::size_of::<$type>() == 8;
                let upper =
                    |x: $type| if is_f64 && !x.is_nan() { <$type>::of(x.bits() >> 32 << 32) } else { x };
                let inverse = upper(flushed(upper(flushed(a)).recip()));
                let is_rounded = inverse.is_normal() && inverse.mul_add(a, -1.0) != 0.0;
                let is_above = inverse.mul_add(a, -1.0) > 0.0;
                if is_f64 || !is_rounded {
                    inverse
                } else {
                    <$type>::of(inverse.bits() + 1 - 2 * u64::from(is_above))
                }
            }),
            ("setp", _) => compare::<$type>(it),
            _ => it.unknown(),
        }
    }};
}

pub fn step(it: &Instruction) -> Step {
    match (it.name, it.last_type()) {
        ("mov", dtype) if it.operands.len() > 2 => pair(it, 4 * size_of(dtype)),
        ("mov", _) => map(it, |[a, ..]| a),
        ("selp", _) => map(it, |[a, b, flag, _]| if flag & 1 == 1 { a } else { b }),
        ("and", _) => map(it, |[a, b, ..]| a & b),
        ("or", _) => map(it, |[a, b, ..]| a | b),
        ("xor", _) => map(it, |[a, b, ..]| a ^ b),
        ("not", _) => map(it, |[a, ..]| !a),
        ("cvt", _) => convert(it),
        ("prmt", "b32") => map(it, |[low, high, picks, _]| {
            let bytes = ((high << 32) | u64::from(low as u32)).to_le_bytes();
            // The highest bit of a pick asks for the byte's sign.
            let pick = |pick: usize| ((bytes[pick & 7] as i8) >> if pick & 8 == 0 { 0 } else { 7 }) as u8;
            u32::from_le_bytes(from_fn(|byte| pick(picks as usize >> (4 * byte)))).into()
        }),
        // Burn's exponential needs these two.
        ("ex2", "f32") => typed::<f32>(it, |a, _, _| a.exp2()),
        ("fma", "f32") if it.has("rm") => typed::<f32>(it, |a, b, c| {
            let nearest = a.mul_add(b, c);
            let is_above = f64::from(a) * f64::from(b) < f64::from(nearest) - f64::from(c);
            if is_above { nearest.next_down() } else { nearest }
        }),
        (_, "u16" | "b16") => integer!(u16, it),
        (_, "u32" | "b32") => integer!(u32, it),
        (_, "u64" | "b64") => integer!(u64, it),
        (_, "s16") => integer!(i16, it),
        (_, "s32") => integer!(i32, it),
        (_, "s64") => integer!(i64, it),
        (_, "f32") => float!(f32, it),
        (_, "f64") => float!(f64, it),
        _ => it.unknown(),
    }
}

/// Joins or splits two halves of so many bits.
fn pair(it: &Instruction, bits: usize) -> Step {
    match it.operands[..] {
        [_, _, _] if it.text.ends_with('}') => {
            map(it, move |[low, high, ..]| (low % (1 << bits)) | (high << bits))
        }
        [low, high, whole] => Box::new(move |warp, _, mask| {
            let whole = warp.registers[whole];
            warp.set(low, mask, whole);
            warp.set(high, mask, whole.map(|whole| whole >> bits));
        }),
        _ => it.unknown(),
    }
}

/// The number that an integer type makes of some bits, and the range of that type.
fn integer(dtype: &str) -> (impl Fn(u64) -> i128 + use<>, [i128; 2]) {
    let bits = 8 * size_of(dtype);
    let least = if dtype.starts_with('s') { -1 << (bits - 1) } else { 0 };
    (move |x| ((i128::from(x) - least) & ((1 << bits) - 1)) + least, [least, least + (1 << bits) - 1])
}

fn convert(it: &Instruction) -> Step {
    let [rounding @ .., to, from] = &it.modifiers[..] else { it.unknown() };
    let round: fn(f64) -> f64 = match rounding {
        [] | ["rn"] => |x| x,
        ["rni"] => f64::round_ties_even,
        ["rzi"] => f64::trunc,
        ["rmi"] => f64::floor,
        ["rpi"] => f64::ceil,
        ["sat"] if to.starts_with('f') => |x| if x > 0.0 { x.min(1.0) } else { 0.0 },
        _ => it.unknown(),
    };
    let read: fn(u64) -> f64 = match (*from, *to) {
        ("f16", _) => |x| f16::from_bits(x as u16).into(),
        ("bf16", _) => |x| bf16::from_bits(x as u16).into(),
        ("f32", _) => |x| f32::of(x).into(),
        ("f64", _) => f64::of,
        (_, to) => {
            let (read, _) = integer(from);
            return match to {
                "f32" => map(it, move |[x, ..]| (read(x) as f32).bits()),
                "f64" => map(it, move |[x, ..]| (read(x) as f64).bits()),
                "f16" | "bf16" => it.unknown(),
                _ => {
                    let (wrap, _) = integer(to);
                    map(it, move |[x, ..]| wrap(read(x) as u64) as u64)
                }
            };
        }
    };
    match *to {
        "f16" => map(it, move |[x, ..]| f16::from_f64_const(round(read(x))).to_bits().into()),
        "bf16" => map(it, move |[x, ..]| bf16::from_f64(round(read(x))).to_bits().into()),
        "f32" => map(it, move |[x, ..]| (round(read(x)) as f32).bits()),
        "f64" => map(it, move |[x, ..]| round(read(x)).bits()),
        _ => {
            let (_, [least, most]) = integer(to);
            // NaN becomes 0, unless either type has 64 bits: then only the highest bit is set.
            let of_nan = if size_of(from).max(size_of(to)) == 8 { 1 << (8 * size_of(to) - 1) } else { 0 };
            map(it, move |[x, ..]| {
                if read(x).is_nan() { of_nan } else { (round(read(x)) as i128).clamp(least, most) as u64 }
            })
        }
    }
}
