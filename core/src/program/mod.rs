//! Formulas as data: traced once, differentiated and pruned, then handed to a backend.

mod evaluate;
mod hoist;
pub mod ir;
mod prune;
mod record;
mod trace;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

pub use evaluate::{Value, apply};
pub use hoist::{Hoisted, hoist, hoist_costly};
pub(crate) use trace::{Traced, derivative_of, expand};

use crate::{DType, Num, Real};

/// What a kernel computes for one element: a formula with its checks and wanted gradients, in one precision.
pub struct Program {
    name: String,
    dtype: DType,
    code: ir::Code,
    split_inputs: Vec<usize>,
    fingerprint: u128,
}

impl Program {
    /// Records what `formula` does to `inputs` numbers, keeping only what its results need.
    pub(crate) fn trace(
        name: &str,
        dtype: DType,
        inputs: usize,
        formula: impl FnOnce(&[Num<Traced>]) -> Vec<Num<Traced>>,
    ) -> Self {
        let code = record::code(dtype == DType::F64, inputs, |inputs| {
            let inputs: Vec<_> = inputs.iter().map(|&input| Num(Traced::constant(input))).collect();
            formula(&inputs).into_iter().map(|result| result.0.value()).collect()
        });
        Self::from_code(name, dtype, code)
    }

    /// A program of instructions that were not traced, for the CPU backend's tests.
    #[doc(hidden)]
    pub fn from_code(name: &str, dtype: DType, mut code: ir::Code) -> Self {
        prune::prune(&mut code);
        Self {
            name: name.to_owned(),
            dtype,
            fingerprint: fingerprint((dtype, &code)),
            split_inputs: Vec::new(),
            code,
        }
    }

    /// See [`split_inputs`](Self::split_inputs).
    pub(crate) fn splitting(self, split_inputs: Vec<usize>) -> Self {
        Self { fingerprint: fingerprint((self.fingerprint, &split_inputs)), split_inputs, ..self }
    }

    /// The op that this program serves, to label its kernels.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type to compute in: f32 or f64.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.code.inputs.len() - ir::DIGITS.len() * self.split_inputs.len()
    }

    /// The inputs whose [`DIGITS`](ir::DIGITS) the kernel must pass to [`evaluate`](Self::evaluate), after all the
    /// inputs. There are none unless the backend has answered [`Split::OnLoad`](crate::op::Split::OnLoad).
    #[doc(hidden)]
    pub fn split_inputs(&self) -> &[usize] {
        &self.split_inputs
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.code.body.results.len()
    }

    /// A hash of the instructions, to key a cache of compiled kernels.
    pub fn fingerprint(&self) -> u128 {
        self.fingerprint
    }

    /// Runs the program on any [`Real`] of its precision: numbers give numbers, and a type that records
    /// code gives a kernel.
    ///
    /// # Panics
    /// If the number of inputs is wrong.
    pub fn evaluate<R: Real>(&self, inputs: &[R]) -> Vec<R> {
        assert_eq!(
            inputs.len(),
            self.code.inputs.len(),
            "{} was given the wrong number of inputs",
            self.name
        );
        evaluate::code(&self.code, inputs)
    }

    #[doc(hidden)]
    pub fn code(&self) -> &ir::Code {
        &self.code
    }
}

fn fingerprint(contents: impl Hash) -> u128 {
    let half = |salt: u8| {
        let mut hasher = DefaultHasher::new();
        (salt, &contents).hash(&mut hasher);
        u128::from(hasher.finish())
    };
    half(0) << 64 | half(1)
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({}, {}, {} steps)", self.name, self.dtype, self.code.body.size())
    }
}

#[cfg(test)]
mod tests;
