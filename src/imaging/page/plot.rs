//! Log-log plots as SVG. The embedding page defines the CSS variables `--text`, `--muted` and `--rule`.

use super::escape_html;

const SERIES_COLORS: [&str; 3] = ["#5cc8e6", "#f0a04b", "#a0a4ab"];
const LEGEND_ENTRY_WIDTH: f64 = 110.0;
/// An axis that spans more decades than this has ticks at powers of ten only.
const MAX_SUBDIVIDED_DECADES: f64 = 2.0;

/// The geometry of a plot, in SVG user units.
pub(crate) struct Layout {
    width: f64,
    height: f64,
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    font_size: f64,
    /// Added to both ends of each axis.
    padding_decades: f64,
    /// Omits the titles and the legend, and has ticks only at the ends of the axes.
    is_compact: bool,
}

impl Layout {
    /// Fits a phone without scaling its text.
    pub const FULL: Self = Self {
        width: 340.0,
        height: 280.0,
        left: 64.0,
        right: 324.0,
        top: 34.0,
        bottom: 230.0,
        font_size: 12.0,
        padding_decades: 0.25,
        is_compact: false,
    };
    #[cfg(feature = "viewer")]
    pub const SPARKLINE: Self = Self {
        width: 190.0,
        height: 40.0,
        left: 36.0,
        right: 176.0,
        top: 4.0,
        bottom: 27.0,
        font_size: 9.0,
        padding_decades: 1e-6,
        is_compact: true,
    };
}

#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub title: &'static str,
    pub format_tick: fn(f64) -> String,
}

impl Axis {
    /// Returns an axis whose tick labels are plain numbers.
    pub const fn new(title: &'static str) -> Self {
        Self { title, format_tick: format_number }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    /// The ends of its error bar.
    pub y_interval: Option<[f64; 2]>,
    /// Is drawn beside the point, which is also ringed. Most points have none.
    pub label: &'static str,
    pub tooltip: String,
}

impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, y_interval: None, label: "", tooltip: String::new() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SeriesStyle {
    Markers,
    LineWithMarkers,
    #[cfg(feature = "viewer")]
    Line,
    DashedLine,
}

pub(crate) struct Series {
    pub name: String,
    pub points: Vec<Point>,
    pub style: SeriesStyle,
}

/// Maps log10(value) linearly from `min_log..max_log` to the SVG coordinates `start..end`.
#[derive(Clone, Copy)]
struct LogScale {
    min_log: f64,
    max_log: f64,
    start: f64,
    end: f64,
}

impl LogScale {
    fn from_values(values: impl Iterator<Item = f64> + Clone, layout: &Layout, start: f64, end: f64) -> Self {
        let logs = values.map(f64::log10);
        let min_log = logs.clone().fold(f64::INFINITY, f64::min) - layout.padding_decades;
        let max_log = logs.fold(f64::NEG_INFINITY, f64::max) + layout.padding_decades;
        Self { min_log, max_log, start, end }
    }

    fn to_coordinate(self, value: f64) -> f64 {
        self.start + (value.log10() - self.min_log) / (self.max_log - self.min_log) * (self.end - self.start)
    }

