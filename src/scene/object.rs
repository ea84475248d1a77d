//! An object: a shape with a material and a transform.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::check::{require_count_in_range, require_finite, require_light_group_name, require_non_negative};
use super::limits::MAX_GENERATED_TRIANGLES;
use super::{Invalid, Keyframe, Matrix, Scale, Shape, Texture, Transform, Visibility};

/// An object in the scene.
///
/// The members of a `Group`, and the prototype of an `Instance`, are in the local frame of the object that contains
/// them. They inherit its material, emission and media unless they set their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Object {
    /// A name for `Instance` shapes to refer to, and for Cryptomatte. Default: none.
    pub name: Option<String>,
    /// The surface. Default: a sphere of radius 1.
    pub shape: Shape,
    /// An entry of `materials`, or a preset. Default: the mesh file's own materials, each replaced by any entry of the
    /// same name, or plain grey.
    pub material: Option<String>,
    /// Radiance emitted by the outward side, in W/(sr m²): a colour or a texture. Default: none.
    pub emission: Option<Texture>,
    /// A factor on `emission`. Default: 1.
    pub emission_scale: f32,
    /// Whether the inward side emits too. Default: false.
    pub emits_both_sides: bool,
    /// The light group whose layer holds its emission. Default: `default`, or that of the enclosing object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub light_group: Option<String>,
    /// The medium that a path enters when it crosses inwards. Setting this or `outside` disables automatic nesting for
    /// the object: its glass refracts as if in air, and any dielectric around it takes priority over the media it
    /// names. Default: the material's medium.
    pub inside: Option<String>,
    /// The medium that a path enters when it crosses outwards, and that the object's emission starts in. Default: with
    /// `inside`, the scene's fog or else none; without it, the medium that encloses the object.
    pub outside: Option<String>,
    /// Translation in scene units. Default: (0, 0, 0).
    pub position: [f64; 3],
    /// Rotation about X, then Y, then Z, in degrees. Default: (0, 0, 0).
    pub rotate: [f64; 3],
    /// One factor, or one for each axis. Default: 1.
    pub scale: Scale,
    /// Any affine transform, as in [`Transform`]. Default: none.
    pub matrix: Option<Matrix>,
    /// Animated transform, applied before the transform above. Default: none.
    pub keyframes: Vec<Keyframe>,
    /// The normal or axis of revolution of a built-in shape. Default: `Y`.
    pub axis: Axis,
    /// The source of a mesh's shading normals. Default: `Auto`.
    pub normals: Normals,
    /// Swaps the inward and outward sides. Default: false.
    pub flip_normals: bool,
    /// Keeps a mesh's winding order. Otherwise a closed mesh with negative volume, or an open dielectric surface that
    /// faces down, is flipped unless `inside` or `outside` is set. Default: false.
    pub keep_winding: bool,
    /// What a dielectric surface is if it encloses no volume. Default: `Pane` for a finite sheet of glass with an index
    /// above 1.45 and no medium, unless it is horizontal and has relief, or other open surfaces of its material adjoin
    /// it; otherwise `Top`.
    pub sheet: Option<Sheet>,
    /// Moves the surface along its normals. Default: none.
    pub displacement: Option<Displacement>,
    /// Hides the object, so that only instances of it are rendered. Default: false.
    pub hidden: bool,
    /// The rays that see the surface and its emission. Default: `All`, or that of the enclosing object.
    pub visibility: Visibility,
    /// On a transparent film, the camera sees only the shadows and the light that other objects put on this surface.
    /// Default: false, or that of the enclosing object.
    pub shadow_catcher: bool,
}

/// The axis of a built-in shape. It does not rotate boxes, fractals or shapes defined by their vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Axis {
    /// Flat shapes lie in the XZ plane and face +Y.
    #[default]
    Y,
    /// Flat shapes lie in the XY plane and face +Z. At their default sizes the sphere, rectangle, box, disc and
    /// open cylinder are then Mitsuba's, texture coordinates included.
    Z,
}

/// The meaning of a dielectric surface that encloses no volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sheet {
    /// The boundary of a substance that fills the space below it, like the surface of a pool.
    Top,
    /// A thin pane with the same medium on both sides, like `ThinGlass`.
    Pane,
}

/// Where a mesh's shading normals come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Normals {
    /// The mesh's own. Without any, smooth except across edges sharper than 40 degrees. An STL file is flat.
    #[default]
    Auto,
    /// The mesh's own. Without any, smooth everywhere and weighted by angle, which is Mitsuba's default.
    Smooth,
    /// Every face is flat, as with Mitsuba's `face_normals`.
    Flat,
}

