//! Mitsuba's `sunsky` emitter, and the `sun` and `sky` of Mitsuba 0.x.

use std::ops::RangeInclusive;

use glam::{DAffine3, DVec3};

use super::plugin::Plugin;
use super::solar_position::{UniversalTime, compute_sun_direction};
use super::spectrum::SpectrumType;
use crate::formats::Error;
use crate::scene::{Daylight, SkyModel};

const SUN_APERTURE_DEGREES: f32 = 0.5358;
const TIME_AND_LOCATION_PROPERTIES: &str = "latitude longitude timezone year month day hour minute second";

pub(super) fn convert_sunsky(plugin: Plugin, to_world: DAffine3) -> Result<Daylight, Error> {
    plugin.ignore_properties("resolution extend");
    if plugin.get_f64("stretch")?.is_some_and(|stretch| stretch != 1.0) {
        plugin.reject_properties("stretch")?;
    }
    if plugin.get_bool("complex_sun")? == Some(true) {
        plugin.add_warning("`complex_sun` is approximated by a disc without limb darkening");
    }
    let is_legacy = plugin.document.is_legacy;
    let direction = match plugin.get_vector("sun_direction")? {
        Some(_) if TIME_AND_LOCATION_PROPERTIES.split(' ').any(|name| plugin.has_property(name)) => {
            return Err(plugin.create_error("set either `sun_direction` or a time and location, not both"));
        }
        Some(direction) => direction,
        None => {
            let DVec3 { x: east, y: north, z: up } = read_sun_position(plugin)?;
            to_world.transform_vector3(if is_legacy {
                DVec3::new(east, up, -north)
            } else {
                DVec3::new(-north, -east, up)
            })
        }
    };
    let scale = plugin.get_f32_or("scale", 1.0)?;
    let sun_scale = plugin.get_f32_or("sun_scale", scale)?;
    let sky_scale = plugin.get_f32_or("sky_scale", scale)?;
    Ok(Daylight {
        direction: direction.into(),
        up: to_world.transform_vector3(if is_legacy { DVec3::Y } else { DVec3::Z }).into(),
        irradiance: SkyModel::HOSEK_WILKIE_IRRADIANCE.into(),
        angle: plugin.get_f32_or("sun_aperture", SUN_APERTURE_DEGREES * plugin.get_f32_or("sun_radius_scale", 1.0)?)?,
        turbidity: plugin.get_f32_or("turbidity", 3.0)?,
        ground: plugin.get_color("albedo", if is_legacy { 0.2 } else { 0.3 }, SpectrumType::Reflectance)?.into(),
        model: SkyModel::HosekWilkie,
        sun_scale: if plugin.plugin_type() == "sky" { 0.0 } else { sun_scale },
        sky_scale: if plugin.plugin_type() == "sun" { 0.0 } else { sky_scale },
        ..Daylight::default()
    })
}

/// Returns the direction to the sun as (east, north, up). The default is Tokyo, at 15:00 on 10 July 2010.
fn read_sun_position(plugin: Plugin) -> Result<DVec3, Error> {
    let read_in_range = |name, default, range: RangeInclusive<f64>| match plugin.get_f64(name)?.unwrap_or(default) {
        value if range.contains(&value) => Ok(value),
        value => Err(plugin.create_error(format!(
            "`{name}` is {value}, but must be from {} to {}",
            range.start(),
            range.end()
        ))),
    };
    let read_or = |name, default| plugin.get_f64(name).map(|value| value.unwrap_or(default));
    let local_hours = read_or("hour", 15.0)? + read_or("minute", 0.0)? / 60.0 + read_or("second", 0.0)? / 3600.0;
    let time = UniversalTime {
        year: read_in_range("year", 2010.0, 0.0..=9999.0)? as i64,
        month: read_in_range("month", 7.0, 1.0..=12.0)? as i64,
        day: read_in_range("day", 10.0, 1.0..=31.0)? as i64,
        hours: local_hours - read_in_range("timezone", 9.0, -24.0..=24.0)?,
    };
    Ok(compute_sun_direction(&time, read_in_range("latitude", 35.6894, -90.0..=90.0)?, read_or("longitude", 139.6917)?))
}
