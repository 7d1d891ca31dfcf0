//! Calls that between them launch every kernel. Each is named `group.op.type`.

mod routes;

use ogive_core::op::{ArgRole, Kind, Options};
use ogive_core::stats::{self, Statistic};
use ogive_core::{
    Array, Backend, DType, Dims, ErrorKind, MomentJob, Op, Result, Standardisation, Typed, catalogue, sample,
};
use ogive_cubecl::{Buffer, Gpu, Guards, Log};

/// Enough rows for the plans that large arrays get.
pub const ROWS: usize = 4_000_000;
/// Of a design, and of the row that one term takes.
pub const COLUMNS: usize = 5;

type Run = Box<dyn Fn(&Gpu, &[Array<Buffer>]) -> Result<()>>;

pub struct Call {
    pub name: String,
    inputs: Vec<(DType, Dims)>,
    run: Run,
}

impl Call {
    fn new(
        name: String,
        inputs: Vec<(DType, Dims)>,
        run: impl Fn(&Gpu, &[Array<Buffer>]) -> Result<()> + 'static,
    ) -> Self {
        Self { name, inputs, run: Box::new(run) }
    }

    /// What the call asks of an offline device, once its inputs are there.
    pub fn log(&self, gpu: &Gpu) -> Result<Log> {
        let inputs = self.inputs.iter().map(|(dtype, shape)| gpu.allocate(*dtype, shape));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        gpu.take_log();
        (self.run)(gpu, &inputs)?;
        Ok(gpu.take_log())
    }
}

pub fn all() -> Vec<Call> {
    let mut calls = Vec::new();
    for dtype in [DType::F32, DType::F64] {
        calls.extend(catalogue::ops().iter().map(|op| with_gradients(op, dtype)));
        calls.extend(patterns(dtype));
        calls.extend(["gamma", "binomial"].map(|family| draws(family, dtype)));
    }
    for guards in [Guards::None, Guards::Usual, Guards::Every] {
        calls.push(Call::new(format!("pattern.self-test-{guards:?}.both"), Vec::new(), move |gpu, _| {
            gpu.launch_probes(guards);
            Ok(())
        }));
    }
    // Numbers as parameters give another kernel, which works on them once and keeps the results in registers.
    for &op in catalogue::ops().iter().filter(|op| op.kind() == Kind::Density) {
        let mut inputs = arguments(op, DType::F32);
        if inputs.iter().all(|(_, shape)| shape.len() == 1) {
            inputs[1..].iter_mut().for_each(|(_, shape)| *shape = Dims::new());
            calls.push(of_op(format!("density.{}-scalars.f32", op.name()), op, inputs, options(op)));
        }
    }
    let expit = catalogue::find("expit").expect("it is in the catalogue");
    for &dtype in DType::ALL {
        let x = vec![(dtype, Dims::from_slice(&[ROWS]))];
        calls.push(of_op(format!("pattern.convert.{dtype}"), expit, x, Options::default()));
    }
    calls.extend(routes::all());
    for dtype in [DType::F32, DType::F64, DType::F16, DType::I32, DType::U64] {
        calls.extend(stats::Kind::ALL.iter().filter_map(|&kind| statistic(kind, dtype)));
    }
    calls
}

/// Draws from a family of single numbers, with any gradients.
fn draws(family: &str, dtype: DType) -> Call {
    let sampler = catalogue::find_sampler(family).expect("it is in the catalogue");
    let types = sampler.args().iter().map(|arg| if arg.is_discrete() { DType::I32 } else { dtype });
    let inputs = types.map(|dtype| (dtype, Dims::from_slice(&[ROWS]))).collect();
    let wanted = (0..sampler.args().len()).filter(|_| !sampler.is_discrete()).collect();
    Call::new(format!("sample.{family}.{dtype}"), inputs, move |gpu, inputs| {
        let args: Vec<_> = inputs.iter().map(|input| Some(input.view())).collect();
        sampler
            .run(gpu, sample::Key::new(0), &args, None, &sample::Options::default().wanted(wanted))
            .map(drop)
    })
}

