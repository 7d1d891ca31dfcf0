//! The kernels of the self-test. One formula runs on the device and on the host, and the two must agree.

use ogive_core::real::{self, Mask, select};
use ogive_core::{Backend, DType, Num, Real, Result, View};

use crate::Gpu;
use crate::code::{Slice, Strided, Variable, for_range, unit, when, word};
use crate::kernel::{Arguments, Kernel};
use crate::memory::MAX_ELEMENTS;

/// What the probes of one type show.
#[derive(Default)]
pub(super) struct Findings {
    /// The first wrong result that no quirk allows for.
    pub fault: Option<String>,
    pub flushes_subnormals: bool,
    /// Whether a division is a product with a reciprocal that was flushed to zero, as WGSL and Vulkan allow.
    pub loses_large_divisors: bool,
}

/// Each named result that a device must get right.
fn required<R: Real>(a: Num<R>, b: Num<R>) -> [(&'static str, Num<R>); 10] {
    let bits =
        |masks: [Mask<R>; 4]| masks.into_iter().fold(a.lit(0.0), |n, mask| n + n + select(mask, 1.0, 0.0));
    let ([product, error], shifter) = (a.exact_product(b), 1.5 / a.epsilon());
    [
        ("the error of a sum", a.exact_sum(b)[1]),
        ("the error of a product", select(product.abs().lt(1e30), error, 0.0)),
        ("a product that is rounded before a sum", product - b),
        ("the order of sums", ((a + shifter) - shifter) + ((a + b) - b)),
        ("the order of products", ((a * 0.1) * 0.7) * b),
        ("a difference or product that may be NaN", (a - a.detach()) + b * 0.0),
        ("a comparison", bits([a.lt(b), a.le(b), a.eq(b), !a.ge(b)])),
        (
            "a test for NaN or infinity",
            bits([a.is_nan(), (a + b).is_nan(), product.is_finite(), a.is_finite()]),
        ),
        ("a minimum", a.min(b)),
        ("a choice of infinity", select(a.gt(1.0), f64::INFINITY, b)),
    ]
}

/// At `a` = the largest number, one is subnormal and the other is 1.
fn optional<R: Real>(a: Num<R>, b: Num<R>) -> [Num<R>; 2] {
    [a.min(0.5) * a.min_positive(), a / b]
}

fn results<R: Real>(a: Num<R>, b: Num<R>) -> impl Iterator<Item = Num<R>> {
    optional(a, b).into_iter().chain(required(a, b).map(|(_, result)| result))
}

pub(super) fn arithmetic(gpu: &Gpu, dtype: DType) -> Result<Findings> {
    if dtype == DType::F64 { in_type::<f64>(gpu) } else { in_type::<f32>(gpu) }
}

fn in_type<F: real::Float>(gpu: &Gpu) -> Result<Findings> {
    let zero = Num(F::from_f64(0.0));
    let finite =
        [zero.max_finite(), 0.0, -0.0, 1.0, 1.0 + zero.epsilon(), 1.0 / 3.0, -2.7, 1e-9, 1_234_567.9];
    let special = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN];
    let numbers: Vec<F> = finite.into_iter().chain(special).map(F::from_f64).collect();
    let width = results(zero, zero).count();

    let input = gpu.upload(&View::from(&numbers[..]))?;
    let output = gpu.allocate(F::DTYPE, &[numbers.len().pow(2), width])?;
    let mut arguments = Arguments::default();
    arguments.words([numbers.len()]);
    arguments.input(&input.view(), input.view().layout());
    arguments.output(&output);
    gpu.run(Probe { dtype: F::DTYPE, width }, 1, arguments)?;
    let found = gpu.download(&output.view())?.view().to_f64();

    let pairs = numbers.iter().flat_map(|&a| numbers.iter().map(move |&b| (a, b)));
    let fault = pairs.zip(found.chunks(width)).find_map(|((a, b), row)| {
        required(Num(a), Num(b)).into_iter().zip(&row[2..]).find_map(|((name, right), &found)| {
            let [a, b, right] = [a, b, right.0].map(F::to_f64);
            // No result hangs on the sign of a zero, which drivers need not keep.
            (found != right && !(found.is_nan() && right.is_nan()))
                .then(|| format!("in {}, {name} at {a:e} and {b:e} is {found:e}, not {right:e}", F::DTYPE))
        })
    });
    let loses_large_divisors = !(0.99..1.01).contains(&found[1]);
    Ok(Findings { fault, flushes_subnormals: found[0] == 0.0, loses_large_divisors })
}

/// A unit for each pair of numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Probe {
    dtype: DType,
    width: usize,
}

impl Kernel for Probe {
    fn name(&self) -> String {
        "probe_arithmetic".into()
    }

    fn record(&self) {
        let (count, numbers, output) = (word(), Strided::next(1), Slice::next());
        when(unit().lt(count * count), || {
            let [a, b] = [unit() / count, unit() % count].map(|index| numbers.load(&[index], self.dtype));
            results(a, b).enumerate().for_each(|(at, result)| output.store(unit() * self.width + at, result));
        });
    }
}

/// Mesa's software driver silently ends all loops of a unit once they have made 65,535 rounds between them.
pub(super) fn max_rounds(gpu: &Gpu) -> Result<usize> {
    const ROUNDS: usize = 70_000;
    let count = gpu.upload(&View::scalar(&0.0_f32))?;
    let mut arguments = Arguments::default();
    arguments.words([ROUNDS]);
    arguments.output(&count);
    gpu.run(Count, 1, arguments)?;
    let made = gpu.download(&count.view())?.view().get(0) as usize;
    // Plans only estimate their rounds, so they get some room.
    Ok(if made < ROUNDS { made / 12 * 11 } else { MAX_ELEMENTS })
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Count;

impl Kernel for Count {
    fn name(&self) -> String {
        "probe_loop".into()
    }

    fn record(&self) {
        let (rounds, output) = (word(), Slice::next());
        when(unit().eq(0), || {
            let count = Variable::new(output.load(0, DType::F32));
            for_range(0, rounds, 1, |_| count.set(count.get() + 1.0));
            output.store(0, count.get());
        });
    }
}
