//! Ogive's benchmarks.
