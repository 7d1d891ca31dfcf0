//! Second derivatives: each op's against its table, and their weighted sums against those.

use ogive_core::op::{ArgRole, Kind, Options};
use ogive_core::{DType, ErrorKind, Memory, Op};

use super::named;
use crate::cases::{Call, Expectation, Numbers, Random, Results, owners};
use crate::check::{Check, Context, Settings, ensure};
use crate::error::Truth;
use crate::table::Table;
use crate::{Record, Stop, ops};

/// The tables of the quick selection. Their kernels are small, as a GPU has to compile each.
const SAMPLE: [&str; 5] = ["lbeta", "normal_lccdf", "gamma_lpdf", "bernoulli_logit_lpmf", DENSITY];

const DENSITY: &str = "neg_binomial_2_log_lpmf";
const GLM: &str = "neg_binomial_2_log_glm_lpmf";
const ROWS: usize = 37;
const COLUMNS: usize = 3;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let tabled = ops().iter().copied().filter(|op| op.has_second_derivatives() && op.kind() != Kind::Glm);
    let tabled: Vec<_> = tabled.filter(|op| !settings.quick || SAMPLE.contains(&op.name())).collect();
    let mut checks = Vec::new();
    for &dtype in settings.floats() {
        for &op in &tabled {
            checks.push(Check::new(op.name(), "hessian", dtype, move |context, record| {
                Table::of_hessian(op, dtype)?.judge(context.bare, op, context.budget, record)
            }));
        }
        checks.push(Check::new(GLM, "hessian vector", dtype, move |context, record| {
            let responses: &[_] = if settings.quick { &[2] } else { &[1, 2] };
            responses.iter().try_for_each(|&responses| glm(context, dtype, responses, record))
        }));
        if !(settings.quick && settings.gpu) {
            checks.push(Check::new(DENSITY, "hessian vector", dtype, move |context, record| {
                density(context, dtype, record)
            }));
            checks
                .push(Check::new(DENSITY, "hessian errors", dtype, move |context, _| errors(context, dtype)));
        }
    }
    checks
}

/// The positions of the density's arguments.
const ETA: usize = 1;
const PHI: usize = 2;
const WEIGHTS: usize = 3;

/// Each term's derivatives in `eta`, `phi` and its weight, times its upstream gradient.
struct Terms {
    /// What the backend gives for the density alone, with every argument at the shape of the terms.
    plain: Results,
    weights: Vec<f64>,
    upstream: Vec<f64>,
}

impl Terms {
    fn of<M: Memory>(context: &Context<'_, M>, call: &Call, eta: &Numbers) -> Result<Self, Stop> {
        let (dtype, shape) = (eta.dtype, &call.plan()?.terms[..]);
        let expanded = |numbers: Option<&Numbers>| numbers.expect("it is given").expanded(shape);
        let mut plain = Call::new(named(DENSITY)).wanting(&["eta", "phi"]);
        plain.options.hessian = true;
        for (name, numbers) in [("y", call.arg("y")), ("eta", Some(eta)), ("phi", call.arg("phi"))] {
            plain = plain.with(name, Numbers::vector(dtype, &expanded(numbers)));
        }
        let (weights, upstream) = (expanded(call.arg("weights")), expanded(call.upstream.as_ref()));
        Ok(Self { plain: plain.run(context.backend)?, weights, upstream })
    }

    /// The derivative in one argument or in two, which is exactly 0 where the term is masked.
    fn derivative(&self, term: usize, args: &[usize]) -> f64 {
        let mut own: Vec<_> = args.iter().copied().filter(|&arg| arg != WEIGHTS).collect();
        own.sort_unstable();
        let index = match own[..] {
            [] => 0,
            [a] => 1 + a,
            [a, b, ..] => 1 + (WEIGHTS + 1) * (1 + a) + b,
        };
        let plain = self.plain[index].as_ref().expect("it was wanted").values[term];
        let factor = [self.weights[term], 1.0, 0.0][args.len() - own.len()];
        if plain.is_nan() && self.weights[term] == 0.0 { 0.0 } else { factor * self.upstream[term] * plain }
    }

    /// One row of a term's Hessian, times the tangents of `eta`, `phi` and the weight.
    fn product(&self, term: usize, row: usize, tangents: &[Vec<f64>; 3]) -> Truth {
        let mut sum = Truth::default();
        for (column, tangent) in (ETA..).zip(tangents) {
            sum.add(tangent[term], Truth::exact(self.derivative(term, &[row, column])));
        }
        sum
    }
}

