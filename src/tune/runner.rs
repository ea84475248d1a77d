//! Runs short trials that predict the error of a long render.
//!
//! A trial has fewer pixels and less time. Counts are scaled to preserve photons per pixel. Radii are scaled to
//! preserve their width in pixels, then reduced as the long render's radius schedule would reduce them. The trial then
//! has the long render's bias, and its variance is divided by the ratio of the times.

use std::sync::Arc;
use std::time::Duration;

use super::advice::Measurements;
use super::clock::{self, Clock, Stopwatch};
use super::error_estimator::{ErrorComponents, ErrorEstimator};
use super::{Change, Error, Options, Trial, sweep};

use crate::imaging::Image;
use crate::render::{self, CompiledScene, MapInUse, Session, Summary};
use crate::scene::{Film, Filter, PhotonMap, Scene};

/// The samples per pixel that a trial should reach, so that training of emission guiding is a small part of it.
const TARGET_TRIAL_SPP: f64 = 32.0;
const MIN_TRIAL_PIXELS: f64 = 1024.0;
const CALIBRATION_PIXEL_COUNT: f64 = 4096.0;
const MAX_PHOTON_OVERLAY_PIXELS: f64 = 640.0 * 360.0;
/// Shorter renders are dominated by setup time.
const MIN_RENDER_SECONDS: f64 = 0.02;
/// Without a given reference, one is rendered with these factors on a trial's time and radii.
const REFERENCE_TIME_FACTOR: f64 = 2.0;
const REFERENCE_RADIUS_MULTIPLIER: f32 = 0.4;
/// The fractions of a trial's time at which its error is recorded.
const SNAPSHOT_TIME_FRACTIONS: [f64; 4] = [0.125, 0.25, 0.5, 1.0];
/// The calibration render takes this fraction of the time budget, up to `MAX_CALIBRATION_SECONDS`.
const CALIBRATION_TIME_FRACTION: f64 = 0.02;
const MAX_CALIBRATION_SECONDS: f64 = 2.0;
/// The fraction of the time left after calibration that is allocated to renders.
const RENDER_TIME_FRACTION: f64 = 0.92;
/// A short target render does not shorten a trial's renders below this.
const MIN_TRIAL_SECONDS: f64 = 0.1;
const OVERLAY_PHOTONS_PER_PIXEL: f64 = 0.1;
const MIN_OVERLAY_PHOTON_COUNT: f64 = 2000.0;
/// The gather radius shrinks as samples^(-1/6) (Knaus and Zwicker 2011, α = 2/3).
const RADIUS_SCHEDULE_EXPONENT: f64 = 1.0 / 6.0;
/// The time of a trial over that of one render: two renders, and the error estimation.
const TRIAL_TIME_FACTOR: f64 = 2.05;

/// The interface through which a search runs trials.
pub(super) trait TrialEvaluator {
    /// Measures the scene with `changes` applied, using new seeds.
    fn run_trial(&mut self, changes: Vec<Change>) -> Result<Trial, Error>;
    fn has_time_for_trials(&self, trial_count: usize) -> bool;
}

pub(super) struct TrialRunner<'a> {
    renderer: ScaledRenderer<'a>,
    pub measurements: Measurements,
    error_estimator: ErrorEstimator,
    time_budget: Duration,
    /// The duration of the render to tune for.
    target_seconds: f64,
    /// The duration of each of a trial's two renders.
    trial_seconds: f64,
    on_trial: &'a mut dyn FnMut(&Trial),
}

/// Renders the scene and its variants at a reduced size.
struct ScaledRenderer<'a> {
    scene: &'a Scene,
    compiled_scene: Arc<CompiledScene>,
    size: [u32; 2],
    filter: Filter,
    radius_multiplier: f32,
    device: render::Device,
    render_count: u64,
    /// The setup time of the last render.
    setup_seconds: f64,
    stopwatch: Stopwatch,
}

#[derive(Default)]
struct Snapshot {
    seconds: f64,
    image: Image,
}

struct TrialRender {
    /// One for each of [`SNAPSHOT_TIME_FRACTIONS`].
    snapshots: Vec<Snapshot>,
    summary: Summary,
}

impl TrialRender {
    fn total_seconds(&self) -> f64 {
        self.snapshots.last().map_or(0.0, |snapshot| snapshot.seconds)
    }

    fn into_final_image(mut self) -> Image {
        self.snapshots.pop().unwrap_or_default().image
    }
}

fn count_pixels(size: [u32; 2]) -> f64 {
    size.map(f64::from).iter().product()
}

