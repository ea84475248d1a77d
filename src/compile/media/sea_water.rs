//! The phase function of sea water.
//!
//! Two Henyey-Greenstein lobes and an isotropic one are fitted to the volume scattering function of San Diego Harbor
//! (Petzold 1972, station NUC 2040, which scatters 2% backwards). From 1.5° to 150° the fit is within about 16% of it.

use crate::kernel::medium::{HenyeyGreenstein, PhaseFunction};

const NARROW_ANISOTROPY: f32 = 0.9897;
const WIDE_ANISOTROPY: f32 = 0.8838;
/// The narrow lobe's fraction of the two.
const NARROW_FRACTION: f32 = 0.4503;

/// Returns the mixture that scatters the fraction `backscatter` by more than 90°. The isotropic lobe supplies what the
/// fitted lobes lack, as molecules do in clear water; if they have too much, the narrow lobe grows instead.
pub(super) fn build_phase_function(backscatter: f32) -> PhaseFunction {
    let [narrow, wide] = [NARROW_ANISOTROPY, WIDE_ANISOTROPY].map(compute_lobe_backscatter);
    let narrow_fraction = NARROW_FRACTION.max((wide - backscatter) / (wide - narrow));
    let forward_backscatter = wide + narrow_fraction * (narrow - wide);
    let forward_weight = ((0.5 - backscatter) / (0.5 - forward_backscatter)).min(1.0);
    if forward_weight <= 0.0 {
        return PhaseFunction::from_anisotropy(0.0);
    }
    PhaseFunction {
        lobes: [NARROW_ANISOTROPY, WIDE_ANISOTROPY, 0.0].map(|anisotropy| HenyeyGreenstein { anisotropy }),
        weights: [forward_weight * narrow_fraction, forward_weight * (1.0 - narrow_fraction), 1.0 - forward_weight],
    }
}

/// Integrates the Henyey-Greenstein phase function over the backward hemisphere.
fn compute_lobe_backscatter(g: f32) -> f32 {
    (1.0 - g) / (2.0 * g) * ((1.0 + g) / (1.0 + g * g).sqrt() - 1.0)
}