/// A call with weights that mask a bad outcome, an upstream gradient, and a tangent for each real argument.
fn masked(call: Call, dtype: DType, terms: &[usize], random: &mut Random) -> Call {
    let mut call = call
        .with("y", Numbers::new(dtype, terms, |_| random.below(9) as f64))
        .with("phi", random.numbers(dtype, &terms[1..], 0.5, 4.0))
        .with("weights", random.factors(dtype, terms))
        .wanting_all();
    (call.arg_mut("y").values[1], call.arg_mut("weights").values[1]) = (-1.0, 0.0);
    call.upstream = Some(random.factors(dtype, terms));
    let real = call.real();
    let mut tangent = |(index, arg): (usize, &Option<Numbers>)| {
        arg.as_ref().filter(|_| real.contains(index)).map(|arg| random.eighths(dtype, &arg.shape, 1.0))
    };
    call.tangents = call.args.iter().enumerate().map(&mut tangent).collect();
    call
}

/// The sums of `each(term)` over the terms that share an element of an argument.
fn summed(arg: &Numbers, terms: &[usize], each: impl Fn(usize) -> Truth) -> Option<Vec<Truth>> {
    let mut sums = vec![Truth::default(); arg.values.len()];
    owners(&arg.shape, terms).into_iter().enumerate().for_each(|(term, at)| sums[at].add(1.0, each(term)));
    Some(sums)
}

/// A density with broadcast arguments: its Hessian-vector product, then its gradients with its pointwise Hessian.
fn density<M: Memory>(context: &Context<'_, M>, dtype: DType, record: &mut Record) -> Result<(), Stop> {
    let (shape, random) = ([ROWS, COLUMNS], &mut Random::new());
    let eta = random.numbers(dtype, &[ROWS, 1], -1.0, 2.0);
    let mut call = masked(Call::new(named(DENSITY)).with("eta", eta.clone()), dtype, &shape, random);
    let terms = Terms::of(context, &call, &eta)?;
    let tangents =
        [ETA, PHI, WEIGHTS].map(|arg| call.tangents[arg].as_ref().expect("it is real").expanded(&shape));
    let args = call.args.clone();
    let by_argument = |each: &dyn Fn(usize, usize) -> Truth| {
        let sums =
            |arg: usize| summed(args[arg].as_ref().expect("it is given"), &shape, |term| each(term, arg));
        vec![None, None, sums(ETA), sums(PHI), sums(WEIGHTS)]
    };
    let products = by_argument(&|term, arg| terms.product(term, arg, &tangents));
    call.judge(context.backend, &products, context.budget, "product", record)?;

    call.tangents.clear();
    call.options = call.options.hessian().skip_value();
    let mut expectation = by_argument(&|term, arg| Truth::exact(terms.derivative(term, &[arg])));
    for (a, b) in (0..=WEIGHTS).flat_map(|a| (0..=WEIGHTS).map(move |b| (a, b))) {
        let entry = (0..ROWS * COLUMNS).map(|term| Truth::exact(terms.derivative(term, &[a, b])));
        expectation.push((ETA <= a && a <= b).then(|| entry.collect()));
    }
    call.judge(context.backend, &expectation, context.budget, "pointwise", record)
}

