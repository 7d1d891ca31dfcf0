//! One backend against another, on random inputs.

use ogive_core::{DType, Memory, Op};

use super::{elementwise, everyday};
use crate::cases::{Random, Terms};
use crate::check::{Check, Settings, is_representative};
use crate::{Budget, Stop};

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let check = |(op, dtype): (&'static Op, DType)| {
        Check::new(op.name(), "peer", dtype, move |context, record| {
            let peer = context.peer.ok_or_else(|| Stop::Skipped("there is no peer".into()))?;
            let len = if is_representative(op) && !settings.quick { 100_003 } else { 1009 };
            let call = everyday(op, dtype, len, 0.1, &mut Random::new())?.wanting_all();
            let expectation = Terms::of(peer, &call, DType::F64)?.expectation(&call)?;
            // Either may be off by its own budget.
            let Budget { value, gradient, .. } = context.budget;
            let budget = Budget {
                value: value + Budget::CPU.value,
                gradient: gradient + Budget::CPU.gradient,
                ..context.budget
            };
            call.judge(context.backend, &expectation, budget, "everyday", record)
        })
    };
    let chosen = |op: &Op| settings.has_peer && (!settings.quick || is_representative(op));
    elementwise(settings, chosen).into_iter().map(check).collect()
}
