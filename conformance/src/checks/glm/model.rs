//! A GLM as its pointwise density, with the matrix products done on the host.

use ogive_core::op::{Arg, ArgRole};
use ogive_core::{Backend, DType, Memory, Op};

use crate::Stop;
use crate::cases::{Call, Expectation, Numbers, Random, Terms, owners};
use crate::error::Truth;
use crate::table::Table;

#[derive(Clone, Copy)]
pub(in crate::checks) struct Model {
    pub glm: &'static Op,
    density: &'static Op,
    /// The density's argument that the linear predictor stands for.
    predictor: &'static str,
}

impl Model {
    /// For a GLM over an elementwise density.
    pub fn of(glm: &'static Op) -> Option<Self> {
        let density = glm.base_density()?;
        let predictor = density.args()[glm.position_of(ArgRole::Design)?].name();
        Table::is_elementwise(density).then_some(Self { glm, density, predictor })
    }

    /// The density's other arguments: the outcome first.
    pub fn others(&self) -> Vec<&'static str> {
        let others =
            self.density.args().iter().filter(|arg| !arg.is_optional() && arg.name() != self.predictor);
        others.map(|arg| arg.name()).collect()
    }

    /// A call whose predictor is exact, so that the order of its sum does not matter.
    ///
    /// `shape_of` gives the shape of `alpha` and of the [`others`](Self::others). Those come from the density's
    /// table; where one is shared, it is the smallest outcome or the largest parameter, so that all rows are valid.
    pub fn drawn(
        &self,
        dtype: DType,
        [x, beta]: [&[usize]; 2],
        shape_of: impl Fn(&str) -> Vec<usize>,
        random: &mut Random,
    ) -> Result<Call, Stop> {
        let columns = x[x.len() - 1];
        let mut call = Call::new(self.glm)
            .with("x", random.eighths(dtype, x, 2.0))
            .with("beta", random.eighths(dtype, beta, if columns < 16 { 1.0 } else { 0.25 }))
            .with("alpha", random.eighths(dtype, &shape_of("alpha"), 2.0));
        let table = Table::of(self.density, dtype.computed_in())?;
        let (region, outcome) = (table.everyday(), shape_of("y"));
        for (name, column) in
            table.args.iter().zip(&region.inputs).filter(|(name, _)| *name != self.predictor)
        {
            let (shape, arg) = (shape_of(name), self.glm.args()[call.position(name)]);
            let (discrete, is_outcome) = (arg.is_discrete(), arg.role() == ArgRole::Outcome);
            let extreme = column.iter().copied().reduce(if is_outcome { f64::min } else { f64::max });
            let shared = shape.is_empty() || discrete && !is_outcome && shape != outcome;
            let at = |index: usize| extreme.filter(|_| shared).unwrap_or(column[index % region.points]);
            let own = if discrete { DType::I32 } else { dtype };
            call = call.with(name, Numbers::new(own, &shape, at));
        }
        Ok(call)
    }

    pub fn expectation<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        call: &Call,
    ) -> Result<Expectation, Stop> {
        let (plan, products) = (call.plan()?, Products::of(call));
        let [x, beta] = ["x", "beta"].map(|name| &call.arg(name).expect("the call has a plan").values);
        let mut eta = vec![0.0; plan.terms.iter().product()];
        for added in ["alpha", "offset"].into_iter().filter_map(|name| call.arg(name)) {
            eta.iter_mut().zip(added.expanded(&plan.terms)).for_each(|(eta, added)| *eta += added);
        }
        let starts = products.starts(&plan.terms);
        products.each(&starts, |term, at_x, at_beta| eta[term] += x[at_x] * beta[at_beta]);

        let dtype = plan.dtype.computed_in();
        let mut pointwise =
            Call::new(self.density).with(self.predictor, Numbers::new(dtype, &plan.terms, |i| eta[i]));
        for name in self.others() {
            pointwise = pointwise.with(name, call.arg(name).expect("the call has a plan").clone());
        }
        let Terms(of_density) = Terms::of(backend, &pointwise, dtype)?;
        let slopes = &of_density[pointwise.position(self.predictor) + 1];
        let partial = |arg: &Arg| match arg.role() {
            ArgRole::Weights => Vec::new(),
            ArgRole::Design | ArgRole::Intercept | ArgRole::Coefficients | ArgRole::Offset => slopes.clone(),
            _ => of_density[pointwise.position(arg.name()) + 1].clone(),
        };
        let partials = self.glm.args().iter().map(partial);
        let terms = Terms([of_density[0].clone()].into_iter().chain(partials).collect());

        let [at_x, at_beta] = ["x", "beta"].map(|name| call.position(name));
        let (wanted, mut others) = (call.options.wanted, call.clone());
        others.options.wanted = wanted.iter().filter(|&index| index != at_x && index != at_beta).collect();
        let mut expectation = terms.expectation(&others)?;
        let [.., factors] = Terms::factors(call, &plan.terms);
        let mut gradient = |position: usize, len: usize, place: &dyn Fn(usize, usize) -> (usize, f64)| {
            let mut sums = vec![Truth::default(); len];
            products.each(&starts, |term, at_x, at_beta| {
                let (index, other) = place(at_x, at_beta);
                if factors[term] != 0.0 {
                    sums[index].add(factors[term] * other, slopes[term]);
                }
            });
            expectation[position + 1] = Some(sums);
        };
        if wanted.contains(at_x) {
            gradient(at_x, x.len(), &|at_x, at_beta| (at_x, beta[at_beta]));
        }
        if wanted.contains(at_beta) {
            gradient(at_beta, beta.len(), &|at_x, at_beta| (at_beta, x[at_x]));
        }
        Ok(expectation)
    }
}

/// Which elements of `x` and `beta` meet in each term.
struct Products {
    /// The shapes of `x` and `beta` with the shared axis taken out, as they broadcast to the terms.
    outer: [Vec<usize>; 2],
    columns: usize,
    responses: usize,
}

impl Products {
    fn of(call: &Call) -> Self {
        let [x, beta] = ["x", "beta"].map(|name| &call.arg(name).expect("the call has a plan").shape[..]);
        let (rows, columns) = (&x[..x.len() - 1], x[x.len() - 1]);
        match *beta {
            [ref batch @ .., _, responses] => {
                Self { outer: [[rows, &[1]].concat(), [batch, &[1, responses]].concat()], columns, responses }
            }
            _ => Self { outer: [rows.into(), Vec::new()], columns, responses: 1 },
        }
    }

    /// For each term, its row of `x` and its column of `beta`.
    fn starts(&self, terms: &[usize]) -> Vec<(usize, usize)> {
        owners(&self.outer[0], terms).into_iter().zip(owners(&self.outer[1], terms)).collect()
    }

    fn each(&self, starts: &[(usize, usize)], mut visit: impl FnMut(usize, usize, usize)) {
        let Self { columns, responses, .. } = *self;
        for (term, &(row, column)) in starts.iter().enumerate() {
            let first = column / responses * columns * responses + column % responses;
            (0..columns).for_each(|k| visit(term, row * columns + k, first + k * responses));
        }
    }
}
