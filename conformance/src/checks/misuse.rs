//! A kernel that is called against its contract gives an error, where it could have left its buffers.
//!
//! [`Backend`] lets a backend rely on its callers, so a suite makes these checks only if it is asked to.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ogive_core::op::Options;
use ogive_core::stats::kernel::Reduction;
use ogive_core::stats::{Kind, Method, Side, Statistic, searchsorted};
use ogive_core::{Array, Backend, DType, ErrorKind, Memory, Result, Typed, View};

use super::named;
use crate::Stop;
use crate::check::{Check, Settings, ensure};
use crate::fence::Fence;

/// A valid call that ends with the kernel under test.
type Call<M> = fn(&dyn Backend<Memory = M>) -> Result<()>;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let calls: [(_, Call<M>); 13] = [
        ("map", |b| total(b, "beta_lpdf", &[&[6, 4], &[4], &[6, 1]], &[1, 2])),
        ("glm", |b| total(b, "normal_id_glm_lpdf", &[&[6], &[6, 4], &[6], &[4], &[1]], &[2, 3])),
        ("rows", |b| total(b, "dirichlet_lpdf", &[&[6, 4], &[4]], &[0, 1])),
        ("matmul", |b| matmul(b, &[16, 4], &[4, 16], &[16, 16])),
        ("solve_triangular", |b| solve(b, &[2, 4, 4], &[2, 4])),
        ("cholesky", |b| factor(b, &[2, 4, 4])),
        ("join_counts", |b| {
            let parts = quarters(b, &[6, 4])?;
            b.join_counts(&parts.view(), &parts.view(), &mut b.allocate(DType::I32, &[6, 4])?)
        }),
        ("reduce", |b| statistic(b, Statistic::new(Kind::Var))),
        ("cumsum", |b| statistic(b, Statistic::new(Kind::CumSum))),
        ("sort", |b| statistic(b, Statistic::new(Kind::Sort).with_indices(true))),
        ("select", |b| statistic(b, Statistic::new(Kind::Median).method(Method::Lower))),
        ("search", |b| {
            let x = quarters(b, &[6, 4])?;
            searchsorted(b, &x.view(), &x.view(), Side::Left, DType::I32).map(drop)
        }),
        ("scatter", |b| {
            let x = quarters(b, &[6, 4])?;
            Statistic::new(Kind::Sort).backward(b, &x.view(), &x.view()).map(drop)
        }),
    ];
    let of_outputs = calls
        .map(|(kernel, call)| Check::new(kernel, "misuse", DType::F32, move |c, _| outputs(c.bare, call)));
    let of_inputs = Check::new("inputs", "misuse", DType::F32, |c, _| inputs(c.bare));
    let of_matrices = Check::new("cholesky", "inputs", DType::F32, |c, _| matrices(c.bare));
    let of_keys = Check::new("random", "misuse", DType::F32, |c, _| keys(c.bare));
    of_outputs.into_iter().chain([of_inputs, of_keys, of_matrices]).filter(|_| settings.misuse).collect()
}

#[derive(Clone, Copy, Debug)]
enum Flaw {
    TooLittleMemory,
    LongerAxes,
    AnotherType,
}

impl Flaw {
    /// An array with this flaw in place of a valid one, unless it is too small to have it.
    fn array<M: Memory>(
        self,
        backend: &dyn Backend<Memory = M>,
        valid: &impl Typed,
    ) -> Option<Result<Array<M>>> {
        let (dtype, shape) = (valid.dtype(), valid.shape());
        let len: usize = shape.iter().product();
        (len > 1).then(|| match self {
            Self::TooLittleMemory => {
                Ok(Array::new(backend.allocate(dtype, &[len - 1])?.into_memory(), dtype, shape))
            }
            Self::LongerAxes => backend.allocate(dtype, &Vec::from_iter(shape.iter().map(|len| len + 1))),
            Self::AnotherType => backend.allocate(DType::U32, shape),
        })
    }
}

/// Gives each flaw to each array that `call` allocates, one at a time.
fn outputs<M: Memory>(backend: &dyn Backend<Memory = M>, call: Call<M>) -> std::result::Result<(), Stop> {
    let allocated = AtomicUsize::new(0);
    let run = |flaw: Flaw, faulty_output: usize| {
        allocated.store(0, Relaxed);
        let spoil = |array: Array<M>| match flaw.array(backend, &array) {
            Some(flawed) if allocated.fetch_add(1, Relaxed) == faulty_output => flawed,
            _ => Ok(array),
        };
        call(&Fence { backend, spoil: Some(&spoil) })
    };
    for flaw in [Flaw::TooLittleMemory, Flaw::LongerAxes, Flaw::AnotherType] {
        run(flaw, usize::MAX)?;
        let count = allocated.load(Relaxed);
        ensure!(count > 0, "the call has no output to spoil");
        (0..count).try_for_each(|faulty_output| {
            refused(run(flaw, faulty_output), &format!("{flaw:?} in output {faulty_output}"))
        })?;
    }
    Ok(())
}

