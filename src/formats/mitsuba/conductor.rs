//! Mitsuba's named conductors.

use crate::scene::format_unknown_name;
use crate::scene::material::Conductor;

/// The name, η and k of each material that [`Conductor`] has no variant for, as Mitsuba 3.10's RGB variants reduce the
/// measured spectra. `-e` marks the extraordinary ray of a birefringent crystal.
#[rustfmt::skip]
const MEASURED_INDICES: [(&str, [f32; 3], [f32; 3]); 28] = [
    ("AlAs", [3.6053, 3.2329, 2.2163], [0.0007, 0.0, 0.0075]),
    ("AlSb", [0.0, 4.1394, 4.6693], [0.0, 0.094, 1.3006]),
    ("Be", [4.185, 3.185, 2.7841], [3.8355, 3.0101, 2.869]),
    ("CsI", [2.1449, 1.7023, 1.6624], [0.0, 0.0, 0.0]),
    ("Cu2O", [3.5518, 2.9499, 2.7519], [0.1142, 0.1939, 0.6061]),
    ("CuO", [3.2475, 2.4478, 2.2102], [0.5211, 0.57, 0.7222]),
    ("Cu_palik", [0.2132, 0.9197, 1.1024], [3.9219, 2.4573, 2.1366]),
    ("HgTe", [4.779, 3.2312, 2.6599], [1.6316, 1.5808, 1.7293]),
    ("K", [0.064, 0.0464, 0.0382], [2.1042, 1.3489, 0.9131]),
    ("Li", [0.2658, 0.1956, 0.2209], [3.5402, 2.3111, 1.6686]),
    ("MgO", [2.0896, 1.6507, 1.5949], [0.0, 0.0, 0.0]),
    ("Na", [0.0603, 0.0561, 0.062], [3.1793, 2.1125, 1.579]),
    ("Nb", [3.4201, 2.7901, 2.3956], [3.4414, 2.7377, 2.5797]),
    ("Se-e", [5.7228, 4.1657, 4.0813], [0.8711, 1.1052, 1.5653]),
    ("Se", [4.0583, 2.8429, 2.8209], [0.754, 0.6384, 0.5218]),
    ("SiC", [3.1723, 2.526, 2.4794], [0.0, 0.0, 0.0]),
    ("SnTe", [4.5242, 1.9816, 1.2816], [0.0, 0.0, 0.0]),
    ("Te-e", [7.5089, 4.2964, 2.37], [5.5839, 4.9472, 3.9976]),
    ("Te", [7.3902, 4.4821, 2.6371], [3.256, 3.5271, 3.2921]),
    ("ThF4", [1.8307, 1.4422, 1.3876], [0.0, 0.0, 0.0]),
    ("TiC", [3.7005, 2.8374, 2.5823], [3.2656, 2.3516, 2.1728]),
    ("TiO2-e", [3.1066, 2.5132, 2.5824], [0.0, 0.0, 0.0002]),
    ("TiO2", [3.4566, 2.8017, 2.9052], [0.0001, 0.0, 0.0007]),
    ("VC", [3.6576, 2.7527, 2.5327], [3.0683, 2.1987, 1.9632]),
    ("VN", [2.8656, 2.1192, 1.9401], [3.0322, 2.0561, 1.6163]),
    ("V", [4.2776, 3.5129, 2.7611], [3.4913, 2.8895, 3.1115]),
    ("a-C", [2.944, 2.2271, 1.9682], [0.8875, 0.7993, 0.8153]),
    ("d-C", [2.7087, 2.3188, 2.2289], [0.0, 0.0, 0.0]),
];

/// Returns the conductor called `name`, ignoring case, or an error message that suggests the nearest name.
pub(super) fn find_conductor(name: &str) -> Result<Conductor, String> {
    let find_exact = |name: &str| {
        let measured = MEASURED_INDICES.iter().find(|(symbol, ..)| symbol.eq_ignore_ascii_case(name));
        measured
            .map(|&(_, eta, k)| Conductor::Complex { eta: eta.into(), k: k.into() })
            .or_else(|| Conductor::from_symbol(name))
    };
    // Except for copper, the data from Palik's handbook equal those of the plain name.
    find_exact(name).or_else(|| find_exact(name.to_ascii_lowercase().strip_suffix("_palik")?)).ok_or_else(|| {
        let preset_symbols = Conductor::SYMBOLS.iter().map(|(symbol, _)| *symbol);
        let symbols = preset_symbols.chain(MEASURED_INDICES.iter().map(|(symbol, ..)| *symbol));
        format!("{} (or set `eta` and `k`)", format_unknown_name("conductor", name, symbols))
    })
}
