//! The GPU's photon index: photons sorted along a Morton curve, under a balanced BVH.

use core::ffi::CStr;

use glam::Vec3;

use super::{DeviceSpan, Kernel};
use crate::kernel::dispatch::range_query;
use crate::kernel::integrator::{Photon, PhotonMaps, PhotonTechnique};
use crate::kernel::math::{Bounds, Ray};

/// A photon's sort key. The sorted order is independent of the order in which threads stored the photons.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct MortonKey {
    /// With `low_bits`: a 96-bit Morton code followed by the 32-bit path index. 32 bits per axis keep nearby photons in
    /// distinct cells even if a few distant ones enlarge the bounds.
    high_bits: u64,
    low_bits: u64,
    /// The index in the unsorted buffer, which increases along each photon path.
    source_index: u64,
}

/// Computes one photon's [`MortonKey`] per thread.
#[repr(C)]
pub struct ComputeMortonKeys {
    pub photons: DeviceSpan<Photon>,
    pub bounds: Bounds,
    pub keys: DeviceSpan<MortonKey>,
}

impl Kernel for ComputeMortonKeys {
    const NAME: &CStr = c"compute_morton_keys";

    unsafe fn run(&self, thread_index: u32, _: u32) {
        let photon = &self.photons.as_slice()[thread_index as usize];
        let max_extent = f64::from(self.bounds.size().max_element());
        let cell = [0, 1, 2].map(|axis| {
            ((f64::from(photon.position[axis]) - f64::from(self.bounds.min[axis])) / max_extent * f64::from(u32::MAX))
                as u32
        });
        let interleave_bit = |code: u128, bit: u32| {
            cell.iter().fold(code, |code, coordinate| code << 1 | u128::from(coordinate >> bit & 1))
        };
        let code = (0..u32::BITS).rev().fold(0, interleave_bit) << 32 | u128::from(photon.path_index);
        // SAFETY: each thread accesses only the key at its own index.
        if let Some(key) = unsafe { self.keys.get_mut(thread_index as usize) } {
            *key =
                MortonKey { high_bits: (code >> 64) as u64, low_bits: code as u64, source_index: thread_index.into() };
        }
    }
}

/// One round of a bitonic sort (Batcher 1968), with one thread per key.
#[repr(C)]
pub struct SortKeys {
    pub keys: DeviceSpan<MortonKey>,
}

impl SortKeys {
    /// Returns, for each round, the XOR mask between the indices of compared keys. Each merge starts by mirroring its
    /// block, so every exchange moves the lower key to the lower index and indices beyond `key_count` can be skipped.
    pub fn generate_partner_masks(key_count: u32) -> impl Iterator<Item = u32> {
        let generate_merge_masks =
            |level: u32| (0..=level).rev().map(move |bit| if bit == level { !(!1 << bit) } else { 1 << bit });
        (0..u32::BITS - key_count.saturating_sub(1).leading_zeros()).flat_map(generate_merge_masks)
    }
}

impl Kernel for SortKeys {
    const NAME: &CStr = c"sort_keys";

    unsafe fn run(&self, thread_index: u32, partner_mask: u32) {
        let partner_index = thread_index ^ partner_mask;
        if thread_index < partner_index
            // SAFETY: a round splits the keys into disjoint pairs, and only the lower thread of a pair accesses it.
            && let Some((low, high)) = unsafe { self.keys.get_mut(thread_index as usize).zip(self.keys.get_mut(partner_index as usize)) }
            && high < low
        {
            core::mem::swap(low, high);
        }
    }
}

/// Copies one photon per thread to its sorted index.
#[repr(C)]
pub struct ReorderPhotons {
    pub keys: DeviceSpan<MortonKey>,
    pub unsorted_photons: DeviceSpan<Photon>,
    pub sorted_photons: DeviceSpan<Photon>,
}

