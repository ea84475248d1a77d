//! Each light's emission domain, and the prior distribution over it.

use glam::{Vec2, Vec3};

use super::cell::QuadtreeCell;
use crate::kernel::integrator::EmissionDomain;
use crate::kernel::light::{AreaLight, Emitter, LightInfo, SpotProfile};
use crate::kernel::math::{Bounds, Frame, INVALID_INDEX, Rgb};
use crate::kernel::medium::MediumInterface;
use crate::kernel::scene_view::{InitialMedium, SceneView};
use crate::render::adaptive::parameters::{
    CASTER_PRIOR_FRACTION, CELLS_PER_RECTANGLE_SIDE, CONE_DOMAIN_MARGIN, MAX_CONE_DOMAIN_ANGLE, MAX_LIGHT_CASTER_PAIRS,
    MIN_DOMAIN_RADIUS_FRACTION, UNIFORM_PRIOR_FRACTION, VISIBLE_PRIOR_FRACTION, VISIBLE_REGION_SCALES,
};

/// Returns false for lights without photons, and for a distant light if the camera is in an unbounded medium.
pub fn can_emit_photons(scene: &SceneView, light: u32) -> bool {
    let is_boundary_of = |medium: u32, boundary: &MediumInterface| match *boundary {
        MediumInterface::Explicit { inside, outside, .. } => inside == medium || outside == medium,
        MediumInterface::Nested { medium: interior, .. } => interior == medium,
    };
    let is_unbounded = |medium: u32| {
        medium != INVALID_INDEX
            && scene.media.is_homogeneous(medium)
            && scene.media.get_max_sigma_t(medium) != Rgb::ZERO
            && !scene.medium_interfaces.iter().any(|boundary| is_boundary_of(medium, boundary))
    };
    let light_info = scene.lights.get_info(light);
    light_info.emits_photons
        && !(light_info.is_at_infinity()
            && matches!(scene.camera_initial_medium, InitialMedium::Fixed(stack) if is_unbounded(stack.medium)))
}

/// Returns the aperture of a beam, the cone of a narrow spot light, and otherwise a domain centred on `view_center`.
pub fn build_emission_domain(
    scene: &SceneView,
    light_index: u32,
    view_center: Vec3,
    is_unbounded: bool,
) -> EmissionDomain {
    let emitter = scene.lights.lights[light_index as usize].emitter;
    if let Emitter::Beam(beam) = emitter {
        return EmissionDomain::from_beam(&beam);
    }
    if let Emitter::Point(spot) | Emitter::Area(AreaLight { spot: SpotProfile::Cone(spot), .. }) = emitter
        && spot.cutoff_angle < MAX_CONE_DOMAIN_ANGLE
    {
        let scale = CONE_DOMAIN_MARGIN * (0.5 * spot.cutoff_angle).sin();
        return EmissionDomain::Cone { scale, frame: Frame::from_z(spot.axis) };
    }
    let light = scene.lights.get_info(light_index);
    let extent = view_center.distance(scene.bounds.center()) + scene.bounds.radius();
    let extent = if is_unbounded || extent == 0.0 {
        extent + view_center.distance(scene.camera.position_at(0.0))
    } else {
        extent
    };
    let extent = if extent > 0.0 { extent } else { 1.0 };
    if light.is_distant {
        return EmissionDomain::Plane {
            centre: view_center,
            half_width: extent,
            tangent: Frame::from_z(light.axis).x,
            is_unbounded,
        };
    }
    let (axis, distance) = (view_center - light.center).normalize_and_length();
    EmissionDomain::Sphere {
        centre: light.center,
        radius: distance.max(2.0 * light.radius).max(MIN_DOMAIN_RADIUS_FRACTION * extent),
        frame: Frame::from_z(axis),
    }
}

