//! The animation channels of a file, indexed by the JSON pointer of the property that each one drives.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound;

use glam::{DQuat, DVec4};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::document::Document;
use super::json::{AnimationSampler, Interpolation};
use crate::formats::asset::{ParseResult, quote_excerpt};
use crate::scene::limits::MAX_GLTF_ANIMATION_VALUES;

/// The sample rate of rotations and splines, with at most [`MAX_SAMPLES_PER_INTERVAL`] samples between two keys.
const SAMPLES_PER_SECOND: f64 = 24.0;
const MAX_SAMPLES_PER_INTERVAL: f64 = 96.0;
/// The duration of a `STEP` transition, as a fraction of the interval between its keys.
const STEP_TRANSITION_FRACTION: f64 = 1e-4;

/// All the animations of a file, played simultaneously. The first channel for a property takes precedence.
pub(super) struct Animation {
    tracks: BTreeMap<String, Track>,
}

/// One property over time.
pub(super) struct Track {
    interpolation: Interpolation,
    is_quaternion: bool,
    times: Vec<f32>,
    /// The number of components of one value.
    component_count: usize,
    /// One value per key or, for a cubic spline, an in-tangent, a value and an out-tangent.
    components: Vec<f32>,
}

impl Animation {
    pub fn read(document: &Document) -> ParseResult<Self> {
        let mut tracks = BTreeMap::new();
        let mut value_count = 0;
        for (index, animation) in document.root.animations.iter().enumerate() {
            for channel in &animation.channels {
                let pointer = match (&channel.target.extensions.pointer, channel.target.node) {
                    (Some(extension), _) => extension.pointer.clone(),
                    (None, Some(node)) => format!("/nodes/{node}/{}", channel.target.path),
                    (None, None) => continue,
                };
                if tracks.contains_key(&pointer) {
                    continue;
                }
                let track = animation
                    .samplers
                    .get(channel.sampler)
                    .and_then(|sampler| Track::read(document, sampler, &pointer));
                let track = track.map_err(|cause| format!("animation {index}: {cause}"))?;
                value_count += track.components.len();
                if value_count > MAX_GLTF_ANIMATION_VALUES {
                    return Err(format!(
                        "its animations have more than the limit of {MAX_GLTF_ANIMATION_VALUES} values"
                    ));
                }
                tracks.insert(pointer, track);
            }
        }
        Ok(Self { tracks })
    }

    pub fn get_track(&self, pointer: &str) -> Option<&Track> {
        self.tracks.get(pointer)
    }

    /// Returns the tracks of the properties inside the object or array at `pointer`, with their paths relative to it.
    pub fn find_nested_tracks(&self, pointer: &str) -> impl Iterator<Item = (&str, &Track)> {
        let prefix = format!("{pointer}/");
        let candidates = self.tracks.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        candidates.map_while(move |(key, track)| Some((key.strip_prefix(&prefix)?, track)))
    }

    /// Returns whether a property is animated that is neither a node's transform nor its morph weights.
    pub fn has_property_tracks(&self) -> bool {
        self.tracks.keys().any(|pointer| !pointer.starts_with("/nodes/") || pointer.contains("/extensions/"))
    }

    /// Returns `object`, which is at `pointer` in `document`, with its animated properties evaluated at `time`.
    pub fn eval_object<'a, T: Clone + DeserializeOwned>(
        &self,
        document: &Document,
        object: &'a T,
        pointer: &str,
        time: f64,
    ) -> ParseResult<Cow<'a, T>> {
        let mut tracks = self.find_nested_tracks(pointer).peekable();
        let Some(mut json) = tracks.peek().and(document.pointer_root.pointer(pointer)).cloned() else {
            return Ok(Cow::Borrowed(object));
        };
        for (path, track) in tracks {
            let property = path.split('/').try_fold(&mut json, |parent, key| match parent {
                Value::Array(elements) => elements.get_mut(key.parse::<usize>().ok()?),
                Value::Object(members) => Some(members.entry(key).or_insert(Value::Object(Default::default()))),
                _ => None,
            });
            let property = property.ok_or_else(|| format!("the animated {} does not exist", quote_excerpt(path)))?;
            *property = match track.eval(time)[..] {
                [number] => number.into(),
                ref numbers => numbers.into(),
            };
        }
        serde_json::from_value(json).map(Cow::Owned).map_err(|error| format!("the animation of {pointer}: {error}"))
    }
}

