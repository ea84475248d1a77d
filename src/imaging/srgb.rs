//! The sRGB transfer curve (IEC 61966-2-1).

/// Converts an sRGB-encoded value to linear, both from 0 to 1.
#[inline]
pub fn decode(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Converts a linear value to sRGB encoding, both from 0 to 1.
#[inline]
pub fn encode(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Returns the nearest 8-bit sRGB code for `linear`. Out-of-range values saturate, and NaN maps to 0.
#[inline]
pub fn encode_byte(linear: f32) -> u8 {
    (encode(linear) * 255.0 + 0.5) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decode_then_encode_preserves_every_byte() {
        for byte in 0..=255 {
            assert_eq!(encode_byte(decode(f32::from(byte) / 255.0)), byte);
        }
    }

    #[test]
    fn encode_byte_matches_known_codes() {
        assert_eq!([-1.0, f32::NAN, 0.18, 0.5, 7.0].map(encode_byte), [0, 0, 118, 188, 255]);
    }
}
