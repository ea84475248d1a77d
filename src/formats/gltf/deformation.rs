//! Morph targets, linear blend skinning and the transformation of vertices.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3, Vec4Swizzles};

use super::file::GltfFile;
use super::nodes::compute_cofactor_matrix;
use super::primitive::PrimitiveReader;
use super::value::Integer;
use crate::formats::asset::ParseResult;
use crate::scene::MeshData;

/// Adds the displacements of each morph target, times its weight, to the vertices of `mesh`.
pub(super) fn apply_morph_targets(mesh: &mut MeshData, reader: &PrimitiveReader, weights: &[f32]) -> ParseResult<()> {
    for (target, &weight) in reader.primitive.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
        let read_offsets = |name: &str| -> ParseResult<_> {
            let offsets = target.get(name).map(|&index| reader.read_vertex_accessor::<3, Vec3>(index)).transpose()?;
            Ok(offsets.into_iter().flatten().map(move |offset| weight * offset))
        };
        mesh.positions.iter_mut().zip(read_offsets("POSITION")?).for_each(|(position, offset)| *position += offset);
        let vector_attributes = [("NORMAL", &mut mesh.normals), ("COLOR_0", &mut mesh.colors)];
        for (name, values) in vector_attributes {
            values.iter_mut().flatten().zip(read_offsets(name)?).for_each(|(value, offset)| *value += offset);
        }
        if let Some(tangents) = &mut mesh.tangents {
            tangents
                .iter_mut()
                .zip(read_offsets("TANGENT")?)
                .for_each(|(tangent, offset)| *tangent += offset.extend(0.0));
        }
    }
    Ok(())
}

/// Returns the transform from mesh space to world space for each joint of `skin`, at `time` or without animation.
pub(super) fn compute_joint_transforms(
    file: &GltfFile,
    skin: Integer,
    time: Option<f64>,
) -> ParseResult<Vec<DAffine3>> {
    let json = file.document.root.skins.get(skin)?;
    let mut transforms = file.eval_world_transforms(&json.joints, time)?;
    if let Some(index) = json.inverse_bind_matrices {
        let matrices = file.document.read_elements(index, |columns| DMat4::from_cols_array(&columns))?;
        if matrices.len() < transforms.len() {
            return Err(format!(
                "skin {skin} has {} joints but {} inverse bind matrices",
                transforms.len(),
                matrices.len()
            ));
        }
        for (transform, matrix) in transforms.iter_mut().zip(matrices) {
            let linear = DMat3::from_mat4(matrix);
            *transform *= DAffine3::from_mat3_translation(linear, matrix.w_axis.xyz());
        }
    }
    Ok(transforms)
}

/// Moves the vertices of `mesh` to world space by the weighted mean of their joints' transforms. A vertex without
/// weights takes `world_from_node`.
pub(super) fn apply_skin(
    mesh: &mut MeshData,
    reader: &PrimitiveReader,
    joint_transforms: &[DAffine3],
    world_from_node: DAffine3,
) -> ParseResult<()> {
    // The last entry of each matrix is the sum of the weights.
    let mut weighted_sums = vec![DMat4::ZERO; mesh.positions.len()];
    for set in 0.. {
        let joints = reader.read_attribute::<4, [f32; 4]>(&format!("JOINTS_{set}"))?;
        let weights = reader.read_attribute::<4, [f32; 4]>(&format!("WEIGHTS_{set}"))?;
        let (Some(joints), Some(weights)) = (joints, weights) else { break };
        for ((sum, joints), weights) in weighted_sums.iter_mut().zip(joints).zip(weights) {
            for (joint, weight) in joints.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
                let transform = joint_transforms.get(joint as usize).ok_or_else(|| {
                    format!("a vertex uses joint {joint}, but its skin has only {} joints", joint_transforms.len())
                })?;
                *sum += DMat4::from(*transform) * f64::from(weight);
            }
        }
    }
    transform_vertices(mesh, |vertex| match weighted_sums[vertex] {
        sum if sum.w_axis.w > 0.0 => DAffine3::from_mat4(sum / sum.w_axis.w),
        _ => world_from_node,
    });
    Ok(())
}

/// Transforms each vertex by `get_transform(vertex_index)`. Mirrored triangles are rewound, so that they face outward.
pub(super) fn transform_vertices(mesh: &mut MeshData, get_transform: impl Fn(usize) -> DAffine3) {
    let to_unit_vector = |vector: DVec3| vector.normalize_or_zero().as_vec3();
    let mut is_mirrored = Vec::with_capacity(mesh.positions.len());
    for (vertex, position) in mesh.positions.iter_mut().enumerate() {
        let transform = get_transform(vertex);
        let handedness = transform.matrix3.determinant().signum();
        is_mirrored.push(handedness < 0.0);
        *position = transform.transform_point3(position.as_dvec3()).as_vec3();
        if let Some(normals) = &mut mesh.normals {
            let normal = compute_cofactor_matrix(transform.matrix3) * normals[vertex].as_dvec3();
            normals[vertex] = to_unit_vector(normal * handedness);
        }
        if let Some(tangents) = &mut mesh.tangents {
            let tangent = tangents[vertex];
            let direction = to_unit_vector(transform.matrix3 * tangent.xyz().as_dvec3());
            tangents[vertex] = direction.extend(tangent.w * handedness as f32);
        }
    }
    let is_mirrored_triangle = |triangle: &&mut [u32; 3]| triangle.iter().all(|&vertex| is_mirrored[vertex as usize]);
    mesh.triangles.iter_mut().filter(is_mirrored_triangle).for_each(|triangle| triangle.swap(1, 2));
}
