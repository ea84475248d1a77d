//! The value of `--frames`.

use std::ops::RangeInclusive;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub struct FrameRange(RangeInclusive<u32>);

impl FromStr for FrameRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_number = |text: &str| text.trim().parse::<u32>().ok();
        let (first, last) = match (text.split_once("..="), text.split_once("..")) {
            (Some((first, last)), _) => (parse_number(first), parse_number(last)),
            (None, Some((first, end))) => (parse_number(first), parse_number(end).and_then(|end| end.checked_sub(1))),
            (None, None) => (parse_number(text), parse_number(text)),
        };
        (first.zip(last).filter(|(first, last)| first <= last).map(|(first, last)| Self(first..=last)))
            .ok_or("expected at least one frame, such as 0..48 (which ends with 47), 1..=48 or 12")
    }
}

impl FrameRange {
    pub fn numbers(&self) -> RangeInclusive<u32> {
        self.0.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frame_ranges_use_rust_syntax() {
        assert_eq!(
            ["0..48", "1..=48", "12"].map(str::parse),
            [0..=47, 1..=48, 12..=12].map(|range| Ok(FrameRange(range)))
        );
        for text in ["0..0", "5..5", "5..=4", "-1..4", "..4", "1-4", ""] {
            assert!(text.parse::<FrameRange>().is_err(), "{text}");
        }
    }
}
