//! The one table of error budgets.

/// The error that a result may have, in units of its type's epsilon times its scale.
///
/// The scale is the size of the true result, plus the effect on it of one rounding of each input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// For a value.
    pub value: f64,
    /// For a gradient.
    pub gradient: f64,
    /// For a second derivative.
    pub hessian: f64,
    /// For a value in a strict region, where the scale is its size alone.
    pub strict: f64,
    /// For a result in f16 or bf16, in that type's epsilon. Its computation in f32 has the other budgets.
    pub narrow: f64,
    /// Whether subnormal inputs may be read as zero, which leaves them out of the tables.
    pub flushes: bool,
}

impl Budget {
    /// For a backend with IEEE 754 arithmetic.
    pub const CPU: Self =
        Self { value: 8.0, gradient: 32.0, hessian: 128.0, strict: 4.0, narrow: 1.0, flushes: false };
    /// For a GPU, whose division and square root need not be correctly rounded.
    pub const GPU: Self =
        Self { value: 16.0, gradient: 64.0, hessian: 256.0, strict: 8.0, narrow: 2.0, flushes: true };
}
