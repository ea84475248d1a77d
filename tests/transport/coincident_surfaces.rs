//! Surfaces that touch, nest and overlap, against exact answers at any rotation, offset and object order.

use glam::{DQuat, DVec3, EulerRot};
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::*;

/// A rigid motion of the whole scene.
struct Placement {
    degrees: DVec3,
    offset: DVec3,
}

impl Placement {
    /// Seed 0 is the identity, where coincident faces are exactly equal.
    fn from_seed(seed: u64) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut draw =
            |limit: f64| DVec3::from([(); 3].map(|()| rng.random_range(-limit..limit))) * f64::from(seed > 0);
        Self { degrees: draw(180.0), offset: draw(20.0) }
    }

    fn rotate(&self, vector: DVec3) -> DVec3 {
        let radians = self.degrees.map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, radians.z, radians.y, radians.x) * vector
    }

    fn format_direction(&self, direction: DVec3) -> String {
        format!("{:?}", <(f64, f64, f64)>::from(self.rotate(direction)))
    }

    fn format_point(&self, point: DVec3) -> String {
        format!("{:?}", <(f64, f64, f64)>::from(self.rotate(point) + self.offset))
    }

    /// Adds `objects` and an orthographic camera at `height` that looks down their Y axis.
    fn build_scene(&self, scene: &TestScene, objects: &[String], height: f64, view_size: f64) -> TestScene {
        let members: Vec<_> = objects.iter().map(|fields| format!("({fields})")).collect();
        let [degrees, offset] = [self.degrees, self.offset].map(<(f64, f64, f64)>::from);
        let group =
            format!("shape: Group(objects: [{}]), rotate: {degrees:?}, position: {offset:?}", members.join(", "));
        scene.with_object(group).with_camera(format!(
            "position: {}, target: {}, up: {}, projection: Orthographic(size: {view_size})",
            self.format_point(DVec3::Y * height),
            self.format_point(DVec3::Y * (height - 1.0)),
            self.format_direction(DVec3::Z),
        ))
    }
}

