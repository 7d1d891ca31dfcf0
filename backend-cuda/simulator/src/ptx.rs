//! Reads the text of a kernel. Like the rest of the simulator, it panics on what it cannot serve.

use std::collections::{HashMap, HashSet};

use crate::block::SPECIAL;
use crate::warp::{Exit, Register, Run, Step, Wait};
use crate::{arithmetic, memory, warp};

#[derive(Default)]
pub struct Kernel {
    /// The offset and size of each parameter.
    pub parameters: Vec<(usize, usize)>,
    pub runs: Vec<Run>,
    /// Immediates and addresses have registers too, under their own text.
    pub registers: HashMap<String, Register>,
    pub constants: Vec<(Register, u64)>,
    /// The bytes that each thread has to itself.
    pub local_bytes: usize,
    /// The names of registers and variables, less any numbers at their ends.
    declared: HashSet<String>,
}

/// One instruction, such as `ld.global.v2.f32 {%f1, %f2}, [%rd1+8]`.
pub struct Instruction<'a> {
    pub name: &'a str,
    /// What follows the name, which ends with the types.
    pub modifiers: Vec<&'a str>,
    /// With the parts of a vector one by one, and the base of an address.
    pub operands: Vec<Register>,
    /// What an address adds to its base.
    pub offset: u64,
    pub text: &'a str,
}

impl Instruction<'_> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn last_type(&self) -> &str {
        self.modifiers.last().unwrap_or(&"")
    }

    pub fn unknown(&self) -> ! {
        panic!("the simulator does not know `{}`", self.text)
    }
}

/// The bytes of a type such as `u32`.
pub fn size_of(dtype: &str) -> usize {
    dtype.trim_start_matches(char::is_alphabetic).parse::<usize>().expect("it is a type") / 8
}

fn immediate(text: &str) -> Option<u64> {
    match text.split_at_checked(2) {
        Some(("0f" | "0F" | "0d" | "0D" | "0x", digits)) => {
            u64::from_str_radix(digits.trim_end_matches('U'), 16).ok()
        }
        _ => text.trim_end_matches('U').parse::<i128>().ok().map(|number| number as u64),
    }
}

fn stem(name: &str) -> &str {
    name.trim_end_matches(char::is_numeric)
}

/// Strips the braces that limit the scope of names. No inner name hides one that is in use.
fn unscoped(text: &str) -> &str {
    text.trim_start_matches(|letter: char| "{}".contains(letter) || letter.is_whitespace())
}

impl Kernel {
    pub fn parse(text: &str) -> Self {
        let is_code = |line: &&str| !line.trim_start().starts_with(".loc\t");
        let lines = text.lines().filter(is_code).map(|line| line.split("//").next().unwrap_or_default());
        let text = lines.collect::<Vec<_>>().join("\n");
        let (head, entry) = text.split_once(".entry").expect("a module has a kernel");
        let (signature, body) = entry.split_once('{').expect("a kernel has a body");
        let mut kernel = Self::default();
        for shared in head.lines().filter(|line| line.starts_with(".extern .shared")) {
            kernel.declare(shared, 0);
        }
        let mut end = 0_usize;
        for parameter in signature.lines().filter(|line| line.trim_start().starts_with(".param")) {
            let start = end.next_multiple_of(16);
            end = start + kernel.declare(parameter, start);
            kernel.parameters.push((start, end - start));
        }
        kernel.read(body.split_once("\n}\n\t.file").map_or(body, |(body, _)| body));
        kernel
    }

    /// Gives a variable its address, and returns its size.
    fn declare(&mut self, declaration: &str, address: usize) -> usize {
        let words: Vec<_> = declaration.trim_end_matches([',', ';', ']']).split_whitespace().collect();
        let [.., dtype, name] = words[..] else { panic!("`{declaration}` declares nothing") };
        let (name, count) = name.split_once('[').unwrap_or((name, "1"));
        self.declared.insert(stem(name).into());
        let register = self.register(name);
        self.constants.push((register, address as u64));
        size_of(&dtype[1..]) * count.parse().unwrap_or(0)
    }

