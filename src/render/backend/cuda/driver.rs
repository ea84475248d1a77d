//! An NVIDIA GPU, through its driver's library, which is loaded only when a render asks for one.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaContext, DriverError, result};

use super::executor::{EntryPoint, Executor, Result};
use crate::kernel::device::LAYOUT_HASH;
use crate::render::DeviceError;

/// Written by `gpu/ptx`. The driver wants a zero at its end.
pub(super) const PTX: &str = concat!(include_str!("kernels.ptx"), "\0");
/// The compute capability that `gpu/ptx` compiles for.
const MIN_COMPUTE_CAPABILITY: (i32, i32) = (7, 5);
/// A block of this many fits on a multiprocessor even at 255 registers each.
const THREADS_PER_BLOCK: u32 = 128;
const WAVE_SIZE_PER_MULTIPROCESSOR: u32 = 16384;

pub struct CudaDevice {
    context: Arc<CudaContext>,
    module: ModuleHandle,
    name: String,
    multiprocessor_count: u32,
}

struct ModuleHandle(sys::CUmodule);

// SAFETY: the driver lets any thread that has bound the context use a module's handle.
unsafe impl Send for ModuleHandle {}
// SAFETY: as above; the handle is never changed or unloaded.
unsafe impl Sync for ModuleHandle {}

impl CudaDevice {
    /// The first card. It is opened once for the process, since the driver has to compile the PTX.
    pub fn get_or_open() -> Result<Arc<Self>> {
        static DEVICE: OnceLock<Result<Arc<CudaDevice>>> = OnceLock::new();
        DEVICE.get_or_init(|| Self::open().map(Arc::new)).clone()
    }

    fn open() -> Result<Self> {
        let unavailable = |cause: &str| Err(DeviceError::Unavailable(cause.to_owned()));
        // SAFETY: this loads the driver's library, whose initialisers are trusted like the rest of it.
        if !unsafe { sys::is_culib_present() } {
            return unavailable("no NVIDIA driver is installed");
        }
        if !is_ptx_layout_compatible() {
            return unavailable("the embedded PTX was made for other data layouts than this build has");
        }
        let refused = |error| match convert_driver_error(error) {
            DeviceError::Fault(cause) => DeviceError::Unavailable(cause),
            other => other,
        };
        let context = CudaContext::new(0).map_err(refused)?;
        let name = context.name().map_err(refused)?;
        if context.compute_capability().map_err(refused)? < MIN_COMPUTE_CAPABILITY {
            let (major, minor) = MIN_COMPUTE_CAPABILITY;
            return unavailable(&format!("the {name} is older than compute capability {major}.{minor}"));
        }
        let multiprocessors = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        let multiprocessors = context.attribute(multiprocessors).map_err(refused)?.max(1) as u32;
        context.bind_to_thread().map_err(refused)?;
        // SAFETY: events only keep several streams in order, and there is one.
        unsafe { context.disable_event_tracking() };
        if context.has_async_alloc() {
            disable_memory_pool_release(&context).map_err(refused)?;
        }
        // SAFETY: the text is PTX, and ends with a zero.
        let module = ModuleHandle(unsafe { result::module::load_data(PTX.as_ptr().cast()) }.map_err(refused)?);
        Ok(Self { context, module, name, multiprocessor_count: multiprocessors })
    }

    fn call_driver<T>(&self, call: impl FnOnce() -> std::result::Result<T, DriverError>) -> Result<T> {
        self.context.bind_to_thread().and_then(|()| call()).map_err(convert_driver_error)
    }
}

/// Every batch allocates its buffers anew, which is quick only from memory that the process already holds.
fn disable_memory_pool_release(context: &CudaContext) -> std::result::Result<(), DriverError> {
    let (threshold, mut bytes) = (sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, u64::MAX);
    // SAFETY: the device is open and has pools, and this attribute is a `u64`.
    unsafe {
        let pool = result::device::get_default_mem_pool(context.cu_device())?;
        result::mem_pool::set_attribute(pool, threshold, (&raw mut bytes).cast())
    }
}

pub(super) fn is_ptx_layout_compatible() -> bool {
    PTX.contains(&format!("// layout {LAYOUT_HASH};"))
}

fn convert_driver_error(error: DriverError) -> DeviceError {
    if error.0 == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
        return DeviceError::Memory;
    }
    let words = error.error_string().map_or("unknown error".into(), CStr::to_string_lossy);
    DeviceError::Fault(format!("{words} ({:?})", error.0))
}

/// Everything goes to the default stream, which keeps it in order.
impl Executor for CudaDevice {
    fn name(&self) -> String {
        format!("cuda ({})", self.name)
    }

    fn wave_size(&self) -> u32 {
        self.multiprocessor_count * WAVE_SIZE_PER_MULTIPROCESSOR
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.call_driver(|| Ok(self.context.default_stream().alloc_zeros::<u8>(bytes)?.leak()))
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        if self.context.bind_to_thread().is_ok() {
            // SAFETY: the caller's contract.
            drop(unsafe { self.context.default_stream().upgrade_device_ptr::<u8>(address, bytes) });
        }
    }

    unsafe fn write(&self, address: u64, bytes: &[MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the caller's contract.
        self.call_driver(|| unsafe { result::memcpy_htod_sync(address, bytes) })
    }

    unsafe fn read(&self, address: u64, bytes: &mut [MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the caller's contract.
        self.call_driver(|| unsafe { result::memcpy_dtoh_sync(bytes, address) })
    }

    unsafe fn launch(&self, entry: EntryPoint, mut arguments: u64, mut round: u32, threads: Range<u32>) -> Result<()> {
        let (mut first, mut count) = (threads.start, threads.end - threads.start);
        let (grid, block) = ((count.div_ceil(THREADS_PER_BLOCK), 1, 1), (THREADS_PER_BLOCK, 1, 1));
        let mut parameters: [*mut c_void; 4] =
            [(&raw mut arguments).cast(), (&raw mut round).cast(), (&raw mut first).cast(), (&raw mut count).cast()];
        // SAFETY: the parameters are those of every entry in `gpu/src/entries.rs`, and the caller vouches for the rest.
        self.call_driver(|| unsafe {
            let function = result::module::get_function(self.module.0, entry.name.to_owned())?;
            result::launch_kernel(function, grid, block, 0, std::ptr::null_mut(), &mut parameters)
        })
    }

    fn synchronize(&self) -> Result<()> {
        self.call_driver(result::ctx::synchronize)
    }
}