fn format_slab(bottom: f64, top: f64, width: f64, material: &str) -> String {
    let (thickness, center) = (top - bottom, 0.5 * (top + bottom));
    format!(r#"shape: Box(size: ({width}, {thickness}, {width})), position: (0, {center}, 0), material: "{material}""#)
}

fn format_floor(height: f64, fields: &str) -> String {
    format!("shape: Rectangle(size: (60, 60)), position: (0, {height}, 0), {fields}")
}

/// A homogeneous layer of unit thickness.
#[derive(Clone, Copy)]
struct Layer {
    ior: f64,
    absorption: f64,
}

/// Returns the transmittance of `layers` in vacuum at normal incidence, from the product of their transfer matrices.
fn compute_transmittance(layers: &[Layer]) -> f64 {
    let vacuum = Layer { ior: 1.0, absorption: 0.0 };
    let mut matrix = glam::DMat2::IDENTITY;
    let mut previous_ior = 1.0;
    for layer in layers.iter().chain([&vacuum]) {
        let reflectance = ((layer.ior - previous_ior) / (layer.ior + previous_ior)).powi(2);
        let interface = glam::DMat2::from_cols_array(&[1.0, reflectance, -reflectance, 1.0 - 2.0 * reflectance]);
        let attenuation = (-layer.absorption).exp();
        matrix *= interface / (1.0 - reflectance) * glam::DMat2::from_diagonal([1.0 / attenuation, attenuation].into());
        previous_ior = layer.ior;
    }
    1.0 / matrix.x_axis.x
}

#[test]
fn random_slabs_on_a_grid_match_the_transfer_matrix() {
    const CELL_COUNT: usize = 6;
    for seed in 0..12 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut scene = TestScene::new(2);
        let mut layers = [Layer { ior: 1.0, absorption: 0.0 }; CELL_COUNT];
        let mut objects = vec![format_floor(-2.0, r#"material: "black", emission: 1"#)];
        // Later materials have higher priority, so they overwrite the cells of earlier ones.
        for priority in 0..rng.random_range(2..14) {
            let layer = Layer { ior: rng.random_range(1.1..2.0), absorption: rng.random_range(0.0..0.3) };
            let name = format!("material {priority}");
            scene = scene
                .with_medium(&name, format!("absorption: {}", layer.absorption))
                .with_material(&name, format!(r#"Glass(ior: {}, medium: "{name}", priority: {priority})"#, layer.ior));
            for _ in 0..rng.random_range(1..3) {
                let bottom = rng.random_range(0..CELL_COUNT);
                let top = rng.random_range(bottom + 1..=CELL_COUNT.min(bottom + 4));
                layers[bottom..top].fill(layer);
                objects.push(format_slab(bottom as f64, top as f64, rng.random_range(2..5).into(), &name));
            }
        }
        objects.shuffle(&mut rng);
        let radiance = Placement::from_seed(seed).build_scene(&scene, &objects, 8.0, 1.0).measure_radiance();
        assert_relative_eq(format!("seed {seed}"), radiance, compute_transmittance(&layers));
    }
}

#[test]
fn random_boxes_and_spheres_on_a_grid_are_invisible_in_a_white_furnace() {
    for seed in 0..8 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut scene = TestScene::new(2).with_light("Sky(radiance: 1)").with_material("snow", "Diffuse(color: 1)");
        let material_count = [1, 3, 30][seed as usize % 3];
        for index in 0..material_count {
            scene = scene.with_material(&index.to_string(), format!("Glass(ior: {})", rng.random_range(1.1..1.6)));
        }
        let mut objects = vec![format_slab(-2.0, -1.0, 3.0, "snow")];
        for _ in 0..if seed < 4 { 6 } else { 30 } {
            let position = <(f64, f64, f64)>::from([(); 3].map(|()| 0.5 * f64::from(rng.random_range(-1..=1))));
            let size = rng.random_range(1..=2);
            let shape = match rng.random() {
                true => format!("Box(size: ({size}, {size}, {size}))"),
                false => format!("Sphere(radius: {})", 0.5 * f64::from(size)),
            };
            let material = rng.random_range(0..material_count);
            objects.push(format!(r#"shape: {shape}, position: {position:?}, material: "{material}""#));
        }
        let radiance = Placement::from_seed(seed).build_scene(&scene, &objects, 5.0, 2.5).measure_radiance();
        assert_relative_eq(format!("seed {seed}"), radiance, 1.0);
    }
}

#[test]
fn glass_on_a_floor_is_in_optical_contact_and_leaks_nothing() {
    // For n = 1.5: the normal transmittance, and the diffuse reflectance from inside.
    let (transmittance, internal_reflectance) = (0.96, 0.596_346);
    let expected = 0.5 / PI * transmittance / (1.0 - 0.5 * internal_reflectance) * transmittance / (1.5 * 1.5);
    for seed in 0..4 {
        let placement = Placement::from_seed(seed);
        let sun = format!("Sun(direction: {}, irradiance: 1, angle: 0)", placement.format_direction(DVec3::Y));
        let scene = TestScene::new(24).with_material("gray", "Diffuse(color: 0.5)").with_material("solid", "Glass()");
        let gray_floor = |height| format_floor(height, r#"material: "gray""#);
        let mut objects = [format_slab(0.0, 0.02, 20.0, "solid"), gray_floor(0.0), gray_floor(-1.0)];
        objects.rotate_left(seed as usize % 3);
        let measure = |height| placement.build_scene(&scene.with_light(&sun), &objects, height, 1.0).measure_radiance();
        assert_relative_eq(format!("seed {seed}"), measure(2.0), expected);
        assert_within_tolerance(format!("seed {seed}, below the floor"), measure(-0.5), 1e-4 * expected);
    }
}

#[test]
fn light_in_the_plane_of_a_ceiling_emits_as_one_just_below_it() {
    for seed in 0..4 {
        let measure = |light_height: f64| {
            let light = format!("shape: Rectangle(size: (2, 2)), position: (0, {light_height}, 0), flip_normals: true");
            let objects = [
                format_floor(2.0, r#"material: "black""#),
                format!(r#"{light}, emission: 1, material: "black""#),
                format_floor(0.0, r#"material: "dark""#),
            ];
            Placement::from_seed(seed).build_scene(&TestScene::new(32), &objects, 1.0, 1.0).measure_radiance()
        };
        assert_relative_eq(format!("seed {seed}"), measure(2.0), measure(1.999));
    }
}