fn with_automatic_photon_settings(scene: &Scene) -> Scene {
    let mut scene = scene.clone();
    for map in [&mut scene.photons.caustic, &mut scene.photons.volume] {
        *map = PhotonMap { enabled: map.enabled, ..PhotonMap::default() };
    }
    scene
}

fn step_session(session: &mut Session) -> Result<(), Error> {
    session.step();
    session.fault().map_or(Ok(()), |error| Err(Error::Render(error.clone().into())))
}

/// Renders until `fraction` of the session's time limit has passed, and returns the elapsed seconds.
fn render_until_fraction(session: &mut Session, fraction: f64) -> Result<f64, Error> {
    while session.progress().fraction < fraction {
        step_session(session)?;
    }
    Ok(session.progress().elapsed.as_secs_f64())
}

/// Renders whole samples per pixel until the simulated time reaches `end_seconds`, and returns that time.
fn render_until_simulated_time(session: &mut Session, end_seconds: f64) -> Result<f64, Error> {
    loop {
        let elapsed_seconds = clock::compute_simulated_seconds(&session.summary());
        if elapsed_seconds >= end_seconds {
            return Ok(elapsed_seconds);
        }
        let sample_count = session.progress().samples as f64;
        let predicted_count = if sample_count > 0.0 { sample_count * end_seconds / elapsed_seconds } else { 0.0 };
        session.set_target_sample_count(predicted_count.max(sample_count + 1.0) as u32);
        step_session(session)?;
    }
}

impl ScaledRenderer<'_> {
    /// Scales the film so that its crop window has about `pixel_count` pixels, and at most the scene's.
    fn set_pixel_budget(&mut self, pixel_count: f64) {
        let film = &self.scene.film;
        let scale = (pixel_count / count_pixels(film.window().1)).sqrt().min(1.0);
        self.size = film.size.map(|side| ((f64::from(side) * scale).round() as u32).max(1));
    }

    /// Returns the fraction of the scene's pixels that is rendered.
    fn pixel_fraction(&self) -> f64 {
        count_pixels(self.size) / count_pixels(self.scene.film.size)
    }

    fn start_session(
        &mut self,
        scene: &Scene,
        compiled_scene: &Arc<CompiledScene>,
        seconds: f64,
    ) -> Result<Session, Error> {
        let mut scene = scene.clone();
        let pixel_fraction = self.pixel_fraction();
        self.render_count += 1;
        scene.render.seed = scene.render.seed.wrapping_add(self.render_count);
        scene.film.size = self.size;
        if scene.film.filter == self.scene.film.filter {
            scene.film.filter = self.filter;
        }
        for map in [&mut scene.photons.caustic, &mut scene.photons.volume] {
            map.count = map.count.map(|count| (count as f64 * pixel_fraction).ceil() as u64);
            map.radius = map.radius.map(|radius| radius / pixel_fraction.sqrt() as f32);
        }
        let time_limit = (!self.stopwatch.is_simulated()).then(|| Duration::from_secs_f64(seconds));
        let options = render::Options { time: time_limit, device: self.device, ..Default::default() };
        // A long render runs its pilot passes once, but they could use up all of a trial's time.
        let config = render::SessionConfig {
            radius_multiplier: self.radius_multiplier,
            excludes_setup_time: true,
            ..Default::default()
        };
        let session = Session::with_config(&scene, compiled_scene.clone(), &options, config)?;
        let setup = session.summary().seconds;
        self.setup_seconds = if self.stopwatch.is_simulated() { 0.0 } else { setup.loading + setup.aiming };
        Ok(session)
    }

    fn render_scene(
        &mut self,
        scene: &Scene,
        compiled_scene: &Arc<CompiledScene>,
        seconds: f64,
    ) -> Result<TrialRender, Error> {
        let mut session = self.start_session(scene, compiled_scene, seconds)?;
        let mut snapshots = Vec::new();
        for fraction in SNAPSHOT_TIME_FRACTIONS {
            let elapsed_seconds = if self.stopwatch.is_simulated() {
                render_until_simulated_time(&mut session, fraction * seconds)?
            } else {
                render_until_fraction(&mut session, fraction)?
            };
            snapshots.push(Snapshot { seconds: elapsed_seconds, image: session.image() });
        }
        let trial_render = TrialRender { snapshots, summary: session.summary() };
        self.stopwatch.record_render(trial_render.total_seconds());
        Ok(trial_render)
    }

    /// Renders a variant of `self.scene` that needs no recompilation.
    fn render_without_recompiling(&mut self, scene: &Scene, seconds: f64) -> Result<TrialRender, Error> {
        self.render_scene(scene, &self.compiled_scene.clone(), seconds)
    }
}

