//! Compiles textures into the kernel's postfix programs.

mod image_cache;
#[cfg(test)]
mod tests;
mod texel_storage;
mod usage;

use glam::Vec3;
use image_cache::{ImageCache, InternedImage};
pub use usage::TextureUsage;

use super::CompileError;
use crate::kernel::material::TexturedParam;
use crate::kernel::math::{INVALID_INDEX, Rgb};
use crate::kernel::texture::{self as kernel, MAX_STACK_DEPTH, ProceduralTexture, Projection, TextureOp, Textures};
use crate::scene::texture::{ImageTexture, Mapping, UvTransform};
use crate::scene::{Invalid, Texture};

/// Owns the buffers behind [`Textures`].
#[derive(Debug, Default)]
pub struct TextureBuffers {
    ops: Vec<TextureOp>,
    image_cache: ImageCache,
}

impl TextureBuffers {
    pub fn as_view(&self) -> Textures<'_> {
        Textures { ops: &self.ops, texels: self.image_cache.as_view() }
    }

    /// Returns one warning per missing image file.
    pub fn warnings(&self) -> &[String] {
        &self.image_cache.warnings
    }

    /// Returns buffers without textures that keep the decoded images, for the next frame of an animation.
    pub fn into_cached_images(self) -> Self {
        Self { ops: Vec::new(), image_cache: self.image_cache.into_next_generation() }
    }

    /// Decodes `images` in parallel, so that adding a texture finds them cached.
    pub fn preload_images(&mut self, images: &[ImageTexture]) {
        self.image_cache.preload_images(images);
    }

    pub fn add_texture(&mut self, texture: &Texture, usage: TextureUsage) -> Result<u32, CompileError> {
        let program = self.compile_texture(texture, usage)?;
        self.append_program(program)
    }

    /// Like [`Self::add_texture`], but folds a constant texture into the parameter.
    pub(super) fn add_textured_param(
        &mut self,
        texture: &Texture,
        usage: TextureUsage,
    ) -> Result<TexturedParam, CompileError> {
        let program = self.compile_texture(texture, usage)?;
        Ok(match program[..] {
            [TextureOp::Constant(constant)] => TexturedParam { constant, texture: INVALID_INDEX },
            _ => TexturedParam { constant: Vec3::ZERO, texture: self.append_program(program)? },
        })
    }

    fn append_program(&mut self, program: Vec<TextureOp>) -> Result<u32, CompileError> {
        let stack_depth = program.iter().scan(0, |stack_depth, op| {
            *stack_depth += match op {
                TextureOp::Threshold(_) | TextureOp::Power(_) => 0,
                TextureOp::Multiply => -1,
                TextureOp::Mix => -2,
                _ => 1,
            };
            Some(*stack_depth)
        });
        if stack_depth.max() > Some(MAX_STACK_DEPTH as i32) {
            return Err(Invalid::new("materials", "textures are nested too deeply inside one another").into());
        }
        let offset = self.ops.len() as u32;
        self.ops.extend(program.into_iter().chain([TextureOp::End]));
        Ok(offset)
    }

    fn compile_texture(&mut self, texture: &Texture, usage: TextureUsage) -> Result<Vec<TextureOp>, CompileError> {
        let pattern = |pattern, mapping| vec![TextureOp::Procedural(pattern, mapping)];
        let (a, b, amount) = match texture {
            Texture::Constant(color) => return Ok(vec![TextureOp::Constant(color.rgb().into())]),
            Texture::VertexColor => return Ok(vec![TextureOp::VertexColor]),
            Texture::VertexAlpha => return Ok(vec![TextureOp::VertexAlpha]),
            Texture::Image(image) => {
                return Ok(vec![match self.image_cache.intern_image(image, usage)? {
                    InternedImage::Texels(texture_image) => {
                        let mapping = compile_mapping(image.mapping, image.scale, image.uv_transform);
                        TextureOp::Image(texture_image, kernel::Mapping { uv_set: image.uv_set, ..mapping })
                    }
                    InternedImage::OpaqueAlpha => TextureOp::Constant(Vec3::ONE),
                    InternedImage::Missing => TextureOp::Constant(get_fallback_value(usage)),
                }]);
            }
            Texture::Product(factors) => {
                let one = vec![TextureOp::Constant(Vec3::ONE)];
                return factors.iter().try_fold(one, |product, factor| {
                    Ok(compile_product(product, self.compile_texture(factor, usage)?))
                });
            }
            Texture::Power(power) => {
                return Ok(compile_power(self.compile_texture(&power.base, usage)?, power.exponent));
            }
            Texture::Checker(checker) => (
                &checker.a,
                &checker.b,
                pattern(
                    ProceduralTexture::Checker,
                    compile_mapping(checker.mapping, checker.scale, checker.uv_transform),
                ),
            ),
            Texture::Noise(noise) => {
                let procedural = ProceduralTexture::Noise { octave_count: noise.octaves };
                (
                    &noise.a,
                    &noise.b,
                    pattern(procedural, compile_mapping(noise.mapping, noise.scale, noise.uv_transform)),
                )
            }
            Texture::Marble(marble) => {
                let procedural =
                    ProceduralTexture::Marble { octave_count: marble.octaves, turbulence: marble.turbulence };
                (
                    &marble.a,
                    &marble.b,
                    pattern(procedural, compile_mapping(marble.mapping, marble.scale, marble.uv_transform)),
                )
            }
            Texture::Mix(mix) => {
                let amount = self.compile_texture(
                    &mix.amount,
                    if usage == TextureUsage::Opacity { usage } else { TextureUsage::Scalar },
                )?;
                (&mix.a, &mix.b, compile_threshold(amount, mix.cutoff))
            }
        };
        Ok(compile_mix(self.compile_texture(a, usage)?, self.compile_texture(b, usage)?, amount))
    }
}

