//! Sample generation, and the warps from uniform samples to points and directions.

mod cdf;
#[cfg(test)]
pub mod chi_square;
mod quadtree;
mod rng;
mod sampler;
mod sobol;
pub mod warp;

pub use cdf::{Cdf, DiscreteSample};
pub use quadtree::{QuadtreeNode, Quadtrees};
pub use rng::{Rng, bits_to_unit_float, hash_pair};
pub use sampler::{Sampler, SamplerKind, SplitIndex};
