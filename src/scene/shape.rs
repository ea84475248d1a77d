//! The surfaces that an object can have, each in its own frame.
//!
//! Sizes are in scene units, before the object's transform. The text assumes the default `axis: Y`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::check::{
    require_all_positive, require_condition, require_count_in_range, require_finite, require_non_negative,
    require_positive,
};
use super::limits::MAX_GENERATED_TRIANGLES;
use super::{Invalid, Object, Ocean, Water};

/// A surface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// A sphere.
    Sphere(Sphere),
    /// A flat rectangle.
    Rectangle(Rectangle),
    /// A closed box.
    Box(Cuboid),
    /// A flat disc.
    Disc(Disc),
    /// A flat disc with a hole.
    Ring(Ring),
    /// An open or capped cylinder.
    Cylinder(Cylinder),
    /// A cone or a truncated cone.
    Cone(Cone),
    /// The whole plane y = 0, facing +Y. It cannot emit. Its texture coordinates are (x, -z).
    Plane,
    /// One triangle.
    Triangle(Triangle),
    /// The bilinear surface between four corners.
    Patch(Patch),
    /// A torus.
    Torus(Torus),
    /// A surface of revolution, such as a glass or a vase.
    Lathe(Lathe),
    /// A mesh file.
    Mesh(MeshFile),
    /// An inline mesh.
    Triangles(Triangles),
    /// A water surface made of sine waves.
    Water(Water),
    /// An open sea, raised by the wind.
    Ocean(Ocean),
    /// Terrain from an image.
    Heightfield(Heightfield),
    /// The Mandelbulb fractal, about 2.3 across. It cannot emit.
    Mandelbulb(Mandelbulb),
    /// The Menger sponge, from -1 to 1 on each axis. It cannot emit.
    Menger(Menger),
    /// Several objects with a common transform.
    Group(Group),
    /// A copy of a named object, which shares its memory.
    Instance(Instance),
}

impl Default for Shape {
    fn default() -> Self {
        Self::Sphere(Sphere::default())
    }
}

/// Declares a shape's fields with their defaults beside them.
macro_rules! with_defaults {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty = $default:expr,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    )*};
}
pub(super) use with_defaults;

