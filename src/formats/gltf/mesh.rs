//! Loads one glTF mesh, or a whole scene merged into one mesh.

use std::rc::Rc;

use glam::{DAffine3, Vec2, Vec3, Vec4};

use super::deformation::{apply_morph_targets, apply_skin, compute_joint_transforms, transform_vertices};
use super::file::GltfFile;
use super::json::Primitive;
use super::material::import_material;
use super::nodes::{make_invertible, read_instance_transforms};
use super::primitive::{PrimitiveReader, VertexColors, get_triangle_primitives};
use super::texture::VertexInputs;
use super::value::Integer;
use crate::formats::asset::ParseResult;
use crate::formats::mesh_data::append_mesh;
use crate::scene::limits::MAX_GLTF_MESH_ELEMENTS;
use crate::scene::material::Pbr;
use crate::scene::{Material, MeshData, MeshPart};

/// The morph weights and the skin of a mesh in one node.
struct Pose {
    morph_weights: Vec<f32>,
    /// The transforms from mesh space to world space, if the node has a skin.
    joint_transforms: Option<Vec<DAffine3>>,
    world_from_node: DAffine3,
}

struct MeshInstance {
    mesh: Integer,
    pose: Rc<Pose>,
    /// Applied after the pose.
    transform: Option<DAffine3>,
}

/// Returns mesh `index` in object space or, if `index` is `None`, all visible mesh instances merged in world space.
/// Animation is ignored.
pub(in crate::formats) fn load_mesh(file: &GltfFile, index: Option<u32>) -> ParseResult<MeshData> {
    let Some(index) = index else { return merge_instances(file, &list_scene_instances(file)?, None) };
    let mesh = Integer(index as usize);
    let morph_weights = file.document.root.meshes.get(mesh)?.weights.clone();
    let pose = Pose { morph_weights, joint_transforms: None, world_from_node: DAffine3::IDENTITY };
    merge_instances(file, &[MeshInstance { mesh, pose: pose.into(), transform: None }], None)
}

/// Returns mesh `index` with the morph weights and skin of `node`, and with its materials, at `time`. It is in world
/// space if the node has a skin, and in object space otherwise.
pub(in crate::formats) fn load_posed_mesh(file: &GltfFile, index: u32, node: u32, time: f64) -> ParseResult<MeshData> {
    let mesh = Integer(index as usize);
    let pose = Pose::eval(file, Integer(node as usize), mesh, Some(time))?;
    merge_instances(file, &[MeshInstance { mesh, pose: pose.into(), transform: None }], Some(time))
}

impl Pose {
    fn eval(file: &GltfFile, node: Integer, mesh: Integer, time: Option<f64>) -> ParseResult<Self> {
        let root = &file.document.root;
        let skin = root.nodes.get(node)?.skin;
        Ok(Self {
            morph_weights: file.eval_morph_weights(node, root.meshes.get(mesh)?, time),
            joint_transforms: skin.map(|skin| compute_joint_transforms(file, skin, time)).transpose()?,
            world_from_node: file.eval_world_transforms(&[node], time)?[0],
        })
    }
}

fn list_scene_instances(file: &GltfFile) -> ParseResult<Vec<MeshInstance>> {
    let is_hidden = file.hierarchy.propagate_flag(|node| file.is_node_hidden(node, None));
    let mut instances = Vec::new();
    for &node in file.hierarchy.scene_nodes.iter().filter(|node| !is_hidden[node.0]) {
        let json = &file.document.root.nodes[node.0];
        let Some(mesh) = json.mesh else { continue };
        let pose = Rc::new(Pose::eval(file, node, mesh, None)?);
        let world_from_posed = if json.skin.is_some() { DAffine3::IDENTITY } else { pose.world_from_node };
        for node_from_instance in read_instance_transforms(&file.document, json, instances.len())? {
            if let Some(transform) = make_invertible(world_from_posed * node_from_instance) {
                instances.push(MeshInstance { mesh, pose: pose.clone(), transform: Some(transform) });
            }
        }
    }
    Ok(instances)
}

