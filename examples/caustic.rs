//! Builds a scene in code, renders it with progress, cancels it from another thread, and writes the partial image.
//!
//! `cargo run --release --example caustic` writes caustic.png after three seconds.

use std::error::Error;
use std::thread;
use std::time::Duration;

use tidelight::imaging::{Output, ToneMap};
use tidelight::render::{Options, Session};
use tidelight::scene::{Camera, Color, Light, Material, Object, Scene, Shape, Sky, Sphere, Sun};

/// Returns a row of glass spheres of increasing index of refraction.
fn build_scene() -> Scene {
    let mut scene = Scene {
        camera: Camera { position: [0.0, 3.0, 6.0], target: [0.0, 0.3, 0.3], ..Camera::default() },
        objects: vec![Object::new(Shape::Plane)],
        lights: vec![
            Light::Sun(Sun { direction: [-0.4, 1.0, -1.0], ..Sun::default() }),
            Light::Sky(Sky { radiance: Color::new(0.1, 0.15, 0.25) }),
        ],
        ..Scene::default()
    };
    for (x, ior) in [(-1.4, 1.2), (0.0, 1.4), (1.4, 1.8)] {
        let name = format!("glass {ior}");
        scene.materials.insert(name.clone(), Material::glass(ior));
        let sphere = Object::new(Shape::Sphere(Sphere { radius: 0.5 }));
        scene.objects.push(Object { material: Some(name), position: [x, 0.5, 0.0], ..sphere });
    }
    scene.film.size = [640, 360];
    scene.film.tone_map = ToneMap::Filmic;
    scene.render.samples = 4096;
    scene
}

fn main() -> Result<(), Box<dyn Error>> {
    let output = Output::create("caustic.png")?;
    let scene = build_scene();
    let options = Options::default();
    let mut session = Session::new(&scene, &options)?;

    let cancel = options.cancel.clone();
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(3));
        cancel.cancel();
    });
    session.run(|session| {
        let progress = session.progress();
        println!(
            "{:5.1}%  {} samples per pixel  {:.1?}",
            100.0 * progress.fraction,
            progress.samples,
            progress.elapsed
        );
    });

    output.write(&session.image(), &scene.film.look(), &[])?;
    println!("Wrote {}", output.path().display());
    Ok(())
}
