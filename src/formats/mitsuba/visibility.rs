//! The `visibility` property of shapes and emitters.

use super::plugin::Plugin;
use crate::formats::Error;
use crate::scene::Visibility;

const VISIBILITIES: [(&str, Option<Visibility>); 4] = [
    ("all", Some(Visibility::All)),
    ("primary", Some(Visibility::Primary)),
    ("secondary", Some(Visibility::Secondary)),
    ("hidden", None),
];

/// Returns the rays that see `plugin`, or `None` if no ray does. `hides_from_primary` is the effect of `hide_emitters`.
pub(super) fn read_visibility(plugin: Plugin, hides_from_primary: bool) -> Result<Option<Visibility>, Error> {
    let visibility = plugin.get_enum("visibility", &VISIBILITIES)?.unwrap_or(Some(Visibility::All));
    Ok(match visibility {
        Some(Visibility::All) if hides_from_primary => Some(Visibility::Secondary),
        Some(Visibility::Primary) if hides_from_primary => None,
        _ => visibility,
    })
}