impl Kernel for ReorderPhotons {
    const NAME: &CStr = c"reorder_photons";

    unsafe fn run(&self, thread_index: u32, _: u32) {
        // SAFETY: each thread accesses only the sorted photon at its own index.
        if let Some(photon) = unsafe { self.sorted_photons.get_mut(thread_index as usize) } {
            *photon =
                self.unsorted_photons.as_slice()[self.keys.as_slice()[thread_index as usize].source_index as usize];
        }
    }
}

/// Sorted photons, divided evenly among the leaves of a BVH in the layout of [`range_query::traverse_tree`].
#[repr(C)]
pub struct PhotonIndexView {
    pub photons: DeviceSpan<Photon>,
    pub node_bounds: DeviceSpan<Bounds>,
}

impl PhotonIndexView {
    /// The number of levels below the root.
    #[inline]
    fn height(&self) -> u32 {
        self.node_bounds.len.div_ceil(2).trailing_zeros()
    }

    #[inline]
    fn get_leaf_photons(&self, leaf_index: usize) -> &[Photon] {
        let get_leaf_offset = |leaf_index: usize| ((leaf_index as u64 * self.photons.len) >> self.height()) as usize;
        &self.photons.as_slice()[get_leaf_offset(leaf_index)..get_leaf_offset(leaf_index + 1)]
    }

    #[inline]
    fn for_each_candidate(&self, overlaps: impl Fn(&Bounds) -> bool, mut visit: impl FnMut(&Photon)) {
        range_query::traverse_tree(self.node_bounds.as_slice(), overlaps, |leaf_index| {
            self.get_leaf_photons(leaf_index).iter().for_each(&mut visit)
        });
    }
}

impl PhotonMaps for [PhotonIndexView; PhotonTechnique::ALL.len()] {
    #[inline]
    fn for_each_in_sphere(
        &self,
        technique: PhotonTechnique,
        center: Vec3,
        radius: f32,
        mut visit: impl FnMut(&Photon),
    ) {
        self[technique as usize].for_each_candidate(range_query::make_sphere_overlap_test(center, radius), |photon| {
            if photon.position.distance_squared(center) <= radius * radius {
                visit(photon);
            }
        });
    }

    #[inline]
    fn for_each_in_cone(&self, ray: &Ray, radius: f32, growth: f32, mut visit: impl FnMut(&Photon)) {
        self[PhotonTechnique::VolumeMap as usize].for_each_candidate(
            range_query::make_cone_overlap_test(ray, radius, growth),
            |photon| {
                if range_query::is_in_cone(photon.position, ray, radius, growth) {
                    visit(photon);
                }
            },
        );
    }
}

/// Computes the bounds of one BVH level per round, starting at the leaves, with one thread per node.
#[repr(C)]
pub struct ComputeNodeBounds(pub PhotonIndexView);

impl Kernel for ComputeNodeBounds {
    const NAME: &CStr = c"compute_node_bounds";

    unsafe fn run(&self, thread_index: u32, level: u32) {
        let Self(index) = self;
        let subtree_leaf_count = 1 << level;
        let depth = (index.height() - level) as usize;
        // In depth-first order, a node is preceded by its ancestors, and by one full subtree for each right turn on the
        // path from the root.
        let node_index = depth + 2 * subtree_leaf_count * thread_index as usize - thread_index.count_ones() as usize;
        let get_bounds_mut = |node_index: usize| {
            // SAFETY: a node is accessed by its own thread, and in the next round by its parent's.
            unsafe { index.node_bounds.get_mut(node_index) }.expect("node_index is within node_bounds")
        };
        *get_bounds_mut(node_index) = match level {
            0 => {
                Bounds::from_points(index.get_leaf_photons(thread_index as usize).iter().map(|photon| photon.position))
            }
            _ => get_bounds_mut(node_index + 1).union(*get_bounds_mut(node_index + subtree_leaf_count)),
        };
    }
}