fn inputs<M: Memory>(b: &dyn Backend<Memory = M>) -> std::result::Result<(), Stop> {
    let (valid, one) = (quarters(b, &[4, 4])?, quarters(b, &[1])?);
    let short = Array::new(quarters(b, &[15])?.into_memory(), DType::F32, &[4, 4]);
    let (x, short, empty) = (valid.view(), short.view(), one.view().broadcast_to(&[0, 4]));
    let new = |shape: &[usize]| b.allocate(DType::F32, shape);
    let sum = |x, axes: &[usize], shape: &[usize]| b.reduce(Reduction::Sum, x, axes, &mut new(shape)?);
    let lbeta = named("lbeta").run(b, &[Some(x.clone()), Some(short.clone())], None, &Options::default());
    let calls = [
        ("a download past the memory", b.download(&short).map(drop)),
        ("a map past the memory", lbeta.map(drop)),
        ("a product past the memory", b.matmul(&x, &short, &mut new(&[4, 4])?)),
        ("a product of shapes that do not fit", matmul(b, &[16, 8], &[4, 16], &[16, 16])),
        ("a product into one number", matmul(b, &[64, 64], &[64, 64], &[1, 1])),
        ("a product of vectors", matmul(b, &[4], &[4], &[1])),
        ("a solve with too small a matrix", solve(b, &[2, 3, 3], &[2, 4])),
        ("a sum past the memory", sum(&short, &[0], &[1, 4])),
        ("a sum of no elements", sum(&empty, &[0], &[1, 4])),
        ("a sum over falling axes", sum(&x, &[1, 0], &[1, 1])),
        ("a sum over an axis twice", sum(&x, &[0, 0], &[1, 4])),
        ("a variance with no divisor", b.reduce(Reduction::Var { ddof: 4 }, &x, &[0], &mut new(&[1, 4])?)),
        ("a running sum past the memory", b.cumsum(&short, 1, false, &mut new(&[4, 4])?)),
        ("a running sum along no axis", b.cumsum(&x, 2, false, &mut new(&[4, 4])?)),
        ("a sort past the memory", b.sort(&short, 1, false, Some(&mut new(&[4, 4])?), None)),
        ("a sort into longer rows", b.sort(&x, 1, false, Some(&mut new(&[4, 5])?), None)),
        ("a selection past the memory", Statistic::new(Kind::Median).run(b, &short).map(drop)),
    ];
    calls.into_iter().try_for_each(|(what, result)| refused(result, what))
}

/// It is apart from [`inputs`], which a backend without this kernel would otherwise skip.
fn matrices<M: Memory>(b: &dyn Backend<Memory = M>) -> std::result::Result<(), Stop> {
    let short = Array::new(quarters(b, &[15])?.into_memory(), DType::F32, &[4, 4]);
    refused(b.cholesky(&short.view(), &mut b.allocate(DType::F32, &[4, 4])?), "a factor past the memory")?;
    refused(factor(b, &[2, 4]), "a factor of an oblong matrix")?;
    refused(factor(b, &[4]), "a factor of a vector")
}

/// An output of any lengths is valid here, so [`outputs`] does not apply.
fn keys<M: Memory>(b: &dyn Backend<Memory = M>) -> std::result::Result<(), Stop> {
    let random = |digits, mut uniforms| b.random(&quarters(b, &[digits])?.view(), &mut uniforms);
    random(4, b.allocate(DType::F32, &[2, 8])?)?;
    let short = Array::new(b.allocate(DType::F32, &[15])?.into_memory(), DType::F32, &[2, 8]);
    refused(random(4, short), "uniform numbers past the memory")?;
    refused(random(4, b.allocate(DType::U32, &[2, 8])?), "uniform integers")?;
    refused(random(4, b.allocate(DType::F32, &[8])?), "uniform numbers with one axis")?;
    refused(random(3, b.allocate(DType::F32, &[2, 8])?), "a short key")
}

fn refused(result: Result<()>, what: &str) -> std::result::Result<(), Stop> {
    match result {
        Ok(()) => Err(Stop::Failed(format!("{what} was accepted"))),
        Err(error) if matches!(error.kind(), ErrorKind::Shape | ErrorKind::Argument) => Ok(()),
        Err(error) => Err(Stop::from(error).during(what)),
    }
}

/// Valid for any argument, as a row of four is a simplex.
fn quarters<M: Memory>(backend: &dyn Backend<Memory = M>, shape: &[usize]) -> Result<Array<M>> {
    backend.upload(&View::scalar(&0.25_f32).broadcast_to(shape))
}

fn total<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    op: &str,
    shapes: &[&[usize]],
    wanted: &[usize],
) -> Result<()> {
    let arrays = shapes.iter().map(|shape| quarters(backend, shape)).collect::<Result<Vec<_>>>()?;
    let args: Vec<_> = (0..named(op).args().len()).map(|index| arrays.get(index).map(Array::view)).collect();
    let options = Options::default().sum(&[]).wanted(wanted.iter().copied().collect());
    named(op).run(backend, &args, None, &options).map(drop)
}

fn statistic<M: Memory>(backend: &dyn Backend<Memory = M>, statistic: Statistic) -> Result<()> {
    statistic.axes(&[1]).index_type(DType::I32).run(backend, &quarters(backend, &[6, 4])?.view()).map(drop)
}

fn matmul<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    a: &[usize],
    b: &[usize],
    product: &[usize],
) -> Result<()> {
    let (a, b) = (quarters(backend, a)?, quarters(backend, b)?);
    backend.matmul(&a.view(), &b.view(), &mut backend.allocate(DType::F32, product)?)
}

fn solve<M: Memory>(backend: &dyn Backend<Memory = M>, lower: &[usize], sides: &[usize]) -> Result<()> {
    let (lower, b) = (quarters(backend, lower)?, quarters(backend, sides)?);
    backend.solve_triangular(&lower.view(), false, &b.view(), &mut backend.allocate(DType::F32, sides)?)
}

fn factor<M: Memory>(backend: &dyn Backend<Memory = M>, shape: &[usize]) -> Result<()> {
    backend.cholesky(&quarters(backend, shape)?.view(), &mut backend.allocate(DType::F32, shape)?)
}