/// Merges `instances` into one mesh with one part per material. Materials are evaluated at `time`, if there is one.
fn merge_instances(file: &GltfFile, instances: &[MeshInstance], time: Option<f64>) -> ParseResult<MeshData> {
    let document = &file.document;
    let mut primitives = list_primitives(file, instances)?;
    primitives.sort_by_key(|(_, primitive)| primitive.material);

    let mut merged = MeshData::default();
    for group in primitives.chunk_by(|(_, a), (_, b)| a.material == b.material) {
        let mut part = MeshPart { triangles: merged.triangles.len()..0, ..MeshPart::default() };
        let mut inputs = VertexInputs::default();
        let colors = group.iter().map(|(_, primitive)| VertexColors::from_primitive(document, primitive)).max();
        let colors = colors.unwrap_or_default();
        if let Some(index) = group[0].1.material {
            let imported = import_material(file, index, colors, None, time)?;
            part.material = Some(imported.material);
            part.emission = imported.emission;
            inputs = imported.vertex_inputs;
            part.name.clone_from(&document.material_names[index.0]);
            merged.warnings.extend(imported.warnings);
        } else if document.is_from_blender() && colors == VertexColors::None {
            // `Pbr::default()` equals Blender's default material.
            part.material = Some(Material::Pbr(Pbr::default()));
        }
        for &(instance, primitive) in group {
            let primitive_mesh = read_primitive(file, instance, primitive, &inputs);
            append_mesh(&mut merged, primitive_mesh.map_err(|cause| format!("mesh {}: {cause}", instance.mesh))?);
        }
        part.triangles.end = merged.triangles.len();
        merged.parts.extend(Some(part).filter(|part| !part.triangles.is_empty()));
    }
    Ok(merged)
}

/// Returns each triangle primitive with its instance, or an error if they exceed [`MAX_GLTF_MESH_ELEMENTS`].
fn list_primitives<'a>(
    file: &'a GltfFile,
    instances: &'a [MeshInstance],
) -> ParseResult<Vec<(&'a MeshInstance, &'a Primitive)>> {
    let root = &file.document.root;
    let mut primitives = Vec::new();
    let mut element_count = 0u64;
    for instance in instances {
        for primitive in get_triangle_primitives(root.meshes.get(instance.mesh)?) {
            let targets = primitive.targets.iter().zip(&instance.pose.morph_weights);
            let displacements = targets.filter(|(_, weight)| **weight != 0.0).flat_map(|(target, _)| target.values());
            for &accessor in
                [&primitive.attributes["POSITION"]].into_iter().chain(&primitive.indices).chain(displacements)
            {
                element_count = element_count.saturating_add(root.accessors.get(accessor)?.count.0.max(1) as u64);
            }
            if element_count > MAX_GLTF_MESH_ELEMENTS {
                return Err(format!(
                    "mesh {} brings the vertices and indices past the limit of {MAX_GLTF_MESH_ELEMENTS}",
                    instance.mesh
                ));
            }
            primitives.push((instance, primitive));
        }
    }
    Ok(primitives)
}

fn read_primitive(
    file: &GltfFile,
    instance: &MeshInstance,
    primitive: &Primitive,
    inputs: &VertexInputs,
) -> ParseResult<MeshData> {
    let reader = PrimitiveReader::new(&file.document, primitive)?;
    let mut mesh = MeshData {
        positions: reader.read_attribute::<3, Vec3>("POSITION")?.unwrap_or_default(),
        normals: reader.read_attribute::<3, Vec3>("NORMAL")?,
        colors: reader.read_attribute::<3, Vec3>("COLOR_0")?,
        triangles: reader.read_triangles()?,
        ..MeshData::default()
    };
    if VertexColors::from_primitive(&file.document, primitive) == VertexColors::Rgba {
        let colors = reader.read_attribute::<4, Vec4>("COLOR_0")?;
        mesh.alphas = colors.map(|colors| colors.iter().map(|color| color.w).collect());
    }
    // glTF ignores the tangents of a primitive without normals.
    if inputs.uses_tangents && mesh.normals.is_some() {
        mesh.tangents = reader.read_attribute::<4, Vec4>("TANGENT")?;
    }
    let read_uvs = |set: Integer| -> ParseResult<Option<Vec<Vec2>>> {
        let mut uvs = reader.read_attribute::<2, Vec2>(&format!("TEXCOORD_{set}"))?;
        uvs.iter_mut().flatten().for_each(|uv| uv.y = 1.0 - uv.y);
        Ok(uvs)
    };
    mesh.uvs = read_uvs(inputs.uv_sets.first().copied().unwrap_or_default())?;
    for &set in inputs.uv_sets.iter().skip(1) {
        let first_uvs = mesh.uvs.get_or_insert_with(|| vec![Vec2::ZERO; reader.vertex_count]);
        mesh.extra_uvs.push(read_uvs(set)?.unwrap_or_else(|| first_uvs.clone()));
    }

    let pose = &instance.pose;
    apply_morph_targets(&mut mesh, &reader, &pose.morph_weights)?;
    if let Some(joint_transforms) = &pose.joint_transforms {
        apply_skin(&mut mesh, &reader, joint_transforms, pose.world_from_node)?;
    }
    if let Some(transform) = instance.transform {
        transform_vertices(&mut mesh, |_| transform);
    }
    // glTF requires flat shading without normals. A zero normal selects the face normal.
    mesh.normals.get_or_insert_with(|| vec![Vec3::ZERO; reader.vertex_count]);
    Ok(mesh)
}
