//! The node hierarchy of a glTF file, flattened so that parents precede their children.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, DVec4, Vec3, Vec4};

use super::document::Document;
use super::json::{Node, Root};
use super::value::Integer;
use crate::formats::asset::ParseResult;
use crate::scene::limits::MAX_OBJECTS;

/// The scale that replaces a zero scale along one axis, relative to the geometric mean of the other two.
const FLATTENED_SCALE_RATIO: f64 = 1e-5;
/// A singular value below this fraction of the largest counts as zero.
const RANK_TOLERANCE: f64 = 1e-10;

pub(super) struct NodeHierarchy {
    /// The nodes of the displayed scene, in depth-first order.
    pub scene_nodes: Vec<Integer>,
    /// The parent of each node.
    pub parents: Vec<Option<Integer>>,
    /// The world transform of each node, without animation.
    pub static_transforms: Vec<DAffine3>,
}

/// A node's local transform as translation, rotation and scale, which are the properties that can be animated.
#[derive(Clone, Copy)]
pub(super) struct TrsTransform {
    pub translation: DVec3,
    pub rotation: DVec4,
    pub scale: DVec3,
}

impl TrsTransform {
    pub fn from_node(node: &Node) -> Self {
        Self {
            translation: node.translation.map_or(Vec3::ZERO, Vec3::from).as_dvec3(),
            rotation: node.rotation.map_or(Vec4::W, Vec4::from).as_dvec4(),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from).as_dvec3(),
        }
    }

    pub fn to_affine(self) -> DAffine3 {
        let rotation = DQuat::from_vec4(self.rotation.normalize_or(DVec4::W));
        DAffine3::from_scale_rotation_translation(self.scale, rotation, self.translation)
    }
}

pub(super) fn compute_local_transform(node: &Node) -> DAffine3 {
    match &node.matrix {
        Some(columns) => DAffine3::from_mat4(DMat4::from_cols_array(&columns.map(f64::from))),
        None => TrsTransform::from_node(node).to_affine(),
    }
}

impl NodeHierarchy {
    /// The displayed scene is the file's default, or else the first that has nodes. A file without scenes displays all
    /// of its nodes.
    pub fn new(root: &Root) -> ParseResult<Self> {
        let node_count = root.nodes.len();
        let mut is_child = vec![false; node_count];
        for child in root.nodes.iter().flat_map(|node| &node.children).filter(|child| child.0 < node_count) {
            is_child[child.0] = true;
        }
        let top_nodes: Vec<_> = (0..node_count).filter(|&index| !is_child[index]).map(Integer).collect();
        let scene = match root.scene {
            Some(index) => Some(root.scenes.get(index)?),
            None => root.scenes.iter().find(|scene| !scene.nodes.is_empty()),
        };
        let mut hierarchy = Self {
            scene_nodes: Vec::new(),
            parents: vec![None; node_count],
            static_transforms: vec![DAffine3::IDENTITY; node_count],
        };
        let mut is_visited = vec![false; node_count];
        hierarchy.scene_nodes =
            hierarchy.visit_trees(root, scene.map_or(&top_nodes, |scene| &scene.nodes), &mut is_visited)?;
        // Some exporters leave a skin's joints out of the scene.
        if !root.skins.is_empty() {
            let other_nodes: Vec<_> = top_nodes.into_iter().filter(|node| !is_visited[node.0]).collect();
            hierarchy.visit_trees(root, &other_nodes, &mut is_visited)?;
        }
        Ok(hierarchy)
    }

