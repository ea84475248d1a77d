//! Converts the nodes of a glTF scene to objects, lights and a camera.

use std::collections::BTreeMap;

use glam::DAffine3;

use super::camera::import_selected_camera;
use super::file::GltfFile;
use super::keyframes::KeyframeBaker;
use super::light::convert_light;
use super::material::{has_two_sided_emission, import_material, is_material_animated};
use super::mesh::{load_mesh, load_posed_mesh};
use super::nodes::{make_invertible, read_instance_transforms};
use super::primitive::{VertexColors, get_triangle_primitives};
use super::value::Integer;
use crate::formats::asset::ParseResult;
use crate::formats::imported_model::ImportedModel;
use crate::formats::mesh_data::validate_mesh;
use crate::scene::shape::MeshFile;
use crate::scene::{Medium, MeshData, Object, Shape, Transform};

/// A mesh, and the node that poses it if it depends on one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MeshKey {
    mesh: Integer,
    node: Option<Integer>,
}

impl MeshKey {
    pub fn load_initial_mesh(self, file: &GltfFile) -> ParseResult<MeshData> {
        let mesh = self.mesh.0 as u32;
        validate_mesh(match self.node {
            Some(node) => load_posed_mesh(file, mesh, node.0 as u32, 0.0)?,
            None => load_mesh(file, Some(mesh))?,
        })
    }
}

#[derive(Default)]
pub(super) struct ImportedNodes {
    pub model: ImportedModel,
    /// The world transforms, at their first keyframes, of the instances of each mesh that is not permanently hidden.
    pub instance_transforms: BTreeMap<MeshKey, Vec<DAffine3>>,
    /// The indices of the objects whose only emission is that of unlit materials.
    pub unlit_objects: Vec<usize>,
}

struct NodeImporter<'a> {
    file: &'a GltfFile,
    time: f64,
    baker: KeyframeBaker<'a>,
    /// Whether each node is hidden at `time`.
    is_hidden: Vec<bool>,
    /// Whether each node is hidden at all times.
    is_always_hidden: Vec<bool>,
    /// The vertex colours that each used material needs.
    material_colors: BTreeMap<Integer, VertexColors>,
    imported: ImportedNodes,
}

/// Imports the scene with its animated properties evaluated at `time`. The number and order of the objects and lights
/// do not depend on `time`. `camera` is the name or index of a camera.
pub(super) fn import_nodes(file: &GltfFile, camera: Option<&str>, time: f64) -> ParseResult<ImportedNodes> {
    let hierarchy = &file.hierarchy;
    let mut importer = NodeImporter {
        file,
        time,
        baker: KeyframeBaker::new(file),
        is_hidden: hierarchy.propagate_flag(|node| file.is_node_hidden(node, Some(time))),
        is_always_hidden: hierarchy
            .propagate_flag(|node| file.is_node_hidden(node, None) && file.get_visibility_track(node).is_none()),
        material_colors: BTreeMap::new(),
        imported: ImportedNodes::default(),
    };
    import_selected_camera(file, &mut importer.baker, camera, time, &mut importer.imported.model)?;
    for &node in &hierarchy.scene_nodes {
        let result = importer.add_objects(node).and_then(|()| importer.add_light(node));
        result.map_err(|cause| format!("node {node}: {cause}"))?;
    }
    importer.add_materials()?;
    Ok(importer.imported)
}

