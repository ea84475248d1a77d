//! Emission guiding: learns, for each light, a pdf over its emission domain that minimises the image's variance.
//!
//! The pdf mixes a prior from the scene's layout with cells trained on the scores of earlier photons. Compare Peter and
//! Pietrek 1998 and Grittmann et al. 2018.

mod cell;
mod prior;
mod quadtree;
mod refinement;
mod training;

pub use cell::QuadtreeCell;
pub use prior::{build_emission_domain, build_prior_cells, can_emit_photons};
pub use quadtree::EmissionQuadtrees;
pub use refinement::{TargetRegion, refine_prior};
pub use training::{bin_scores, blend_cells, update_caster_cells};
