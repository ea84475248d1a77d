//! Attribute interpolation and area sampling on triangle meshes.

use core::ops::{Add, Mul};

use glam::{Vec2, Vec3, Vec3A, Vec4};

use super::{Geometry, Mesh, SurfaceAttributes, SurfaceInteraction, triangle};
use crate::kernel::math::{INVALID_INDEX, ONE_MINUS_EPSILON, Ray};
use crate::kernel::sampling::warp;

impl Mesh {
    #[inline(always)]
    pub fn get_triangle_positions(&self, geometry: &Geometry, primitive: u32, time: f32) -> [Vec3; 3] {
        self.read_animated_attribute(
            geometry.positions,
            self.first_position,
            self.get_vertex_indices(geometry, primitive),
            time,
        )
    }

    #[inline(always)]
    fn get_vertex_indices(&self, geometry: &Geometry, primitive: u32) -> [u32; 3] {
        geometry.triangles[(self.first_triangle + primitive) as usize]
    }

    #[inline(always)]
    fn read_animated_attribute(&self, table: &[Vec3], offset: u32, indices: [u32; 3], time: f32) -> [Vec3; 3] {
        if self.motion_step_count == 1 {
            return read_vertex_attribute(table, offset, indices);
        }
        let (motion_step, fraction) = self.find_motion_step(time);
        let start = read_vertex_attribute(table, offset + motion_step * self.vertex_count, indices);
        let end = read_vertex_attribute(table, offset + (motion_step + 1) * self.vertex_count, indices);
        core::array::from_fn(|i| start[i] + (end[i] - start[i]) * fraction)
    }

    #[inline(always)]
    pub(super) fn compute_interaction(
        &self,
        geometry: &Geometry,
        primitive: u32,
        barycentrics: Vec2,
        ray_and_distance: Option<(&Ray, f32)>,
        time: f32,
    ) -> SurfaceInteraction {
        let mut interaction = triangle::compute_interaction(
            self.get_triangle_positions(geometry, primitive, time),
            barycentrics,
            ray_and_distance,
        );
        interaction.primitive = primitive;
        if self.first_normal != INVALID_INDEX {
            let normals = self.read_animated_attribute(
                geometry.normals,
                self.first_normal,
                self.get_vertex_indices(geometry, primitive),
                time,
            );
            let interpolated_normal = interpolate_barycentric(normals, barycentrics);
            if interpolated_normal.dot(interaction.geometric_normal) > 1e-6 {
                interaction.shading_normal = interpolated_normal.normalize();
            }
        }
        interaction
    }

