//! The choice of processor.

use std::str::FromStr;
use std::sync::Arc;

use super::backend::Backend;
use super::backend::cpu::CpuBackend;
#[cfg(feature = "cuda")]
use super::backend::cuda::{CudaBackend, CudaDevice};
use super::error::DeviceError;
use crate::compile::CompiledScene;

/// What a render runs on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The CPU, until the CUDA back end has been validated on a real GPU.
    #[default]
    Auto,
    /// The threads of rayon's current pool.
    Cpu,
    /// The first NVIDIA GPU that the driver lists. Experimental: see `docs/gpu.md`.
    Cuda,
}

impl Device {
    /// Opens the device, to test before a scene is loaded whether it is usable. Renders do this themselves.
    pub fn check(self) -> Result<(), DeviceError> {
        match self {
            Self::Auto | Self::Cpu => Ok(()),
            #[cfg(feature = "cuda")]
            Self::Cuda => CudaDevice::get_or_open().map(drop),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda => Err(build_missing_feature_error()),
        }
    }

    /// Returns this device's back end for a scene. Only [`Self::Cuda`] loads a driver.
    pub(super) fn create_backend(self, compiled_scene: Arc<CompiledScene>) -> Result<Box<dyn Backend>, DeviceError> {
        match self {
            Self::Auto | Self::Cpu => Ok(Box::new(CpuBackend::new(compiled_scene))),
            #[cfg(feature = "cuda")]
            Self::Cuda => Ok(Box::new(CudaBackend::new(CudaDevice::get_or_open()?, compiled_scene))),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda => Err(build_missing_feature_error()),
        }
    }
}

#[cfg(not(feature = "cuda"))]
fn build_missing_feature_error() -> DeviceError {
    DeviceError::Unavailable("this build lacks the `cuda` feature".to_owned())
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            _ => Err("expected auto, cpu or cuda"),
        }
    }
}
