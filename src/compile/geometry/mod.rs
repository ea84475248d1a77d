//! Compiles the scene's objects into geometry buffers and BVHs.
//!
//! [`flatten_scene`] lists every surface with its world transform. After the caller has assigned materials and lights,
//! [`GeometryBuffers::build`] lays them out for the kernel.

mod buffers;
mod bvh;
mod displace;
mod expand;
mod file_mesh;
#[cfg(test)]
mod file_mesh_tests;
mod flatten;
mod generate;
mod memory;
mod mesh;
mod normals;
mod shape_builder;
mod shape_cache;
mod shape_geometry;
mod shape_instance;
mod waves;

pub use buffers::GeometryBuffers;
pub use flatten::flatten_scene;
pub(super) use flatten::flatten_scene_with_cache;
pub(super) use shape_cache::ShapeCache;
pub use shape_instance::{
    InfinitePlane, LoadDiagnostics, MaterialSource, MeshInfo, ShapeInstance, SurfaceEmission, SurfaceLabel,
    compute_finite_bounds,
};