    fn register(&mut self, name: &str) -> Register {
        let next = self.registers.len();
        *self.registers.entry(name.into()).or_insert_with(|| {
            let is_special = name.split_once('.').is_some_and(|(name, _)| SPECIAL.contains(&name));
            let is_known = is_special || self.declared.contains(stem(name)) || immediate(name).is_some();
            assert!(is_known, "the simulator does not know `{name}`");
            self.constants.extend(immediate(name).map(|bits| (next, bits)));
            next
        })
    }

    fn read(&mut self, body: &str) {
        let (mut labels, mut jumps) = (HashMap::new(), Vec::new());
        self.runs.push(Run::default());
        for statement in body.split(';') {
            let mut text = unscoped(statement);
            while let Some((label, rest)) = text.split_once(":\n") {
                labels.insert(label, self.runs.len());
                self.runs.push(Run::default());
                text = unscoped(rest);
            }
            if text.starts_with(".reg") {
                let names = text.split([' ', '\t', ',', '<']);
                self.declared.extend(names.map(|name| stem(name).into()));
            }
            if text.starts_with(".local") {
                let start = self.local_bytes.next_multiple_of(16);
                self.local_bytes = start + self.declare(text, start);
            }
            if text.is_empty() || text.starts_with('.') {
                continue;
            }
            let mut guard = None;
            if let Some((flag, rest)) = text.strip_prefix('@').and_then(|text| text.split_once(' ')) {
                guard = Some((self.register(flag.trim_start_matches('!')), !flag.starts_with('!')));
                text = rest;
            }
            let (opcode, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            if opcode.starts_with("bra") || opcode == "ret" {
                let last = self.runs.len() - 1;
                self.runs[last].exit = Some(Exit { guard, target: None });
                jumps.extend((opcode != "ret").then_some((last, operands.trim())));
                self.runs.push(Run::default());
            } else {
                let instruction = self.instruction(opcode, operands, text);
                self.push(&instruction, guard);
            }
        }
        for (run, label) in jumps {
            self.runs[run].exit.as_mut().expect("it jumps").target = Some(labels[label]);
        }
    }

    fn instruction<'a>(&mut self, opcode: &'a str, operands: &str, text: &'a str) -> Instruction<'a> {
        let (mut words, mut offset) = (opcode.split('.'), 0);
        let operand = |operand: &str| {
            let operand =
                operand.trim_matches(|letter: char| "{}[]".contains(letter) || letter.is_whitespace());
            let (base, added) = operand.split_once('+').unwrap_or((operand, "0"));
            offset |= immediate(added).expect("an offset is a number");
            self.register(base)
        };
        let operands = operands.split([',', '|']).map(operand).collect();
        Instruction {
            name: words.next().unwrap_or_default(),
            modifiers: words.collect(),
            operands,
            offset,
            text,
        }
    }

    fn push(&mut self, instruction: &Instruction, guard: Option<(Register, bool)>) {
        let step: Step = match instruction.name {
            "bar" | "shfl" | "vote" if guard.is_none() => {
                let is_block = instruction.name == "bar" && !instruction.has("warp");
                let members = *instruction.operands.last().expect("it has an operand");
                let wait = Some(if is_block { Wait::Block } else { Wait::Lanes(members) });
                self.runs.push(Run { wait, ..Run::default() });
                warp::exchange(instruction)
            }
            "activemask" => warp::exchange(instruction),
            "ld" | "st" | "atom" | "red" | "cvta" => memory::step(instruction),
            _ => arithmetic::step(instruction),
        };
        let step: Step = match guard {
            Some(guard) => Box::new(move |warp, memory, mask| {
                let mask = mask & warp.holding(guard);
                step(warp, memory, mask);
            }),
            None => step,
        };
        self.runs.last_mut().expect("there is one").steps.push(step);
    }
}
