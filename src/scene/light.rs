//! Lights that are not objects. Any object becomes an area light through its `emission`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::check::{self, require_condition};
use super::{Color, Invalid, Keyframe, Transform, Visibility};

/// A light without geometry.
///
/// For every kind with `keyframes`, the keyframes' transform is applied after the light's other fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Light {
    /// A distant disc, or a directional light.
    Sun(Sun),
    /// The same radiance from every direction. In a scene with light groups, its group is `sky`.
    Sky(Sky),
    /// A clear sky and its sun, from the scattering of sunlight in the air.
    Daylight(Daylight),
    /// An environment map that lights the scene.
    Environment(Environment),
    /// A background image, which is visible but does not light the scene.
    Backdrop(Backdrop),
    /// An isotropic point light.
    Point(PointLight),
    /// A point light that emits into a cone.
    Spot(SpotLight),
    /// A parallel beam from a disc or a rectangle, such as a laser.
    Beam(Beam),
}

/// A distant disc, or a directional light.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sun {
    /// Points from the scene towards the sun; any length. Default: `(0, 1, 0)`.
    pub direction: [f64; 3],
    /// Irradiance on a surface that faces the sun. Default: 3.
    pub irradiance: Color,
    /// Angular diameter in degrees, up to 180. Below 0.0023 it is a directional light, which rays cannot hit.
    /// Default: 0.53.
    pub angle: f32,
    /// The rays that see it. Default: `All`.
    pub visibility: Visibility,
    /// Rotates the sun over time. Default: none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<Keyframe>,
    /// The light group whose layer holds its light. Default: `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

/// The angular diameter of the real sun, in degrees.
const SUN_ANGULAR_DIAMETER_DEGREES: f32 = 0.53;

impl Default for Sun {
    fn default() -> Self {
        Self {
            direction: [0.0, 1.0, 0.0],
            irradiance: Color::from(3.0),
            angle: SUN_ANGULAR_DIAMETER_DEGREES,
            visibility: Visibility::All,
            keyframes: Vec::new(),
            group: None,
        }
    }
}

/// The same radiance from every direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sky {
    /// Radiance. Default: 1.
    pub radiance: Color,
}

impl Default for Sky {
    fn default() -> Self {
        Self { radiance: Color::from(1.0) }
    }
}

/// A clear sky and its sun, which reddens and dims towards the horizon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Daylight {
    /// Points from the scene towards the sun; any length. Default: `(1, 1, 1)`.
    pub direction: [f64; 3],
    /// Points to the zenith. Default: `(0, 1, 0)`.
    pub up: [f64; 3],
    /// The sun's irradiance above the atmosphere; the sky scales with it. Default: 4.
    pub irradiance: Color,
    /// The sun's angular diameter in degrees. Default: 0.53.
    pub angle: f32,
    /// Optical depth of the atmosphere relative to pure air, from 1 to 30: 2 is very clear, 6 hazy. Default: 2.
    pub turbidity: f32,
    /// Albedo of the ground below the horizon. Default: 0.2.
    pub ground: Color,
    /// How sun and sky are computed. Default: `Scattering`.
    pub model: SkyModel,
    /// A factor on the sun's disc alone. Default: 1.
    pub sun_scale: f32,
    /// A factor on the sky and the ground alone. Default: 1.
    pub sky_scale: f32,
    /// The rays that see it. Default: `All`.
    pub visibility: Visibility,
    /// Rotates sun and sky together over time. Default: none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<Keyframe>,
    /// The light group whose layer holds its light. Default: `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

/// The model of a [`Daylight`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SkyModel {
    /// Scattering in a spherical atmosphere, with twilight and a lit ground below the horizon.
    #[default]
    Scattering,
    /// The fitted model of Hošek and Wilkie (2012), as in Mitsuba. `turbidity` is at most 10. It is black below the
    /// horizon and after sunset.
    HosekWilkie,
}

impl SkyModel {
    /// The `irradiance` at which `HosekWilkie` has Mitsuba's units, W / (m² nm).
    pub(crate) const HOSEK_WILKIE_IRRADIANCE: f32 = 1.6;

