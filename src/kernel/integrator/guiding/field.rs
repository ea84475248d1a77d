//! The spatial subdivision of path guiding, and the mixture of a guide with a BSDF.

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::mixture::{LobeAxes, LobeMixture};
use crate::kernel::bsdf::{Bsdf, BsdfSample, Bxdf, LobeType, TransportMode};
use crate::kernel::math::{ONE_MINUS_EPSILON, Rgb};

/// The factor on the sky samples of a path's first non-specular vertex, whose throughput is the highest.
const FIRST_VERTEX_SKY_FACTOR: u32 = 3;

/// A position, and the normal on the side of the camera path.
pub type GuideKey = [f32; 6];

/// A node of a kd-tree over [`GuideKey`]s.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GuideNode {
    /// The coordinate of the key that is split, or [`Self::LEAF`].
    pub axis: u32,
    pub split: f32,
    /// The first of two consecutive children. For a leaf, a cell; an index past the cells means no guiding.
    pub index: u32,
}

impl GuideNode {
    pub const LEAF: u32 = 6;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GuideCell {
    pub mixture: LobeMixture,
    /// The probability of sampling `mixture` instead of a purely diffuse BSDF.
    pub probability: f32,
    /// The probability of next-event estimation.
    pub nee_probability: f32,
    /// The directions in which the sky is visible.
    pub sky_mixture: LobeMixture,
    /// The shadow rays that sample `sky_mixture` at each vertex.
    pub sky_sample_count: u32,
}

/// The learned distributions of a scene. With no nodes, nothing is guided.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct GuidingField<'a> {
    pub nodes: &'a [GuideNode],
    pub cells: &'a [GuideCell],
}

/// The guide of one vertex. It covers the reflection of the diffuse lobe class.
#[derive(Clone, Copy, Debug)]
pub struct LocalGuide {
    axes: LobeAxes,
    position: Vec3,
    normal: Vec3,
    cell_index: u32,
    probability: f32,
    pub nee_probability: f32,
    pub sky_sample_count: u32,
}

impl GuidingField<'_> {
    /// Returns the guide for `bsdf` at `position`, if sampling it pays there.
    #[inline]
    pub fn find_guide(&self, position: Vec3, bsdf: &Bsdf, wo: Vec3, is_first_vertex: bool) -> Option<LocalGuide> {
        let mut node = self.nodes.first().filter(|_| bsdf.lobe_flags().has_diffuse)?;
        let side = bsdf.geometric_normal.dot(wo).signum();
        let normal = bsdf.geometric_normal * side;
        let key: GuideKey = [position.x, position.y, position.z, normal.x, normal.y, normal.z];
        while let Some(&coordinate) = key.get(node.axis as usize) {
            node = &self.nodes[node.index as usize + usize::from(coordinate >= node.split)];
        }
        let cell = self.cells.get(node.index as usize)?;
        // A cosine-weighted lobe that is selected with probability P has the pdf P / π along the normal.
        let diffuse_fraction = match bsdf.bxdf {
            Bxdf::Diffuse(_) => 1.0,
            _ => (core::f32::consts::PI * bsdf.pdf(wo, bsdf.shading_normal * side, LobeType::Diffuse)).min(1.0),
        };
        let probability = cell.probability * diffuse_fraction;
        Some(LocalGuide {
            axes: cell.mixture.compute_axes(position),
            position,
            normal,
            cell_index: node.index,
            probability,
            nee_probability: cell.nee_probability,
            sky_sample_count: cell.sky_sample_count * if is_first_vertex { FIRST_VERTEX_SKY_FACTOR } else { 1 },
        })
    }

    /// Returns the pdf of `wi` in the diffuse class, given the BSDF's own `bsdf_pdf`.
    #[inline]
    pub fn compute_diffuse_pdf(&self, guide: Option<&LocalGuide>, wi: Vec3, bsdf_pdf: f32) -> f32 {
        let Some(guide) = guide.filter(|guide| guide.probability > 0.0) else { return bsdf_pdf };
        let mixture = &self.cells[guide.cell_index as usize].mixture;
        let guide_pdf = if guide.normal.dot(wi) > 0.0 { mixture.pdf(&guide.axes, wi) } else { 0.0 };
        guide.probability * guide_pdf + (1.0 - guide.probability) * bsdf_pdf
    }

    /// Returns the mixture that guides shadow rays to the sky, if the cell has one.
    #[inline]
    pub fn get_sky_mixture(&self, guide: Option<&LocalGuide>) -> Option<&LobeMixture> {
        let cell = &self.cells[guide?.cell_index as usize];
        (cell.sky_sample_count > 0).then_some(&cell.sky_mixture)
    }

    /// Returns the density of guided sky samples in the direction `wi`.
    #[inline]
    pub fn compute_sky_pdf(&self, guide: Option<&LocalGuide>, wi: Vec3) -> f32 {
        match (guide, self.get_sky_mixture(guide)) {
            (Some(guide), Some(mixture)) => {
                guide.sky_sample_count as f32 * mixture.pdf(&mixture.compute_axes(guide.position), wi)
            }
            _ => 0.0,
        }
    }

    /// Samples `guide` or `bsdf`, by `u.xy` and the lobe sample `u.z`. Returns the sample as `bsdf` alone would weight
    /// it, and the pdf with which it was really drawn.
    #[inline]
    pub fn sample(&self, guide: Option<&LocalGuide>, bsdf: &Bsdf, wo: Vec3, u: Vec4) -> Option<(BsdfSample, f32)> {
        let probability = guide.map_or(0.0, |guide| guide.probability);
        let sample = match guide.filter(|_| u.x < probability) {
            Some(guide) => {
                let mixture = &self.cells[guide.cell_index as usize].mixture;
                let direction = mixture.sample(&guide.axes, u.xy().with_x(u.x / probability));
                let lobe = bsdf.eval(wo, direction, TransportMode::Radiance).diffuse;
                if guide.normal.dot(direction) <= 0.0 || lobe.value == Rgb::ZERO {
                    return None;
                }
                BsdfSample::from_lobe_eval(direction, lobe, LobeType::Diffuse)?
            }
            None => {
                let u_x = ((u.x - probability) / (1.0 - probability)).min(ONE_MINUS_EPSILON);
                bsdf.sample(wo, TransportMode::Radiance, u.z, u.xy().with_x(u_x))?
            }
        };
        let pdf = match sample.lobe_type {
            LobeType::Diffuse => self.compute_diffuse_pdf(guide, sample.direction, sample.pdf),
            _ => (1.0 - probability) * sample.pdf,
        };
        Some((sample, pdf))
    }
}
