//! `--denoise`, `--half`, `--png16` and the EXR header, in `render` and `merge`.

use exr::meta::MetaData;
use exr::meta::attribute::{AttributeValue, SampleType, Text};

use crate::cli_runner::{CommandOutput, assert_contains};
use crate::test_directory::TestDirectory;

const SCENE: &str = r#"(film: (size: (24, 16), transparent: true), render: (samples: 8), lights: [Sky(), Sun(group: "key")],
    objects: [(shape: Plane, position: (0, -1, 0), shadow_catcher: true), (name: "boule dorée", material: "gold")])"#;

fn create_directory() -> TestDirectory {
    TestDirectory::new().with_file("scene.ron", SCENE)
}

#[test]
fn merge_and_resume_denoise_exactly_as_render_does() {
    let directory = create_directory();
    directory.run_successfully("render --denoise scene.ron --layers --threads 1 -o render.exr --checkpoint whole");
    directory.run_successfully("merge whole --layers -o merge.exr");
    directory.assert_files_equal("merge.exr", "render.exr");
    directory.run_successfully("render scene.ron --layers --spp 4 -o half.exr --checkpoint half");
    directory.run_successfully("render scene.ron --layers --denoise --threads 3 -o resume.exr --resume half");
    directory.assert_files_equal("resume.exr", "render.exr");

    directory.run_successfully("merge whole --denoise=off -o off.exr");
    directory.run_successfully("render scene.ron -o raw.exr");
    assert!(directory.read_image("off.exr") == directory.read_image("raw.exr"));
    assert!(directory.read_image("render.exr") != directory.read_image("raw.exr"));
}

#[test]
fn shards_without_noise_sums_are_denoised_with_a_warning() {
    let directory = create_directory();
    directory.run_successfully("render scene.ron --shard 1/2 --checkpoint first --denoise");
    directory.run_successfully("render scene.ron --shard 2/2 --checkpoint second");
    assert_contains(&directory.run_successfully("merge first second --denoise -o out.exr").stderr, "less effective");
    directory.run_successfully("merge first second --denoise=off -o raw.exr");
    assert!(directory.read_image("out.exr") != directory.read_image("raw.exr"));
}

#[test]
fn missing_oidn_is_reported_before_rendering() {
    let directory = create_directory();
    directory.run_successfully("render scene.ron --spp 1 --checkpoint saved -o raw.exr");
    for arguments in
        ["render scene.ron --denoise=oidn", "render scene.ron --set film.denoise=Oidn", "merge saved --denoise=oidn"]
    {
        let mut command = directory.build_command(&format!("{arguments} -o out.exr"));
        let output = CommandOutput::from_command(command.env("TIDELIGHT_OIDN", directory.join("missing")));
        output.assert_fails_with("openimagedenoise");
        assert!(!directory.join("out.exr").exists());
    }
}

#[test]
#[ignore = "needs Open Image Denoise: see docs/denoising.md"]
fn oidn_lowers_the_error() {
    let directory = create_directory();
    let [reference, raw, builtin, oidn] = ["--spp 1024 --seed 1", "", "--denoise", "--denoise=oidn"].map(|arguments| {
        directory.run_successfully(&format!("render scene.ron --set film.transparent=false -o out.exr {arguments}"));
        directory.read_image("out.exr")
    });
    let compute_error = |image| tidelight::imaging::compare::relative_mse(image, &reference);
    assert!(oidn != builtin && compute_error(&oidn) < compute_error(&raw));
}

#[test]
fn half_floats_apply_to_colors_only_and_the_header_describes_the_render() {
    let directory = create_directory();
    directory.run_successfully("render scene.ron --layers --half --seed 7 -o half.exr");
    let header = MetaData::read_from_file(directory.join("half.exr"), true).unwrap().headers.remove(0);
    let get_sample_type =
        |name: &str| header.channels.list.iter().find(|channel| channel.name == *name).unwrap().sample_type;
    assert_eq!(["R", "A", "caustic.G"].map(get_sample_type), [SampleType::F16; 3]);
    assert_eq!(["depth.Z", "position.X", "CryptoObject00.r"].map(get_sample_type), [SampleType::F32; 3]);
    let attributes = &header.own_attributes;
    assert!(attributes.world_to_camera.is_some() && attributes.world_to_normalized_device.is_some());
    let get_text = |name| match &attributes.other[&Text::from(name)] {
        AttributeValue::Text(text) => str::from_utf8(text.bytes()).unwrap(),
        other => panic!("{name} = {other:?}, expected text"),
    };
    assert_contains(get_text("tidelight/render"), "seed: 7");
    assert_contains(get_text("cryptomatte/3ae39a5/manifest"), "boule dorée");
    assert_eq!(get_text("tidelight/fingerprint").len(), 16);
}

#[test]
fn half_floats_saturate_and_sixteen_bits_resolve_small_steps() {
    let directory =
        TestDirectory::new().with_file("sky.ron", "(film: (size: (2, 2)), lights: [Sky(radiance: (1e6, 0.5, 0.501))])");
    directory.run_successfully("render sky.ron --spp 1 --half --png16 -o sky.exr -o sky.png");
    assert_eq!(directory.read_image("sky.exr").pixels[0][..2], [65504.0, 0.5]);
    let [_, green, blue] = directory.read_image("sky.png").pixels[0];
    assert!((green - 0.5).abs() < 5e-5 && (blue - 0.501).abs() < 5e-5, "green = {green}, blue = {blue}");
}
