//! The tuning values of `render`. Those that differ by photon technique form the table in `photon_technique.rs`.
//!
//! Costs are deterministic estimates in nominal nanoseconds; see `kernel::integrator::cost`.

use std::ops::RangeInclusive;

// The objective.

/// sqrt(`REL_MSE_EPSILON`), as a radiance. It is a constant of its own because 0.1² is not 0.01 in `f32`.
pub const REL_MSE_FLOOR: f32 = 0.1;
/// Adaptive decisions apply [`REL_MSE_FLOOR`] to the image scaled to this typical radiance, that of a normally exposed
/// image. They therefore depend on neither the scale of the lights nor the exposure.
pub const NORMALIZED_TYPICAL_RADIANCE: f32 = 0.2;
/// An image whose typical radiance is at most this counts as black.
pub const MIN_TYPICAL_RADIANCE: f32 = 1e-15;
/// Lower limit of (V_part / C_part) / (V / C), which bounds a controller's step.
pub const MIN_EFFICIENCY_RATIO: f64 = 1e-3;

// Adaptive sampling.

/// Fraction of the samples that is spread uniformly, for pixels whose variance is underestimated.
pub const UNIFORM_FRACTION: f32 = 0.15;
/// Upper limit of a pixel's sample count, as a multiple of the mean.
pub const MAX_SAMPLE_DENSITY: f32 = 48.0;
/// Upper limit of the weight of a pixel's own variance against that of its neighbourhood.
pub const MAX_OWN_VARIANCE_WEIGHT: f32 = 0.8;
/// Relative variance of the neighbours at which that weight is halved.
pub const HALF_WEIGHT_VARIANCE: f32 = 0.02;
/// Sample count at which that weight is half of its limit.
pub const HALF_WEIGHT_SAMPLE_COUNT: f32 = 32.0;
/// Radius of the narrow box filter, in pixels.
pub const NARROW_FILTER_RADIUS: usize = 1;
/// Radius of the wide box filter, in pixels.
pub const WIDE_FILTER_RADIUS: usize = 4;
/// Upper limit of one sample's relative variance.
pub const MAX_RELATIVE_VARIANCE: f32 = 1e6;
/// Cost of a camera sample beyond that of its path.
pub const SAMPLE_OVERHEAD_COST: f32 = 50.0;
/// Lower limit of a sample's relative standard deviation, which keeps sqrt(C / V) finite.
pub const MIN_RELATIVE_STD_DEV: f32 = 1e-3;
/// Fixed-point iterations that match the mean of the rounded sample counts to the plan.
pub const ROUNDING_ITERATION_COUNT: u32 = 4;
/// Stride of the pixels over which those iterations take the mean.
pub const ROUNDING_PIXEL_STRIDE: usize = 7;

// Photon budget.

/// Factor on the effective sample count of earlier batches, per training batch.
pub const STATISTICS_DECAY: f64 = 0.5;
/// Upper limit of one technique's photons per camera path.
pub const MAX_PHOTONS_PER_PATH: f64 = 32.0;
/// Photons per camera path that a technique emits even if none has contributed yet.
pub const EXPLORATION_PHOTONS_PER_PATH: f64 = 0.01;
/// Photons per batch that are added to those.
pub const BASE_EXPLORATION_PHOTON_COUNT: f64 = 256.0;
/// Largest factor by which a count is raised towards its technique's `low_noise_photon_count`.
pub const MAX_LOW_NOISE_BOOST: f64 = 2.0;

// Emission guiding: learned cells.

/// Cells kept per technique. The quadtrees of this many are rebuilt in about a millisecond.
pub const MAX_LEARNED_CELLS: usize = 2048;
/// Limits of the number of bins for one batch's photon scores.
pub const BIN_COUNT_RANGE: RangeInclusive<u64> = 64..=1024;
/// Gathers per bin. Each gather scores only one photon.
pub const GATHERS_PER_BIN: u64 = 16;
/// Lower limit of the emitted photons per bin.
pub const MIN_PHOTONS_PER_BIN: f32 = 32.0;
/// Larger photon passes are subsampled to about this many before binning.
pub const MAX_BINNED_PHOTONS: usize = 1 << 16;
/// Consecutive photons that the subsampling keeps or skips together.
pub const BINNING_CHUNK_LEN: usize = 256;
/// Approximate number of caster cells from one batch.
pub const TARGET_CASTER_CELL_COUNT: f32 = 512.0;
/// Factor on a caster cell's weight, per training batch.
pub const CASTER_CELL_DECAY: f64 = 0.5;
/// Caster cells at or below this weight are dropped: after about three batches without a hit.
pub const MIN_CASTER_CELL_WEIGHT: f64 = 2e-4;
/// Fraction of the photons that follows the prior of all lights, whether or not they have contributed.
pub const GLOBAL_PRIOR_FRACTION: f64 = 0.04;

