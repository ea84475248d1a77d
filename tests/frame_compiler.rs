//! Reuse of meshes, textures and compiled scenes between the frames of an animation.

use std::sync::Arc;

use tidelight::formats::{parse_ron, ron};
use tidelight::imaging::Image;
use tidelight::render::{CompiledScene, FrameCompiler, Options, Session};
use tidelight::scene::Scene;

use crate::test_directory::TestDirectory;

const KEYFRAMES: &str = "keyframes: [(time: 0), (time: 1, position: (0.5, 0, 0))]";

/// The text that a test adds to each part of the scene.
#[derive(Clone, Copy, Debug, Default)]
struct SceneExtras<'a> {
    camera: &'a str,
    ball: &'a str,
    objects: &'a str,
    light: &'a str,
    scene: &'a str,
}

fn create_scene(extras: SceneExtras) -> (TestDirectory, Scene) {
    let SceneExtras { camera, ball, objects, light, scene } = extras;
    let directory = TestDirectory::new()
        .with_file("wall.obj", "v -9 -9 -1\nv 9 -9 -1\nv 0 9 -1\nf 1 2 3\n")
        .with_file("wall.ppm", "P3 1 1 255 200 100 50\n");
    let text = format!(
        r#"(film: (size: (8, 8)), render: (samples: 1), camera: (position: (0, 0, 3), target: (0, 0, 0), {camera}),
        materials: {{"wall": Diffuse(color: Image(file: "wall.ppm"))}},
        objects: [(shape: Mesh(file: "wall.obj"), material: "wall"), (shape: Group(objects: [(shape: Sphere(radius: 0.5), {ball})])), {objects}],
        lights: [Point(position: (1, 1, 2), {light})], {scene})"#
    );
    let scene = parse_ron(&text, &directory).unwrap().scene;
    (directory, scene)
}

fn render_compiled(scene: &Scene, compiled: Arc<CompiledScene>) -> Image {
    let mut session = Session::from_compiled(scene, compiled, &Options::default()).unwrap();
    session.run(|_| {});
    session.image()
}

#[test]
fn compiled_scene_is_reused_only_if_it_is_independent_of_time() {
    let still = SceneExtras::default();
    let fog = r#"media: {"air": (scattering: 0.01)}, fog: (medium: "air")"#;
    let frozen_ocean = "(shape: Ocean(wind_speed: 1, speed: 0), position: (0, -0.3, 0))";
    for (extras, is_reuse_expected) in [
        (still, true),
        (SceneExtras { camera: KEYFRAMES, ..still }, true),
        (SceneExtras { scene: fog, ..still }, true),
        (SceneExtras { camera: KEYFRAMES, scene: fog, ..still }, false),
        (SceneExtras { ball: KEYFRAMES, ..still }, false),
        (SceneExtras { objects: "(shape: Ocean(wind_speed: 1), position: (0, -0.3, 0))", ..still }, false),
        (SceneExtras { objects: frozen_ocean, ..still }, true),
        (SceneExtras { camera: KEYFRAMES, objects: frozen_ocean, ..still }, false),
        (SceneExtras { light: KEYFRAMES, ..still }, false),
    ] {
        let (_directory, mut scene) = create_scene(extras);
        let mut compiler = FrameCompiler::default();
        let first = compiler.compile_frame(&scene).unwrap();
        scene.render.time = 1.0;
        let second = compiler.compile_frame(&scene).unwrap();
        assert_eq!(Arc::ptr_eq(&first, &second), is_reuse_expected, "{extras:?}");
        let expected = render_compiled(&scene, CompiledScene::new(&scene).unwrap().into());
        assert_eq!(render_compiled(&scene, second), expected, "{extras:?}");
    }
}

#[test]
fn moving_scene_reads_its_meshes_and_textures_once() {
    let (directory, mut scene) = create_scene(SceneExtras { ball: KEYFRAMES, ..SceneExtras::default() });
    let mut compiler = FrameCompiler::default();
    compiler.compile_frame(&scene).unwrap();
    scene.render.time = 1.0;
    let expected = render_compiled(&scene, CompiledScene::new(&scene).unwrap().into());
    drop(directory);
    for _ in 0..3 {
        assert_eq!(render_compiled(&scene, compiler.compile_frame(&scene).unwrap()), expected);
    }
}

#[test]
fn incremental_compilation_reuses_the_scene_or_its_bvh() {
    let deforming_mesh =
        "objects[0].shape=Triangles(positions: [(-1, -1, 1), (0, -1, 1), (0, 1, 1)], faces: [(0, 1, 2)],
        normals: [(0, 0, 1), (0, 0, 1), (0, 0, 1)], motion: [(1, 0, 0), (1, 0, 0), (1, 0, 0)])";
    let get_bvh_address = |compiled: &CompiledScene| compiled.geometry.as_bvh_view().nodes.as_ptr();
    for (assignments, is_bvh_reuse_expected) in [
        (&["camera.position=1,0,3", "render.time=1"][..], true),
        (&["lights[0].position=-1,1,2"], true),
        (&["objects[1].position=0.2,0,0"], false),
        (&[deforming_mesh], false),
    ] {
        let (_directory, mut scene) = create_scene(SceneExtras { camera: "shutter: (close: 1)", ..Default::default() });
        let mut compiler = FrameCompiler::default();
        let first_address = get_bvh_address(&compiler.compile_incrementally(&scene).unwrap());
        assignments.iter().for_each(|assignment| ron::set(&mut scene, assignment).unwrap());
        let compiled = compiler.compile_incrementally(&scene).unwrap();
        assert!(!is_bvh_reuse_expected || get_bvh_address(&compiled) == first_address, "{assignments:?}");
        let expected = render_compiled(&scene, CompiledScene::new(&scene).unwrap().into());
        assert_eq!(render_compiled(&scene, compiled), expected, "{assignments:?}");
    }
}
