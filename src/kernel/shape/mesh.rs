//! The location of a triangle mesh's data in the scene's geometry tables.

/// The number of sets of texture coordinates that a mesh may have.
pub const MAX_UV_SETS: usize = 4;

/// The ranges of one mesh in the tables of `Geometry`. The offset of a missing attribute is `INVALID_INDEX`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mesh {
    pub first_triangle: u32,
    pub triangle_count: u32,
    pub first_position: u32,
    pub first_normal: u32,
    /// The offset in `Geometry::normals` of a tangent and a bitangent for each vertex.
    pub first_tangent: u32,
    pub first_uv: u32,
    /// The number of sets of texture coordinates that follow the first in `Geometry::uvs`.
    pub extra_uv_set_count: u32,
    pub first_color: u32,
    pub vertex_count: u32,
    /// A deforming mesh stores this many consecutive copies of its positions and normals; a static mesh has 1.
    pub motion_step_count: u32,
    pub motion_start_time: f32,
    pub motion_steps_per_second: f32,
    /// The root of the per-mesh BVH, or `INVALID_INDEX` if the triangles are in the top-level BVH.
    pub bvh_root: u32,
}

/// One triangle's entry in the cdf that selects triangles by area.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AreaCdfEntry {
    /// The fraction of the mesh's area in this triangle and all earlier ones.
    pub cdf: f32,
    /// The guide table (Chen and Asau 1974): in entry i of n, a lower bound on the triangle selected by u ≥ i / n.
    pub guide_index: u32,
}

impl Mesh {
    /// Returns the motion step at or before `time` and the fraction towards the next. Requires at least two steps.
    #[inline]
    pub fn find_motion_step(&self, time: f32) -> (u32, f32) {
        let step_position = ((time - self.motion_start_time) * self.motion_steps_per_second).max(0.0);
        let motion_step = (step_position as u32).min(self.motion_step_count - 2);
        (motion_step, (step_position - motion_step as f32).min(1.0))
    }
}
