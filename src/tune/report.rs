//! The HTML report of a tuning run.

use super::format::{TABLE_HEADER, TABLE_LEGEND};
use super::trial::compute_interval;
use super::{Trial, Tuning};
use crate::imaging::page::Page;
use crate::imaging::page::plot::{self, Axis, Layout, Point, Series, SeriesStyle};
use crate::imaging::{Fault, Image, Look, compare};
use crate::render::MapInUse;

const ERROR_AXIS: Axis = Axis::new("Relative MSE");
/// The size of a crop is the trial size divided by this.
const CROPS_PER_AXIS: u32 = 3;
const MAX_CROPS: usize = 24;

/// A parameter of a photon map that the error is plotted against.
struct ParameterAxis {
    axis: Axis,
    /// The other parameter, which the trials of one plot have in common.
    fixed_field: &'static str,
    /// Its second argument is the width of a pixel in scene units.
    get_value: fn(&MapInUse, Option<f32>) -> Option<f64>,
}

const COUNT_AXIS: ParameterAxis = ParameterAxis {
    axis: Axis::new("Photons for each sample per pixel"),
    fixed_field: ".radius",
    get_value: |map, _| Some(map.count),
};
const RADIUS_AXIS: ParameterAxis = ParameterAxis {
    axis: Axis::new("Gather radius in pixel widths"),
    fixed_field: ".count",
    get_value: |map, pixel_width| {
        map.radius.map_or(map.radius_in_pixels, |radius| Some(radius / pixel_width?)).map(f64::from)
    },
};

impl Tuning {
    /// Returns a page with the table, plots of error against photon count, radius and time, crops and the photon overlay.
    pub fn report(&self, title: &str) -> Result<Page, Fault> {
        let mut page = Page::new(title);
        page.add_style("svg { width: 24rem; } .images figure { flex: 0 1 min(14rem, 48%); } .images figure:only-child { flex-basis: 40rem; }");
        page.paragraph(&self.verdict());
        self.advice.iter().for_each(|advice| page.paragraph(&advice.to_string()));
        page.heading("Trials");
        page.paragraph(&self.format_caption());
        page.table(&TABLE_HEADER, self.format_table_rows());
        page.paragraph(TABLE_LEGEND);

        page.heading("Error against count, radius and time");
        page.paragraph(
            "A count plot holds the trials with the radii of the recommended setting, and a radius plot those with its \
             counts. Bars are two standard errors. The last point in time is predicted; the others were measured, and \
             scaled to the whole image.",
        );
        let plots = [&COUNT_AXIS, &RADIUS_AXIS].map(|axis| self.plot_error_vs_parameter(axis));
        page.add_markup(&(plots.concat() + &self.plot_error_vs_time()));

        page.heading("Crops");
        page.paragraph(
            "The region in which the trials differ most. Each had the same time, far less than the whole render.",
        );
        let (corner, size) = self.find_worst_crop();
        let is_shown = |&(index, _): &(usize, _)| index < MAX_CROPS || self.winner == Some(index);
        let trials = self.trials.iter().enumerate().filter(is_shown).map(|(index, trial)| {
            let prefix = if index == self.winner.unwrap_or(0) { "Recommended: " } else { "" };
            (format!("{prefix}{}", trial.name()), &trial.image)
        });
        let images = [("reference".to_owned(), &self.mean_reference)].into_iter().chain(trials);
        let crops: Vec<(String, Image)> = images.map(|(name, image)| (name, image.crop(corner, size))).collect();
        page.pictures(crops.iter().map(|(name, image)| (name, image)), &self.look)?;

        page.heading("Where the photons landed");
        page.pictures([("A small batch: orange on surfaces, blue in media", &self.landings)], &Look::default())?;
        Ok(page)
    }

    fn plot_error_vs_parameter(&self, parameter: &ParameterAxis) -> String {
        let recommended = &self.trials[self.winner.unwrap_or(0)];
        let list_fixed_changes = |trial: &Trial| -> Vec<_> {
            trial.changes.iter().filter(|change| change.path.ends_with(parameter.fixed_field)).cloned().collect()
        };
        let series = ["caustic", "volume"].map(|name| {
            let build_point = |(index, trial): (usize, &Trial)| {
                let label = match index {
                    0 => "present",
                    _ if self.winner == Some(index) => "winner",
                    _ => "",
                };
                let is_comparable = list_fixed_changes(trial) == list_fixed_changes(recommended);
                let map = trial.maps.iter().find(|map| map.map == name).filter(|_| is_comparable || index == 0)?;
                Some(Point {
                    x: (parameter.get_value)(map, self.pixel_width)?,
                    y: trial.error(),
                    y_interval: Some(compute_interval(trial.error(), trial.compute_relative_std_error())),
                    label,
                    tooltip: trial.name(),
                })
            };
            let points = self.trials.iter().enumerate().filter_map(build_point).collect();
            Series { name: format!("{name} map"), points, style: SeriesStyle::Markers }
        });
        let in_use = series.into_iter().filter(|series| !series.points.is_empty());
        plot::render_svg(&Layout::FULL, parameter.axis, ERROR_AXIS, in_use.collect())
    }

    fn plot_error_vs_time(&self) -> String {
        let series = [("present", Some(0)), ("winner", self.winner)].into_iter().filter_map(|(name, index)| {
            let trial = &self.trials[index?];
            let target_seconds = self.length.as_secs_f64();
            let measured = trial.history.iter().copied().filter(|[seconds, _]| *seconds < target_seconds);
            let points = measured
                .chain([[target_seconds, trial.error()]])
                .map(|[x, y]| Point { tooltip: format!("{y:.2e}"), ..Point::new(x, y) });
            Some(Series { name: name.into(), points: points.collect(), style: SeriesStyle::LineWithMarkers })
        });
        plot::render_svg(&Layout::FULL, Axis::new("Seconds"), ERROR_AXIS, series.collect())
    }

    /// Returns the corner and size of the crop in which the trials differ most from the reference.
    fn find_worst_crop(&self) -> ([u32; 2], [u32; 2]) {
        let size = self.trial_size.map(|side| side.div_ceil(CROPS_PER_AXIS));
        let step_count = 2 * (CROPS_PER_AXIS - 1);
        let corners = (0..=step_count).flat_map(|y| (0..=step_count).map(move |x| [x, y]));
        let corners =
            corners.map(|step| [0, 1].map(|axis| (self.trial_size[axis] - size[axis]) * step[axis] / step_count));
        let compute_score = |corner: [u32; 2]| {
            let reference = self.mean_reference.crop(corner, size);
            // Summing logarithms keeps one trial's firefly from deciding.
            self.trials
                .iter()
                .map(|trial| compare::relative_mse(&trial.image.crop(corner, size), &reference).ln())
                .sum::<f64>()
        };
        let scored = corners.map(|corner| (compute_score(corner), corner));
        (scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or([0; 2], |(_, corner)| corner), size)
    }
}
