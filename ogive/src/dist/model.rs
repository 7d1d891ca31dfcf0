//! What a distribution holds, with no type parameter.

use burn::tensor::kind::BridgeTensor;
use ogive_core::op::Options;
use ogive_core::{Op, Result};

use crate::argument::Input;
use crate::call;

#[derive(Clone, Debug)]
pub(super) struct Model {
    /// What `log_prob` and its kin compute.
    pub op: &'static Op,
    /// The arguments after the outcome.
    pub parameters: Vec<Input>,
    pub offset: Option<Input>,
    pub weights: Option<Input>,
    pub propto: Propto,
}

/// The arguments whose terms are kept.
#[derive(Clone, Debug)]
pub(super) enum Propto {
    /// No term is dropped.
    Off,
    Parameters,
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
        Self { op, parameters, offset: None, weights: None, propto: Propto::Off }
    }

    /// Computes an `op` that takes `points`, then this model's parameters.
    pub fn evaluate(
        &self,
        op: &'static Op,
        points: Vec<Input>,
        sum: Sum,
        checked: bool,
    ) -> Result<BridgeTensor> {
        let mut args: Vec<_> = points.into_iter().chain(self.parameters.iter().cloned()).map(Some).collect();
        args.resize(op.args().len(), None);
        for (name, input) in [("offset", &self.offset), ("weights", &self.weights)] {
            if input.is_some() {
                args[op.position(name)?].clone_from(input);
            }
        }
        let mut options = Options::default();
        options.checked = checked;
        options.propto = match &self.propto {
            Propto::Off => None,
            Propto::Parameters => Some(op.parameters()),
            Propto::Named(names) => Some(names.iter().map(|name| op.position(name)).collect::<Result<_>>()?),
        };
        let flatten = matches!(sum, Sum::Total);
        options.sum = match sum {
            Sum::None => None,
            Sum::Total => Some(Vec::new()),
            Sum::Dims(dims) => Some(dims),
        };
        let evaluate = if op.row_axes(0) > 0 { call::evaluate_vectors } else { call::evaluate };
        evaluate(op, args, options, flatten)
    }
}
