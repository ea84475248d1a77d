//! Converts linear pixels with other primaries or another white point to sRGB.

use glam::{DMat3, DVec2, DVec3, Vec3};

/// Chromaticities that differ by less than this are equal. Files round them to three or four digits.
const CHROMATICITY_TOLERANCE: f64 = 5e-4;
/// The rows of the matrix from XYZ to the cone responses of the Bradford chromatic adaptation transform (Lam 1985).
const BRADFORD_ROWS: [[f64; 3]; 3] = [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]];

/// A linear colour space, given by CIE 1931 (x, y) chromaticities.
#[derive(Clone, Copy)]
pub(super) struct ColorSpace {
    pub primaries: [DVec2; 3],
    pub white_point: DVec2,
}

impl ColorSpace {
    pub const SRGB: Self = Self {
        primaries: [DVec2::new(0.64, 0.33), DVec2::new(0.3, 0.6), DVec2::new(0.15, 0.06)],
        white_point: DVec2::new(0.3127, 0.329),
    };
    pub const XYZ: Self = Self { primaries: [DVec2::X, DVec2::Y, DVec2::ZERO], white_point: DVec2::splat(1.0 / 3.0) };

    pub fn is_valid(&self) -> bool {
        self.compute_xyz_from_rgb().determinant().is_normal()
    }

    /// Returns the matrix that maps (1, 1, 1) to the white point with Y = 1 (SMPTE RP 177).
    pub fn compute_xyz_from_rgb(&self) -> DMat3 {
        let [red, green, blue] = self.primaries.map(append_z);
        let primaries = DMat3::from_cols(red, green, blue);
        primaries * DMat3::from_diagonal(primaries.inverse() * to_unit_luminance(self.white_point))
    }

    /// Converts `pixels` so that they keep their XYZ values, or so that `adopted_neutral` becomes the white of sRGB.
    pub fn convert_to_srgb(&self, pixels: &mut [[f32; 3]], adopted_neutral: Option<DVec2>) {
        let is_equal = |a: DVec2, b: DVec2| a.abs_diff_eq(b, CHROMATICITY_TOLERANCE);
        let adopted_neutral = adopted_neutral
            .filter(|&neutral| neutral.min_element() > 0.0 && !is_equal(neutral, Self::SRGB.white_point));
        let is_srgb = is_equal(self.white_point, Self::SRGB.white_point)
            && self.primaries.into_iter().zip(Self::SRGB.primaries).all(|(a, b)| is_equal(a, b));
        if is_srgb && adopted_neutral.is_none() {
            return;
        }
        let adaptation = adopted_neutral.map_or(DMat3::IDENTITY, compute_adaptation_to_srgb);
        let matrix = (Self::SRGB.compute_xyz_from_rgb().inverse() * adaptation * self.compute_xyz_from_rgb()).as_mat3();
        pixels.iter_mut().for_each(|pixel| *pixel = (matrix * Vec3::from(*pixel)).into());
    }
}

/// Returns the sRGB matrix that turns light of `source_kelvin` into light of `target_kelvin`, at equal luminance.
pub(super) fn compute_white_balance(source_kelvin: f64, target_kelvin: f64) -> DMat3 {
    let [source, target] =
        [source_kelvin, target_kelvin].map(|kelvin| compute_adaptation_to_srgb(compute_planckian_locus(kelvin)));
    let xyz_from_rgb = ColorSpace::SRGB.compute_xyz_from_rgb();
    xyz_from_rgb.inverse() * target.inverse() * source * xyz_from_rgb
}

/// Returns the chromaticity of a black body from 1,000 K to 15,000 K, by the CIE 1960 (u, v) fit of Krystek (1985).
fn compute_planckian_locus(kelvin: f64) -> DVec2 {
    let powers = DVec3::new(1.0, kelvin, kelvin * kelvin);
    let u = powers.dot(DVec3::new(0.860_117_757, 1.541_182_54e-4, 1.286_412_12e-7))
        / powers.dot(DVec3::new(1.0, 8.424_202_35e-4, 7.081_451_63e-7));
    let v = powers.dot(DVec3::new(0.317_398_726, 4.228_062_45e-5, 4.204_816_91e-8))
        / powers.dot(DVec3::new(1.0, -2.897_418_16e-5, 1.614_560_53e-7));
    DVec2::new(3.0 * u, 2.0 * v) / (2.0 * u - 8.0 * v + 4.0)
}

/// Returns the Bradford transform of XYZ values that maps `neutral` to the white point of sRGB.
fn compute_adaptation_to_srgb(neutral: DVec2) -> DMat3 {
    let cones_from_xyz = DMat3::from_cols_array_2d(&BRADFORD_ROWS).transpose();
    let [source, target] =
        [neutral, ColorSpace::SRGB.white_point].map(|white| cones_from_xyz * to_unit_luminance(white));
    cones_from_xyz.inverse() * DMat3::from_diagonal(target / source) * cones_from_xyz
}

fn append_z(chromaticity: DVec2) -> DVec3 {
    chromaticity.extend(1.0 - chromaticity.element_sum())
}

fn to_unit_luminance(chromaticity: DVec2) -> DVec3 {
    append_z(chromaticity) / chromaticity.y
}
