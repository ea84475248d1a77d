//! The metrics and the diagnosis of one image pair.

use std::path::Path;

use serde::Serialize;

use super::diagnosis::ImagePair;
use super::{Diagnosis, Error, Metric, Metrics, NonFinite, Range, Threshold, TrimmedMetrics, Verdict, flip};
use crate::imaging::{Encoding, Format, Image, Look, luminance, read_std_error};

/// A pixel is compared if the mask's luminance is at least this: middle grey in sRGB.
const MIN_MASK_LUMINANCE: f32 = 0.214;

/// Optional inputs of a [`Comparison`], each of the images' size.
#[derive(Clone, Copy, Debug, Default)]
pub struct ComparisonOptions<'a> {
    /// Only the pixels where this is white are compared.
    pub mask: Option<&'a Image>,
    /// The standard error of each pixel of the test: a render's `error` layer.
    pub test_std_error: Option<&'a [f32]>,
}

/// A test image measured against a reference. Transparent images are composited over black.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The metrics. Pixels that are not finite in either image count as black in both.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The metrics without the few worst pixels.
    pub trimmed: TrimmedMetrics,
    /// Decides between LDR-FLIP and HDR-FLIP.
    pub range: Range,
    /// Whether the difference looks like noise or like bias, and where.
    pub diagnosis: Diagnosis,
    /// NaN and infinite pixels of the test.
    pub non_finite_test: NonFinite,
    /// NaN and infinite pixels of the reference.
    pub non_finite_reference: NonFinite,
    #[serde(skip)]
    pub(super) test: Image,
    #[serde(skip)]
    pub(super) reference: Image,
    #[serde(skip)]
    pub(super) flip_map: Vec<f32>,
    /// The index of each pixel that is not finite in either image, and its original values in both.
    #[serde(skip)]
    pub(super) replaced_pixels: Vec<(usize, [[f32; 3]; 2])>,
}

impl Comparison {
    /// Compares two images of one size.
    pub fn new(test: Image, reference: Image, range: Range) -> Result<Self, Error> {
        Self::with_options(test, reference, range, ComparisonOptions::default())
    }

    /// Like [`Self::new`], with a mask or the test's own noise.
    pub fn with_options(
        mut test: Image,
        mut reference: Image,
        range: Range,
        ComparisonOptions { mask, test_std_error }: ComparisonOptions,
    ) -> Result<Self, Error> {
        let sizes = [&test, &reference].map(|image| [image.width, image.height]);
        if sizes[0] != sizes[1] {
            return Err(Error::Sizes { test: sizes[0], reference: sizes[1] });
        }
        test.validate_dimensions().and(reference.validate_dimensions())?;
        let pixel_count = test.pixels.len();
        let included_count = mask.map_or(Ok(pixel_count), |mask| apply_mask(mask, [&mut test, &mut reference]))?;
        let [non_finite_test, non_finite_reference] = [&test, &reference].map(NonFinite::from_image);
        let non_finite_indices = non_finite_test.pixel_indices.iter().chain(&non_finite_reference.pixel_indices);
        let replaced_pixels: Vec<_> =
            non_finite_indices.map(|&index| (index, [test.pixels[index], reference.pixels[index]])).collect();
        for image in [&mut test, &mut reference] {
            image.alpha = None;
            replaced_pixels.iter().for_each(|&(index, _)| image.pixels[index] = [0.0; 3]);
            if range == Range::Low {
                image.apply(&Look::default());
            }
        }
        let flip_map = flip::compute_error_map(&test, &reference, range);
        // The standard error is that of linear values, and says nothing about clipped ones.
        let test_std_error = test_std_error.filter(|values| values.len() == pixel_count && range == Range::High);
        let included_fraction = included_count as f64 / pixel_count as f64;
        let ((metrics, trimmed), diagnosis) = rayon::join(
            || {
                let metrics = Metrics::from_images(&test, &reference, &flip_map, included_fraction);
                (metrics, TrimmedMetrics::from_images(&test, &reference, included_count))
            },
            || Diagnosis::new(&ImagePair { test: &test, reference: &reference, range, test_std_error }),
        );
        Ok(Self {
            metrics,
            trimmed,
            range,
            diagnosis,
            non_finite_test,
            non_finite_reference,
            test,
            reference,
            flip_map,
            replaced_pixels,
        })
    }

