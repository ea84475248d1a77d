//! The GPU's entry points, BVH traversal and photon index. `gpu/` compiles them to PTX, and tests run them on the CPU.

mod camera_pass;
mod intersector;
mod launch;
mod layout;
mod memory;
mod photon_index;
mod photon_pass;
mod traversal_ray;

pub use camera_pass::{AtomicBatchStatistics, SampleWave, SumSamples, TraceSamples};
pub use launch::{Kernel, LaunchParams};
pub use layout::LAYOUT_HASH;
pub use memory::{AtomicF64, DeviceSpan, STRIPE_COUNT};
pub use photon_index::{ComputeMortonKeys, ComputeNodeBounds, MortonKey, PhotonIndexView, ReorderPhotons, SortKeys};
pub use photon_pass::{EmissionCounters, EmitPhotons};
