//! The scene fields that the page can change, by field path.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::field_value::parse_field;
use crate::formats::{self, ron};
use crate::scene::Scene;
use crate::viewer::http_error::{HttpError, HttpResult};

pub(crate) type ControlValues = BTreeMap<String, Value>;

struct Control {
    path: &'static str,
    get: fn(&Scene) -> Value,
    set: fn(&mut Scene, &str, &Value) -> HttpResult<()>,
    to_ron: fn(&Scene) -> Result<String, formats::Error>,
}

impl Control {
    /// Returns whether saving the scene writes this field.
    fn is_saved(&self) -> bool {
        self.path.starts_with("camera.") || self.path.starts_with("photons.")
    }
}

macro_rules! controls {
    ($($section:ident $(.$field:ident)+,)*) => {
        &[$(Control {
            path: concat!(stringify!($section) $(, ".", stringify!($field))+),
            get: |scene| json!(scene.$section$(.$field)+),
            set: |scene, path, value| parse_field(path, value).map(|value| scene.$section$(.$field)+ = value),
            to_ron: |scene| ron::format_value(&scene.$section$(.$field)+),
        }),*]
    };
}

const CONTROLS: &[Control] = controls![
    camera.position,
    camera.target,
    camera.up,
    camera.matrix,
    camera.projection,
    camera.fov,
    camera.fov_axis,
    camera.aperture,
    camera.f_number,
    camera.focus_distance,
    camera.vignetting,
    film.size,
    film.filter,
    film.sampler,
    film.denoise,
    render.samples,
    render.mode,
    render.time,
    photons.caustic.enabled,
    photons.caustic.count,
    photons.caustic.radius,
    photons.volume.enabled,
    photons.volume.count,
    photons.volume.radius,
];

pub(crate) fn read_values(scene: &Scene) -> ControlValues {
    CONTROLS.iter().map(|control| (control.path.to_owned(), (control.get)(scene))).collect()
}

/// Sets fields without validating them.
pub(crate) fn write_values(scene: &mut Scene, values: &ControlValues) -> HttpResult<()> {
    values.iter().try_for_each(|(path, value)| {
        let control = CONTROLS.iter().find(|control| control.path == path);
        let control = control.ok_or_else(|| HttpError::bad_request(format!("the viewer cannot change {path}")))?;
        (control.set)(scene, path, value)
    })
}

fn find_changed_controls<'a>(first: &'a Scene, second: &'a Scene) -> impl Iterator<Item = &'static Control> {
    CONTROLS.iter().filter(|control| (control.get)(first) != (control.get)(second))
}

/// Returns the paths of the fields in which `edited` differs from `original`.
pub(crate) fn list_changed_paths(original: &Scene, edited: &Scene) -> Vec<&'static str> {
    find_changed_controls(original, edited).map(|control| control.path).collect()
}

/// Returns whether the field at `path` contains, or is contained in, a field that is saved to the scene.
pub(crate) fn overlaps_saved_field(path: &str) -> bool {
    let contains = |parent: &str, child: &str| {
        child.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    CONTROLS.iter().any(|control| control.is_saved() && (contains(control.path, path) || contains(path, control.path)))
}

/// Returns the values that differ between `before` and `edited`, except fields that `after` also changed.
pub(crate) fn find_non_conflicting_edits(before: &Scene, edited: &Scene, after: &Scene) -> ControlValues {
    let non_conflicting =
        find_changed_controls(before, edited).filter(|control| (control.get)(before) == (control.get)(after));
    non_conflicting.map(|control| (control.path.to_owned(), (control.get)(edited))).collect()
}

/// Returns the path and RON value of each camera or photon field in which `edited` differs from `original`.
pub(crate) fn collect_changes_to_save(
    original: &Scene,
    edited: &Scene,
) -> Result<Vec<(&'static str, String)>, formats::Error> {
    find_changed_controls(original, edited)
        .filter(|control| control.is_saved())
        .map(|control| Ok((control.path, (control.to_ron)(edited)?)))
        .collect()
}
