//! Mesh and glTF files, as whole scenes and inside RON scenes.

use std::fs;
use std::path::PathBuf;

use glam::DVec3;
use tidelight::compile::geometry::{MaterialSource, flatten_scene};
use tidelight::formats::{LoadOptions, Loaded, companion_files, load, parse_ron};
use tidelight::scene::Material;

use crate::test_directory::TestDirectory;

/// Writes a floor and a wall of side `size`, far from the origin, with one material each.
fn write_corner_obj(directory: &TestDirectory, size: f64, wall_mtl: &str) -> PathBuf {
    let points = [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let vertices = points.map(|[x, y, z]| format!("v {} {} {}\n", (x + 50.0) * size, y * size, z * size)).concat();
    let file = directory.join("Café corner.OBJ");
    fs::write(&file, format!("mtllib corner.mtl\n{vertices}usemtl floor\nf 1 2 3 4\nusemtl wall\nf 1 4 5 6\n"))
        .unwrap();
    directory.write("corner.mtl", format!("newmtl floor\nKd 0.25\nnewmtl wall\n{wall_mtl}\n"));
    file
}

fn load_corner_obj(size: f64, wall_mtl: &str) -> Loaded {
    load(write_corner_obj(&TestDirectory::new(), size, wall_mtl), &LoadOptions::default()).unwrap()
}

#[test]
fn default_camera_frames_a_mesh_at_any_scale() {
    for size in [1e-3, 1.0, 1e3] {
        let camera = load_corner_obj(size, "Kd 0.5").scene.camera;
        let tan_half_fov = f64::from(camera.fov / 2.0).to_radians().tan();
        let screen_extents = (0..8).map(|bits| {
            let corner = DVec3::new(f64::from(50 + (bits & 1)), f64::from(bits >> 1 & 1), f64::from(bits >> 2));
            let camera_space = camera.placement().inverse().transform_point3(corner * size);
            assert!(camera_space.z > 0.0, "size {size}: camera_space = {camera_space}, expected z > 0");
            camera_space.x.abs().max(camera_space.y.abs()) / camera_space.z / tan_half_fov
        });
        let max_extent = screen_extents.fold(0.0, f64::max);
        assert!((0.8..1.2).contains(&max_extent), "size {size}: max_extent = {max_extent}, expected in 0.8..1.2");
    }
}

#[test]
fn default_sky_is_added_with_a_warning_unless_a_material_is_emissive() {
    let count_warnings =
        |loaded: &Loaded, text| loaded.warnings.iter().filter(|warning| warning.contains(text)).count();
    let unlit = load_corner_obj(1.0, "Kd 0.5");
    let emissive = load_corner_obj(1.0, "Ke 5");
    assert!(!unlit.scene.lights.is_empty() && emissive.scene.lights.is_empty());
    assert_eq!(
        [
            count_warnings(&unlit, "no light"),
            count_warnings(&emissive, "no light"),
            count_warnings(&emissive, "no camera")
        ],
        [1, 0, 1]
    );
}

#[test]
fn emission_in_blender_obj_is_two_sided() {
    let directory = TestDirectory::new();
    let file = write_corner_obj(&directory, 1.0, "Ke 5");
    let emits_both_sides = || load(&file, &LoadOptions::default()).unwrap().scene.objects[0].emits_both_sides;
    assert!(!emits_both_sides());
    fs::write(&file, format!("# Blender 5.0.1\n{}", fs::read_to_string(&file).unwrap())).unwrap();
    assert!(emits_both_sides());
}

#[test]
fn companion_files_include_mtl_and_textures() {
    let directory = TestDirectory::new();
    let files = ["corner.mtl", "plaster.png"].map(|name| directory.join(name));
    fs::write(&files[1], "").unwrap();
    assert_eq!(companion_files(&write_corner_obj(&directory, 1.0, "map_Kd plaster.png")), files);
}

#[test]
fn scene_materials_override_imported_materials_by_name() {
    let directory = TestDirectory::new();
    write_corner_obj(&directory, 1.0, "Kd 0.5");
    let text = r#"(materials: {"wall": Mirror()}, objects: [(shape: Mesh(file: "Café corner.OBJ", part: 0))])"#;
    let instances = flatten_scene(&parse_ron(text, directory.path()).unwrap().scene).unwrap();
    let materials: Vec<_> = instances.into_iter().map(|instance| instance.material).collect();
    let imported = MaterialSource::Imported(Material::diffuse(0.25).into());
    assert_eq!(materials, [imported, MaterialSource::Named("wall".into())]);
}
