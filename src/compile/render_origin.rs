//! Camera-relative rendering: translates a scene that is far from the origin before it is rounded to `f32`.

use std::borrow::Cow;

use glam::{DAffine3, DVec3};

use super::geometry::{InfinitePlane, ShapeInstance};
use super::motion::interpolate_keyframes;
use crate::kernel::math::Bounds;
use crate::scene::{Beam, Density, Grid, Keyframe, Light, NoiseDensity, Scene, SpotLight, Transform};

/// Rounding error stays far below a pixel while the camera is within this many view extents of the origin.
const MAX_RELATIVE_ORIGIN_DISTANCE: f64 = 128.0;

/// The region that a [`ShapeInstance`] occupies.
#[derive(Clone, Copy)]
pub(super) struct InstanceExtent {
    pub bounds: Option<Bounds>,
    infinite_plane: Option<InfinitePlane>,
}

impl From<&ShapeInstance> for InstanceExtent {
    fn from(instance: &ShapeInstance) -> Self {
        Self { bounds: instance.bounds, infinite_plane: instance.infinite_plane }
    }
}

/// Returns the camera position if its distance from the origin exceeds `MAX_RELATIVE_ORIGIN_DISTANCE` times the
/// distance that encloses some instance.
pub(super) fn choose_render_origin(scene: &Scene, mut extents: impl Iterator<Item = InstanceExtent>) -> Option<DVec3> {
    let keyframe_transform =
        interpolate_keyframes(&scene.camera.keyframes, scene.shutter_interval()[0].into()).affine();
    let camera_position = keyframe_transform.transform_point3(scene.camera.placement().translation);
    let compute_extent = |object: InstanceExtent| match (object.bounds, object.infinite_plane) {
        (Some(bounds), _) => camera_position.distance(bounds.center().into()) + f64::from(bounds.radius()),
        (None, Some(plane)) => (camera_position - plane.point.as_dvec3()).dot(plane.normal.into()).abs(),
        (None, None) => f64::INFINITY,
    };
    extents
        .any(|object| MAX_RELATIVE_ORIGIN_DISTANCE * compute_extent(object) < camera_position.length())
        .then_some(camera_position)
}

/// Returns `scene` translated by `-origin`.
pub(super) fn rebase_scene(scene: &Scene, origin: DVec3) -> Cow<'_, Scene> {
    if origin == DVec3::ZERO {
        return Cow::Borrowed(scene);
    }
    let mut scene = scene.clone();
    let shift = |point: &mut [f64; 3]| subtract_offset(point, origin);
    scene.objects.iter_mut().for_each(|object| shift(&mut object.position));
    scene.fog.iter_mut().flat_map(|fog| fog.extent.iter_mut().flatten()).for_each(shift);
    for medium in scene.media.values_mut() {
        if let Some(
            Density::Grid(Grid { transform, .. })
            | Density::Noise(NoiseDensity { transform, .. })
            | Density::Box(transform),
        ) = &mut medium.density
        {
            shift(&mut transform.position);
        }
        medium.albedo.iter_mut().for_each(|grid| shift(&mut grid.transform.position));
    }
    for light in &mut scene.lights {
        match light {
            Light::Point(point_light) => {
                let offset = rebase_keyframes(&mut point_light.keyframes, point_light.position.into(), origin);
                subtract_offset(&mut point_light.position, offset);
            }
            Light::Spot(SpotLight { position, target, keyframes, .. })
            | Light::Beam(Beam { position, target, keyframes, .. }) => {
                let offset = rebase_keyframes(keyframes, (*position).into(), origin);
                [position, target].into_iter().for_each(|point| subtract_offset(point, offset));
            }
            Light::Sun(_) | Light::Sky(_) | Light::Daylight(_) | Light::Environment(_) | Light::Backdrop(_) => {}
        }
    }
    let position = scene.camera.placement().translation;
    let camera = &mut scene.camera;
    let offset = rebase_keyframes(&mut camera.keyframes, position, origin);
    [&mut camera.position, &mut camera.target].into_iter().for_each(|point| subtract_offset(point, offset));
    camera.matrix.iter_mut().flatten().zip(offset.to_array()).for_each(|(row, offset)| row[3] -= offset);
    Cow::Owned(scene)
}

fn subtract_offset(point: &mut [f64; 3], offset: DVec3) {
    *point = (DVec3::from(*point) - offset).into();
}

/// Translates the `keyframes` of a camera or light at `position`, and returns the offset to subtract from its own
/// coordinates. Either the keyframes or `position` can contain the large translation, and both must become small.
fn rebase_keyframes(keyframes: &mut [Keyframe], position: DVec3, origin: DVec3) -> DVec3 {
    let is_position_distant = keyframes.is_empty() || position.distance(origin) < position.length();
    for keyframe in keyframes {
        subtract_offset(&mut keyframe.position, origin);
        if is_position_distant {
            let matrix = Transform { matrix: keyframe.matrix, ..Transform::default() }.affine();
            keyframe.matrix = Some(Transform::affine_to_rows(matrix * DAffine3::from_translation(origin)));
        }
    }
    if is_position_distant { origin } else { DVec3::ZERO }
}
