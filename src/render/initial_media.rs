//! Finds the media in which camera paths and photons start.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::backend::cpu::CpuIntersector;
use crate::compile::CompiledScene;
use crate::kernel::light::EmissionSample;
use crate::kernel::math::{INVALID_INDEX, ONE_MINUS_EPSILON, Ray};
use crate::kernel::medium::{MediumInterface, MediumStack};
use crate::kernel::sampling::{Sampler, SamplerKind, warp};
use crate::kernel::scene_view::{InitialMedium, SceneView};
use crate::kernel::shape::{Intersector, Occlusion, SurfaceInteraction};

/// The segments across a light or a lens, along which it is tested for crossing a medium interface.
const PROBE_ROW_COUNT: u32 = 8;
/// The instants of the shutter interval that are probed in a scene with motion, its two ends included.
const PROBE_TIME_COUNT: u32 = 17;
/// The rays that look for open water from a point under an opaque cover.
const RECESS_RAY_COUNT: u64 = 64;
/// Such a ray is probed at this fraction of its distance to the first surface.
const RECESS_PROBE_FRACTION: f32 = 0.9;

/// The initial media of a scene's camera and lights.
#[derive(Debug)]
pub struct InitialMedia {
    /// Where camera paths start.
    pub camera: InitialMedium,
    /// Where photons start, by light.
    pub lights: Vec<InitialMedium>,
    /// See [`SceneView::light_clearances`].
    pub light_clearances: Vec<f32>,
}

impl InitialMedia {
    /// Probes `scene_view`, which is a view of `compiled_scene`.
    pub fn new(compiled_scene: &CompiledScene, scene_view: &SceneView) -> Self {
        let has_motion = compiled_scene.has_motion || scene_view.camera.is_animated();
        let time_count = if has_motion { PROBE_TIME_COUNT } else { 1 };
        let get_time = |index: u32| scene_view.camera.shutter().sample_time(compute_fraction(index, time_count - 1));
        let prober = Prober {
            scene: scene_view,
            intersector: CpuIntersector::new(&compiled_scene.geometry),
            times: (0..time_count).map(get_time).collect(),
        };
        let probe_light = |light| {
            let clearance = prober.find_light_clearance(light);
            (prober.find_light_medium(compiled_scene, light, clearance), clearance)
        };
        let (lights, light_clearances) = (0..scene_view.lights.light_count()).into_par_iter().map(probe_light).unzip();
        Self { camera: prober.find_camera_medium(compiled_scene.camera_medium), lights, light_clearances }
    }

    /// Returns `scene_view` with these media.
    pub fn apply_to<'a>(&'a self, scene_view: SceneView<'a>) -> SceneView<'a> {
        SceneView {
            camera_initial_medium: self.camera,
            light_initial_media: &self.lights,
            light_clearances: &self.light_clearances,
            ..scene_view
        }
    }
}

/// Returns `index / last_index`, kept below 1.
fn compute_fraction(index: u32, last_index: u32) -> f32 {
    (index as f32 / last_index.max(1) as f32).min(ONE_MINUS_EPSILON)
}

/// A segment of the region in which paths start, at one time.
#[derive(Clone, Copy, PartialEq)]
struct ProbeRow {
    ends: [Vec3; 2],
    time: f32,
}

struct Prober<'a> {
    scene: &'a SceneView<'a>,
    intersector: CpuIntersector<'a>,
    times: Vec<f32>,
}