impl<'a> TrialRunner<'a> {
    /// Compiles the scene, measures its throughput, allocates the time and renders the references. `count_trials`
    /// returns the number of trials that will follow, given the number of photon maps in use.
    pub fn new(
        scene: &'a Scene,
        options: &Options,
        clock: Clock,
        count_trials: impl Fn(usize) -> usize,
        on_trial: &'a mut dyn FnMut(&Trial),
    ) -> Result<Self, Error> {
        let stopwatch = Stopwatch::start(clock);
        let time_budget = options.time.min(Duration::from_secs(u32::MAX.into()));
        let compiled_scene = Arc::new(CompiledScene::new(scene).map_err(render::Error::from)?);
        let window = scene.film.window().1;
        let automatic_scene = with_automatic_photon_settings(scene);
        options.reference.as_ref().map_or(Ok(()), |reference| validate_reference(reference, window))?;
        let size = scene.film.size;
        let filter = scene.film.filter;
        let mut renderer = ScaledRenderer {
            scene,
            compiled_scene,
            size,
            filter,
            radius_multiplier: 1.0,
            device: options.device,
            render_count: 0,
            setup_seconds: 0.0,
            stopwatch,
        };

        renderer.set_pixel_budget(CALIBRATION_PIXEL_COUNT);
        let calibration_seconds =
            (CALIBRATION_TIME_FRACTION * time_budget.as_secs_f64()).clamp(MIN_RENDER_SECONDS, MAX_CALIBRATION_SECONDS);
        let calibration = renderer.render_without_recompiling(&automatic_scene, calibration_seconds)?;
        let samples_per_second =
            count_pixels(calibration.summary.size) * calibration.summary.samples.max(0.5) / calibration.total_seconds();
        let default_target_seconds = count_pixels(window) * f64::from(scene.render.samples) / samples_per_second;
        let target_seconds =
            options.length.map_or(default_target_seconds, |target_seconds| target_seconds.as_secs_f64()).max(1e-3);

        renderer.set_pixel_budget(
            (0.5 * calibration_seconds * samples_per_second).clamp(CALIBRATION_PIXEL_COUNT, MAX_PHOTON_OVERLAY_PIXELS),
        );
        let overlay_photon_count = (OVERLAY_PHOTONS_PER_PIXEL * renderer.pixel_fraction() * count_pixels(window))
            .max(MIN_OVERLAY_PHOTON_COUNT) as u32;
        let photon_hits = renderer
            .start_session(&automatic_scene, &renderer.compiled_scene.clone(), calibration_seconds)?
            .landings(overlay_photon_count);
        let pixel_width = photon_hits.pixel_width.map(|width| width * renderer.pixel_fraction().sqrt() as f32);

        let render_count = 2.0 * (count_trials(calibration.summary.maps.len()) as f64 + REFERENCE_TIME_FACTOR + 1.0);
        let seconds_per_render = RENDER_TIME_FRACTION
            * time_budget.saturating_sub(renderer.stopwatch.elapsed()).as_secs_f64()
            / render_count;
        if seconds_per_render < MIN_RENDER_SECONDS {
            return Err(Error::TooShort(
                renderer.stopwatch.elapsed() + Duration::from_secs_f64(1.2 * render_count * MIN_RENDER_SECONDS),
            ));
        }
        let seconds_per_render = (seconds_per_render - renderer.setup_seconds).max(0.5 * seconds_per_render);
        // A trial needs no more samples per pixel than the target render.
        let affordable_pixel_count = samples_per_second * seconds_per_render
            / TARGET_TRIAL_SPP.min(samples_per_second * target_seconds / count_pixels(window));
        let max_pixel_count = options.reference.as_ref().map_or(f64::INFINITY, |image| image.pixels.len() as f64);
        renderer.set_pixel_budget(affordable_pixel_count.max(MIN_TRIAL_PIXELS).min(max_pixel_count));
        let seconds = seconds_per_render.min((target_seconds * renderer.pixel_fraction()).max(MIN_TRIAL_SECONDS));
        let radius_multiplier =
            (seconds / (target_seconds * renderer.pixel_fraction())).powf(RADIUS_SCHEDULE_EXPONENT) as f32;

        let references = match &options.reference {
            Some(reference) => {
                let trial_size = Film { size: renderer.size, ..scene.film.clone() }.window().1;
                if trial_size != [reference.width, reference.height] {
                    // Resizing averages over each new pixel's square.
                    renderer.filter = Filter::Box;
                }
                [reference.resized(trial_size), reference.resized(trial_size)]
            }
            None => {
                renderer.radius_multiplier = REFERENCE_RADIUS_MULTIPLIER * radius_multiplier;
                let mut render_reference = || {
                    renderer
                        .render_without_recompiling(&automatic_scene, REFERENCE_TIME_FACTOR * seconds)
                        .map(TrialRender::into_final_image)
                };
                [render_reference()?, render_reference()?]
            }
        };
        renderer.radius_multiplier = radius_multiplier;
        let error_estimator = ErrorEstimator::new(references, scene.film.exposure);

        let mut depth_limit_energy_loss = None;
        if scene.render.max_depth.is_some() {
            let limited = renderer.render_without_recompiling(&automatic_scene, seconds)?.into_final_image();
            let mut unlimited = automatic_scene.clone();
            unlimited.render.max_depth = None;
            depth_limit_energy_loss = Some(error_estimator.estimate_energy_loss(
                &limited,
                &renderer.render_without_recompiling(&unlimited, seconds)?.into_final_image(),
            ));
        }
        let measurements = Measurements { photon_hits, pixel_width, depth_limit_energy_loss };
        Ok(Self {
            renderer,
            measurements,
            error_estimator,
            time_budget,
            target_seconds,
            trial_seconds: seconds,
            on_trial,
        })
    }

