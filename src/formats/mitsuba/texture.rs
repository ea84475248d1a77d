//! Mitsuba's textures.

use glam::{DAffine3, DVec3};

use super::element::Property;
use super::plugin::Plugin;
use super::spectrum::SpectrumType;
use super::texture_math::raise_texture;
use crate::formats::Error;
use crate::scene::Texture;
use crate::scene::texture::{Channel, Checker, Encoding, ImageTexture, TextureFilter, UvTransform, Wrap};

/// Replaces v by 1 - v.
const FLIP_V: DAffine3 = DAffine3::from_cols(DVec3::X, DVec3::NEG_Y, DVec3::Z, DVec3::Y);

const WRAP_MODES: [(&str, Wrap); 3] = [("repeat", Wrap::Repeat), ("mirror", Wrap::Mirror), ("clamp", Wrap::Clamp)];
const FILTER_TYPES: [(&str, TextureFilter); 5] = [
    ("bilinear", TextureFilter::Bilinear),
    ("nearest", TextureFilter::Nearest),
    ("anisotropic", TextureFilter::Bilinear),
    ("ewa", TextureFilter::Bilinear),
    ("trilinear", TextureFilter::Bilinear),
];
const CHANNELS: [(&str, Channel); 4] =
    [("r", Channel::Red), ("g", Channel::Green), ("b", Channel::Blue), ("a", Channel::Alpha)];

impl Plugin<'_> {
    /// Returns the property `name`, a reflectance or other spatially varying parameter, or `default` if it is absent.
    pub fn get_texture(self, name: &'static str, default: f32) -> Result<Texture, Error> {
        self.get_spectrum_texture(name, default, SpectrumType::Reflectance)
    }

    pub fn get_spectrum_texture(
        self,
        name: &'static str,
        default: f32,
        spectrum_type: SpectrumType,
    ) -> Result<Texture, Error> {
        self.get_property(name)
            .map_or(Ok(default.into()), |property| self.convert_texture_property(property, spectrum_type))
    }

    /// Returns the first nested texture, under any property name.
    pub fn get_child_texture(self) -> Result<Texture, Error> {
        let is_texture = |property: &&Property| {
            self.get_nested_plugin(property).is_some_and(|child| child.element().tag == "texture")
        };
        let property = self
            .element()
            .properties
            .iter()
            .find(is_texture)
            .ok_or_else(|| self.create_error("a nested <texture> is required"))?;
        property.is_used.set(true);
        self.convert_texture_property(property, SpectrumType::Reflectance)
    }

    fn convert_texture_property(self, property: &Property, spectrum_type: SpectrumType) -> Result<Texture, Error> {
        if let Some(color) = self.convert_constant_color(property, spectrum_type)? {
            return Ok(color.into());
        }
        let plugin = self.get_nested_plugin(property).filter(|plugin| plugin.element().tag == "texture");
        let create_type_error =
            || property.span.create_error(format!("`{}` must be a colour or a texture", property.name));
        convert_texture(plugin.ok_or_else(create_type_error)?, spectrum_type)
    }
}

fn convert_texture(plugin: Plugin, spectrum_type: SpectrumType) -> Result<Texture, Error> {
    match plugin.plugin_type() {
        "bitmap" => convert_bitmap(plugin),
        "checkerboard" => Ok(Texture::Checker(Box::new(Checker {
            a: plugin.get_spectrum_texture("color0", 0.4, spectrum_type)?,
            b: plugin.get_spectrum_texture("color1", 0.2, spectrum_type)?,
            scale: 2.0,
            uv_transform: to_uv_transform(read_uv_transform(plugin)?),
            ..Checker::default()
        }))),
        "scale" => {
            let scale = plugin.get_texture("scale", 1.0)?;
            let base = if plugin.has_property("value") {
                plugin.get_spectrum_texture("value", 1.0, spectrum_type)?
            } else {
                plugin.get_child_texture()?
            };
            Ok(Texture::Product(vec![base, scale]))
        }
        "vertexcolors" => Ok(Texture::VertexColor),
        "mesh_attribute" => {
            plugin.get_enum("name", &[("vertex_color", ())])?;
            Ok(Texture::Product(vec![Texture::VertexColor, plugin.get_f32_or("scale", 1.0)?.into()]))
        }
        _ => Err(plugin.create_unsupported_error("bitmap checkerboard scale vertexcolors mesh_attribute")),
    }
}

fn convert_bitmap(plugin: Plugin) -> Result<Texture, Error> {
    plugin.ignore_properties("accel format max_anisotropy cache");
    // In Mitsuba 0.x, a `gamma` of -1 is sRGB and 0 is the file's own.
    let gamma = plugin.get_f64("gamma")?.filter(|gamma| *gamma > 0.0);
    let is_raw = plugin.get_bool("raw")?.unwrap_or(false) || gamma.is_some();
    let wrap = plugin.get_enum("wrap_mode", &WRAP_MODES)?.unwrap_or_default();
    let wrap_u = plugin.get_enum("wrap_mode_u", &WRAP_MODES)?;
    let wrap_v = plugin.get_enum("wrap_mode_v", &WRAP_MODES)?;
    let image = Texture::from(ImageTexture {
        file: plugin.get_file_path()?,
        encoding: if is_raw { Encoding::Linear } else { Encoding::Srgb },
        channel: plugin.get_enum("channel", &CHANNELS)?,
        filter: plugin.get_enum("filter_type", &FILTER_TYPES)?.unwrap_or_default(),
        wrap: wrap_u.unwrap_or(wrap),
        wrap_v: wrap_v.or(wrap_u.and(Some(wrap))),
        // In Mitsuba, v = 0 is the top row of an image.
        uv_transform: to_uv_transform(FLIP_V * read_uv_transform(plugin)?),
        ..ImageTexture::default()
    });
    Ok(match gamma {
        None | Some(1.0) => image,
        Some(gamma) => raise_texture(&image, gamma as f32),
    })
}

fn read_uv_transform(plugin: Plugin) -> Result<DAffine3, Error> {
    let uniform_scale = plugin.get_f64("uvscale")?.unwrap_or(1.0);
    let scale = DVec3::new(
        plugin.get_f64("uscale")?.unwrap_or(uniform_scale),
        plugin.get_f64("vscale")?.unwrap_or(uniform_scale),
        1.0,
    );
    let offset = DVec3::new(plugin.get_f64("uoffset")?.unwrap_or(0.0), plugin.get_f64("voffset")?.unwrap_or(0.0), 0.0);
    let transform = plugin.get_transform("to_uv")? * DAffine3::from_translation(offset) * DAffine3::from_scale(scale);
    Ok(if plugin.is_v_flipped { transform * FLIP_V } else { transform })
}

fn to_uv_transform(transform: DAffine3) -> Option<UvTransform> {
    let get_row = |axis: usize| {
        [transform.x_axis[axis], transform.y_axis[axis], transform.translation[axis]].map(|entry| entry as f32)
    };
    (transform != DAffine3::IDENTITY).then(|| [get_row(0), get_row(1)])
}
