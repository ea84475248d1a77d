//! Trains quadtree cells on the photons of a batch.

use std::mem::take;

use super::cell::QuadtreeCell;
use crate::kernel::integrator::EmissionRecord;
use crate::render::adaptive::parameters::{
    BIN_COUNT_RANGE, BINNING_CHUNK_LEN, CASTER_CELL_DECAY, GATHERS_PER_BIN, MAX_BINNED_PHOTONS, MAX_LEARNED_CELLS,
    MIN_CASTER_CELL_WEIGHT, MIN_PHOTONS_PER_BIN, TARGET_CASTER_CELL_COUNT,
};

/// Bins scored photons into cells that each received about equally many emitted photons. A cell's weight estimates the
/// integral of the squared photon contribution over it. `gather_count` is 0 for light tracing.
pub fn bin_scores(emissions: &[(EmissionRecord, f32)], gather_count: u64) -> Vec<QuadtreeCell> {
    let emitted_count = emissions.len() as f32;
    let bin_count = match gather_count {
        0 => *BIN_COUNT_RANGE.end(),
        _ => (gather_count / GATHERS_PER_BIN).clamp(*BIN_COUNT_RANGE.start(), *BIN_COUNT_RANGE.end()),
    };
    let photons_per_bin = (emitted_count / bin_count as f32).max(MIN_PHOTONS_PER_BIN);
    let stride = emissions.len().div_ceil(MAX_BINNED_PHOTONS).max(1);
    // A prefix would miss the last lights, and a stride over single Sobol points would cover only part of the domain.
    let subset = emissions.chunks(BINNING_CHUNK_LEN).step_by(stride).flatten();
    let contributing = subset.filter(|(_, score)| *score > 0.0 && score.is_finite());
    QuadtreeCell::merge_duplicates(contributing.map(|&(EmissionRecord { light, point, pdf, .. }, score)| {
        let weight = f64::from(score) * f64::from(emitted_count) * f64::from(pdf) * stride as f64;
        QuadtreeCell::from_point(light, point, (photons_per_bin / (emitted_count * pdf)).sqrt(), weight)
    }))
}

/// Returns (1 - `blend_weight`) × `old_cells` + `blend_weight` × `new_cells` / `new_allocation`², where
/// `new_allocation` is the new cells' total. Keeps the `MAX_LEARNED_CELLS` with the largest allocations.
pub fn blend_cells(
    old_cells: &[QuadtreeCell],
    new_cells: &[QuadtreeCell],
    new_allocation: f64,
    blend_weight: f64,
) -> Vec<QuadtreeCell> {
    let old_cells = old_cells.iter().map(|cell| QuadtreeCell { weight: cell.weight * (1.0 - blend_weight), ..*cell });
    let new_cells = new_cells
        .iter()
        .map(|cell| QuadtreeCell { weight: cell.weight * blend_weight / (new_allocation * new_allocation), ..*cell });
    let mut cells = QuadtreeCell::merge_duplicates(old_cells.chain(new_cells));
    if cells.len() > MAX_LEARNED_CELLS {
        cells.sort_by(|a, b| b.compute_allocation().total_cmp(&a.compute_allocation()));
        cells.truncate(MAX_LEARNED_CELLS);
    }
    cells
}

/// Decays `cells`, a learned projection map (Jensen 1996), and adds the caster cells of `emissions`.
pub fn update_caster_cells(cells: &mut Vec<QuadtreeCell>, emissions: &[(EmissionRecord, f32)]) {
    let decayed = cells.iter().map(|&cell| QuadtreeCell { weight: CASTER_CELL_DECAY * cell.weight, ..cell });
    let retained = decayed.filter(|cell| cell.weight > MIN_CASTER_CELL_WEIGHT);
    *cells = QuadtreeCell::merge_duplicates(retained.chain(find_caster_cells(emissions)));
}

/// Returns cells that cover the parts of the domains whose photons hit a caustic caster. A light's total weight is its
/// fraction of the photons, spread uniformly over that area.
fn find_caster_cells(emissions: &[(EmissionRecord, f32)]) -> Vec<QuadtreeCell> {
    let emitted_count = emissions.len() as f32;
    let compute_area = move |emission: &EmissionRecord| 1.0 / (emitted_count * emission.pdf);
    QuadtreeCell::merge_duplicates(emissions.chunk_by(|a, b| a.0.light == b.0.light).flat_map(|light_emissions| {
        let hits = light_emissions.iter().map(|(emission, _)| emission).filter(|emission| emission.hit_caster);
        let hit_area = hits.clone().map(|emission| f64::from(compute_area(emission))).sum::<f64>() as f32;
        let area_per_cell = hit_area * emitted_count / (TARGET_CASTER_CELL_COUNT * light_emissions.len() as f32);
        let mut pending_cells = 0.0;
        hits.filter_map(move |emission| {
            pending_cells += compute_area(emission) / area_per_cell;
            let side = (2.0 * area_per_cell.max(compute_area(emission))).sqrt();
            (pending_cells >= 1.0).then(|| {
                let weight = take(&mut pending_cells) / TARGET_CASTER_CELL_COUNT;
                QuadtreeCell::from_point(emission.light, emission.point, side, weight.into())
            })
        })
    }))
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;

    #[test]
    fn narrow_caster_keeps_its_lights_weight_fraction() {
        let build_emission = |index: u32| {
            let point = Vec2::new((index % 256) as f32, (index / 256 % 256) as f32) / 128.0 - 1.0 + 1.0 / 256.0;
            let light = index >> 16;
            (EmissionRecord { light, point, pdf: 0.125, hit_caster: light == 0 || (0.5..0.52).contains(&point.x) }, 0.0)
        };
        let cells = find_caster_cells(&(0..2 << 16).map(build_emission).collect::<Vec<_>>());
        let slit: Vec<_> = cells.iter().filter(|cell| cell.light_index == 1).collect();
        let [weight, area] = [|cell: &QuadtreeCell| cell.weight, QuadtreeCell::area]
            .map(|measure| slit.iter().map(|cell| measure(cell)).sum::<f64>());
        assert!((weight - 0.5).abs() < 0.01 && area < 0.1, "weight = {weight}, area = {area}");
    }
}