    /// Returns the reference that trials are compared with.
    pub fn mean_reference(&self) -> &Image {
        &self.error_estimator.mean_reference
    }

    pub fn target_duration(&self) -> Duration {
        Duration::try_from_secs_f64(self.target_seconds).unwrap_or(Duration::MAX)
    }
}

fn validate_reference(reference: &Image, [width, height]: [u32; 2]) -> Result<(), Error> {
    let size = [reference.width, reference.height];
    let expected_height = f64::from(size[0]) * f64::from(height) / f64::from(width);
    if reference.pixels.len() as f64 != count_pixels(size) || reference.pixels.is_empty() {
        Err(Error::Reference("has no pixels, or not width x height of them".into()))
    } else if (expected_height - f64::from(size[1])).abs() > 1.0 {
        Err(Error::Reference(format!(
            "is {}x{}, which differs in aspect ratio from the scene's {width}x{height}",
            size[0], size[1]
        )))
    } else if !reference.pixels.as_flattened().iter().all(|value| value.is_finite()) {
        Err(Error::Reference("has NaN or infinite pixels".into()))
    } else {
        Ok(())
    }
}

impl TrialEvaluator for TrialRunner<'_> {
    fn run_trial(&mut self, changes: Vec<Change>) -> Result<Trial, Error> {
        let renderer = &mut self.renderer;
        let error_estimator = &self.error_estimator;
        let scene = sweep::apply_changes(renderer.scene, &changes)?;
        let pixel_fraction = renderer.pixel_fraction();
        let compiled_scene = match renderer.scene.find_recompilation(&scene) {
            None => renderer.compiled_scene.clone(),
            Some(_) => Arc::new(CompiledScene::new(&scene).map_err(render::Error::from)?),
        };
        let first = renderer.render_scene(&scene, &compiled_scene, self.trial_seconds)?;
        let second = renderer.render_scene(&scene, &compiled_scene, self.trial_seconds)?;
        let mut history = Vec::new();
        let mut errors = ErrorComponents::default();
        for (a, b) in first.snapshots.iter().zip(&second.snapshots) {
            let seconds = 0.5 * (a.seconds + b.seconds) / pixel_fraction;
            let snapshot_errors = error_estimator.estimate_errors([&a.image, &b.image]).remove_insignificant_bias();
            history.push([seconds, snapshot_errors.variance.mean() + snapshot_errors.squared_bias.mean()]);
            errors = ErrorComponents {
                variance: snapshot_errors.variance * (seconds / self.target_seconds),
                ..snapshot_errors
            };
        }
        let scale_to_full_size = |map: &MapInUse| {
            let settings = if map.map == "volume" { scene.photons.volume } else { scene.photons.caustic };
            MapInUse {
                count: settings.count.map_or(map.count / pixel_fraction, |count| count as f64),
                radius: settings.radius,
                ..*map
            }
        };
        let maps = first.summary.maps.iter().map(scale_to_full_size).collect();
        let trial = Trial { changes, maps, history, image: first.into_final_image(), errors };
        (self.on_trial)(&trial);
        Ok(trial)
    }

    fn has_time_for_trials(&self, trial_count: usize) -> bool {
        self.time_budget.saturating_sub(self.renderer.stopwatch.elapsed()).as_secs_f64()
            > TRIAL_TIME_FACTOR * (self.trial_seconds + self.renderer.setup_seconds) * trial_count as f64
    }
}
