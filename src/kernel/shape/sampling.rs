//! Samples points on objects, for area lights. Planes and fractals cannot be sampled, and have pdf 0.

use glam::{Vec2, Vec3};

use super::{Geometry, ShapeKind, Sphere, SurfaceInteraction, TransformMode, plane};
use crate::kernel::math::float;
use crate::kernel::sampling::warp;

impl Geometry<'_> {
    /// Samples a point on `object`, and returns it with its pdf per unit area.
    #[inline]
    pub fn sample_area(&self, object: u32, u: Vec2, time: f32) -> (SurfaceInteraction, f32) {
        let object_data = &self.objects[object as usize];
        let mut interaction = match &object_data.shape {
            ShapeKind::Mesh(mesh) => {
                let (primitive, barycentrics) = mesh.sample_triangle(self, u);
                mesh.compute_interaction(self, primitive, barycentrics, None, time)
            }
            ShapeKind::Sphere(sphere) => sphere.sample(u),
            ShapeKind::Disc(disc) => disc.sample(u),
            ShapeKind::Cone(cone) => cone.sample(u),
            ShapeKind::Plane | ShapeKind::Mandelbulb(_) | ShapeKind::Menger(_) => {
                plane::compute_interaction(Vec3::ZERO)
            }
        };
        if object_data.transform_mode != TransformMode::Baked {
            interaction = self.get_transform(object, time).interaction_to_world(&interaction);
        }
        let interaction = self.bind_to_object(object, interaction);
        (interaction, self.area_pdf(&interaction, time))
    }

    /// Returns the pdf of [`Self::sample_area`].
    #[inline]
    pub fn area_pdf(&self, interaction: &SurfaceInteraction, time: f32) -> f32 {
        let object = &self.objects[interaction.object as usize];
        if object.transform_mode == TransformMode::Baked {
            return object.inverse_area;
        }
        let area_ratio = if let ShapeKind::Mesh(mesh) = &object.shape {
            mesh.compute_area_ratio(self, interaction.primitive, time)
        } else {
            1.0
        };
        object.inverse_area
            / (area_ratio
                * self.get_transform(interaction.object, time).compute_area_scale(interaction.geometric_normal))
    }

    /// Samples a point on `object`, and returns it with its solid angle pdf at `reference_point`. It may be
    /// back-facing.
    #[inline]
    pub fn sample_solid_angle(
        &self,
        object: u32,
        is_two_sided: bool,
        reference_point: Vec3,
        u: Vec2,
        time: f32,
    ) -> Option<(SurfaceInteraction, f32)> {
        if let Some((sphere, one_minus_cos_theta_max)) =
            self.find_sphere_sampling_cone(object, is_two_sided, reference_point)
        {
            return Some((
                self.bind_to_object(object, sphere.sample_subtended_cone(reference_point, one_minus_cos_theta_max, u)),
                warp::uniform_cone_pdf(one_minus_cos_theta_max),
            ));
        }
        let (interaction, area_pdf) = self.sample_area(object, u, time);
        let pdf = area_to_solid_angle_pdf(area_pdf, reference_point, &interaction);
        (pdf > 0.0).then_some((interaction, pdf))
    }

    /// Returns the pdf of [`Self::sample_solid_angle`], for the first hit of a ray from `reference_point`.
    #[inline]
    pub fn solid_angle_pdf(
        &self,
        is_two_sided: bool,
        reference_point: Vec3,
        interaction: &SurfaceInteraction,
        time: f32,
    ) -> f32 {
        match self.find_sphere_sampling_cone(interaction.object, is_two_sided, reference_point) {
            Some((_, one_minus_cos_theta_max)) => warp::uniform_cone_pdf(one_minus_cos_theta_max),
            None => area_to_solid_angle_pdf(self.area_pdf(interaction, time), reference_point, interaction),
        }
    }

    /// Returns the sphere and 1 - cos θmax if `object` is sampled by its subtended cone. That requires a baked sphere
    /// whose far side is hidden or, unless `is_two_sided`, faces away.
    #[inline]
    fn find_sphere_sampling_cone(
        &self,
        object: u32,
        is_two_sided: bool,
        reference_point: Vec3,
    ) -> Option<(&Sphere, f32)> {
        let object = &self.objects[object as usize];
        match (&object.shape, object.transform_mode) {
            (ShapeKind::Sphere(sphere), TransformMode::Baked)
                if !(object.is_transparent && (is_two_sided || object.has_flipped_normals)) =>
            {
                Some((sphere, sphere.compute_one_minus_cos_theta_max(reference_point)?))
            }
            _ => None,
        }
    }
}

/// Returns `area_pdf` × r² / |cos θ|, or 0 if that is not finite.
#[inline]
fn area_to_solid_angle_pdf(area_pdf: f32, reference_point: Vec3, interaction: &SurfaceInteraction) -> f32 {
    let offset = interaction.position - reference_point;
    let distance_squared = offset.length_squared();
    let pdf =
        area_pdf * distance_squared * (float::sqrt(distance_squared) / offset.dot(interaction.geometric_normal).abs());
    if pdf.is_finite() { pdf } else { 0.0 }
}
