//! Weighted quadtree cells of a light's emission domain, [-1, 1]².

use std::collections::BTreeMap;

use glam::{DVec2, IVec2, Vec2};

use crate::render::adaptive::parameters::{COARSE_SMOOTHING, COARSE_SMOOTHING_LEVELS, FINE_SMOOTHING};

/// One cell of a grid with `2^level` cells per side, with `weight` spread uniformly over it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuadtreeCell {
    pub light_index: u32,
    pub level: u32,
    pub coordinates: [i32; 2],
    pub weight: f64,
}

impl QuadtreeCell {
    const MAX_LEVEL: u32 = 28;
    /// Lower limit of a cell's width over its distance from the origin, so that `f32` resolves its interior.
    const MIN_RELATIVE_WIDTH: f32 = 1.0 / 8192.0;

    /// Returns the cell that contains `point` and whose side is nearest to `side`.
    pub fn from_point(light_index: u32, point: Vec2, side: f32, weight: f64) -> Self {
        let side = side.max(Self::MIN_RELATIVE_WIDTH * point.abs().max_element());
        let level = ((2.0 / side).log2() + 0.5).clamp(1.0, Self::MAX_LEVEL as f32) as u32;
        Self { light_index, level, coordinates: Self::compute_coordinates(point, level), weight }
    }

    pub fn compute_coordinates(point: Vec2, level: u32) -> [i32; 2] {
        let scaled = (DVec2::from(point) + 1.0) * f64::from(1 << (level - 1));
        scaled.as_ivec2().clamp(IVec2::ZERO, IVec2::splat((1 << level) - 1)).into()
    }

    /// Returns whether the light index, level and coordinates are in range. Those read from a file may not be.
    pub fn is_valid(&self, light_count: usize) -> bool {
        let is_in_domain = || self.coordinates.iter().all(|coordinate| (0..1 << self.level).contains(coordinate));
        (self.light_index as usize) < light_count && (1..=Self::MAX_LEVEL).contains(&self.level) && is_in_domain()
    }

    pub fn area(&self) -> f64 {
        4.0 / (1u64 << (2 * self.level)) as f64
    }

    /// Returns sqrt(weight × area). If `weight` is the integral of the squared photon contribution, the optimal photon
    /// count of the cell is proportional to this.
    pub fn compute_allocation(&self) -> f64 {
        (self.weight * self.area()).sqrt()
    }

    /// Returns one cell for each distinct light, level and position, with the weights summed.
    pub fn merge_duplicates(cells: impl Iterator<Item = Self>) -> Vec<Self> {
        let get_key = |cell: &Self| (u64::from(cell.light_index) << 8 | u64::from(cell.level), cell.coordinates);
        let mut merged = BTreeMap::new();
        for cell in cells {
            merged.entry(get_key(&cell)).and_modify(|sum: &mut Self| sum.weight += cell.weight).or_insert(cell);
        }
        merged.into_values().collect()
    }

    /// Spreads part of the weight over the 3x3 neighbourhood, at this level and at a coarser one, where unsampled
    /// contributions are most likely.
    pub fn apply_smoothing(self) -> impl Iterator<Item = Self> {
        let coarse_level = self.level.saturating_sub(COARSE_SMOOTHING_LEVELS).max(1);
        let coarse_cell = Self {
            level: coarse_level,
            coordinates: self.coordinates.map(|coordinate| coordinate >> (self.level - coarse_level)),
            ..self
        };
        [(self, FINE_SMOOTHING), (coarse_cell, COARSE_SMOOTHING)].into_iter().flat_map(|(cell, kernel)| {
            // Taps are in row order: 4 is the centre, and the odd ones are edges.
            (0..9).filter_map(move |tap| {
                let coordinates = [cell.coordinates[0] + tap % 3 - 1, cell.coordinates[1] + tap / 3 - 1];
                let outer_weight = [0.5 * kernel.edge, kernel.edge][tap as usize % 2];
                let weight = cell.weight * if tap == 4 { kernel.center } else { outer_weight };
                coordinates.iter().all(|coordinate| (0..1 << cell.level).contains(coordinate)).then_some(Self {
                    coordinates,
                    weight,
                    ..cell
                })
            })
        })
    }
}
