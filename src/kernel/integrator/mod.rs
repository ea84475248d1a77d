//! Light transport: path tracing with next-event estimation (`camera`), photon tracing (`photon`), the multiple
//! importance sampling (MIS) weights that combine the two (`mis`), and the images of small lights (`glint`).

mod camera;
mod context;
pub mod cost;
mod glint;
pub mod guiding;
mod merged_surfaces;
mod mis;
mod observer;
mod params;
mod path_stack;
mod path_state;
mod photon;
mod shadow_ray;
mod strata;
mod surface_event;
mod technique;

pub use camera::{CameraSample, LightPathAov, MAX_EXHAUSTIVE_LIGHT_COUNT, MAX_REUSE_GROUP_SIZE, SampleResult};
pub use context::Integrator;
pub use observer::PathObserver;
pub use params::{IntegratorMode, IntegratorParams, IntegratorSwitches, PhotonPassParams};
pub use photon::{
    COMPENSATION_SHELL_RATIO, EmissionDistribution, EmissionDomain, EmissionRecord, Photon, PhotonMaps, PhotonSink,
};
pub use strata::SharedStrata;
pub use technique::PhotonTechnique;