/// A fit's pass with one dispersion, up to where it would read its sums.
fn fit(name: String, op: &'static Op, dtype: DType, [rows, columns, responses]: [usize; 3]) -> Call {
    let inputs =
        vec![(dtype, Dims::from_slice(&[rows, columns])), (DType::I32, Dims::from_slice(&[rows, responses]))];
    Call::new(name, inputs, move |gpu, inputs| {
        let (program, orders) = op.newton_program(dtype);
        let job = MomentJob {
            program,
            orders,
            x: inputs[0].view(),
            design: &Standardisation {
                intercept: true,
                centres: vec![0.0; columns],
                factors: vec![1.0; columns],
            },
            inputs: vec![inputs[1].view()],
            has_counts: true,
            responses: &Vec::from_iter(0..responses),
            points: &vec![0.0; responses * (columns + 2)],
            scalars: 1,
        };
        assert_eq!(
            gpu.moments(&job).err().map(|error| error.kind()),
            Some(ErrorKind::Device),
            "it has a kernel"
        );
        Ok(())
    })
}

/// Every gradient but that of a GLM's design, and the total of whatever has weights.
fn options(op: &Op) -> Options {
    let args = op.args().iter().enumerate();
    let wanted =
        args.filter(|(_, arg)| !arg.is_discrete() && !arg.is_optional() && arg.role() != ArgRole::Design);
    let options = Options::default().wanted(wanted.map(|(index, _)| index).collect());
    if op.kind().is_summed() { options.sum(&[]) } else { options }
}

/// The required arguments. Each has a value for every term, but for a GLM's parameters and those with rows.
fn arguments(op: &Op, dtype: DType) -> Vec<(DType, Dims)> {
    let required = op.args().iter().enumerate().filter(|(_, arg)| !arg.is_optional());
    let typed = required.map(|(index, arg)| {
        let is_glm = op.kind() == Kind::Glm;
        let own = if is_glm {
            matches!(arg.role(), ArgRole::Design | ArgRole::Coefficients).into()
        } else {
            op.row_axes(index)
        };
        let shared = !arg.is_data() && (is_glm || own > 0);
        let shape = (!shared).then_some(ROWS).into_iter().chain(vec![COLUMNS; own]).collect();
        (if arg.is_discrete() { DType::I32 } else { dtype }, shape)
    });
    typed.collect()
}

pub fn with_gradients(op: &'static Op, dtype: DType) -> Call {
    let is_density = matches!(op.kind(), Kind::Density | Kind::Glm | Kind::Rows);
    let name = format!("{}.{}.{dtype}", if is_density { "density" } else { "function" }, op.name());
    of_op(name, op, arguments(op, dtype), options(op))
}

pub fn of_op(name: String, op: &'static Op, inputs: Vec<(DType, Dims)>, options: Options) -> Call {
    Call::new(name, inputs, move |gpu, inputs| {
        op.run(gpu, &Vec::from_iter(inputs.iter().map(|input| Some(input.view()))), None, &options).map(drop)
    })
}

