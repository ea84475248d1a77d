//! Scene compilation: converts a scene description into the buffers that the kernel reads.

pub mod camera;
mod compiled_scene;
mod error;
mod fog;
mod frame_compiler;
pub mod geometry;
pub(crate) mod lights;
mod materials;
mod media;
mod medium_nesting;
mod motion;
mod open_surfaces;
mod registry;
mod render_origin;
pub mod surface_ids;
pub mod system_memory;
mod textures;

pub use compiled_scene::CompiledScene;
pub use error::CompileError;
pub use frame_compiler::FrameCompiler;
