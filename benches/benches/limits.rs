//! How near the CPU kernels are to what memory and arithmetic allow. Prints a Markdown table.
//!
//! ```sh
//! cargo bench -p ogive-benches --no-default-features --bench limits
//! ```

use std::{cell::Cell, sync::Mutex};

use ogive_benches::{arguments, options, seconds};
use ogive_core::op::{Arg, Function, Options};
use ogive_core::real::{Num, Real};
use ogive_core::stats::{Kind, Statistic};
use ogive_core::{Array, Backend, DType, GlmJob, Host, Op, Program, Result, Typed, View, catalogue};
use ogive_cpu::Cpu;

/// Op, terms and columns.
const ROWS: [(&str, usize, usize); 11] = [
    ("lgamma", 4 << 20, 0),
    ("log_ndtr", 4 << 20, 0),
    ("betainc", 1 << 20, 0),
    ("gammainc", 1 << 20, 0),
    ("normal_lpdf", 4 << 20, 0),
    ("gamma_lpdf", 2 << 20, 0),
    ("beta_lpdf", 2 << 20, 0),
    ("poisson_lpmf", 2 << 20, 0),
    ("neg_binomial_2_log_lpmf", 2 << 20, 0),
    ("normal_id_glm_lpdf", 2 << 20, 10),
    ("neg_binomial_2_log_glm_lpmf", 200_000, 200),
];

thread_local!(static OPERATIONS: Cell<u64> = const { Cell::new(0) });

/// An f64 that counts its operations. A division or square root holds its unit as long as 8 products do.
#[derive(Clone, Copy)]
struct Counted(f64);

macro_rules! counted {
    ($($cost:literal $name:ident($($arg:ident),*) -> $result:ty, $wrap:expr;)*) => {$(
        fn $name($($arg: Self),*) -> $result {
            OPERATIONS.set(OPERATIONS.get() + $cost);
            $wrap(<f64 as Real>::$name($($arg.0),*))
        }
    )*};
}

impl Real for Counted {
    ogive_core::plain_control!(OPERATIONS.set(OPERATIONS.get() + 1));

    counted! {
        0 is_f64(x) -> bool, bool::from;
        1 add(a, b) -> Self, Self; 1 sub(a, b) -> Self, Self; 1 mul(a, b) -> Self, Self;
        1 mul_add(a, b, c) -> Self, Self; 8 div(a, b) -> Self, Self; 8 sqrt(x) -> Self, Self;
        1 neg(x) -> Self, Self; 1 abs(x) -> Self, Self; 3 copysign(a, b) -> Self, Self;
        1 round(x) -> Self, Self; 1 floor(x) -> Self, Self; 2 pow2(x) -> Self, Self;
        2 exact_product(a, b) -> [Self; 2], |pair: [f64; 2]| pair.map(Self);
        6 split(x) -> [Self; 2], |pair: [f64; 2]| pair.map(Self);
        1 lt(a, b) -> bool, bool::from; 1 le(a, b) -> bool, bool::from;
        1 eq(a, b) -> bool, bool::from; 1 is_nan(x) -> bool, bool::from;
    }

    fn lit(_: Self, value: f64) -> Self {
        Self(value)
    }
}

/// Counts the operations for each element of the map kernel that it is given, from a sample of them.
struct Counter(Cpu, Mutex<f64>);

impl Backend for Counter {
    type Memory = Host;

