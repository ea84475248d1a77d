//! Pearson's chi-square test (1900) that a sampling function matches its pdf, for all samplers in the kernel: χ² = Σ
//! (observed - expected)² / expected over a grid of cells.
//!
//! A sampling function may return `None`; its pdf must then integrate to the probability of success.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use glam::{DVec2, Vec2, Vec3};

use super::Rng;
use crate::kernel::math::Frame;

/// Quadrature nodes per cell.
const COARSE_NODE_COUNT: u32 = 144;
/// Quadrature nodes for a cell that deviates by more than two standard deviations.
const FINE_NODE_COUNT: u32 = 10_946;

const SAMPLE_COUNT: usize = 100_000;
const GRID_RESOLUTION: usize = 20;
/// Cells with a lower expected count are pooled.
const MIN_EXPECTED_COUNT: f64 = 5.0;
/// A correct sampler exceeds this z-score with a probability of about 3e-6.
const MAX_Z_SCORE: f64 = 4.5;

/// Tests sampled directions against a pdf per solid angle.
#[track_caller]
pub fn assert_directions_match_pdf(
    name: &str,
    sample: impl FnMut(&mut Rng) -> Option<Vec3>,
    pdf: impl Fn(Vec3) -> f32,
) {
    assert_cone_directions_match_pdf(name, Vec3::Z, PI, sample, pdf);
}

/// Tests directions within `angle` radians of `axis`, for narrow lobes. Samples outside the cone are ignored.
#[track_caller]
pub fn assert_cone_directions_match_pdf(
    name: &str,
    axis: Vec3,
    angle: f32,
    mut sample: impl FnMut(&mut Rng) -> Option<Vec3>,
    pdf: impl Fn(Vec3) -> f32,
) {
    let frame = Frame::from_z(axis);
    let to_spherical = |direction: Vec3| {
        assert!((direction.length() - 1.0).abs() < 1e-3, "{name}: {direction} is not a unit vector");
        let local = frame.to_local(direction);
        Vec2::new(local.truncate().length().atan2(local.z), local.y.atan2(local.x))
    };
    let spherical_pdf = |point: Vec2| {
        pdf(frame.to_world((point.x.sin() * Vec2::from_angle(point.y)).extend(point.x.cos()))) * point.x.sin()
    };
    let domain = Vec2::new(0.0, -PI)..Vec2::new(angle, TAU - PI);
    assert_points_match_pdf(name, domain, |rng| sample(rng).map(to_spherical), spherical_pdf);
}

/// Tests scalars against a pdf per unit length. Samples outside `range` are ignored.
#[track_caller]
pub fn assert_scalars_match_pdf(
    name: &str,
    range: Range<f32>,
    mut sample: impl FnMut(&mut Rng) -> Option<f32>,
    pdf: impl Fn(f32) -> f32,
) {
    let domain = Vec2::new(range.start, 0.0)..Vec2::new(range.end, 1.0);
    assert_points_match_pdf(name, domain, |rng| Some(Vec2::new(sample(rng)?, rng.next_1d())), |point| pdf(point.x));
}

/// Tests points against a pdf per unit area. Samples outside `domain` are ignored.
#[track_caller]
pub fn assert_points_match_pdf(
    name: &str,
    domain: Range<Vec2>,
    sample: impl FnMut(&mut Rng) -> Option<Vec2>,
    pdf: impl Fn(Vec2) -> f32,
) {
    if let Err(message) = compare_samples_to_pdf(domain, sample, pdf) {
        panic!("{name}: {message}");
    }
}

fn compare_samples_to_pdf(
    domain: Range<Vec2>,
    mut sample: impl FnMut(&mut Rng) -> Option<Vec2>,
    pdf: impl Fn(Vec2) -> f32,
) -> Result<(), String> {
    let cell_size = (domain.end - domain.start) / GRID_RESOLUTION as f32;
    let mut observed = [0.0; GRID_RESOLUTION * GRID_RESOLUTION];
    let mut rng = Rng::new(1);
    for point in (0..SAMPLE_COUNT).filter_map(|_| sample(&mut rng)) {
        if !point.is_finite() {
            return Err(format!("sample = {point}, expected finite coordinates"));
        }
        if point.cmpge(domain.start).all() && point.cmple(domain.end).all() {
            let cell =
                ((point - domain.start) / cell_size).as_usizevec2().min(glam::USizeVec2::splat(GRID_RESOLUTION - 1));
            observed[cell.y * GRID_RESOLUTION + cell.x] += 1.0;
        }
    }

    let cells = observed.iter().enumerate().map(|(cell, &count): (usize, &f64)| {
        let corner =
            domain.start + cell_size * Vec2::new((cell % GRID_RESOLUTION) as f32, (cell / GRID_RESOLUTION) as f32);
        let expected_count = |node_count| SAMPLE_COUNT as f64 * integrate_pdf(&pdf, corner, cell_size, node_count);
        // A large deviation may be quadrature error at an edge or a peak, so that cell is integrated with more nodes.
        let coarse_count = expected_count(COARSE_NODE_COUNT);
        (
            count,
            if (count - coarse_count).abs() > 2.0 * coarse_count.sqrt() {
                expected_count(FINE_NODE_COUNT)
            } else {
                coarse_count
            },
        )
    });
    check_cell_counts(cells)
}