    /// `dpdu` and `dpdv` are in the space in which the mesh is stored.
    pub(super) fn compute_attributes(
        &self,
        geometry: &Geometry,
        interaction: &SurfaceInteraction,
        local_position: Vec3,
        time: f32,
    ) -> SurfaceAttributes {
        let indices = self.get_vertex_indices(geometry, interaction.primitive);
        let [a, b, c] = self.get_triangle_positions(geometry, interaction.primitive, time);
        let edge1 = b - a;
        let edge2 = c - a;
        let mut attributes = SurfaceAttributes::new(local_position, interaction.barycentrics, edge1, edge2);
        if self.first_uv != INVALID_INDEX {
            let uvs = read_vertex_attribute(geometry.uvs, self.first_uv, indices);
            let delta_uv1 = uvs[1] - uvs[0];
            let delta_uv2 = uvs[2] - uvs[0];
            let inverse_determinant = delta_uv1.perp_dot(delta_uv2).recip();
            attributes.uv = interpolate_barycentric(uvs, interaction.barycentrics);
            for (set, uv) in (1..).zip(&mut attributes.extra_uvs) {
                *uv = if set <= self.extra_uv_set_count {
                    let uvs = read_vertex_attribute(geometry.uvs, self.first_uv + set * self.vertex_count, indices);
                    interpolate_barycentric(uvs, interaction.barycentrics)
                } else {
                    attributes.uv
                };
            }
            if inverse_determinant.is_finite() {
                attributes.dpdu = (edge1 * delta_uv2.y - edge2 * delta_uv1.y) * inverse_determinant;
                attributes.dpdv = (edge2 * delta_uv1.x - edge1 * delta_uv2.x) * inverse_determinant;
            }
        }
        if self.first_tangent != INVALID_INDEX {
            // Stored tangents replace the directions of the derivatives. Bump mapping still needs their lengths.
            let redirect_derivative = |derivative: Vec3, offset: u32| {
                let directions = read_vertex_attribute(geometry.normals, offset, indices.map(|vertex| 2 * vertex));
                let direction = interpolate_barycentric(directions, interaction.barycentrics).try_normalize();
                direction.map_or(derivative, |direction| direction * derivative.length())
            };
            attributes.dpdu = redirect_derivative(attributes.dpdu, self.first_tangent);
            attributes.dpdv = redirect_derivative(attributes.dpdv, self.first_tangent + 1);
        }
        if self.first_color != INVALID_INDEX {
            let [a, b, c] = read_vertex_attribute(geometry.colors, self.first_color, indices).map(Vec4::from_array);
            let color = interpolate_barycentric([a, b, c], interaction.barycentrics);
            attributes.vertex_color = Vec3A::from_vec4(color);
            // Interpolating the transparency keeps an opaque triangle's alpha at exactly 1.
            attributes.vertex_alpha =
                1.0 - interpolate_barycentric([1.0 - a.w, 1.0 - b.w, 1.0 - c.w], interaction.barycentrics);
        }
        attributes
    }

    /// Samples a triangle and barycentrics uniformly by area at the first motion step. The mapping preserves locality.
    #[inline]
    pub(super) fn sample_triangle(&self, geometry: &Geometry, u: Vec2) -> (u32, Vec2) {
        let entries = &geometry.area_cdf[self.first_triangle as usize..][..self.triangle_count as usize];
        // Two triangles of equal area split the unit square along its diagonal, which preserves stratification on a
        // quad.
        if entries.len() == 2 && (entries[0].cdf - 0.5).abs() < 1e-5 {
            let primitive = u32::from(u.x + u.y > 1.0);
            return (primitive, (u - primitive as f32).abs());
        }
        let last = entries.len() - 1;
        let cell = (((u.x * 16_777_216.0) as u64 * entries.len() as u64) >> 24).min(last as u64) as usize;
        let low = entries[cell].guide_index as usize;
        let high = entries.get(cell + 2).map_or(last, |entry| entry.guide_index as usize);
        let index = low + entries[low..high].partition_point(|entry| entry.cdf <= u.x);
        let cdf_start = if index == 0 { 0.0 } else { entries[index - 1].cdf };
        let u_remapped = ((u.x - cdf_start) / (entries[index].cdf - cdf_start)).min(ONE_MINUS_EPSILON);
        (index as u32, warp::sample_uniform_triangle(Vec2::new(u_remapped, u.y)))
    }

    /// Returns the area of a triangle at `time` over its area at the first motion step.
    #[inline]
    pub(super) fn compute_area_ratio(&self, geometry: &Geometry, primitive: u32, time: f32) -> f32 {
        if self.motion_step_count == 1 {
            return 1.0;
        }
        let area = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a).length();
        area(self.get_triangle_positions(geometry, primitive, time))
            / area(self.get_triangle_positions(geometry, primitive, self.motion_start_time))
    }
}

#[inline(always)]
fn read_vertex_attribute<T: Copy>(table: &[T], offset: u32, [a, b, c]: [u32; 3]) -> [T; 3] {
    [table[(offset + a) as usize], table[(offset + b) as usize], table[(offset + c) as usize]]
}

#[inline(always)]
fn interpolate_barycentric<T: Mul<f32, Output = T> + Add<Output = T>>([a, b, c]: [T; 3], barycentrics: Vec2) -> T {
    a * (1.0 - barycentrics.x - barycentrics.y) + b * barycentrics.x + c * barycentrics.y
}
