//! Counts the volumes that enclose the origin of a ray, from the interfaces that the ray crosses.

/// The crossings of one interface.
#[derive(Clone, Copy, Default)]
struct CrossingCount {
    interface_index: u32,
    /// Exits minus entries so far.
    balance: i32,
    /// The maximum of `balance`: the number of volumes that the ray has left without entering them.
    enclosing_count: i32,
}

/// Counters for the interfaces of highest priority below a limit. The memory is fixed, so a ray that crosses more
/// interfaces than fit is traced again for the rest.
pub struct ContainmentCounter {
    counts: [CrossingCount; Self::CAPACITY],
    len: usize,
    /// Interface indices in this range are counted.
    range: core::ops::Range<u32>,
}

impl ContainmentCounter {
    const CAPACITY: usize = 16;

    pub fn new(end_index: u32) -> Self {
        Self { counts: Default::default(), len: 0, range: 0..end_index }
    }

    pub fn add_crossing(&mut self, interface_index: u32, is_entering: bool) {
        if !self.range.contains(&interface_index) {
            return;
        }
        // `counts` is sorted by decreasing index.
        let position = self.counts[..self.len].partition_point(|count| count.interface_index > interface_index);
        if position == self.len || self.counts[position].interface_index != interface_index {
            if self.len == Self::CAPACITY {
                self.range.start = 1 + interface_index.min(self.counts[self.len - 1].interface_index);
                if position == self.len {
                    return;
                }
                self.len -= 1;
            }
            self.counts.copy_within(position..self.len, position + 1);
            self.counts[position] = CrossingCount { interface_index, ..CrossingCount::default() };
            self.len += 1;
        }
        self.counts[position].balance += if is_entering { -1 } else { 1 };
    }

    /// Ends an event. The crossings of coincident surfaces are simultaneous, so an exit and an entry cancel.
    pub fn finish_event(&mut self) {
        for count in &mut self.counts[..self.len] {
            count.enclosing_count = count.enclosing_count.max(count.balance);
        }
    }

    /// Returns the interface of each enclosing volume, in decreasing priority.
    pub fn iter_enclosing(&self) -> impl Iterator<Item = u32> {
        let counts = self.counts[..self.len].iter();
        counts.flat_map(|count| core::iter::repeat_n(count.interface_index, count.enclosing_count as usize))
    }

    /// Returns the index below which interfaces were not counted; 0 if all were.
    pub fn uncounted_end(&self) -> u32 {
        self.range.start
    }
}