impl Prober<'_> {
    fn find_camera_medium(&self, explicit_medium: Option<u32>) -> InitialMedium {
        let camera = &self.scene.camera;
        let resolution = camera.params.resolution;
        // The rays of an orthographic camera start on a plane that an interface can cut anywhere.
        let row_count = if camera.pixel_footprint().width > 0.0 { resolution.y as u32 } else { PROBE_ROW_COUNT };
        let get_origin = |u: Vec2, time| {
            let generate = |raster| camera.generate_ray(raster, u, time);
            Some(generate(u * resolution).or_else(|| generate(0.5 * resolution))?.ray.origin)
        };
        self.find_initial_medium(&self.build_rows(row_count, get_origin), INVALID_INDEX, explicit_medium)
    }

    fn sample_light_surface(&self, light: u32, u: Vec2, time: f32) -> Option<SurfaceInteraction> {
        match self.scene.lights.sample_emission(light, u, None, time)? {
            EmissionSample::Local { interaction, .. } => Some(interaction),
            EmissionSample::Beam(beam) => {
                Some(SurfaceInteraction::new(beam.locate_aperture_point(2.0 * u - 1.0), beam.frame.z, 0.0))
            }
            EmissionSample::Distant { .. } => None,
        }
    }

    /// Returns how far the surfaces that coincide with an area light extend from it.
    fn find_light_clearance(&self, light: u32) -> f32 {
        let measure = |index: u32| {
            let u = Sampler::new(SamplerKind::Sobol, 0, 0, index.into()).get_4d(0);
            let time = self.times[index as usize % self.times.len()];
            let point = self.sample_light_surface(light, Vec2::new(u.x, u.y), time)?;
            (point.object != INVALID_INDEX).then_some(())?;
            let normal = point.geometric_normal;
            let distant_origin = point.position + normal * self.scene.bounds.radius();
            let ray = Ray::new(distant_origin, -normal, time);
            let merged = self.scene.geometry.merge_coincident_surfaces(&self.intersector, point, &ray);
            merged.is_merged.then(|| merged.position.distance(point.position) + merged.position_error)
        };
        (0..PROBE_ROW_COUNT).filter_map(measure).fold(0.0, f32::max)
    }

    fn find_light_medium(&self, compiled_scene: &CompiledScene, light: u32, clearance: f32) -> InitialMedium {
        let explicit_medium = compiled_scene.light_media[light as usize];
        if self.scene.lights.get_info(light).is_at_infinity() {
            return InitialMedium::Fixed(
                MediumStack::VACUUM.with_ambient_medium(explicit_medium.unwrap_or(INVALID_INDEX)),
            );
        }
        let get_origin = |u, time| {
            let point = self.sample_light_surface(light, u, time)?;
            Some(point.position + point.geometric_normal * (point.position_error + clearance))
        };
        let rows = self.build_rows(PROBE_ROW_COUNT, get_origin);
        // A light with an unoccluded line to the camera is in the camera's medium, bounded or not.
        let is_visible = |row: &ProbeRow| {
            row.ends.iter().any(|&origin| {
                let target = self.scene.camera.position_at(row.time);
                let ray = SurfaceInteraction::new(origin, Vec3::ZERO, 0.0).spawn_ray_to(target, 0.0, row.time);
                self.intersector.test_occlusion(&ray) == Occlusion::None
            })
        };
        let camera_medium = compiled_scene.camera_medium.filter(|_| rows.iter().any(is_visible));
        self.find_initial_medium(&rows, light, explicit_medium.or(camera_medium))
    }

    /// Returns `row_count + 1` segments that cover the region which `get_origin` maps the unit square to, at each time.
    fn build_rows(&self, row_count: u32, get_origin: impl Fn(Vec2, f32) -> Option<Vec3>) -> Vec<ProbeRow> {
        let mut rows = Vec::new();
        for &time in &self.times {
            for v in (0..=row_count).map(|row| compute_fraction(row, row_count)) {
                if let [Some(start), Some(end)] = [0.0, ONE_MINUS_EPSILON].map(|u| get_origin(Vec2::new(u, v), time)) {
                    rows.push(ProbeRow { ends: [start, end], time });
                }
            }
        }
        rows.dedup();
        rows
    }

    /// Returns a fixed stack if `explicit_medium` is given or all `rows` lie in one medium. The surface of `light`
    /// itself does not count as an interface.
    fn find_initial_medium(&self, rows: &[ProbeRow], light: u32, explicit_medium: Option<u32>) -> InitialMedium {
        let find_stack = |row: &ProbeRow| self.find_medium_stack(row.ends[0], row.time);
        let has_interfaces = !self.scene.medium_interfaces.is_empty();
        let stack = rows.get(rows.len() / 2).filter(|_| has_interfaces).map_or(MediumStack::VACUUM, find_stack);
        let is_uniform = |row: &ProbeRow| !self.crosses_interface(row, light) && find_stack(row) == stack;
        match explicit_medium {
            Some(medium) => InitialMedium::Fixed(self.override_medium(stack, medium)),
            None if !has_interfaces || rows.iter().all(is_uniform) => InitialMedium::Fixed(stack),
            None => InitialMedium::PerRay,
        }
    }

    fn crosses_interface(&self, &ProbeRow { ends: [start, end], time }: &ProbeRow, light: u32) -> bool {
        let (direction, t_max) = (end - start).normalize_and_length();
        let mut has_crossed = false;
        self.intersector.for_each_hit(&Ray { origin: start, direction, t_max, time }, |hit| {
            let bindings = self.scene.geometry.get_bindings(hit.object);
            has_crossed |=
                bindings.medium_interface != INVALID_INDEX && (light == INVALID_INDEX || bindings.light != light);
        });
        has_crossed
    }

    /// Returns the stack of a point that the scene states to be in `medium`, where the geometry implies `stack`.
    fn override_medium(&self, mut stack: MediumStack, medium: u32) -> MediumStack {
        let interfaces = self.scene.medium_interfaces;
        let is_filled = |interface: &MediumInterface| matches!(interface, &MediumInterface::Nested { medium: filling, .. } if filling == medium);
        if stack.medium != medium
            && medium != INVALID_INDEX
            && let Some(index) = interfaces.iter().position(is_filled)
        {
            stack = stack.cross_interface(interfaces, index as u32, true);
        }
        if !stack.has_volumes() {
            stack.ambient_medium = medium;
        }
        stack.medium = medium;
        stack
    }

    /// Like [`SceneView::find_medium_stack`], but also finds the water around a point in a recess, such as a niche in
    /// a pool's wall, that the water's surface does not extend over.
    fn find_medium_stack(&self, point: Vec3, time: f32) -> MediumStack {
        let stack = self.scene.find_medium_stack(&self.intersector, point, time);
        let Some(cover_height) = self.find_first_surface_above(point, time, false).filter(|_| !stack.has_volumes())
        else {
            return stack;
        };
        let probe_along = |index| {
            let u = Sampler::new(SamplerKind::Sobol, 0, 0, index).get_4d(0);
            let ray = Ray::new(point, warp::sample_uniform_sphere(Vec2::new(u.x, u.y)), time);
            let visible = ray.point_at(RECESS_PROBE_FRACTION * self.intersector.intersect_closest(&ray)?.distance);
            // A room's ceiling is above any water in it, and a recess's cover is below the surface.
            self.find_first_surface_above(visible, time, true)
                .filter(|&surface_height| surface_height > cover_height)?;
            Some(self.scene.find_medium_stack(&self.intersector, visible, time)).filter(MediumStack::has_volumes)
        };
        (0..RECESS_RAY_COUNT).find_map(probe_along).unwrap_or(stack)
    }

    /// Returns the height of the first surface above `point`, if whether it is a medium interface equals `is_interface`.
    fn find_first_surface_above(&self, point: Vec3, time: f32, is_interface: bool) -> Option<f32> {
        let ray = Ray::new(point, self.scene.containment_direction(), time);
        let hit = self.intersector.intersect_closest(&ray)?;
        let interface = self.scene.geometry.get_bindings(hit.object).medium_interface;
        ((interface != INVALID_INDEX) == is_interface).then(|| ray.point_at(hit.distance).dot(self.scene.up))
    }
}
