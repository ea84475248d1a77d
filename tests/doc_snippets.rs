//! Parses and renders every RON code block in README.md and docs/.

use std::fs;
use std::path::{Path, PathBuf};

use tidelight::formats::parse_ron;
use tidelight::render::{Options, render};

use crate::test_directory::TestDirectory;

const MANIFEST_DIRECTORY: &str = env!("CARGO_MANIFEST_DIR");

/// The prefix and suffix that complete a snippet to a scene. The first pair that parses is used.
const SNIPPET_WRAPPERS: [(&str, &str); 7] = [
    ("", ""),
    ("(", ")"),
    ("(objects: [", "])"),
    ("(objects: [(", ")])"),
    ("(objects: [()], lights: [", "])"),
    ("(objects: [()], materials: {", "})"),
    (r#"(objects: [()], lights: [Sky()], fog: (medium: "medium"), media: {"medium": ("#, ")})"),
];

/// Each file that a snippet references is a copy of the asset here with the same extension.
const PLACEHOLDER_ASSETS: [&str; 6] = [
    "models/ice.obj",
    "models/knot.ply",
    "models/island-color.jpg",
    "scenes/examples/orbital.raw",
    "scenes/examples/studio.hdr",
    "scenes/examples/textures/tile.png",
];

fn list_markdown_files(directory: &Path) -> Vec<PathBuf> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn copy_placeholder_assets(snippet: &str, directory: &Path) {
    for name in snippet.split("file: \"").skip(1).filter_map(|rest| rest.split('"').next()) {
        let path = directory.join(name);
        assert!(path.starts_with(directory) && !name.contains(".."), "{name} is outside the scene directory");
        let placeholder = PLACEHOLDER_ASSETS.iter().find(|asset| Path::new(asset).extension() == path.extension());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(
            Path::new(MANIFEST_DIRECTORY)
                .join(placeholder.unwrap_or_else(|| panic!("no placeholder asset has the extension of {name}"))),
            path,
        )
        .unwrap();
    }
}

fn render_snippet(snippet: &str) -> Result<(), String> {
    let directory = TestDirectory::new();
    copy_placeholder_assets(snippet, directory.path());
    let parse_wrapped = |(prefix, suffix)| parse_ron(&format!("{prefix}{snippet}\n{suffix}"), directory.path());
    let parse_results = SNIPPET_WRAPPERS.into_iter().map(parse_wrapped);
    let mut scene = parse_results
        .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
        .unwrap()
        .map_err(|error| error.to_string())?
        .scene;
    (scene.film.size, scene.render.samples) = ([32, 18], 2);
    let rendered = render(&scene, &Options::default()).map_err(|error| error.to_string())?;
    let values = rendered.image.pixels.as_flattened();
    let is_valid_image = values.iter().all(|value| value.is_finite()) && values.iter().any(|value| *value > 0.0);
    is_valid_image.then_some(()).ok_or_else(|| "the image is black or not finite".into())
}

#[test]
fn every_documentation_snippet_renders() {
    let mut snippet_count = 0;
    for page in [
        list_markdown_files(Path::new(MANIFEST_DIRECTORY)),
        list_markdown_files(&Path::new(MANIFEST_DIRECTORY).join("docs")),
    ]
    .concat()
    {
        let text = fs::read_to_string(&page).unwrap();
        for snippet in text.split("```ron").skip(1).filter_map(|rest| rest.split("```").next()) {
            render_snippet(snippet).unwrap_or_else(|error| panic!("{}: {error}\n{snippet}", page.display()));
            snippet_count += 1;
        }
    }
    assert!(snippet_count >= 5, "snippet_count = {snippet_count}, expected >= 5");
}

#[test]
fn invalid_snippets_are_rejected() {
    for snippet in ["(objects: [(shape: Sphere(radus: 1))])", r#"material: "unheard of""#, "lights: []"] {
        assert!(render_snippet(snippet).is_err(), "{snippet} rendered, expected an error");
    }
}
