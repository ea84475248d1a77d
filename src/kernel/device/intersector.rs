//! Scalar BVH traversal for one GPU thread, over the same 8-wide BVH as the CPU's.

use core::mem::MaybeUninit;

use glam::Vec3;

use super::LaunchParams;
use super::traversal_ray::{FULL_LANE_MASK, PacketVertices, TraversalRay};
use crate::kernel::dispatch::ray_query::{AllHitsQuery, ClosestHitQuery, MeshInstance, RayQuery, set_hit_indices};
use crate::kernel::math::Ray;
use crate::kernel::shape::bvh::{MAX_DEPTH, WideBvh, pop_lowest_lane};
use crate::kernel::shape::{Geometry, Hit, Intersector, Occlusion, ShapeKind, triangle};

pub struct ScalarIntersector<'a> {
    geometry: &'a Geometry<'a>,
    bvh: &'a WideBvh<'a>,
}

impl Intersector for ScalarIntersector<'_> {
    #[inline(never)]
    fn intersect_closest(&self, ray: &Ray) -> Option<Hit> {
        let mut query = ClosestHitQuery::new(ray, self.geometry);
        self.intersect_scene(ray, &mut query);
        query.into_hit()
    }

    #[inline(never)]
    fn test_occlusion(&self, ray: &Ray) -> Occlusion {
        let mut occlusion = Occlusion::None;
        self.intersect_scene(ray, &mut occlusion);
        occlusion
    }

    #[inline(never)]
    fn for_each_hit(&self, ray: &Ray, visit: impl FnMut(Hit)) {
        self.intersect_scene(ray, &mut AllHitsQuery(visit));
    }
}

/// A returned `true` means that `query` is complete and traversal can stop.
impl<'a> ScalarIntersector<'a> {
    pub fn new(launch_params: &'a LaunchParams<'a>) -> Self {
        Self { geometry: &launch_params.scene.geometry, bvh: &launch_params.bvh }
    }

    fn intersect_scene<Q: RayQuery>(&self, ray: &Ray, query: &mut Q) {
        let intersect_object = |object_index, query: &mut Q| self.intersect_object(object_index, ray, query);
        if !self.bvh.unbounded_objects.iter().any(|&object_index| intersect_object(object_index, query)) {
            self.traverse_bvh(self.bvh.root, None, ray, query, intersect_object);
        }
    }

    fn intersect_object(&self, object_index: u32, ray: &Ray, query: &mut impl RayQuery) -> bool {
        if let ShapeKind::Mesh(mesh) = &self.geometry.objects[object_index as usize].shape {
            let instance = MeshInstance::new(object_index, mesh, ray.time);
            let ray = self.geometry.ray_to_shape_space(object_index, ray);
            // A mesh's BVH has no object leaves.
            return self.traverse_bvh(mesh.bvh_root, Some(instance), &ray, query, |_, _| false);
        }
        let hit = self.geometry.intersect(object_index, &ray.with_t_max(query.t_max(ray)));
        hit.is_some_and(|hit| query.record_hit(hit, self.geometry))
    }

    /// The driver reserves stack memory for every resident thread, so the traversal stack has only one entry per level:
    /// a node and the mask of its unvisited children, whose boxes are tested again after a pop.
    fn traverse_bvh<Q: RayQuery>(
        &self,
        root: u32,
        instance: Option<MeshInstance>,
        ray: &Ray,
        query: &mut Q,
        intersect_object: impl Fn(u32, &mut Q) -> bool,
    ) -> bool {
        let traversal_ray = TraversalRay::new(ray);
        let nodes = self.bvh.nodes;
        let mut stack = [MaybeUninit::uninit(); MAX_DEPTH];
        let mut depth = 0;
        let mut node_index = root;
        let mut lane_mask = FULL_LANE_MASK;
        loop {
            // An inner loop, so that all threads of a warp reach a leaf before any intersects one (the while-while
            // traversal of Aila and Laine 2009).
            let leaf = loop {
                if lane_mask == 0 {
                    if depth == 0 {
                        return false;
                    }
                    depth -= 1;
                    // SAFETY: `depth` is incremented only after the entry at `depth` is written.
                    (node_index, lane_mask) = unsafe { stack[depth].assume_init() };
                }
                let node = &nodes[node_index as usize];
                let Some(lane) = traversal_ray.pop_nearest_lane(node, &mut lane_mask, query.t_max(ray)) else {
                    continue;
                };
                let child = node.children[lane];
                if !child.is_node() {
                    break child;
                }
                if lane_mask != 0 {
                    stack[depth].write((node_index, lane_mask));
                    depth += 1;
                }
                node_index = child.index();
                lane_mask = FULL_LANE_MASK;
            };
            let is_complete = match leaf.is_object() {
                true => intersect_object(leaf.index(), query),
                false => self.intersect_packet(&traversal_ray, leaf.index(), instance, ray, query),
            };
            if is_complete {
                return true;
            }
        }
    }

    #[inline(always)]
    fn intersect_packet(
        &self,
        traversal_ray: &TraversalRay,
        packet_index: u32,
        instance: Option<MeshInstance>,
        ray: &Ray,
        query: &mut impl RayQuery,
    ) -> bool {
        let packets = &self.bvh.packets[packet_index as usize..];
        let vertices = match instance.and_then(|instance| instance.keyframe_blend) {
            Some((keyframe, blend_weight)) => PacketVertices {
                keyframe: &packets[keyframe as usize],
                next_keyframe: Some((&packets[keyframe as usize + 1], blend_weight)),
            },
            None => PacketVertices { keyframe: &packets[0], next_keyframe: None },
        };
        let mut lane_mask = traversal_ray.intersect_triangles(vertices);
        while lane_mask != 0 {
            let lane = pop_lowest_lane(&mut lane_mask);
            let get_vertex = |vertex| Vec3::from([0, 1, 2].map(|axis| vertices.get_coordinate(axis, vertex, lane)));
            if let Some(edge_functions) = traversal_ray.eval_edge_functions(vertices, lane)
                && let Some(hit) = triangle::compute_hit(
                    [get_vertex(0), get_vertex(1), get_vertex(2)],
                    edge_functions,
                    &ray.with_t_max(query.t_max(ray)),
                )
                && query.record_hit(set_hit_indices(hit, &packets[0], lane, instance), self.geometry)
            {
                return true;
            }
        }
        false
    }
}
