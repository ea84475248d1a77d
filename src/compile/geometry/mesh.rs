//! The triangle mesh that the geometry stages operate on.

use std::ops::Range;

use glam::{DAffine3, Vec2, Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use crate::kernel::math::{Bounds, INVALID_INDEX};

/// Vertices or triangles in one parallel task.
pub(super) const MIN_CHUNK_LEN: usize = 1 << 13;

/// An indexed mesh. Each attribute is empty or has one value per vertex. Normals have length 1 or 0.
#[derive(Clone, Debug, Default)]
pub(super) struct TriangleMesh {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// The sets of texture coordinates after `uvs`.
    pub extra_uvs: Vec<Vec<Vec2>>,
    /// The tangent and the bitangent, of length 1 or 0.
    pub tangent_frames: Vec<[Vec3; 2]>,
    /// Linear RGB and alpha.
    pub colors: Vec<Vec4>,
    pub triangles: Vec<[u32; 3]>,
    pub motion_steps: Option<MotionSteps>,
}

/// Deformation motion: `positions` and `normals` contain `count` copies of the mesh at uniform time steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct MotionSteps {
    pub count: u32,
    pub shutter_interval: [f32; 2],
}

/// A mesh with its bounds and area. The first vertex of each triangle is the one opposite its longest edge.
#[derive(Debug)]
pub(super) struct FinalizedMesh {
    pub mesh: TriangleMesh,
    pub bounds: Bounds,
    pub area: f64,
    pub is_closed: bool,
}

impl TriangleMesh {
    pub fn motion_step_count(&self) -> usize {
        self.motion_steps.map_or(1, |steps| steps.count as usize)
    }

    pub fn vertex_count(&self) -> usize {
        self.positions.len() / self.motion_step_count()
    }

    /// Reverses each triangle whose three vertex normals all oppose its geometric normal.
    pub fn align_winding_with_normals(&mut self) {
        if self.normals.is_empty() {
            return;
        }
        self.triangles.par_iter_mut().with_min_len(MIN_CHUNK_LEN).for_each(|triangle| {
            let face = compute_area_vector(get_triangle_vertices(&self.positions, *triangle));
            if get_triangle_vertices(&self.normals, *triangle).iter().all(|normal| normal.dot(face) < 0.0) {
                triangle.swap(1, 2);
            }
        });
    }

    pub fn has_inverted_orientation(&self) -> bool {
        let apex = self.triangles.first().map_or(Vec3::ZERO, |first| self.positions[first[0] as usize]);
        let volume =
            |[a, b, c]: [Vec3A; 3]| compute_area_vector([a, b, c]).as_dvec3().dot((a - Vec3A::from(apex)).as_dvec3());
        self.sum_over_triangles(volume) < 0.0 && self.is_closed(self.compute_bounds())
    }

    pub fn flip_orientation(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        self.normals.iter_mut().for_each(|normal| *normal = -*normal);
    }

    /// Returns one mesh per range of triangles, with only the vertices that it uses.
    pub fn split_by_ranges(&self, ranges: impl Iterator<Item = Range<usize>>) -> Vec<Self> {
        let mut new_indices = vec![INVALID_INDEX; self.vertex_count()];
        let part = |range: Range<usize>| {
            let mut source_indices = Vec::new();
            let mut remap_index = |vertex: u32| {
                if new_indices[vertex as usize] == INVALID_INDEX {
                    new_indices[vertex as usize] = source_indices.len() as u32;
                    source_indices.push(vertex);
                }
                new_indices[vertex as usize]
            };
            let triangles = self.triangles[range].iter().map(|triangle| triangle.map(&mut remap_index)).collect();
            source_indices.iter().for_each(|&vertex| new_indices[vertex as usize] = INVALID_INDEX);
            self.remap_vertices(&source_indices, triangles)
        };
        ranges.map(part).collect()
    }

    /// Returns a mesh whose vertex `i` is a copy of vertex `source_indices[i]`.
    pub fn remap_vertices(&self, source_indices: &[u32], triangles: Vec<[u32; 3]>) -> Self {
        fn gather_attribute<T: Copy>(values: &[T], source_indices: &[u32]) -> Vec<T> {
            if values.is_empty() { Vec::new() } else { source_indices.iter().map(|&i| values[i as usize]).collect() }
        }
        let gather_motion_steps = |values: &[Vec3]| {
            let steps = values.chunks(self.vertex_count().max(1));
            steps.flat_map(|step| source_indices.iter().map(|&i| step[i as usize])).collect()
        };
        Self {
            positions: gather_motion_steps(&self.positions),
            normals: gather_motion_steps(&self.normals),
            extra_uvs: self.extra_uvs.iter().map(|uvs| gather_attribute(uvs, source_indices)).collect(),
            tangent_frames: gather_attribute(&self.tangent_frames, source_indices),
            uvs: gather_attribute(&self.uvs, source_indices),
            colors: gather_attribute(&self.colors, source_indices),
            triangles,
            motion_steps: self.motion_steps,
        }
    }

