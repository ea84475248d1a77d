//! The camera: its transform, projection, lens and shutter.

use std::ops::RangeInclusive;

use glam::{DAffine3, DMat3, DVec3};
use serde::{Deserialize, Serialize};

use super::check::{self, require_condition};
use super::{Invalid, Keyframe, Matrix, Scene, Transform};

const F_NUMBER_RANGE: RangeInclusive<f32> = 0.01..=1000.0;
const BLADE_COUNT_RANGE: RangeInclusive<u32> = 3..=64;

/// The camera. Distances are in scene units and angles in degrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    /// Position in scene units. Default: `(0, 1, 5)`.
    pub position: [f64; 3],
    /// The point at the centre of the image. Default: the origin.
    pub target: [f64; 3],
    /// The direction that points up in the image. Default: `(0, 1, 0)`.
    pub up: [f64; 3],
    /// Replaces `position`, `target` and `up`: three rows of the camera-to-world matrix of a camera that looks along
    /// +Z, with +Y up and +X to the left, as in Mitsuba. It may mirror; its scale is ignored. Default: none.
    pub matrix: Option<Matrix>,
    /// How directions map to the image. Default: `Perspective`.
    pub projection: Projection,
    /// Field of view along `fov_axis`: below 180 in perspective, up to 360 for a fisheye. Default: 45.
    pub fov: f32,
    /// The image axis that `fov`, or an orthographic `size`, spans. Default: `X`.
    pub fov_axis: FovAxis,
    /// Lens shift to the right and down, as fractions of the image width and height. Default: `(0, 0)`.
    pub shift: [f32; 2],
    /// Radius of a perspective camera's thin lens; 0 is a pinhole. Default: 0.
    pub aperture: f32,
    /// Sets the lens instead of `aperture`: its diameter is the focal length over this number. Default: none.
    pub f_number: Option<f32>,
    /// The sensor's extent along `fov_axis` in scene units, which with `fov` gives `f_number` its focal length. Default:
    /// 0.036, the width of a full-frame sensor in metres.
    pub sensor_size: f32,
    /// The sides of a polygon that is inscribed in the lens and shapes the bokeh, from 3 to 64. Default: a round lens.
    pub blades: Option<u32>,
    /// Turns that polygon anticlockwise in the lens; at 0 a corner points up. Default: 0.
    pub blade_rotation: f32,
    /// Distance to the plane of focus. Default: the distance to `target`.
    pub focus_distance: Option<f32>,
    /// Scales a perspective image by cos⁴ of the angle from the optical axis. Default: `false`.
    pub vignetting: bool,
    /// Near clipping distance. Default: 0.
    pub near: f32,
    /// Far clipping distance. Default: no limit.
    pub far: Option<f32>,
    /// The shutter interval and profile. Default: the instant 0.
    pub shutter: Shutter,
    /// The medium around the camera. Default: determined from the objects that enclose it.
    pub medium: Option<String>,
    /// Animated transform, applied after the fields above, so `rotate` orbits the origin. Default: none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<Keyframe>,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            position: [0.0, 1.0, 5.0],
            target: [0.0; 3],
            up: [0.0, 1.0, 0.0],
            matrix: None,
            projection: Projection::default(),
            fov: 45.0,
            fov_axis: FovAxis::default(),
            shift: [0.0; 2],
            aperture: 0.0,
            f_number: None,
            sensor_size: 0.036,
            blades: None,
            blade_rotation: 0.0,
            focus_distance: None,
            vignetting: false,
            near: 0.0,
            far: None,
            shutter: Shutter::default(),
            medium: None,
            keyframes: Vec::new(),
        }
    }
}

impl Camera {
    /// Returns the camera-to-world transform of a camera that looks along +Z with +X to its left. The axes are
    /// orthonormal, and mirrored if `matrix` is.
    pub fn placement(&self) -> DAffine3 {
        let (position, forward, up, handedness) = match self.matrix {
            Some(_) => {
                let DAffine3 { matrix3, translation } = self.get_matrix_transform().affine();
                (translation, matrix3.z_axis, matrix3.y_axis, matrix3.determinant().signum())
            }
            None => (self.position.into(), DVec3::from(self.target) - DVec3::from(self.position), self.up.into(), 1.0),
        };
        let forward = forward.normalize();
        // Fall back to another up vector if `up` is parallel to `forward`.
        let left = [up.normalize(), DVec3::NEG_Z, DVec3::Y]
            .into_iter()
            .map(|up| up.cross(forward))
            .find(|left| left.length() > 1e-9)
            .map_or(DVec3::X, DVec3::normalize);
        DAffine3::from_mat3_translation(DMat3::from_cols(left * handedness, forward.cross(left), forward), position)
    }

    /// Returns the radius of the lens in scene units, from `f_number` or else `aperture`.
    pub fn compute_lens_radius(&self) -> f32 {
        let focal_length = 0.5 * self.sensor_size / (0.5 * self.fov.to_radians()).tan();
        self.f_number.map_or(self.aperture, |f_number| 0.5 * focal_length / f_number)
    }

