//! Tests of training on synthetic records.

use glam::Vec3;

use super::*;
use crate::kernel::math::Frame;
use crate::kernel::sampling::chi_square::assert_directions_match_pdf;
use crate::kernel::sampling::{Rng, warp};

const WINDOW_CENTER: Vec3 = Vec3::new(0.5, 0.2, 2.0);

/// Returns cosine-weighted samples of a floor, with the contribution that `get_radiance` gives each ray.
fn generate_records(sample_count: usize, get_radiance: impl Fn(Vec3, Vec3) -> f32) -> Vec<GuideRecord> {
    let mut rng = Rng::new(1);
    let records = (0..sample_count).map(|_| {
        let position = (2.0 * rng.next_2d() - 1.0).extend(0.0);
        let direction = warp::sample_cosine_hemisphere(rng.next_2d());
        let pdf = warp::cosine_hemisphere_pdf(direction.z);
        let contribution = get_radiance(position, direction);
        GuideRecord {
            kind: GuideRecordKind::Bounce,
            position,
            normal: Vec3::Z,
            direction,
            pdf,
            bsdf_pdf: pdf,
            contribution,
            weight: contribution,
        }
    });
    records.filter(|record| record.weight > 0.0).collect()
}

fn fit_window() -> LobeMixture {
    let records = generate_records(40_000, |position, direction| {
        f32::from((position + direction * (WINDOW_CENTER.z / direction.z)).distance(WINDOW_CENTER) < 0.3)
    });
    let fitted = fit::fit_mixture(&records, GUIDE_PROBABILITIES, MAX_GUIDED_SECOND_MOMENT).unwrap();
    assert!(fitted.relative_second_moment < 0.1, "relative_second_moment = {}", fitted.relative_second_moment);
    fitted.mixture
}

#[test]
fn lobes_follow_a_window_across_the_cell() {
    let mixture = fit_window();
    for position in [Vec3::new(-0.9, -0.9, 0.0), Vec3::new(0.9, 0.9, 0.0)] {
        let axes = mixture.compute_axes(position);
        let toward_window = (WINDOW_CENTER - position).normalize();
        let beside_window = Frame::from_z(toward_window).to_world(Vec3::new(0.5, 0.0, 1.0).normalize());
        assert!(mixture.pdf(&axes, toward_window) > 20.0 * mixture.pdf(&axes, beside_window), "{position}");
    }
}

#[test]
fn mixture_samples_match_its_pdf() {
    let mut mixture = fit_window();
    mixture.sharpness = [0.1, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
    mixture.normalize();
    let axes = mixture.compute_axes(Vec3::X);
    assert_directions_match_pdf(
        "mixture",
        |rng| Some(mixture.sample(&axes, rng.next_2d())),
        |direction| mixture.pdf(&axes, direction),
    );
}

#[test]
fn uniform_light_is_not_guided() {
    let mut guide = PathGuide::default();
    guide.update(&generate_records(20_000, |_, _| 1.0), 20_000);
    assert_eq!(guide, PathGuide::default());
}

#[test]
fn cyclic_tree_is_invalid() {
    let node = GuideNode { axis: 0, split: 0.0, index: 0 };
    assert!(!PathGuide { nodes: vec![node; 3], ..PathGuide::default() }.is_valid());
}
