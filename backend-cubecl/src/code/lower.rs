//! Turns a recorded kernel into CubeCL's own instructions.

pub(super) mod inline;

use cubecl::frontend::{cast_value, reinterpret_value};
use cubecl::ir::dialect::{bitwise::*, branch::*, cmp::*, general::*, math::*, memory};
use cubecl::ir::pliron::{
    basic_block::BasicBlock, context::Ptr, r#type::TypeHandle, value::Value as Lowered,
};
use cubecl::ir::types::ArrayType;
use cubecl::ir::{ConstantValue, ElemType, OpInserter, Scope, UIntKind};
use cubecl::prelude::{CUBE_POS, KernelBuilder, ReadValue, UNIT_POS, sync_cube};
use ogive_core::DType;

use super::ir::{Code, Memory, Opcode, Statement, Statements, Value};
use crate::memory::element_type;

const WORD: ElemType = ElemType::UInt(UIntKind::U32);

/// Adds the kernel's arguments and body to an empty builder.
pub(crate) fn lower(code: &Code, builder: &mut KernelBuilder) {
    let mut buffer = |&dtype| builder.buffer(handle(&builder.scope, Some(dtype)));
    let buffers = code.signature.buffers.iter().map(&mut buffer).collect();
    (0..code.signature.words).for_each(|_| _ = builder.scalar(WORD));
    let scope = &builder.scope;
    let shared = code.shared.map(|(dtype, len)| {
        let element = handle(scope, Some(dtype));
        scope.create_shared(ArrayType::get(scope.ctx(), element, len), None)
    });
    Lowering { buffers, shared, values: vec![None; code.values] }.statements(scope, &code.body);
}

fn element(dtype: Option<DType>) -> ElemType {
    dtype.map_or(ElemType::Bool, |dtype| element_type(dtype).expect("the device supports this type"))
}

fn handle(scope: &Scope, dtype: Option<DType>) -> TypeHandle {
    element(dtype).to_type(scope.ctx_mut())
}

struct Lowering {
    buffers: Vec<Lowered>,
    shared: Option<Lowered>,
    values: Vec<Option<Lowered>>,
}

impl Lowering {
    fn get(&self, value: Value) -> Lowered {
        self.values[value.id].expect("values are defined before they are used")
    }

    fn pointer(&self, scope: &Scope, memory: Memory, index: Value) -> Lowered {
        let base = match memory {
            Memory::Buffer(position) => self.buffers[position],
            Memory::Shared => self.shared.expect("shared memory was reserved"),
        };
        let index = cast_value(scope, self.get(index), ElemType::Index.to_type(scope.ctx_mut()));
        scope.register_with_result(&memory::IndexOp::maybe_checked(scope.ctx_mut(), base, index, false))
    }

    /// Fills an inner block, and leaves it open.
    fn fill(&mut self, outer: &Scope, target: Ptr<BasicBlock>, block: &Statements) -> Scope {
        let scope = outer.child(OpInserter::new_at_block_end(target));
        self.statements(&scope, block);
        scope
    }

    fn statements(&mut self, scope: &Scope, block: &Statements) {
        for statement in block {
            match statement {
                Statement::Let { out, op, args } => {
                    self.values[out.id] = Some(self.apply(scope, *out, *op, args))
                }
                Statement::Declare { variable } => {
                    self.values[variable.id] =
                        Some(scope.create_local_mut(handle(scope, variable.dtype), None));
                }
                Statement::Set { variable, value } => {
                    scope.register(&memory::StoreOp::new(
                        scope.ctx_mut(),
                        self.get(*variable),
                        self.get(*value),
                    ));
                }
                Statement::Store { memory, index, value } => {
                    let pointer = self.pointer(scope, *memory, *index);
                    scope.register(&memory::StoreOp::new(scope.ctx_mut(), pointer, self.get(*value)));
                }
                Statement::If { condition, arms: [then, otherwise] } => {
                    let op = IfOp::new(scope.ctx_mut(), self.get(*condition));
                    self.fill(scope, op.then_block(scope.ctx()), then).terminate_yield();
                    self.fill(scope, op.else_block(scope.ctx()), otherwise).terminate_yield();
                    scope.register(&op);
                }
                Statement::While { test, condition, body } => {
                    let op = WhileOp::new(scope.ctx_mut());
                    let before = self.fill(scope, op.before_block(scope.ctx()), test);
                    before.register(&ConditionOp::new(scope.ctx_mut(), self.get(*condition)));
                    self.fill(scope, op.after_block(scope.ctx()), body).terminate_yield();
                    scope.register(&op);
                }
                Statement::Barrier => sync_cube::expand(scope),
            }
        }
    }