/// Displacement mapping: the surface is subdivided, and its vertices move along the normal.
///
/// Any shape can have one, except a plane, a fractal or animated waves. On a group or an instance it is an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Displacement {
    /// The mean of its channels is the distance, as a fraction of `height`.
    pub texture: Texture,
    /// The distance where the texture is 1, in the shape's own units. Default: 0.1.
    #[serde(default = "Displacement::default_height")]
    pub height: f32,
    /// The value of the texture that leaves the surface unmoved; it is subtracted from the texture. Default: 0.
    #[serde(default)]
    pub midlevel: f32,
    /// The surface is subdivided until it has at least this many triangles. Default: 100000.
    #[serde(default = "Displacement::default_triangles")]
    pub triangles: u32,
}

impl Displacement {
    fn default_height() -> f32 {
        0.1
    }

    fn default_triangles() -> u32 {
        100_000
    }
}

impl Default for Object {
    fn default() -> Self {
        let Transform { position, rotate, scale, matrix } = Transform::default();
        Self {
            name: None,
            shape: Shape::default(),
            material: None,
            emission: None,
            emission_scale: 1.0,
            emits_both_sides: false,
            light_group: None,
            inside: None,
            outside: None,
            position,
            rotate,
            scale,
            matrix,
            keyframes: Vec::new(),
            axis: Axis::Y,
            normals: Normals::Auto,
            flip_normals: false,
            keep_winding: false,
            sheet: None,
            displacement: None,
            hidden: false,
            visibility: Visibility::All,
            shadow_catcher: false,
        }
    }
}

impl Object {
    /// Creates an object with `shape` and every other field at its default.
    pub fn new(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }

    /// Returns `position`, `rotate`, `scale` and `matrix` as one value.
    pub fn transform(&self) -> Transform {
        Transform { position: self.position, rotate: self.rotate, scale: self.scale, matrix: self.matrix }
    }

    /// Returns the object with its transform fields replaced.
    pub(crate) fn with_transform(self, Transform { position, rotate, scale, matrix }: Transform) -> Self {
        Self { position, rotate, scale, matrix, ..self }
    }

    /// Returns the members of a group, or an empty slice for any other shape.
    pub fn members(&self) -> &[Object] {
        match &self.shape {
            Shape::Group(group) => &group.objects,
            _ => &[],
        }
    }

    /// Returns whether the mesh of this object, or of one of its members, depends on the camera.
    pub(crate) fn is_view_dependent(&self) -> bool {
        match &self.shape {
            Shape::Ocean(_) => true,
            Shape::Water(water) => water.needs_adaptive_mesh() && self.displacement.is_none(),
            _ => self.members().iter().any(Self::is_view_dependent),
        }
    }

    /// Validates this object and its members; error paths start with `field_path`. References to materials, media and
    /// prototypes are not checked.
    pub fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        self.shape.validate(&format!("{field_path}.shape"))?;
        self.transform().validate(field_path)?;
        Keyframe::validate_sequence(&self.keyframes, &format!("{field_path}.keyframes"))?;
        if let Some(emission) = &self.emission {
            emission.validate(&format!("{field_path}.emission"))?;
        }
        require_light_group_name(self.light_group.as_deref(), field_path, "light_group")?;
        require_non_negative(self.emission_scale, field_path, "emission_scale")?;
        if let Some(displacement) = &self.displacement {
            let field_path = format!("{field_path}.displacement");
            if matches!(self.shape, Shape::Group(_) | Shape::Instance(_)) {
                return Err(Invalid::new(
                    field_path,
                    "belongs on the object that has the surface, not on a group or instance",
                ));
            }
            if matches!(self.shape, Shape::Ocean(_)) {
                return Err(Invalid::new(field_path, "an ocean cannot have one"));
            }
            displacement.texture.validate(&format!("{field_path}.texture"))?;
            require_finite([displacement.height], &field_path, "height")?;
            require_finite([displacement.midlevel], &field_path, "midlevel")?;
            require_count_in_range(displacement.triangles, 1..=MAX_GENERATED_TRIANGLES / 4, &field_path, "triangles")?;
        }
        Ok(())
    }

    /// Returns the path of every file that this object and its members reference.
    pub(crate) fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        let mut files = self.shape.files_mut();
        let textures =
            self.emission.iter_mut().chain(self.displacement.iter_mut().map(|displacement| &mut displacement.texture));
        files.extend(textures.flat_map(Texture::files_mut));
        files
    }
}