    fn get_max_turbidity(self) -> f32 {
        match self {
            Self::Scattering => 30.0,
            Self::HosekWilkie => 10.0,
        }
    }
}

impl Default for Daylight {
    fn default() -> Self {
        Self {
            direction: [1.0; 3],
            up: [0.0, 1.0, 0.0],
            irradiance: Color::from(4.0),
            angle: SUN_ANGULAR_DIAMETER_DEGREES,
            turbidity: 2.0,
            ground: Color::from(0.2),
            model: SkyModel::Scattering,
            sun_scale: 1.0,
            sky_scale: 1.0,
            visibility: Visibility::All,
            keyframes: Vec::new(),
            group: None,
        }
    }
}

/// A latitude-longitude environment map that lights the scene and casts caustics.
///
/// Before `transform`, the top row lies at +Y, the left edge at -Z and the middle column at +Z, as in Mitsuba.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Environment {
    /// The image, usually HDR or EXR. Negative texels count as black. Required.
    pub file: PathBuf,
    /// Multiplies the image. Default: 1.
    pub strength: Color,
    /// Rotates or mirrors the map, such as `(rotate: (0, 90, 0))`. Default: none.
    pub transform: Transform,
    /// The rays that see it. Default: `All`.
    pub visibility: Visibility,
    /// Rotates the map over time. Default: none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<Keyframe>,
    /// The light group whose layer holds its light. Default: `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            file: PathBuf::new(),
            strength: Color::from(1.0),
            transform: Transform::default(),
            visibility: Visibility::All,
            keyframes: Vec::new(),
            group: None,
        }
    }
}

/// A background image that replaces the sky where the camera sees it directly or through mirrors and glass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Backdrop {
    /// The image, laid out like an `Environment`. Default: none, a constant `color`.
    pub file: Option<PathBuf>,
    /// Multiplies the image. Default: 1.
    pub color: Color,
    /// How the image wraps around the scene. Default: `Spherical`.
    pub mapping: BackdropMapping,
    /// Rotates or mirrors the image. Default: none.
    pub transform: Transform,
}

impl Default for Backdrop {
    fn default() -> Self {
        Self {
            file: None,
            color: Color::from(1.0),
            mapping: BackdropMapping::default(),
            transform: Transform::default(),
        }
    }
}

/// How a backdrop wraps around the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BackdropMapping {
    /// Rows are equal steps of latitude from pole to pole.
    #[default]
    Spherical,
    /// The image wraps around the Y axis with square pixels; its top and bottom rows extend to the poles.
    Cylindrical,
}

/// An isotropic point light.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PointLight {
    /// Position in scene units. Default: the origin.
    pub position: [f64; 3],
    /// Power per steradian, which is the irradiance one unit away. Default: 1.
    pub intensity: Color,
    /// Makes it a glowing sphere of the same intensity, which softens shadows and is visible. Default: 0.
    pub radius: f32,
    /// The medium around the light. Default: determined from the objects that enclose it.
    pub medium: Option<String>,
    /// Moves it over time. Default: none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<Keyframe>,
    /// The light group whose layer holds its light. Default: `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl Default for PointLight {
    fn default() -> Self {
        Self {
            position: [0.0; 3],
            intensity: Color::from(1.0),
            radius: 0.0,
            medium: None,
            keyframes: Vec::new(),
            group: None,
        }
    }
}

/// A point light that emits into a cone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpotLight {
    /// Position in scene units. Default: `(0, 1, 0)`.
    pub position: [f64; 3],
    /// A point on the cone's axis. Default: the origin.
    pub target: [f64; 3],
    /// Power per steradian along the axis. Default: 1.
    pub intensity: Color,
    /// Makes it a glowing sphere of the same intensity, which softens shadows and is visible. Default: 0.
    pub radius: f32,
    /// Half-angle of the cone in degrees, up to 180. Default: 20.
    pub cutoff: f32,
    /// Half-angle in degrees at which the falloff starts; it is linear in angle. Default: 3/4 of `cutoff`.
    pub beam: Option<f32>,
    /// The medium around the light. Default: determined from the objects that enclose it.
    pub medium: Option<String>,
    /// Moves and rotates it over time. Default: none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<Keyframe>,
    /// The light group whose layer holds its light. Default: `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl Default for SpotLight {
    fn default() -> Self {
        Self {
            position: [0.0, 1.0, 0.0],
            target: [0.0; 3],
            intensity: Color::from(1.0),
            radius: 0.0,
            cutoff: 20.0,
            beam: None,
            medium: None,
            keyframes: Vec::new(),
            group: None,
        }
    }
}

