//! A self-contained HTML report of comparisons.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::heat_map::COLORMAP;
use super::{Comparison, Metric, Region, Threshold};
use crate::imaging::page::{Page, encode_png_data_url, escape_html};
use crate::imaging::{Fault, Image, Look};

/// A linear value is stored as a sign bit and a 15-bit logarithm, with this many codes per stop. Code 0 is black.
const CODES_PER_STOP: f32 = 256.0;
const CODE_OF_ONE: f32 = 16_384.0;
const CODE_OF_INFINITY: u16 = 0x7ffe;
const CODE_OF_NAN: u16 = 0x7fff;
const SIGN_BIT: u16 = 0x8000;

/// A page with the metrics of each comparison, and a viewer with a wipe, flicker, zoom and exposure.
///
/// ```
/// use tidelight::imaging::Image;
/// use tidelight::imaging::compare::{Comparison, Range, Report};
///
/// let [test, reference] = [3.0, 4.0].map(|grey| Image::from_fn(16, 9, |_, _| [grey; 3]));
/// let mut report = Report::new("Nightly renders", None);
/// report.add("pool", &Comparison::new(test, reference, Range::High)?)?;
/// # let directory = tempfile::tempdir()?;
/// report.into_page().write(directory.path().join("report.html"))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    threshold: Option<Threshold>,
    entries: Vec<ReportEntry>,
}

#[derive(Clone, Debug)]
struct ReportEntry {
    name: String,
    status: &'static str,
    formatted_metrics: Vec<[String; 2]>,
    messages: Vec<String>,
    viewer_html: String,
}

impl Report {
    /// Returns an empty report. With a `threshold`, it states which comparisons pass.
    pub fn new(title: &str, threshold: Option<Threshold>) -> Self {
        Self { title: title.into(), threshold, entries: Vec::new() }
    }

    /// Adds a comparison, keeping only a compressed copy of its images.
    pub fn add(&mut self, name: &str, comparison: &Comparison) -> Result<(), Fault> {
        self.entries.push(ReportEntry {
            name: name.into(),
            status: comparison.outcome(self.threshold),
            formatted_metrics: comparison.figures().into_iter().chain(comparison.trimmed.format_figures()).collect(),
            messages: comparison.remarks(),
            viewer_html: build_viewer_html(comparison)?,
        });
        Ok(())
    }

    /// Adds a pair that could not be compared.
    pub fn add_error(&mut self, name: &str, message: &str) {
        let messages = vec![message.into()];
        self.entries.push(ReportEntry {
            name: name.into(),
            status: "error",
            formatted_metrics: vec![],
            messages,
            viewer_html: String::new(),
        });
    }

    /// Builds the page.
    pub fn into_page(self) -> Page {
        let mut page = Page::new(&self.title);
        page.add_style(include_str!("wipe.css"));
        page.add_script(include_str!("wipe.js"));
        page.add_style(include_str!("viewer.css"));
        page.add_script(include_str!("viewer.js"));
        if let Some(threshold) = self.threshold {
            page.paragraph(&format!("To pass, {threshold}."));
        }
        if self.entries.len() > 1 {
            page.paragraph(&self.format_totals());
            let header =
                [vec!["Image".into(), "Result".into()], Metric::ALL.map(|metric| metric.to_string()).into()].concat();
            let rows = self.entries.iter().enumerate().map(|(index, entry)| {
                let link = format!(r##"<a href="#image-{index}">{}</a>"##, escape_html(&entry.name));
                let values = entry.get_metric_column(1).take(Metric::ALL.len()).map(escape_html);
                [link, entry.format_status_html()].into_iter().chain(values).collect()
            });
            page.add_markup_table(&header, rows);
        }
        for (index, entry) in self.entries.iter().enumerate() {
            let separator = if entry.status.is_empty() { "" } else { ": " };
            let [name, status] = [escape_html(&entry.name), entry.format_status_html()];
            page.add_markup(&format!(r#"<h2 id="image-{index}">{name}{separator}{status}</h2>"#));
            page.paragraph(&entry.messages.join(" "));
            if !entry.formatted_metrics.is_empty() {
                page.table(&Vec::from_iter(entry.get_metric_column(0)), [entry.get_metric_column(1)]);
                page.add_markup(&entry.viewer_html);
            }
        }
        page
    }

    fn format_totals(&self) -> String {
        let count_status = |status| self.entries.iter().filter(|entry| entry.status == status).count();
        format_totals(self.entries.len(), count_status("FAIL"), count_status("error"))
    }
}

/// Returns a sentence that counts the outcomes of `pair_count` image pairs.
pub fn format_totals(pair_count: usize, failure_count: usize, error_count: usize) -> String {
    format!("{} compared, {failure_count} failed, {error_count} could not be compared.", pair_count - error_count)
}

impl ReportEntry {
    fn format_status_html(&self) -> String {
        match self.status {
            "" | "pass" => self.status.into(),
            status => format!(r#"<span class="failure">{status}</span>"#),
        }
    }

    fn get_metric_column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.formatted_metrics.iter().map(move |metric| metric[column].as_str())
    }
}

fn build_viewer_html(comparison: &Comparison) -> Result<String, Fault> {
    let encode_side = |side: usize, image: &Image| {
        let mut pixels = image.pixels.clone();
        comparison.replaced_pixels.iter().for_each(|&(index, originals)| pixels[index] = originals[side]);
        encode_log_image(&pixels)
    };
    let (test, reference) = rayon::join(|| encode_side(0, &comparison.test), || encode_side(1, &comparison.reference));
    Ok(format!(
        include_str!("viewer.html"),
        width = comparison.test.width,
        height = comparison.test.height,
        codes_per_stop = CODES_PER_STOP,
        regions = format_region_outlines(comparison),
        test = test?,
        reference = reference?,
        heat_map = encode_png_data_url(&comparison.render_heat_map_without_legend(), &Look::default())?,
        ramp = COLORMAP.map(|[red, green, blue]| format!("rgb({red} {green} {blue})")).join(", "),
    ))
}

/// Returns an outline for each finding that has a region, with a button that zooms to it.
fn format_region_outlines(Comparison { diagnosis, .. }: &Comparison) -> String {
    let located = diagnosis.findings.iter().filter_map(|&finding| Some((finding, finding.region()?)));
    let format_outline = |((finding, Region { left, top, width, height }), number): (_, usize)| {
        let label = escape_html(&diagnosis.format_finding(finding));
        format!(
            r#"<div class="region" data-bounds="{left} {top} {width} {height}"><button type="button" title="{label}" aria-label="Zoom to region {number}. {label}">{number}</button></div>"#
        )
    };
    located.zip(1..).map(format_outline).collect()
}

fn encode_log_value(value: f32) -> u16 {
    let magnitude = match value.abs() {
        magnitude if magnitude.is_nan() => return CODE_OF_NAN,
        f32::INFINITY => CODE_OF_INFINITY,
        magnitude => ((magnitude.log2() * CODES_PER_STOP + CODE_OF_ONE + 0.5) as u16).min(CODE_OF_INFINITY - 1),
    };
    if value < 0.0 { SIGN_BIT | magnitude } else { magnitude }
}

/// Encodes the linear values, so that the page can change the exposure: all high bytes, then all low bytes, as base64
/// of a zlib stream.
fn encode_log_image(pixels: &[[f32; 3]]) -> io::Result<String> {
    let (high, low): (Vec<u8>, Vec<u8>) =
        pixels.as_flattened().iter().map(|&value| <(u8, u8)>::from(encode_log_value(value).to_be_bytes())).unzip();
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(&high)?;
    encoder.write_all(&low)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}
