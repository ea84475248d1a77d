//! `tidelight check`: compiles a scene and prints a description of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::ExitCode;

use indicatif::{HumanBytes, HumanCount};
use miette::Result;
use tidelight::compile::{CompiledScene, camera};
use tidelight::kernel::scene_view::SceneView;
use tidelight::render::Options;
use tidelight::scene::Scene;

use super::args::SceneArgs;
use super::terminal::{attach_source_span, print_line, print_warnings};

/// The approximate memory of the accumulation buffers, one batch's buffers and the resolved image.
const FILM_BYTES_PER_PIXEL: u64 = 130;

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if the scene can be rendered, and 2 if not.

Example:
  tidelight check scenes/pool.ron")]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
}

/// A label and its text.
type ReportLine = (&'static str, String);

/// Totals over the meshes of one file.
#[derive(Default)]
struct MeshFileInfo<'a> {
    triangle_count: u64,
    material_names: BTreeSet<&'a String>,
}

pub fn run_command(args: Args) -> Result<ExitCode> {
    let loaded = args.scene.load_scene()?;
    let scene = &loaded.scene;
    let compiled = CompiledScene::new(scene).map_err(|error| attach_source_span(&loaded, error))?;
    let camera = camera::build_camera(&compiled.to_render_space(scene), scene.film.size)
        .map_err(|error| attach_source_span(&loaded, error))?;
    print_warnings(&compiled.warnings);

    let scene_view = compiled.get_scene_view(&camera);
    let lines = [
        describe_contents(scene, &compiled, &scene_view),
        super::inferred::describe_inferences(&compiled, &scene_view),
        describe_mesh_files(&compiled),
        describe_memory_usage(scene, &compiled, &scene_view),
    ]
    .concat();
    lines.iter().try_for_each(|(label, text)| print_line(format_args!("{label:<10} {text}")))?;
    Ok(ExitCode::SUCCESS)
}

fn describe_contents(scene: &Scene, compiled: &CompiledScene, scene_view: &SceneView) -> Vec<ReportLine> {
    let [width, height] = scene.film.size;
    let samples = scene.render.samples;
    let camera_to_world = scene.camera.placement();
    // Adding zero turns -0 into 0.
    let view_direction = camera_to_world.matrix3.z_axis + 0.0;
    let surface_count = HumanCount(scene_view.geometry.objects.len() as u64);
    let triangle_count = HumanCount(scene_view.geometry.triangles.len() as u64);
    let emissive_count = compiled.light_names.iter().filter(|name| name.starts_with("objects")).count();
    let [min, max] = [scene_view.bounds.min, scene_view.bounds.max]
        .map(|corner| (compiled.render_origin + corner.as_dvec3()).as_vec3());
    let [min, max] =
        [min, max].map(|corner| corner.map(|coordinate| if coordinate.is_normal() { coordinate } else { 0.0 }));
    let planes_suffix = if scene_view.infinite_planes.is_empty() { "" } else { ", and infinite planes" };
    vec![
        ("Film", format!("{width}x{height}, {samples} samples per pixel")),
        ("Camera", format!("at {}, facing {view_direction:.3}", camera_to_world.translation.as_vec3())),
        ("Bounds", format!("{min} to {max}{planes_suffix}")),
        ("Surfaces", surface_count.to_string()),
        ("Triangles", triangle_count.to_string()),
        ("Lights", format!("{}, and emissive surfaces: {emissive_count}", scene.lights.len())),
        ("Materials", format_used_and_unused_names(&compiled.material_names, scene.materials.keys())),
        ("Media", format_used_and_unused_names(&compiled.medium_names, scene.media.keys())),
    ]
}

/// Lists each mesh file with the names of its embedded materials, which a scene can override.
fn describe_mesh_files(compiled: &CompiledScene) -> Vec<ReportLine> {
    let mut files: BTreeMap<&Path, MeshFileInfo> = BTreeMap::new();
    for mesh in &compiled.mesh_infos {
        let info = files.entry(&mesh.file).or_default();
        info.triangle_count += mesh.triangle_count as u64;
        info.material_names.extend(&mesh.material_names);
    }
    let describe = |(path, info): (&Path, MeshFileInfo)| {
        let name = path.file_name().unwrap_or_default().display();
        let materials = format_name_list(info.material_names.into_iter());
        ("Mesh", format!("{name}: {} triangles; materials: {materials}", HumanCount(info.triangle_count)))
    };
    files.into_iter().map(describe).collect()
}

fn describe_memory_usage(scene: &Scene, compiled: &CompiledScene, scene_view: &SceneView) -> Vec<ReportLine> {
    let images = size_of_val(scene_view.materials.textures.texels)
        + size_of_val(scene_view.lights.texels)
        + size_of_val(scene_view.lights.environment_cdfs);
    let voxels = size_of_val(scene_view.media.voxels) + size_of_val(scene_view.media.density_bounds);
    let [geometry, images, voxels] = [compiled.geometry.size_in_bytes(), images, voxels].map(|bytes| bytes as u64);
    let film = scene.film.size.map(u64::from).iter().product::<u64>() * FILM_BYTES_PER_PIXEL;
    let [total, geometry, images, voxels, film] =
        [geometry + images + voxels + film, geometry, images, voxels, film].map(HumanBytes);
    let has_casters =
        !compiled.caster_bounds.is_empty() || compiled.has_unbounded_caster || compiled.has_scattering_media;
    let photons = match has_casters {
        true => format!("up to {} more for each batch", HumanBytes(Options::default().memory)),
        false => "none, as nothing casts a caustic".to_owned(),
    };
    vec![
        ("Memory", format!("about {total}: geometry {geometry}, images {images}, voxels {voxels}, film {film}")),
        ("Photons", photons),
    ]
}

/// Lists the `used` names, followed by the `declared` names that are unused.
fn format_used_and_unused_names<'a>(used: &BTreeSet<String>, declared: impl Iterator<Item = &'a String>) -> String {
    let mut unused = declared.filter(|name| !used.contains(*name)).peekable();
    let used = format_name_list(used.iter());
    if unused.peek().is_some() { format!("{used}; unused: {}", format_name_list(unused)) } else { used }
}

fn format_name_list<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let quoted: Vec<_> = names.map(|name| format!("{name:?}")).collect();
    if quoted.is_empty() { "none named".to_owned() } else { quoted.join(", ") }
}