/// A 3x3 filter kernel. A corner has half the weight of an edge.
#[derive(Clone, Copy)]
pub struct SmoothingKernel {
    pub center: f64,
    pub edge: f64,
}

/// Smooths a learned cell at its own level.
pub const FINE_SMOOTHING: SmoothingKernel = SmoothingKernel { center: 0.7, edge: 0.045 };
/// Smooths it [`COARSE_SMOOTHING_LEVELS`] levels up.
pub const COARSE_SMOOTHING: SmoothingKernel = SmoothingKernel { center: 0.003, edge: 0.003 };
/// Quadtree levels between the fine and the coarse kernel.
pub const COARSE_SMOOTHING_LEVELS: u32 = 2;

// Emission guiding: the prior.

/// Fraction of a light's prior that covers the caustic casters.
pub const CASTER_PRIOR_FRACTION: f64 = 0.5;
/// Fraction that covers the visible region.
pub const VISIBLE_PRIOR_FRACTION: f64 = 0.4;
/// Fraction that covers the whole emission domain.
pub const UNIFORM_PRIOR_FRACTION: f64 = 0.1;
/// Scales at which the visible region is covered, because refraction displaces light by an unknown distance.
pub const VISIBLE_REGION_SCALES: [f32; 4] = [1.5, 4.0, 16.0, 64.0];
/// Number of (light, caster) pairs above which consecutive casters are merged.
pub const MAX_LIGHT_CASTER_PAIRS: usize = 256;
/// Approximate number of cells along the longer side of a rectangle in the prior.
pub const CELLS_PER_RECTANGLE_SIDE: f32 = 4.0;
/// Lower limit of a spherical emission domain's radius, as a fraction of the scene's extent.
pub const MIN_DOMAIN_RADIUS_FRACTION: f32 = 1e-3;
/// A spot light with a smaller cutoff angle, in radians, has its own cone as its emission domain.
pub const MAX_CONE_DOMAIN_ANGLE: f32 = 10f32.to_radians();
/// That domain's width over the cone's. The margin covers rounding in the narrowest cones.
pub const CONE_DOMAIN_MARGIN: f32 = 1.05;

// Emission guiding: refinement of the prior.

/// A view is a close-up if its radius is below this fraction of the scene's.
pub const MAX_VIEW_EXTENT_FRACTION: f32 = 0.1;
/// Radius of the target around a camera in a medium, as a fraction of the scene's.
pub const CAMERA_TARGET_FRACTION: f32 = 0.01;
/// Upper limit of the cross-entropy iterations.
pub const MAX_REFINEMENT_ITERATIONS: u64 = 6;
/// Fraction of an iteration's photons, those nearest to the target, that defines the next distribution.
pub const ELITE_FRACTION: f32 = 0.045;
/// At most one in this many of a light's stored photons is elite.
pub const MIN_PHOTONS_PER_ELITE: usize = 4;
/// Fraction of a volume photon's offset along its beam that its distance to the target ignores.
pub const BEAM_OFFSET_DISCOUNT: f32 = 0.95;

/// Settings of the refinement for one kind of target.
#[derive(Clone, Copy)]
pub struct RefinementSettings {
    /// With too few, the weakest of several routes to the target is lost.
    pub photons_per_iteration: u32,
    /// Factor on the weight of each further iteration's cells, and their total weight over the prior's.
    pub weight_growth: f64,
}

/// Only the last iterations reach a close-up.
pub const CLOSE_UP_REFINEMENT: RefinementSettings =
    RefinementSettings { photons_per_iteration: 3072, weight_growth: 3.0 };
/// Beams contribute at every distance from the camera.
pub const NEAR_CAMERA_REFINEMENT: RefinementSettings =
    RefinementSettings { photons_per_iteration: 512, weight_growth: 1.3 };

// Russian roulette.

/// Initial throughput threshold for camera paths past their last gather.
pub const INITIAL_POST_GATHER_RR_THRESHOLD: f32 = 0.4;
/// Limits of ln(threshold / initial threshold).
pub const LOG_RR_SCALE_RANGE: RangeInclusive<f64> = -1.5..=2.5;
/// Lower limit of the factor on the photon threshold when there are few photons per camera path.
pub const MIN_PHOTON_RR_SCALE: f32 = 0.04;

// Path reuse.

