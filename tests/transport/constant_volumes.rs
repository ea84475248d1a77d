//! The bounds of Mitsuba's constant volumes. Mitsuba 3.10 renders the same values.

use tidelight::formats::{self, LoadOptions};

use super::{TestScene, assert_relative_eq};
use crate::test_directory::TestDirectory;

#[test]
fn heterogeneous_medium_ends_at_its_extinction_volume() {
    let format_volume = |transform: &str| {
        format!(
            r#"<volume type="constvolume" name="sigma_t"><rgb name="value" value="0.5"/>
               <transform name="to_world">{transform}</transform></volume>"#
        )
    };
    let directory = TestDirectory::new();
    for (medium_type, extinction, expected_length) in [
        ("heterogeneous", format_volume(r#"<scale z="0.5"/>"#), 0.5),
        ("heterogeneous", format_volume(r#"<translate x="0.5"/>"#), 0.0),
        ("heterogeneous", r#"<rgb name="sigma_t" value="0.5"/>"#.into(), 1.0),
        ("homogeneous", r#"<rgb name="sigma_t" value="0.5"/>"#.into(), 2.0),
    ] {
        let text = format!(
            r#"<scene version="3.0.0"><emitter type="constant"><rgb name="radiance" value="1"/></emitter>
               <shape type="cube"><bsdf type="null"/>
               <medium type="{medium_type}" name="interior"><rgb name="albedo" value="0"/>{extinction}</medium>
               </shape></scene>"#
        );
        let path = directory.join("scene.xml");
        std::fs::write(&path, text).unwrap();
        let scene = TestScene(formats::load(&path, &LoadOptions::default()).unwrap().scene)
            .with_camera("position: (0.25, 0.25, 5), target: (0.25, 0.25, 0), fov: 1")
            .with_override("film.size=(16, 16)")
            .with_samples(128);
        assert_relative_eq(&extinction, scene.measure_radiance(), f64::exp(-0.5 * expected_length));
    }
}
