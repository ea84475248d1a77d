//! Parameter sweeps: explicit values to try.

use std::str::FromStr;

use super::{Change, Error};
use crate::formats::ron;
use crate::scene::Scene;

const MAX_COMBINATIONS: usize = 500;

/// Values to try for one field of a scene.
///
/// ```
/// let sweep: tidelight::tune::Sweep = "lights[0].direction=(0,1,0),(1,1,0)".parse()?;
/// assert_eq!(sweep.values, ["(0,1,0)", "(1,1,0)"]);
/// # Ok::<(), tidelight::tune::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    /// Such as `photons.caustic.count`.
    pub path: String,
    /// Each as RON.
    pub values: Vec<String>,
}

impl FromStr for Sweep {
    type Err = Error;

    /// Reads `path=a,b,c`. Commas inside brackets belong to a value.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (path, values) = text.split_once('=').unwrap_or_default();
        let mut depth = 0;
        let is_separator = |character: char| {
            depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
            character == ',' && depth == 0
        };
        let values: Vec<String> = values.split(is_separator).map(|value| value.trim().into()).collect();
        if path.trim().is_empty() || values.iter().any(String::is_empty) {
            return Err(Error::Sweep(format!("{text}: expected path=values, such as photons.caustic.count=1e4,1e5")));
        }
        Ok(Self { path: path.trim().into(), values })
    }
}

/// Returns the validated Cartesian product of the sweeps' values, which is empty without sweeps.
pub(super) fn enumerate_combinations(scene: &Scene, sweeps: &[Sweep]) -> Result<Vec<Vec<Change>>, Error> {
    let mut combinations = vec![Vec::new()];
    for Sweep { path, values } in sweeps {
        if !(1..=MAX_COMBINATIONS).contains(&(combinations.len() * values.len())) {
            return Err(Error::Sweep(format!("{path}: there must be from 1 to {MAX_COMBINATIONS} combinations")));
        }
        let append_change = |prefix: &[Change], value: &String| {
            [prefix, &[Change { path: path.clone(), value: value.clone() }]].concat()
        };
        combinations =
            combinations.iter().flat_map(|prefix| values.iter().map(|value| append_change(prefix, value))).collect();
    }
    combinations.retain(|changes| !changes.is_empty());
    combinations.iter().try_for_each(|changes| apply_changes(scene, changes).map(drop))?;
    Ok(combinations)
}

pub(super) fn apply_changes(scene: &Scene, changes: &[Change]) -> Result<Scene, Error> {
    let mut changed = scene.clone();
    for change in changes {
        let make_error = |error: String| Error::Sweep(error.trim_start_matches("--set ").into());
        ron::set(&mut changed, &change.to_string()).map_err(|error| make_error(error.to_string()))?;
        changed.validate().map_err(|error| make_error(format!("{change}: {error}")))?;
        if (changed.film.size, changed.film.crop) != (scene.film.size, scene.film.crop) {
            return Err(make_error(format!("{change}: images of different sizes cannot be compared")));
        }
    }
    Ok(changed)
}
