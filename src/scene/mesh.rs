//! Triangle meshes, as read from files or generated.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};

use super::{Material, Texture};

/// An indexed triangle mesh in its own coordinates.
///
/// The file readers guarantee that every number is finite, every index is in range and every attribute has one
/// value per position. Triangles may have no area.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshData {
    /// Vertex positions.
    pub positions: Vec<Vec3>,
    /// Shading normals, of any length. A zero normal is replaced by the geometric normal.
    pub normals: Option<Vec<Vec3>>,
    /// Texture coordinates, with (0, 0) at the bottom left of an image.
    pub uvs: Option<Vec<Vec2>>,
    /// The texture coordinates for an image's `uv_set` of 1 and above. Empty if `uvs` is `None`.
    pub extra_uvs: Vec<Vec<Vec2>>,
    /// The direction of increasing u, and in w the sign of the bitangent, normal × tangent. A zero direction is derived
    /// from `uvs`.
    pub tangents: Option<Vec<Vec4>>,
    /// Linear RGB colours.
    pub colors: Option<Vec<Vec3>>,
    /// The alpha of each of `colors`, from 0 to 1.
    pub alphas: Option<Vec<f32>>,
    /// Vertex indices, counter-clockwise as seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// One range of triangles per material, in order and covering them all. Empty if the file names no material.
    pub parts: Vec<MeshPart>,
    /// What was skipped or replaced while reading, such as a missing texture. Each names its file.
    pub warnings: Vec<String>,
}

/// The triangles of a mesh that share a material.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshPart {
    /// The material's name in the file; empty for faces that name none.
    pub name: String,
    /// A range of [`MeshData::triangles`].
    pub triangles: Range<usize>,
    /// The material as the file describes it, with texture paths ready to open.
    pub material: Option<Material>,
    /// The emitted radiance that the file specifies for these triangles.
    pub emission: Option<Texture>,
}

impl MeshData {
    /// Returns the minimum and maximum corners of the triangles' bounds, or `None` if there are no triangles.
    pub fn bounds(&self) -> Option<(Vec3, Vec3)> {
        let corners = self.triangles.as_flattened().iter().map(|&index| self.positions[index as usize]);
        corners.map(|corner| (corner, corner)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}
