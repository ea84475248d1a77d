//! The stages of the denoiser, from the layers to the image.

use fearless_simd::prelude::*;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::blend::Blender;
use super::estimate::{Dual, Estimate};
use super::features::Features;
use super::input::{DenoiserInput, LayerKind, NoisyPixel};
use super::layer_filter::LayerFilter;
use super::oidn::{self, OidnError};
use super::parameters::{
    ENERGY_WINDOW, ERROR_FLOOR, MAX_ENERGY_FACTOR, OIDN_BLEND, OIDN_PROBE_STEP, get_layer_parameters,
};
use super::planes::{Planes, Position, Size, build_planes, update_planes};

/// The peak of the denoiser's buffers.
pub(crate) const BYTES_PER_PIXEL: usize = size_of::<[f32; 54]>();
/// Normalised radiance is limited to this, so that its fourth power is finite.
const MAX_RADIANCE: f32 = 1e8;

/// How the noise of a finished image is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Denoiser {
    /// Tidelight's own filters, which need no other files.
    Builtin,
    /// The same, blended with Intel's Open Image Denoise, whose library must be installed.
    Oidn,
}

impl Denoiser {
    /// Returns an error that says how to install the denoiser, if it cannot run.
    pub fn check(self) -> Result<(), OidnError> {
        if self == Self::Oidn { oidn::Device::new().map(drop) } else { Ok(()) }
    }
}

/// The input, in units of its typical radiance, so that no result depends on the scale of the lights.
struct Pipeline<'a> {
    input: &'a DenoiserInput<'a>,
    size: Size,
    typical_radiance: f32,
}

/// Returns the denoised pixels. They do not depend on the thread count.
pub(crate) fn denoise_image(input: &DenoiserInput, denoiser: Denoiser) -> Result<Vec<[f32; 3]>, OidnError> {
    let size = Size { width: input.resolution[0] as usize, height: input.resolution[1] as usize };
    // Means of square roots are insensitive to visible lights and to outliers.
    let roots = Planes::from_pixels(size, |index| {
        let sum: f32 = input.layers.iter().flat_map(|&kind| (input.get_pixel)(kind, index).color).sum();
        [(sum / 3.0).max(0.0).sqrt()]
    });
    let pipeline = Pipeline { input, size, typical_radiance: compute_typical_radiance(&roots) };
    let mut blender = Blender::new(pipeline.compute_error_weights(roots));
    let mut result = pipeline.filter_layers(&mut blender);
    let raw = pipeline.load_raw_image();
    if denoiser == Denoiser::Oidn {
        blender.blend_into(&mut result, &pipeline.run_oidn(&raw)?, &raw, OIDN_BLEND);
    }
    let colors = restore_energy(&result, &raw);
    let restore_units = |index| colors.get_pixel(index).map(|value| value * pipeline.typical_radiance);
    Ok(pipeline.iter_indices().map(restore_units).collect())
}

/// Returns the squared mean of the positive `roots`, or 1 for a black image.
fn compute_typical_radiance(roots: &Planes<1>) -> f32 {
    let values = (0..roots.size.width * roots.size.height).map(|index| f64::from(roots.get_pixel(index)[0]));
    let (sum, count) =
        values.filter(|&root| root > 0.0).fold((0.0, 0.0), |(sum, count), root| (sum + root, count + 1.0));
    Some(f64::powi(sum / count, 2) as f32).filter(|value| value.is_normal()).unwrap_or(1.0)
}

