//! Properties that every elementwise op has over the range in which accuracy is promised, at seeded random points.
//!
//! `docs/accuracy.md` lists them, with the environment variables that make a run longer or narrower.

mod arithmetic;
mod gradients;
mod kernel;
mod law;
mod misses;
mod points;
mod precision;
mod search;
mod tails;
mod validity;
