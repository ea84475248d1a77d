//! Progressive resolution: a low-resolution preview, a medium one, then the full size.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::render::{Cancel, CompiledScene, Device, Error, Options, Session, SessionConfig, WarmStart};
use crate::scene::{PhotonMap, Scene};

/// The target render time of a low-resolution preview, short enough to follow a drag.
const TARGET_PREVIEW_TIME: Duration = Duration::from_millis(30);
const MIN_LOW_RES_PIXELS: f64 = 2000.0;
/// The pixel count of the medium resolution divided by that of the low one.
const MEDIUM_RES_PIXEL_FACTOR: f64 = 5.0;
/// The medium resolution is skipped if it has at least this fraction of the full pixel count.
const MAX_MEDIUM_RES_FRACTION: f64 = 0.4;
/// The limits of the factor by which the low-resolution pixel count changes between previews.
const MIN_RESIZE_FACTOR: f64 = 0.3;
const MAX_RESIZE_FACTOR: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resolution {
    Low,
    Medium,
    Full,
}

pub(crate) struct ProgressiveRender {
    /// The last session to have finished a batch.
    current_session: Option<Session>,
    /// The resolution of the next session; `None` once `current_session` is at full resolution.
    next_resolution: Option<Resolution>,
    low_res_pixel_count: f64,
    /// From the last preview. The full resolution does not use it, so that its image equals that of `render`.
    warm_start: Option<WarmStart>,
    /// The total time of the completed batches.
    pub render_time: Duration,
}

impl Default for ProgressiveRender {
    fn default() -> Self {
        Self {
            current_session: None,
            next_resolution: Some(Resolution::Low),
            low_res_pixel_count: 4.0 * MIN_LOW_RES_PIXELS,
            warm_start: None,
            render_time: Duration::ZERO,
        }
    }
}

impl ProgressiveRender {
    pub fn current_session(&self) -> Option<&Session> {
        self.current_session.as_ref()
    }

    pub fn next_resolution(&self) -> Option<Resolution> {
        self.next_resolution
    }

    /// Returns the samples per pixel at full resolution.
    pub fn sample_count(&self) -> u64 {
        self.current_session()
            .filter(|_| self.next_resolution.is_none())
            .map_or(0, |session| session.progress().samples)
    }

    pub fn restart(&mut self) {
        self.next_resolution = Some(Resolution::Low);
        self.render_time = Duration::ZERO;
    }

    /// Renders one batch, and returns whether it completed. A low-resolution batch ignores `cancel`.
    pub fn render_next_batch(
        &mut self,
        scene: &Scene,
        compiled_scene: &Arc<CompiledScene>,
        device: Device,
        cancel: &Cancel,
    ) -> Result<bool, Error> {
        let start_time = Instant::now();
        let is_complete = match (self.next_resolution, &mut self.current_session) {
            (None, Some(session)) => {
                session.set_target_sample_count(scene.render.samples);
                session.set_exposure(scene.film.exposure);
                step_session(session)?
            }
            (resolution, _) => {
                self.start_session(resolution.unwrap_or(Resolution::Low), scene, compiled_scene, device, cancel)?
            }
        };
        self.render_time += if is_complete { start_time.elapsed() } else { Duration::ZERO };
        Ok(is_complete)
    }

    fn start_session(
        &mut self,
        resolution: Resolution,
        scene: &Scene,
        compiled_scene: &Arc<CompiledScene>,
        device: Device,
        cancel: &Cancel,
    ) -> Result<bool, Error> {
        let full_pixel_count = scene.film.window().1.map(f64::from).iter().product::<f64>();
        let medium_pixel_count = MEDIUM_RES_PIXEL_FACTOR * self.low_res_pixel_count;
        let low_pixel_count = self.low_res_pixel_count.min(full_pixel_count);
        let cancel = if resolution == Resolution::Low { Cancel::default() } else { cancel.clone() };
        let device = if resolution == Resolution::Full { device } else { Device::Cpu };
        let options = Options { layers: true, device, cancel, ..Options::default() };
        let create_session = |scene: &Scene, warm_start| {
            let config = SessionConfig { warm_start, ..Default::default() };
            Session::with_config(scene, compiled_scene.clone(), &options, config)
        };
        let mut session = match resolution {
            Resolution::Low => {
                create_session(&downscale_scene(scene, low_pixel_count / full_pixel_count), self.warm_start.as_ref())
            }
            Resolution::Medium => {
                create_session(&downscale_scene(scene, medium_pixel_count / full_pixel_count), self.warm_start.as_ref())
            }
            Resolution::Full => create_session(scene, None),
        }?;
        let start_time = Instant::now();
        if !step_session(&mut session)? {
            return Ok(false);
        }
        if resolution == Resolution::Low {
            let resize_factor =
                TARGET_PREVIEW_TIME.div_duration_f64(start_time.elapsed()).clamp(MIN_RESIZE_FACTOR, MAX_RESIZE_FACTOR);
            self.low_res_pixel_count = (low_pixel_count * resize_factor).max(MIN_LOW_RES_PIXELS);
            self.warm_start = session.create_warm_start();
        }
        self.current_session = Some(session);
        self.next_resolution = match resolution {
            Resolution::Low
                if MEDIUM_RES_PIXEL_FACTOR * self.low_res_pixel_count < MAX_MEDIUM_RES_FRACTION * full_pixel_count =>
            {
                Some(Resolution::Medium)
            }
            Resolution::Low | Resolution::Medium => Some(Resolution::Full),
            Resolution::Full => None,
        };
        Ok(true)
    }
}

fn step_session(session: &mut Session) -> Result<bool, Error> {
    let previous_sample_count = session.progress().samples;
    session.step();
    session.fault().map_or(Ok(session.progress().samples > previous_sample_count), |error| Err(error.clone().into()))
}

/// Returns `scene` with `pixel_fraction` of its pixels. Explicit photon counts and radii suit only the full size, and
/// are reset to automatic.
fn downscale_scene(scene: &Scene, pixel_fraction: f64) -> Scene {
    let mut scene = scene.clone();
    scene.film.size =
        scene.film.size.map(|side| (f64::from(side) * pixel_fraction.sqrt().min(1.0)).round().max(1.0) as u32);
    for map in [&mut scene.photons.caustic, &mut scene.photons.volume] {
        *map = PhotonMap { enabled: map.enabled, ..PhotonMap::default() };
    }
    scene
}
