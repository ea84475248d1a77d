//! Collapses binary BVHs into eight-wide nodes and triangle packets.

use rayon::prelude::*;

use super::{BinaryBvh, BinaryNode, PrimitiveRef, collect_wide_children_of_pair};
use crate::compile::geometry::mesh::TriangleMesh;
use crate::kernel::math::INVALID_INDEX;
use crate::kernel::shape::bvh::{BVH_WIDTH, BvhNode, ChildRef, TrianglePacket};

const MIN_PACKETS_PER_TASK: usize = 512;
const EMPTY_PACKET: TrianglePacket =
    TrianglePacket { vertices: [[[0.0; BVH_WIDTH]; 3]; 3], primitive_ids: [[INVALID_INDEX; 2]; BVH_WIDTH] };

/// The nodes and triangle packets of all BVHs.
#[derive(Debug, Default)]
pub struct WideBvhBuffers {
    pub nodes: Vec<BvhNode>,
    pub packets: Vec<TrianglePacket>,
}

impl WideBvhBuffers {
    /// Appends `binary_bvh` and returns its root index. `get_mesh` maps an object index to its mesh, which must have
    /// `motion_step_count` motion steps.
    pub fn add_bvh<'a>(
        &mut self,
        binary_bvh: &BinaryBvh,
        motion_step_count: usize,
        get_mesh: impl Fn(u32) -> &'a TriangleMesh + Sync,
    ) -> u32 {
        // Unused lanes point at the first leaf of this BVH, which is empty.
        let packet_offset = self.packets.len();
        let mut collapser =
            BvhCollapser { nodes: &mut self.nodes, binary_bvh, leaves: vec![&[]], packet_offset, motion_step_count };
        let root = collapser.add_node(binary_bvh.root.as_ref());
        let leaves = collapser.leaves;
        let packets = (0..leaves.len() * motion_step_count).into_par_iter().with_min_len(MIN_PACKETS_PER_TASK);
        self.packets.par_extend(
            packets.map(|index| build_packet(leaves[index / motion_step_count], index % motion_step_count, &get_mesh)),
        );
        root
    }
}

struct BvhCollapser<'a> {
    nodes: &'a mut Vec<BvhNode>,
    binary_bvh: &'a BinaryBvh,
    leaves: Vec<&'a [PrimitiveRef]>,
    packet_offset: usize,
    motion_step_count: usize,
}

impl BvhCollapser<'_> {
    fn add_node(&mut self, binary_node: Option<&BinaryNode>) -> u32 {
        let mut children = Vec::with_capacity(BVH_WIDTH);
        match binary_node.and_then(|binary_node| binary_node.children.as_ref()) {
            Some(child_pair) => collect_wide_children_of_pair(child_pair, BVH_WIDTH, &mut children),
            None => children.extend(binary_node),
        }
        let index = self.nodes.len();
        let child_bounds = [[[f32::INFINITY; BVH_WIDTH], [f32::NEG_INFINITY; BVH_WIDTH]]; 3];
        self.nodes
            .push(BvhNode { child_bounds, children: [ChildRef::from_packet(self.packet_offset as u32); BVH_WIDTH] });
        for (lane, binary_node) in children.into_iter().enumerate() {
            let child = if binary_node.is_leaf {
                self.add_leaf(binary_node)
            } else {
                ChildRef::from_node(self.add_node(Some(binary_node)))
            };
            let node = &mut self.nodes[index];
            node.children[lane] = child;
            for (axis, [low, high]) in node.child_bounds.iter_mut().enumerate() {
                (low[lane], high[lane]) = (binary_node.bounds.min[axis], binary_node.bounds.max[axis]);
            }
        }
        index as u32
    }

    fn add_leaf(&mut self, binary_node: &BinaryNode) -> ChildRef {
        let primitives = &self.binary_bvh.primitives
            [binary_node.primitive_range.start as usize..binary_node.primitive_range.end as usize];
        if primitives[0].primitive_index() == INVALID_INDEX {
            return ChildRef::from_object(primitives[0].object_index());
        }
        self.leaves.push(primitives);
        ChildRef::from_packet((self.packet_offset + (self.leaves.len() - 1) * self.motion_step_count) as u32)
    }
}

fn build_packet<'a>(
    primitives: &[PrimitiveRef],
    motion_step: usize,
    get_mesh: impl Fn(u32) -> &'a TriangleMesh,
) -> TrianglePacket {
    let mut packet = EMPTY_PACKET;
    for (lane, primitive) in (0..BVH_WIDTH).zip(primitives) {
        let mesh = get_mesh(primitive.object_index());
        let positions =
            if motion_step == 0 { &mesh.positions } else { &mesh.positions[motion_step * mesh.vertex_count()..] };
        for (corner, vertex) in mesh.triangles[primitive.primitive_index() as usize].into_iter().enumerate() {
            for (lanes, coordinate) in packet.vertices.iter_mut().zip(positions[vertex as usize].to_array()) {
                lanes[corner][lane] = coordinate;
            }
        }
        packet.primitive_ids[lane] = [primitive.object_index(), primitive.primitive_index()];
    }
    packet
}
