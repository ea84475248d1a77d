//! The lines of `tidelight check` that say what was inferred about media.

use std::collections::BTreeMap;

use tidelight::compile::CompiledScene;
use tidelight::kernel::scene_view::{InitialMedium, SceneView};
use tidelight::render::InitialMedia;
use tidelight::scene::Sheet;

/// The objects or lights that one line names before it counts the rest.
const MAX_LISTED_NAMES: usize = 6;

/// Returns a label and a text for the up axis, the initial media and the open dielectric surfaces.
pub fn describe_inferences(compiled: &CompiledScene, scene_view: &SceneView) -> Vec<(&'static str, String)> {
    let media = InitialMedia::new(compiled, scene_view);
    let describe_medium = |initial_medium: &InitialMedium| match initial_medium {
        InitialMedium::PerRay => "in more than one medium, found for each ray".to_owned(),
        InitialMedium::Fixed(stack) => match compiled.get_medium_name(stack.medium) {
            Some(name) => format!("in the medium {name:?}"),
            None if stack.has_volumes() => "in a clear dielectric".to_owned(),
            None => "in no medium".to_owned(),
        },
    };
    let mut lines = vec![
        ("Up", format!("{} (override with `up`)", if scene_view.up.z > 0.0 { "Z" } else { "Y" })),
        ("Starts", format!("camera: {} (override with `camera.medium`)", describe_medium(&media.camera))),
    ];
    let lights = compiled.light_names.iter().zip(&media.lights).map(|(name, medium)| (describe_medium(medium), name));
    lines.extend(group_names(lights).map(|text| ("Starts", text)));
    let sheets = compiled.sheets.iter().map(|info| {
        let meaning = match info.sheet {
            Sheet::Top => "the top of a substance that fills the space below (override with `sheet`)",
            Sheet::Pane => "a thin pane (override with `sheet`)",
        };
        (meaning.to_owned(), &info.field_path)
    });
    lines.extend(group_names(sheets).map(|text| ("Sheets", text)));
    lines
}

/// Returns one text for each distinct description, with the names that have it.
fn group_names<'a>(entries: impl Iterator<Item = (String, &'a String)>) -> impl Iterator<Item = String> {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    entries.for_each(|(description, name)| groups.entry(description).or_default().push(name));
    groups.into_iter().map(|(description, names)| match names.split_at(names.len().min(MAX_LISTED_NAMES)) {
        (listed, []) => format!("{}: {description}", listed.join(", ")),
        (listed, rest) => format!("{} and {} more: {description}", listed.join(", "), rest.len()),
    })
}
