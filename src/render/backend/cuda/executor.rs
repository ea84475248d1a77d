//! The host's interface to a GPU, with typed buffers and kernel launches built on it.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::kernel::device::{AtomicBatchStatistics, AtomicF64, DeviceSpan, EmissionCounters, Kernel};
use crate::kernel::integrator::EmissionRecord;
use crate::render::DeviceError;
use crate::render::batch::{BatchAovSums, BatchPixelSums};

pub type Result<T> = std::result::Result<T, DeviceError>;

/// The alignment of every allocation in bytes. Also the dangling address of empty buffers.
pub const ALIGNMENT: usize = 256;

/// A device with its own memory. Calls execute in order, and a fault may be reported by any later call.
pub trait Executor: Send + Sync {
    fn name(&self) -> String;

    /// The number of paths per launch: enough to saturate the device, and few enough for prompt cancellation.
    fn wave_size(&self) -> u32;

    /// Allocates `bytes` zeroed bytes and returns their device address. `bytes` must be positive.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// # Safety
    /// `address` is an allocation of `bytes` bytes, and is not used afterwards.
    unsafe fn free(&self, address: u64, bytes: usize);

    /// # Safety
    /// The range is within an allocation.
    unsafe fn write(&self, address: u64, bytes: &[MaybeUninit<u8>]) -> Result<()>;

    /// # Safety
    /// The range is within an allocation.
    unsafe fn read(&self, address: u64, bytes: &mut [MaybeUninit<u8>]) -> Result<()>;

    /// # Safety
    /// `arguments` is the device address of the entry point's [`Kernel`], for which the contract of [`Kernel::run`]
    /// holds.
    unsafe fn launch(&self, entry: EntryPoint, arguments: u64, round: u32, threads: Range<u32>) -> Result<()>;

    /// Waits for all launches.
    fn synchronize(&self) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct EntryPoint {
    pub name: &'static CStr,
    /// The kernel compiled for the host. Its parameters are the address of the arguments, the thread index and the
    /// round.
    #[cfg(test)]
    pub host_function: unsafe fn(u64, u32, u32),
}

/// A type that can be downloaded from the device.
///
/// # Safety
/// Every bit pattern is a valid value of the type.
pub unsafe trait AnyBitPattern {}

macro_rules! impl_any_bit_pattern {
    ($($pod:ty),*) => {$(
        // SAFETY: it holds only integers and floats.
        unsafe impl AnyBitPattern for $pod {}
    )*};
}

impl_any_bit_pattern!(
    glam::Vec3,
    f32,
    AtomicU64,
    [AtomicU64; 2],
    [AtomicF64; 3],
    EmissionRecord,
    EmissionCounters,
    AtomicBatchStatistics,
    BatchPixelSums,
    BatchAovSums
);

/// An owned array in device memory, freed on drop.
pub struct DeviceBuffer<T> {
    executor: Arc<dyn Executor>,
    address: u64,
    len: usize,
    marker: PhantomData<fn() -> T>,
}

impl<T> DeviceBuffer<T> {
    pub fn zeroed(executor: &Arc<dyn Executor>, len: usize) -> Result<Self> {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= ALIGNMENT) };
        let bytes = len.checked_mul(size_of::<T>()).ok_or(DeviceError::Memory)?;
        let address = if len == 0 { ALIGNMENT as u64 } else { executor.allocate(bytes)? };
        Ok(Self { executor: executor.clone(), address, len, marker: PhantomData })
    }

    pub fn upload(executor: &Arc<dyn Executor>, items: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(executor, items.len())?;
        if !items.is_empty() {
            // SAFETY: the buffer was just allocated at this size.
            unsafe { executor.write(buffer.address, as_bytes(items)) }?;
        }
        Ok(buffer)
    }

    pub fn download(&self) -> Result<Vec<T>>
    where
        T: AnyBitPattern,
    {
        let mut items = Vec::<T>::with_capacity(self.len);
        if self.len > 0 {
            // SAFETY: both buffers have capacity for `len` items, which the copy initializes, and any bit pattern is a
            // valid `T`.
            unsafe {
                let destination = std::slice::from_raw_parts_mut(items.as_mut_ptr().cast(), self.len * size_of::<T>());
                self.executor.read(self.address, destination)?;
                items.set_len(self.len);
            }
        }
        Ok(items)
    }

    pub fn span(&self) -> DeviceSpan<T> {
        DeviceSpan::new(self.address, self.len)
    }
}

impl<T> Drop for DeviceBuffer<T> {
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: this owns the allocation, and whoever launches a kernel keeps its buffers alive.
            unsafe { self.executor.free(self.address, self.len * size_of::<T>()) }
        }
    }
}

pub fn as_bytes<T>(items: &[T]) -> &[MaybeUninit<u8>] {
    // SAFETY: the slice covers the same memory, and `MaybeUninit` permits padding bytes.
    unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }
}

/// Launches `kernel` once for each `(round, thread range)` in `rounds`, and waits for completion. Returns false if
/// `should_stop`, which is polled before each launch, ended it early.
///
/// # Safety
/// Every buffer reachable from `kernel` is alive and belongs to `executor`.
pub unsafe fn launch_kernel<K: Kernel>(
    executor: &Arc<dyn Executor>,
    kernel: K,
    rounds: impl IntoIterator<Item = (u32, Range<u32>)>,
    should_stop: Option<&dyn Fn() -> bool>,
) -> Result<bool> {
    let entry = EntryPoint {
        name: K::NAME,
        #[cfg(test)]
        // SAFETY: the executor calls this under the contract of its `launch`.
        host_function: |arguments, thread, round| unsafe { (*(arguments as *const K)).run(thread, round) },
    };
    let arguments = DeviceBuffer::upload(executor, &[kernel])?;
    for (round, threads) in rounds {
        if let Some(should_stop) = should_stop {
            executor.synchronize()?;
            if should_stop() {
                return Ok(false);
            }
        }
        // SAFETY: the caller guarantees that the buffers are alive, and launches do not overlap.
        unsafe { executor.launch(entry, arguments.address, round, threads) }?;
    }
    executor.synchronize().map(|()| true)
}
