//! The photon overlay: photon hits as the camera sees them.

use crate::compile::camera::CameraBuffers;
use crate::imaging::{Image, luminance, median};
use crate::kernel::integrator::{LightPathAov, PhotonTechnique};
use crate::kernel::math::{Rgb, channel_mean};
use crate::render::backend::cpu;
use crate::render::batch::BatchOutput;
use crate::render::batch_runner::{BatchRequest, BatchRunner};
use crate::render::schedule::batch_plan::BatchPlan;

/// Makes a stored photon a dot of about one pixel, at the automatic radius.
const OVERLAY_RADIUS_SCALE: f32 = 0.5;
/// Relative difference between two sums that is attributed to rounding.
const RELATIVE_TOLERANCE: f32 = 1e-4;
const BACKGROUND_COLOR: Rgb = Rgb::splat(0.08);
const SURFACE_PHOTON_COLOR: Rgb = Rgb::new(1.0, 0.45, 0.05);
const VOLUME_PHOTON_COLOR: Rgb = Rgb::new(0.05, 0.6, 1.0);

/// The hits of a small batch of photons, emitted with the render's distribution. Those behind glass appear at their
/// refracted positions.
#[derive(Clone, Debug)]
pub struct Landings {
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// For each pixel, row by row from the top, the radiance of photons on surfaces; zero where there are none.
    pub surfaces: Vec<f32>,
    /// The same for photons in media.
    pub media: Vec<f32>,
    /// One entry for each light that emitted photons.
    pub lights: Vec<LightReach>,
    /// The width of a pixel, in scene units, at the median depth of the surfaces with photons, or else of all surfaces.
    pub pixel_width: Option<f32>,
}

/// How many of a light's photons contribute to the image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LightReach {
    /// Where the scene describes the light, such as `lights[0]`.
    pub light: String,
    /// Photons emitted.
    pub emitted: u64,
    /// Photons that contributed to a pixel.
    pub seen: u64,
}

impl Landings {
    /// Returns orange dots for surfaces and blue ones for media, over a dim grey copy of `image`, which must have the
    /// same size.
    pub fn over(&self, image: &Image) -> Image {
        let greys: Vec<f32> = image.pixels.iter().map(|&pixel| luminance(pixel)).collect();
        let layers =
            [(&greys, BACKGROUND_COLOR), (&self.surfaces, SURFACE_PHOTON_COLOR), (&self.media, VOLUME_PHOTON_COLOR)]
                .map(|(values, color)| (values, color, compute_positive_median(values.iter().copied()).unwrap_or(1.0)));
        let iter_colors = |index: usize| {
            layers
                .iter()
                .map(move |(values, color, median_value)| *color * apply_reinhard(values[index], *median_value))
        };
        let pixels = (0..self.surfaces.len()).map(|index| iter_colors(index).sum::<Rgb>().into()).collect();
        Image { width: self.size[0], height: self.size[1], pixels, alpha: None }
    }
}

fn apply_reinhard(value: f32, median_value: f32) -> f32 {
    value.max(0.0) / (value.max(0.0) + median_value)
}

fn compute_positive_median(values: impl Iterator<Item = f32>) -> Option<f32> {
    median(values.filter(|value| *value > 0.0))
}

/// Renders two batches with the same camera paths and different photons, so that all else cancels in their difference.
/// `uniform_weight` is the relative MSE weight of every pixel.
pub fn render_photon_overlay(
    runner: &BatchRunner,
    camera: &CameraBuffers,
    photon_count: u32,
    uniform_weight: f32,
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Landings {
    let size = camera.resolution();
    let sample_ranges = vec![[0, 1]; size[0] as usize * size[1] as usize];
    let counts = PhotonTechnique::ALL.map(|technique| {
        let is_active = runner.scene_analysis.active_techniques[technique as usize];
        technique
            .schedule_properties()
            .overlay_divisor
            .filter(|_| is_active)
            .map_or(0, |divisor| photon_count.div_ceil(divisor))
    });
    let plan = BatchPlan::new_pilot(counts, OVERLAY_RADIUS_SCALE);
    let uniform_weights = vec![uniform_weight; sample_ranges.len()];
    let [first, second] = [Default::default(), counts.map(u64::from)].map(|photon_index_offsets| {
        let request = BatchRequest {
            plan,
            seed: runner.scene.render.seed,
            batch_index: 0,
            photon_index_offsets,
            camera,
            sample_ranges: &sample_ranges,
            rel_mse_weights: Some(&uniform_weights),
            records_light_visibility: false,
            has_aovs: true,
        };
        runner.with_batch_input(&request, should_stop, |input| cpu::render_batch(input, &runner.compiled_scene))
    });
    let extract_photons = |aov: LightPathAov, splat_index: usize| -> Vec<f32> {
        let get_radiance =
            |output: &BatchOutput, index: usize| channel_mean(output.aovs[index].light_path_aovs[aov as usize].into());
        let extract_pixel = |index: usize| {
            let [a, b] = [&first, &second].map(|output| get_radiance(output, index));
            let stored = if (a - b).abs() > RELATIVE_TOLERANCE * (a + b) { (a - b).abs() } else { 0.0 };
            stored + channel_mean(first.get_splats(index)[splat_index] + second.get_splats(index)[splat_index])
        };
        (0..sample_ranges.len())
            .map(|index| {
                if first.pixels[index].sample_count == second.pixels[index].sample_count {
                    extract_pixel(index)
                } else {
                    0.0
                }
            })
            .collect()
    };
    let surfaces = extract_photons(LightPathAov::Caustic, 0);
    let media = extract_photons(LightPathAov::Volume, 1);

    let iter_depths = || first.aovs.iter().map(|pixel| pixel.depth / pixel.feature_weight);
    let lit_depths = iter_depths().zip(&surfaces).filter(|(_, radiance)| **radiance > 0.0).map(|(depth, _)| depth);
    let cone = camera.as_view().pixel_footprint();
    let pixel_width = compute_positive_median(lit_depths)
        .or_else(|| compute_positive_median(iter_depths()))
        .map(|depth| cone.width + cone.spread_angle * depth);
    Landings {
        size,
        surfaces,
        media,
        lights: count_contributing_photons(&runner.compiled_scene.light_names, [&first, &second]),
        pixel_width,
    }
}

fn count_contributing_photons(light_names: &[String], outputs: [&BatchOutput; 2]) -> Vec<LightReach> {
    let mut lights: Vec<_> =
        light_names.iter().map(|name| LightReach { light: name.clone(), emitted: 0, seen: 0 }).collect();
    for (emission, score) in
        outputs.iter().flat_map(|output| &output.photon_passes).flat_map(|pass| &pass.scored_emissions)
    {
        let light = &mut lights[emission.light as usize];
        light.emitted += 1;
        light.seen += u64::from(*score > 0.0);
    }
    lights.retain(|light| light.emitted > 0);
    lights
}
