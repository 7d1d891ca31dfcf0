//! Lends an op's arguments to other work than its value. The results are constants in Burn's graph.

use burn::tensor::kind::BridgeTensor;
use ogive_core::op::Options;
use ogive_core::{Array, Backend, Memory, Op, Result, View};

use super::Call;
use super::run::Run;
use crate::argument::Input;
use crate::bridge::Job;

/// Work on the arguments of an op, which gives float arrays.
pub(crate) trait User {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
    ) -> Result<Vec<Array<M>>>;
}

pub(crate) fn lend(op: &'static Op, args: Vec<Option<Input>>, user: impl User) -> Result<Vec<BridgeTensor>> {
    let Call { site, run, inputs, .. } = Call::new(op, args, Options::default(), None)?;
    let outputs = site.launch(&Lent { run, user }, inputs)?;
    Ok(outputs.into_iter().map(|output| BridgeTensor::float(site.constant(output))).collect())
}

struct Lent<U> {
    run: Run,
    user: U,
}

impl<U: User> Job for Lent<U> {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let numbers = self.run.upload_numbers(backend, inputs)?;
        self.user.run(backend, &self.run.arguments(&numbers, inputs).0)
    }
}