impl Track {
    fn read(document: &Document, sampler: &AnimationSampler, pointer: &str) -> ParseResult<Self> {
        let interpolation = sampler.interpolation;
        let times = document.read_components(sampler.input)?;
        let components = document.read_components(sampler.output)?;
        if times.is_empty() || !times.iter().all(|time| time.is_finite()) || !times.is_sorted() {
            return Err("its times must be finite and non-decreasing".to_owned());
        }
        let values_per_key = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let value_count = values_per_key * times.len();
        let node_property = pointer.strip_prefix("/nodes/").and_then(|path| path.split_once('/')).map(|(_, name)| name);
        let component_count = match node_property {
            Some("translation" | "scale") => 3,
            Some("rotation") => 4,
            _ => (components.len() / value_count).max(1),
        };
        if components.len() != component_count * value_count || !components.iter().all(|value| value.is_finite()) {
            return Err(format!(
                "its {} times need {values_per_key} finite values of {component_count} components each",
                times.len()
            ));
        }
        Ok(Self { interpolation, is_quaternion: node_property == Some("rotation"), times, component_count, components })
    }

    /// Returns sample times dense enough that linear interpolation between them approximates the track.
    pub fn generate_sample_times(&self) -> impl Iterator<Item = f64> {
        let interval_times = self.times.array_windows().flat_map(|interval| {
            let [start, end] = interval.map(f64::from);
            let step_count = match (self.interpolation, self.is_quaternion) {
                (Interpolation::Step, _) | (Interpolation::Linear, false) => 1,
                _ => ((end - start) * SAMPLES_PER_SECOND).round().clamp(1.0, MAX_SAMPLES_PER_INTERVAL) as u32,
            };
            let fractions = (0..step_count).map(move |step| f64::from(step) / f64::from(step_count));
            let before_jump = (self.interpolation == Interpolation::Step).then_some(1.0 - STEP_TRANSITION_FRACTION);
            fractions.chain(before_jump).map(move |fraction| start + (end - start) * fraction)
        });
        interval_times.chain(self.times.last().map(|&time| time.into()))
    }

    /// Returns the components of the value at `time`, of which there is at least one.
    pub fn eval(&self, time: f64) -> Vec<f64> {
        // Compared in the precision of the keys, so that a step takes effect in the frame that it is keyed on.
        let next = self.times.partition_point(|&key| key <= time as f32);
        let start_key = next.saturating_sub(1);
        let end_key = next.min(self.times.len() - 1);
        let [start_time, end_time] = [start_key, end_key].map(|key| f64::from(self.times[key]));
        let duration = end_time - start_time;
        let t = if start_key == end_key { 0.0 } else { ((time - start_time) / duration).clamp(0.0, 1.0) };
        let get_component =
            |value: usize, component: usize| f64::from(self.components[value * self.component_count + component]);
        if self.is_quaternion && self.interpolation == Interpolation::Linear {
            let [start, end] = [start_key, end_key].map(|key| {
                let vector = DVec4::from_array(std::array::from_fn(|component| get_component(key, component)));
                DQuat::from_vec4(vector.normalize_or(DVec4::W))
            });
            return start.slerp(end, t).to_array().into();
        }
        let eval_component = |component| {
            let get_value = |value| get_component(value, component);
            let lerp = |start, end, t: f64| get_value(start) * (1.0 - t) + get_value(end) * t;
            match self.interpolation {
                Interpolation::Step => get_value(start_key),
                Interpolation::Linear => lerp(start_key, end_key, t),
                Interpolation::CubicSpline => {
                    let tangents = get_value(3 * start_key + 2) * (1.0 - t) - get_value(3 * end_key) * t;
                    lerp(3 * start_key + 1, 3 * end_key + 1, t * t * (3.0 - 2.0 * t))
                        + tangents * duration * t * (1.0 - t)
                }
            }
        };
        (0..self.component_count).map(eval_component).collect()
    }
}
