//! Analyses the scene with a few probe rays, once before the first batch.

use glam::{UVec2, Vec3};

use super::adaptive::emission_guiding::{self, EmissionQuadtrees, QuadtreeCell, TargetRegion};
use super::adaptive::parameters::{CAMERA_EXCLUSION_FRACTION, MIN_VISIBLE_THROUGHPUT, PROBE_GRID_RESOLUTION};
use super::backend::cpu::{CpuIntersector, CpuPhotonMaps};
use super::initial_media::InitialMedia;
use super::photon_technique::{PerTechnique, SceneMap};
use super::switches::Techniques;
use crate::compile::CompiledScene;
use crate::compile::camera::CameraBuffers;
use crate::imaging::median;
use crate::kernel::bsdf::Bsdf;
use crate::kernel::integrator::{EmissionDomain, Integrator, IntegratorParams, PathObserver, PhotonTechnique};
use crate::kernel::math::Rgb;
use crate::kernel::scene_view::SceneView;
use crate::kernel::shape::SurfaceInteraction;
use crate::scene::{Mode, Scene};

/// Properties of the scene and camera that are constant during a render.
pub(super) struct SceneAnalysis {
    pub initial_media: InitialMedia,
    pub emission_domains: Vec<EmissionDomain>,
    pub prior_cells: Vec<QuadtreeCell>,
    /// Additional prior cells for techniques with `has_camera_exclusion`.
    pub near_camera_prior_cells: Vec<QuadtreeCell>,
    /// Initial radius of the sphere around a camera in a scattering medium within which splats are dropped.
    pub camera_exclusion_radius: f32,
    /// Whether the scene enables each technique and can have light paths of its kind.
    pub active_techniques: PerTechnique<bool>,
    /// Whether glints are solved for: the scene has a specular material and a light that can be small.
    pub has_glints: bool,
}

impl SceneAnalysis {
    pub fn new(scene: &Scene, compiled_scene: &CompiledScene, camera: &CameraBuffers, techniques: Techniques) -> Self {
        let intersector = &CpuIntersector::new(&compiled_scene.geometry);
        let initial_media = InitialMedia::new(compiled_scene, &compiled_scene.get_scene_view(camera));
        let scene_view = initial_media.apply_to(compiled_scene.get_scene_view(camera));
        let light_indices = 0..scene_view.lights.light_count();

        let has_casters = !compiled_scene.caster_bounds.is_empty()
            || compiled_scene.has_unbounded_caster
            || compiled_scene.has_scattering_media;
        let has_emitters = light_indices.clone().any(|light| emission_guiding::can_emit_photons(&scene_view, light));
        // The shortest path that photons can carry has three segments.
        let needs_photons = has_casters
            && has_emitters
            && scene.render.mode == Mode::Photons
            && scene.render.max_depth.is_none_or(|max_depth| max_depth > 2);
        let active_techniques = PhotonTechnique::ALL.map(|technique| {
            let scene_map = technique.schedule_properties().scene_map;
            needs_photons
                && scene_map.get_settings(&scene.photons).enabled
                && (scene_map == SceneMap::Caustic || compiled_scene.has_scattering_media)
                && (technique != PhotonTechnique::IndirectMap || techniques.indirect_map)
        });
        let mut emission_domains = Vec::new();
        let mut prior_cells = Vec::new();
        let mut near_camera_prior_cells = Vec::new();
        let mut camera_exclusion_radius = 0.0;
        if active_techniques.contains(&true) {
            let visible_points = find_visible_points(&scene_view, intersector);
            let view_center = compute_median_point(&visible_points).unwrap_or(scene_view.bounds.center());
            camera_exclusion_radius = scene_view.get_camera_scattering_medium().map_or(0.0, |medium| {
                let depth = if visible_points.is_empty() {
                    f32::INFINITY
                } else {
                    view_center.distance(scene_view.camera.position_at(0.0))
                };
                // The least attenuated channel carries most of the multiple scattering.
                let sigma_t = scene_view.media.get_max_sigma_t(medium);
                let least_sigma_t = Rgb::select(sigma_t.cmpgt(Rgb::ZERO), sigma_t, Rgb::INFINITY).min_element();
                CAMERA_EXCLUSION_FRACTION * depth.min(1.0 / least_sigma_t)
            });
            let build_domain = |light| {
                emission_guiding::build_emission_domain(
                    &scene_view,
                    light,
                    view_center,
                    compiled_scene.has_unbounded_caster,
                )
            };
            emission_domains = light_indices.map(build_domain).collect();
            prior_cells = emission_guiding::build_prior_cells(
                &scene_view,
                &emission_domains,
                &compiled_scene.caster_bounds,
                if scene.photons.aim { &visible_points } else { &[] },
            );
            if scene.photons.aim && techniques.prior_refinement {
                let refine_towards = |target: Option<TargetRegion>| {
                    target.map_or(Vec::new(), |target| {
                        emission_guiding::refine_prior(
                            &scene_view,
                            intersector,
                            &emission_domains,
                            &prior_cells,
                            target,
                        )
                    })
                };
                near_camera_prior_cells = refine_towards(TargetRegion::from_camera_in_medium(&scene_view));
                prior_cells.extend(refine_towards(TargetRegion::from_visible_points(
                    &scene_view,
                    view_center,
                    &visible_points,
                )));
            }
        }
        Self {
            emission_domains,
            prior_cells,
            near_camera_prior_cells,
            camera_exclusion_radius,
            active_techniques,
            has_glints: techniques.glint_solver
                && scene.render.mode != Mode::Naive
                && scene_view.materials.materials.iter().any(|material| material.lobe_flags.has_specular)
                && scene_view.lights.infos.iter().any(|light| light.casts_glints),
            initial_media,
        }
    }
}

/// Returns the median along each axis, or `None` for fewer than two points.
fn compute_median_point(points: &[Vec3]) -> Option<Vec3> {
    let compute_axis_median = |axis: usize| median(points.iter().map(|point| point[axis]));
    (points.len() > 1).then_some(Vec3::new(compute_axis_median(0)?, compute_axis_median(1)?, compute_axis_median(2)?))
}

/// Returns the first non-specular vertices of a grid of camera paths.
fn find_visible_points(scene_view: &SceneView, intersector: &CpuIntersector) -> Vec<Vec3> {
    struct VisiblePointCollector(Vec<Vec3>);
    impl PathObserver for VisiblePointCollector {
        fn record_features(&mut self, point: &SurfaceInteraction, _: f32, throughput: Rgb, _: &Bsdf) {
            self.0.extend((throughput.max_element() > MIN_VISIBLE_THROUGHPUT).then_some(point.position));
        }
    }
    let empty_quadtrees = EmissionQuadtrees::default();
    let params = IntegratorParams::new_probe(&[], empty_quadtrees.view());
    let integrator = Integrator { scene: scene_view, intersector, params: &params };
    let mut collector = VisiblePointCollector(Vec::new());
    for index in 0..PROBE_GRID_RESOLUTION * PROBE_GRID_RESOLUTION {
        let film_position = (UVec2::new(index % PROBE_GRID_RESOLUTION, index / PROBE_GRID_RESOLUTION).as_vec2() + 0.5)
            / PROBE_GRID_RESOLUTION as f32;
        let pixel = (film_position * scene_view.camera.params.resolution).as_uvec2();
        integrator.sample_pixel(&CpuPhotonMaps::default(), &mut collector, (0, pixel), index.into(), false);
    }
    collector.0
}