/// The ways of the map, GLM and matrix kernels that vectors and a narrow design do not reach.
fn patterns(dtype: DType) -> Vec<Call> {
    let name = |pattern: &str| format!("pattern.{pattern}.{dtype}");
    let typed = |shapes: &[&[usize]]| shapes.iter().map(|&shape| (dtype, Dims::from(shape))).collect();
    let [beta, glm] = ["beta_lpdf", "neg_binomial_2_log_glm_lpmf"]
        .map(|op| catalogue::find(op).expect("it is in the catalogue"));
    let mut calls = vec![
        of_op(name("rows-and-columns"), beta, typed(&[&[9000, 200], &[9000, 1], &[200]]), options(beta)),
        of_op(name("rank-4"), beta, typed(&[&[9, 90, 9, 90], &[9, 1, 9, 1], &[90, 1, 1]]), options(beta)),
    ];
    for k in [50, 200, 5000, 20_000] {
        let inputs = typed(&[&[100_000], &[100_000, k], &[], &[k], &[]]);
        calls.push(of_op(name(&format!("glm-{k}-columns")), glm, inputs, options(glm)));
    }
    let inputs = typed(&[&[100_000], &[100_000, 20], &[10], &[20, 10]]);
    let categorical = catalogue::find("categorical_logit_glm_lpmf").expect("it is in the catalogue");
    calls.push(of_op(name("glm-10-classes"), categorical, inputs, options(categorical)));
    for shape in [[ROWS, 10, 1], [4000, 4, 1000], [24, 2, 20_000]] {
        calls.push(fit(name(&format!("fit-{}-responses", shape[2])), glm, dtype, shape));
    }
    let mut hessian = Options::default().wanted((0..3).collect());
    hessian.hessian = true;
    calls.push(of_op(name("hessian"), beta, typed(&[&[9000], &[9000], &[9000]]), hessian));
    // Long rows are not unrolled.
    for &op in catalogue::ops().iter().filter(|op| op.kind() == Kind::Rows) {
        let mut inputs = arguments(op, dtype);
        let lengths = inputs.iter_mut().flat_map(|(_, shape)| shape.iter_mut());
        lengths.for_each(|length| *length = if *length == ROWS { 9000 } else { 50 });
        calls.push(of_op(name(&format!("long-{}", op.name())), op, inputs, options(op)));
    }
    for [m, k, n] in [[9000, 200, 100], [9000, 200, 8], [8, 90_000, 100], [8, 90_000, 8], [9000, 200, 1]] {
        calls.push(Call::new(
            name(&format!("matmul-{m}-{k}-{n}")),
            typed(&[&[m, k], &[k, n]]),
            move |gpu, inputs| {
                gpu.matmul(&inputs[0].view(), &inputs[1].view(), &mut gpu.allocate(dtype, &[m, n])?)
            },
        ));
    }
    calls.push(Call::new(name("scale"), typed(&[&[1]]), move |gpu, inputs| {
        gpu.scale(&gpu.allocate(dtype, &[ROWS])?.view(), &inputs[0].view()).map(drop)
    }));
    calls.push(Call::new(name("solve"), typed(&[&[50, 50], &[50]]), move |gpu, inputs| {
        gpu.solve_triangular(&inputs[0].view(), false, &inputs[1].view(), &mut gpu.allocate(dtype, &[50])?)
    }));
    calls.push(Call::new(name("cholesky"), typed(&[&[9, 50, 50]]), move |gpu, inputs| {
        gpu.cholesky(&inputs[0].view(), &mut gpu.allocate(dtype, &[9, 50, 50])?)
    }));
    calls
}

/// Forward and backward, on one long row, on many short ones, and down columns.
pub fn statistic(kind: stats::Kind, dtype: DType) -> Option<Call> {
    use stats::Kind::*;
    let statistic = match kind {
        TopK => Statistic::new(kind).k(5).with_indices(true),
        Quantile | Percentile => Statistic::new(kind).qs(&[0.25, 0.5]),
        _ => Statistic::new(kind),
    };
    let in_full = matches!(dtype, DType::F32 | DType::F64);
    if !in_full && !matches!(kind, Sum | Max | Sort | Median) {
        return None;
    }
    let shapes = [[1, ROWS], [40_000, 100], [40_000, 100]].map(|shape| (dtype, Dims::from_slice(&shape)));
    Some(Call::new(format!("statistic.{}.{dtype}", kind.name()), shapes.into(), move |gpu, inputs| {
        inputs.iter().zip([1, 1, 0]).try_for_each(|(x, axis)| {
            let statistic = statistic.clone().axes(&[axis]);
            statistic.run(gpu, &x.view())?;
            if in_full && kind.has_gradient() {
                statistic.backward(gpu, &x.view(), &gpu.allocate(x.dtype(), &[])?.view())?;
            }
            Ok(())
        })
    }))
}
