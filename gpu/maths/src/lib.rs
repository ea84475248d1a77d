//! Replaces `libm` on the GPU. `libm` computes square roots in software and works in `f64`, and `glam` accepts no other
//! `no_std` math crate.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math))]

mod angles;
mod instructions;
mod powers;
#[cfg(test)]
mod tests;

pub use angles::*;
pub use instructions::*;
pub use powers::*;

/// Evaluates the sum of `coefficients[i] * x^i` by Horner's rule.
#[inline]
fn eval_polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    coefficients.into_iter().rev().reduce(|sum, coefficient| fmaf(sum, x, coefficient)).unwrap_or(0.0)
}
