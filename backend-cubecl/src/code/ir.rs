//! The instructions of a recorded kernel.

use ogive_core::DType;

/// What a kernel is given, and where it runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    /// The element type of each buffer.
    pub buffers: Vec<DType>,
    /// The number of u32 arguments. The first is always 0, which no compiler can know.
    pub words: usize,
    pub arithmetic: Arithmetic,
}

/// How float operations are recorded, so that a device gets them right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arithmetic {
    /// What is hidden from the compiler.
    pub guards: Guards,
    /// Whether a divisor is made smaller where its reciprocal would be subnormal.
    pub scales_division: bool,
}

/// Which operands are hidden from a compiler, so that it cannot rewrite their operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Guards {
    /// For a compiler that keeps NaN and the order of operations, and rounds `fma` once.
    None,
    /// Those that shader compilers are known to merge with an operation.
    Usual,
    /// All of them, constants too.
    #[default]
    Every,
}

/// Assigned once, unless it is a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub id: usize,
    /// `None` for a truth value.
    pub dtype: Option<DType>,
    /// Whether it is computed ahead of the loop that [`hoisting`](super::hoisting) wraps.
    pub fixed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Memory {
    Buffer(usize),
    Shared,
}

/// Integers are unsigned, and wrap around.
#[derive(Clone, Copy, Debug)]
pub(super) enum Opcode {
    /// An integer, or the bits of an f64 that is a normal number in the value's type.
    Constant(u64),
    Word(usize),
    Unit,
    Cube,
    Load(Memory),
    /// Reads a variable.
    Get,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Fma,
    Neg,
    Abs,
    Sqrt,
    Round,
    Floor,
    Min,
    Lt,
    Le,
    Eq,
    And,
    Or,
    Xor,
    Not,
    Shl,
    Shr,
    Select,
    Cast,
    Bitcast,
}

pub(super) type Statements = Vec<Statement>;

#[derive(Debug)]
pub(super) enum Statement {
    Let { out: Value, op: Opcode, args: Vec<Value> },
    Declare { variable: Value },
    Set { variable: Value, value: Value },
    Store { memory: Memory, index: Value, value: Value },
    If { condition: Value, arms: [Statements; 2] },
    While { test: Statements, condition: Value, body: Statements },
    Barrier,
}

/// A whole kernel.
#[derive(Debug)]
pub(crate) struct Code {
    pub(super) signature: Signature,
    /// The type and length of the array that a cube shares.
    pub(super) shared: Option<(DType, usize)>,
    pub(super) body: Statements,
    /// Every value's id is below this.
    pub(super) values: usize,
}

/// Drops the values that nothing uses, such as most guards.
pub(super) fn prune(block: &mut Statements, used: &mut [bool]) {
    block.reverse();
    block.retain_mut(|statement| {
        match statement {
            Statement::Let { out, .. } if !used[out.id] => return false,
            Statement::Let { args, .. } => args.iter().for_each(|arg| used[arg.id] = true),
            Statement::Set { value, .. } => used[value.id] = true,
            Statement::Store { index, value, .. } => (used[index.id], used[value.id]) = (true, true),
            Statement::If { condition, arms: [first, second] }
            | Statement::While { test: first, condition, body: second } => {
                used[condition.id] = true;
                prune(second, used);
                prune(first, used);
            }
            Statement::Declare { .. } | Statement::Barrier => {}
        }
        true
    });
    block.reverse();
}
