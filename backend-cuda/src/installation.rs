//! What CubeCL's CUDA runtime needs of the machine, but only finds missing by a panic at the first launch.

/// The driver's name, if the toolkit is installed too. The driver must already have listed a device.
#[cfg(feature = "cuda")]
pub(crate) fn driver() -> Result<String, &'static str> {
    // SAFETY: this only tries to load NVIDIA's library.
    if !unsafe { cudarc::nvrtc::sys::is_culib_present() } {
        return Err("the CUDA toolkit's NVRTC library was not found: add its folder to the library path");
    }
    if cubecl::cuda::install::cuda_path().is_none() {
        return Err("the CUDA toolkit's headers were not found: set CUDA_PATH");
    }
    let mut version = 0;
    // SAFETY: the driver is loaded, and writes one integer.
    let status = unsafe { cudarc::driver::sys::cuDriverGetVersion(&raw mut version) };
    status.result().map_err(|_| "NVIDIA's driver does not give its version")?;
    Ok(format!("driver for CUDA {}.{}", version / 1000, version % 1000 / 10))
}

#[cfg(not(feature = "cuda"))]
pub(crate) fn driver() -> Result<String, &'static str> {
    Err(crate::FEATURE_OFF)
}
