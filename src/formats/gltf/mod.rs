//! glTF 2 and GLB files.
//!
//! The scene refers to each mesh by file and index, so that it stays short when written as RON.

mod accessor;
mod animation;
mod camera;
mod document;
mod light;
mod material;
pub(super) mod mesh;
mod nodes;
mod referenced_files;
#[cfg(test)]
mod tests;
mod texture;

use std::collections::{BTreeMap, BTreeSet};

use glam::DAffine3;
use gltf::json::animation::Property;
use gltf::json::validation::Checked;
use gltf::json::{self, Index};

use self::animation::AnimationBaker;
pub(super) use self::document::Document;
use self::document::SUPPORTED_EXTENSIONS;
use self::nodes::{NodeHierarchy, RigidTransform, SceneNode};
pub(super) use self::referenced_files::list_referenced_files;
use super::asset::{ParseResult, quote_excerpt};
use super::imported_model::ImportedModel;
use super::mesh_data::validate_mesh;
use crate::scene::shape::MeshFile;
use crate::scene::{Keyframe, Medium, Object, Shape, Transform};

pub(super) fn import_scene(document: &Document) -> ParseResult<ImportedModel> {
    let hierarchy = NodeHierarchy::new(document)?;
    let mut animation = AnimationBaker::new(document, &hierarchy)?;
    let mut model = ImportedModel::default();
    let mut instance_transforms: BTreeMap<Index<json::Mesh>, Vec<DAffine3>> = BTreeMap::new();
    for (node_index, node) in hierarchy.nodes.iter().enumerate() {
        if node.has_singular_transform() && !animation.is_animated(node_index) {
            continue;
        }
        let mut import_node = || -> ParseResult<()> {
            if let Some(mesh) = node.json.mesh {
                let transforms = add_objects(
                    document,
                    node,
                    mesh,
                    |node_from_instance| animation.bake_keyframes(node_index, node_from_instance),
                    &mut model,
                )?;
                instance_transforms.entry(mesh).or_default().extend(transforms);
            }
            if let Some(camera) = node.json.camera.filter(|_| !model.has_camera) {
                let transform = RigidTransform::new(node, animation.bake_keyframes(node_index, DAffine3::IDENTITY)?);
                camera::import_camera(document.get(camera)?, transform, &mut model)?;
                if document.root.cameras.len() > 1 {
                    let name = node.json.name.as_deref().map_or(format!("node {}", node.index), quote_excerpt);
                    let path = document.path.display();
                    model
                        .warnings
                        .push(format!("{path}: glTF marks no camera as active, so the first, {name}, is used"));
                }
            }
            if let Some(light) =
                node.json.extensions.as_ref().and_then(|extensions| extensions.khr_lights_punctual.as_ref())
            {
                let transform = RigidTransform::new(node, animation.bake_keyframes(node_index, DAffine3::IDENTITY)?);
                model.scene.lights.push(light::convert_light(document, light.light, transform)?);
            }
            Ok(())
        };
        import_node().map_err(|cause| format!("node {}: {cause}", node.index))?;
    }
    instance_transforms.retain(|_, transforms| !transforms.is_empty());
    add_materials(document, instance_transforms.keys().copied(), &mut model)?;
    if !model.has_camera {
        for (index, transforms) in instance_transforms {
            let bounds = validate_mesh(mesh::load_mesh(document, Some(index.value() as u32))?)?.bounds();
            transforms.into_iter().for_each(|world_from_mesh| model.add_bounds(bounds, world_from_mesh));
        }
    }
    model.warnings.extend(
        list_unsupported_features(&document.root).map(|warning| format!("{}: {warning}", document.path.display())),
    );
    Ok(model)
}

