//! Interleaves copies of a graph and gives their values registers, evicting the one that is needed last.

use super::assembler::{Assembler, Capabilities, Fused, Memory, Register, Source};
use super::graph::{Id, Node};

/// Emits one round of the loop, adds the constants that it needs, and returns its vectors of scratch.
pub(super) fn emit(code: &mut dyn Assembler, nodes: &[Node], constants: &mut Vec<u64>) -> usize {
    let capabilities = code.capabilities();
    let copies = capabilities.unroll();
    let mut constant = |bits: u64| {
        let index = constants.iter().position(|&known| known == bits).unwrap_or(constants.len());
        constants.resize(constants.len().max(index + 1), bits);
        Memory::Constant(index)
    };
    // Where every operand has to be loaded, the copies share the register of what is the same for all of them.
    let is_shared = |id: Id| {
        !capabilities.memory_operands
            && matches!(nodes[id], Node::Constant(_) | Node::Input { uniform: true, .. })
    };
    // The number of a value is also the time at which it is computed.
    let value = |id: Id, copy: usize| id * copies + if is_shared(id) { 0 } else { copy };
    let mut values = vec![Value::default(); nodes.len() * copies];
    let mut work = Vec::new();
    for (id, node) in nodes.iter().enumerate().rev() {
        for copy in (0..copies).rev() {
            if values[value(id, copy)].uses.is_empty()
                && !matches!(node, Node::Expect(_) | Node::Output { .. })
            {
                continue;
            }
            values[value(id, copy)].home = match *node {
                Node::Constant(bits) => Some(constant(bits)),
                Node::Input { operand, uniform: true } => Some(Memory::Uniform { operand }),
                Node::Input { operand, uniform: false } => Some(Memory::Varying { operand, vector: copy }),
                _ => {
                    node.args().iter().for_each(|&arg| values[value(arg, copy)].uses.push(value(id, copy)));
                    work.push((id, copy));
                    None
                }
            };
        }
    }

    let (ones, holders) = (constant(!0), vec![None; capabilities.registers]);
    let mut state = State {
        code,
        capabilities,
        values,
        holders,
        busy: Vec::new(),
        slots: 0,
        spare_slots: Vec::new(),
        freed_slots: Vec::new(),
    };
    for (id, copy) in work.into_iter().rev() {
        state.busy = nodes[id].args().iter().map(|&arg| value(arg, copy)).collect();
        state.instruction(nodes[id], value(id, copy), copy, ones);
        state.spare_slots.append(&mut state.freed_slots);
    }
    state.slots
}

#[derive(Clone, Default)]
struct Value {
    register: Option<Register>,
    /// Where it is in memory, if anywhere.
    home: Option<Memory>,
    /// The times at which it is still to be read, the soonest last.
    uses: Vec<usize>,
}

struct State<'a> {
    code: &'a mut dyn Assembler,
    capabilities: Capabilities,
    values: Vec<Value>,
    /// The value in each register.
    holders: Vec<Option<usize>>,
    /// The arguments of the instruction at hand, which must not be evicted.
    busy: Vec<usize>,
    slots: usize,
    spare_slots: Vec<usize>,
    /// Spare once the instruction at hand has read them.
    freed_slots: Vec<usize>,
}

