//! The outputs that exceed their budget at rare points. `docs/accuracy.md` gives the causes.

use crate::kernel::Kernel;
use crate::points::Range;

/// The end of an op's name, the start of an output's, and the ceilings in f64 and in f32. The first match applies.
const KNOWN_MISSES: [(&str, &str, [f64; 2]); 5] = [
    ("scaled_inv_chi_square_icdf", "d_nu", [256.0, 256.0]),
    ("_linterval", "value", [32.0, 8.0]),
    ("_linterval", "d_lower", [256.0, 32.0]),
    ("_linterval", "d_upper", [256.0, 32.0]),
    ("_linterval", "d_", [4096.0, 128.0]),
];

/// The error that an output stays under, if it is known to miss its budget.
pub fn ceiling(kernel: &Kernel, output: usize, range: Range) -> Option<f64> {
    let (op, output) = (kernel.op.name(), kernel.output_name(output));
    let miss = KNOWN_MISSES.iter().find(|(ops, outputs, _)| op.ends_with(ops) && output.starts_with(outputs));
    miss.map(|(.., ceilings)| ceilings[usize::from(range.is_f32)])
}