impl Pipeline<'_> {
    fn compute_error_weights(&self, mut roots: Planes<1>) -> Planes<1> {
        roots.apply_tent_filter(1, 1, &mut Planes::new(self.size));
        update_planes!(roots, |_position, [root]| {
            let radiance = (root * root / self.typical_radiance).min(MAX_RADIANCE);
            [(radiance * radiance + ERROR_FLOOR * ERROR_FLOOR).recip()]
        });
        roots
    }

    fn iter_indices(&self) -> rayon::range::Iter<usize> {
        (0..self.size.width * self.size.height).into_par_iter()
    }

    /// Returns the colour, the probe and the variance.
    fn load_pixel(&self, kind: LayerKind, index: usize) -> [f32; 7] {
        let scale = self.typical_radiance.recip();
        let normalize =
            |value: f32| if value.is_nan() { 0.0 } else { (value * scale).clamp(-MAX_RADIANCE, MAX_RADIANCE) };
        let NoisyPixel { color, probe, variance } = (self.input.get_pixel)(kind, index);
        let [color, probe] = [color.map(normalize), probe.map(normalize)];
        [color[0], color[1], color[2], probe[0], probe[1], probe[2], normalize(variance.sqrt()).powi(2)]
    }

    fn load_raw_image(&self) -> Estimate {
        Planes::from_pixels(self.size, |index| {
            let layers = self.input.layers.iter().map(|&kind| self.load_pixel(kind, index));
            layers.fold([0.0; 6], |sums, pixel| std::array::from_fn(|channel| sums[channel] + pixel[channel]))
        })
    }

    /// Returns the sum of the filtered layers.
    fn filter_layers(&self, blender: &mut Blender) -> Estimate {
        let mut filter = LayerFilter::new(self.size, Features::new(self.size, self.input.get_features));
        let mut sum = Estimate::new(self.size);
        let is_lit = |&&kind: &&LayerKind| {
            self.iter_indices().any(|index| (self.input.get_pixel)(kind, index).color != [0.0; 3])
        };
        for &kind in self.input.layers.iter().filter(is_lit) {
            let layer = filter.filter_layer(|index| self.load_pixel(kind, index), &get_layer_parameters(kind), blender);
            update_planes!(sum, |position, channels| (Dual::from_channels(channels) + Dual::load(layer, position))
                .to_channels());
        }
        sum
    }

    /// Runs OIDN twice, for its derivative by finite differences.
    fn run_oidn(&self, raw: &Estimate) -> Result<Estimate, OidnError> {
        let device = oidn::Device::new()?;
        let (albedo, normals): (Vec<_>, Vec<_>) =
            self.iter_indices().map(self.input.get_features).map(|features| (features.albedo, features.normal)).unzip();
        let filter_perturbed = |step: f32| {
            let perturb = |pixel: [f32; 6]| [0, 1, 2].map(|channel| pixel[channel] + step * pixel[channel + 3]);
            let mut colors: Vec<_> = self.iter_indices().map(|index| perturb(raw.get_pixel(index))).collect();
            device.filter_image(self.size, &mut colors, &albedo, &normals).map(|()| colors)
        };
        let colors = filter_perturbed(0.0)?;
        let perturbed = filter_perturbed(OIDN_PROBE_STEP)?;
        Ok(Planes::from_pixels(self.size, |index| {
            let color = colors[index];
            let derivative = [0, 1, 2].map(|channel| (perturbed[index][channel] - color[channel]) / OIDN_PROBE_STEP);
            bytemuck::cast([color, derivative])
        }))
    }
}

/// Returns the colours of `estimate`, with the local mean of `raw`. Filters lose the energy of outliers. It is returned
/// in proportion to the squared radiance, which adds the least relative error.
fn restore_energy(estimate: &Estimate, raw: &Estimate) -> Planes<3> {
    let mut sums = build_planes!(raw.size, |position| {
        let color = Dual::load(estimate, position).value;
        let [residual, share] = [(Dual::load(raw, position).value - color).0, (color * color.compute_sum()).0];
        [residual[0], residual[1], residual[2], share[0].abs(), share[1].abs(), share[2].abs()]
    });
    sums.apply_window(ENERGY_WINDOW, &mut Planes::new(raw.size));
    build_planes!(raw.size, |position| {
        let color = Dual::load(estimate, position).value;
        let sums = sums.load(position);
        let mut channels = color.0;
        for channel in 0..3 {
            let factor = sums[channel] * color.compute_sum() / (sums[channel + 3] + f32::MIN_POSITIVE) + 1.0;
            channels[channel] *= factor.max(MAX_ENERGY_FACTOR.recip()).min(MAX_ENERGY_FACTOR);
        }
        channels
    })
}