/// A parallel beam from a disc or a rectangle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Beam {
    /// The centre of its source, in scene units. Default: `(0, 1, 0)`.
    pub position: [f64; 3],
    /// A point on its axis. Default: the origin.
    pub target: [f64; 3],
    /// Its cross-section. Default: `Disc(radius: 0.01)`.
    pub shape: BeamShape,
    /// The direction of a rectangle's height. If it is along the beam, the width is along X. Default: `(0, 1, 0)`.
    pub up: [f64; 3],
    /// Irradiance on a surface that faces the beam. Default: 1.
    pub irradiance: Color,
    /// The medium around its source. Default: determined from the objects that enclose it.
    pub medium: Option<String>,
    /// Moves and rotates it over time. Default: none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<Keyframe>,
    /// The light group whose layer holds its light. Default: `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

/// The cross-section of a [`Beam`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum BeamShape {
    /// A disc.
    Disc {
        /// In scene units.
        radius: f32,
    },
    /// A rectangle.
    Rectangle {
        /// Width and height in scene units.
        size: [f32; 2],
    },
}

impl Default for Beam {
    fn default() -> Self {
        Self {
            position: [0.0, 1.0, 0.0],
            target: [0.0; 3],
            shape: BeamShape::Disc { radius: 0.01 },
            up: [0.0, 1.0, 0.0],
            irradiance: Color::from(1.0),
            medium: None,
            keyframes: Vec::new(),
            group: None,
        }
    }
}

/// The limits of a light's radius or side, within which its area and radiance are representable.
const LIGHT_SIZE_RANGE: RangeInclusive<f32> = 1e-6..=1e9;

fn validate_radius(radius: f32, field_path: &str) -> Result<(), Invalid> {
    if radius == 0.0 { Ok(()) } else { check::require_in_range(radius, LIGHT_SIZE_RANGE, field_path, "radius") }
}

fn validate_axis(position: [f64; 3], target: [f64; 3], field_path: &str) -> Result<(), Invalid> {
    check::require_valid_point(position, field_path, "position")?;
    check::require_valid_point(target, field_path, "target")?;
    require_condition(position != target, field_path, "target", "must differ from position")
}

impl Light {
    /// Returns the name of the light's explicit medium.
    pub fn medium(&self) -> Option<&str> {
        match self {
            Self::Point(PointLight { medium, .. })
            | Self::Spot(SpotLight { medium, .. })
            | Self::Beam(Beam { medium, .. }) => medium.as_deref(),
            _ => None,
        }
    }

    /// Returns whether the light is a sphere: a point or spot light with a radius.
    pub(crate) fn is_sphere(&self) -> bool {
        matches!(self, Self::Point(PointLight { radius, .. }) | Self::Spot(SpotLight { radius, .. }) if *radius > 0.0)
    }

    /// Returns the rays that see the light. It is `All` for the kinds that have no such field.
    pub fn visibility(&self) -> Visibility {
        match self {
            Self::Sun(Sun { visibility, .. })
            | Self::Daylight(Daylight { visibility, .. })
            | Self::Environment(Environment { visibility, .. }) => *visibility,
            _ => Visibility::All,
        }
    }

    /// Returns the name of the light's group, if it sets one.
    pub fn group(&self) -> Option<&str> {
        match self {
            Self::Sun(Sun { group, .. })
            | Self::Daylight(Daylight { group, .. })
            | Self::Environment(Environment { group, .. })
            | Self::Point(PointLight { group, .. })
            | Self::Spot(SpotLight { group, .. })
            | Self::Beam(Beam { group, .. }) => group.as_deref(),
            Self::Sky(_) | Self::Backdrop(_) => None,
        }
    }

