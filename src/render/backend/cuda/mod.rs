//! The CUDA back end: host code that launches `kernel::device` through an `Executor`.

mod backend;
mod camera_pass;
mod driver;
#[cfg(test)]
mod emulator;
mod executor;
mod pass_context;
mod photon_index;
mod photon_pass;
#[cfg(test)]
mod tests;
mod upload;

pub(in crate::render) use backend::CudaBackend;
pub(in crate::render) use driver::CudaDevice;