fn compile_product(a: Vec<TextureOp>, b: Vec<TextureOp>) -> Vec<TextureOp> {
    match (&a[..], &b[..]) {
        ([TextureOp::Constant(a)], [TextureOp::Constant(b)]) => vec![TextureOp::Constant(a * b)],
        ([TextureOp::Constant(Vec3::ONE)], _) => b,
        (_, [TextureOp::Constant(Vec3::ONE)]) => a,
        _ => [a, b, vec![TextureOp::Multiply]].concat(),
    }
}

fn compile_power(base: Vec<TextureOp>, exponent: f32) -> Vec<TextureOp> {
    match base[..] {
        [TextureOp::Constant(color)] => vec![TextureOp::Constant(kernel::raise_color(color.into(), exponent).into())],
        _ => [base, vec![TextureOp::Power(exponent)]].concat(),
    }
}

fn compile_threshold(program: Vec<TextureOp>, cutoff: Option<f32>) -> Vec<TextureOp> {
    match (&program[..], cutoff) {
        (_, None) => program,
        (&[TextureOp::Constant(color)], Some(cutoff)) => {
            vec![TextureOp::Constant(Vec3::splat(f32::from(kernel::rgb_to_scalar(color.into()) >= cutoff)))]
        }
        (_, Some(cutoff)) => [program, vec![TextureOp::Threshold(cutoff)]].concat(),
    }
}

fn compile_mix(a: Vec<TextureOp>, b: Vec<TextureOp>, amount: Vec<TextureOp>) -> Vec<TextureOp> {
    match (&a[..], &b[..], &amount[..]) {
        ([TextureOp::Constant(offset)], [TextureOp::Constant(second)], _) if offset == second => a,
        (&[TextureOp::Constant(a)], &[TextureOp::Constant(b)], &[TextureOp::Constant(amount)]) => {
            vec![TextureOp::Constant(kernel::mix_colors(Rgb::from(a), Rgb::from(b), Rgb::from(amount)).into())]
        }
        _ => [a, b, amount, vec![TextureOp::Mix]].concat(),
    }
}

fn get_fallback_value(usage: TextureUsage) -> Vec3 {
    match usage {
        TextureUsage::Color | TextureUsage::Scalar => Vec3::splat(0.5),
        TextureUsage::Opacity => Vec3::ONE,
        TextureUsage::Normal => Vec3::new(0.5, 0.5, 1.0),
    }
}

fn compile_mapping(mapping: Mapping, scale: f32, transform: Option<UvTransform>) -> kernel::Mapping {
    let projection = match mapping {
        Mapping::Uv => Projection::Uv,
        Mapping::Planar => Projection::Planar,
        Mapping::Spherical => Projection::Spherical,
        Mapping::Cylindrical => Projection::Cylindrical,
        Mapping::Solid => Projection::Solid,
    };
    let rows = transform.map_or([Vec3::X, Vec3::Y], |rows| rows.map(Vec3::from));
    kernel::Mapping { projection, affine_rows: rows.map(|row| row * scale), z_scale: scale, uv_set: 0 }
}
