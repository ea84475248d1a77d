//! Voxel grids, as read from files.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// A box of voxels. The file readers guarantee that no side is empty and that every value is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct GridData {
    /// The voxel count along x, y and z.
    pub size: [u32; 3],
    /// Values per voxel: 1, or 3 for RGB.
    pub channels: u32,
    /// The values, with the channel changing fastest, then x, then y, then z.
    pub values: Vec<f32>,
    /// The minimum and maximum corners of the bounds in the file; the unit cube for a raw file.
    pub bounds: (Vec3, Vec3),
}

/// How to read a grid file that has no header: one value per voxel, x changing fastest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawLayout {
    /// The voxel count along x, y and z.
    pub size: (u32, u32, u32),
    /// The type of each value. Default: `U8`.
    #[serde(default)]
    pub format: RawFormat,
    /// Whether the most significant byte comes first. Default: false.
    #[serde(default)]
    pub big_endian: bool,
}

/// The type of the values in a raw grid file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RawFormat {
    /// One byte; 255 is read as 1.
    #[default]
    U8,
    /// Two bytes; 65,535 is read as 1.
    U16,
    /// A single-precision float.
    F32,
}
