//! The fingerprint by which `--frames` recognizes an image that it need not render again.

use miette::Result;
use tidelight::imaging::{Format, Look};
use tidelight::render::Fingerprint;
use tidelight::scene::Scene;
use xxhash_rust::xxh3::xxh3_64;

use super::args::Args;

/// Hashes what all frames and formats share: the scene without its time and look, and the contents of its files.
pub fn hash_scene(scene: &Scene) -> Result<u64> {
    let mut scene = scene.clone();
    scene.film = scene.film.with_look(Look::default());
    scene.render.time = 0.0;
    Ok(Fingerprint::of(&scene)?.compute_hash())
}

/// Combines `scene_hash` with the frame's time, the stopping criteria, and the settings that affect `format`.
pub fn compute_frame_fingerprint(scene_hash: u64, scene: &Scene, args: &Args, format: Format) -> u64 {
    let time = scene.render.time;
    let time_limit = args.time;
    // `--spp` is in the scene's sample count, which limits a render to `--noise` only if the flag is given.
    let noise_goal = args.noise.map(|noise| (noise, args.samples.spp));
    let look = (!format.is_high_dynamic_range()).then(|| scene.film.look());
    let has_layers = args.image.layers && format == Format::Exr;
    let precision = args.image.get_precision();
    let has_16_bits =
        (precision.half_exr && format == Format::Exr) || (precision.sixteen_bit_png && format == Format::Png);
    xxh3_64(format!("{scene_hash} {time} {time_limit:?} {noise_goal:?} {look:?} {has_layers} {has_16_bits}").as_bytes())
}
