//! Filters the layers one after another, in shared buffers.

use fearless_simd::Simd;

use super::blend::{Blender, Candidate};
use super::estimate::{Dual, Estimate, Triple};
use super::features::Features;
use super::parameters::{ALBEDO_OFFSET, LEVELS, LayerParameters};
use super::planes::{Planes, Position, Size, update_planes};
use super::wavelet::{Signal, filter_level, smooth_variance};

/// The factor that is divided out of a layer while it is filtered, so that textures stay sharp.
#[derive(Clone, Copy)]
struct Modulation<'a> {
    features: &'a Features,
    has_albedo: bool,
}

impl Modulation<'_> {
    #[inline(always)]
    fn load<S: Simd>(self, position: Position<S>) -> Triple<S> {
        match self.has_albedo {
            true => self.features.load_albedo(position) + position.splat(ALBEDO_OFFSET),
            false => Triple([position.splat(1.0); 3]),
        }
    }
}

struct ModulatedSignal<'a> {
    signal: &'a Signal,
    modulation: Modulation<'a>,
}

impl Candidate for ModulatedSignal<'_> {
    #[inline(always)]
    fn evaluate<S: Simd>(&self, position: Position<S>) -> Dual<S> {
        Dual::load(self.signal, position) * self.modulation.load(position)
    }
}

pub(super) struct LayerFilter {
    features: Features,
    signal: Signal,
    scratch: Signal,
    gray: Planes<3>,
    raw: Estimate,
    result: Estimate,
}

impl LayerFilter {
    pub fn new(size: Size, features: Features) -> Self {
        Self {
            features,
            signal: Signal::new(size),
            scratch: Signal::new(size),
            gray: Planes::new(size),
            raw: Estimate::new(size),
            result: Estimate::new(size),
        }
    }

    /// `get_pixel` returns the channels of a [`Signal`].
    pub fn filter_layer(
        &mut self,
        get_pixel: impl Fn(usize) -> [f32; 7] + Sync,
        parameters: &LayerParameters,
        blender: &mut Blender,
    ) -> &Estimate {
        let Self { features, signal, scratch, gray, raw, result } = self;
        let modulation = Modulation { features, has_albedo: parameters.is_demodulated };
        signal.set_pixels(get_pixel);
        for estimate in [&mut *raw, &mut *result] {
            update_planes!(estimate, |position, _| Dual::load(signal, position).to_channels());
        }
        update_planes!(signal, |position, channels| {
            let factor = modulation.load(position);
            let mean_factor = factor.compute_sum() / 3.0;
            let [.., variance] = channels;
            let demodulated = Dual::from_channels(channels) * (Triple([position.splat(1.0); 3]) / factor);
            demodulated.append_channel(variance / (mean_factor * mean_factor))
        });
        for level in &LEVELS {
            smooth_variance(signal, level.neighbor_variance_weight, scratch);
            filter_level(scratch, features, parameters, level, gray, signal);
            blender.blend_into(result, &ModulatedSignal { signal, modulation }, raw, parameters.blend);
        }
        result
    }
}
