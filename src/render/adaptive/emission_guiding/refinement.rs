//! Refines the prior towards a small target, by the cross-entropy method (Rubinstein 1997). The photons that reach it
//! may be one in a million, and may arrive over any specular path.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::cell::QuadtreeCell;
use super::quadtree::EmissionQuadtrees;
use crate::kernel::integrator::{
    EmissionDomain, EmissionRecord, Integrator, IntegratorParams, Photon, PhotonSink, PhotonTechnique,
};
use crate::kernel::math::Rgb;
use crate::kernel::scene_view::SceneView;
use crate::kernel::shape::Intersector;
use crate::render::adaptive::parameters::{
    BEAM_OFFSET_DISCOUNT, CAMERA_TARGET_FRACTION, CLOSE_UP_REFINEMENT, ELITE_FRACTION, MAX_REFINEMENT_ITERATIONS,
    MAX_VIEW_EXTENT_FRACTION, MIN_PHOTONS_PER_ELITE, NEAR_CAMERA_REFINEMENT, RefinementSettings,
};

const MIN_PHOTONS_PER_TASK: usize = 64;

/// Records the least distance between a photon's deposits and `target`.
struct MinDistanceSink {
    target: Vec3,
    min_distance: f32,
}

impl PhotonSink for MinDistanceSink {
    fn store(&mut self, photon: Photon) {
        let offset = photon.position - self.target;
        // In a medium, the distance to the beam matters more than that to the point on it.
        let axial_offset = if photon.normal == Vec3::ZERO { BEAM_OFFSET_DISCOUNT * offset.dot(photon.wi) } else { 0.0 };
        self.min_distance = self.min_distance.min((offset - axial_offset * photon.wi).length());
    }

    fn splat(&mut self, _: Vec2, _: Rgb, _: u8) {}
}

/// A sphere that photons should reach.
pub struct TargetRegion {
    center: Vec3,
    radius: f32,
    technique: PhotonTechnique,
    settings: RefinementSettings,
}

impl TargetRegion {
    /// Returns the region around `view_center` with three quarters of `visible_points`, if the view is a close-up.
    pub fn from_visible_points(scene: &SceneView, view_center: Vec3, visible_points: &[Vec3]) -> Option<Self> {
        let mut distances: Vec<_> = visible_points.iter().map(|point| point.distance(view_center)).collect();
        distances.sort_unstable_by(f32::total_cmp);
        let radius = *distances.get(distances.len() * 3 / 4)?;
        let is_small = radius < MAX_VIEW_EXTENT_FRACTION * scene.bounds.radius() || !scene.infinite_planes.is_empty();
        is_small.then_some(Self {
            center: view_center,
            radius,
            technique: PhotonTechnique::CausticMap,
            settings: CLOSE_UP_REFINEMENT,
        })
    }

    /// Returns the region around a camera in a scattering medium. A beam is brighter the nearer it passes, so near
    /// beams need a high pdf.
    pub fn from_camera_in_medium(scene: &SceneView) -> Option<Self> {
        let center = scene.camera.position_at(scene.camera.shutter().sample_time(0.5));
        let radius = CAMERA_TARGET_FRACTION * scene.bounds.radius();
        scene.get_camera_scattering_medium().map(|_| Self {
            center,
            radius,
            technique: PhotonTechnique::VolumeMap,
            settings: NEAR_CAMERA_REFINEMENT,
        })
    }
}

/// Returns additional prior cells, whose total weight is about `weight_growth` times that of `prior_cells`.
pub fn refine_prior(
    scene: &SceneView,
    intersector: &(impl Intersector + Sync),
    domains: &[EmissionDomain],
    prior_cells: &[QuadtreeCell],
    TargetRegion { center, radius, technique, settings }: TargetRegion,
) -> Vec<QuadtreeCell> {
    let RefinementSettings { photons_per_iteration: photon_count, weight_growth } = settings;
    let mut cells = Vec::new();
    let mut refined_cells = Vec::new();
    for seed in 0..MAX_REFINEMENT_ITERATIONS {
        let quadtrees = EmissionQuadtrees::new(
            domains.len(),
            prior_cells,
            &cells,
            PhotonTechnique::CausticMap.schedule_properties().defensive_fraction,
        );
        let mut params = IntegratorParams { seed, ..IntegratorParams::new_probe(domains, quadtrees.view()) };
        params.photon_passes[technique as usize].count = photon_count;
        let integrator = Integrator { scene, intersector, params: &params };
        let measure_distance = |index| {
            let mut sink = MinDistanceSink { target: center, min_distance: f32::INFINITY };
            let (emission, _) = integrator.trace_photon(technique, index, &mut sink);
            sink.min_distance.is_finite().then_some((emission, sink.min_distance))
        };
        let mut hits: Vec<_> =
            (0..photon_count).into_par_iter().with_min_len(MIN_PHOTONS_PER_TASK).filter_map(measure_distance).collect();
        hits.sort_by(|a, b| a.0.light.cmp(&b.0.light).then(a.1.total_cmp(&b.1)));
        let elite = hits.chunk_by(|a, b| a.0.light == b.0.light).flat_map(|light_hits| {
            &light_hits[..((ELITE_FRACTION * photon_count as f32) as usize)
                .min(light_hits.len().div_ceil(MIN_PHOTONS_PER_ELITE))]
        });
        let elite: Vec<_> = elite.collect();
        let build_cell = |&&(EmissionRecord { light, point, pdf, .. }, _): &&(EmissionRecord, f32)| {
            let cell = QuadtreeCell::from_point(light, point, (2.0 / (photon_count as f32 * pdf)).sqrt(), 0.0);
            // This weight allocates equally many photons to every cell in the next iteration.
            QuadtreeCell { weight: 1.0 / cell.area(), ..cell }
        };
        cells = elite.iter().map(build_cell).collect();
        refined_cells
            .extend(cells.iter().map(|&cell| QuadtreeCell { weight: weight_growth.powi(seed as i32), ..cell }));
        if elite.iter().all(|(_, distance)| *distance <= radius) {
            break;
        }
    }
    let sum_weights = |cells: &[QuadtreeCell]| cells.iter().map(|cell| cell.weight).sum::<f64>();
    let scale = weight_growth * sum_weights(prior_cells) / sum_weights(&refined_cells);
    QuadtreeCell::merge_duplicates(
        refined_cells
            .into_iter()
            .flat_map(|cell| QuadtreeCell { weight: cell.weight * scale, ..cell }.apply_smoothing()),
    )
}
