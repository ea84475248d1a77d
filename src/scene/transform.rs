//! Affine transforms and keyframes.

use std::fmt;

use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use super::{Invalid, limits};

/// The top three rows of a 4x4 matrix; the last column is the translation.
pub type Matrix = [[f64; 4]; 3];

/// An affine transform. It applies `matrix`, `scale`, `rotate` and `position`, in that order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transform {
    /// Translation in scene units. Default: `(0, 0, 0)`.
    pub position: [f64; 3],
    /// Rotation about the x, y and z axes, in degrees and in that order. Default: `(0, 0, 0)`.
    pub rotate: [f64; 3],
    /// One factor, or one for each axis. Default: 1.
    pub scale: Scale,
    /// Any affine map, as three rows of four numbers. Default: none.
    pub matrix: Option<Matrix>,
}

impl Transform {
    /// Returns the transform from local to parent coordinates.
    pub fn affine(&self) -> DAffine3 {
        let trs = DAffine3::from_scale_rotation_translation(self.scale.0.into(), self.rotation(), self.position.into());
        match self.matrix {
            Some(rows) => trs * DAffine3::from_cols_array(&std::array::from_fn(|i| rows[i % 3][i / 3])),
            None => trs,
        }
    }

    /// Returns `rotate` as a quaternion.
    pub fn rotation(&self) -> DQuat {
        let [x, y, z] = self.rotate.map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, z, y, x)
    }

    /// Returns the value of `rotate` that represents `rotation`.
    pub(crate) fn quat_to_euler_degrees(rotation: DQuat) -> [f64; 3] {
        let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
        [x, y, z].map(f64::to_degrees)
    }

    /// Converts `affine` exactly: to a position and scale if it is diagonal, otherwise to a position and a matrix.
    pub fn from_affine(affine: DAffine3) -> Self {
        let linear = affine.matrix3;
        let position = affine.translation.to_array();
        let diagonal = DVec3::new(linear.x_axis.x, linear.y_axis.y, linear.z_axis.z);
        if linear == DMat3::from_diagonal(diagonal) {
            return Self { position, scale: Scale(diagonal.to_array()), ..Self::default() };
        }
        Self { position, matrix: Some(Self::affine_to_rows(DAffine3::from_mat3(linear))), ..Self::default() }
    }

    /// Returns the value of `matrix` that represents `affine`.
    pub(crate) fn affine_to_rows(affine: DAffine3) -> Matrix {
        [0, 1, 2].map(|row| affine.matrix3.row(row).extend(affine.translation[row]).to_array())
    }

    /// Validates that the transform is finite and invertible. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        let field_error = |field: &str, message: &str| Err(Invalid::new(format!("{field_path}.{field}"), message));
        let matrix = self.matrix.unwrap_or_default();
        let fields = [
            ("position", &self.position[..]),
            ("rotate", &self.rotate),
            ("scale", &self.scale.0),
            ("matrix", matrix.as_flattened()),
        ];
        for (field, numbers) in fields {
            if !numbers.iter().all(|number| number.abs() <= limits::MAX_COORDINATE) {
                return field_error(field, &format!("must be finite and at most {:e} in size", limits::MAX_COORDINATE));
            }
        }
        if self.scale.0.iter().any(|factor| factor.abs() < limits::MAX_COORDINATE.recip()) {
            return field_error("scale", "must not be zero, which flattens the object");
        }
        let linear = self.affine().matrix3;
        let [x, y, z] = [0, 1, 2].map(|axis| linear.col(axis).normalize_or_zero());
        if x.cross(y).dot(z).abs() < 1e-12 {
            return field_error("matrix", "is singular, so it flattens the object");
        }
        Ok(())
    }
}