/// Initial number of camera samples in a reuse group.
pub const INITIAL_REUSE_GROUP_SIZE: f64 = 8.0;
/// The smallest group that still measures the benefit of reuse.
pub const MIN_REUSE_GROUP_SIZE: f64 = 2.0;

// Path guiding.

/// Training records per camera sample.
pub const GUIDE_RECORDS_PER_SAMPLE: f32 = 0.25;
/// Upper limit of the records of one batch.
pub const MAX_GUIDE_RECORDS: f32 = 262_144.0;
/// A cell with more records than this is split.
pub const MAX_RECORDS_PER_GUIDE_CELL: usize = 800;
/// A cell with fewer records than this is not guided.
pub const MIN_RECORDS_PER_GUIDE_CELL: usize = 64;
/// A cell is split by normal if a component of its normals has a larger variance than this.
pub const MAX_GUIDE_NORMAL_VARIANCE: f32 = 0.08;
/// One record in this many is withheld from a cell's fit, to measure its benefit.
pub const GUIDE_VALIDATION_STRIDE: usize = 4;
/// Iterations of expectation maximisation.
pub const GUIDE_FIT_ITERATIONS: u32 = 8;
/// The sharpness κ that lobes start from, and are regularised towards.
pub const PRIOR_LOBE_SHARPNESS: f32 = 4.0;
/// The weight of that prior, in records.
pub const PRIOR_LOBE_RECORD_COUNT: f32 = 1.0;
/// The limits of a lobe's sharpness κ.
pub const LOBE_SHARPNESS_RANGE: [f32; 2] = [0.1, 1e4];
/// The probabilities of sampling the guide among which each cell chooses.
pub const GUIDE_PROBABILITIES: [f32; 4] = [0.3, 0.5, 0.7, 0.85];
/// A cell is guided only if that multiplies the second moment by at most this. Guiding costs time and stratification.
pub const MAX_GUIDED_SECOND_MOMENT: f32 = 0.8;
/// A cell guides shadow rays to the sky only if their second moment is at most this fraction of BSDF sampling's.
pub const MAX_SKY_SECOND_MOMENT: f32 = 0.5;
/// That second moment is predicted as if this fraction of the samples followed the guide, and the rest the BSDF.
pub const SKY_GUIDE_PROBABILITY: f32 = 0.7;
/// The shadow rays to the sky at each vertex of such a cell.
pub const SKY_SAMPLE_COUNT: u32 = 2;
/// A guide that predicts a smaller variance reduction is not used, because lookups add about this factor to the time.
pub const MIN_GUIDED_VARIANCE_REDUCTION: f64 = 1.12;
/// Upper limit of the predicted variance reduction, by which a guided batch is weighted.
pub const MAX_GUIDED_BATCH_WEIGHT: f64 = 16.0;
/// The cost of a light sample over that of continuing the path.
pub const RELATIVE_NEE_COST: f32 = 0.125;
/// Lower limit of a cell's probability of next-event estimation.
pub const MIN_NEE_PROBABILITY: f32 = 0.1;

// Glint rate.

/// Limits of the glint samples per camera sample.
pub const GLINT_RATE_RANGE: RangeInclusive<f64> = 1.0 / 16.0..=16.0;
/// Lower limit of sqrt(C / V) for that rate. Lower values are mostly caused by the glints themselves.
pub const MIN_SQRT_COST_PER_VARIANCE: f64 = 100.0;

// Light visibility.

/// Unoccluded shadow rays that each light is assumed to have had.
pub const PRIOR_RAY_COUNT: f32 = 0.05;
/// Never-visible lights with more shadow rays than this pool their counts.
pub const MAX_UNPOOLED_RAY_COUNT: u64 = 30;
/// Shadow rays per light, all occluded, above which next-event estimation is reduced.
pub const ALWAYS_OCCLUDED_RAYS_PER_LIGHT: u64 = 100;
/// The probability of next-event estimation in that case.
pub const OCCLUDED_NEE_PROBABILITY: f32 = 0.15;

// Pilot passes.

