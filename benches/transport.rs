//! Times each stage of a render, for each material and medium: `cargo bench --bench transport [-- FILTER]`.
//!
//! If FILTER is a scene file, that scene is timed. Times are for one thread, at a small and a large image size.

use std::path::Path;
use std::time::Instant;

use tidelight::formats::{self, LoadOptions};
use tidelight::render::{Options, Summary, render};
use tidelight::scene::Scene;

const SIZES_AND_SAMPLE_COUNTS: [([u32; 2], u32); 2] = [([128, 96], 16), ([1024, 768], 2)];

/// The name of the case, the material of the sphere, and additional scene fields.
const CASES: [(&str, &str, &str); 18] = [
    ("diffuse", "Diffuse()", ""),
    ("textured", "Diffuse(color: Marble())", ""),
    ("mirror", "Mirror()", ""),
    ("rough metal", "Metal(roughness: 0.1)", ""),
    ("glass", "Glass()", ""),
    ("frosted glass", "Glass(roughness: 0.1)", ""),
    ("diamond", "Glass(dispersion: Diamond)", ""),
    ("thin glass", "ThinGlass()", ""),
    ("plastic", "Plastic()", ""),
    ("rough plastic", "Plastic(roughness: 0.2)", ""),
    ("phong", "Phong()", ""),
    ("pbr", "Pbr()", ""),
    ("bump", "Bump(material: Glass(), height: Noise())", ""),
    ("absorbing", r#"Glass(medium: "m")"#, r#"media: {"m": (absorption: (1, 0.5, 0.2))},"#),
    ("cloudy", r#"Glass(medium: "m")"#, r#"media: {"m": (scattering: 1)},"#),
    ("dense", r#"Glass(medium: "m")"#, r#"media: {"m": (scattering: 100, absorption: 0.5)},"#),
    ("smoke", r#"Invisible(medium: "m")"#, r#"media: {"m": (scattering: 8, density: Noise())},"#),
    ("fog", "Glass()", r#"fog: (medium: "m"), media: {"m": (scattering: 0.1)},"#),
];

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("no pool exists yet");
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let headers = ["size", "read ms", "prepare ms", "aim ms", "emit ns", "map ns", "sample ns", "gather ns"];
    println!("{:16}{}", "", headers.map(|header| format!("{header:>11}")).concat());
    if Path::new(&filter).is_file() {
        return run_benchmark("scene", || {
            formats::load(&filter, &LoadOptions::default()).expect("the scene loads").scene
        });
    }
    for (name, material, extra_fields) in CASES.into_iter().filter(|(name, ..)| name.contains(&filter)) {
        let text = format!(
            r#"(camera: (position: (0.5, 1.6, 2.6), target: (0.5, 0.5, 0.5), fov: 40), {extra_fields} materials: {{"ball": {material}}},
            objects: [(shape: Rectangle(size: (8, 8))), (shape: Sphere(radius: 0.49), material: "ball", position: (0.5, 0.5, 0.5))],
            lights: [Sun(direction: (1, 2, -1)), Sky(radiance: 0.2)])"#
        );
        run_benchmark(name, || formats::parse_ron(&text, ".").expect("the case is valid").scene);
    }
}

fn run_benchmark(name: &str, load_scene: impl Fn() -> Scene) {
    for (size, samples) in SIZES_AND_SAMPLE_COUNTS {
        let start_time = Instant::now();
        let mut scene = load_scene();
        let load_seconds = start_time.elapsed().as_secs_f64();
        (scene.film.size, scene.render.samples) = (size, samples);
        let render_summary = |scene: &Scene| render(scene, &Options::default()).expect("the scene renders").summary;
        let compute_ns_per_sample =
            |summary: &Summary| 1e9 * summary.seconds.camera / (summary.samples * f64::from(size[0] * size[1]));
        let summary = render_summary(&scene);
        (scene.photons.caustic.enabled, scene.photons.volume.enabled) = (false, false);
        let seconds = summary.seconds;
        let without_photons = compute_ns_per_sample(&render_summary(&scene));
        let emitted_count = summary.photons.iter().map(|count| count.emitted).sum::<u64>().max(1) as f64;
        let milliseconds = [load_seconds, seconds.loading, seconds.aiming].map(|time| format!("{:>11.1}", 1e3 * time));
        let per_photon = [seconds.photons, seconds.maps].map(|time| 1e9 * time / emitted_count);
        let nanoseconds = per_photon
            .into_iter()
            .chain([compute_ns_per_sample(&summary), compute_ns_per_sample(&summary) - without_photons]);
        let nanoseconds: String = nanoseconds.map(|time| format!("{time:>11.0}")).collect();
        println!("{name:16}{:>11}{}{nanoseconds}", format!("{}x{}", size[0], size[1]), milliseconds.concat());
    }
}
