//! Tests of resuming, and of the file format against files that a release wrote.

use xxhash_rust::xxh3::xxh3_64;

use super::*;
use crate::formats::parse_ron;
use crate::render::{Options, Session};
use crate::scene::Scene;

const V1_FIXTURE: &[u8] = include_bytes!("../../../tests/checkpoints/version-1.checkpoint");
/// Rendered from `all-fields.ron` with layers. It has every optional field.
const V1_ALL_FIELDS_FIXTURE: &[u8] = include_bytes!("../../../tests/checkpoints/version-1-all-fields.checkpoint");

/// Returns a scene with a caustic, fog and an enclosed light, so that every controller adapts and the light BVH
/// changes.
fn build_test_scene() -> Scene {
    let text = r#"(camera: (position: (0, 3, 4), target: (0, 0.5, 0)), film: (size: (12, 9)), render: (samples: 29),
        media: {"scatterer": (scattering: 0.05)}, fog: (medium: "scatterer"),
        objects: [(shape: Plane()), (shape: Sphere(radius: 0.5), material: "glass", position: (0, 1, 0)),
                  (shape: Sphere(radius: 0.3), position: (2, 1, 0))],
        lights: [Point(position: (1, 4, 1)), Point(position: (-1, 3, 0)), Point(position: (2, 1, 0))])"#;
    parse_ron(text, ".").unwrap().scene
}

fn append_checksum(bytes: &[u8]) -> Vec<u8> {
    [bytes, &xxh3_64(bytes).to_le_bytes()].concat()
}

#[test]
fn resuming_after_and_within_every_batch_is_bit_identical() {
    let scene = build_test_scene();
    let fingerprint = Fingerprint::of(&scene).unwrap();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a");
    let options = Options { layers: true, ..Options::default() };
    let uninterrupted = crate::render::render(&scene, &options).unwrap();

    let mut session = Session::new(&scene, &options).unwrap();
    let mut resume_count = 0;
    while !session.is_done() {
        options.cancel.cancel();
        session.step();
        options.cancel.reset();
        session.save(&path, &fingerprint).unwrap();
        session = Session::new(&scene, &options).unwrap();
        session.resume(Checkpoint::read(&path).unwrap(), &fingerprint).unwrap();
        session.step();
        resume_count += 1;
    }
    let resumed = session.rendered();
    assert!(resume_count > 2 && !resumed.summary.photons.is_empty());
    assert!(resumed.image == uninterrupted.image && resumed.layers == uninterrupted.layers);
    assert_eq!(resumed.summary.photons, uninterrupted.summary.photons);
}

/// This fails if reading drops anything, or if what is written has changed without a new version.
#[test]
fn version_1_fixtures_round_trip() {
    for fixture in [V1_FIXTURE, V1_ALL_FIELDS_FIXTURE] {
        let mut encoded = Vec::new();
        v1::encode(&file::decode_checkpoint(fixture).unwrap(), &mut encoded).unwrap();
        let body = &fixture[b"Tidelight checkpoint\n".len() + 4..fixture.len() - 8];
        assert!(encoded == body, "the format has changed: see the top of v1/mod.rs");
    }
}

#[test]
fn version_1_optional_fields_are_decoded() {
    let contents = file::decode_checkpoint(V1_ALL_FIELDS_FIXTURE).unwrap();
    let state = &contents.state.adaptive_state;
    assert!(!state.caster_cells.is_empty());
    assert_ne!(state.path_reuse, Default::default());
    assert_ne!(state.glint_rate, Default::default());
    assert_eq!(state.light_visibility.light_counts.len(), contents.light_names.len());
    assert_eq!(contents.state.film.aovs.len(), contents.state.film.pixel_count());
}

#[test]
fn truncation_and_bit_flips_are_detected() {
    for index in (0..V1_FIXTURE.len()).step_by(V1_FIXTURE.len() / 300).chain([V1_FIXTURE.len() - 1]) {
        let mut flipped = V1_FIXTURE.to_vec();
        flipped[index] ^= 1 << (index % 8);
        assert!(matches!(file::decode_checkpoint(&flipped), Err(Refusal::Damaged(_))), "{index}");
        assert!(matches!(file::decode_checkpoint(&V1_FIXTURE[..index]), Err(Refusal::Damaged(_))), "{index}");
    }
}

#[test]
fn short_body_and_unknown_version_are_rejected_despite_valid_checksum() {
    let mut payload = V1_FIXTURE[..V1_FIXTURE.len() - 8].to_vec();
    assert!(matches!(
        file::decode_checkpoint(&append_checksum(&payload[..payload.len() - 1])),
        Err(Refusal::Damaged(_))
    ));
    payload[b"Tidelight checkpoint\n".len()] = 200;
    assert!(matches!(file::decode_checkpoint(&append_checksum(&payload)), Err(Refusal::Version(200))));
}

#[test]
fn pixel_count_must_match_resolution() {
    let mut contents = file::decode_checkpoint(V1_FIXTURE).unwrap();
    contents.state.to_mut().film.resolution[0] += 1;
    assert!(matches!(contents.validate(), Err(Refusal::Damaged(_))));
}

#[test]
fn cell_with_out_of_range_light_index_is_rejected() {
    let scene = build_test_scene();
    let fingerprint = Fingerprint::of(&scene).unwrap();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a");
    let mut session = Session::new(&scene, &Options::default()).unwrap();
    session.step();
    session.save(&path, &fingerprint).unwrap();
    let mut checkpoint = Checkpoint::read(&path).unwrap();
    checkpoint.contents.state.to_mut().adaptive_state.technique_statistics[0].cells[0].light_index = 3;
    let refusal = Session::new(&scene, &Options::default()).unwrap().resume(checkpoint, &fingerprint).unwrap_err();
    assert!(refusal.to_string().contains("is damaged"), "{refusal}");
}

#[test]
fn version_2_stores_the_path_guide() {
    let text = r#"(camera: (position: (0, 0, 1), target: (0, -1, 0)), film: (size: (32, 32)), render: (samples: 48),
        materials: {"wall": Diffuse(color: 0.3)}, objects: [(shape: Box(size: (3, 2, 3)), material: "wall")],
        lights: [Spot(position: (0, 0.5, -1), target: (0, 1, -1))])"#;
    let scene = parse_ron(text, ".").unwrap().scene;
    let options = Options::default();
    let mut session = Session::new(&scene, &options).unwrap();
    let fingerprint = Fingerprint::of(&scene).unwrap();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a");
    let mut guided_batch_count = 0;
    while !session.is_done() {
        session.step();
        session.save(&path, &fingerprint).unwrap();
        let checkpoint = Checkpoint::read(&path).unwrap();
        guided_batch_count += usize::from(!checkpoint.contents.state.adaptive_state.path_guide.cells.is_empty());
        session = Session::new(&scene, &options).unwrap();
        session.resume(checkpoint, &fingerprint).unwrap();
    }
    assert!(guided_batch_count > 1, "guided_batch_count = {guided_batch_count}");
    assert!(session.rendered().image == crate::render::render(&scene, &options).unwrap().image);
}
