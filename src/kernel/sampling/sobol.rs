//! Four dimensions of the Sobol sequence, shuffled and Owen-scrambled by hashing (Burley, "Practical Hash-based Owen
//! Scrambling", 2020).
//!
//! Point i is the XOR of the direction numbers selected by the bits of i. The hash works on bit-reversed values, so the
//! lookup tables map reversed indices to reversed points.

/// Returns bit-reversed direction numbers, from the first primitive polynomials and Joe and Kuo's initial values.
const fn build_direction_numbers() -> [[u32; 4]; 32] {
    let mut m = [[1u64; 4]; 32];
    m[1] = [1, 3, 3, 3];
    m[2] = [1, 5, 3, 1];
    let mut i = 3;
    while i < 32 {
        m[i][1] = (m[i - 1][1] << 1) ^ m[i - 1][1];
        m[i][2] = (m[i - 1][2] << 1) ^ (m[i - 2][2] << 2) ^ m[i - 2][2];
        m[i][3] = (m[i - 2][3] << 2) ^ (m[i - 3][3] << 3) ^ m[i - 3][3];
        i += 1;
    }
    let mut reversed = [[0; 4]; 32];
    let mut entry = 0;
    while entry < 32 * 4 {
        let bit = entry / 4;
        let dimension = entry % 4;
        reversed[bit][dimension] = ((m[bit][dimension] << (31 - bit)) as u32).reverse_bits();
        entry += 1;
    }
    reversed
}

/// The XOR contribution to the reversed point of each value of each byte of a reversed index.
const BYTE_LOOKUP_TABLES: &[[[u32; 4]; 256]; 4] = &{
    let directions = build_direction_numbers();
    let mut table = [[[0; 4]; 256]; 4];
    let mut entry = 0;
    while entry < 4 * 256 * 4 {
        let byte = entry / 1024;
        let value = entry / 4 % 256;
        let dimension = entry % 4;
        if value > 0 {
            let lowest_bit = (value as u32).trailing_zeros() as usize;
            table[byte][value][dimension] =
                table[byte][value & (value - 1)][dimension] ^ directions[31 - 8 * byte - lowest_bit][dimension];
        }
        entry += 1;
    }
    table
};

/// A Laine-Karras permutation, in which each bit depends only on the lower bits, with Vegdahl's constants.
#[inline]
fn apply_owen_scramble(bits: u32, seed: u32) -> u32 {
    let x = (bits ^ bits.wrapping_mul(0x3d20_adea)).wrapping_add(seed).wrapping_mul((seed >> 16) | 1);
    let x = x ^ x.wrapping_mul(0x0552_6c56);
    x ^ x.wrapping_mul(0x53a2_2864)
}

/// Returns the point at `reversed_index` of the sequence scrambled by `seed`, in 32-bit fixed point.
#[inline]
pub(super) fn sample_4d(reversed_index: u32, seed: u64) -> [u32; 4] {
    let shuffled = apply_owen_scramble(reversed_index, seed as u32).to_le_bytes();
    let rows: [[u32; 4]; 4] = core::array::from_fn(|byte| BYTE_LOOKUP_TABLES[byte][usize::from(shuffled[byte])]);
    core::array::from_fn(|dimension| {
        let reversed = rows.iter().fold(0, |sum, row| sum ^ row[dimension]);
        apply_owen_scramble(reversed, seed.rotate_right(32 + 11 * dimension as u32) as u32).reverse_bits()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligned_blocks_fill_every_elementary_interval() {
        for (seed, first_index) in [(0x1234_5678_9abc_def1, 0), (0xfeed_beef_0bad_cafe, 1 << 20)] {
            let points: Vec<_> =
                (first_index..first_index + 256u32).map(|i| sample_4d(i.reverse_bits(), seed)).collect();
            let cell = |bits: u32, width: u32| (u64::from(bits) >> (32 - width)) as usize;
            let count_distinct = |key: &dyn Fn(&[u32; 4]) -> usize| {
                points.iter().map(key).collect::<std::collections::BTreeSet<_>>().len()
            };
            for width in 0..=8 {
                assert_eq!(count_distinct(&|point| cell(point[0], width) << 8 | cell(point[1], 8 - width)), 256);
            }
            assert_eq!(count_distinct(&|point| cell(point[2], 8)), 256);
            assert_eq!(count_distinct(&|point| cell(point[3], 8)), 256);
            assert_eq!(count_distinct(&|point| cell(point[2], 3) << 8 | cell(point[3], 3)), 64);
        }
    }
}
