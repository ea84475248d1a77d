//! Limits on scene input. Input that exceeds them is rejected before memory is allocated for it.

/// Magnitude of any position, angle or scale factor. Its square must be finite in `f32`.
pub const MAX_COORDINATE: f64 = 1e15;
/// A pixel of an environment map, multiplied by `strength`. Sums of many must be finite in `f32`.
pub const MAX_RADIANCE: f32 = 1e30;
/// Optical depth along an edge of a heterogeneous medium at its maximum density. Tracking time is proportional to it.
pub const MAX_OPTICAL_DEPTH: f32 = 1e6;
/// The width or height of the film, in pixels.
pub const MAX_FILM_DIMENSION: u32 = 65_536;
/// The pixels of the film.
pub const MAX_FILM_PIXELS: u64 = 1 << 28;
/// The pixels of an image in the viewer, which keeps every layer. 3840x2160 fits.
#[cfg(feature = "viewer")]
pub const MAX_VIEWER_PIXELS: u64 = 1 << 23;
/// The thread count that the viewer's page may request.
#[cfg(feature = "viewer")]
pub const MAX_VIEWER_THREADS: u16 = 1024;
/// The directory entries that the viewer scans for scenes and images.
#[cfg(feature = "viewer")]
pub const MAX_DIRECTORY_ENTRIES: usize = 20_000;
/// The photons of one technique in one batch.
pub const MAX_PHOTONS: u64 = 1_000_000_000_000;
/// The length of a RON or XML scene file, in bytes.
pub const MAX_SCENE_FILE_BYTES: u64 = 256 << 20;
/// How deeply brackets, XML elements, includes, groups and materials may nest.
pub const MAX_NESTING_DEPTH: usize = 64;
/// The `include` elements followed for one Mitsuba scene.
pub const MAX_INCLUDES: usize = 4096;
/// The sets of texture coordinates that one material uses.
pub const MAX_UV_SETS: usize = crate::kernel::shape::MAX_UV_SETS;
/// The vertices of one concave face in a mesh file.
pub const MAX_CONCAVE_POLYGON_VERTICES: usize = 10_000;
/// The revolutions of any transform during the shutter interval.
pub const MAX_REVOLUTIONS: f64 = 256.0;
/// The objects of a scene, groups and instances among them, once all are expanded.
pub const MAX_OBJECTS: usize = 1 << 21;
/// The transform keys of all objects together; each object needs one per two degrees of rotation.
pub const MAX_MOTION_KEYS: usize = 1 << 24;
/// The triangles of one generated or displaced surface.
pub const MAX_GENERATED_TRIANGLES: u32 = 1 << 25;
/// The BSDFs and textures in one Mitsuba material, once its references are followed.
pub const MAX_MATERIAL_NODES: usize = 1024;
/// The bytes that `$name` parameters may add to one Mitsuba attribute.
pub const MAX_PARAMETER_BYTES: usize = 4096;
/// The vertices plus indices of one mesh taken from a glTF file, which may use the same data many times.
pub const MAX_GLTF_MESH_ELEMENTS: u64 = 1 << 28;
/// The transform samples of a glTF animation: times × animated ancestor nodes of each object, light or camera.
pub const MAX_GLTF_TRANSFORM_SAMPLES: usize = 1 << 22;
/// The numbers in the keys of all animations of a glTF file.
pub const MAX_GLTF_ANIMATION_VALUES: usize = 1 << 26;
/// The texels of all textures together, which take from 1 to 16 bytes each.
pub const MAX_TEXELS: usize = 1 << 30;
/// The objects that are visited to frame a scene that has no camera.
pub const MAX_AUTO_FRAMING_OBJECTS: usize = 100_000;
