//! Path splitting without recursion.

use crate::kernel::bsdf::BsdfSample;

const CAPACITY: usize = 12;

/// The branches of a split path that have not been traced yet.
pub(super) struct PathStack<B> {
    entries: [Option<B>; CAPACITY],
    count: usize,
}

impl<B: Copy> PathStack<B> {
    #[inline]
    pub fn new() -> Self {
        Self { entries: [None; CAPACITY], count: 0 }
    }

    #[inline]
    pub fn has_capacity_for(&self, additional_count: usize) -> bool {
        self.count + additional_count <= self.entries.len()
    }

    #[inline]
    pub fn push(&mut self, branch: B) {
        self.entries[self.count] = Some(branch);
        self.count += 1;
    }

    #[inline]
    pub fn pop(&mut self) -> Option<B> {
        self.count = self.count.checked_sub(1)?;
        self.entries[self.count]
    }
}

/// Returns the two Fresnel branches, the more probable one first.
#[inline]
pub(super) fn sort_by_probability([first, second]: [BsdfSample; 2]) -> [BsdfSample; 2] {
    if first.pdf >= second.pdf { [first, second] } else { [second, first] }
}