/// Adds an object for each instance of a node's mesh, and returns their world transforms at the first keyframe.
fn add_objects(
    document: &Document,
    node: &SceneNode,
    mesh: Index<json::Mesh>,
    mut bake_keyframes: impl FnMut(DAffine3) -> ParseResult<Vec<Keyframe>>,
    model: &mut ImportedModel,
) -> ParseResult<Vec<DAffine3>> {
    let mut initial_transforms = Vec::new();
    if mesh::get_triangle_primitives(document.get(mesh)?).next().is_none() {
        return Ok(initial_transforms);
    }
    let transforms = node.read_instance_transforms(document, model.scene.objects.len())?;
    let mut materials = mesh::get_triangle_primitives(document.get(mesh)?)
        .filter_map(|primitive| document.root.get(primitive.material?));
    let emits_both_sides = materials.any(|source| material::has_two_sided_emission(document, source));
    for node_from_instance in transforms {
        let file = MeshFile { file: document.path.clone(), part: Some(mesh.value() as u32), ..MeshFile::default() };
        let mut object = Object {
            shape: Shape::Mesh(file),
            keyframes: bake_keyframes(node_from_instance)?,
            emits_both_sides,
            ..Object::default()
        };
        if initial_transforms.is_empty()
            && let Some(name) = &node.json.name
        {
            object.name = Some(model.reserve_unique_name(name));
        }
        initial_transforms.push(
            object
                .keyframes
                .first()
                .map_or(node.world_from_node * node_from_instance, |first| first.transform().affine()),
        );
        if object.keyframes.is_empty() {
            object = object.with_transform(Transform::from_affine(node.world_from_node * node_from_instance));
        }
        model.scene.objects.push(object);
    }
    Ok(initial_transforms)
}

/// Adds the materials of `meshes` to the scene, where they can be edited. A material with embedded images is loaded
/// with its mesh instead, unless it must refer to a medium.
fn add_materials(
    document: &Document,
    meshes: impl Iterator<Item = Index<json::Mesh>>,
    model: &mut ImportedModel,
) -> ParseResult<()> {
    let mut uses_vertex_colors = BTreeMap::new();
    for mesh in meshes {
        for primitive in mesh::get_triangle_primitives(document.get(mesh)?) {
            if let Some(index) = primitive.material {
                *uses_vertex_colors.entry(index).or_default() |= mesh::has_vertex_colors(primitive);
            }
        }
    }
    for (index, uses_vertex_colors) in uses_vertex_colors {
        let name = &document.material_names[index.value()];
        let imported = material::import_material(document, index, uses_vertex_colors, Some(name))?;
        model.has_emitters |= imported.is_light_source;
        if let Some(absorption) = imported.absorption {
            let medium = Medium { absorption: Some(absorption.to_array().into()), ..Medium::default() };
            model.scene.media.insert(name.clone(), medium);
        }
        if imported.absorption.is_some() || !imported.has_embedded_images {
            model.scene.materials.insert(name.clone(), imported.material);
        }
    }
    Ok(())
}

/// Returns a warning for each feature of the file that is not rendered.
fn list_unsupported_features(root: &json::Root) -> impl Iterator<Item = String> {
    let mut channels = root.animations.iter().flat_map(|animation| &animation.channels);
    let has_node_morph_weights = root.nodes.iter().any(|node| node.weights.is_some())
        || channels.any(|channel| channel.target.path == Checked::Valid(Property::MorphTargetWeights));
    let primitive_count: usize = root.meshes.iter().map(|mesh| mesh.primitives.len()).sum();
    let triangle_primitive_count = root.meshes.iter().flat_map(mesh::get_triangle_primitives).count();
    let features = [
        (!root.skins.is_empty(), "skinned meshes are shown in their rest pose"),
        (has_node_morph_weights, "morph targets (shape keys) use the default weights of their mesh"),
        (primitive_count > triangle_primitive_count, "points and lines are ignored"),
    ];
    let unsupported_extensions: BTreeSet<_> =
        root.extensions_used.iter().filter(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str())).collect();
    let features = features.into_iter().filter(|(is_present, _)| *is_present).map(|(_, text)| text.to_owned());
    features.chain(
        unsupported_extensions.into_iter().map(|name| format!("the extension {} is ignored", quote_excerpt(name))),
    )
}
