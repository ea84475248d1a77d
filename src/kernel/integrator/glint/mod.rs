//! Glints: the images of small lights in mirrors, glass and water (`LS+E`).
//!
//! For fixed random numbers, a chain of specular bounces maps the raster position x to a ray. Let r(x) be that ray's
//! direction minus the direction to a sampled point of the light. A pixel with filter W is then the sum, over the
//! roots x* of r, of
//!
//! ```text
//! W(x*) throughput(x*) (radiance / pdf) / |det dr/dx|
//! ```
//!
//! A path that passes near the light seeds Newton's method, and repeated trials estimate the reciprocal of the
//! probability of reaching that root, so each counts once (Zeltner, Georgiev and Jakob, "Specular Manifold Sampling",
//! 2020). Solving in raster space needs only ray tracing, so it covers every shape, camera and normal map. Paths that hit
//! the light are combined with these connections by MIS, and dominate where its image is larger than a pixel.

mod chain;
mod solver;
mod tracer;
