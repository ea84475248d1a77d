//! The sun's position from a time and a location: the PSA algorithm of Blanco-Muriel et al., "Computing the Solar Vector"
//! (2001). Its parallax correction, at most 0.0025°, is omitted.

use glam::DVec3;

/// The Julian day number of 1 January 2000, whose noon is the epoch of the series below.
const EPOCH_JULIAN_DAY: i64 = 2_451_545;

/// A date in the Gregorian calendar, and a time.
pub(super) struct UniversalTime {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    /// Hours after midnight at Greenwich; it may lie outside [0, 24).
    pub hours: f64,
}

impl UniversalTime {
    fn compute_days_since_epoch(&self) -> f64 {
        // Counting years from March puts the leap day last.
        let months_since_march = (self.month + 9) % 12;
        let year = self.year - i64::from(self.month < 3);
        let leap_day_count = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        let julian_day = 365 * year + leap_day_count + (153 * months_since_march + 2) / 5 + self.day + 1_721_119;
        (julian_day - EPOCH_JULIAN_DAY) as f64 + (self.hours - 12.0) / 24.0
    }
}

/// Returns the unit vector towards the sun as (east, north, up). `latitude` and `longitude` are in degrees north and
/// east.
pub(super) fn compute_sun_direction(time: &UniversalTime, latitude: f64, longitude: f64) -> DVec3 {
    let days = time.compute_days_since_epoch();
    let lunar_node = 2.1429 - 0.0010394594 * days;
    let mean_longitude = 4.895063 + 0.017202791698 * days;
    let mean_anomaly = 6.24006 + 0.0172019699 * days;
    let ecliptic_longitude = mean_longitude + 0.03341607 * mean_anomaly.sin() + 0.00034894 * (2.0 * mean_anomaly).sin()
        - 0.0001134
        - 0.0000203 * lunar_node.sin();
    let obliquity = 0.4090928 - 6.214e-9 * days + 0.0000396 * lunar_node.cos();
    let equatorial = DVec3::X.rotate_z(ecliptic_longitude).rotate_x(obliquity);

    let greenwich_sidereal_hours = 6.6974243242 + 0.0657098283 * days + time.hours;
    // After this rotation x points to the local meridian, y to the east and z to the celestial pole.
    let local = equatorial.rotate_z(-(15.0 * greenwich_sidereal_hours + longitude).to_radians());
    let (sin_latitude, cos_latitude) = latitude.to_radians().sin_cos();
    DVec3::new(
        local.y,
        cos_latitude * local.z - sin_latitude * local.x,
        cos_latitude * local.x + sin_latitude * local.z,
    )
}