/// Approximate pixel count of a pilot pass.
pub const PILOT_PIXEL_COUNT: f64 = 500.0;
/// Samples per pixel of the pass that measures the camera's variance.
pub const PILOT_SAMPLES_PER_PIXEL: u32 = 2;
/// Photons per technique and pass.
pub const PILOT_PHOTON_COUNT: u32 = 1536;
/// Factor on the initial gather radii.
pub const PILOT_RADIUS_SCALE: f32 = 0.5;
/// Pixels of the metering pass, which precedes the others and is never stopped.
pub const METERING_PIXEL_COUNT: f64 = 48.0;
/// Photons per technique of the metering pass.
pub const METERING_PHOTON_COUNT: u32 = 48;
/// The pilot passes are stopped after this fraction of the time that remains once the scene is compiled.
pub const MAX_PILOT_TIME_FRACTION: f64 = 0.5;
/// Upper limit of the passes before the final one.
pub const MAX_PILOT_PASSES: u64 = 6;
/// A technique with a lower effective sample count gets further passes.
pub const MIN_EFFECTIVE_SAMPLE_COUNT: f64 = 40.0;
/// A photon map with more lookups per camera sample than this counts as frequently gathered.
pub const FREQUENT_LOOKUPS_PER_SAMPLE: f64 = 0.3;
/// Photons of the final pass, as a fraction of the first batch's.
pub const FINAL_PASS_PHOTON_FRACTION: f64 = 0.25;
/// The final pass is worthwhile only with more photons than this.
pub const MIN_FINAL_PASS_PHOTONS: u32 = 2 * PILOT_PHOTON_COUNT;
/// Upper limit of its photons per technique.
pub const MAX_FINAL_PASS_PHOTONS: u32 = 16384;
/// Upper limit of the cost of its caustic map.
pub const MAX_FINAL_PASS_COST: f64 = 4e7;
/// Its samples per pixel, if it gathers.
pub const FINAL_PASS_SAMPLES_PER_PIXEL: u32 = 2 * PILOT_SAMPLES_PER_PIXEL;

// Scene analysis.

/// Probe paths along each side of the image.
pub const PROBE_GRID_RESOLUTION: u32 = 10;
/// A probe path's vertex counts as visible above this throughput.
pub const MIN_VISIBLE_THROUGHPUT: f32 = 0.1;
/// Camera exclusion radius, as a fraction of the lesser of the view depth and the longest mean free path.
pub const CAMERA_EXCLUSION_FRACTION: f32 = 0.08;

// Batch schedule.

/// Upper limit of a batch's samples per pixel.
pub const MAX_BATCH_SAMPLES: u64 = 8;
/// That limit for images of more than [`LARGE_IMAGE_PIXEL_COUNT`] pixels.
pub const MAX_LARGE_IMAGE_BATCH_SAMPLES: u64 = 4;
/// Pixel count above which an image counts as large.
pub const LARGE_IMAGE_PIXEL_COUNT: usize = 1 << 20;
/// Weight of the first batch, which has no splitting and coarse emission guiding, and so a higher variance.
pub const FIRST_BATCH_WEIGHT: f64 = 0.7;
/// Time strata that photons and camera paths share in a batch with motion.
pub const TIME_STRATUM_COUNT: u32 = 16;
/// A batch covers one of n equal intervals of each time stratum, and n grows by 1 after this many batches. The temporal
/// blur of gathers then vanishes, while the batches together still cover every interval several times.
pub const BATCHES_PER_TIME_INTERVAL: u64 = 16;
/// Batches before a noise estimate may end a render. With fewer, rare bright paths are missed and it is too low.
pub const MIN_BATCHES_FOR_NOISE_ESTIMATE: u64 = 6;
/// Upper limit of one technique's photons in a batch.
pub const MAX_PHOTON_COUNT: u32 = 1 << 28;
/// Factor on the predicted number of stored photons, so that a batch seldom exceeds the capacity of its maps.
pub const STORED_PHOTON_MARGIN: f64 = 1.25;

// Radius schedule.

/// Exponent of the sample count in the gather radius: (α - 1) / 2 with α = 2/3.
pub const RADIUS_EXPONENT: f32 = -1.0 / 6.0;
/// Radius scale below which the caustic map's radius is reduced further.
pub const CAUSTIC_REDUCTION_START_SCALE: f32 = 0.8;
/// Lower limit of that further factor.
pub const MIN_CAUSTIC_RADIUS_SCALE: f32 = 0.5;

// Time budget. The fractions are of the remaining time.

/// Fraction that a batch may be predicted to take.
pub const MAX_BATCH_TIME_FRACTION: f64 = 0.95;
/// Fraction that a last batch with reduced photon counts is planned to take.
pub const LAST_BATCH_TIME_FRACTION: f64 = 0.8;
/// Lower limit of the fraction left to its photons.
pub const MIN_PHOTON_TIME_FRACTION: f64 = 0.4;
/// Fraction spent on a better preview if the first batch cannot finish.
pub const PREVIEW_TIME_FRACTION: f64 = 0.5;
/// That preview is rendered only if it has less than this fraction of the image's pixels.
pub const MAX_PREVIEW_PIXEL_FRACTION: f64 = 0.6;
/// It must also have more than this many times the pixels of the pilot preview.
pub const MIN_PREVIEW_GROWTH: f64 = 2.0;
