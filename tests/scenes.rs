//! Every scene that ships with the project loads and renders.

use std::path::Path;

use tidelight::formats::{LoadOptions, load};
use tidelight::render::{Options, render};

use crate::layering::list_files_recursively;

#[test]
fn every_scene_renders_without_warnings() {
    let mut files = list_files_recursively(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes"));
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ron" || extension == "xml"));
    assert!(!files.is_empty());
    for file in files {
        let name = file.display();
        let mut loaded = load(&file, &LoadOptions::default()).unwrap_or_else(|error| panic!("{name}: {error}"));
        let scene = &mut loaded.scene;
        (scene.film.size, scene.render.samples) = ([32, 18], 2);
        for map in [&mut scene.photons.caustic, &mut scene.photons.volume] {
            map.count = map.count.map(|count| count.min(2000));
        }
        let rendered = render(scene, &Options::default()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!([loaded.warnings, rendered.warnings].concat(), [""; 0], "{name}");
        let values = rendered.image.pixels.as_flattened();
        assert!(values.iter().all(|value| value.is_finite()), "{name} has a pixel that is not finite");
        let lit_count = values.iter().filter(|&&value| value > 0.01).count();
        assert!(
            lit_count > values.len() / 20,
            "{name}: {lit_count} of {} values exceed 0.01, expected more than 5%",
            values.len()
        );
        assert!(rendered.image.pixels.iter().any(|pixel| pixel != &values[..3]), "{name} renders a constant image");
    }
}
