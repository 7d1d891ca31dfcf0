//! Ogive's CUDA backend.
