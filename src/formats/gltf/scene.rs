//! Builds a complete scene from a glTF file, with a default camera, light and exposure.

use std::collections::BTreeSet;

use super::document::SUPPORTED_EXTENSIONS;
use super::emission::EmissionMeter;
use super::exposure::ExposureMeter;
use super::file::GltfFile;
use super::import::{ImportedNodes, import_nodes};
use super::json::Root;
use super::primitive::get_triangle_primitives;
use crate::formats::asset::{ParseResult, quote_excerpt};
use crate::scene::Scene;

/// Emissive surfaces whose radiance, averaged over all surfaces, is below this leave the others nearly black.
const MIN_MEAN_EMITTED_RADIANCE: f64 = 1.0 / 32.0;
/// The minimum and maximum metered radiance that keep an exposure of 0.
const ACCEPTED_RADIANCE: [f64; 2] = [1.0 / 8.0, 2.0];
/// The same for a file from Blender, whose lights were set for an exposure of 0.
const ACCEPTED_BLENDER_RADIANCE: [f64; 2] = [1.0 / 64.0, 16.0];

/// Returns the scene with its animated properties evaluated at `time`, and warnings. `camera` is the name or index of a
/// camera. The defaults are those for time 0, so that all frames share them.
pub(in crate::formats) fn build_scene(
    file: &GltfFile,
    camera: Option<&str>,
    time: f64,
) -> ParseResult<(Scene, Vec<String>)> {
    let document = &file.document;
    let path = document.path.display();
    let ImportedNodes { mut model, instance_transforms, unlit_objects } = import_nodes(file, camera, 0.0)?;
    if model.scene.objects.is_empty() && has_points_or_lines(&document.root) {
        return Err("has no faces; points and lines cannot be rendered".to_owned());
    }
    if instance_transforms.is_empty() {
        model.warnings.push(format!("{path} has no visible faces"));
        model.has_camera = true;
    }
    model.warnings.extend(list_unsupported_features(&document.root).map(|warning| format!("{path}: {warning}")));
    if !model.has_camera {
        let mut emission = EmissionMeter::default();
        for (key, transforms) in &instance_transforms {
            let mesh = key.load_initial_mesh(file)?;
            let bounds = mesh.bounds();
            transforms.iter().for_each(|&world_from_mesh| model.add_bounds(bounds, world_from_mesh));
            if model.has_emitters {
                emission.add_instances(&mesh, transforms);
            }
        }
        // A file without a camera is usually a product, whose indicator lights do not replace the default light.
        model.has_emitters &= emission.get_mean_radiance() >= MIN_MEAN_EMITTED_RADIANCE;
    }
    let has_punctual_lights = !model.scene.lights.is_empty();
    let has_emitters = model.has_emitters;
    let (mut scene, mut warnings) = model.add_default_camera_and_light(&document.path);

    // An invalid camera is reported with the rest of the scene.
    if has_punctual_lights && scene.camera.validate("camera").is_ok() {
        let mut meter = ExposureMeter::new(&scene);
        for (key, transforms) in &instance_transforms {
            let mesh = key.load_initial_mesh(file)?;
            transforms.iter().for_each(|&world_from_mesh| meter.add_mesh(&mesh, world_from_mesh));
        }
        let [min, max] = if document.is_from_blender() { ACCEPTED_BLENDER_RADIANCE } else { ACCEPTED_RADIANCE };
        // Emissive surfaces are not metered, so dim lights beside them do not imply a dark image.
        scene.film.exposure = meter.estimate_exposure(if has_emitters { 0.0..=max } else { min..=max });
    }
    let exposure = scene.film.exposure;
    if exposure != 0.0 {
        warnings.push(format!("{path}: film.exposure is set to {exposure} for the intensity of its lights"));
    }

    if time != 0.0 {
        let current = import_nodes(file, camera, time)?.model;
        let Scene { camera, lights, objects, materials, media, .. } = current.scene;
        scene = Scene { objects, materials, media, ..scene };
        if current.has_camera {
            scene.camera = camera;
        }
        if has_punctual_lights {
            scene.lights = lights;
        }
    }
    // An unlit colour is a display value, so it must not depend on the exposure.
    unlit_objects.into_iter().for_each(|index| scene.objects[index].emission_scale = (-exposure).exp2());
    Ok((scene, warnings))
}

fn has_points_or_lines(root: &Root) -> bool {
    root.meshes.iter().any(|mesh| get_triangle_primitives(mesh).count() < mesh.primitives.len())
}

/// Returns a warning for each feature of the file that is not rendered.
fn list_unsupported_features(root: &Root) -> impl Iterator<Item = String> {
    let extensions: BTreeSet<_> =
        root.extensions_used.iter().filter(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str())).collect();
    let extensions = extensions.into_iter().map(|name| format!("the extension {} is ignored", quote_excerpt(name)));
    has_points_or_lines(root).then(|| "points and lines are ignored".to_owned()).into_iter().chain(extensions)
}
