//! What a module of checks is given, and what it gives back.

use ogive_core::{Backend, DType, Host, Memory, Op};

use crate::{Budget, Record, Stop};

/// Ops that between them use every kind of argument, and stand for all where each variant is costly.
const REPRESENTATIVES: [&str; 5] =
    ["lgamma", "lbeta", "beta_lpdf", "neg_binomial_2_log_lpmf", "neg_binomial_2_log_glm_lpmf"];

/// What decides which checks exist.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// Whether to keep to small sizes and few variants.
    pub quick: bool,
    /// Whether every variant of a kernel has to be compiled.
    pub gpu: bool,
    /// Whether there is a [`Context::peer`].
    pub has_peer: bool,
    /// Whether to call kernels against their contracts.
    pub misuse: bool,
    /// Whether sums and moments must be right up to both ends of the type's range.
    pub whole_range: bool,
}

impl Settings {
    /// The types to check a kernel's structure in.
    pub fn floats(self) -> &'static [DType] {
        if self.quick && self.gpu { &[DType::F32] } else { &[DType::F64, DType::F32] }
    }

    /// Whether to try more variants of this op than its table needs.
    pub fn varies(self, op: &Op) -> bool {
        !(self.quick || self.gpu) || is_representative(op)
    }
}

pub(crate) fn is_representative(op: &Op) -> bool {
    REPRESENTATIVES.contains(&op.name())
}

/// What a running check works with.
pub(crate) struct Context<'a, M: Memory> {
    /// The backend behind a fence: a kernel that leaves an output unwritten, or writes past it, gives an error.
    pub backend: &'a dyn Backend<Memory = M>,
    /// The backend itself.
    pub bare: &'a dyn Backend<Memory = M>,
    /// Backends that must give the same bits.
    pub twins: &'a [&'a dyn Backend<Memory = M>],
    /// Another backend to compare with.
    pub peer: Option<&'a dyn Backend<Memory = Host>>,
    pub budget: Budget,
    pub settings: Settings,
}

type Body<M> = Box<dyn Fn(&Context<'_, M>, &mut Record) -> Result<(), Stop>>;

/// One check of one op in one type.
pub(crate) struct Check<M: Memory> {
    pub op: String,
    pub name: &'static str,
    pub dtype: DType,
    pub body: Body<M>,
}

impl<M: Memory> Check<M> {
    /// The check fails if `body` does, or records a measure over its budget. An `Unsupported` error skips it.
    pub fn new(
        op: &str,
        name: &'static str,
        dtype: DType,
        body: impl Fn(&Context<'_, M>, &mut Record) -> Result<(), Stop> + 'static,
    ) -> Self {
        Self { op: op.into(), name, dtype, body: Box::new(body) }
    }
}

/// Fails the check with a formatted message, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Stop::Failed(format!($($message)*)));
        }
    };
}
pub(crate) use ensure;