    /// Returns the light's keyframes, which are empty for a static light.
    pub fn keyframes(&self) -> &[Keyframe] {
        match self {
            Self::Sun(Sun { keyframes, .. })
            | Self::Daylight(Daylight { keyframes, .. })
            | Self::Environment(Environment { keyframes, .. })
            | Self::Point(PointLight { keyframes, .. })
            | Self::Spot(SpotLight { keyframes, .. })
            | Self::Beam(Beam { keyframes, .. }) => keyframes,
            Self::Sky(_) | Self::Backdrop(_) => &[],
        }
    }

    /// Validates every field. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        let validate_color = |color: &Color, field: &str| color.validate(&format!("{field_path}.{field}"));
        check::require_light_group_name(self.group(), field_path, "group")?;
        Keyframe::validate_sequence(self.keyframes(), &format!("{field_path}.keyframes"))?;
        match self {
            Self::Sun(sun) => {
                check::require_valid_direction(sun.direction, field_path, "direction")?;
                check::require_in_range(sun.angle, 0.0..=180.0, field_path, "angle")?;
                validate_color(&sun.irradiance, "irradiance")
            }
            Self::Sky(sky) => validate_color(&sky.radiance, "radiance"),
            Self::Daylight(daylight) => {
                check::require_valid_direction(daylight.direction, field_path, "direction")?;
                check::require_valid_direction(daylight.up, field_path, "up")?;
                check::require_in_range(daylight.angle, 0.0..=180.0, field_path, "angle")?;
                check::require_in_range(
                    daylight.turbidity,
                    1.0..=daylight.model.get_max_turbidity(),
                    field_path,
                    "turbidity",
                )?;
                check::require_non_negative(daylight.sun_scale, field_path, "sun_scale")?;
                check::require_non_negative(daylight.sky_scale, field_path, "sky_scale")?;
                validate_color(&daylight.ground, "ground")?;
                validate_color(&daylight.irradiance, "irradiance")
            }
            Self::Environment(environment) => {
                require_condition(!environment.file.as_os_str().is_empty(), field_path, "file", "must name an image")?;
                environment.transform.validate(&format!("{field_path}.transform"))?;
                validate_color(&environment.strength, "strength")
            }
            Self::Backdrop(backdrop) => {
                backdrop.transform.validate(&format!("{field_path}.transform"))?;
                validate_color(&backdrop.color, "color")
            }
            Self::Point(point) => {
                check::require_valid_point(point.position, field_path, "position")?;
                validate_radius(point.radius, field_path)?;
                validate_color(&point.intensity, "intensity")
            }
            Self::Beam(beam) => {
                validate_axis(beam.position, beam.target, field_path)?;
                check::require_valid_direction(beam.up, field_path, "up")?;
                let (sizes, field) = match beam.shape {
                    BeamShape::Disc { radius } => ([radius; 2], "shape.radius"),
                    BeamShape::Rectangle { size } => (size, "shape.size"),
                };
                sizes
                    .into_iter()
                    .try_for_each(|size| check::require_in_range(size, LIGHT_SIZE_RANGE, field_path, field))?;
                validate_color(&beam.irradiance, "irradiance")
            }
            Self::Spot(spot) => {
                validate_axis(spot.position, spot.target, field_path)?;
                validate_radius(spot.radius, field_path)?;
                require_condition(
                    spot.cutoff > 0.0 && spot.cutoff <= 180.0,
                    field_path,
                    "cutoff",
                    "must be between 0 and 180",
                )?;
                check::require_in_range(spot.beam.unwrap_or(0.0), 0.0..=spot.cutoff, field_path, "beam")?;
                validate_color(&spot.intensity, "intensity")
            }
        }
    }

    /// Returns the path of every file that the light references.
    pub(crate) fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        match self {
            Self::Environment(environment) => vec![&mut environment.file],
            Self::Backdrop(backdrop) => backdrop.file.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}
