//! Turns a recorded kernel into CubeCL's own instructions.

use cubecl::frontend::{cast_value, reinterpret_value};
use cubecl::ir::dialect::asm::{InlineAsmOp, InputKind, InputSpec, MemoryClobbers, RegSpec};
use cubecl::ir::dialect::{
    atomic::*, bitwise::*, branch::*, cmp::*, general::*, math::*, memory, plane, vector::*,
};
use cubecl::ir::pliron::{
    basic_block::BasicBlock, context::Ptr, r#type::TypeHandle, r#type::Typed, value::Value as Lowered,
};
use cubecl::ir::types::{ArrayType, AtomicType, PointerType, VectorType};
use cubecl::ir::{AddressSpace, ConstantValue, ElemType, OpInserter, Scope, UIntKind};
use cubecl::prelude::{
    CUBE_POS, KernelBuilder, ReadValue, UNIT_POS, UNIT_POS_PLANE, sync_cube, sync_plane, sync_storage,
};
use ogive_core::DType;

use super::VECTOR_BYTES;
use super::ir::{Code, Memory, Opcode, Shared, Statement, Statements, Value};
use crate::memory::element_type;

const WORD: ElemType = ElemType::UInt(UIntKind::U32);

/// Adds the kernel's arguments and body to an empty builder.
pub(crate) fn lower(code: &Code, builder: &mut KernelBuilder) {
    let element = |scope: &Scope, memory, dtype| {
        let plain = handle(scope, Some(dtype));
        if code.atomic.contains(&memory) { AtomicType::get(scope.ctx(), plain).into() } else { plain }
    };
    let buffer = |(index, &dtype)| builder.buffer(element(&builder.scope, Memory::Buffer(index), dtype));
    let buffers = code.signature.buffers.iter().enumerate().map(buffer).collect();
    (0..code.signature.words).for_each(|_| _ = builder.scalar(WORD));
    let scope = &builder.scope;
    let share = |(index, &Shared { dtype, len })| {
        let array = ArrayType::get(scope.ctx(), element(scope, Memory::Shared(index), dtype), len);
        scope.create_shared(array, code.signature.features.ptx.then_some(VECTOR_BYTES))
    };
    let shared = code.shared.iter().enumerate().map(share).collect();
    Lowering { code, buffers, shared, values: vec![None; code.values] }.statements(scope, &code.body);
}

fn element(dtype: Option<DType>) -> ElemType {
    dtype.map_or(ElemType::Bool, |dtype| element_type(dtype).expect("the device supports this type"))
}

fn handle(scope: &Scope, dtype: Option<DType>) -> TypeHandle {
    element(dtype).to_type(scope.ctx_mut())
}

/// Adds PTX, in which `$0` and so on stand for any result and then the arguments.
fn assembly(
    scope: &Scope,
    text: &str,
    result: Option<TypeHandle>,
    args: Vec<Lowered>,
    memory: MemoryClobbers,
) -> InlineAsmOp {
    let outs = Vec::from_iter(result.map(|_| RegSpec::Inferred));
    let ins = vec![InputSpec::new(InputKind::In, RegSpec::Inferred); args.len()];
    let op = InlineAsmOp::new(scope.ctx_mut(), Vec::from_iter(result), outs, text.into(), memory, args, ins);
    scope.register(&op);
    op
}

struct Lowering<'a> {
    code: &'a Code,
    buffers: Vec<Lowered>,
    shared: Vec<Lowered>,
    values: Vec<Option<Lowered>>,
}

