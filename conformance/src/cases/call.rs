//! One call of an op, run on a backend and compared with what it should give.

use std::fmt;

use ogive_core::op::{ArgSet, Options, Plan};
use ogive_core::{Array, Backend, DType, Dims, Memory, Op, Result};

use super::Numbers;
use crate::check::ensure;
use crate::error::{Truth, limits};
use crate::{Budget, Measure, Record, Stop};

/// The value, then the gradient in each of the op's arguments, where they were asked for. Any Hessian follows, row by
/// row, with nothing below its diagonal.
pub(crate) type Results = Vec<Option<Numbers>>;
/// What [`Results`] should be.
pub(crate) type Expectation = Vec<Option<Vec<Truth>>>;

#[derive(Clone)]
pub(crate) struct Call {
    pub op: &'static Op,
    pub args: Vec<Option<Numbers>>,
    pub upstream: Option<Numbers>,
    /// If there are any, the call gives the Hessian's product with them in place of the gradients, and no value.
    pub tangents: Vec<Option<Numbers>>,
    pub options: Options,
}

impl Call {
    pub fn new(op: &'static Op) -> Self {
        let args = vec![None; op.args().len()];
        Self { op, args, upstream: None, tangents: Vec::new(), options: Options::default() }
    }

    pub fn position(&self, name: &str) -> usize {
        self.op.position(name).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn with(mut self, name: &str, numbers: Numbers) -> Self {
        let position = self.position(name);
        self.args[position] = Some(numbers);
        self
    }

    pub fn arg(&self, name: &str) -> Option<&Numbers> {
        self.args[self.op.position(name).ok()?].as_ref()
    }

    pub fn arg_mut(&mut self, name: &str) -> &mut Numbers {
        let position = self.position(name);
        self.args[position].as_mut().unwrap_or_else(|| panic!("{name} was not given"))
    }

    pub fn summed(self, axes: &[isize]) -> Self {
        Self { options: self.options.sum(axes), ..self }
    }

    pub fn wanting(mut self, names: &[&str]) -> Self {
        self.options.wanted = names.iter().map(|name| self.position(name)).collect();
        self
    }

    /// The given arguments that have a gradient.
    pub fn real(&self) -> ArgSet {
        (0..self.args.len()).filter(|&i| self.args[i].is_some() && !self.op.args()[i].is_discrete()).collect()
    }

    pub fn wanting_all(mut self) -> Self {
        self.options.wanted = self.real();
        self
    }

    pub fn plan(&self) -> Result<Plan> {
        let typed = |arg: &Option<Numbers>| arg.as_ref().map(|arg| (arg.dtype, Dims::from_slice(&arg.shape)));
        self.op.plan(&self.args.iter().map(typed).collect::<Vec<_>>(), &self.options)
    }

    pub fn run<M: Memory>(&self, backend: &dyn Backend<Memory = M>) -> Result<Results> {
        let upload = |arg: &Option<Numbers>| arg.as_ref().map(|arg| arg.upload(backend)).transpose();
        let arrays = self.args.iter().chain([&self.upstream]).chain(&self.tangents);
        let arrays = arrays.map(upload).collect::<Result<Vec<_>>>()?;
        let views: Vec<_> = arrays.iter().map(|arg| arg.as_ref().map(|arg| arg.view())).collect();
        let (args, rest) = views.split_at(self.args.len());
        let (upstream, tangents) = (rest[0].as_ref(), &rest[1..]);
        let results: Vec<_> = if tangents.is_empty() {
            let mut outputs = self.op.run(backend, args, upstream, &self.options)?;
            let count = if self.options.hessian { args.len() } else { 0 };
            let pairs = (0..count).flat_map(|a| (0..count).map(move |b| (a, b)));
            let hessian: Vec<_> = pairs.map(|(a, b)| outputs.take_hessian(a, b)).collect();
            [outputs.value].into_iter().chain(outputs.gradients).chain(hessian).collect()
        } else {
            let products = self.op.hessian_vector(backend, args, tangents, upstream, &self.options)?;
            [None].into_iter().chain(products).collect()
        };
        let download = |array: Option<Array<M>>| array.map(|array| Numbers::download(backend, &array.view()));
        results.into_iter().map(|array| download(array).transpose()).collect()
    }

    /// The name of one of the [`Results`].
    pub fn output(&self, index: usize) -> String {
        let (count, name) = (self.args.len(), |index: usize| self.op.args()[index].name());
        match index.checked_sub(1) {
            None => "value".into(),
            Some(arg) if arg < count => format!("d_{}", name(arg)),
            Some(entry) => format!("d2_{}_{}", name(entry / count - 1), name(entry % count)),
        }
    }

    /// Runs the call, and records its errors under `region`.
    pub fn judge<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        expectation: &Expectation,
        budget: Budget,
        region: &str,
        record: &mut Record,
    ) -> std::result::Result<(), Stop> {
        let results = self.run(backend).map_err(|error| Stop::from(error).during(self))?;
        for (index, (result, truths)) in results.iter().zip(expectation).enumerate() {
            let (name, counts) = (
                self.output(index),
                (result.as_ref().map(|r| r.values.len()), truths.as_ref().map(Vec::len)),
            );
            ensure!(
                counts.0 == counts.1,
                "{name} has {:?} elements, not {:?}, in {self}",
                counts.0,
                counts.1
            );
            let (Some(result), Some(truths)) = (result, truths) else { continue };
            let limit = if index == 0 { budget.value } else { budget.gradient };
            // A narrow type is computed in f32, and may add one rounding of its own.
            let narrow = result.dtype.size() < 4;
            let share = if narrow { limit * limits(DType::F32)[0] / limits(result.dtype)[0] } else { 1.0 };
            let error = |(truth, &actual): (&Truth, &f64)| {
                Truth { sensitivity: truth.sensitivity * share, ..*truth }.error(actual, result.dtype)
            };
            let errors = truths.iter().zip(&result.values).map(error).enumerate();
            if let Some((at, error)) = errors.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) {
                let measure = measure(record, region, &name, if narrow { budget.narrow } else { limit });
                measure.observe(error, truths[at].value, result.values[at], || self.describe(result, at));
            }
        }
        Ok(())
    }

    /// An element of a result, with the arguments that have one number for it.
    fn describe(&self, result: &Numbers, element: usize) -> String {
        let given =
            self.op.args().iter().zip(&self.args).filter_map(|(arg, x)| Some((arg.name(), x.as_ref()?)));
        let alike = given.filter(|(_, x)| x.shape == result.shape);
        let values: String = alike.map(|(name, x)| format!("{name} = {:?}, ", x.values[element])).collect();
        format!("{values}element {element} of {self}")
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.op.args().iter().map(|arg| arg.name()).chain(["upstream"]);
        let given = names.zip(self.args.iter().chain([&self.upstream]));
        let mut parts: Vec<_> =
            given.filter_map(|(name, x)| Some(format!("{name}: {}", x.as_ref()?))).collect();
        parts.extend(self.options.sum.as_ref().map(|axes| format!("sum: {axes:?}")));
        write!(f, "{}({})", self.op.name(), parts.join(", "))
    }
}

/// The measure with these names and budget, which is added if it is new.
pub(crate) fn measure<'a>(
    record: &'a mut Record,
    region: &str,
    output: &str,
    budget: f64,
) -> &'a mut Measure {
    let known = record.iter().position(|m| m.region == region && m.output == output && m.budget == budget);
    let index = known.unwrap_or_else(|| {
        record.push(Measure::new(region, output, budget));
        record.len() - 1
    });
    &mut record[index]
}