    fn name(&self) -> &str {
        "counter"
    }
    fn device(&self) -> String {
        self.0.device()
    }
    fn supports(&self, dtype: DType) -> bool {
        self.0.supports(dtype)
    }
    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        self.0.allocate(dtype, shape)
    }
    fn upload(&self, array: &View<'_>) -> Result<Array> {
        self.0.upload(array)
    }
    fn download(&self, array: &View<'_>) -> Result<Array> {
        self.0.download(array)
    }
    fn map(&self, program: &'static Program, inputs: &[View<'_>], outputs: &mut [Array]) -> Result<()> {
        const SAMPLE: usize = 1000;
        OPERATIONS.set(0);
        (0..SAMPLE)
            .for_each(|i| _ = program.evaluate(&Vec::from_iter(inputs.iter().map(|x| Counted(x.get(i))))));
        *self.1.lock().unwrap() = OPERATIONS.get() as f64 / SAMPLE as f64;
        self.0.map(program, inputs, outputs)
    }
    /// Only the two products: a table spares most rows much of the density.
    fn glm(&self, job: &GlmJob<'_, Host>, outputs: &mut [Array], d_beta: Option<&mut Array>) -> Result<()> {
        *self.1.lock().unwrap() = 2.0 * job.beta.shape()[0] as f64;
        self.0.glm(job, outputs, d_beta)
    }
    fn matmul(&self, a: &View<'_>, b: &View<'_>, product: &mut Array) -> Result<()> {
        self.0.matmul(a, b, product)
    }
    fn solve_triangular(
        &self,
        lower: &View<'_>,
        transposed: bool,
        b: &View<'_>,
        z: &mut Array,
    ) -> Result<()> {
        self.0.solve_triangular(lower, transposed, b, z)
    }
}

/// Nothing but fused products, in two independent chains.
struct Peak;
const PEAK_OPERATIONS: f64 = 400.0;

impl Function<1> for Peak {
    const NAME: &'static str = "peak";
    const ARGS: [Arg; 1] = [Arg::real("x")];

    fn value<R: Real>([x]: [Num<R>; 1]) -> Num<R> {
        let [a, b] = (0..200).fold([x, -x], |pair, _| pair.map(|y| y.mul_add(0.5, x)));
        a + b
    }
}

fn least_seconds<T>(mut call: impl FnMut() -> T) -> f64 {
    (0..9).map(|_| seconds(&mut call)).fold(f64::INFINITY, f64::min)
}

fn main() {
    let (cpu, ones) = (Cpu::new(), vec![1.0; 32 << 20]);
    let bandwidth = size_of_val(&ones[..]) as f64
        / least_seconds(|| Statistic::new(Kind::Sum).run(&cpu, &ones[..].into()));
    let (few, total) = ([Some(View::from(&ones[..1 << 20]))], Options::default().sum(&[]));
    let peak = PEAK_OPERATIONS * f64::from(1 << 20)
        / least_seconds(|| Op::function::<Peak, _>().run(&cpu, &few, None, &total));
    println!(
        "Measured: {:.0} GB/s read, and {:.0} billion f64 operations a second.\n",
        bandwidth / 1e9,
        peak / 1e9
    );
    println!(
        "| Op, f64 | Bytes a term | Operations a term | Bound by | Limit, ns | Ogive, ns | Share of the limit |"
    );
    println!("|---|--:|--:|---|--:|--:|--:|");
    for (name, len, columns) in ROWS {
        let op = catalogue::find(name).expect("the op exists");
        let (arrays, options, counter) =
            (arguments(op, DType::F64, len, columns), options(op), Counter(Cpu::new(), Mutex::default()));
        let args = Vec::from_iter(arrays.iter().map(|x| Some(x.view())));
        let outputs = op.run(&counter, &args, None, &options).unwrap();
        let moved = arrays.iter().chain(&outputs.value).chain(outputs.gradients.iter().flatten());
        let bytes = moved.map(|x| x.len() * x.dtype().size()).sum::<usize>() as f64 / len as f64;
        let (operations, time) = (
            counter.1.into_inner().unwrap(),
            least_seconds(|| op.run(&cpu, &args, None, &options)) / len as f64,
        );
        let (bound, limit) = if bytes / bandwidth > operations / peak {
            ("memory", bytes / bandwidth)
        } else {
            ("arithmetic", operations / peak)
        };
        let name = if columns > 0 { format!("`{name}`, {columns} columns") } else { format!("`{name}`") };
        println!(
            "| {name} | {bytes:.0} | {operations:.0} | {bound} | {:.1} | {:.1} | {:.0}% |",
            limit * 1e9,
            time * 1e9,
            100.0 * limit / time
        );
    }
}