impl Lowering<'_> {
    fn get(&self, value: Value) -> Lowered {
        self.values[value.id].expect("values are defined before they are used")
    }

    fn pointer(&self, scope: &Scope, memory: Memory, index: Value) -> Lowered {
        let base = match memory {
            Memory::Buffer(position) => self.buffers[position],
            Memory::Shared(position) => self.shared[position],
        };
        let index = cast_value(scope, self.get(index), ElemType::Index.to_type(scope.ctx_mut()));
        scope.register_with_result(&memory::IndexOp::maybe_checked(scope.ctx_mut(), base, index, false))
    }

    /// The type of a vector of these values, and a pointer to one at `index`.
    fn vector(&self, scope: &Scope, memory: Memory, index: Value, values: &[Value]) -> (TypeHandle, Lowered) {
        let (first, element) = (self.pointer(scope, memory, index), handle(scope, values[0].dtype));
        let vector = VectorType::get(scope.ctx(), element, values.len()).into();
        let pointer = first.get_type(scope.ctx());
        let space =
            pointer.deref(scope.ctx()).downcast_ref::<PointerType>().expect("it is one").address_space;
        let pointer = PointerType::get(scope.ctx(), vector, space).into();
        (vector, scope.register_with_result(&ReinterpretCastOp::new(scope.ctx_mut(), pointer, first)))
    }

    fn store(&self, scope: &Scope, memory: Memory, index: Value, values: &[Value]) {
        let (pointer, value) = if let &[value] = values {
            (self.pointer(scope, memory, index), self.get(value))
        } else {
            let (vector, pointer) = self.vector(scope, memory, index, values);
            let values = values.iter().map(|&value| self.get(value)).collect();
            (pointer, scope.register_with_result(&CompositeConstructOp::new(scope.ctx_mut(), vector, values)))
        };
        if self.code.atomic.contains(&memory) {
            scope.register(&AtomicStoreOp::new(scope.ctx_mut(), pointer, value));
        } else {
            scope.register(&memory::StoreOp::new(scope.ctx_mut(), pointer, value));
        }
    }

    /// The result of an instruction in PTX. One that is not pure stays where it is.
    fn ptx(&self, scope: &Scope, text: &str, out: Value, args: &[Value], is_pure: bool) -> Lowered {
        let args = args.iter().map(|&arg| self.get(arg)).collect();
        let op = assembly(scope, text, Some(handle(scope, out.dtype)), args, MemoryClobbers::Nomem);
        if is_pure {
            op.set_pure(scope.ctx());
        }
        op.results(scope.ctx())[0]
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
                Statement::LoadVector { outs, memory, index } => {
                    let (_, pointer) = self.vector(scope, *memory, *index, outs);
                    let vector = scope.register_with_result(&memory::LoadOp::new(scope.ctx_mut(), pointer));
                    for (at, out) in outs.iter().enumerate() {
                        let part = CompositeExtractOp::new(scope.ctx_mut(), vector, at);
                        self.values[out.id] = Some(scope.register_with_result(&part));
                    }
                }
                Statement::Store { memory, index, values } => self.store(scope, *memory, *index, values),
                Statement::Add { memory, index, term } => {
                    let pointer = self.pointer(scope, *memory, *index);
                    if self.code.atomic.contains(memory) {
                        scope.register(&AtomicIAddOp::new(scope.ctx_mut(), pointer, self.get(*term)));
                    } else {
                        let text =
                            "{ .reg .u64 at; cvta.to.shared.u64 at, $0; red.shared.add.u32 [at], $1; }";
                        let [reads_spaces, writes_spaces] =
                            [(); 2].map(|()| vec![AddressSpace::Shared].into());
                        let touches = MemoryClobbers::Explicit { reads_spaces, writes_spaces };
                        assembly(scope, text, None, vec![pointer, self.get(*term)], touches);
                    }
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
                Statement::BufferBarrier => sync_storage::expand(scope),
                Statement::SubgroupBarrier => sync_plane::expand(scope),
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
        let (ptx, dtype) = (self.code.signature.features.ptx, || out.dtype.expect("it is a number"));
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
            Opcode::Lane => UNIT_POS_PLANE::expand(scope).read_value(scope),
            // CubeCL's own ask only the lanes that happen to be together, which after a branch need not be all.
            Opcode::Shuffle if ptx => {
                self.ptx(scope, "shfl.sync.bfly.b32 $0, $1, $2, 31, -1;", out, args, false)
            }
            Opcode::Ballot if ptx => {
                let text = "{ .reg .pred p; setp.ne.u32 p, $1, 0; vote.sync.ballot.b32 $0, p, -1; @!p not.b32 $0, $0; }";
                self.ptx(scope, text, out, args, false)
            }
            Opcode::Shuffle => add!(plane::ShuffleOp, 0, 1),
            Opcode::Ballot => {
                let vote = cast_value(scope, self.get(args[0]), handle(scope, None));
                let votes = scope.register_with_result(&plane::BallotOp::new(scope.ctx_mut(), vote));
                let lane = UNIT_POS_PLANE::expand(scope).read_value(scope);
                let lanes = WORD.constant(ConstantValue::UInt(32)).value(scope);
                let word = scope.register_with_result(&UDivOp::new(scope.ctx_mut(), lane, lanes));
                let word = cast_value(scope, word, ElemType::Index.to_type(scope.ctx_mut()));
                scope.register_with_result(&VectorExtractDynamicOp::new(scope.ctx_mut(), votes, word))
            }
            Opcode::Reciprocal => {
                self.ptx(scope, &format!("rcp.approx.ftz.{} $0, $1;", dtype()), out, args, true)
            }
            Opcode::CopySign => {
                self.ptx(scope, &format!("copysign.{} $0, $1, $2;", dtype()), out, args, true)
            }
            Opcode::Load(memory) if self.code.atomic.contains(&memory) => {
                let pointer = self.pointer(scope, memory, args[0]);
                scope.register_with_result(&AtomicLoadOp::new(scope.ctx_mut(), pointer))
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
            Opcode::Max => add!(UMaxOp, 0, 1),
            Opcode::CountOnes => add!(CountOnesOp, 0),
            Opcode::TrailingZeros => add!(TrailingZerosBitsOp, 0),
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
