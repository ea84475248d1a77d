//! The PTX entry points. Each name equals its kernel's `Kernel::NAME`.

use core::arch::{asm, nvptx};

use crate::kernel::device;
use crate::kernel::device::Kernel;

macro_rules! define_entry_points {
    ($($name:ident: $kernel:ty;)*) => {$(
        /// Runs the threads `first_thread..first_thread + thread_count`.
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(kernel: *const $kernel, round: u32, first_thread: u32, thread_count: u32) {
            // SAFETY: the host's `Executor::launch` has the contract of `Kernel::run`.
            unsafe {
                asm!("// layout {};", const device::LAYOUT_HASH, options(nomem, nostack));
                let offset = nvptx::_block_idx_x() as u32 * nvptx::_block_dim_x() as u32 + nvptx::_thread_idx_x() as u32;
                if offset < thread_count {
                    (*kernel).run(first_thread + offset, round);
                }
            }
        }
    )*};
}

define_entry_points! {
    emit_photons: device::EmitPhotons;
    compute_morton_keys: device::ComputeMortonKeys;
    sort_keys: device::SortKeys;
    reorder_photons: device::ReorderPhotons;
    compute_node_bounds: device::ComputeNodeBounds;
    trace_samples: device::TraceSamples;
    sum_samples: device::SumSamples;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it ends the launch, which the host reports as a fault.
    unsafe { nvptx::trap() }
}
