//! Estimates how much light the emissive surfaces of a model give.

use glam::{DAffine3, Vec3};

use crate::scene::{MeshData, Texture};

/// Averages emitted radiance over surface area. In an enclosure, that is the mean radiance of the direct light.
#[derive(Default)]
pub(super) struct EmissionMeter {
    area: f64,
    radiance_times_area: f64,
}

impl EmissionMeter {
    /// Adds one instance of `mesh` for each of `transforms`, whose scales are taken as uniform.
    pub fn add_instances(&mut self, mesh: &MeshData, transforms: &[DAffine3]) {
        let area_scale: f64 = transforms.iter().map(|transform| transform.matrix3.determinant().cbrt().powi(2)).sum();
        let compute_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize].as_dvec3());
            (b - a).cross(c - a).length() / 2.0
        };
        for part in &mesh.parts {
            let area = area_scale * mesh.triangles[part.triangles.clone()].iter().map(compute_area).sum::<f64>();
            self.area += area;
            self.radiance_times_area += area * part.emission.as_ref().map_or(0.0, get_max_radiance);
        }
    }

    pub fn get_mean_radiance(&self) -> f64 {
        self.radiance_times_area / self.area.max(f64::MIN_POSITIVE)
    }
}

/// Returns the largest channel of an imported emission, in which images and vertex colours are at most 1.
fn get_max_radiance(emission: &Texture) -> f64 {
    match emission {
        Texture::Constant(color) => Vec3::from(color.rgb()).max_element().into(),
        Texture::Product(factors) => factors.iter().map(get_max_radiance).product(),
        _ => 1.0,
    }
}