    fn compute_ticks(self, layout: &Layout) -> Vec<f64> {
        let Self { min_log, max_log, .. } = self;
        if layout.is_compact {
            return vec![10f64.powf(min_log), 10f64.powf(max_log)];
        }
        let mantissas: &[f64] = if max_log - min_log > MAX_SUBDIVIDED_DECADES { &[1.0] } else { &[1.0, 2.0, 5.0] };
        (min_log.floor() as i32..=max_log.ceil() as i32)
            .flat_map(|exponent| mantissas.iter().map(move |mantissa| mantissa * 10f64.powi(exponent)))
            .filter(|value| (min_log..=max_log).contains(&value.log10()))
            .collect()
    }
}

/// Skips points that are not finite and positive. Returns an empty string if no point remains.
pub(crate) fn render_svg(layout: &Layout, x_axis: Axis, y_axis: Axis, mut all_series: Vec<Series>) -> String {
    for series in &mut all_series {
        series.points.retain(|point| [point.x, point.y].iter().all(|value| value.is_finite() && *value > 0.0));
    }
    let points = all_series.iter().flat_map(|series| &series.points);
    if points.clone().next().is_none() {
        return String::new();
    }
    let Layout { width, height, left, right, top, bottom, font_size, .. } = *layout;
    let x_scale = LogScale::from_values(points.clone().map(|point| point.x), layout, left, right);
    let y_scale =
        LogScale::from_values(points.flat_map(|point| point.y_interval.unwrap_or([point.y; 2])), layout, bottom, top);
    let x_title = escape_html(x_axis.title);
    let y_title = escape_html(y_axis.title);

    let mut svg = format!(
        r#"<svg viewBox="0 0 {width} {height}" width="{width}" role="img" aria-label="{y_title} against {x_title}" font-size="{font_size}" fill="var(--muted)">"#
    );
    for value in x_scale.compute_ticks(layout) {
        let x = x_scale.to_coordinate(value);
        let label = (x_axis.format_tick)(value);
        svg += &format!(r#"<path d="M{x:.1} {top}V{bottom}" stroke="var(--rule)"/>"#);
        svg += &format!(r#"<text x="{x:.1}" y="{bottom}" dy="1.35em" text-anchor="middle">{label}</text>"#);
    }
    for value in y_scale.compute_ticks(layout) {
        let y = y_scale.to_coordinate(value);
        let label = (y_axis.format_tick)(value);
        svg += &format!(r#"<path d="M{left} {y:.1}H{right}" stroke="var(--rule)"/>"#);
        svg += &format!(r#"<text x="{left}" y="{y:.1}" dx="-0.5em" dy="0.35em" text-anchor="end">{label}</text>"#);
    }
    if !layout.is_compact {
        let center_x = left.midpoint(right);
        let center_y = top.midpoint(bottom);
        svg += &format!(r#"<text x="{center_x}" y="{height}" dy="-10" text-anchor="middle">{x_title}</text>"#);
        svg +=
            &format!(r#"<text transform="translate(14 {center_y}) rotate(-90)" text-anchor="middle">{y_title}</text>"#);
    }
    for (index, (series, color)) in all_series.iter().zip(SERIES_COLORS.iter().cycle()).enumerate() {
        if !layout.is_compact {
            let x = left + LEGEND_ENTRY_WIDTH * index as f64;
            svg += &format!(r#"<text x="{x}" y="20" fill="{color}">{}</text>"#, escape_html(&series.name));
        }
        svg += &render_series(series, color, x_scale, y_scale);
    }
    svg + "</svg>"
}

fn render_series(series: &Series, color: &str, x_scale: LogScale, y_scale: LogScale) -> String {
    let coordinates =
        series.points.iter().map(|point| [x_scale.to_coordinate(point.x), y_scale.to_coordinate(point.y)]);
    let mut svg = String::new();
    if series.style != SeriesStyle::Markers {
        let vertices = coordinates.clone().map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ");
        let stroke =
            if series.style == SeriesStyle::DashedLine { r#"stroke-dasharray="2 3""# } else { r#"stroke-width="2""# };
        svg += &format!(r#"<polyline points="{vertices}" fill="none" stroke="{color}" {stroke}/>"#);
    }
    if matches!(series.style, SeriesStyle::Markers | SeriesStyle::LineWithMarkers) {
        for ([x, y], point) in coordinates.zip(&series.points) {
            if let Some([low, high]) = point.y_interval.map(|ends| ends.map(|end| y_scale.to_coordinate(end))) {
                svg += &format!(r#"<path class="interval" d="M{x:.1} {low:.1}V{high:.1}" stroke="{color}"/>"#);
            }
            if !point.label.is_empty() {
                let label = point.label;
                svg += &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="8" fill="none" stroke="var(--text)"/>"#);
                svg += &format!(
                    r#"<text x="{x:.1}" y="{y:.1}" dy="-12" text-anchor="middle" fill="var(--text)">{label}</text>"#
                );
            }
            let tooltip = escape_html(&point.tooltip);
            svg +=
                &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{color}"><title>{tooltip}</title></circle>"#);
        }
    }
    svg
}

fn format_number(value: f64) -> String {
    if (0.01..1e4).contains(&value) { (value as f32).to_string() } else { format!("{value:.0e}") }
}
