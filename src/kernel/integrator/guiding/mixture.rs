//! A mixture of directional lobes whose axes converge on points in space, as in parallax-aware mixtures (Ruppert et
//! al. 2020).
//!
//! A lobe of sharpness κ has the pdf c(κ) / (1 + κ (1 - cos θ))³, with c(κ) = κ / (π (1 - (1 + 2κ)⁻²)). This is a Student
//! distribution on the sphere: it needs no exponential, and its tails bound the weight of light that the fit has missed.

use core::f32::consts::PI;

use glam::{Vec2, Vec3};

use crate::kernel::math::float::{sqrt, square};
use crate::kernel::math::{Frame, ONE_MINUS_EPSILON};
use crate::kernel::sampling::warp;

pub const LOBE_COUNT: usize = 8;

/// One value for each lobe. Loops over it are vectorised.
pub type PerLobe = [f32; LOBE_COUNT];

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LobeMixture {
    /// The position at which `axes` apply.
    pub pivot: Vec3,
    /// The x, y and z components of the axes, which need not have unit length.
    pub axes: [PerLobe; 3],
    /// At position p, an axis is along `axes - parallax * (p - pivot)`; 0 is a target at infinity.
    pub parallax: PerLobe,
    pub sharpness: PerLobe,
    /// The selection probabilities, which sum to 1.
    pub weights: PerLobe,
    /// weight × c(κ).
    pub peak_pdfs: PerLobe,
}

/// The x, y and z components of the unit axes at one position.
#[derive(Clone, Copy, Debug)]
pub struct LobeAxes([PerLobe; 3]);

impl LobeAxes {
    /// Returns 1 - cos θ between `direction` and each axis.
    #[inline(always)]
    pub fn compute_deviations(&self, direction: Vec3) -> PerLobe {
        let [x, y, z] = &self.0;
        let mut deviations = [0.0; LOBE_COUNT];
        for lobe in 0..LOBE_COUNT {
            deviations[lobe] =
                0.5 * (square(direction.x - x[lobe]) + square(direction.y - y[lobe]) + square(direction.z - z[lobe]));
        }
        deviations
    }
}

impl LobeMixture {
    /// Sets `peak_pdfs` from `weights` and `sharpness`.
    pub fn normalize(&mut self) {
        for lobe in 0..LOBE_COUNT {
            let sharpness = self.sharpness[lobe];
            self.peak_pdfs[lobe] = self.weights[lobe] * sharpness / (PI * compute_lobe_mass(sharpness));
        }
    }

    #[inline(always)]
    pub fn compute_axes(&self, position: Vec3) -> LobeAxes {
        let offset = position - self.pivot;
        let mut axes = self.axes;
        let [x, y, z] = &mut axes;
        for lobe in 0..LOBE_COUNT {
            x[lobe] -= self.parallax[lobe] * offset.x;
            y[lobe] -= self.parallax[lobe] * offset.y;
            z[lobe] -= self.parallax[lobe] * offset.z;
            // The constant keeps the axis a unit vector at the target itself.
            z[lobe] += 1e-12;
            let inverse_length = 1.0 / sqrt(square(x[lobe]) + square(y[lobe]) + square(z[lobe]));
            x[lobe] *= inverse_length;
            y[lobe] *= inverse_length;
            z[lobe] *= inverse_length;
        }
        LobeAxes(axes)
    }

    #[inline]
    pub fn pdf(&self, axes: &LobeAxes, direction: Vec3) -> f32 {
        let mut pdfs = axes.compute_deviations(direction);
        for lobe in 0..LOBE_COUNT {
            let base = 1.0 + self.sharpness[lobe] * pdfs[lobe];
            pdfs[lobe] = self.peak_pdfs[lobe] / (base * base * base);
        }
        pdfs.iter().sum()
    }

    /// `u.x` selects the lobe and is then reused, which keeps the samples of each lobe stratified.
    #[inline]
    pub fn sample(&self, axes: &LobeAxes, mut u: Vec2) -> Vec3 {
        let mut lobe = 0;
        while lobe + 1 < LOBE_COUNT && u.x >= self.weights[lobe] {
            u.x -= self.weights[lobe];
            lobe += 1;
        }
        let sharpness = self.sharpness[lobe];
        let mass = (u.x / self.weights[lobe]).min(ONE_MINUS_EPSILON) * compute_lobe_mass(sharpness);
        let deviation = ((1.0 / sqrt(1.0 - mass) - 1.0) / sharpness).min(2.0);
        let axis = Vec3::new(axes.0[0][lobe], axes.0[1][lobe], axes.0[2][lobe]);
        Frame::from_z(axis).to_world(warp::sample_uniform_cone(u.with_x(1.0), deviation))
    }
}

/// Returns 1 - (1 + 2κ)⁻², the part of the planar distribution that lies on the sphere.
#[inline]
fn compute_lobe_mass(sharpness: f32) -> f32 {
    1.0 - 1.0 / square(1.0 + 2.0 * sharpness)
}
