//! Validation checks shared by many fields. Each reports its error at `{field_path}.{field}`.

use std::ops::RangeInclusive;

use glam::DVec3;

use super::{Invalid, limits};

pub(super) fn require_condition(condition: bool, field_path: &str, field: &str, message: &str) -> Result<(), Invalid> {
    if condition { Ok(()) } else { Err(Invalid::new(format!("{field_path}.{field}"), message)) }
}

pub(super) fn require_positive(value: f32, field_path: &str, field: &str) -> Result<(), Invalid> {
    require_condition(value.is_finite() && value > 0.0, field_path, field, "must be finite and above zero")
}

pub(super) fn require_all_positive(
    values: impl IntoIterator<Item = f32>,
    field_path: &str,
    field: &str,
) -> Result<(), Invalid> {
    values.into_iter().try_for_each(|value| require_positive(value, field_path, field))
}

pub(super) fn require_finite(
    values: impl IntoIterator<Item = f32>,
    field_path: &str,
    field: &str,
) -> Result<(), Invalid> {
    require_condition(values.into_iter().all(f32::is_finite), field_path, field, "must be finite")
}

pub(super) fn require_count_in_range(
    value: u32,
    range: RangeInclusive<u32>,
    field_path: &str,
    field: &str,
) -> Result<(), Invalid> {
    let message = format!("must be from {} to {}, not {value}", range.start(), range.end());
    require_condition(range.contains(&value), field_path, field, &message)
}

pub(super) fn require_non_negative(value: f32, field_path: &str, field: &str) -> Result<(), Invalid> {
    require_condition(value.is_finite() && value >= 0.0, field_path, field, "must be finite and not negative")
}

pub(super) fn require_in_range(
    value: f32,
    range: RangeInclusive<f32>,
    field_path: &str,
    field: &str,
) -> Result<(), Invalid> {
    require_condition(
        range.contains(&value),
        field_path,
        field,
        &format!("must be from {} to {}", range.start(), range.end()),
    )
}

pub(super) fn require_valid_point(point: [f64; 3], field_path: &str, field: &str) -> Result<(), Invalid> {
    let message = format!("must be finite and at most {:e} in size", limits::MAX_COORDINATE);
    require_condition(point.iter().all(|number| number.abs() <= limits::MAX_COORDINATE), field_path, field, &message)
}

pub(super) fn require_valid_direction(direction: [f64; 3], field_path: &str, field: &str) -> Result<(), Invalid> {
    require_condition(
        DVec3::from(direction).try_normalize().is_some(),
        field_path,
        field,
        "must be finite and not zero",
    )
}

/// The name becomes part of an EXR channel name, which compositors limit to 63 bytes and split at dots.
pub(super) fn require_light_group_name(name: Option<&str>, field_path: &str, field: &str) -> Result<(), Invalid> {
    let is_valid = |name: &str| {
        (1..=32).contains(&name.len())
            && name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
    };
    require_condition(name.is_none_or(is_valid), field_path, field, "must be 1 to 32 bytes of letters, digits, _ or -")
}
