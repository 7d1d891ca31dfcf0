//! Formulas inside the kernels that are written with CubeCL's macro.

use cubecl::ir::dialect::memory::LoadOp;
use cubecl::ir::{Scope, pliron::value::Value as Lowered};
use ogive_core::{DType, Num};

use super::{Lowering, handle};
use crate::code::float::{Float, Origin, Recorded};
use crate::code::ir::{Opcode, Signature, Statement};
use crate::code::record::{fresh, push, record};

/// Adds `formula(x)` to the kernel that `scope` is building. `zero` is a u32 argument whose value is 0.
///
/// Such a kernel is the same on every device, so the formula has every guard.
pub(crate) fn inline(
    scope: &Scope,
    formula: fn(Float) -> Float,
    dtype: DType,
    x: Lowered,
    zero: Lowered,
) -> Lowered {
    let result = scope.create_local_mut(handle(scope, Some(dtype)), None);
    let mut bound = Vec::new();
    let mut code = record(&Signature { words: 1, ..Signature::default() }, || {
        let (input, variable) = (fresh(Some(dtype)), fresh(Some(dtype)));
        push(Statement::Set { variable, value: formula(Num(Recorded::new(input, Origin::Any))).0.value });
        bound.extend([(input, x), (variable, result)]);
    });
    code.body.retain(|statement| match *statement {
        Statement::Let { out, op: Opcode::Word(0), .. } => {
            bound.push((out, zero));
            false
        }
        _ => true,
    });
    let mut values = vec![None; code.values];
    bound.into_iter().for_each(|(value, lowered)| values[value.id] = Some(lowered));
    Lowering { buffers: Vec::new(), shared: None, values }.statements(scope, &code.body);
    scope.register_with_result(&LoadOp::new(scope.ctx_mut(), result))
}