    /// Appends `other`, which must have the same attributes, and only positions, normals and `uvs`.
    pub fn append_mesh(&mut self, other: Self) {
        let index_offset = self.positions.len() as u32;
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|vertex| index_offset + vertex)));
        self.positions.extend(other.positions);
        self.normals.extend(other.normals);
        self.uvs.extend(other.uvs);
    }

    pub fn into_finalized(self) -> FinalizedMesh {
        let is_closed = self.is_closed(self.compute_bounds());
        self.into_finalized_with(is_closed)
    }

    pub fn into_finalized_with(mut self, is_closed: bool) -> FinalizedMesh {
        self.triangles.par_iter_mut().with_min_len(MIN_CHUNK_LEN).for_each(|triangle| {
            let [i, j, k] = *triangle;
            let [a, b, c] = get_triangle_vertices(&self.positions, *triangle);
            let opposite_edge_lengths_squared = [b.distance_squared(c), c.distance_squared(a), a.distance_squared(b)];
            if opposite_edge_lengths_squared[1].max(opposite_edge_lengths_squared[2]) > opposite_edge_lengths_squared[0]
            {
                *triangle = if opposite_edge_lengths_squared[1] >= opposite_edge_lengths_squared[2] {
                    [j, k, i]
                } else {
                    [k, i, j]
                };
            }
        });
        FinalizedMesh {
            bounds: self.compute_bounds(),
            area: self.sum_over_triangles(compute_triangle_area),
            is_closed,
            mesh: self,
        }
    }

    fn compute_bounds(&self) -> Bounds {
        let chunks = self.positions.par_chunks(MIN_CHUNK_LEN).map(|chunk| {
            let grow = |(min, max): (Vec3A, Vec3A), &point: &Vec3| (min.min(point.into()), max.max(point.into()));
            let (min, max) = chunk.iter().fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), grow);
            Bounds { min: min.into(), max: max.into() }
        });
        chunks.reduce(|| Bounds::EMPTY, Bounds::union)
    }

    /// Returns the sum of `term` over all triangles, in an order independent of the thread count.
    fn sum_over_triangles(&self, term: impl Fn([Vec3A; 3]) -> f64 + Sync) -> f64 {
        let chunk_sum = |chunk: &[[u32; 3]]| {
            chunk.iter().map(|&triangle| term(get_triangle_vertices(&self.positions, triangle))).sum()
        };
        self.triangles.par_chunks(MIN_CHUNK_LEN).map(chunk_sum).collect::<Vec<f64>>().iter().sum()
    }

    /// Tests for a closed mesh: each edge is then traversed once in each direction, so an antisymmetric edge hash sums
    /// to zero. Vertices are identified by their cell in a fine grid, which welds seams.
    fn is_closed(&self, bounds: Bounds) -> bool {
        const WELD_GRID_RESOLUTION: f32 = 16_381.0;
        /// Offset in cells, which keeps round coordinates away from cell boundaries.
        const WELD_GRID_OFFSET: f32 = 0.382;
        let cells_per_unit = WELD_GRID_RESOLUTION / bounds.size().max_element();
        let hash_position = |position: &Vec3| {
            let cell = ((position - bounds.min) * cells_per_unit + WELD_GRID_OFFSET).as_uvec3().as_u64vec3();
            let hash = xxhash_rust::xxh3::xxh3_64(&(cell.x << 32 | cell.y << 16 | cell.z).to_le_bytes());
            [hash, hash.rotate_left(32)]
        };
        let vertex_hashes: Vec<[u64; 2]> =
            self.positions[..self.vertex_count()].par_iter().with_min_len(MIN_CHUNK_LEN).map(hash_position).collect();
        let hash_edge =
            |start: [u64; 2], end: [u64; 2]| start[0].wrapping_mul(end[1]).wrapping_sub(start[1].wrapping_mul(end[0]));
        let triangle_hashes = self.triangles.par_iter().with_min_len(MIN_CHUNK_LEN).map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| vertex_hashes[vertex as usize]);
            hash_edge(a, b).wrapping_add(hash_edge(b, c)).wrapping_add(hash_edge(c, a))
        });
        triangle_hashes.reduce(|| 0, u64::wrapping_add) == 0
    }
}

impl FinalizedMesh {
    /// Returns the transformed mesh. A mirroring `transform` reverses the winding, which preserves the outward side.
    pub fn transformed_by(&self, transform: &DAffine3) -> Self {
        let source = &self.mesh;
        let normal_matrix = transform.matrix3.inverse().transpose();
        let position = |position: &Vec3| transform.transform_point3(position.as_dvec3()).as_vec3();
        let normal = |normal: &Vec3| (normal_matrix * normal.as_dvec3()).normalize_or_zero().as_vec3();
        let tangent = |tangent: Vec3| (transform.matrix3 * tangent.as_dvec3()).normalize_or_zero().as_vec3();
        let is_mirroring = transform.matrix3.determinant() < 0.0;
        let mesh = TriangleMesh {
            positions: source.positions.par_iter().with_min_len(MIN_CHUNK_LEN).map(position).collect(),
            normals: source.normals.par_iter().with_min_len(MIN_CHUNK_LEN).map(normal).collect(),
            uvs: source.uvs.clone(),
            extra_uvs: source.extra_uvs.clone(),
            tangent_frames: source.tangent_frames.iter().map(|frame| frame.map(tangent)).collect(),
            colors: source.colors.clone(),
            triangles: source
                .triangles
                .iter()
                .map(|&[a, b, c]| if is_mirroring { [a, c, b] } else { [a, b, c] })
                .collect(),
            motion_steps: source.motion_steps,
        };
        mesh.into_finalized_with(self.is_closed)
    }
}

#[inline]
pub(super) fn get_triangle_vertices(values: &[Vec3], [a, b, c]: [u32; 3]) -> [Vec3A; 3] {
    [values[a as usize].into(), values[b as usize].into(), values[c as usize].into()]
}

/// Returns the outward normal, scaled to twice the triangle's area.
#[inline]
pub(super) fn compute_area_vector([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (b - a).cross(c - a)
}

#[inline]
pub(super) fn compute_triangle_area(corners: [Vec3A; 3]) -> f64 {
    0.5 * compute_area_vector(corners).as_dvec3().length()
}
