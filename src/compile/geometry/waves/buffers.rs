//! Lays out the waves of all surfaces as the flat buffers that the kernel reads.

use super::field::WaveField;
use crate::kernel::shape::{WaveBand, WaveSource, WaveSurface, Waves};

/// Owns the buffers behind [`Waves`].
#[derive(Debug, Default)]
pub(in crate::compile::geometry) struct WaveBuffers {
    surfaces: Vec<WaveSurface>,
    bands: Vec<WaveBand>,
    texels: Vec<[f32; 4]>,
}

impl WaveBuffers {
    /// Appends the waves of `object`, which must exceed every earlier one.
    pub fn add_surface(&mut self, object: u32, field: &WaveField) {
        let first_band = self.bands.len() as u32;
        self.surfaces.push(WaveSurface { object, first_band, band_count: field.bands.len() as u32, ..field.surface });
        self.bands.extend(&field.bands);
        for band in &mut self.bands[first_band as usize..] {
            if let WaveSource::Tile(tile) = &mut band.source {
                tile.first_texel += self.texels.len() as u32;
            }
        }
        self.texels.extend(&field.texels);
    }

    /// The caller sets the viewpoint.
    pub fn as_view(&self) -> Waves<'_> {
        Waves { surfaces: &self.surfaces, bands: &self.bands, texels: &self.texels, ..Waves::default() }
    }
}
