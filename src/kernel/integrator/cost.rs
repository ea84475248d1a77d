//! The cost model, in nominal nanoseconds. Budgets are derived from it instead of a clock, so renders are deterministic.

/// A closest-hit ray and the shading of its vertex.
pub const SEGMENT: u32 = 130;
pub const SHADOW_RAY: u32 = 80;
/// A shadow ray of path reuse. The rays of a group are coherent, which makes them cheaper.
pub const RECONNECTION: u32 = 70;
/// A photon map query, without the photons that it visits.
pub const LOOKUP: u32 = 200;
pub const PHOTON_VISIT: u32 = 24;
/// Storing a photon, including its part of the kd-tree build.
pub const PHOTON_STORE: u32 = 150;
pub const PHOTON_EMISSION: u32 = 50;
/// Projecting a point onto the film.
pub const CAMERA_CONNECTION: u32 = 20;
