//! Subdivides a mesh and moves its vertices by a texture.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::{Add, Mul};

use glam::{Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use super::mesh::{MIN_CHUNK_LEN, TriangleMesh};
use crate::compile::CompileError;
use crate::compile::textures::{TextureBuffers, TextureUsage};
use crate::kernel::math::channel_mean;
use crate::kernel::shape::SurfaceAttributes;
use crate::scene::{Displacement, Invalid, Normals};

impl TriangleMesh {
    /// Subdivides and displaces the mesh. Returns the number of consecutive triangles that replace each original one.
    /// `field_path` is the object's path, for errors.
    pub fn apply_displacement(
        &mut self,
        displacement: &Displacement,
        normals: Normals,
        field_path: &str,
        warnings: &mut Vec<String>,
    ) -> Result<usize, CompileError> {
        if self.motion_steps.is_some() {
            return Err(Invalid::new(format!("{field_path}.displacement"), "is not supported on animated waves").into());
        }
        let mut texture_buffers = TextureBuffers::default();
        let texture = texture_buffers.add_texture(&displacement.texture, TextureUsage::Scalar)?;
        warnings.extend_from_slice(texture_buffers.warnings());

        if self.normals.is_empty() {
            self.compute_normals(if normals == Normals::Smooth { normals } else { Normals::Auto });
        }
        self.tangent_frames.clear();
        let mut subdivision_factor = 1;
        while (1..displacement.triangles as usize).contains(&self.triangles.len()) {
            self.subdivide_triangles();
            subdivision_factor *= 4;
        }

        let textures = texture_buffers.as_view();
        let offset = |vertex: usize| {
            let uv = self.uvs.get(vertex).copied().unwrap_or_default();
            let color = self.colors.get(vertex).copied().unwrap_or(Vec4::ONE);
            let attributes = SurfaceAttributes {
                vertex_color: Vec3A::from_vec4(color),
                vertex_alpha: color.w,
                extra_uvs: std::array::from_fn(|set| self.extra_uvs.get(set).map_or(uv, |uvs| uvs[vertex])),
                ..SurfaceAttributes::new(self.positions[vertex], uv, Vec3::ZERO, Vec3::ZERO)
            };
            self.normals[vertex]
                * displacement.height
                * (channel_mean(textures.eval(texture, &attributes)) - displacement.midlevel)
        };
        let mut offsets: Vec<Vec3> =
            (0..self.vertex_count()).into_par_iter().with_min_len(MIN_CHUNK_LEN).map(offset).collect();

        // Duplicate vertices along a seam get the same offset, so that no crack opens. They also get the same normal,
        // unless the seam is a crease.
        let position_keys: Vec<_> = self.positions.iter().map(to_bit_key).collect();
        let position_normal_keys: Vec<_> =
            position_keys.iter().copied().zip(self.normals.iter().map(to_bit_key)).collect();
        average_by_key(&mut offsets, &position_keys);
        self.positions.iter_mut().zip(offsets).for_each(|(position, offset)| *position += offset);
        self.normals.clear();
        if normals != Normals::Flat {
            self.compute_normals(Normals::Smooth);
            average_by_key(&mut self.normals, &position_normal_keys);
            self.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        }
        Ok(subdivision_factor)
    }

    /// Splits each triangle into four at its edge midpoints.
    fn subdivide_triangles(&mut self) {
        fn append_edge_midpoints<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(
            values: &mut Vec<T>,
            edges: &[[u32; 2]],
        ) {
            for &[start, end] in if values.is_empty() { &[] } else { edges } {
                values.push((values[start as usize] + values[end as usize]) * 0.5);
            }
        }
        let first_midpoint = self.vertex_count();
        let mut edges = Vec::new();
        let mut midpoint_indices = HashMap::new();
        let mut get_midpoint = |start: u32, end: u32| {
            *midpoint_indices.entry([start.min(end), start.max(end)]).or_insert_with(|| {
                edges.push([start, end]);
                (first_midpoint + edges.len() - 1) as u32
            })
        };
        let subdivided = self.triangles.iter().flat_map(|&[a, b, c]| {
            let [ab, bc, ca] = [get_midpoint(a, b), get_midpoint(b, c), get_midpoint(c, a)];
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [bc, ca, ab]]
        });
        self.triangles = subdivided.collect();
        append_edge_midpoints(&mut self.positions, &edges);
        append_edge_midpoints(&mut self.normals, &edges);
        append_edge_midpoints(&mut self.uvs, &edges);
        self.extra_uvs.iter_mut().for_each(|uvs| append_edge_midpoints(uvs, &edges));
        append_edge_midpoints(&mut self.colors, &edges);
        self.normals[first_midpoint..].iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    }
}

/// Returns the bits of `vector` as a hash key. Adding zero maps -0 to +0.
fn to_bit_key(vector: &Vec3) -> [u32; 3] {
    (vector + 0.0).to_array().map(f32::to_bits)
}

/// Replaces each value by the mean of all that have the same key.
fn average_by_key<K: Hash + Eq>(values: &mut [Vec3], keys: &[K]) {
    let mut sums: HashMap<&K, (Vec3, f32)> = HashMap::with_capacity(keys.len());
    for (key, value) in keys.iter().zip(&*values) {
        let (sum, count) = sums.entry(key).or_default();
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    for (key, value) in keys.iter().zip(values) {
        let (sum, count) = sums[key];
        *value = sum / count;
    }
}