with_defaults! {
    /// A sphere about the origin. `u` runs around the axis and `v` from the top pole to the bottom.
    Sphere {
        /// Default: 1.
        radius: f32 = 1.0,
    }

    /// A rectangle about the origin, facing +Y. `u` runs along +X and `v` along -Z.
    Rectangle {
        /// Width and depth. Default: (2, 2).
        size: [f32; 2] = [2.0; 2],
    }

    /// A box about the origin. Each face has the whole texture.
    Cuboid {
        /// The lengths of its edges along X, Y and Z. Default: (2, 2, 2).
        size: [f32; 3] = [2.0; 3],
    }

    /// A disc about the origin, facing +Y. `u` runs outwards and `v` around.
    Disc {
        /// Default: 1.
        radius: f32 = 1.0,
    }

    /// A disc with a hole, facing +Y. `u` runs outwards and `v` around.
    Ring {
        /// The outer radius. Default: 1.
        radius: f32 = 1.0,
        /// The radius of the hole. Default: 0.5.
        inner_radius: f32 = 0.5,
    }

    /// A cylinder with its base at the origin. `u` runs around and `v` upwards.
    Cylinder {
        /// Default: 1.
        radius: f32 = 1.0,
        /// It extends from y = 0 to y = `height`. Default: 1.
        height: f32 = 1.0,
        /// Whether the ends are closed. Default: true.
        capped: bool = true,
    }

    /// A cone with its base at the origin. `u` runs around and `v` upwards.
    Cone {
        /// The radius at the base. Default: 1.
        radius: f32 = 1.0,
        /// The radius at the top. Default: 0, a point.
        top_radius: f32 = 0.0,
        /// It extends from y = 0 to y = `height`. Default: 1.
        height: f32 = 1.0,
        /// Whether the ends are closed. Default: true.
        capped: bool = true,
    }

    /// A triangle.
    Triangle {
        /// Its corners, anticlockwise seen from outside. Default: the origin, +X and +Y.
        corners: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
    }

    /// A bilinear patch, as triangles with exact normals.
    Patch {
        /// Its corners at (u, v) = (0, 0), (1, 0), (1, 1), (0, 1), anticlockwise seen from outside.
        /// Default: those of the default rectangle.
        corners: [[f32; 3]; 4] = [[-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, -1.0], [-1.0, 0.0, -1.0]],
        /// Cells along each side. Default: 64.
        segments: u32 = 64,
    }

    /// A torus about the axis, as triangles with exact normals.
    Torus {
        /// The major radius, from the axis to the centre of the tube. Default: 1.
        radius: f32 = 1.0,
        /// The radius of the tube. Default: 0.25.
        tube_radius: f32 = 0.25,
        /// Cells around the axis; the tube has half as many. Default: 192.
        segments: u32 = 192,
    }

    /// A surface of revolution, as triangles. It is closed if the profile is a loop or both its ends are on the axis.
    Lathe {
        /// Points (radius, y). Increasing y along the outside makes the normals point outwards. Bends sharper than 40
        /// degrees are creases.
        profile: Vec<[f32; 2]> = Vec::new(),
        /// Cells around the axis. Default: 128.
        segments: u32 = 128,
    }

    /// A mesh file.
    MeshFile {
        /// Its path, relative to the scene file.
        file: PathBuf = PathBuf::new(),
        /// Which mesh of a `.serialized` or glTF file to take, from 0. Default: the first, or a glTF's whole scene.
        part: Option<u32> = None,
        /// Replaces each texture coordinate v by 1 - v. Default: false.
        flip_v: bool = false,
        /// The index of a glTF node. Mesh `part` then takes that node's skin and morph weights, and its materials are
        /// animated. A skinned mesh is in the space of the file's scene. Default: none.
        node: Option<u32> = None,
    }

    /// An indexed mesh. Each attribute is either empty, the default, or has one value for each position.
    Triangles {
        /// The vertices.
        positions: Vec<[f32; 3]> = Vec::new(),
        /// Three indices into `positions` each, from 0, anticlockwise seen from outside.
        faces: Vec<[u32; 3]> = Vec::new(),
        /// Shading normals.
        normals: Vec<[f32; 3]> = Vec::new(),
        /// Texture coordinates, with (0, 0) at the bottom left of an image.
        uvs: Vec<[f32; 2]> = Vec::new(),
        /// Linear RGB colours.
        colors: Vec<[f32; 3]> = Vec::new(),
        /// How far each vertex moves while the shutter is open, for motion blur. It needs `normals`.
        motion: Vec<[f32; 3]> = Vec::new(),
    }

    /// A grid of heights about the origin, one for each pixel. The image's top row lies towards -Z.
    Heightfield {
        /// An 8-bit, 16-bit or floating-point image, read without a transfer curve.
        file: PathBuf = PathBuf::new(),
        /// Width and depth. Default: (2, 2).
        size: [f32; 2] = [2.0; 2],
        /// The height of white; black is at 0. Default: 0.25.
        height: f32 = 0.25,
    }

    /// The Mandelbulb.
    Mandelbulb {
        /// The exponent of its formula, from 2 to 16. Default: 8.
        power: u32 = 8,
        /// The iteration count, up to 64; higher values add detail. Default: 8.
        iterations: u32 = 8,
    }

    /// The Menger sponge.
    Menger {
        /// The recursion depth, up to 8. Default: 4.
        levels: u32 = 4,
    }

    /// A group.
    Group {
        /// Its members, which may be groups too.
        objects: Vec<Object> = Vec::new(),
    }

    /// An instance.
    Instance {
        /// The `name` of the prototype object. The instance includes the prototype's transform.
        of: String = String::new(),
    }
}

