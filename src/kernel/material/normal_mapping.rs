//! Tangent-space normal mapping, and bump mapping by forward differences (Blinn 1978).

use glam::{Vec2, Vec3};

use crate::kernel::math::{Frame, INVALID_INDEX};
use crate::kernel::shape::{Geometry, SurfaceAttributes, SurfaceInteraction};
use crate::kernel::texture::{Textures, rgb_to_scalar};

/// Textures that perturb the shading normal. Either may be `INVALID_INDEX`; the normal map is applied first.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalMapping {
    pub normal_map: u32,
    pub normal_map_strength: f32,
    pub bump_map: u32,
    /// In world units.
    pub bump_scale: f32,
    /// [`Textures::compute_finite_difference_steps`] of `bump_map`.
    pub finite_difference_steps: [f32; 2],
}

impl NormalMapping {
    pub const IDENTITY: Self = Self {
        normal_map: INVALID_INDEX,
        normal_map_strength: 0.0,
        bump_map: INVALID_INDEX,
        bump_scale: 0.0,
        finite_difference_steps: [0.0; 2],
    };

    #[inline]
    pub(super) fn compute_shading_normal(
        &self,
        textures: &Textures,
        geometry: &Geometry,
        interaction: &SurfaceInteraction,
        attributes: &SurfaceAttributes,
        time: f32,
    ) -> Vec3 {
        let normalize_if_outward =
            |perturbed: Vec3| perturbed.try_normalize().filter(|unit| unit.dot(interaction.geometric_normal) > 0.0);
        let mut normal = interaction.shading_normal;
        if self.normal_map != INVALID_INDEX {
            normal = normalize_if_outward(self.apply_normal_map(textures, attributes, normal)).unwrap_or(normal);
        }
        if self.bump_map != INVALID_INDEX {
            let shape_from_world = geometry.get_transform(interaction.object, time).shape_from_world;
            let local_tangents = [attributes.dpdu, attributes.dpdv].map(|tangent| shape_from_world * tangent);
            normal = normalize_if_outward(self.apply_bump_map(textures, attributes, local_tangents, normal))
                .unwrap_or(normal);
        }
        normal
    }

    fn apply_normal_map(&self, textures: &Textures, attributes: &SurfaceAttributes, normal: Vec3) -> Vec3 {
        let tangent_space_normal = Vec3::from(2.0 * textures.eval(self.normal_map, attributes) - 1.0)
            * Vec2::splat(self.normal_map_strength).extend(1.0);
        tangent_to_world(tangent_space_normal, attributes, normal)
    }

    /// `local_tangents` holds ∂p/∂u and ∂p/∂v in shape space.
    fn apply_bump_map(
        &self,
        textures: &Textures,
        attributes: &SurfaceAttributes,
        local_tangents: [Vec3; 2],
        normal: Vec3,
    ) -> Vec3 {
        let eval_height =
            |attributes: &SurfaceAttributes| self.bump_scale * rgb_to_scalar(textures.eval(self.bump_map, attributes));
        let base_height = eval_height(attributes);
        let displace_tangent = |tangent: Vec3, axis: Vec2, local_tangent: Vec3| {
            let step = self.finite_difference_steps[0].min(self.finite_difference_steps[1] / local_tangent.length());
            let shifted = SurfaceAttributes {
                uv: attributes.uv + step * axis,
                local_position: attributes.local_position + step * local_tangent,
                ..*attributes
            };
            (tangent.reject_from_normalized(normal) + normal * ((eval_height(&shifted) - base_height) / step))
                .normalize_or_zero()
        };
        let perturbed = displace_tangent(attributes.dpdu, Vec2::X, local_tangents[0]).cross(displace_tangent(
            attributes.dpdv,
            Vec2::Y,
            local_tangents[1],
        ));
        perturbed * perturbed.dot(normal).signum()
    }
}

/// Transforms `vector` from the frame with x along u, y on the side of v and z along `normal`.
#[inline]
pub(super) fn tangent_to_world(mut vector: Vec3, attributes: &SurfaceAttributes, normal: Vec3) -> Vec3 {
    let frame = Frame::from_z_and_tangent(normal, attributes.dpdu);
    // Mirrored texture coordinates flip the bitangent.
    vector.y *= frame.y.dot(attributes.dpdv).signum();
    frame.to_world(vector)
}
