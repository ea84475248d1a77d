//! Serialisation of textures, in which a constant is written as an untagged colour.

use std::fmt;

use serde::de::value::EnumAccessDeserializer;
use serde::de::{self, Deserializer, EnumAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use super::{Checker, ImageTexture, Marble, Mix, Noise, Power, Texture};
use crate::scene::Color;
use crate::scene::color::ColorVisitor;

/// The texture notations that begin with a variant name.
#[derive(Deserialize)]
#[serde(rename = "Texture")]
enum TaggedTexture {
    Image(Box<ImageTexture>),
    Checker(Box<Checker>),
    Noise(Box<Noise>),
    Marble(Box<Marble>),
    VertexColor,
    VertexAlpha,
    Product(Vec<Texture>),
    Mix(Box<Mix>),
    Power(Box<Power>),
    Kelvin(f32),
}

impl Serialize for Texture {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Constant(color) => color.serialize(serializer),
            Self::Image(image) => serializer.serialize_newtype_variant("Texture", 0, "Image", image),
            Self::Checker(checker) => serializer.serialize_newtype_variant("Texture", 1, "Checker", checker),
            Self::Noise(noise) => serializer.serialize_newtype_variant("Texture", 2, "Noise", noise),
            Self::Marble(marble) => serializer.serialize_newtype_variant("Texture", 3, "Marble", marble),
            Self::VertexColor => serializer.serialize_unit_variant("Texture", 4, "VertexColor"),
            Self::VertexAlpha => serializer.serialize_unit_variant("Texture", 8, "VertexAlpha"),
            Self::Product(product) => serializer.serialize_newtype_variant("Texture", 5, "Product", product),
            Self::Mix(mix) => serializer.serialize_newtype_variant("Texture", 6, "Mix", mix),
            Self::Power(power) => serializer.serialize_newtype_variant("Texture", 7, "Power", power),
        }
    }
}

impl<'de> Deserialize<'de> for Texture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextureVisitor)
    }
}

struct TextureVisitor;

impl<'de> Visitor<'de> for TextureVisitor {
    type Value = Texture;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a colour, or a texture such as Image(file: \"wood.png\")")
    }

    fn visit_f64<E: de::Error>(self, level: f64) -> Result<Texture, E> {
        ColorVisitor.visit_f64(level).map(Texture::Constant)
    }

    fn visit_i64<E: de::Error>(self, level: i64) -> Result<Texture, E> {
        ColorVisitor.visit_i64(level).map(Texture::Constant)
    }

    fn visit_u64<E: de::Error>(self, level: u64) -> Result<Texture, E> {
        ColorVisitor.visit_u64(level).map(Texture::Constant)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Texture, E> {
        ColorVisitor.visit_str(text).map(Texture::Constant)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, channels: A) -> Result<Texture, A::Error> {
        ColorVisitor.visit_seq(channels).map(Texture::Constant)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Texture, A::Error> {
        Ok(match TaggedTexture::deserialize(EnumAccessDeserializer::new(access))? {
            TaggedTexture::Image(image) => Texture::Image(image),
            TaggedTexture::Checker(checker) => Texture::Checker(checker),
            TaggedTexture::Noise(noise) => Texture::Noise(noise),
            TaggedTexture::Marble(marble) => Texture::Marble(marble),
            TaggedTexture::VertexColor => Texture::VertexColor,
            TaggedTexture::VertexAlpha => Texture::VertexAlpha,
            TaggedTexture::Product(product) => Texture::Product(product),
            TaggedTexture::Mix(mix) => Texture::Mix(mix),
            TaggedTexture::Power(power) => Texture::Power(power),
            TaggedTexture::Kelvin(temperature) => Texture::Constant(Color::Kelvin(temperature)),
        })
    }
}