/// Integrates `pdf` over a cell with a Fibonacci lattice rule. `node_count` is a Fibonacci number.
fn integrate_pdf(pdf: impl Fn(Vec2) -> f32, corner: Vec2, size: Vec2, node_count: u32) -> f64 {
    let step = DVec2::new(1.0 / f64::from(node_count), 0.618_033_988_749_895);
    let values = (0..node_count).map(|i| pdf(corner + size * (step * (f64::from(i) + 0.5)).fract().as_vec2()));
    values.map(f64::from).sum::<f64>() * f64::from(size.x * size.y) / f64::from(node_count)
}

fn check_cell_counts(cells: impl Iterator<Item = (f64, f64)>) -> Result<(), String> {
    let (mut tested_cells, pooled_cells): (Vec<_>, Vec<_>) =
        cells.partition(|&(_, expected)| expected >= MIN_EXPECTED_COUNT);
    let sum_counts = |cells: &[(f64, f64)]| cells.iter().fold((0.0, 0.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1));
    if tested_cells.is_empty() {
        return Err("no cell has an expected count of at least MIN_EXPECTED_COUNT".into());
    }
    // Padding both counts keeps a single sample in an empty pool from failing the test.
    let pool = sum_counts(&pooled_cells);
    tested_cells.push((pool.0 + MIN_EXPECTED_COUNT, pool.1 + MIN_EXPECTED_COUNT));

    let (observed_total, expected) = sum_counts(&tested_cells);
    let statistic: f64 = tested_cells.iter().map(|(observed, expected)| (observed - expected).powi(2) / expected).sum();
    // Wilson and Hilferty (1931): the cube root of a chi-square variable is approximately normal.
    let cell_count = tested_cells.len() as f64;
    let variance = 2.0 / (9.0 * cell_count);
    let z_score = ((statistic / cell_count).cbrt() - (1.0 - variance)) / variance.sqrt();
    match z_score < MAX_Z_SCORE && (observed_total - expected).abs() < MAX_Z_SCORE * expected.sqrt() {
        true => Ok(()),
        false => Err(format!(
            "chi-square = {statistic:.0} over {cell_count} cells; {observed_total} samples, expected {expected:.0}"
        )),
    }
}

mod tests {
    use super::super::{Cdf, warp};
    use super::*;

    #[test]
    fn slightly_wrong_pdf_is_rejected() {
        let test = |pdf: fn(Vec2) -> f32| compare_samples_to_pdf(Vec2::ZERO..Vec2::ONE, |rng| Some(rng.next_2d()), pdf);
        assert_eq!(test(|_| 1.0), Ok(()));
        assert!(test(|_| 1.02).is_err());
        assert!(test(|point| 0.9 + 0.2 * point.x).is_err());
        assert!(test(|point| if point.x < 0.95 { 1.0 } else { 0.0 }).is_err());
        assert!(test(|_| f32::NAN).is_err());
    }

    #[test]
    fn every_warp_matches_its_pdf() {
        let pdf_if = |is_inside: bool, pdf: f32| if is_inside { pdf } else { 0.0 };
        let square = Vec2::NEG_ONE..Vec2::ONE;
        let disc = |point: Vec2| pdf_if(point.length() < 1.0, warp::uniform_disc_pdf());
        assert_points_match_pdf("disc", square.clone(), |rng| Some(warp::sample_uniform_disc(rng.next_2d())), disc);
        let triangle =
            |point: Vec2| pdf_if(point.min_element() > 0.0 && point.x + point.y < 1.0, warp::uniform_triangle_pdf());
        assert_points_match_pdf("triangle", square, |rng| Some(warp::sample_uniform_triangle(rng.next_2d())), triangle);
        let cosine = |direction: Vec3| warp::cosine_hemisphere_pdf(direction.z);
        assert_directions_match_pdf("cosine", |rng| Some(warp::sample_cosine_hemisphere(rng.next_2d())), cosine);
        assert_directions_match_pdf(
            "sphere",
            |rng| Some(warp::sample_uniform_sphere(rng.next_2d())),
            |_| warp::uniform_sphere_pdf(),
        );
        for (one_minus_cos, angle) in [(0.7, PI), (1e-4, 0.02)] {
            let cone = |direction: Vec3| {
                pdf_if(direction.distance_squared(Vec3::Z) < 2.0 * one_minus_cos, warp::uniform_cone_pdf(one_minus_cos))
            };
            assert_cone_directions_match_pdf(
                "cone",
                Vec3::Z,
                angle,
                |rng| Some(warp::sample_uniform_cone(rng.next_2d(), one_minus_cos)),
                cone,
            );
        }
    }

    #[test]
    fn cdf_samples_by_weight_and_remaps_u_uniformly() {
        let mut cdf = [1.0, 0.0, 5.0, 2.0];
        Cdf::build_in_place(&mut cdf);
        let sample =
            |rng: &mut Rng| Some(Cdf(&cdf).sample(rng.next_1d())).map(|sample| sample.index as f32 + sample.u_remapped);
        assert_scalars_match_pdf("table", 0.0..4.0, sample, |x| [0.125, 0.0, 0.625, 0.25][x as usize]);
    }
}
