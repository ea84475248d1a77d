//! All code that runs per ray, shared by the CPU and GPU back ends: `no_std`, with no heap, `dyn`, recursion or
//! globals.
//!
//! # Conventions
//!
//! Names follow pbrt-v4 (Pharr, Jakob and Humphreys, "Physically Based Rendering", 4th edition, 2023).
//!
//! - **Units.** Space is right-handed, in scene units. Time is in seconds, wavelengths in nanometres, angles in radians
//!   and colour in linear sRGB. Raster coordinates are in pixels from the top left corner, with pixel centres at
//!   half-integers.
//! - **Directions** have unit length and are in world space unless stated otherwise. At a surface, `wo` points to the
//!   previous path vertex and `wi` to the next one, in both transport modes, so both point away from the surface. `wm`
//!   is the microfacet normal. Unlike pbrt, a phase function takes two propagation directions.
//! - **BSDF values** include the cosine: `eval` returns f(wo, wi) |cos θi|, as in Mitsuba and unlike pbrt's `f`. A
//!   sample's `weight` is that value divided by its `pdf`.
//! - **Measures.** A `pdf` is per unit solid angle, unless its name or documentation says area, or it is a distance
//!   pdf, which is per unit length. A `pmf` or `probability` is discrete. For a delta distribution (a specular lobe, a
//!   point light), the `pdf` field holds only the discrete probability of selecting it, and `eval` and `pdf` functions
//!   return 0.
//! - **`eta`** is a relative index of refraction: the transmitted side's over the incident side's in Fresnel terms and
//!   samples, and inside over outside in materials.
//! - **`u`** is a uniform sample in [0, 1) per dimension.
//! - **Failure** is a value, not a panic. A sampling function returns `None` if it has no valid sample, and the caller
//!   counts a zero contribution without retrying, so a pdf may integrate to less than 1. Outside their support, `eval`
//!   and `pdf` functions return 0. A ray that hits nothing returns `None`.
//! - **References** between tables are `u32` indices, and [`math::INVALID_INDEX`] means none.

pub mod bsdf;
pub mod camera;
pub mod device;
pub mod dispatch;
pub mod integrator;
pub mod light;
pub mod material;
pub mod math;
pub mod medium;
pub mod sampling;
pub mod scene_view;
pub mod shape;
pub mod texture;
