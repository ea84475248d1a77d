//! Built-in media. Coefficients are per metre; those of water are at 620, 550 and 460 nm.

/// A named homogeneous medium.
pub(super) struct MediumPreset {
    pub name: &'static str,
    pub absorption: [f32; 3],
    pub scattering: [f32; 3],
    pub anisotropy: f32,
    /// Replaces `anisotropy`; see `Medium::backscatter`.
    pub backscatter: Option<f32>,
}

const fn define_preset(
    name: &'static str,
    absorption: [f32; 3],
    scattering: [f32; 3],
    anisotropy: f32,
) -> MediumPreset {
    MediumPreset { name, absorption, scattering, anisotropy, backscatter: None }
}

/// At 550 nm, pure sea water scatters 0.0019 per metre, half of it backwards. Particles scatter the rest, 1.8% of it
/// backwards (Petzold 1972).
const fn define_sea_preset(name: &'static str, absorption: [f32; 3], scattering: [f32; 3]) -> MediumPreset {
    let molecular_fraction = (0.0019 / scattering[1]).min(1.0);
    let backscatter = 0.5 * molecular_fraction + 0.018 * (1.0 - molecular_fraction);
    MediumPreset { name, absorption, scattering, anisotropy: 0.0, backscatter: Some(backscatter) }
}

/// The mean cosine of Petzold's average phase function for particles in sea water.
const PETZOLD_MEAN_COSINE: f32 = 0.924;

pub(super) const PRESETS: &[MediumPreset] = &[
    // Pure water (Pope and Fry 1997). Its scattering, near 0.002 per metre, is left out.
    define_preset("pool", [0.2755, 0.0565, 0.00979], [0.0; 3], 0.0),
    // The clearest natural water (Smith and Baker 1981), with Petzold's 1972 scattering for clear ocean.
    define_preset("deep_sea", [0.309, 0.0638, 0.0156], [0.037; 3], PETZOLD_MEAN_COSINE),
    // Petzold's coastal and harbour water. He measured one wavelength; the absorption there beyond pure water's is
    // spread over the others as dissolved matter, exp(-0.014 / nm).
    define_preset("coastal", [0.307, 0.140, 0.306], [0.219; 3], PETZOLD_MEAN_COSINE),
    define_preset("harbor", [0.349, 0.253, 0.704], [1.824; 3], PETZOLD_MEAN_COSINE),
    // Jerlov's water types, from the clearest ocean to the most turbid coast. IB to 5C are the measurements of
    // Williamson and Hollins 2022. The others are interpolated from Solonenko and Mobley 2015, who derived them from
    // Jerlov's diffuse attenuation.
    define_sea_preset("jerlov_i", [0.282, 0.062, 0.0184], [0.00108, 0.0017, 0.00351]),
    define_sea_preset("jerlov_ia", [0.282, 0.0622, 0.0219], [0.00261, 0.00354, 0.00593]),
    define_sea_preset("jerlov_ib", [0.285, 0.0655, 0.039], [0.116, 0.122, 0.133]),
    define_sea_preset("jerlov_ii", [0.288, 0.0724, 0.0588], [0.167, 0.177, 0.193]),
    define_sea_preset("jerlov_iii", [0.3, 0.0878, 0.104], [0.275, 0.287, 0.307]),
    define_sea_preset("jerlov_1c", [0.307, 0.0988, 0.137], [0.411, 0.427, 0.452]),
    define_sea_preset("jerlov_3c", [0.328, 0.128, 0.186], [0.621, 0.644, 0.681]),
    define_sea_preset("jerlov_5c", [0.349, 0.159, 0.283], [1.15, 1.19, 1.26]),
    define_sea_preset("jerlov_7c", [0.354, 0.195, 0.48], [1.92, 2.35, 3.18]),
    define_sea_preset("jerlov_9c", [0.427, 0.348, 0.849], [2.55, 3.12, 4.24]),
    // Reduced coefficients from Jensen, Marschner, Levoy and Hanrahan 2001.
    define_preset("milk", [1.1, 2.4, 14.0], [2550.0, 3210.0, 3770.0], 0.0),
    define_preset("skim_milk", [1.4, 2.5, 14.2], [700.0, 1220.0, 1900.0], 0.0),
    define_preset("cream", [0.2, 2.8, 16.3], [7380.0, 5470.0, 3150.0], 0.0),
    define_preset("marble", [2.1, 4.1, 7.1], [2190.0, 2620.0, 3000.0], 0.0),
    define_preset("skin", [32.0, 170.0, 480.0], [740.0, 880.0, 1010.0], 0.0),
    // Koschmieder's law, 3.912 / visibility, for 500 m and 50 m.
    define_preset("mist", [0.0; 3], [0.0078; 3], 0.7),
    define_preset("fog", [0.0; 3], [0.078; 3], 0.85),
    // Artistic values, not measured.
    define_preset("jade", [24.0, 2.0, 15.0], [36.0, 38.0, 35.0], 0.0),
    define_preset("smoke", [0.5; 3], [2.0; 3], 0.3),
];
