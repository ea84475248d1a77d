//! What an EXR file's header says about its image.

use std::collections::BTreeMap;

/// The attributes that an EXR file stores with an image.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// The camera at the middle of the shutter interval.
    pub camera: Option<CameraMatrices>,
    /// Text attributes by name, such as the render settings and the Cryptomatte manifests.
    pub attributes: BTreeMap<String, String>,
}

/// A camera in OpenEXR's conventions: a point is the row vector (x, y, z, 1), and is multiplied by a matrix on its right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraMatrices {
    /// In camera space, x points right in the image, y up and z forward.
    pub world_to_camera: [[f32; 4]; 4],
    /// After the division by w, the image's top left corner is (0, 0) and its bottom right corner (1, 1). `None` for a
    /// fisheye.
    pub world_to_ndc: Option<[[f32; 4]; 4]>,
}
