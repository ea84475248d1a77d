//! Device memory as kernels access it.

use core::marker::PhantomData;
use core::sync::atomic::AtomicU64;

/// The length of an array that is accessed through `DeviceSpan::get_stripe`.
pub const STRIPE_COUNT: usize = 128;
const THREADS_PER_WARP: u32 = 32;

/// The address and length of an array in device memory. The host never dereferences it. It is read only within
/// [`Kernel::run`](super::Kernel::run), whose caller guarantees that it is valid.
#[repr(C)]
pub struct DeviceSpan<T> {
    pub address: u64,
    pub len: u64,
    marker: PhantomData<T>,
}

impl<T> DeviceSpan<T> {
    pub fn new(address: u64, len: usize) -> Self {
        Self { address, len: len as u64, marker: PhantomData }
    }

    /// Returns the elements of an array that this launch modifies only through atomics, or not at all.
    #[inline]
    pub(super) fn as_slice(&self) -> &[T] {
        // SAFETY: the caller of `Kernel::run` guarantees that the array is live.
        unsafe { core::slice::from_raw_parts(self.address as *const T, self.len as usize) }
    }

    /// Like [`Self::as_slice`], but returns `None` for an empty array.
    #[inline]
    pub(super) fn as_non_empty_slice(&self) -> Option<&[T]> {
        (self.len > 0).then(|| self.as_slice())
    }

    /// Returns this warp's copy of a striped accumulator. The host sums the copies; a single one would serialize all
    /// warps.
    #[inline]
    pub(super) fn get_stripe(&self, thread_index: u32) -> &T {
        &self.as_slice()[(thread_index / THREADS_PER_WARP) as usize % STRIPE_COUNT]
    }

    /// # Safety
    /// No other thread of this launch uses the item, and this one holds no other reference to it.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "a span is a pointer")]
    pub(super) unsafe fn get_mut(&self, index: usize) -> Option<&mut T> {
        // SAFETY: the item is within a live array, and the caller has exclusive access to it.
        (index < self.len as usize).then(|| unsafe { &mut *(self.address as *mut T).add(index) })
    }

    /// Returns chunk `index` of `chunk_len` items, or an empty slice if it is out of range.
    ///
    /// # Safety
    /// As for [`Self::get_mut`].
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "a span is a pointer")]
    pub(super) unsafe fn get_chunk_mut(&self, index: usize, chunk_len: usize) -> &mut [T] {
        if chunk_len == 0 || (index + 1) * chunk_len > self.len as usize {
            return &mut [];
        }
        // SAFETY: the chunk is within a live array, and the caller has exclusive access to it.
        unsafe { core::slice::from_raw_parts_mut((self.address as *mut T).add(index * chunk_len), chunk_len) }
    }
}

/// An `f64` with atomic addition.
#[repr(transparent)]
pub struct AtomicF64(AtomicU64);

impl AtomicF64 {
    /// Uses PTX's atomic addition: Rust has no atomic floats, and a compare-and-swap loop is slow when a whole warp
    /// adds to one pixel.
    #[cfg(target_arch = "nvptx64")]
    #[inline]
    pub(super) fn add(&self, value: f64) {
        // SAFETY: an atomic addition to eight aligned bytes that are only ever changed atomically.
        unsafe { core::arch::asm!("red.add.f64 [{}], {};", in(reg64) self.0.as_ptr(), in(reg64) value) }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    pub(super) fn add(&self, value: f64) {
        use core::sync::atomic::Ordering::Relaxed;
        self.0.update(Relaxed, Relaxed, |bits| (f64::from_bits(bits) + value).to_bits());
    }

    pub fn into_inner(self) -> f64 {
        f64::from_bits(self.0.into_inner())
    }
}
