//! Chooses the split of one node of path guiding's kd-tree.

use crate::kernel::integrator::guiding::{GuideKey, GuideRecord};
use crate::render::adaptive::parameters::{
    MAX_GUIDE_NORMAL_VARIANCE, MAX_RECORDS_PER_GUIDE_CELL, MIN_RECORDS_PER_GUIDE_CELL,
};

pub struct Split {
    pub axis: usize,
    pub value: f32,
    /// The records below `value`, which come first.
    pub lower_count: usize,
}

fn get_key(record: &GuideRecord) -> GuideKey {
    let GuideRecord { position, normal, .. } = record;
    [position.x, position.y, position.z, normal.x, normal.y, normal.z]
}

/// Splits `records` at the mean of a component of the normal if those differ, and otherwise at that of the position's
/// widest axis. Returns `None` for a leaf.
pub fn partition_records(records: &mut [GuideRecord]) -> Option<Split> {
    if records.len() < 2 * MIN_RECORDS_PER_GUIDE_CELL {
        return None;
    }
    let origin = get_key(&records[0]);
    let mut sums = [0.0; 6];
    let mut squared_sums = [0.0; 6];
    for key in records.iter().map(get_key) {
        for axis in 0..key.len() {
            let offset = f64::from(key[axis] - origin[axis]);
            sums[axis] += offset;
            squared_sums[axis] += offset * offset;
        }
    }
    let count = records.len() as f64;
    let get_variance = |axis: usize| squared_sums[axis] / count - (sums[axis] / count).powi(2);
    let find_widest = |axes: std::ops::Range<usize>| axes.max_by(|&a, &b| get_variance(a).total_cmp(&get_variance(b)));
    let normal_axis = find_widest(3..6).filter(|&axis| get_variance(axis) > MAX_GUIDE_NORMAL_VARIANCE.into());
    let axis = normal_axis
        .filter(|_| 2 * records.len() > MAX_RECORDS_PER_GUIDE_CELL)
        .or(find_widest(0..3).filter(|_| records.len() > MAX_RECORDS_PER_GUIDE_CELL))?;
    let value = origin[axis] + (sums[axis] / count) as f32;
    let mut lower_count = 0;
    for index in 0..records.len() {
        if get_key(&records[index])[axis] < value {
            records.swap(lower_count, index);
            lower_count += 1;
        }
    }
    (1..records.len()).contains(&lower_count).then_some(Split { axis, value, lower_count })
}