/// A transform at one time. Euler angles are interpolated between keyframes, so `rotate` may exceed 360°.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keyframe {
    /// The scene time, in seconds. Default: 0.
    pub time: f64,
    /// Translation in scene units. Default: `(0, 0, 0)`.
    pub position: [f64; 3],
    /// Rotation about the x, y and z axes, in degrees and in that order. Default: `(0, 0, 0)`.
    pub rotate: [f64; 3],
    /// One factor, or one for each axis. Default: 1.
    pub scale: Scale,
    /// Any affine map, as three rows of four numbers. Default: none.
    pub matrix: Option<Matrix>,
}

impl Keyframe {
    /// Creates a keyframe with `transform` at `time`, in seconds.
    pub fn new(time: f64, transform: Transform) -> Self {
        let Transform { position, rotate, scale, matrix } = transform;
        Self { time, position, rotate, scale, matrix }
    }

    /// Returns the keyframe's transform.
    pub fn transform(&self) -> Transform {
        Transform { position: self.position, rotate: self.rotate, scale: self.scale, matrix: self.matrix }
    }

    /// Validates each keyframe of the list at `field_path`, and that their times strictly increase.
    pub(crate) fn validate_sequence(keyframes: &[Self], field_path: &str) -> Result<(), Invalid> {
        let mut previous = f64::NEG_INFINITY;
        for (index, keyframe) in keyframes.iter().enumerate() {
            let field_path = format!("{field_path}[{index}]");
            if !keyframe.time.is_finite() || keyframe.time <= previous {
                return Err(Invalid::new(
                    format!("{field_path}.time"),
                    "must be finite and later than the keyframe before",
                ));
            }
            keyframe.transform().validate(&field_path)?;
            previous = keyframe.time;
        }
        Ok(())
    }
}

/// A factor for each axis, written as one number or as three.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale(pub [f64; 3]);

impl Default for Scale {
    fn default() -> Self {
        Self([1.0; 3])
    }
}

impl From<f64> for Scale {
    fn from(factor: f64) -> Self {
        Self([factor; 3])
    }
}

impl Serialize for Scale {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            [x, y, z] if x == y && y == z => serializer.serialize_f64(x),
            factors => factors.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Scale {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScaleVisitor)
    }
}

struct ScaleVisitor;

impl<'de> Visitor<'de> for ScaleVisitor {
    type Value = Scale;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number or (x, y, z)")
    }

    fn visit_f64<E: de::Error>(self, factor: f64) -> Result<Scale, E> {
        Ok(factor.into())
    }

    fn visit_i64<E: de::Error>(self, factor: i64) -> Result<Scale, E> {
        self.visit_f64(factor as f64)
    }

    fn visit_u64<E: de::Error>(self, factor: u64) -> Result<Scale, E> {
        self.visit_f64(factor as f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, factors: A) -> Result<Scale, A::Error> {
        Deserialize::deserialize(de::value::SeqAccessDeserializer::new(factors)).map(Scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_is_scale_then_xyz_rotation_then_translation() {
        let transform =
            Transform { position: [10.0, 0.0, 0.0], rotate: [90.0, 90.0, 0.0], scale: 2.0.into(), matrix: None };
        assert!(transform.affine().transform_point3(DVec3::Y).abs_diff_eq(DVec3::new(12.0, 0.0, 0.0), 1e-12));
    }

    #[test]
    fn sheared_transform_round_trips() {
        let affine = DAffine3::from_cols_array(&[1.0, 0.5, 0.0, 0.0, 2.0, 0.1, 0.3, 0.0, -1.0, 4.0, 5.0, 6.0]);
        assert_eq!(Transform::from_affine(affine).affine(), affine);
    }

    #[test]
    fn singular_transforms_report_their_field() {
        let flat = Transform { scale: Scale([1.0, 0.0, 1.0]), ..Transform::default() };
        assert_eq!(flat.validate("a").unwrap_err().path, "a.scale");
        let singular = Transform { matrix: Some([[1.0, 2.0, 3.0, 0.0]; 3]), ..Transform::default() };
        assert_eq!(singular.validate("a").unwrap_err().path, "a.matrix");
    }
}