    fn validate_lens(&self, field_path: &str) -> Result<(), Invalid> {
        check::require_non_negative(self.aperture, field_path, "aperture")?;
        if let Some(f_number) = self.f_number {
            check::require_in_range(f_number, F_NUMBER_RANGE, field_path, "f_number")?;
            require_condition(self.aperture == 0.0, field_path, "f_number", "cannot be set together with aperture")?;
        }
        check::require_positive(self.sensor_size, field_path, "sensor_size")?;
        if let Some(blades) = self.blades {
            check::require_count_in_range(blades, BLADE_COUNT_RANGE, field_path, "blades")?;
        }
        check::require_finite([self.blade_rotation], field_path, "blade_rotation")?;
        let is_perspective = self.projection == Projection::Perspective;
        let lens_fields = [
            ("aperture", self.aperture != 0.0),
            ("f_number", self.f_number.is_some()),
            ("vignetting", self.vignetting),
        ];
        lens_fields.into_iter().try_for_each(|(field, is_set)| {
            require_condition(is_perspective || !is_set, field_path, field, "needs the Perspective projection")
        })
    }

    fn get_matrix_transform(&self) -> Transform {
        Transform { matrix: self.matrix, ..Transform::default() }
    }

    /// Validates every field. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        check::require_valid_point(self.position, field_path, "position")?;
        check::require_valid_point(self.target, field_path, "target")?;
        check::require_valid_direction(self.up, field_path, "up")?;
        self.get_matrix_transform().validate(field_path)?;
        require_condition(
            self.matrix.is_some() || self.position != self.target,
            field_path,
            "target",
            "must differ from position",
        )?;
        match self.projection {
            Projection::Perspective => {
                require_condition(self.fov > 0.0 && self.fov < 180.0, field_path, "fov", "must be between 0 and 180")
            }
            Projection::Fisheye => {
                require_condition(self.fov > 0.0 && self.fov <= 360.0, field_path, "fov", "must be between 0 and 360")
            }
            Projection::Orthographic { size } => check::require_positive(size, field_path, "projection.size"),
        }?;
        check::require_finite(self.shift, field_path, "shift")?;
        self.validate_lens(field_path)?;
        self.focus_distance
            .map_or(Ok(()), |distance| check::require_positive(distance, field_path, "focus_distance"))?;
        check::require_non_negative(self.near, field_path, "near")?;
        require_condition(self.far.is_none_or(|far| far > self.near), field_path, "far", "must be greater than near")?;
        let [open, close] = self.shutter.interval();
        check::require_finite([open], field_path, "shutter.open")?;
        require_condition(
            close.is_finite() && close >= open,
            field_path,
            "shutter.close",
            "must be finite and not before open",
        )?;
        if let ShutterShape::Trapezoid { ramp } = self.shutter.shape {
            check::require_in_range(ramp, 0.0..=0.5, field_path, "shutter.shape.ramp")?;
        }
        Keyframe::validate_sequence(&self.keyframes, &format!("{field_path}.keyframes"))
    }
}

/// How directions map to the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Projection {
    /// Rectilinear projection.
    #[default]
    Perspective,
    /// Equidistant fisheye: distance from the image centre is proportional to the angle from the axis. Angles above
    /// 180° are black.
    Fisheye,
    /// Parallel rays.
    Orthographic {
        /// The extent of the view along `fov_axis`, in scene units. Required.
        size: f32,
    },
}

/// The image axis that the field of view spans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FovAxis {
    /// Its width.
    #[default]
    X,
    /// Its height.
    Y,
    /// Its diagonal.
    Diagonal,
    /// The shorter of width and height.
    Smaller,
    /// The longer of width and height.
    Larger,
}

/// The exposure interval. It controls motion blur and does not affect brightness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shutter {
    /// Opening time, in seconds after `render.time`. Default: 0.
    pub open: f32,
    /// Closing time, in seconds after `render.time`. Default: equal to `open`, which disables motion blur.
    pub close: Option<f32>,
    /// The weight of each time within the interval. Default: `Box`.
    pub shape: ShutterShape,
}

impl Shutter {
    /// Returns `[open, close]` in seconds after `render.time`.
    pub fn interval(&self) -> [f32; 2] {
        [self.open, self.close.unwrap_or(self.open)]
    }
}

impl Scene {
    /// Returns the scene times in seconds at which the shutter opens and closes for this frame.
    pub fn shutter_interval(&self) -> [f32; 2] {
        self.camera.shutter.interval().map(|time| (self.render.time + f64::from(time)) as f32)
    }
}

/// The shutter's transmission over its interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum ShutterShape {
    /// Fully open throughout.
    #[default]
    Box,
    /// Opens linearly until the midpoint, then closes linearly.
    Triangle,
    /// Opens linearly, stays open, then closes linearly.
    Trapezoid {
        /// The fraction of the interval spent opening, and again closing, from 0 to 0.5. Required.
        ramp: f32,
    },
}
