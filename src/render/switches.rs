//! Internal switches for the variance-reduction techniques, for tests and `benches/ablation.rs`.

macro_rules! define_techniques {
    ($($(#[$documentation:meta])* $name:ident,)*) => {
        /// Which variance-reduction techniques a session uses: by default, all. Disabling one changes the variance of
        /// the image and not its limit.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Techniques {
            $($(#[$documentation])* pub $name: bool,)*
        }

        impl Default for Techniques {
            fn default() -> Self {
                Self { $($name: true,)* }
            }
        }

        impl Techniques {
            /// The field names.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// Returns a copy with the field `name` set to false, or `None` if `name` is not in [`Self::NAMES`].
            pub fn with_disabled(mut self, name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => self.$name = false,)*
                    _ => return None,
                }
                Some(self)
            }
        }
    };
}

define_techniques! {
    /// Neighbouring camera samples reuse each other's paths.
    path_reuse,
    /// Camera paths sample diffuse lobes from a learned distribution.
    path_guiding,
    /// Photon emission is guided towards the image. Disabling it equals the scene's `photons.aim: false`.
    emission_guiding,
    /// The emission prior is refined towards close-ups and cameras in media.
    prior_refinement,
    /// The emission prior includes the cells whose photons hit a caustic caster.
    caster_cells,
    /// A pixel's sample count follows its variance and cost.
    adaptive_sampling,
    /// The Russian roulette threshold after the last gather follows variance and cost.
    adaptive_russian_roulette,
    /// The images of small lights are solved for. Without it, delta lights have none.
    glint_solver,
    /// Camera paths with a specular prefix split at their first non-specular vertex.
    splitting,
    /// The light BVH is weighted by each light's measured visibility.
    light_visibility,
    /// Most next-event estimation is skipped if every shadow ray has been occluded.
    nee_roulette,
    /// A photon map is gathered after a non-specular bounce.
    indirect_map,
    /// The first batch, whose variance is higher, has a lower weight.
    batch_weighting,
    /// The first non-specular vertex samples every light, if there are few.
    exhaustive_light_sampling,
    /// Paths follow both Fresnel branches of a smooth dielectric.
    fresnel_splitting,
    /// Single scattering is estimated along a whole camera segment.
    equiangular_sampling,
    /// Optically thin media use forced scattering and photon beams.
    thin_medium_splitting,
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::compile::CompiledScene;
    use crate::formats::parse_ron;
    use crate::imaging::Image;
    use crate::render::{Options, Session, SessionConfig};

    /// Caustics, deep specular paths, specular emission, indirect light, and five lights of which one is enclosed.
    const OPEN_SCENE: &str = r#"(camera: (position: (0, 3, 4), target: (0, 0.5, 0)),
        film: (size: (32, 24)), render: (samples: 64, delta_light_glints: false),
        objects: [(shape: Plane()), (shape: Box(size: (6, 3, 0.1)), position: (0, 1.5, -2)),
                  (shape: Box(size: (1.5, 1.5, 1.5)), material: "glass", position: (0, 1, 0)),
                  (shape: Sphere(radius: 0.5), material: "glass", position: (-1.5, 0.6, 0.5)),
                  (shape: Sphere(radius: 0.3), position: (2, 1, 0)),
                  (shape: Sphere(radius: 0.4), emission: 300, position: (0, 5, 4))],
        lights: [Point(position: (1, 4, 1), intensity: 20), Point(position: (-1, 3, 0), intensity: 5),
                 Point(position: (2, 1, 0), intensity: 5), Point(position: (0, 4, -3), intensity: 5)])"#;
    /// Every shadow ray is occluded, because the only light is inside glass.
    const ENCLOSED_LIGHT_SCENE: &str = r#"(camera: (position: (0, 3, 4), target: (0, 0, 0)),
        film: (size: (32, 24)), render: (samples: 64, delta_light_glints: false),
        objects: [(shape: Plane()), (shape: Box(size: (6, 3, 0.1)), position: (0, 1.5, -2)),
                  (shape: Sphere(radius: 0.5), material: "glass", position: (0, 4, 0))],
        lights: [Point(position: (0, 4, 0), intensity: 20)])"#;
    /// Two lights in an optically thin medium.
    const FOG_SCENE: &str = r#"(camera: (position: (0, 3, 4), target: (0, 0, 0)),
        film: (size: (32, 24)), render: (samples: 64), media: {"mist": (scattering: 0.05)}, fog: (medium: "mist"),
        objects: [(shape: Plane())],
        lights: [Point(position: (1, 4, 0), intensity: 20), Point(position: (-1, 3, 0), intensity: 5)])"#;
    /// A room that is lit by one bright spot on its ceiling.
    const ROOM_SCENE: &str = r#"(camera: (position: (0, 0, 1), target: (0, -1, 0)),
        film: (size: (32, 24)), render: (samples: 192), materials: {"wall": Diffuse(color: 0.3)},
        objects: [(shape: Box(size: (3, 2, 3)), material: "wall")],
        lights: [Spot(position: (0, 0.5, -1), target: (0, 1, -1), cutoff: 45)])"#;

    fn render_image(text: &str, techniques: Techniques) -> Image {
        let scene = parse_ron(text, ".").unwrap().scene;
        let compiled_scene = Arc::new(CompiledScene::new(&scene).unwrap());
        let config = SessionConfig { techniques, ..SessionConfig::default() };
        let mut session = Session::with_config(&scene, compiled_scene, &Options::default(), config).unwrap();
        session.run(|_| {});
        session.image()
    }

    fn sum_pixels(image: &Image) -> f64 {
        image.pixels.as_flattened().iter().copied().map(f64::from).sum()
    }

    #[test]
    fn each_switch_changes_the_image_and_keeps_its_mean() {
        const MEAN_TOLERANCE: f64 = 0.05;
        let baselines = [OPEN_SCENE, ENCLOSED_LIGHT_SCENE, FOG_SCENE, ROOM_SCENE]
            .map(|text| (text, render_image(text, Techniques::default())));
        for &name in Techniques::NAMES {
            let techniques = Techniques::default().with_disabled(name).unwrap();
            let changes_an_image = baselines.iter().any(|(text, baseline)| {
                let image = render_image(text, techniques);
                let mean_ratio = sum_pixels(&image) / sum_pixels(baseline);
                assert!((mean_ratio - 1.0).abs() < MEAN_TOLERANCE, "{name}: mean_ratio = {mean_ratio:.4}, expected 1");
                image != *baseline
            });
            assert!(changes_an_image, "disabling {name} changes no scene's image");
        }
    }

    #[test]
    fn unknown_name_is_rejected() {
        assert_eq!(Techniques::default().with_disabled("unknown"), None);
    }
}
