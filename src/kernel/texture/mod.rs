//! Textures. Each is a postfix program for a stack machine, so nested textures need no recursion.

mod image;
mod mapping;
mod procedural;
mod texel;

use glam::Vec3;
pub use image::{TextureImage, WrapMode};
pub use mapping::{Mapping, Projection};
pub use procedural::ProceduralTexture;
pub use texel::{SampleType, TexelBuffers, TexelLayout};

use super::math::float::powf;
use super::math::{Rgb, luminance};
use super::shape::{Geometry, SurfaceAttributes, SurfaceInteraction};

/// The finite difference step as a fraction of a texture's shortest period.
const STEP_PER_PERIOD: f32 = 0.125;

/// The capacity of the evaluation stack.
pub const MAX_STACK_DEPTH: usize = 12;

/// One instruction of a texture program.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum TextureOp {
    Constant(Vec3),
    Image(TextureImage, Mapping),
    /// Pushes a grey value in [0, 1].
    Procedural(ProceduralTexture, Mapping),
    VertexColor,
    VertexAlpha,
    /// Replaces the top value with 1 if it is at least this threshold, and with 0 otherwise.
    Threshold(f32),
    /// Replaces the top value with [`raise_color`] of it and this exponent.
    Power(f32),
    /// Replaces the top two values by their product.
    Multiply,
    /// Replaces the top three values `a`, `b` and `weight` with [`mix_colors`] of them.
    Mix,
    End,
}

/// All textures of a scene. A texture's index is that of its first instruction.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Textures<'a> {
    pub ops: &'a [TextureOp],
    pub texels: TexelBuffers<'a>,
}

impl Textures<'_> {
    #[inline]
    pub fn eval_at_interaction(
        &self,
        texture: u32,
        geometry: &Geometry,
        interaction: &SurfaceInteraction,
        time: f32,
    ) -> Rgb {
        self.eval(texture, &geometry.compute_attributes(interaction, time))
    }

    pub fn eval(&self, texture: u32, attributes: &SurfaceAttributes) -> Rgb {
        let mut stack = [Rgb::ZERO; MAX_STACK_DEPTH];
        let mut stack_len = 0;
        for op in &self.ops[texture as usize..] {
            let (operand_count, value) = match op {
                TextureOp::Constant(color) => (0, Rgb::from(*color)),
                TextureOp::Image(image, mapping) => {
                    (0, image.eval(&self.texels, mapping.compute_texture_coordinates(attributes).truncate()))
                }
                TextureOp::Procedural(procedural, mapping) => {
                    (0, Rgb::splat(procedural.eval(mapping.compute_texture_coordinates(attributes))))
                }
                TextureOp::VertexColor => (0, attributes.vertex_color),
                TextureOp::VertexAlpha => (0, Rgb::splat(attributes.vertex_alpha)),
                TextureOp::Threshold(threshold) => {
                    (1, Rgb::splat(f32::from(rgb_to_scalar(stack[stack_len - 1]) >= *threshold)))
                }
                TextureOp::Power(exponent) => (1, raise_color(stack[stack_len - 1], *exponent)),
                TextureOp::Multiply => (2, stack[stack_len - 2] * stack[stack_len - 1]),
                TextureOp::Mix => (3, mix_colors(stack[stack_len - 3], stack[stack_len - 2], stack[stack_len - 1])),
                TextureOp::End => break,
            };
            stack_len -= operand_count;
            stack[stack_len] = value;
            stack_len += 1;
        }
        stack[0]
    }

    /// Returns step sizes that resolve the texture's highest frequency, in uv space and in shape space. A step is
    /// infinite if the texture does not depend on those coordinates.
    pub fn compute_finite_difference_steps(&self, texture: u32) -> [f32; 2] {
        let mut steps = [f32::INFINITY; 2];
        for op in &self.ops[texture as usize..] {
            let (frequency, mapping) = match op {
                TextureOp::Image(image, mapping) => (image.width.max(image.height) as f32, mapping),
                TextureOp::Procedural(procedural, mapping) => (procedural.max_frequency(), mapping),
                TextureOp::End => break,
                _ => continue,
            };
            let step_size = &mut steps[usize::from(mapping.projection != Projection::Uv)];
            *step_size = step_size.min(STEP_PER_PERIOD / (frequency * mapping.estimate_max_scale()));
        }
        steps
    }
}

/// Returns the luminance of `color`. It is exact for greys, so a white opacity is exactly 1.
#[inline]
pub fn rgb_to_scalar(color: Rgb) -> f32 {
    if color.x == color.y && color.x == color.z { color.x } else { luminance(color) }
}

/// Interpolates from `a` to `b` by the scalar value of `weight`, clamped to [0, 1].
#[inline]
pub fn mix_colors(a: Rgb, b: Rgb, weight: Rgb) -> Rgb {
    let weight = rgb_to_scalar(weight).clamp(0.0, 1.0);
    a * (1.0 - weight) + b * weight
}

/// Raises each positive channel of `color` to `exponent`. The result is finite, and 0 in the other channels.
#[inline]
pub fn raise_color(color: Rgb, exponent: f32) -> Rgb {
    color.map(|channel| if channel > 0.0 { powf(channel, exponent).min(f32::MAX) } else { 0.0 })
}
