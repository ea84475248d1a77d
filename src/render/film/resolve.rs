//! Resolves the film's sums into an image and its layers.

use rayon::prelude::*;

use super::accumulation::Film;
use super::aovs::{resolve_aovs, resolve_light_groups};
use super::cel_shading::apply_cel_shading;
use super::denoising::denoise_film;
use super::shadow_catcher::Separation;
use crate::imaging::{Denoiser, Image, Layer, Metadata};
use crate::scene::{Mode, Scene};

const MIN_PIXELS_PER_TASK: usize = 16384;

/// What to make of a film.
pub struct ResolveRequest<'a> {
    pub scene: &'a Scene,
    pub film: &'a Film,
    /// Supplies the pixels that have no samples.
    pub preview: &'a Film,
    pub denoiser: Option<Denoiser>,
    pub has_layers: bool,
}

#[derive(Default)]
pub struct ResolvedFilm {
    pub image: Image,
    pub layers: Vec<Layer>,
    pub metadata: Metadata,
    pub warnings: Vec<String>,
}

impl ResolveRequest<'_> {
    /// Denoises the image, separates the shadow catchers and applies cel shading, where each is requested.
    pub fn resolve(&self) -> ResolvedFilm {
        let Self { scene, film, .. } = *self;
        let mut resolved = ResolvedFilm { image: self.resolve_raw_image(film), ..ResolvedFilm::default() };
        let ResolvedFilm { image, layers, metadata, warnings } = &mut resolved;
        let reference = film.catcher_reference.as_deref().filter(|reference| !reference.pixels.is_empty());
        let raw_image = (self.has_layers && (self.denoiser.is_some() || reference.is_some())).then(|| image.clone());
        self.denoise_image(film, image, warnings);
        if let Some((reference, surfaces)) = reference.zip(film.surfaces.get()) {
            let mut reference_image = self.resolve_raw_image(reference);
            self.denoise_image(reference, &mut reference_image, &mut Vec::new());
            let separation = Separation::new(image, &reference_image, surfaces);
            separation.write_image(image);
            layers.extend(self.has_layers.then(|| separation.resolve_layers()).into_iter().flatten());
        }
        if let Mode::Cel(cel) = scene.render.mode
            && !film.aovs.is_empty()
        {
            apply_cel_shading(image, film, cel);
        }
        if self.has_layers {
            layers.splice(..0, resolve_aovs(film, raw_image.as_ref().unwrap_or(image)));
            layers.extend(resolve_light_groups(film, raw_image.as_ref().unwrap_or(image)));
            layers.extend(raw_image.map(|raw| Layer::rgb("raw", &raw.pixels)));
            layers.extend(film.surfaces.get().into_iter().flat_map(|surfaces| surfaces.resolve_layers(metadata)));
        }
        resolved
    }

    fn resolve_raw_image(&self, film: &Film) -> Image {
        let get_sums = |index: usize| match film.pixels.get(index) {
            Some(pixel) if pixel.weight_sum > 0.0 => *pixel,
            _ => self.preview.resample_nearest(&self.preview.pixels, film.resolution, index),
        };
        let iter_sums = || (0..film.pixel_count()).into_par_iter().with_min_len(MIN_PIXELS_PER_TASK).map(get_sums);
        let pixels = iter_sums().map(|pixel| pixel.radiance().unwrap_or_default().into()).collect();
        let is_transparent = self.scene.film.transparent;
        let alpha = is_transparent.then(|| iter_sums().map(|pixel| pixel.alpha().clamp(0.0, 1.0)).collect());
        Image { width: film.resolution[0], height: film.resolution[1], pixels, alpha }
    }

    /// Replaces the pixels of `image`, which is that of `film`. A failure loses no render, and becomes a warning.
    fn denoise_image(&self, film: &Film, image: &mut Image, warnings: &mut Vec<String>) {
        let Some(denoiser) = self.denoiser else { return };
        if film.pixels.is_empty() || film.pixels.iter().any(|pixel| pixel.weight_sum == 0.0) {
            return warnings.push("the image is not denoised, because some pixels have no samples".to_owned());
        }
        if film.noise.is_empty() {
            warnings.push("the render began without --denoise or --layers, so denoising is less effective".to_owned());
        }
        match denoise_film(film, denoiser) {
            Ok(pixels) => image.pixels = pixels,
            Err(error) => warnings.push(format!("the image is not denoised: {error}")),
        }
    }
}
