//! Colours and their notations in scene files.

use std::fmt;

use serde::de::{self, Deserializer, EnumAccess, SeqAccess, VariantAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use super::{Invalid, spectrum};

/// A colour, written as a grey level `0.5`, linear sRGB `(0.8, 0.2, 0.1)`, display sRGB `"#ff8800"` or `Kelvin(5600)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Color {
    /// Linear sRGB.
    Rgb([f32; 3]),
    /// The colour of a black body at this temperature, with luminance 1.
    Kelvin(f32),
}

const KELVIN_RANGE: std::ops::RangeInclusive<f32> = 500.0..=100_000.0;

impl Color {
    /// Zero in every channel.
    pub const BLACK: Self = Self::grey(0.0);
    /// One in every channel.
    pub const WHITE: Self = Self::grey(1.0);

    /// The same level in every channel.
    pub const fn grey(level: f32) -> Self {
        Self::Rgb([level; 3])
    }

    /// A colour from its linear sRGB channels.
    pub const fn new(red: f32, green: f32, blue: f32) -> Self {
        Self::Rgb([red, green, blue])
    }

    /// Returns the colour in linear sRGB.
    pub fn rgb(&self) -> [f32; 3] {
        match *self {
            Self::Rgb(rgb) => rgb,
            Self::Kelvin(temperature) => spectrum::blackbody_to_rgb(temperature.into()),
        }
    }

    /// Whether every channel is zero.
    pub(crate) fn is_black(&self) -> bool {
        *self == Self::BLACK
    }

    /// Checks that every channel is finite and not negative.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        match *self {
            Self::Rgb(rgb) if !rgb.iter().all(|channel| channel.is_finite() && *channel >= 0.0) => {
                Err(Invalid::new(field_path, format!("a colour must be finite and not negative, but this is {rgb:?}")))
            }
            Self::Kelvin(temperature) if !KELVIN_RANGE.contains(&temperature) => {
                Err(Invalid::new(field_path, format!("{temperature} K is outside the range {KELVIN_RANGE:?}")))
            }
            _ => Ok(()),
        }
    }

    /// Reads `#rrggbb` or `#rgb` as display sRGB.
    pub fn from_hex(text: &str) -> Option<Self> {
        let digits: Vec<u32> =
            text.strip_prefix('#')?.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
        let bytes = match digits[..] {
            [r, g, b] => [r * 17, g * 17, b * 17],
            [r1, r0, g1, g0, b1, b0] => [r1 * 16 + r0, g1 * 16 + g0, b1 * 16 + b0],
            _ => return None,
        };
        Some(Self::from_display(bytes.map(|byte| byte as f32 / 255.0)))
    }

    /// A colour from display (gamma-encoded) sRGB channels between 0 and 1.
    pub fn from_display(encoded: [f32; 3]) -> Self {
        Self::Rgb(encoded.map(crate::imaging::srgb::decode))
    }
}

impl Default for Color {
    fn default() -> Self {
        Self::BLACK
    }
}

impl From<f32> for Color {
    fn from(level: f32) -> Self {
        Self::grey(level)
    }
}

impl From<[f32; 3]> for Color {
    fn from(rgb: [f32; 3]) -> Self {
        Self::Rgb(rgb)
    }
}

impl Serialize for Color {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Rgb([r, g, b]) if r == g && g == b => serializer.serialize_f32(r),
            Self::Rgb(rgb) => rgb.serialize(serializer),
            Self::Kelvin(temperature) => serializer.serialize_newtype_variant("Color", 1, "Kelvin", &temperature),
        }
    }
}

impl<'de> Deserialize<'de> for Color {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ColorVisitor)
    }
}

/// Deserialises every colour notation. The scene reader must call `visit_enum` for `Name(..)` in `deserialize_any`.
pub(super) struct ColorVisitor;

impl<'de> Visitor<'de> for ColorVisitor {
    type Value = Color;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a colour: a number, (red, green, blue), \"#rrggbb\" or Kelvin(temperature)")
    }

    fn visit_f64<E: de::Error>(self, level: f64) -> Result<Color, E> {
        Ok(Color::grey(level as f32))
    }

    fn visit_i64<E: de::Error>(self, level: i64) -> Result<Color, E> {
        Ok(Color::grey(level as f32))
    }

    fn visit_u64<E: de::Error>(self, level: u64) -> Result<Color, E> {
        Ok(Color::grey(level as f32))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Color, E> {
        Color::from_hex(text).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, channels: A) -> Result<Color, A::Error> {
        Deserialize::deserialize(de::value::SeqAccessDeserializer::new(channels)).map(Color::Rgb)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Color, A::Error> {
        let (name, content): (String, _) = access.variant()?;
        match name.as_str() {
            "Kelvin" => content.newtype_variant().map(Color::Kelvin),
            _ => Err(de::Error::unknown_variant(&name, &["Kelvin"])),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_colours_are_decoded_from_display_srgb() {
        let [red, green, blue] = Color::from_hex("#FF8000").unwrap().rgb();
        assert_eq!((red, blue), (1.0, 0.0));
        assert!((green - 0.215_861).abs() < 1e-5);
        assert_eq!(Color::from_hex("#f80"), Color::from_hex("#ff8800"));
        assert_eq!(Color::from_hex("#ff88é"), None);
    }

    #[test]
    fn negative_and_nan_channels_are_rejected() {
        assert!(Color::new(0.0, -0.1, 0.0).validate("c").is_err());
        assert!(Color::grey(f32::NAN).validate("c").is_err());
        assert!(Color::Kelvin(0.0).validate("c").is_err());
        assert!(Color::grey(1e6).validate("c").is_ok());
    }
}
