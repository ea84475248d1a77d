//! Tuning and the photon overlay. Trials run on the simulated clock, so the results are deterministic.

use std::fs;
use std::time::Duration;

use tidelight::formats;
use tidelight::imaging::Image;
use tidelight::render::{self, Session};
use tidelight::scene::Scene;
use tidelight::tune::{self, Advice, Clock, Options, Tuning};

use crate::cli_runner::{self, CommandOutput, collapse_whitespace};
use crate::test_directory::TestDirectory;

/// A floor seen through a pane, so that photons are stored, with a glass ball's focus in the middle.
const SCENE: &str = "\u{feff}// Brennpunkt ü\r
(\r
    camera: (position: (0, 2, 3), target: (0, 0, 0), fov: 30),\r
    film: (size: (48, 36)),\r
    photons: (caustic: (count:   3 /* few */)),\r
    objects: [\r
        (shape: Plane),\r
        (shape: Sphere(radius: 0.5), material: \"glass\", position: (0, 1.2, 0)),\r
        (shape: Box(size: (2, 2, 0.01)), material: \"glass\", position: (0, 2, 2.8)),\r
    ],\r
    lights: [Point(position: (0, 4, 0), intensity: 20)],\r
)\r\n";

fn build_scene(overrides: &[&str]) -> Scene {
    let mut scene = formats::parse_ron(SCENE, ".").unwrap().scene;
    overrides.iter().for_each(|assignment| formats::ron::set(&mut scene, assignment).unwrap());
    scene
}

fn tune_scene(scene: &Scene, options: Options) -> Tuning {
    tune::tune_with_clock(scene, &options, Clock::Simulated, |_| {}).unwrap()
}

fn build_sweep_options(sweep: &str) -> Options {
    Options { sweeps: vec![sweep.parse().unwrap()], length: Some(Duration::from_millis(300)), ..Options::default() }
}

struct TuneOutput {
    exit_code: Option<i32>,
    /// stdout and stderr, with whitespace collapsed.
    printed: String,
    /// Contains `scene.ron`.
    directory: TestDirectory,
}

fn run_tune_command(text: &str, arguments: &[&str]) -> TuneOutput {
    let directory = TestDirectory::new();
    fs::write(directory.path().join("scene.ron"), text).unwrap();
    let mut command = cli_runner::build_command(&directory, [&["tune", "scene.ron"], arguments].concat());
    let output = CommandOutput::from_command(command.env("TIDELIGHT_SIMULATED_CLOCK", "1"));
    TuneOutput {
        exit_code: output.exit_code,
        printed: collapse_whitespace(&(output.stdout + &output.stderr)),
        directory,
    }
}

#[test]
fn photon_overlay_shows_the_focus_and_does_not_change_the_render() {
    let scene = build_scene(&["photons.caustic.count=500", "render.samples=4"]);
    let mut session = Session::new(&scene, &render::Options::default()).unwrap();
    let photon_hits = session.landings(400);
    let is_in_center = |index: usize| (12..36).contains(&(index % 48)) && (9..27).contains(&(index / 48));
    let center_sum: f32 = (0..photon_hits.surfaces.len())
        .filter(|&index| is_in_center(index))
        .map(|index| photon_hits.surfaces[index])
        .sum();
    let total: f32 = photon_hits.surfaces.iter().sum();
    assert!(center_sum > 0.5 * total, "center_sum = {center_sum}, total = {total}");
    assert!(photon_hits.surfaces.iter().filter(|light| **light == 0.0).count() > 48 * 36 / 2);
    assert!(photon_hits.media.iter().all(|light| *light == 0.0));
    assert!((0.02..0.07).contains(&photon_hits.pixel_width.unwrap()));

    session.run(|_| {});
    assert_eq!(session.image(), render::render(&scene, &render::Options::default()).unwrap().image);
    let maps = session.summary().maps;
    assert!(maps.len() == 1 && (maps[0].count - 500.0).abs() < 5.0, "{maps:?}");
}

#[test]
fn write_changes_only_values_and_the_report_is_self_contained() {
    let TuneOutput { exit_code, printed, directory } =
        run_tune_command(SCENE, &["--for", "0.4s", "--write", "--report", "tune.html"]);
    assert_eq!(exit_code, Some(0), "{printed}");
    let text = fs::read_to_string(directory.path().join("scene.ron")).unwrap();
    assert!(
        formats::parse_ron(&text, ".").unwrap().scene.photons.caustic.count.is_none_or(|count| count > 30),
        "{printed}"
    );
    let before = SCENE.split_once("3 /* few */").unwrap().0;
    let after = SCENE.split_once("/* few */").unwrap().1;
    assert!(text.starts_with(before) && text.ends_with(after), "{text}");
    let page = fs::read_to_string(directory.path().join("tune.html")).unwrap();
    assert!(page.matches("<svg").count() == 3 && page.matches("<img").count() > 4 && !page.contains("http"));
}

#[test]
fn file_is_unchanged_without_a_winner() {
    let text = SCENE.replace("  3 /*", "2000 /*");
    let TuneOutput { exit_code, printed, directory } =
        run_tune_command(&text, &["--for", "0.2s", "--sweep", "photons.caustic.count=1,2", "--write"]);
    assert_eq!(exit_code, Some(0), "{printed}");
    assert!(printed.contains("Nothing beats the present settings") && printed.contains("caustic.count=2"), "{printed}");
    assert_eq!(fs::read_to_string(directory.path().join("scene.ron")).unwrap(), text);
}

#[test]
fn biased_radius_loses_with_or_without_a_reference() {
    let converged = build_scene(&["photons.caustic.count=2e4", "film.size=96,72", "render.samples=32"]);
    let reference = render::render(&converged, &render::Options::default()).unwrap().image;
    for reference in [None, Some(reference)] {
        let scene = build_scene(&["photons.caustic.count=2000", "photons.caustic.radius=2"]);
        let time = Duration::from_secs(4);
        let length = Some(Duration::from_secs(60));
        let tuning = tune_scene(
            &scene,
            Options { time, length, reference, ..build_sweep_options("photons.caustic.radius=0.04,4") },
        );
        assert_eq!(tuning.winner, Some(1), "{tuning}");
        assert!(tuning.trials[2].blur() > tuning.trials[2].noise(), "{tuning}");
        assert!(matches!(tuning.advice[..], [Advice::WideRadius { map: "caustic", .. }]), "{tuning}");
    }
}

#[test]
fn a_missing_caustic_is_explained() {
    let advice = |assignment| {
        tune_scene(&build_scene(&["photons.caustic.count=None", assignment]), build_sweep_options("photons.aim=true"))
            .advice
    };
    assert_eq!(advice("render.max_depth=40"), []);
    assert!(matches!(advice("render.max_depth=5")[..], [Advice::CutOff { depth: 5, .. }, ..]));
    assert!(
        matches!(&advice("lights[0].position=(0,-4,0)")[..], [Advice::Unseen(reach)] if reach.light == "lights[0]")
    );
    assert_eq!(advice("lights=[Sky()]"), [Advice::NoPhotons]);
    assert_eq!(advice("render.mode=Path"), [Advice::WrongMode]);
}

#[test]
fn invalid_arguments_are_rejected_before_any_trial() {
    for (arguments, expected_text) in [
        (["--sweep", "photons.caustic.cuont=1,2"], "cuont"),
        (["--sweep", "photons.caustic.radius=1,-1"], "radius=-1"),
        (["--sweep", "photons.caustic.count"], "expected path=values"),
        (["--sweep", "film.size=(8,8),(9,9)"], "different sizes"),
        (["--report", "scene.ron"], "one of the files being read"),
        (["--report", "tune.png"], "must end in .html"),
        (["--report", "nowhere/tune.html"], "cannot write nowhere"),
        (["--reference", "lost.exr"], "lost.exr"),
        (["--time", "1ms"], "too little time"),
    ] {
        let TuneOutput { exit_code, printed, .. } = run_tune_command(SCENE, &arguments);
        assert!(exit_code == Some(2) && printed.contains(expected_text), "{arguments:?}: {printed}");
    }
    let square = Options { reference: Some(Image::from_fn(40, 40, |_, _| [1.0; 3])), ..Options::default() };
    assert!(tune::tune(&build_scene(&[]), &square, |_| {}).unwrap_err().to_string().contains("40x40"));
}