impl Shape {
    /// Checks sizes and counts.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        match self {
            Self::Sphere(Sphere { radius }) | Self::Disc(Disc { radius }) => {
                require_positive(*radius, field_path, "radius")
            }
            Self::Rectangle(Rectangle { size }) => require_all_positive(*size, field_path, "size"),
            Self::Box(Cuboid { size }) => require_all_positive(*size, field_path, "size"),
            Self::Ring(Ring { radius, inner_radius }) => {
                require_positive(*radius, field_path, "radius")?;
                require_condition(
                    (0.0..*radius).contains(inner_radius),
                    field_path,
                    "inner_radius",
                    "must be from 0 to below `radius`",
                )
            }
            Self::Cylinder(Cylinder { radius, height, .. }) => {
                require_positive(*radius, field_path, "radius")?;
                require_positive(*height, field_path, "height")
            }
            Self::Cone(Cone { radius, top_radius, height, .. }) => {
                require_positive(*radius, field_path, "radius")?;
                require_non_negative(*top_radius, field_path, "top_radius")?;
                require_positive(*height, field_path, "height")
            }
            Self::Plane => Ok(()),
            Self::Triangle(Triangle { corners }) => require_finite(corners.concat(), field_path, "corners"),
            Self::Patch(Patch { corners, segments }) => {
                require_finite(corners.concat(), field_path, "corners")?;
                require_count_in_range(*segments, 1..=MAX_SEGMENTS, field_path, "segments")
            }
            Self::Torus(Torus { radius, tube_radius, segments }) => {
                require_positive(*radius, field_path, "radius")?;
                require_positive(*tube_radius, field_path, "tube_radius")?;
                require_condition(tube_radius < radius, field_path, "tube_radius", "must be less than `radius`")?;
                require_count_in_range(*segments, 6..=MAX_SEGMENTS, field_path, "segments")
            }
            Self::Lathe(Lathe { profile, segments }) => {
                require_finite(profile.concat(), field_path, "profile")?;
                require_condition(
                    profile.windows(2).any(|pair| pair[0] != pair[1]),
                    field_path,
                    "profile",
                    "needs two different points",
                )?;
                require_condition(
                    profile.iter().all(|point| point[0] >= 0.0),
                    field_path,
                    "profile",
                    "has a negative radius",
                )?;
                require_count_in_range(
                    *segments,
                    3..=(MAX_GENERATED_TRIANGLES as usize / 2 / profile.len()) as u32,
                    field_path,
                    "segments",
                )
            }
            Self::Mesh(MeshFile { file, part, node, .. }) => {
                require_condition(node.is_none() || part.is_some(), field_path, "node", "needs a `part`")?;
                require_condition(!file.as_os_str().is_empty(), field_path, "file", "is missing")
            }
            Self::Triangles(mesh) => mesh.validate(field_path),
            Self::Water(water) => water.validate(field_path),
            Self::Ocean(ocean) => ocean.validate(field_path),
            Self::Heightfield(Heightfield { file, size, height }) => {
                require_condition(!file.as_os_str().is_empty(), field_path, "file", "is missing")?;
                require_all_positive(*size, field_path, "size")?;
                require_finite([*height], field_path, "height")
            }
            Self::Mandelbulb(Mandelbulb { power, iterations }) => {
                require_count_in_range(*power, 2..=16, field_path, "power")?;
                require_count_in_range(*iterations, 1..=64, field_path, "iterations")
            }
            Self::Menger(Menger { levels }) => require_count_in_range(*levels, 0..=8, field_path, "levels"),
            Self::Group(Group { objects }) => objects
                .iter()
                .enumerate()
                .try_for_each(|(index, object)| object.validate(&format!("{field_path}.objects[{index}]"))),
            Self::Instance(Instance { of }) => require_condition(!of.is_empty(), field_path, "of", "is missing"),
        }
    }

    /// Returns the path of every file that the shape references.
    pub(crate) fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        match self {
            Self::Mesh(MeshFile { file, .. }) | Self::Heightfield(Heightfield { file, .. }) => vec![file],
            Self::Group(group) => group.objects.iter_mut().flat_map(Object::files_mut).collect(),
            _ => Vec::new(),
        }
    }
}

impl Triangles {
    fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        let vertex_count = self.positions.len();
        require_finite(self.positions.iter().flatten().copied(), field_path, "positions")?;
        let attributes = [
            ("normals", self.normals.len(), self.normals.as_flattened()),
            ("uvs", self.uvs.len(), self.uvs.as_flattened()),
            ("colors", self.colors.len(), self.colors.as_flattened()),
            ("motion", self.motion.len(), self.motion.as_flattened()),
        ];
        require_condition(self.motion.is_empty() || !self.normals.is_empty(), field_path, "motion", "needs `normals`")?;
        for (field, length, numbers) in attributes {
            let message = format!("has {length} values for {vertex_count} positions");
            require_condition(length == 0 || length == vertex_count, field_path, field, &message)?;
            require_finite(numbers.iter().copied(), field_path, field)?;
        }
        match self.faces.iter().position(|face| face.iter().any(|&index| index as usize >= vertex_count)) {
            Some(index) => Err(Invalid::new(
                format!("{field_path}.faces[{index}]"),
                format!("points past the {vertex_count} positions"),
            )),
            None => Ok(()),
        }
    }
}

/// The side of the largest square grid within [`MAX_GENERATED_TRIANGLES`].
pub(super) const MAX_SEGMENTS: u32 = (MAX_GENERATED_TRIANGLES / 2).isqrt();
