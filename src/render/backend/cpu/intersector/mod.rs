//! BVH traversal on the CPU, with the widest SIMD instruction set that is available at run time.

mod stack;
mod traversal_ray;

use fearless_simd::{Level, Simd, dispatch};
use glam::Vec3;
use stack::TraversalStack;
use traversal_ray::TraversalRay;

use crate::compile::geometry::GeometryBuffers;
use crate::kernel::dispatch::ray_query::{AllHitsQuery, ClosestHitQuery, MeshInstance, RayQuery, set_hit_indices};
use crate::kernel::math::Ray;
use crate::kernel::shape::bvh::{ChildRef, WideBvh, pop_lowest_lane};
use crate::kernel::shape::{Geometry, Hit, Intersector, Mesh, Occlusion, ShapeKind, triangle};

/// Intersects rays with a scene's 8-wide BVH.
#[derive(Clone, Copy, Debug)]
pub struct CpuIntersector<'a> {
    geometry: Geometry<'a>,
    bvh: WideBvh<'a>,
    simd_level: Level,
}

impl<'a> CpuIntersector<'a> {
    pub fn new(buffers: &'a GeometryBuffers) -> Self {
        Self { geometry: buffers.as_view(), bvh: buffers.as_bvh_view(), simd_level: Level::new() }
    }
}

impl Intersector for CpuIntersector<'_> {
    #[inline]
    fn intersect_closest(&self, ray: &Ray) -> Option<Hit> {
        let mut query = ClosestHitQuery::new(ray, &self.geometry);
        dispatch!(self.simd_level, simd => self.intersect_scene(simd, ray, &mut query));
        query.into_hit()
    }

    #[inline]
    fn test_occlusion(&self, ray: &Ray) -> Occlusion {
        let mut occlusion = Occlusion::None;
        dispatch!(self.simd_level, simd => self.intersect_scene(simd, ray, &mut occlusion));
        occlusion
    }

    /// Dynamic dispatch compiles the traversal once for all callers.
    #[inline]
    fn for_each_hit(&self, ray: &Ray, mut visit: impl FnMut(Hit)) {
        self.visit_all_hits(ray, &mut visit);
    }
}

/// A returned `true` means that `query` is complete and traversal can stop.
impl CpuIntersector<'_> {
    #[inline(never)]
    fn visit_all_hits(&self, ray: &Ray, visit: &mut dyn FnMut(Hit)) {
        let mut query = AllHitsQuery(visit);
        dispatch!(self.simd_level, simd => self.intersect_scene(simd, ray, &mut query));
    }

    #[inline(always)]
    fn intersect_scene<S: Simd>(&self, simd: S, ray: &Ray, query: &mut impl RayQuery) {
        if self.bvh.unbounded_objects.is_empty()
            || !self
                .bvh
                .unbounded_objects
                .iter()
                .any(|&object_index| self.intersect_object(simd, object_index, ray, query))
        {
            self.traverse_bvh(simd, self.bvh.root, None, ray, query);
        }
    }

    #[inline(always)]
    fn intersect_object<S: Simd>(&self, simd: S, object_index: u32, ray: &Ray, query: &mut impl RayQuery) -> bool {
        if let ShapeKind::Mesh(mesh) = &self.geometry.objects[object_index as usize].shape {
            return self.intersect_mesh(simd, object_index, mesh, ray, query);
        }
        let hit = self.geometry.intersect(object_index, &ray.with_t_max(query.t_max(ray)));
        hit.is_some_and(|hit| query.record_hit(hit, &self.geometry))
    }

    #[inline(never)]
    fn intersect_mesh<S: Simd>(
        &self,
        simd: S,
        object_index: u32,
        mesh: &Mesh,
        ray: &Ray,
        query: &mut impl RayQuery,
    ) -> bool {
        let instance = MeshInstance::new(object_index, mesh, ray.time);
        simd.vectorize(
            #[inline(always)]
            || {
                self.traverse_bvh(
                    simd,
                    mesh.bvh_root,
                    Some(instance),
                    &self.geometry.ray_to_shape_space(object_index, ray),
                    query,
                )
            },
        )
    }

    #[inline(always)]
    fn traverse_bvh<S: Simd, Q: RayQuery>(
        &self,
        simd: S,
        root: u32,
        instance: Option<MeshInstance>,
        ray: &Ray,
        query: &mut Q,
    ) -> bool {
        let traversal_ray = TraversalRay::new(simd, ray);
        let mut storage = TraversalStack::create_storage();
        let mut stack = TraversalStack::new(&mut storage);
        let mut child = ChildRef::from_node(root);
        loop {
            if child.is_node() {
                let node = &self.bvh.nodes[child.index() as usize];
                let (lane_mask, entry_distances) = traversal_ray.intersect_boxes(node, query.t_max(ray));
                if lane_mask != 0 {
                    child = if Q::IS_FRONT_TO_BACK {
                        stack.push_all_but_nearest(lane_mask, &node.children, &entry_distances)
                    } else {
                        stack.push_all_but_one(lane_mask, &node.children)
                    };
                    continue;
                }
            } else if child.is_object() {
                if self.intersect_object(simd, child.index(), ray, query) {
                    return true;
                }
            } else if self.intersect_packet(&traversal_ray, child.index(), instance, ray, query) {
                return true;
            }
            match if Q::IS_FRONT_TO_BACK { stack.pop_within_distance(query.t_max(ray)) } else { stack.pop() } {
                Some(next) => child = next,
                None => return false,
            }
        }
    }

    #[inline(always)]
    fn intersect_packet<S: Simd>(
        &self,
        traversal_ray: &TraversalRay<S>,
        packet_index: u32,
        instance: Option<MeshInstance>,
        ray: &Ray,
        query: &mut impl RayQuery,
    ) -> bool {
        let packets = &self.bvh.packets[packet_index as usize..];
        let blended_vertices;
        let vertices = match instance.and_then(|instance| instance.keyframe_blend) {
            Some((keyframe, blend_weight)) => {
                blended_vertices = traversal_ray.lerp_vertices(
                    &packets[keyframe as usize],
                    &packets[keyframe as usize + 1],
                    blend_weight,
                );
                &blended_vertices
            }
            None => &packets[0].vertices,
        };
        let (mut lane_mask, edge_functions) = traversal_ray.intersect_triangles(vertices);
        while lane_mask != 0 {
            let lane = pop_lowest_lane(&mut lane_mask);
            let get_vertex = |vertex: usize| {
                Vec3::new(vertices[0][vertex][lane], vertices[1][vertex][lane], vertices[2][vertex][lane])
            };
            let edge_functions = Vec3::new(edge_functions[0][lane], edge_functions[1][lane], edge_functions[2][lane]);
            if let Some(hit) = triangle::compute_hit(
                [get_vertex(0), get_vertex(1), get_vertex(2)],
                edge_functions,
                &ray.with_t_max(query.t_max(ray)),
            ) && query.record_hit(set_hit_indices(hit, &packets[0], lane, instance), &self.geometry)
            {
                return true;
            }
        }
        false
    }
}
