//! One layer of a render or a reference image, and its conversion for display.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use crate::imaging::compare::{Comparison, Metric, Range, relative_mse};
use crate::imaging::{Denoiser, Encoding, Image, Look, median, srgb};
use crate::render::Session;
use crate::scene::limits::MAX_VIEWER_PIXELS;
use crate::viewer::http_error::{HttpError, HttpResult};

/// Sparse enough for single photons to show as separate dots.
const PIXELS_PER_OVERLAY_PHOTON: u32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DisplayLayer {
    /// The complete image.
    #[default]
    Image,
    Caustic,
    Volume,
    Direct,
    Indirect,
    Albedo,
    Normal,
    Depth,
    Error,
    /// The photon hit overlay.
    Photons,
}

impl DisplayLayer {
    /// Returns the name of the render's layer to display, or `None` if the frame is based on the complete image.
    fn aov_name(self) -> Option<&'static str> {
        match self {
            Self::Image | Self::Photons => None,
            Self::Caustic => Some("caustic"),
            Self::Volume => Some("volume"),
            Self::Direct => Some("direct"),
            Self::Indirect => Some("indirect"),
            Self::Albedo => Some("albedo"),
            Self::Normal => Some("normal"),
            Self::Depth => Some("depth"),
            Self::Error => Some("error"),
        }
    }

    /// Returns whether to update the frame at `samples` per pixel. The photon overlay costs two samples per pixel, so
    /// it is updated only at powers of 8.
    pub fn is_update_due(self, samples: u64) -> bool {
        self != Self::Photons || samples == 0 || 8u64.pow(samples.ilog(8)) == samples
    }
}

/// The error metrics to compute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MetricSet {
    /// Fast enough for every batch.
    RelativeMse,
    /// Those of `tidelight compare`.
    All,
}

#[derive(Serialize)]
pub(crate) struct Frame {
    /// Unique, so that the page fetches each frame once.
    id: u64,
    pub name: String,
    /// The scene that was rendered, or `None` for an image file.
    pub scene_name: Option<String>,
    size: [u32; 2],
    layer: DisplayLayer,
    /// Whether this is a reduced-resolution preview.
    is_preview: bool,
    #[serde(skip)]
    dynamic_range: Range,
    #[serde(skip)]
    image: Image,
}

