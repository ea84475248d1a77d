//! Refuses geometry whose compilation cannot fit in memory.

use crate::compile::system_memory;
use crate::scene::Invalid;

/// The measured peak memory of compilation, which is reached while the BVHs are built.
const PEAK_BYTES_PER_SURFACE: u64 = 900;
const PEAK_BYTES_PER_TRIANGLE: u64 = 180;

/// `triangle_count` counts an instanced mesh once.
pub(super) fn ensure_geometry_fits(surface_count: usize, triangle_count: usize) -> Result<(), Invalid> {
    let required_bytes =
        surface_count as u64 * PEAK_BYTES_PER_SURFACE + triangle_count as u64 * PEAK_BYTES_PER_TRIANGLE;
    let advice = match triangle_count {
        0 => format!("the scene expands to {surface_count} surfaces"),
        _ => format!("the scene expands to {surface_count} surfaces, with {triangle_count} distinct triangles"),
    };
    system_memory::ensure_memory_fits(required_bytes, "objects", &advice)
}