/// Returns cells whose weights are unnormalised probabilities.
pub fn build_prior_cells(
    scene: &SceneView,
    domains: &[EmissionDomain],
    casters: &[Bounds],
    visible_points: &[Vec3],
) -> Vec<QuadtreeCell> {
    let lights: Vec<_> = (0..scene.lights.light_count()).map(|light| (light, scene.lights.get_info(light))).collect();
    let lights: Vec<_> = lights.into_iter().filter(|&(light, _)| can_emit_photons(scene, light)).collect();
    let max_caster_count = MAX_LIGHT_CASTER_PAIRS / lights.len().max(1);
    let merge_bounds = |group: &[Bounds]| group.iter().copied().fold(Bounds::EMPTY, Bounds::union);
    let casters: Vec<_> = casters
        .chunks(casters.len().div_ceil(max_caster_count.max(1)).max(1))
        .take(max_caster_count)
        .map(merge_bounds)
        .collect();
    let mid_time = scene.camera.shutter().sample_time(0.5);
    let estimate_irradiance = |(light, light_info): &(u32, LightInfo)| match domains[*light as usize] {
        EmissionDomain::Sphere { radius, .. } => f64::from(light_info.power) / f64::from(2.0 * radius).powi(2),
        EmissionDomain::Cone { .. } | EmissionDomain::Aperture { .. } => {
            let distance = light_info.center.distance(scene.camera.position_at(mid_time)).max(scene.bounds.radius());
            if distance > 0.0 { f64::from(light_info.power) / f64::from(2.0 * distance).powi(2) } else { 0.0 }
        }
        EmissionDomain::Plane { .. } => f64::from(light_info.power),
    };
    let total: f64 = lights.iter().map(estimate_irradiance).sum();

    let mut cells = Vec::new();
    for entry @ &(light, ref light_info) in &lights {
        let probability =
            1.0 / lights.len() as f64 + if total > 0.0 { estimate_irradiance(entry) / total } else { 0.0 };
        let domain = domains[light as usize].apply_light_motion(&scene.lights, light, mid_time);
        let project = |point: Vec3| match light_info.is_distant {
            true => domain.project(point, -light_info.axis).point,
            false => domain.project(light_info.center, (point - light_info.center).normalize_or(Vec3::Y)).point,
        };
        for caster in &casters {
            let corners =
                caster.with_margin(compute_caster_padding(&domain, light_info, caster)).corners().map(project);
            let rectangle = [Vec2::min, Vec2::max].map(|select| corners.into_iter().reduce(select).unwrap_or_default());
            rasterize_rectangle(
                &mut cells,
                light,
                rectangle,
                probability * CASTER_PRIOR_FRACTION / casters.len() as f64,
            );
        }
        if let Some([low, high]) =
            compute_interdecile_bounds(visible_points.iter().map(|&point| project(point)).collect())
                .filter(|_| max_caster_count > 0)
        {
            for scale in VISIBLE_REGION_SCALES {
                let center = 0.5 * (low + high);
                let half_width = 0.5 * scale * (high - low).max_element();
                rasterize_rectangle(
                    &mut cells,
                    light,
                    [center - half_width, center + half_width],
                    probability * VISIBLE_PRIOR_FRACTION / VISIBLE_REGION_SCALES.len() as f64,
                );
            }
        }
        rasterize_rectangle(&mut cells, light, [Vec2::NEG_ONE, Vec2::ONE], probability * UNIFORM_PRIOR_FRACTION);
    }
    cells
}

/// Returns how far the photons of an area light deviate, at `caster`, from the line between its centre and their
/// target.
fn compute_caster_padding(domain: &EmissionDomain, light: &LightInfo, caster: &Bounds) -> f32 {
    match *domain {
        EmissionDomain::Sphere { centre, radius, .. } => {
            light.radius * (1.0 - centre.distance(caster.center()) / radius).abs()
        }
        _ => 0.0,
    }
}

/// Returns the minimum and maximum corners of the 10th to 90th percentiles on each axis.
fn compute_interdecile_bounds(mut points: Vec<Vec2>) -> Option<[Vec2; 2]> {
    let last = points.len().checked_sub(1)?;
    let [x, y] = [0, 1].map(|axis| {
        points.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        [points[last / 10][axis], points[last - last / 10][axis]]
    });
    Some([0, 1].map(|end| Vec2::new(x[end], y[end])))
}

/// Divides `probability` equally among the cells that cover a rectangle, and appends them to `cells`. A rectangle
/// outside the domain has no cells.
fn rasterize_rectangle(cells: &mut Vec<QuadtreeCell>, light: u32, corners: [Vec2; 2], probability: f64) {
    if corners[0].cmpgt(Vec2::ONE).any() || corners[1].cmplt(Vec2::NEG_ONE).any() {
        return;
    }
    let [low, high] = corners.map(|corner| corner.max(Vec2::NEG_ONE).min(Vec2::ONE));
    let side = (high - low).max_element();
    let first =
        QuadtreeCell::from_point(light, low, if side >= 2.0 { 1.0 } else { side / CELLS_PER_RECTANGLE_SIDE }, 0.0);
    let last = QuadtreeCell::compute_coordinates(high, first.level);
    let covered: Vec<_> =
        (first.coordinates[0]..=last[0]).flat_map(|x| (first.coordinates[1]..=last[1]).map(move |y| [x, y])).collect();
    cells.extend(covered.iter().map(|&coordinates| QuadtreeCell {
        coordinates,
        weight: probability / covered.len() as f64,
        ..first
    }));
}