impl Frame {
    fn new(name: String, image: Image, layer: DisplayLayer) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        let size = [image.width, image.height];
        Self { id, name, scene_name: None, size, layer, is_preview: false, dynamic_range: Range::High, image }
    }

    /// `samples` is the full-resolution sample count, which is 0 for a preview. Previews are not denoised.
    pub fn from_session(
        session: &Session,
        scene_name: Option<String>,
        layer: DisplayLayer,
        denoiser: Option<Denoiser>,
        samples: u64,
    ) -> Self {
        let image = match layer.aov_name() {
            Some(name) => extract_layer(session, name),
            None if layer == DisplayLayer::Photons => {
                let image = session.image();
                session.landings((image.width * image.height).div_ceil(PIXELS_PER_OVERLAY_PHOTON)).over(&image)
            }
            None => session.resolve_image(denoiser.filter(|_| samples > 0)),
        };
        let name = match samples {
            0 => "draft".into(),
            _ if denoiser.is_some() && layer == DisplayLayer::Image => format!("{samples} spp, denoised"),
            _ => format!("{samples} spp"),
        };
        Self { scene_name, is_preview: samples == 0, ..Self::new(name, image, layer) }
    }

    pub fn from_file(path: &Path, name: String) -> HttpResult<Self> {
        let (image, format) = Image::read_with_format(path, Encoding::Auto).map_err(HttpError::bad_request)?;
        if image.pixels.len() as u64 > MAX_VIEWER_PIXELS {
            return Err(HttpError::bad_request(format!("{name}: the viewer shows at most {MAX_VIEWER_PIXELS} pixels")));
        }
        Ok(Self { dynamic_range: Range::of(&[format]), ..Self::new(name, image, DisplayLayer::Image) })
    }

    /// Returns the linear value at `position`, given in fractions of the width and height.
    pub fn get_pixel(&self, position: [f32; 2]) -> [f32; 3] {
        let [x, y] = [0, 1].map(|axis| ((position[axis] * self.size[axis] as f32) as u32).min(self.size[axis] - 1));
        self.image.pixel(x, y)
    }

    /// Returns the value at `position` in `container`, when this frame is scaled to fit it and centred. Returns `None`
    /// in the margins.
    pub fn get_fitted_pixel(&self, position: [f32; 2], container: &Self) -> Option<[f32; 3]> {
        let size_ratios = [0, 1].map(|axis| container.size[axis] as f32 / self.size[axis] as f32);
        let scale = size_ratios[0].min(size_ratios[1]);
        let position = [0, 1].map(|axis| 0.5 + (position[axis] - 0.5) * (size_ratios[axis] / scale));
        position.iter().all(|coordinate| (0.0..=1.0).contains(coordinate)).then(|| self.get_pixel(position))
    }

    /// Returns the width and height as little-endian `u32`, followed by 8-bit sRGB and alpha.
    pub fn encode_srgba(&self, look: &Look) -> Vec<u8> {
        let pixels = self.with_display_image(look, |image, look| image.to_srgba(look));
        [self.size.map(u32::to_le_bytes).as_flattened(), pixels.as_flattened()].concat()
    }

    /// Calls `consume` with the image and look to display. Layers that are not radiance ignore `look`.
    pub fn with_display_image<T>(&self, look: &Look, consume: impl FnOnce(&Image, &Look) -> T) -> T {
        let remap = |encode: &dyn Fn(f32) -> f32| {
            let pixels = self.image.pixels.iter().map(|pixel| pixel.map(|value| srgb::decode(encode(value)))).collect();
            Image { pixels, alpha: None, ..self.image }
        };
        let default_look = Look::default();
        match self.layer {
            DisplayLayer::Normal => consume(&remap(&|value| 0.5 + 0.5 * value), &default_look),
            DisplayLayer::Depth => {
                let depths = self.image.pixels.iter().map(|pixel| pixel[0]);
                let median_depth = median(depths.filter(|&depth| depth > 0.0)).unwrap_or(1.0);
                consume(
                    &remap(&|depth| if depth > 0.0 { 1.0 / (1.0 + (depth / median_depth).powi(2)) } else { 0.0 }),
                    &default_look,
                )
            }
            DisplayLayer::Albedo | DisplayLayer::Photons => consume(&self.image, &default_look),
            _ => consume(&self.image, if self.dynamic_range == Range::Low { &default_look } else { look }),
        }
    }

    /// Returns the name and formatted value of each metric in `metric_set`.
    pub fn compute_error_metrics(
        &self,
        reference: &Self,
        look: &Look,
        metric_set: MetricSet,
    ) -> HttpResult<Vec<[String; 2]>> {
        if self.layer != reference.layer {
            return Err(HttpError::conflict("The two sides show different layers."));
        }
        if self.size != reference.size {
            let [width, height] = reference.size;
            return Err(HttpError::conflict(format!("The metrics need the reference's size, {width} × {height}.")));
        }
        let mut test = self.image.clone();
        if reference.dynamic_range == Range::Low {
            test.apply(look);
        }
        if metric_set == MetricSet::RelativeMse {
            let metric = Metric::Relmse;
            return Ok(vec![[metric.to_string(), metric.format_value(relative_mse(&test, &reference.image))]]);
        }
        Ok(Comparison::new(test, reference.image.clone(), reference.dynamic_range)
            .map_err(HttpError::internal_server_error)?
            .figures()
            .into())
    }
}

/// Returns the layer called `name`. A single channel is replicated to grey.
fn extract_layer(session: &Session, name: &str) -> Image {
    let rendered = session.resolve_output(None);
    let Some(layer) = rendered.layers.iter().find(|layer| layer.name == name) else { return rendered.image };
    let planes = [0, 1, 2].map(|channel| &layer.channels[channel % layer.channels.len()].1);
    let pixels = (0..rendered.image.pixels.len()).map(|index| planes.map(|plane| plane[index])).collect();
    Image { pixels, alpha: None, ..rendered.image }
}
