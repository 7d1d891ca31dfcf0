//! Properties of the special functions that need no reference: identities, and f32 against f64.

mod identities;
mod sweep;