    fn apply(&self, scope: &Scope, out: Value, op: Opcode, args: &[Value]) -> Lowered {
        macro_rules! add {
            ($op:ty $(, $index:literal)*) => {
                scope.register_with_result(&<$op>::new(scope.ctx_mut() $(, self.get(args[$index]))*))
            };
        }
        let subject = args.first().unwrap_or(&out).dtype;
        let (float, flag) = (subject.is_some_and(DType::is_float), subject.is_none());
        match op {
            Opcode::Constant(bits) if float => {
                element(out.dtype).constant(ConstantValue::Float(f64::from_bits(bits))).value(scope)
            }
            Opcode::Constant(bits) => element(out.dtype).constant(ConstantValue::UInt(bits)).value(scope),
            Opcode::Word(index) => {
                let word = handle(scope, out.dtype);
                scope.register_with_result(&ReadScalarOp::new(scope.ctx_mut(), word, index))
            }
            Opcode::Unit => UNIT_POS::expand(scope).read_value(scope),
            Opcode::Cube => {
                cast_value(scope, CUBE_POS::expand(scope).read_value(scope), handle(scope, out.dtype))
            }
            Opcode::Load(memory) => {
                let pointer = self.pointer(scope, memory, args[0]);
                scope.register_with_result(&memory::LoadOp::new(scope.ctx_mut(), pointer))
            }
            Opcode::Get => add!(memory::LoadOp, 0),
            Opcode::Add if float => add!(FAddOp, 0, 1),
            Opcode::Add => add!(IAddOp, 0, 1),
            Opcode::Sub if float => add!(FSubOp, 0, 1),
            Opcode::Sub => add!(ISubOp, 0, 1),
            Opcode::Mul if float => add!(FMulOp, 0, 1),
            Opcode::Mul => add!(IMulOp, 0, 1),
            Opcode::Div if float => add!(FDivOp, 0, 1),
            Opcode::Div => add!(UDivOp, 0, 1),
            Opcode::Rem => add!(URemOp, 0, 1),
            Opcode::Fma => add!(FmaOp, 0, 1, 2),
            Opcode::Neg => add!(FNegOp, 0),
            Opcode::Abs => add!(FAbsOp, 0),
            Opcode::Sqrt => add!(SqrtOp, 0),
            Opcode::Round => add!(RoundOp, 0),
            Opcode::Floor => add!(FloorOp, 0),
            Opcode::Min => add!(UMinOp, 0, 1),
            Opcode::Lt if float => add!(FLessThanOp, 0, 1),
            Opcode::Lt => add!(ULessThanOp, 0, 1),
            Opcode::Le => add!(FLessThanOrEqualOp, 0, 1),
            Opcode::Eq if float => add!(FEqualOp, 0, 1),
            Opcode::Eq => add!(IEqualOp, 0, 1),
            // WGSL's `&&` and `||` become branches, and some compilers take minutes over thousands of those.
            Opcode::And if flag => add!(SelectOp, 0, 1, 0),
            Opcode::And => add!(BitwiseAndOp, 0, 1),
            Opcode::Or if flag => add!(SelectOp, 0, 0, 1),
            Opcode::Or => add!(BitwiseOrOp, 0, 1),
            Opcode::Xor => add!(BitwiseXorOp, 0, 1),
            Opcode::Not => add!(BoolNotOp, 0),
            Opcode::Shl => add!(ShiftLeftOp, 0, 1),
            Opcode::Shr => add!(ShiftRightOp, 0, 1),
            Opcode::Select => add!(SelectOp, 0, 1, 2),
            Opcode::Cast => cast_value(scope, self.get(args[0]), handle(scope, out.dtype)),
            Opcode::Bitcast => reinterpret_value(scope, self.get(args[0]), handle(scope, out.dtype)),
        }
    }
}