    /// Reads two files and compares them in the [`Range`] that suits their formats.
    ///
    /// ```no_run
    /// use tidelight::imaging::compare::Comparison;
    ///
    /// let comparison = Comparison::of_files("pool.exr", "references/pool.exr")?;
    /// println!("FLIP {:.3}. {}", comparison.metrics.flip, comparison.diagnosis);
    /// # Ok::<(), tidelight::imaging::compare::Error>(())
    /// ```
    pub fn of_files(test: impl AsRef<Path>, reference: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_masked_files(test.as_ref(), reference.as_ref(), None)
    }

    /// Like [`Self::of_files`], for the pixels where `mask` is white.
    pub fn from_masked_files(test_path: &Path, reference_path: &Path, mask: Option<&Image>) -> Result<Self, Error> {
        let read = |path| Image::read_with_format(path, Encoding::Auto);
        let (test, reference) = rayon::join(|| read(test_path), || read(reference_path));
        let (test, test_format) = test?;
        let (reference, reference_format) = reference?;
        let std_error = (test_format == Format::Exr).then(|| read_std_error(test_path)).flatten();
        let options = ComparisonOptions { mask, test_std_error: std_error.as_deref() };
        Self::with_options(test, reference, Range::of(&[test_format, reference_format]), options)
    }

    /// Returns whether every pixel is finite and the metrics satisfy `threshold`, if there is one.
    pub fn passes(&self, threshold: Option<Threshold>) -> bool {
        self.non_finite_indices().next().is_none()
            && threshold.is_none_or(|threshold| threshold.is_satisfied_by(&self.metrics))
    }

    /// Returns "pass" or "FAIL". A pass without a `threshold` is an empty string.
    pub fn outcome(&self, threshold: Option<Threshold>) -> &'static str {
        match (self.passes(threshold), threshold) {
            (false, _) => "FAIL",
            (true, Some(_)) => "pass",
            (true, None) => "",
        }
    }

    /// Returns the FLIP error of each pixel, from 0 to 1, row by row from the top.
    pub fn flip_map(&self) -> &[f32] {
        &self.flip_map
    }

    /// Returns the name and formatted value of each metric.
    pub fn figures(&self) -> [[String; 2]; 6] {
        Metric::ALL.map(|metric| {
            let name = match (metric, self.range) {
                (Metric::Flip, Range::Low) => format!("{metric} (LDR)"),
                (Metric::Flip, Range::High) => format!("{metric} (HDR)"),
                _ => metric.to_string(),
            };
            [name, metric.show(&self.metrics)]
        })
    }

    /// Returns sentences about non-finite pixels, followed by those of the diagnosis.
    pub fn remarks(&self) -> Vec<String> {
        let non_finite_messages =
            [self.non_finite_test.format_message("test"), self.non_finite_reference.format_message("reference")];
        let mut remarks: Vec<String> = non_finite_messages.into_iter().flatten().collect();
        if !remarks.is_empty() && self.diagnosis.verdict == Verdict::Identical {
            remarks.push("The other pixels are identical.".into());
        } else {
            remarks.extend(self.diagnosis.sentences());
        }
        remarks.extend(self.trimmed.format_outlier_message(&self.metrics));
        remarks
    }

    pub(super) fn non_finite_indices(&self) -> impl Iterator<Item = usize> {
        self.replaced_pixels.iter().map(|&(index, _)| index)
    }
}

/// Blackens the pixels of `images` that `mask` excludes, and returns the number of the others.
fn apply_mask(mask: &Image, images: [&mut Image; 2]) -> Result<usize, Error> {
    let size = [images[0].width, images[0].height];
    if [mask.width, mask.height] != size || mask.validate_dimensions().is_err() {
        return Err(Error::MaskSize { mask: [mask.width, mask.height], images: size });
    }
    let is_included = |pixel: &[f32; 3]| luminance(*pixel) >= MIN_MASK_LUMINANCE;
    for image in images {
        let excluded = image.pixels.iter_mut().zip(&mask.pixels).filter(|(_, mask_pixel)| !is_included(mask_pixel));
        excluded.for_each(|(pixel, _)| *pixel = [0.0; 3]);
    }
    Some(mask.pixels.iter().filter(|pixel| is_included(pixel)).count())
        .filter(|&count| count > 0)
        .ok_or(Error::EmptyMask)
}
