//! Detects data layout mismatches between the host build and the embedded PTX.

use super::camera_pass::{AtomicBatchStatistics, SumSamples, TraceSamples};
use super::launch::LaunchParams;
use super::photon_index::{ComputeMortonKeys, ComputeNodeBounds, MortonKey, ReorderPhotons, SortKeys};
use super::photon_pass::{EmissionCounters, EmitPhotons};
use crate::kernel::dispatch::pixel::{BatchAovSums, BatchPixelSums};
use crate::kernel::integrator::{self, IntegratorParams};
use crate::kernel::scene_view::SceneView;
use crate::kernel::shape::bvh;
use crate::kernel::{bsdf, camera, light, material, medium, sampling, shape, texture};

const FNV_PRIME: u32 = 0x0100_0193;

macro_rules! hash_layouts {
    ($($exchanged:ty),* $(,)?) => {{
        let mut hash = 0u32;
        $(hash = hash.wrapping_mul(FNV_PRIME) ^ (size_of::<$exchanged>() << 8 | align_of::<$exchanged>()) as u32;)*
        hash >> 1
    }};
}

/// A hash of the sizes and alignments of the types that host and device exchange. The PTX records its own value.
pub const LAYOUT_HASH: u32 = hash_layouts!(
    LaunchParams,
    SceneView,
    IntegratorParams,
    camera::CameraParams,
    shape::Object,
    shape::Transform,
    shape::TransformKey,
    shape::AreaCdfEntry,
    bvh::BvhNode,
    bvh::TrianglePacket,
    material::Material,
    material::MaterialNode,
    material::MaterialParams,
    material::LayeredParams,
    bsdf::CoatTransmittanceTable,
    texture::TextureOp,
    light::Light,
    light::LightInfo,
    light::LightBvhNode,
    light::Backdrop,
    medium::Medium,
    medium::Volume,
    medium::ColorStop,
    medium::MediumInterface,
    crate::kernel::scene_view::InitialMedium,
    integrator::EmissionDomain,
    sampling::QuadtreeNode,
    integrator::guiding::GuideNode,
    integrator::guiding::GuideCell,
    integrator::Photon,
    integrator::EmissionRecord,
    BatchPixelSums,
    BatchAovSums,
    AtomicBatchStatistics,
    EmissionCounters,
    MortonKey,
    EmitPhotons,
    ComputeMortonKeys,
    SortKeys,
    ReorderPhotons,
    ComputeNodeBounds,
    TraceSamples,
    SumSamples,
);
