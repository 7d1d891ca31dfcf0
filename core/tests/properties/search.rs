//! Tries a property at the points of every chosen op, and reports what breaks it.

use std::collections::BTreeMap;
use std::env;
use std::str::FromStr;

use ogive_core::catalogue;
use ogive_core::op::Kind;

use crate::kernel::Kernel;
use crate::law::Law;
use crate::points::{Points, Range};

/// The budgets, in epsilons times the scale of `docs/accuracy.md`.
pub const VALUE_BUDGET: f64 = 8.0;
pub const GRADIENT_BUDGET: f64 = 32.0;

/// How many faults are shown for each output of an op.
const SHOWN: usize = 3;

/// One op at one point.
pub struct Case<'a> {
    pub kernel: &'a Kernel,
    pub law: Option<&'a Law>,
    pub point: &'a [f64],
    pub range: Range,
    /// By output.
    faults: &'a mut BTreeMap<usize, Vec<String>>,
}

impl Case<'_> {
    /// A [`fault`](Self::fault), unless it is in a gradient where a few roundings of the arguments leave the value
    /// no digit. A distribution is then about as narrow as the spacing of numbers, which cannot resolve its slopes.
    pub fn inaccurate(&mut self, output: usize, what: &str) {
        let (reference, [epsilon, ..]) = (self.range.reference(), self.range.limits());
        let value = self.kernel.at(reference, self.point)[0];
        let is_unresolved =
            self.kernel.sensitivities(reference, self.point, VALUE_BUDGET * epsilon)[0] > 0.25 * value.abs();
        if output == 0 || !is_unresolved {
            self.fault(output, what);
        }
    }

    /// Records that an output, numbered as in [`Kernel::at`], breaks the property.
    pub fn fault(&mut self, output: usize, what: &str) {
        let line = format!("    {}: {what}\n", self.place());
        self.faults.entry(output).or_default().push(line);
    }

    /// The arguments by name.
    pub fn place(&self) -> String {
        let args = self.kernel.args.iter().zip(self.point);
        args.map(|(arg, &x)| format!("{}={}", arg.name(), self.range.show(x))).collect::<Vec<_>>().join(" ")
    }
}

fn setting<T: FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} cannot be {text:?}"));
    env::var(name).map_or(default, parse)
}

/// Panics with the faults that `property` finds.
pub fn search(range: Range, property: impl Fn(&mut Case<'_>)) {
    let (count, seed) = (setting("OGIVE_POINTS", 12_usize), setting("OGIVE_SEED", 0));
    let filter = setting("OGIVE_OPS", regex::Regex::new("").expect("it is valid"));
    let range = Range { decades: range.decades * setting("OGIVE_WIDEN", 1.0), ..range };
    let ops = catalogue::ops().iter().filter(|op| !matches!(op.kind(), Kind::Glm | Kind::Rows));
    let ops: Vec<_> = ops.filter(|op| filter.is_match(op.name())).collect();
    assert!(count > 0 && !ops.is_empty(), "OGIVE_POINTS and OGIVE_OPS leave nothing to check");

    let mut report = String::new();
    for op in ops {
        let (kernel, law, mut faults) = (Kernel::new(op), Law::of(op.name()), BTreeMap::new());
        let mut points = Points::new(&kernel, law.as_ref(), range, seed);
        for _ in 0..count {
            let point = &points.draw();
            property(&mut Case { kernel: &kernel, law: law.as_ref(), point, range, faults: &mut faults });
        }
        for (output, faults) in faults {
            report += &format!("{} {}: {} of {count}\n", op.name(), kernel.output_name(output), faults.len());
            report.extend(faults.into_iter().take(SHOWN));
        }
    }
    assert!(report.is_empty(), "with OGIVE_SEED={seed}:\n{report}");
}
