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
    pub features: Features,
}

/// What kernels use beyond WebGPU's core. By default, nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    /// How many neighbouring units shuffle and vote together: a power of 2 up to 32.
    pub subgroup: usize,
    /// Whether kernels may hold CUDA's own instructions, and read an array as vectors.
    pub ptx: bool,
}

impl Default for Features {
    fn default() -> Self {
        Self { subgroup: 1, ptx: false }
    }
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
pub(crate) struct Value {
    pub(super) id: usize,
    /// `None` for a truth value.
    pub(super) dtype: Option<DType>,
    /// Whether it is computed ahead of the loop that [`hoisting`](super::hoisting) wraps.
    pub(super) fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Buffer(usize),
    Shared(usize),
}

/// An array that a cube shares.
#[derive(Debug)]
pub(super) struct Shared {
    pub dtype: DType,
    pub len: usize,
}

/// Integers are unsigned, and wrap around.
#[derive(Clone, Copy, Debug)]
pub(super) enum Opcode {
    /// An integer, or the bits of an f64 that is a normal number in the value's type.
    Constant(u64),
    Word(usize),
    Unit,
    Cube,
    /// The unit's place in the device's own subgroup.
    Lane,
    /// A word of another unit in the subgroup, which is named by its lane or, in PTX, by the XOR of their lanes.
    Shuffle,
    /// The votes of the 32 lanes around this one or, in PTX, which of them agree with it.
    Ballot,
    Load(Memory),
    /// Reads a variable.
    Get,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Fma,
    /// To about 20 bits, of a moderate number. Only in PTX.
    Reciprocal,
    /// The second argument with the sign of the first. Only in PTX.
    CopySign,
    Neg,
    Abs,
    Sqrt,
    Round,
    Floor,
    Min,
    Max,
    CountOnes,
    TrailingZeros,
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
    LoadVector { outs: Vec<Value>, memory: Memory, index: Value },
    Store { memory: Memory, index: Value, values: Vec<Value> },
    Add { memory: Memory, index: Value, term: Value },
    If { condition: Value, arms: [Statements; 2] },
    While { test: Statements, condition: Value, body: Statements },
    Barrier,
    BufferBarrier,
    SubgroupBarrier,
}

/// A whole kernel.
#[derive(Debug)]
pub(crate) struct Code {
    pub(super) signature: Signature,
    pub(super) shared: Vec<Shared>,
    /// The arrays whose elements are atomic.
    pub(super) atomic: Vec<Memory>,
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
            Statement::LoadVector { index, .. } => used[index.id] = true,
            Statement::Store { index, values, .. } => {
                values.iter().chain([&*index]).for_each(|value| used[value.id] = true);
            }
            Statement::Add { index, term, .. } => (used[index.id], used[term.id]) = (true, true),
            Statement::If { condition, arms: [first, second] }
            | Statement::While { test: first, condition, body: second } => {
                used[condition.id] = true;
                prune(second, used);
                prune(first, used);
            }
            Statement::Declare { .. }
            | Statement::Barrier
            | Statement::BufferBarrier
            | Statement::SubgroupBarrier => {}
        }
        true
    });
    block.reverse();
}
