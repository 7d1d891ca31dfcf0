//! Chooses the checks, and runs them on one backend.

use std::io::Write;

use ogive_core::{Backend, DType, Error, ErrorKind, Host, Memory, Result};
use regex::Regex;

use crate::check::{Check, Context, Settings};
use crate::fence::Fence;
use crate::{Budget, Outcome, Report, Stop, checks};

/// The whole suite, set up for one backend.
#[must_use]
pub struct Suite<'a, M: Memory> {
    backend: &'a dyn Backend<Memory = M>,
    twins: Vec<&'a dyn Backend<Memory = M>>,
    peer: Option<&'a dyn Backend<Memory = Host>>,
    settings: Settings,
    ops: Option<Regex>,
    names: Option<Regex>,
    dtypes: Vec<DType>,
}

impl<'a, M: Memory> Suite<'a, M> {
    /// For a backend with IEEE 754 arithmetic.
    pub fn cpu(backend: &'a dyn Backend<Memory = M>) -> Self {
        let settings =
            Settings { quick: false, gpu: false, has_peer: false, misuse: false, whole_range: false };
        Self { backend, twins: Vec::new(), peer: None, settings, ops: None, names: None, dtypes: Vec::new() }
    }

    /// For a backend that compiles its kernels. Its error budgets are twice as wide, and it may flush
    /// subnormal numbers to zero.
    ///
    /// Every op meets its table, but only a few are tried in every variant.
    pub fn gpu(backend: &'a dyn Backend<Memory = M>) -> Self {
        let mut suite = Self::cpu(backend);
        suite.settings.gpu = true;
        suite
    }

    /// Keeps to small sizes and few variants, and on a GPU to a sample of the ops.
    pub fn quick(mut self, quick: bool) -> Self {
        self.settings.quick = quick;
        self
    }

    /// Also calls each kernel against its contract, with outputs that are too small for instance, and expects errors.
    ///
    /// A [`Backend`] need not check its arguments, and one that does not may crash here.
    pub fn misuse(mut self, misuse: bool) -> Self {
        self.settings.misuse = misuse;
        self
    }

    /// Also holds sums, means and variances to rows whose partial sums or squares overflow or underflow.
    pub fn whole_range(mut self, whole_range: bool) -> Self {
        self.settings.whole_range = whole_range;
        self
    }

    /// Adds a backend that must give the same bits, such as the same one with another number of threads.
    pub fn twin(mut self, twin: &'a dyn Backend<Memory = M>) -> Self {
        self.twins.push(twin);
        self
    }

    /// Sets a backend to compare with on random inputs.
    pub fn peer(mut self, peer: &'a dyn Backend<Memory = Host>) -> Self {
        (self.peer, self.settings.has_peer) = (Some(peer), true);
        self
    }

    /// Keeps the ops whose whole name matches a regular expression.
    pub fn ops(self, pattern: &str) -> Result<Self> {
        Ok(Self { ops: Some(whole(pattern)?), ..self })
    }

    /// Keeps the checks whose whole name, such as `table`, matches a regular expression.
    pub fn checks(self, pattern: &str) -> Result<Self> {
        Ok(Self { names: Some(whole(pattern)?), ..self })
    }

    /// Keeps these types, or all if there are none.
    pub fn dtypes(self, dtypes: &[DType]) -> Self {
        Self { dtypes: dtypes.into(), ..self }
    }

    fn chosen(&self) -> Vec<Check<M>> {
        let keeps = |pattern: &Option<Regex>, name: &str| pattern.as_ref().is_none_or(|p| p.is_match(name));
        let typed = |dtype| self.dtypes.is_empty() || self.dtypes.contains(&dtype);
        let mut checks = checks::all(self.settings);
        checks.retain(|check| {
            typed(check.dtype) && keeps(&self.names, check.name) && keeps(&self.ops, &check.op)
        });
        checks
    }

    /// The op, name and type of each check that [`run`](Self::run) would make.
    #[doc(hidden)]
    pub fn list(&self) -> Vec<(String, &'static str, DType)> {
        self.chosen().into_iter().map(|check| (check.op, check.name, check.dtype)).collect()
    }

    /// Makes the checks, and hands each outcome to `progress` as it comes.
    pub fn run(&self, mut progress: impl FnMut(&Outcome)) -> Report {
        let Self { backend, settings, .. } = *self;
        let budget = if settings.gpu { Budget::GPU } else { Budget::CPU };
        let fence = Fence { backend, spoil: None };
        let context =
            Context { backend: &fence, bare: backend, twins: &self.twins, peer: self.peer, budget, settings };
        let run = |Check { op, name, dtype, body }: Check<M>| {
            Outcome::of(&op, name, dtype, |record| match backend.supports(dtype) {
                true => body(&context, record),
                false => Err(Stop::Skipped(format!("the device has no {dtype}"))),
            })
        };
        let outcomes = self.chosen().into_iter().map(run).inspect(|outcome| progress(outcome)).collect();
        Report { backend: backend.name().into(), device: backend.device(), quick: settings.quick, outcomes }
    }

    /// Runs the suite as a test, and prints a summary with whatever was skipped.
    ///
    /// # Panics
    /// Unless the report [passes](Report::passes).
    pub fn assert(&self) -> Report {
        let report = self.run(|_| ());
        assert!(report.passes(), "{report}");
        // Unlike `eprintln!`, this gets past the test harness.
        let _ = writeln!(std::io::stderr(), "{report}");
        report
    }
}

fn whole(pattern: &str) -> Result<Regex> {
    // On its own first, so that an error quotes the pattern as it was typed.
    let regex = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
    regex.map_err(|error| Error::new(ErrorKind::Argument, error))
}
