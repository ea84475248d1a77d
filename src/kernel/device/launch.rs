//! The interface of a GPU kernel, and the parameters that all kernels of a batch read.

use core::ffi::CStr;

use crate::kernel::integrator::IntegratorParams;
use crate::kernel::scene_view::SceneView;
use crate::kernel::shape::bvh::WideBvh;

/// The arguments of one PTX entry point.
pub trait Kernel {
    /// The entry point's name in `gpu/src/entries.rs`: the type's name in snake case.
    const NAME: &CStr;

    /// Runs one thread. `round` distinguishes successive launches with the same arguments.
    ///
    /// # Safety
    /// Every [`DeviceSpan`](super::DeviceSpan) and slice reachable from `self` is live memory of the executing device,
    /// and is concurrently accessed only by other threads of the same launch.
    unsafe fn run(&self, thread_index: u32, round: u32);
}

/// The read-only inputs of all paths in a batch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchParams<'a> {
    pub scene: SceneView<'a>,
    pub bvh: WideBvh<'a>,
    pub integrator_params: IntegratorParams<'a>,
}