/// A GLM with a tangent in every argument. Its predictor is made of eighths, and so is exact.
fn glm<M: Memory>(
    context: &Context<'_, M>,
    dtype: DType,
    responses: usize,
    record: &mut Record,
) -> Result<(), Stop> {
    let last: &[usize] = if responses == 1 { &[] } else { &[responses] };
    let (shape, random) = (&[&[ROWS], last].concat()[..], &mut Random::new());
    let call = Call::new(named(GLM))
        .with("x", random.eighths(dtype, &[ROWS, COLUMNS], 1.0))
        .with("alpha", random.eighths(dtype, last, 1.0))
        .with("beta", random.eighths(dtype, &[&[COLUMNS], last].concat(), 1.0))
        .with("offset", random.eighths(dtype, shape, 1.0));
    let call = masked(call, dtype, shape, random);
    let both = |name| {
        [&call.args, &call.tangents].map(|all| all[call.position(name)].as_ref().expect("it is given"))
    };
    let [[x, dx], [beta, dbeta]] = ["x", "beta"].map(|name| both(name).map(|numbers| &numbers.values));
    let [alpha, offset, phi, weights] =
        ["alpha", "offset", "phi", "weights"].map(|name| both(name).map(|numbers| numbers.expanded(shape)));
    // The elements of x and beta that meet in a term.
    let meeting = |term: usize| {
        (0..COLUMNS).map(move |k| (term / responses * COLUMNS + k, k * responses + term % responses))
    };
    let dot = |x: &[f64], beta: &[f64], term| meeting(term).map(|(i, j)| x[i] * beta[j]).sum::<f64>();
    let eta = Numbers::new(dtype, shape, |term| dot(x, beta, term) + alpha[0][term] + offset[0][term]);
    let d_eta = |term| dot(dx, beta, term) + dot(x, dbeta, term) + alpha[1][term] + offset[1][term];
    let tangents = [(0..eta.values.len()).map(d_eta).collect(), phi[1].clone(), weights[1].clone()];

    let terms = Terms::of(context, &call, &eta)?;
    let (mut in_x, mut in_beta) = (vec![Truth::default(); x.len()], vec![Truth::default(); beta.len()]);
    for term in 0..eta.values.len() {
        let (product, slope) =
            (terms.product(term, ETA, &tangents), Truth::exact(terms.derivative(term, &[ETA])));
        for (i, j) in meeting(term) {
            in_x[i].add(beta[j], product);
            in_x[i].add(dbeta[j], slope);
            in_beta[j].add(x[i], product);
            in_beta[j].add(dx[i], slope);
        }
    }
    let products = call.op.args().iter().zip(call.args.iter().flatten()).map(|(arg, numbers)| {
        let along = |row| summed(numbers, shape, |term| terms.product(term, row, &tangents));
        match arg.role() {
            ArgRole::Outcome => None,
            ArgRole::Design => Some(in_x.clone()),
            ArgRole::Coefficients => Some(in_beta.clone()),
            ArgRole::Intercept | ArgRole::Offset => along(ETA),
            ArgRole::Weights => along(WEIGHTS),
            _ => along(PHI),
        }
    });
    let expectation: Expectation = [None].into_iter().chain(products).collect();
    call.judge(context.backend, &expectation, context.budget, "product", record)
}

/// What has no second derivatives, a tangent that does not fit, and a bad value are each refused.
fn errors<M: Memory>(context: &Context<'_, M>, dtype: DType) -> Result<(), Stop> {
    let refuses = |call: &Call, kind: ErrorKind, words: &str| {
        let error = call.run(context.backend).err();
        let fits =
            error.as_ref().is_some_and(|error| error.kind() == kind && error.to_string().contains(words));
        ensure!(fits, "{call} gives {error:?}, and not an error that says {words:?}");
        Ok(())
    };
    let ones = |shape: &[usize]| Some(Numbers::new(dtype, shape, |_| 1.0));
    let of_ones =
        |op: &'static Op, options| Call { args: vec![ones(&[1]); op.args().len()], options, ..Call::new(op) };
    for op in ["normal_cdf", "normal_linterval", "normal_icdf"].map(named) {
        let product = Call { tangents: vec![ones(&[1])], ..of_ones(op, Options::default()) };
        for call in [product, of_ones(op, Options::default().hessian())] {
            refuses(&call, ErrorKind::Unsupported, "no second derivatives")?;
        }
    }
    for op in [GLM, "dirichlet_lpdf", "ordered_logistic_lpmf"].map(named) {
        let call = of_ones(op, Options::default().hessian()).wanting_all();
        refuses(&call, ErrorKind::Unsupported, "no pointwise Hessian")?;
    }
    let call = of_ones(named(DENSITY), Options::default().checked()).wanting(&["eta"]);
    let along = |tangents| Call { tangents, ..call.clone() };
    refuses(&along(vec![ones(&[1])]), ErrorKind::Argument, "y takes whole numbers")?;
    refuses(&along(vec![None, ones(&[2])]), ErrorKind::Shape, "its tangent has [2]")?;
    let bad = along(vec![None, ones(&[1])]).with("phi", Numbers::scalar(dtype, -1.0));
    refuses(&bad, ErrorKind::Domain, "phi is -1")
}
