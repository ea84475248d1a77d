//! The counters and the noise plot of the page's status bar.

use serde::Serialize;

use crate::imaging::page::plot::{self, Axis, Layout, Point, Series, SeriesStyle};
use crate::render::Summary;

/// Every second point of the noise history is dropped when it reaches this length.
const MAX_NOISE_POINT_COUNT: usize = 256;

#[derive(Clone, Copy, Debug, Default, Serialize)]
struct PhotonTotals {
    emitted: u64,
    stored: u64,
}

/// The progress of the full-resolution render.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct RenderStatistics {
    samples: u64,
    seconds: f64,
    paths: f64,
    caustic_photons: PhotonTotals,
    volume_photons: PhotonTotals,
    /// The latest [`Summary::noise`].
    noise: Option<f64>,
    /// `noise_history` as SVG; empty until it has two points.
    noise_plot: String,
    /// Noise (`y`) against seconds (`x`).
    #[serde(skip)]
    noise_history: Vec<Point>,
}

impl RenderStatistics {
    /// Records the state after a batch, at `samples` per pixel and `seconds` of render time.
    pub fn record_batch(&mut self, summary: &Summary, samples: u64, seconds: f64) {
        let sum_photons = |map_name| {
            let counts = summary.photons.iter().filter(move |count| count.map == map_name);
            PhotonTotals {
                emitted: counts.clone().map(|count| count.emitted).sum(),
                stored: counts.map(|count| count.stored).sum(),
            }
        };
        let mut noise_history = std::mem::take(&mut self.noise_history);
        if noise_history.len() >= MAX_NOISE_POINT_COUNT {
            noise_history = noise_history.into_iter().step_by(2).collect();
        }
        noise_history.extend(summary.noise.filter(|&noise| noise > 0.0).map(|noise| Point::new(seconds, noise)));
        *self = Self {
            samples,
            seconds,
            paths: summary.samples * summary.size.map(f64::from).iter().product::<f64>(),
            caustic_photons: sum_photons("caustic"),
            volume_photons: sum_photons("volume"),
            noise: summary.noise,
            noise_plot: plot_noise(&noise_history),
            noise_history,
        };
    }
}

/// Plots `history`, and a dashed line for the Monte Carlo convergence rate, noise ∝ 1 / sqrt(seconds).
fn plot_noise(history: &[Point]) -> String {
    let [first, .., last] = history else { return String::new() };
    let ideal_points = vec![first.clone(), Point::new(last.x, first.y * (first.x / last.x).sqrt())];
    let series = vec![
        Series { name: "measured".into(), points: history.to_vec(), style: SeriesStyle::Line },
        Series { name: "ideal".into(), points: ideal_points, style: SeriesStyle::DashedLine },
    ];
    let x_axis = Axis { title: "time", format_tick: |seconds| format!("{seconds:.1} s") };
    let y_axis =
        Axis { title: "Noise", format_tick: |noise| format!("{:.*}%", if noise < 0.1 { 2 } else { 0 }, 100.0 * noise) };
    plot::render_svg(&Layout::SPARKLINE, x_axis, y_axis, series)
}
