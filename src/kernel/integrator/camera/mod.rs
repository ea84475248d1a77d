//! The camera pass: paths from the camera that sample lights and gather photons.

mod direct_lighting;
mod emission;
mod gather;
mod medium;
mod path_class;
mod path_reuse;
mod result;
mod sample;
mod state;
mod tracer;
mod volume_direct_lighting;

pub use direct_lighting::MAX_EXHAUSTIVE_LIGHT_COUNT;
pub use path_class::LightPathAov;
pub use path_reuse::MAX_REUSE_GROUP_SIZE;
pub use result::SampleResult;
pub use sample::CameraSample;
