//! Shadow catchers, by differential rendering (Debevec 1998): the render is compared with one of the catchers alone.

use super::surfaces::SurfaceLayers;
use crate::imaging::{Image, Layer};
use crate::kernel::math::{Rgb, channel_mean};

/// Added to both sides of the ratio, as a fraction of the reference's mean, so that unlit catchers have the ratio 1.
const RATIO_EPSILON: f32 = 1e-3;

/// The radiance of a catcher, per unit of coverage.
#[derive(Clone, Copy)]
struct CatcherRadiance {
    with_objects: Rgb,
    without_objects: Rgb,
}

/// One pixel of an image that has been separated from its catchers.
struct SeparatedPixel {
    foreground: Rgb,
    foreground_alpha: f32,
    catcher_coverage: f32,
    /// The factor by which the objects change the catcher's radiance.
    ratio: Rgb,
    reference_radiance: Rgb,
}

pub(super) struct Separation {
    pixels: Vec<SeparatedPixel>,
}

/// Returns the radiance of the catchers in each pixel that shows only them. It is extended ring by ring into the pixels
/// that also show an object, because their own radiance is a mixture.
fn estimate_catcher_radiances(
    image: &Image,
    reference: &Image,
    surfaces: &SurfaceLayers,
) -> Vec<Option<CatcherRadiance>> {
    let has_surface = |index, is_shadow_catcher| {
        surfaces.get_coverages(index).iter().any(|entry| entry.is_shadow_catcher == is_shadow_catcher)
    };
    let measure_radiance = |index| {
        (has_surface(index, true) && !has_surface(index, false)).then(|| CatcherRadiance {
            with_objects: image.straight(index).into(),
            without_objects: reference.straight(index).into(),
        })
    };
    let mut radiances: Vec<_> = (0..image.pixels.len()).map(measure_radiance).collect();
    let [width, height] = [image.width, image.height].map(|side| side as usize);
    let iter_neighbors = |index: usize| {
        let get_window = |center: usize, length: usize| center.saturating_sub(1)..(center + 2).min(length);
        get_window(index / width, height)
            .flat_map(move |y| get_window(index % width, width).map(move |x| y * width + x))
    };
    let is_pending = |radiances: &[Option<_>], index: usize| radiances[index].is_none() && has_surface(index, true);
    let mut ring: Vec<_> = (0..radiances.len()).filter(|&index| is_pending(&radiances, index)).collect();
    while !ring.is_empty() {
        let average_neighbors = |&index: &usize| {
            let neighbors = iter_neighbors(index).filter_map(|neighbor| radiances[neighbor]);
            let count = neighbors.clone().count() as f32;
            let mean = CatcherRadiance {
                with_objects: neighbors.clone().map(|radiance| radiance.with_objects).sum::<Rgb>() / count,
                without_objects: neighbors.map(|radiance| radiance.without_objects).sum::<Rgb>() / count,
            };
            (count > 0.0).then_some((index, mean))
        };
        let updates: Vec<_> = ring.iter().filter_map(average_neighbors).collect();
        updates.iter().for_each(|&(index, mean)| radiances[index] = Some(mean));
        ring = updates.iter().flat_map(|&(index, _)| iter_neighbors(index)).collect();
        ring.retain(|&index| is_pending(&radiances, index));
        ring.sort_unstable();
        ring.dedup();
    }
    radiances
}

impl Separation {
    pub fn new(image: &Image, reference: &Image, surfaces: &SurfaceLayers) -> Self {
        let radiances = estimate_catcher_radiances(image, reference, surfaces);
        let reference_sum: f64 =
            radiances.iter().flatten().map(|radiance| f64::from(channel_mean(radiance.without_objects))).sum();
        let reference_mean = reference_sum as f32 / radiances.iter().flatten().count() as f32;
        let epsilon = (RATIO_EPSILON * reference_mean).max(f32::MIN_POSITIVE);
        let separate_pixel = |(index, radiance): (usize, Option<CatcherRadiance>)| {
            let coverages = surfaces.get_coverages(index);
            let catchers = coverages.iter().filter(|entry| entry.is_shadow_catcher);
            let is_only_catcher = !coverages.is_empty() && catchers.clone().count() == coverages.len();
            let alpha = image.coverage(index);
            let catcher_coverage =
                if is_only_catcher { alpha } else { catchers.map(|entry| entry.coverage).sum::<f32>().min(alpha) };
            let unchanged = Rgb::from(reference.straight(index));
            let CatcherRadiance { with_objects, without_objects } =
                radiance.unwrap_or(CatcherRadiance { with_objects: unchanged, without_objects: unchanged });
            let color = Rgb::from(image.pixels[index]);
            SeparatedPixel {
                foreground: match is_only_catcher {
                    true => Rgb::ZERO,
                    false => (color - with_objects * catcher_coverage).max(color.min(Rgb::ZERO)),
                },
                foreground_alpha: alpha - catcher_coverage,
                catcher_coverage,
                ratio: (with_objects.max(Rgb::ZERO) + epsilon) / (without_objects.max(Rgb::ZERO) + epsilon),
                reference_radiance: without_objects,
            }
        };
        Self { pixels: radiances.into_iter().enumerate().map(separate_pixel).collect() }
    }

    /// Replaces the catchers in `image` with shadows as alpha, and caustics as added light. Over a background that
    /// equals the reference, the result is the render.
    pub fn write_image(&self, image: &mut Image) {
        let composite_pixel = |pixel: &SeparatedPixel| {
            let transmittance = pixel.ratio.min_element().min(1.0);
            let added_light = (pixel.ratio - transmittance) * pixel.reference_radiance;
            let color: [f32; 3] = (pixel.foreground + added_light * pixel.catcher_coverage).into();
            (color, pixel.foreground_alpha + pixel.catcher_coverage * (1.0 - transmittance))
        };
        let (pixels, alpha) = self.pixels.iter().map(composite_pixel).unzip();
        image.pixels = pixels;
        image.alpha = Some(alpha);
    }

    /// Returns the objects without the catchers, and the factor on the background behind them.
    pub fn resolve_layers(&self) -> [Layer; 2] {
        let compute_factor = |pixel: &SeparatedPixel| {
            let catcher_fraction = pixel.catcher_coverage / (1.0 - pixel.foreground_alpha).max(f32::MIN_POSITIVE);
            Rgb::ONE.lerp(pixel.ratio, catcher_fraction.min(1.0)).into()
        };
        let foreground: Vec<_> =
            self.pixels.iter().map(|pixel| pixel.foreground.extend(pixel.foreground_alpha).into()).collect();
        let factors: Vec<_> = self.pixels.iter().map(compute_factor).collect();
        [Layer::interleaved("foreground", ["R", "G", "B", "A"], &foreground), Layer::rgb("shadow_catcher", &factors)]
    }
}
