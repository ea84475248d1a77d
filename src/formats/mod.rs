//! Reads and writes [`Scene`](crate::scene::Scene) files, meshes and volume grids.

mod asset;
mod asset_location;
mod color;
mod defaults;
mod error;
mod file_search;
mod frame_pattern;
mod framing;
mod gltf;
mod imported_model;
mod load;
mod loaded;
mod mesh_data;
mod mesh_file;
mod mesh_sequence;
mod missing_textures;
mod mitsuba;
mod model;
#[cfg(test)]
mod mutation;
mod obj;
mod ply;
mod polygon;
mod protected_files;
mod referenced_files;
pub mod ron;
mod serialized;
mod stl;
mod text;
mod vol;

pub use asset::AssetError;
pub use error::Error;
pub use frame_pattern::format_frame_path;
pub use load::{LoadOptions, load, parse_ron};
pub use loaded::Loaded;
pub use mesh_file::{MeshSource, companion_files, load_mesh};
pub(crate) use mesh_file::{has_animation, is_faceted_format};
pub use mesh_sequence::select_sequence_frame;
pub use protected_files::ProtectedFiles;
pub use referenced_files::expand_file_references;
pub use vol::load_grid;
