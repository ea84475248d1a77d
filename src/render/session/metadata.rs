//! The camera matrices and settings that describe a render in an EXR header.

use crate::compile::camera;
use crate::formats::ron;
use crate::imaging::{Look, Metadata};
use crate::scene::Scene;

/// `scene` must be in scene space. The look is omitted, because it does not affect an EXR file.
pub(in crate::render) fn describe_scene(scene: &Scene) -> Metadata {
    let settings = [
        ("camera", ron::format_value(&scene.camera)),
        ("film", ron::format_value(&scene.film.with_look(Look::default()))),
        ("render", ron::format_value(&scene.render)),
        ("photons", ron::format_value(&scene.photons)),
        ("version", Ok(env!("CARGO_PKG_VERSION").to_owned())),
    ];
    Metadata {
        camera: camera::build_camera(scene, scene.film.size).ok().map(|camera| camera.compute_matrices()),
        attributes: settings
            .into_iter()
            .filter_map(|(name, text)| Some((format!("tidelight/{name}"), text.ok()?)))
            .collect(),
    }
}