impl NodeImporter<'_> {
    fn add_light(&mut self, node: Integer) -> ParseResult<()> {
        if let Some(reference) = &self.file.document.root.nodes[node.0].extensions.light
            && !self.is_always_hidden[node.0]
            && let Some(transform) = self.baker.bake_rigid_transform(node)?
        {
            let light = convert_light(self.file, reference.light, transform, self.time, self.is_hidden[node.0])?;
            self.imported.model.scene.lights.push(light);
        }
        Ok(())
    }

    /// Adds an object for each instance of the mesh of `node`.
    fn add_objects(&mut self, node: Integer) -> ParseResult<()> {
        let file = self.file;
        let document = &file.document;
        let json = &document.root.nodes[node.0];
        let Some(mesh) = json.mesh else { return Ok(()) };
        let primitives: Vec<_> = get_triangle_primitives(document.root.meshes.get(mesh)?).collect();
        if primitives.is_empty() {
            return Ok(());
        }
        let mut depends_on_node = json.skin.is_some() || file.has_own_morph_weights(node);
        let mut emits_both_sides = false;
        let mut has_unlit_material = false;
        let mut has_emissive_material = false;
        for index in primitives.iter().filter_map(|primitive| primitive.material) {
            let material = document.root.materials.get(index)?;
            depends_on_node |= is_material_animated(file, index);
            emits_both_sides |= has_two_sided_emission(file, index, material);
            has_unlit_material |= material.extensions.unlit.is_some();
            has_emissive_material |= material.extensions.unlit.is_none() && material.emissive_factor != [0.0; 3];
        }
        let key = MeshKey { mesh, node: depends_on_node.then_some(node) };
        let shape = Shape::Mesh(MeshFile {
            file: document.path.clone(),
            part: Some(mesh.0 as u32),
            node: key.node.map(|node| node.0 as u32),
            ..MeshFile::default()
        });
        let template = Object { shape, emits_both_sides, hidden: self.is_hidden[node.0], ..Object::default() };

        let first_object = self.imported.model.scene.objects.len();
        for node_from_instance in read_instance_transforms(document, json, first_object)? {
            let Some(mut object) = self.transform_object(template.clone(), node, node_from_instance)? else { continue };
            let ImportedNodes { model, instance_transforms, unlit_objects } = &mut self.imported;
            if model.scene.objects.len() == first_object {
                object.name = json.name.as_ref().map(|name| model.reserve_unique_name(name));
            }
            if !self.is_always_hidden[node.0] {
                let transform = object.keyframes.first().map_or(object.transform(), |first| first.transform());
                instance_transforms.entry(key).or_default().push(transform.affine());
            }
            if has_unlit_material && !has_emissive_material {
                unlit_objects.push(model.scene.objects.len());
            }
            model.scene.objects.push(object);
        }
        if self.imported.model.scene.objects.len() > first_object && !self.is_always_hidden[node.0] {
            for primitive in primitives {
                let Some(index) = primitive.material else { continue };
                let colors = self.material_colors.entry(index).or_default();
                *colors = VertexColors::from_primitive(document, primitive).max(*colors);
            }
        }
        Ok(())
    }

    /// Gives `object` the transform or keyframes of one instance in `node`. Returns `None` if it is scaled to no area.
    fn transform_object(
        &mut self,
        mut object: Object,
        node: Integer,
        node_from_instance: DAffine3,
    ) -> ParseResult<Option<Object>> {
        // A skinned mesh is in world space: its joints move it, and its own node does not.
        let mut world_from_node = DAffine3::IDENTITY;
        if self.file.document.root.nodes[node.0].skin.is_none() {
            object.keyframes = self.baker.bake_keyframes(node, node_from_instance)?;
            world_from_node = self.file.hierarchy.static_transforms[node.0];
        }
        if !object.keyframes.is_empty() {
            return Ok(Some(object));
        }
        let transform = make_invertible(world_from_node * node_from_instance);
        Ok(transform.map(|transform| object.with_transform(Transform::from_affine(transform))))
    }

    /// Adds the used materials to the scene, where they can be edited. A material that is animated or has embedded
    /// images is loaded with its mesh instead, unless it must refer to a medium.
    fn add_materials(&mut self) -> ParseResult<()> {
        let model = &mut self.imported.model;
        for (&index, &colors) in &self.material_colors {
            let name = &self.file.document.material_names[index.0];
            let imported = import_material(self.file, index, colors, Some(name), Some(self.time))?;
            model.has_emitters |= imported.is_light_source;
            if let Some(absorption) = imported.absorption {
                let medium = Medium { absorption: Some(absorption.to_array().into()), ..Medium::default() };
                model.scene.media.insert(name.clone(), medium);
            }
            let is_loaded_with_mesh = imported.has_embedded_images || is_material_animated(self.file, index);
            if imported.absorption.is_some() || !is_loaded_with_mesh {
                model.scene.materials.insert(name.clone(), imported.material);
            }
        }
        Ok(())
    }
}
