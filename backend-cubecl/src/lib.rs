//! The CubeCL kernels that Ogive's GPU backends share.
