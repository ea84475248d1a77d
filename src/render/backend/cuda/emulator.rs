//! A GPU emulator for tests: device memory is the heap, and a launch is a loop over thread indices.

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::driver::PTX;
use super::executor::{ALIGNMENT, EntryPoint, Executor, Result};
use crate::render::DeviceError;

pub struct Emulator {
    /// The size of the emulated device memory.
    pub capacity_bytes: usize,
    /// Runs threads serially in descending order. A GPU guarantees no order.
    pub reverses_thread_order: bool,
    pub allocated_bytes: AtomicUsize,
    /// Makes every launch fail.
    pub should_fail_launches: AtomicBool,
}

impl Default for Emulator {
    fn default() -> Self {
        Self {
            capacity_bytes: usize::MAX,
            reverses_thread_order: false,
            allocated_bytes: 0.into(),
            should_fail_launches: false.into(),
        }
    }
}

fn make_allocation_layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, ALIGNMENT).unwrap()
}

impl Executor for Emulator {
    fn name(&self) -> String {
        "emulator".into()
    }

    fn wave_size(&self) -> u32 {
        300
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        assert!(bytes > 0, "bytes = 0, which the driver rejects");
        let add_within_capacity = |allocated_bytes: usize| {
            allocated_bytes.checked_add(bytes).filter(|&allocated_bytes| allocated_bytes <= self.capacity_bytes)
        };
        self.allocated_bytes.try_update(Relaxed, Relaxed, add_within_capacity).map_err(|_| DeviceError::Memory)?;
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc_zeroed(make_allocation_layout(bytes)) };
        if address.is_null() { Err(DeviceError::Memory) } else { Ok(address as u64) }
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        self.allocated_bytes.fetch_sub(bytes, Relaxed);
        // SAFETY: the caller's contract.
        unsafe { alloc::dealloc(address as *mut u8, make_allocation_layout(bytes)) }
    }

    unsafe fn write(&self, address: u64, bytes: &[MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { bytes.as_ptr().copy_to(address as *mut _, bytes.len()) };
        Ok(())
    }

    unsafe fn read(&self, address: u64, bytes: &mut [MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { bytes.as_mut_ptr().copy_from(address as *const _, bytes.len()) };
        Ok(())
    }

    unsafe fn launch(&self, entry: EntryPoint, arguments: u64, round: u32, threads: Range<u32>) -> Result<()> {
        static ENTRY_POINT_NAMES: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
            PTX.lines().filter_map(|line| line.strip_prefix(".visible .entry ")?.strip_suffix('(')).collect()
        });
        assert!(
            ENTRY_POINT_NAMES.contains(&entry.name.to_str().unwrap()),
            "the PTX has no entry point {:?}",
            entry.name
        );
        assert!(!threads.is_empty(), "threads is empty, which the driver rejects");
        if self.should_fail_launches.load(Relaxed) {
            return Err(DeviceError::Fault("injected launch failure".into()));
        }
        // SAFETY: the caller's contract.
        let run_thread = |thread| unsafe { (entry.host_function)(arguments, thread, round) };
        if self.reverses_thread_order {
            threads.rev().for_each(run_thread)
        } else {
            threads.into_par_iter().for_each(run_thread)
        }
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}
