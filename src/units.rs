//! Parses values that have units, for the command line and the viewer.

use std::time::Duration;

/// A lower limit would allow only a few thousand photons per batch.
const MIN_MEMORY_BYTES: f64 = (1 << 20) as f64;

/// The suffixes of a time, each with its length in seconds.
pub const TIME_UNITS: [(&str, f64); 5] = [("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];

fn parse_positive_number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0)
}

/// Parses a time such as `0.15s`, `90s`, `5m` or `1h`.
pub fn parse_time(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let seconds = TIME_UNITS
        .iter()
        .find_map(|(unit, seconds)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds));
    (seconds.filter(|seconds| *seconds > 0.0).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .ok_or("expected a time above zero with its unit, such as 0.15s, 90s, 5m or 1h")
}

/// Parses a size such as `1920x1080`.
pub fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let size = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([width.trim().parse().ok()?, height.trim().parse().ok()?]));
    size.filter(|size| !size.contains(&0)).ok_or("expected a width and a height above zero, such as 1920x1080")
}

/// Parses `1%` or `0.01`.
pub fn parse_noise(text: &str) -> Result<f64, &'static str> {
    let fraction = text
        .trim()
        .strip_suffix('%')
        .map_or_else(|| parse_positive_number(text), |percent| Some(parse_positive_number(percent)? / 100.0));
    fraction.filter(|fraction| *fraction < 1.0).ok_or("expected an error between 0% and 100%, such as 1% or 0.01")
}

/// Parses `512M`, `4G`, `4GB` or `1.5GiB`. Units are powers of 1024, as in Slurm.
pub fn parse_memory(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_uppercase();
    let text = text.strip_suffix("IB").or(text.strip_suffix('B')).unwrap_or(&text);
    let mut units = "KMGT".chars().zip(1..);
    let bytes =
        units.find_map(|(unit, power)| Some(parse_positive_number(text.strip_suffix(unit)?)? * 1024f64.powi(power)));
    (bytes.filter(|bytes| *bytes >= MIN_MEMORY_BYTES).map(|bytes| bytes as u64))
        .ok_or("expected a size of at least 1M with its unit, such as 512M or 4G")
}

/// Parses `24`, `29.97` or `30000/1001`.
pub fn parse_frame_rate(text: &str) -> Result<f64, &'static str> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    (parse_positive_number(frames)
        .zip(parse_positive_number(seconds))
        .map(|(frames, seconds)| frames / seconds)
        .filter(|rate| rate.is_normal()))
    .ok_or("expected a rate above zero, such as 24 or 30000/1001")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn valid_values_are_parsed() {
        assert_eq!(["1%", " 0.5 % ", "0.02"].map(parse_noise), [Ok(0.01), Ok(0.005), Ok(0.02)]);
        assert_eq!(["4G", "512 mb", "1.5GiB"].map(parse_memory), [Ok(4 << 30), Ok(512 << 20), Ok(3 << 29)]);
        assert_eq!(
            ["250ms", "1.5 M"].map(parse_time),
            [250, 90_000].map(|milliseconds| Ok(Duration::from_millis(milliseconds)))
        );
        assert_eq!(["640x360", "640 × 360"].map(parse_size), [Ok([640, 360]); 2]);
        assert_eq!(["24", "25/2"].map(parse_frame_rate), [Ok(24.0), Ok(12.5)]);
    }

    #[test]
    fn invalid_values_are_rejected() {
        assert!(["1", "0%", "-1%", "nan", "%"].map(parse_noise).iter().all(Result::is_err));
        assert!(["4", "1K", "G", "infG", "-1G"].map(parse_memory).iter().all(Result::is_err));
        assert!(["5", "0s", "-1m", "1e30h"].map(parse_time).iter().all(Result::is_err));
        assert!(["640", "0x360", "640x-1"].map(parse_size).iter().all(Result::is_err));
        assert!(["0", "1/0", "inf", "1e-300/1e300"].map(parse_frame_rate).iter().all(Result::is_err));
    }
}
