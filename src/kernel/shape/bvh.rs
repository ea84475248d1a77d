//! The memory layout of the 8-wide bounding volume hierarchy. All BVHs of a scene use the same node and packet tables.

/// The number of children per node, and of triangles per packet.
pub const BVH_WIDTH: usize = 8;
/// The maximum depth of a BVH.
pub const MAX_DEPTH: usize = 72;

/// One value per child or triangle.
pub type Lanes = [f32; BVH_WIDTH];

/// The bounds of up to eight children. Unused lanes hold empty (inverted) bounds.
#[repr(C, align(32))]
#[derive(Clone, Copy, Debug)]
pub struct BvhNode {
    /// Indexed by axis, then by minimum and maximum.
    pub child_bounds: [[Lanes; 2]; 3],
    pub children: [ChildRef; BVH_WIDTH],
}

/// Up to eight triangles. Unused lanes hold degenerate triangles.
///
/// A deforming mesh has one consecutive packet per motion step for each leaf.
#[repr(C, align(32))]
#[derive(Clone, Copy, Debug)]
pub struct TrianglePacket {
    /// Indexed by axis, then by vertex.
    pub vertices: [[Lanes; 3]; 3],
    /// `[object, primitive]` for each lane. In a per-mesh BVH, the object is that of the instance.
    pub primitive_ids: [[u32; 2]; BVH_WIDTH],
}

/// The index of a node, a packet or an object, with its kind in the top two bits.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChildRef(pub u32);

impl ChildRef {
    /// The exclusive upper bound on indices.
    pub const INDEX_LIMIT: u32 = 1 << 30;

    pub fn from_node(index: u32) -> Self {
        Self(index)
    }

    pub fn from_packet(index: u32) -> Self {
        Self(index | Self::INDEX_LIMIT)
    }

    pub fn from_object(index: u32) -> Self {
        Self(index | (2 * Self::INDEX_LIMIT))
    }

    #[inline(always)]
    pub fn is_node(self) -> bool {
        self.0 < Self::INDEX_LIMIT
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.0 >= 2 * Self::INDEX_LIMIT
    }

    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0 % Self::INDEX_LIMIT
    }
}

/// All BVHs of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WideBvh<'a> {
    pub nodes: &'a [BvhNode],
    pub packets: &'a [TrianglePacket],
    /// The top-level node, which contains all baked triangles and all other bounded objects.
    pub root: u32,
    /// The indices of the objects that have no bounds.
    pub unbounded_objects: &'a [u32],
}

/// Clears the lowest set bit of `lane_mask`, which must be nonzero, and returns its index.
#[inline(always)]
pub fn pop_lowest_lane(lane_mask: &mut u32) -> usize {
    let lane = lane_mask.trailing_zeros() as usize % BVH_WIDTH;
    *lane_mask &= *lane_mask - 1;
    lane
}
