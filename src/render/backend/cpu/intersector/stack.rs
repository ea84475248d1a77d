//! The BVH traversal stack: child nodes that a ray has yet to visit.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use crate::kernel::shape::bvh::{BVH_WIDTH, ChildRef, Lanes, MAX_DEPTH, pop_lowest_lane};

const STACK_CAPACITY: usize = MAX_DEPTH * BVH_WIDTH;

/// The ray's entry distance in the high 32 bits and a child in the low 32. Distances are non-negative, so comparing
/// entries as integers orders them by distance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StackEntry(u64);

impl StackEntry {
    #[inline(always)]
    fn new(child: ChildRef, distance: f32) -> Self {
        Self(u64::from(distance.to_bits()) << 32 | u64::from(child.0))
    }

    #[inline(always)]
    fn child(self) -> ChildRef {
        ChildRef(self.0 as u32)
    }

    #[inline(always)]
    fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    /// Returns the nearer and the farther entry, without branching.
    #[inline(always)]
    fn min_max(self, other: Self) -> (Self, Self) {
        (select_unpredictable(self < other, self, other), select_unpredictable(self < other, other, self))
    }
}

/// The storage is uninitialized, because clearing it would cost more than most traversals. It is borrowed so that `len`
/// can stay in a register.
pub(super) struct TraversalStack<'a> {
    entries: &'a mut [MaybeUninit<StackEntry>; STACK_CAPACITY],
    len: usize,
}

impl<'a> TraversalStack<'a> {
    #[inline(always)]
    pub fn create_storage() -> [MaybeUninit<StackEntry>; STACK_CAPACITY] {
        [const { MaybeUninit::uninit() }; STACK_CAPACITY]
    }

    #[inline(always)]
    pub fn new(entries: &'a mut [MaybeUninit<StackEntry>; STACK_CAPACITY]) -> Self {
        Self { entries, len: 0 }
    }

    #[inline(always)]
    fn push(&mut self, entry: StackEntry) {
        self.entries[self.len].write(entry);
        self.len += 1;
    }

    #[inline(always)]
    fn as_mut_slice(&mut self) -> &mut [StackEntry] {
        // SAFETY: only `push` raises the length, after writing the entry at the old one.
        unsafe { self.entries[..self.len].assume_init_mut() }
    }

    #[inline(always)]
    fn pop_entry(&mut self) -> Option<StackEntry> {
        let entry = *self.as_mut_slice().last()?;
        self.len -= 1;
        Some(entry)
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<ChildRef> {
        self.pop_entry().map(StackEntry::child)
    }

    /// Pops the next child whose entry distance is at most `t_max`, and discards those above it.
    #[inline(always)]
    pub fn pop_within_distance(&mut self, t_max: f32) -> Option<ChildRef> {
        loop {
            let entry = self.pop_entry()?;
            if entry.distance() <= t_max {
                return Some(entry.child());
            }
        }
    }

    /// Returns one of the children in `lane_mask`, which must be non-zero, and pushes the others.
    #[inline(always)]
    pub fn push_all_but_one(&mut self, mut lane_mask: u32, children: &[ChildRef; BVH_WIDTH]) -> ChildRef {
        let mut child = children[pop_lowest_lane(&mut lane_mask)];
        while lane_mask != 0 {
            self.push(StackEntry::new(child, 0.0));
            child = children[pop_lowest_lane(&mut lane_mask)];
        }
        child
    }

    /// Returns the nearest child in `lane_mask`, which must be non-zero, and pushes the others, farthest first.
    #[inline(always)]
    pub fn push_all_but_nearest(
        &mut self,
        mut lane_mask: u32,
        children: &[ChildRef; BVH_WIDTH],
        distances: &Lanes,
    ) -> ChildRef {
        let get_entry = |lane: usize| StackEntry::new(children[lane], distances[lane]);
        let first_lane = pop_lowest_lane(&mut lane_mask);
        if lane_mask == 0 {
            return children[first_lane];
        }
        let (nearest, second) = get_entry(first_lane).min_max(get_entry(pop_lowest_lane(&mut lane_mask)));
        if lane_mask == 0 {
            self.push(second);
            return nearest.child();
        }
        let (mut nearest, other) = nearest.min_max(get_entry(pop_lowest_lane(&mut lane_mask)));
        let (second, third) = second.min_max(other);
        let start = self.len;
        self.push(third);
        self.push(second);
        while lane_mask != 0 {
            let mut inserted;
            (nearest, inserted) = nearest.min_max(get_entry(pop_lowest_lane(&mut lane_mask)));
            for stacked in &mut self.as_mut_slice()[start..] {
                (inserted, *stacked) = inserted.min_max(*stacked);
            }
            self.push(inserted);
        }
        nearest.child()
    }
}
