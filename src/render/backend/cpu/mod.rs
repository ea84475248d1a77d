//! The CPU back end.

mod backend;
mod camera_pass;
mod intersector;
mod kd_tree;
mod photon_chunk;
mod photon_maps;
mod photon_pass;
mod tile;
mod volume_map;

pub(in crate::render) use backend::{CpuBackend, render_batch};
pub use intersector::CpuIntersector;
pub(in crate::render) use photon_maps::CpuPhotonMaps;
