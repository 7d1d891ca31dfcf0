//! A formula's usual way, for CUDA: with no branch for the edge cases of divisions and elementary functions.
//!
//! There each division is about ten instructions around a call, and each logarithm computes its edge cases too. So a
//! formula is recorded twice. The first copy leaves all that out, and only notes whether it was right to. The second
//! is whole, and runs where it was not.

use ogive_core::real::Values;
use ogive_core::{Num, Real};

use super::control::{Variable, branch};
use super::float::{Float, Recorded};
use super::int::{Flag, Int};
use super::ir::Opcode;
use super::record;

/// What is known while the first copy is recorded.
#[derive(Clone, Copy)]
pub(super) struct Usual {
    /// Whether it is right so far.
    holds: Variable<Flag>,
    has_conditions: bool,
    /// Inside an elementary function, each branch goes its first way.
    is_elementary: bool,
}

fn current() -> Option<Usual> {
    record::with(|recording| recording.usual)
}

fn set(usual: Option<Usual>) {
    record::with(|recording| recording.usual = usual);
}

/// What `formula` gives, by its usual way where that is right.
pub(crate) fn usual_first<V: Values<Recorded>>(formula: impl Fn() -> V) -> V {
    if !record::features().ptx {
        return formula();
    }
    let holds = Variable::new(Int::index(0).eq(0));
    set(Some(Usual { holds, has_conditions: false, is_elementary: false }));
    let results = formula();
    let has_conditions = current().is_some_and(|usual| usual.has_conditions);
    set(None);
    if has_conditions { branch(holds.get(), || results, formula) } else { results }
}

/// The usual way, unless work on these numbers is hoisted, which is done once and so in full.
fn for_work_on(numbers: &[Recorded]) -> Option<Usual> {
    let is_hoisting = record::with(|recording| recording.hoist_to.is_some());
    current().filter(|_| !is_hoisting || numbers.iter().any(|number| !number.value.fixed))
}

fn require(usual: Usual, condition: Flag) {
    usual.holds.update(|holds| holds & condition);
    set(Some(Usual { has_conditions: true, ..usual }));
}

/// Whether a branch on `mask` is taken to go its first way.
pub(super) fn assumes(mask: Flag) -> bool {
    current().filter(|usual| usual.is_elementary).map(|usual| require(usual, mask)).is_some()
}

/// Records an elementary function of these arguments.
pub(super) fn elementary<T>(args: &[Recorded], function: impl FnOnce() -> T) -> T {
    let Some(usual) = for_work_on(args) else { return function() };
    set(Some(Usual { is_elementary: true, ..usual }));
    let result = function();
    set(current().map(|usual| Usual { is_elementary: false, ..usual }));
    result
}

/// On the usual way, `a / b` by Newton's method from the hardware's reciprocal. It is within 0.500001 of a last place,
/// unless `a` is so near the subnormal numbers that the residual underflows.
pub(super) fn quotient(a: Float, b: Float) -> Option<Float> {
    let usual = for_work_on(&[a.0, b.0])?;
    let mut inverse = Num(b.0.unary(Opcode::Reciprocal));
    if Recorded::is_f64(b.0) {
        inverse = (-b).mul_add(inverse, 1.0).mul_add(inverse, inverse);
    }
    let is_reciprocal = a.0.value == a.lit(1.0).0.value;
    let rough = if is_reciprocal { inverse } else { a * inverse };
    let residual = (-b).mul_add(rough, a);
    let quotient = residual.mul_add(inverse, rough);
    // The one divisor in an elementary function is near 2.
    if usual.is_elementary {
        return Some(quotient);
    }
    // A divisor or quotient outside the normal range makes the residual large, or NaN.
    let tolerance = a.lit(a.by_precision(2_f64.powi(-32), 2_f64.powi(-20)));
    require(
        usual,
        Recorded::le(residual.abs().0, if is_reciprocal { tolerance } else { a.abs() * tolerance }.0),
    );
    // The last step loses the sign of a zero.
    Some(if is_reciprocal { quotient } else { quotient.copysign(rough) })
}
