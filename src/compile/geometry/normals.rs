//! Computes shading normals for meshes that have none.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use super::mesh::{MIN_CHUNK_LEN, TriangleMesh, compute_area_vector, get_triangle_vertices};
use crate::kernel::math::INVALID_INDEX;
use crate::scene::Normals;

/// cos(40°). Faces whose normals differ by a larger angle meet at a crease.
pub(super) const COS_CREASE_ANGLE: f32 = 0.766;

/// A triangle's unit normal (zero if degenerate) and its corner angles in radians.
struct FaceGeometry {
    normal: Vec3,
    corner_angles: [f32; 3],
}

impl TriangleMesh {
    /// Averages the faces around each vertex, weighted by their angle there (Thürmer and Wüthrich, 1998).
    pub fn compute_normals(&mut self, kind: Normals) {
        if kind == Normals::Flat {
            return;
        }
        let face = |&triangle: &[u32; 3]| FaceGeometry::new(get_triangle_vertices(&self.positions, triangle));
        let faces: Vec<FaceGeometry> = self.triangles.par_iter().with_min_len(MIN_CHUNK_LEN).map(face).collect();
        if kind == Normals::Auto {
            self.split_vertices_at_creases(&faces);
        }
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for (triangle, face) in self.triangles.iter().zip(&faces) {
            for (&vertex, angle) in triangle.iter().zip(face.corner_angles) {
                sums[vertex as usize] += face.normal * angle;
            }
        }
        sums.iter_mut().for_each(|sum| *sum = sum.normalize_or_zero());
        self.normals = sums;
    }

    /// Duplicates each vertex once per group of adjacent faces whose normals lie within the crease angle.
    fn split_vertices_at_creases(&mut self, faces: &[FaceGeometry]) {
        let mut source_indices: Vec<u32> = (0..self.positions.len() as u32).collect();
        // Per vertex or duplicate: the running sum of face normals, and the index of the next duplicate.
        let mut smoothing_groups = vec![(Vec3::ZERO, INVALID_INDEX); source_indices.len()];
        let mut triangles = std::mem::take(&mut self.triangles);
        for (triangle, face) in triangles.iter_mut().zip(faces).filter(|(_, face)| face.normal != Vec3::ZERO) {
            for vertex in triangle {
                loop {
                    let (sum, next) = smoothing_groups[*vertex as usize];
                    if sum.dot(face.normal) >= COS_CREASE_ANGLE * sum.length() {
                        break;
                    }
                    if next == INVALID_INDEX {
                        smoothing_groups[*vertex as usize].1 = smoothing_groups.len() as u32;
                        smoothing_groups.push((Vec3::ZERO, INVALID_INDEX));
                        source_indices.push(source_indices[*vertex as usize]);
                    }
                    *vertex = smoothing_groups[*vertex as usize].1;
                }
                smoothing_groups[*vertex as usize].0 += face.normal;
            }
        }
        *self = self.remap_vertices(&source_indices, triangles);
    }
}

impl FaceGeometry {
    fn new([a, b, c]: [Vec3A; 3]) -> Self {
        let cross = compute_area_vector([a, b, c]).as_dvec3();
        let sine = cross.length() as f32;
        let first = sine.atan2((b - a).dot(c - a));
        let second = sine.atan2((c - b).dot(a - b));
        let corner_angles = [first, second, (std::f32::consts::PI - first - second).max(0.0)];
        Self { normal: cross.normalize_or_zero().as_vec3(), corner_angles }
    }
}
