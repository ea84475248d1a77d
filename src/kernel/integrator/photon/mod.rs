//! The photon pass: paths from the lights that are stored in photon maps or connected to the camera.

mod deposit;
mod emission;
mod emission_domain;
mod emission_guiding;
mod map;
mod tracer;

pub use deposit::COMPENSATION_SHELL_RATIO;
pub use emission::EmissionRecord;
pub(super) use emission::LightVertex;
pub use emission_domain::EmissionDomain;
pub use emission_guiding::EmissionDistribution;
pub use map::{Photon, PhotonMaps, PhotonSink};