    /// Records the parent and transform of `top_nodes` and their descendants, and returns them in depth-first order.
    fn visit_trees(
        &mut self,
        root: &Root,
        top_nodes: &[Integer],
        is_visited: &mut [bool],
    ) -> ParseResult<Vec<Integer>> {
        let mut stack: Vec<(Integer, Option<Integer>)> = top_nodes.iter().rev().map(|&index| (index, None)).collect();
        let mut visited_nodes = Vec::new();
        while let Some((index, parent)) = stack.pop() {
            let node = root.nodes.get(index)?;
            if std::mem::replace(&mut is_visited[index.0], true) {
                return Err(format!("node {index} is its own ancestor, or has two parents"));
            }
            let world_from_parent = parent.map_or(DAffine3::IDENTITY, |parent| self.static_transforms[parent.0]);
            let world_from_node = world_from_parent * compute_local_transform(node);
            if !world_from_node.is_finite() {
                return Err(format!("node {index} has a transform that is not finite"));
            }
            self.parents[index.0] = parent;
            self.static_transforms[index.0] = world_from_node;
            stack.extend(node.children.iter().rev().map(|&child| (child, Some(index))));
            visited_nodes.push(index);
        }
        Ok(visited_nodes)
    }

    /// Returns, for each node, whether it is in the scene and `predicate` holds for it or for one of its ancestors.
    pub fn propagate_flag(&self, predicate: impl Fn(Integer) -> bool) -> Vec<bool> {
        let mut flags = vec![false; self.parents.len()];
        for &node in &self.scene_nodes {
            flags[node.0] = self.parents[node.0].is_some_and(|parent| flags[parent.0]) || predicate(node);
        }
        flags
    }
}

/// Returns the node-space transform of each instance of a node's mesh. `object_count`, the number of objects already in
/// the scene, counts towards [`MAX_OBJECTS`].
pub(super) fn read_instance_transforms(
    document: &Document,
    node: &Node,
    object_count: usize,
) -> ParseResult<Vec<DAffine3>> {
    let Some(instancing) = &node.extensions.instancing else { return Ok(vec![DAffine3::IDENTITY]) };
    let find_accessor = |name: &str| instancing.attributes.get(name).copied();
    let read_vectors =
        |name| find_accessor(name).map_or(Ok(Vec::new()), |index| document.read_elements(index, DVec3::from_array));
    let translations = read_vectors("TRANSLATION")?;
    let scales = read_vectors("SCALE")?;
    let rotations =
        find_accessor("ROTATION").map_or(Ok(Vec::new()), |index| document.read_elements(index, DVec4::from_array))?;
    let instance_count = translations.len().max(rotations.len()).max(scales.len());
    if object_count + instance_count > MAX_OBJECTS {
        return Err(format!("the scene has more than the limit of {MAX_OBJECTS} objects"));
    }
    let transforms = (0..instance_count).map(|index| TrsTransform {
        translation: translations.get(index).copied().unwrap_or(DVec3::ZERO),
        rotation: rotations.get(index).copied().unwrap_or(DVec4::W),
        scale: scales.get(index).copied().unwrap_or(DVec3::ONE),
    });
    Ok(transforms.map(TrsTransform::to_affine).collect())
}

/// Returns det(`linear`) times its inverse transpose, which transforms normals and exists for singular matrices too.
pub(super) fn compute_cofactor_matrix(linear: DMat3) -> DMat3 {
    let DMat3 { x_axis, y_axis, z_axis } = linear;
    DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis))
}

/// Returns `affine`, with a small thickness if it flattens space into a plane. Returns `None` if it collapses space
/// into a line or a point, which is how glTF files hide nodes.
pub(super) fn make_invertible(affine: DAffine3) -> Option<DAffine3> {
    let compute_norm = |matrix: DMat3| matrix.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>().sqrt();
    let linear = affine.matrix3;
    let cofactors = compute_cofactor_matrix(linear);
    // With singular values a ≥ b ≥ c, these are about a and ab, and the determinant is abc.
    let length_scale = compute_norm(linear);
    let area_scale = compute_norm(cofactors);
    if area_scale <= RANK_TOLERANCE * length_scale * length_scale {
        return None;
    }
    if linear.determinant().abs() > RANK_TOLERANCE * length_scale * area_scale {
        return Some(affine);
    }
    // The cofactor matrix of a rank-2 matrix maps its null vector to the normal of its image plane.
    Some(DAffine3 { matrix3: linear + cofactors * (FLATTENED_SCALE_RATIO / area_scale.sqrt()), ..affine })
}
