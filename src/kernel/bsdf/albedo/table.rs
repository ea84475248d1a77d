//! The layout and the interpolation of the albedo tables.

/// Every table, as little-endian 16-bit fixed point. `UPDATE_TABLES=1 cargo test --lib albedo_tables` regenerates it.
pub(super) static TABLE_BYTES: &[u8] = include_bytes!("tables.bin");

/// A function on the unit cube, sampled on a regular grid that includes the boundary. The last axis varies fastest.
pub(super) struct Table<const N: usize> {
    /// The index of the first entry among those of all tables.
    pub start: usize,
    pub shape: [usize; N],
    /// The value of an entry of `u16::MAX`.
    pub max_value: f32,
}

impl<const N: usize> Table<N> {
    pub const fn new(start: usize, shape: [usize; N]) -> Self {
        Self { start, shape, max_value: 1.0 }
    }

    /// Returns the index after that of the last entry.
    pub const fn end(&self) -> usize {
        let mut entry_count = 1;
        let mut axis = 0;
        while axis < N {
            entry_count *= self.shape[axis];
            axis += 1;
        }
        self.start + entry_count
    }

    /// Interpolates multilinearly. `coordinates` are clamped to the unit cube.
    #[inline]
    pub fn interpolate(&self, coordinates: [f32; N]) -> f32 {
        let mut cell = [0; N];
        let mut fractions = [0.0; N];
        for axis in 0..N {
            let position = coordinates[axis].clamp(0.0, 1.0) * (self.shape[axis] - 1) as f32;
            cell[axis] = (position as u32 as usize).min(self.shape[axis] - 2);
            fractions[axis] = position - cell[axis] as f32;
        }
        let mut sum = 0.0;
        for corner in 0..1usize << N {
            let mut index = 0;
            let mut weight = 1.0;
            for axis in 0..N {
                let step = (corner >> axis) & 1;
                index = index * self.shape[axis] + cell[axis] + step;
                weight *= if step == 1 { fractions[axis] } else { 1.0 - fractions[axis] };
            }
            sum += weight * f32::from(read_entry(self.start + index));
        }
        sum * (self.max_value / f32::from(u16::MAX))
    }
}

#[inline]
pub(super) fn read_entry(index: usize) -> u16 {
    u16::from_le_bytes(TABLE_BYTES.as_chunks().0[index])
}
