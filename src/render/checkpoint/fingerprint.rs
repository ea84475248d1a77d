//! Identifies the scene of a render, to test whether two checkpoints are compatible.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use crate::formats::{self, ron};
use crate::scene::{Scene, find_first_mismatch};

/// A scene and the contents of its files. File paths, the sample count, the exposure and the tone map are ignored in
/// comparisons.
#[derive(Clone, Debug)]
pub struct Fingerprint {
    /// As RON, with numbers for paths. Unlike a hash, this still matches after a release has added a field.
    pub(super) scene_ron: String,
    pub(super) assets: Vec<Asset>,
}

/// The hash of a file that was modified after loading. It matches no contents.
const INVALIDATED_HASH: u128 = 0;

#[derive(Clone, Debug)]
pub(super) struct Asset {
    /// Only for messages.
    pub path: PathBuf,
    /// `None` if it cannot be read, which a texture is allowed.
    pub hash: Option<u128>,
}

impl Fingerprint {
    /// Reads every file that the scene needs.
    pub fn of(scene: &Scene) -> Result<Self, formats::Error> {
        let mut scene = scene.clone();
        let mut numbers = HashMap::new();
        let mut files = Vec::new();
        for file in scene.files_mut() {
            let number = *numbers.entry(file.clone()).or_insert_with(|| {
                files.push(file.clone());
                files.len()
            });
            *file = number.to_string().into();
        }
        let companions: Vec<_> = files.par_iter().flat_map(|file| formats::companion_files(file)).collect();
        let hash_asset = |path: PathBuf| Asset { hash: hash_file(&path).ok(), path };
        Ok(Self {
            scene_ron: ron::to_string(&scene)?,
            assets: files.into_par_iter().chain(companions).map(hash_asset).collect(),
        })
    }

    /// Invalidates the hashes of files modified since the scene was `loaded`, because their contents are not what was
    /// rendered. Returns their paths.
    pub fn disown_edits_since(&mut self, loaded: SystemTime) -> Vec<&Path> {
        let interval = loaded..SystemTime::now();
        let is_modified = |asset: &&mut Asset| {
            fs::metadata(&asset.path).and_then(|file| file.modified()).is_ok_and(|time| interval.contains(&time))
        };
        let invalidated = self.assets.iter_mut().filter(is_modified).map(|asset| {
            asset.hash = Some(INVALIDATED_HASH);
            asset.path.as_path()
        });
        invalidated.collect()
    }

    /// Returns a hash of the scene and the contents of its files. Unlike comparisons, it ignores only the file paths.
    pub fn compute_hash(&self) -> u64 {
        let mut hasher = Xxh3::new();
        hasher.update(self.scene_ron.as_bytes());
        self.assets.iter().for_each(|asset| hasher.update(&asset.hash.unwrap_or_default().to_le_bytes()));
        hasher.digest()
    }

    /// Returns the scene, with numbers for its file paths.
    pub(super) fn parse_scene(&self) -> Result<Scene, formats::Error> {
        ron::from_str(&self.scene_ron)
    }

    /// Returns the name of the first part of the scene, or else of the first file, in which `other` differs.
    pub(super) fn find_difference(&self, other: &Self) -> Result<Option<String>, formats::Error> {
        if self.scene_ron != other.scene_ron {
            let scene = self.parse_scene()?;
            let mut other_scene = other.parse_scene()?;
            // The checkpoint of a Mitsuba scene may predate this field, which the importer sets.
            other_scene.render.clip_shading_normals |= scene.render.clip_shading_normals;
            other_scene.render.delta_light_glints &= scene.render.delta_light_glints;
            if let Some(part) = scene.find_sample_difference(&other_scene) {
                return Ok(Some(format!("the scene's `{part}`")));
            }
        }
        let collect_hashes = |fingerprint: &Self| fingerprint.assets.iter().map(|asset| asset.hash).collect::<Vec<_>>();
        let index = find_first_mismatch(&collect_hashes(self), &collect_hashes(other));
        // A removed file appears only in the longer list.
        let assets = if other.assets.len() > self.assets.len() { &other.assets } else { &self.assets };
        Ok(index.map(|index| assets[index].path.display().to_string()))
    }
}

fn hash_file(path: &Path) -> io::Result<u128> {
    // A pipe or a device might never end.
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut hasher = Xxh3::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hasher.digest128())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_fingerprint(text: &str, directory: &Path) -> Fingerprint {
        Fingerprint::of(&formats::parse_ron(text, directory).unwrap().scene).unwrap()
    }

    #[test]
    fn only_changes_that_affect_samples_are_differences() {
        let difference = |text| {
            compute_fingerprint("(objects: [()])", ".".as_ref())
                .find_difference(&compute_fingerprint(text, ".".as_ref()))
                .unwrap()
        };
        let same = "(film: (exposure: 2, tone_map: Filmic), render: (samples: 9), objects: [()]) // A comment";
        assert_eq!(difference(same), None);
        for (text, part) in [
            ("(objects: [(), ()])", "objects[1]"),
            ("(objects: [(position: (0, 1e-9, 0))])", "objects[0]"),
            ("(objects: [()], lights: [Sky()])", "lights[0]"),
            ("(objects: [()], film: (transparent: true))", "film"),
            ("(objects: [()], render: (max_depth: 3))", "render"),
            ("(objects: [()], photons: (aim: false))", "photons"),
        ] {
            assert_eq!(difference(text), Some(format!("the scene's `{part}`")));
        }
    }

    #[test]
    fn file_modified_after_loading_matches_nothing() {
        let directory = tempfile::tempdir().unwrap();
        let text = r#"(objects: [(shape: Mesh(file: "a.ply"))])"#;
        let file = directory.path().join("a.ply");
        let now = SystemTime::now();
        let minute = std::time::Duration::from_secs(60);
        File::create(&file).unwrap().set_modified(now - minute).unwrap();
        let mut late = compute_fingerprint(text, directory.path());
        let fresh = compute_fingerprint(text, directory.path());
        assert!(late.disown_edits_since(now).is_empty());
        assert_eq!(fresh.find_difference(&late).unwrap(), None);
        assert_eq!(late.disown_edits_since(now - 2 * minute), [&file]);
        assert_eq!(fresh.find_difference(&late).unwrap(), Some(file.display().to_string()));
    }
}
