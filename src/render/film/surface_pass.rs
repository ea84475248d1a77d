//! Traces the first surfaces of every pixel, once and on the CPU, so that they do not depend on the samples or the device.

use std::collections::HashMap;

use glam::{Vec2, Vec4Swizzles};
use rayon::prelude::*;

use super::surfaces::{SurfaceCoverage, SurfaceLayers, SurfacePoint};
use crate::compile::CompiledScene;
use crate::compile::camera::CameraBuffers;
use crate::compile::surface_ids::{SurfaceId, intern_name};
use crate::kernel::camera::Projection;
use crate::kernel::math::Ray;
use crate::kernel::sampling::{Sampler, SamplerKind};
use crate::kernel::scene_view::{MAX_INTERSECTIONS_PER_RAY, SceneView};
use crate::kernel::shape::{Intersector, RayClass, SurfaceInteraction};
use crate::render::backend::cpu::CpuIntersector;

/// The rays of every pixel, which find the pixels that show more than one surface.
const PROBE_SAMPLE_COUNT: u64 = 4;
/// The rays of such a pixel and of its neighbours.
const EDGE_SAMPLE_COUNT: u64 = 128;
/// A more transparent surface has no depth, position or normal.
const MIN_POINT_OPACITY: f32 = 0.5;

#[derive(Clone, Copy, PartialEq)]
struct IdCoverage {
    id: SurfaceId,
    coverage: f32,
}

/// What the probe rays of a pixel found.
#[derive(Clone, Copy, PartialEq)]
enum PixelContents {
    Background,
    Uniform(SurfaceId),
    Mixed,
}

struct SurfaceTracer<'a> {
    compiled_scene: &'a CompiledScene,
    scene: SceneView<'a>,
    intersector: CpuIntersector<'a>,
    width: usize,
}

impl SurfaceTracer<'_> {
    /// Calls `visit` with each surface on `ray` that the camera sees and its opacity, until it returns false.
    fn for_each_surface(&self, mut ray: Ray, mut visit: impl FnMut(&SurfaceInteraction, f32) -> bool) {
        let SceneView { geometry, materials, .. } = &self.scene;
        for _ in 0..MAX_INTERSECTIONS_PER_RAY {
            let Some(hit) = self.intersector.intersect_closest(&ray) else { return };
            let point = geometry.compute_merged_interaction(&self.intersector, &ray, &hit);
            let mut front_surface = point;
            let mut max_opacity = 0.0;
            geometry.for_each_merged_surface(&self.intersector, &point, ray.time, |surface| {
                let object = &geometry.objects[surface.object as usize];
                if object.visibility.includes(RayClass::Camera) {
                    let opacity = materials.eval_opacity(object.bindings.material, geometry, surface, ray.time);
                    // Rounding must not decide between coincident surfaces.
                    if (opacity, surface.object) > (max_opacity, front_surface.object) {
                        front_surface = *surface;
                        max_opacity = opacity;
                    }
                }
            });
            if max_opacity > 0.0 && !visit(&front_surface, max_opacity.min(1.0)) {
                return;
            }
            let next_ray = point.spawn_ray(ray.direction, ray.time);
            ray = next_ray.with_t_max(ray.t_max - (next_ray.origin - ray.origin).dot(ray.direction));
        }
    }

    fn get_pixel_center(&self, pixel_index: usize) -> Vec2 {
        Vec2::new((pixel_index % self.width) as f32, (pixel_index / self.width) as f32) + 0.5
    }

    fn get_id(&self, surface: &SurfaceInteraction) -> SurfaceId {
        self.compiled_scene.surface_names.ids[surface.object as usize]
    }

    /// Traces the ray through the centres of the pixel, the lens and the shutter interval.
    fn trace_center(&self, pixel_index: usize) -> SurfacePoint {
        let camera = &self.scene.camera;
        let time = camera.shutter().sample_time(0.5);
        let mut point = SurfacePoint::default();
        let Some(camera_ray) = camera.generate_ray(self.get_pixel_center(pixel_index), Vec2::ZERO, time) else {
            return point;
        };
        let (camera_position, frame) = camera.compute_pose(time);
        self.for_each_surface(camera_ray.ray, |surface, opacity| {
            if opacity >= MIN_POINT_OPACITY {
                let offset = surface.position - camera_position;
                let side = -surface.geometric_normal.dot(camera_ray.ray.direction).signum();
                point = SurfacePoint {
                    depth: match camera.params.projection {
                        Projection::Fisheye => offset.length(),
                        _ => offset.dot(frame.z),
                    },
                    position: (self.compiled_scene.render_origin + surface.position.as_dvec3()).as_vec3().into(),
                    normal: (surface.shading_normal * side).into(),
                    object_number: self.get_id(surface).root_index + 1,
                };
            }
            opacity < MIN_POINT_OPACITY
        });
        point
    }

    /// Replaces `coverages` with those of `sample_count` rays, which are distributed like the render's.
    fn measure_coverages(&self, pixel_index: usize, sample_count: u64, coverages: &mut Vec<IdCoverage>) {
        let camera = &self.scene.camera;
        coverages.clear();
        for sample_index in 0..sample_count {
            let mut sampler = Sampler::new(SamplerKind::Sobol, 0, pixel_index as u64, sample_index);
            let u = sampler.get_4d(0);
            let time = camera.shutter().sample_time(sampler.get_4d(1).x);
            // Like alpha, coverage ignores the sign of the filter's lobes.
            let (offset, _) = camera.filter().sample(u.xy());
            let Some(camera_ray) = camera.generate_ray(self.get_pixel_center(pixel_index) + offset, u.zw(), time)
            else {
                continue;
            };
            let mut transmittance = 1.0;
            self.for_each_surface(camera_ray.ray, |surface, opacity| {
                let id = self.get_id(surface);
                let coverage = transmittance * opacity;
                match coverages.iter_mut().find(|entry| entry.id == id) {
                    Some(entry) => entry.coverage += coverage,
                    None => coverages.push(IdCoverage { id, coverage }),
                }
                transmittance -= coverage;
                transmittance > 0.0
            });
        }
        coverages.iter_mut().for_each(|entry| entry.coverage /= sample_count as f32);
    }

    fn classify_pixel(&self, pixel_index: usize, coverages: &mut Vec<IdCoverage>) -> PixelContents {
        self.measure_coverages(pixel_index, PROBE_SAMPLE_COUNT, coverages);
        match coverages[..] {
            [] => PixelContents::Background,
            [IdCoverage { id, coverage: 1.0 }] => PixelContents::Uniform(id),
            _ => PixelContents::Mixed,
        }
    }
}

