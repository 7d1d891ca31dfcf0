//! What CubeCL's CUDA runtime needs of the machine, but only finds missing by a failure at the first launch.

use std::path::PathBuf;
use std::sync::LazyLock;

/// A release of CUDA: its major and its minor number.
type Version = (i32, i32);

struct Installation {
    /// The newest release that the driver serves.
    driver: Version,
    nvrtc: Version,
    /// Where CubeCL looks for the toolkit. It does not check that it is there.
    toolkit: Option<PathBuf>,
}

/// The driver's name, if a toolkit that suits it is installed too. The driver must already have listed a device.
pub(crate) fn driver() -> Result<&'static str, &'static str> {
    static DRIVER: LazyLock<Result<String, String>> = LazyLock::new(|| Installation::find()?.judge());
    DRIVER.as_deref().map_err(String::as_str)
}

impl Installation {
    #[cfg(feature = "cuda")]
    fn find() -> Result<Self, &'static str> {
        // SAFETY: this only tries to load NVIDIA's library.
        if !unsafe { cudarc::nvrtc::sys::is_culib_present() } {
            return Err("the CUDA toolkit's NVRTC library was not found: add its folder to the library path");
        }
        let (mut driver, mut nvrtc) = (0, (0, 0));
        // SAFETY: the driver is loaded, and writes one integer.
        let status = unsafe { cudarc::driver::sys::cuDriverGetVersion(&raw mut driver) };
        status.result().map_err(|_| "NVIDIA's driver does not give its version")?;
        // SAFETY: the library was just found, and writes two integers.
        let status = unsafe { cudarc::nvrtc::sys::nvrtcVersion(&raw mut nvrtc.0, &raw mut nvrtc.1) };
        status.result().map_err(|_| "the CUDA toolkit's NVRTC library does not give its version")?;
        Ok(Self {
            driver: (driver / 1000, driver % 1000 / 10),
            nvrtc,
            toolkit: cubecl::cuda::install::cuda_path(),
        })
    }

    #[cfg(not(feature = "cuda"))]
    fn find() -> Result<Self, &'static str> {
        Err(crate::FEATURE_OFF)
    }

    fn judge(&self) -> Result<String, String> {
        let toolkit =
            self.toolkit.as_ref().ok_or("the CUDA toolkit's headers were not found: set CUDA_PATH")?;
        let header = toolkit.join("include").join("cuda_fp16.h");
        if !header.is_file() {
            return Err(format!(
                "there is no {}: set CUDA_PATH to the CUDA toolkit's folder",
                header.display()
            ));
        }
        let [driver, nvrtc] = [self.driver, self.nvrtc].map(|(major, minor)| format!("{major}.{minor}"));
        // CubeCL hands the driver PTX, which it refuses from a newer toolkit. That of 12.6 is the same as 12.5's.
        if self.nvrtc > self.driver && (self.nvrtc, self.driver) != ((12, 6), (12, 5)) {
            return Err(format!(
                "NVIDIA's driver, which is for CUDA {driver}, cannot load the kernels of NVRTC {nvrtc}: \
                 update the driver, or put an older toolkit on the library path"
            ));
        }
        Ok(format!("driver for CUDA {driver}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_toolkit_that_the_driver_serves_passes() {
        let folder = tempfile::tempdir().unwrap();
        let judge =
            |driver, nvrtc| Installation { driver, nvrtc, toolkit: Some(folder.path().into()) }.judge();
        assert!(judge((12, 8), (12, 8)).unwrap_err().contains("cuda_fp16.h: set CUDA_PATH"));

        std::fs::create_dir(folder.path().join("include")).unwrap();
        std::fs::write(folder.path().join("include/cuda_fp16.h"), "").unwrap();
        for nvrtc in [(12, 9), (13, 0)] {
            assert_eq!(judge((13, 0), nvrtc).unwrap(), "driver for CUDA 13.0");
        }
        for nvrtc in [(12, 9), (13, 0)] {
            assert!(judge((12, 8), nvrtc).unwrap_err().contains("for CUDA 12.8, cannot load the kernels"));
        }
    }
}
