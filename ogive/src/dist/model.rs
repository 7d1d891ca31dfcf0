//! What a distribution holds, with no type parameter.

use burn::tensor::kind::BridgeTensor;
use ogive_core::op::{ArgRole, Kind, Options};
use ogive_core::{Error, ErrorKind, Op, Result, View};
use ogive_cpu::Cpu;

use crate::argument::Input;
use crate::call::{self, Offsets, Weights, merge};

#[derive(Clone, Debug)]
pub(super) struct Model {
    /// What `log_prob` and its kin compute.
    pub op: &'static Op,
    /// The arguments after the outcome.
    pub parameters: Vec<Input>,
    /// Their sum is the offset.
    pub offsets: Vec<Input>,
    /// Their product is the weight.
    pub weights: Vec<Input>,
    pub propto: Propto,
}

/// The arguments whose terms are kept.
#[derive(Clone, Debug)]
pub(super) enum Propto {
    /// No term is dropped.
    Off,
    /// The parameters and a real outcome, which in a prior is a parameter too.
    Unknowns,
    Named(Vec<String>),
}

/// What becomes of the terms.
pub(super) enum Sum {
    None,
    Total,
    Dims(Vec<isize>),
}

impl Model {
    pub fn new(op: &'static Op, parameters: Vec<Input>) -> Self {
        Self { op, parameters, offsets: Vec::new(), weights: Vec::new(), propto: Propto::Off }
    }

    /// Computes an `op` that takes `points`, then this model's parameters. `scalar` names the method to call
    /// instead, if they are all plain numbers.
    pub fn evaluate(
        &self,
        op: &'static Op,
        points: Vec<Input>,
        sum: Sum,
        checked: bool,
        scalar: &str,
    ) -> Result<BridgeTensor> {
        let (args, mut options) = (self.arguments(op, points)?, self.options(op, checked)?);
        let takes_numbers =
            matches!(op.kind(), Kind::Density | Kind::Cdf | Kind::InverseCdf | Kind::Property);
        if takes_numbers && args.iter().flatten().all(|arg| matches!(arg, Input::Number(_))) {
            let message = format!(
                "one argument must be a tensor, to give the device; for plain numbers call `{scalar}`"
            );
            return Err(Error::new(ErrorKind::Argument, message).within(op.name()));
        }
        let flatten = matches!(sum, Sum::Total);
        options.sum = match sum {
            Sum::None => None,
            Sum::Total => Some(Vec::new()),
            Sum::Dims(dims) => Some(dims),
        };
        let evaluate = if op.row_axes(0) > 0 { call::evaluate_vectors } else { call::evaluate };
        evaluate(op, args, options, flatten)
    }

    /// As [`evaluate`](Self::evaluate), for plain numbers alone, in f64 on the calling thread.
    pub fn evaluate_scalar(&self, op: &'static Op, points: Vec<Input>, checked: bool) -> Result<f64> {
        let args = self.arguments(op, points)?;
        let views = args.iter().zip(op.args()).map(|(input, arg)| match input {
            None => Ok(None),
            Some(Input::Number(number)) => Ok(Some(View::scalar(number))),
            Some(Input::Tensor(_)) => {
                let message =
                    format!("{} is a tensor, but a `_scalar` method takes only plain numbers", arg.name());
                Err(Error::new(ErrorKind::Argument, message).within(op.name()))
            }
        });
        let views = views.collect::<Result<Vec<_>>>()?;
        let outputs = op.run(&Cpu::serial(), &views, None, &self.options(op, checked)?)?;
        Ok(outputs.value.expect("it was not skipped").values::<f64>()[0])
    }

    pub fn arguments(&self, op: &Op, points: Vec<Input>) -> Result<Vec<Option<Input>>> {
        let all = || [&points, &self.parameters, &self.offsets, &self.weights].into_iter().flatten();
        let optional = [
            (ArgRole::Offset, "offset", merge::<Offsets>(&self.offsets, all())),
            (ArgRole::Weights, "weights", merge::<Weights>(&self.weights, all())),
        ];
        let mut args: Vec<_> = points.into_iter().chain(self.parameters.iter().cloned()).map(Some).collect();
        args.resize(op.args().len(), None);
        for (role, name, input) in optional {
            if let Some(input) = input.map_err(|error| error.within(op.name()))? {
                // A density's own argument may have the same name. The search by name only words the error.
                args[op.position_of(role).map_or_else(|| op.position(name), Ok)?] = Some(input);
            }
        }
        Ok(args)
    }

    pub fn options(&self, op: &Op, checked: bool) -> Result<Options> {
        // An inverse cdf or an interval has no `y`, though the density that it was named for has.
        let position =
            |name: &String| op.position(name).or_else(|error| self.op.position(name).or(Err(error)));
        let real_outcome = (!op.args()[0].is_discrete()).then_some(0);
        let mut options = Options::default();
        options.checked = checked;
        options.propto = match &self.propto {
            Propto::Off => None,
            Propto::Unknowns => Some(op.parameters().iter().chain(real_outcome).collect()),
            Propto::Named(names) => Some(names.iter().map(position).collect::<Result<_>>()?),
        };
        Ok(options)
    }
}