impl State<'_> {
    fn instruction(&mut self, node: Node, result: usize, copy: usize, ones: Memory) {
        let args = self.busy.clone();
        match node {
            Node::Unary(operation, _) => {
                let from = self.register(args[0]);
                let to = self.destination(result);
                self.code.unary(operation, to, from);
            }
            Node::Binary(operation, _) => {
                let swap = operation.commutes() && !self.is_held(args[0]);
                let (a, b) = (self.register(args[usize::from(swap)]), self.operand(args[usize::from(!swap)]));
                let to = self.destination(result);
                self.code.binary(operation, to, a, b);
            }
            Node::MulAdd { signs, .. } => {
                // Best to overwrite what is not needed again, then what has to be loaded anyway.
                let waste = |&index: &usize| (!self.is_spent(args[index]), self.is_held(args[index]));
                let first = if self.capabilities.accumulates_only { 2 } else { 0 };
                let overwritten = (first..3).min_by_key(waste).expect("the term is among them");
                let (factor, other) =
                    if overwritten == 2 { (args[0], args[1]) } else { (args[1 - overwritten], args[2]) };
                let (second, last, form) = match (overwritten, self.is_held(factor)) {
                    (2, true) => (factor, other, Fused::Accumulate),
                    (2, false) => (other, factor, Fused::Accumulate),
                    (_, true) => (factor, other, Fused::TermLast),
                    (_, false) => (other, factor, Fused::FactorLast),
                };
                let (second, last) = (self.register(second), self.operand(last));
                let to = self.overwrite(args[overwritten], result);
                self.code.mul_add(form, signs, to, second, last);
            }
            Node::Select(_) if self.capabilities.select_overwrites_mask => {
                let (otherwise, then) = (self.register(args[2]), self.operand(args[1]));
                let to = self.overwrite(args[0], result);
                self.code.select(to, to, then, otherwise);
            }
            Node::Select(_) => {
                let (mask, otherwise, then) =
                    (self.register(args[0]), self.register(args[2]), self.operand(args[1]));
                let to = self.destination(result);
                self.code.select(to, mask, then, otherwise);
            }
            Node::Expect(_) => {
                let mask = self.register(args[0]);
                self.code.expect(mask, ones);
                self.retire();
            }
            Node::Output { operand, .. } => {
                let (from, to) = (self.register(args[0]), Memory::Varying { operand, vector: copy });
                self.code.store(to, from);
                self.values[args[0]].home.get_or_insert(to);
                self.retire();
            }
            Node::Input { .. } | Node::Constant(_) => unreachable!("these start in memory"),
        }
    }

    fn is_held(&self, value: usize) -> bool {
        self.values[value].register.is_some()
    }

    /// Whether the value is in a register that nothing needs after this instruction.
    fn is_spent(&self, value: usize) -> bool {
        self.is_held(value)
            && self.values[value].uses.len() == self.busy.iter().filter(|&&arg| arg == value).count()
    }

    fn source(&self, value: usize) -> Source {
        let Value { register, home, .. } = self.values[value];
        register.map(Source::Register).or(home.map(Source::Memory)).expect("a live value is somewhere")
    }

    /// A value as the last operand of an instruction.
    fn operand(&mut self, value: usize) -> Source {
        if self.capabilities.memory_operands {
            self.source(value)
        } else {
            Source::Register(self.register(value))
        }
    }

    fn register(&mut self, value: usize) -> Register {
        self.values[value].register.unwrap_or_else(|| self.copy(value, value))
    }

    /// A new register that holds `from`, given to `owner`.
    fn copy(&mut self, from: usize, owner: usize) -> Register {
        let (from, to) = (self.source(from), self.vacate());
        self.code.load(to, from);
        self.assign(to, owner)
    }

    fn assign(&mut self, register: Register, value: usize) -> Register {
        (self.holders[register as usize], self.values[value].register) = (Some(value), Some(register));
        register
    }

    /// A register for a result, which may be that of a spent argument.
    fn destination(&mut self, result: usize) -> Register {
        // Vacating may spill, but writes no register, so the arguments stay where the instruction reads them.
        self.retire();
        let register = self.vacate();
        self.assign(register, result)
    }

    /// A register for a result that starts out holding the argument `value`.
    fn overwrite(&mut self, value: usize, result: usize) -> Register {
        let register = self.values[value]
            .register
            .filter(|_| self.is_spent(value))
            .unwrap_or_else(|| self.copy(value, result));
        self.retire();
        self.assign(register, result)
    }

    /// Counts the arguments as read, and frees what held those that are not needed again.
    fn retire(&mut self) {
        for &arg in &self.busy {
            let value = &mut self.values[arg];
            value.uses.pop();
            if value.uses.is_empty() {
                value.register.take().inspect(|&register| self.holders[register as usize] = None);
                if let Some(Memory::Scratch(slot)) = value.home.take() {
                    self.freed_slots.push(slot);
                }
            }
        }
    }

    fn vacate(&mut self) -> Register {
        let urgency = |&register: &usize| match self.holders[register] {
            None => usize::MAX,
            Some(value) if self.busy.contains(&value) => 0,
            Some(value) => self.values[value].uses.last().copied().unwrap_or(0),
        };
        let register = (0..self.holders.len()).max_by_key(urgency).expect("there are registers");
        if let Some(evicted) = self.holders[register].take() {
            self.values[evicted].register = None;
            if self.values[evicted].home.is_none() {
                let slot = self.spare_slots.pop().unwrap_or(self.slots);
                self.slots = self.slots.max(slot + 1);
                self.values[evicted].home = Some(Memory::Scratch(slot));
                self.code.store(Memory::Scratch(slot), register as Register);
            }
        }
        register as Register
    }
}
