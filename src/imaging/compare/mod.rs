//! Measuring, explaining and showing how an image differs from a reference.
//!
//! ```
//! use tidelight::imaging::Image;
//! use tidelight::imaging::compare::{Comparison, Metric, Range, Threshold, Verdict};
//!
//! let ramp = |gain: f32| Image::from_fn(96, 64, |x, _| [gain * (0.2 + x as f32 / 96.0); 3]);
//! let comparison = Comparison::new(ramp(1.03), ramp(1.0), Range::High)?;
//!
//! assert!((comparison.metrics.mean_ratio - 1.03).abs() < 1e-6);
//! assert_eq!(comparison.diagnosis.verdict, Verdict::Bias);
//! assert!(comparison.diagnosis.to_string().contains("3.0% brighter throughout"));
//! assert!(!comparison.passes(Some(Threshold { metric: Metric::MeanRatio, limit: 0.01 })));
//! # Ok::<(), tidelight::imaging::compare::Error>(())
//! ```

mod comparison;
mod diagnosis;
mod directories;
mod error;
mod flip;
mod heat_map;
mod metrics;
mod non_finite;
mod range;
mod report;
mod ssim;
mod trimmed;

pub use comparison::{Comparison, ComparisonOptions};
pub use diagnosis::{Diagnosis, Finding, Region, Verdict};
pub use directories::{has_image_extension, image_names};
pub use error::Error;
pub use metrics::{Metric, Metrics, REL_MSE_EPSILON, Threshold, relative_mse};
pub use non_finite::NonFinite;
pub use range::Range;
pub use report::{Report, format_totals};
pub use trimmed::TrimmedMetrics;
