//! The median of a sequence.

/// Returns the median, which is the upper middle value for an even count, or `None` if `values` is empty.
pub(crate) fn median<T: Copy + Into<f64>>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values = Vec::from_iter(values);
    let middle = values.len() / 2;
    let compare = |a: &T, b: &T| f64::total_cmp(&(*a).into(), &(*b).into());
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, compare).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn median_handles_odd_even_and_empty_inputs() {
        let lists: [&[f32]; 4] = [&[9.0, -1.0, 2.0], &[4.0, 1.0, 3.0, 2.0], &[7.0], &[]];
        assert_eq!(lists.map(|list| median(list.iter().copied())), [Some(2.0), Some(3.0), Some(7.0), None]);
    }
}