/// Returns whether the pixel is mixed, or differs from one of its eight neighbours.
fn is_edge(contents: &[PixelContents], width: usize, pixel_index: usize) -> bool {
    let get_window = |center: usize, length: usize| center.saturating_sub(1)..(center + 2).min(length);
    let own_contents = contents[pixel_index];
    own_contents == PixelContents::Mixed
        || get_window(pixel_index / width, contents.len() / width)
            .any(|y| get_window(pixel_index % width, width).any(|x| contents[y * width + x] != own_contents))
}

pub fn trace_surface_layers(compiled_scene: &CompiledScene, camera: &CameraBuffers) -> SurfaceLayers {
    let [width, height] = camera.resolution().map(|side| side as usize);
    let scene = compiled_scene.get_scene_view(camera);
    let tracer =
        SurfaceTracer { compiled_scene, scene, intersector: CpuIntersector::new(&compiled_scene.geometry), width };
    let iter_pixels = || (0..width * height).into_par_iter();
    let contents: Vec<_> =
        iter_pixels().map_init(Vec::new, |buffer, index| tracer.classify_pixel(index, buffer)).collect();
    let trace_edge = |index| {
        let mut coverages = Vec::new();
        tracer.measure_coverages(index, EDGE_SAMPLE_COUNT, &mut coverages);
        (index, coverages)
    };
    let edges: Vec<_> = iter_pixels().filter(|&index| is_edge(&contents, width, index)).map(trace_edge).collect();

    let mut layers =
        SurfaceLayers { points: iter_pixels().map(|index| tracer.trace_center(index)).collect(), ..Default::default() };
    let names = &compiled_scene.surface_names;
    let mut templates = HashMap::new();
    let mut object_indices = HashMap::new();
    let mut material_indices = HashMap::new();
    let mut edges = edges.into_iter().peekable();
    for (index, contents) in contents.into_iter().enumerate() {
        let mut add_coverage = |IdCoverage { id, coverage }| {
            let template = templates.entry(id).or_insert_with(|| SurfaceCoverage {
                object_name: intern_name(&names.format_object_name(id), &mut object_indices, &mut layers.object_names),
                material_name: intern_name(
                    names.get_material_name(id),
                    &mut material_indices,
                    &mut layers.material_names,
                ),
                is_shadow_catcher: id.is_shadow_catcher,
                coverage,
            });
            layers.coverages.push(SurfaceCoverage { coverage, ..*template });
        };
        match (edges.next_if(|(edge_index, _)| *edge_index == index), contents) {
            (Some((_, coverages)), _) => coverages.into_iter().for_each(add_coverage),
            (None, PixelContents::Uniform(id)) => add_coverage(IdCoverage { id, coverage: 1.0 }),
            (None, _) => {}
        }
        layers.coverage_ends.push(layers.coverages.len() as u32);
    }
    layers
}
