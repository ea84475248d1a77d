//! Reads the vertex attributes and triangles of one primitive, from accessors or from Draco-compressed data.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};

use super::document::Document;
use super::json::{DracoCompression, ElementType, Mesh, Primitive};
use super::value::Integer;
use crate::formats::asset::ParseResult;
use crate::formats::polygon;
use crate::scene::limits::MAX_GLTF_MESH_ELEMENTS;

/// Lower modes are points and lines.
const TRIANGLES: usize = 4;
const TRIANGLE_STRIP: usize = 5;
const TRIANGLE_FAN: usize = 6;

/// Returns the primitives that have positions and are neither points nor lines.
pub(super) fn get_triangle_primitives(mesh: &Mesh) -> impl Iterator<Item = &Primitive> {
    let has_area = |primitive: &&Primitive| {
        primitive.mode.is_none_or(|mode| mode.0 >= TRIANGLES) && primitive.attributes.contains_key("POSITION")
    };
    mesh.primitives.iter().filter(has_area)
}

/// The channels of `COLOR_0`, in increasing order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum VertexColors {
    #[default]
    None,
    Rgb,
    Rgba,
}

impl VertexColors {
    pub fn from_primitive(document: &Document, primitive: &Primitive) -> Self {
        match primitive.attributes.get("COLOR_0").map(|&index| document.root.accessors.get(index)) {
            None => Self::None,
            Some(Ok(accessor)) if accessor.element_type == ElementType::Vec4 => Self::Rgba,
            Some(_) => Self::Rgb,
        }
    }
}

pub(super) struct PrimitiveReader<'a> {
    document: &'a Document,
    pub primitive: &'a Primitive,
    draco_mesh: Option<draco_core::Mesh>,
    pub vertex_count: usize,
}

impl<'a> PrimitiveReader<'a> {
    /// `primitive` must be one of [`get_triangle_primitives`].
    pub fn new(document: &'a Document, primitive: &'a Primitive) -> ParseResult<Self> {
        let compression = primitive.extensions.draco.as_ref();
        let draco_mesh = compression.map(|compression| decode_draco_mesh(document, compression)).transpose()?;
        let vertex_count = match &draco_mesh {
            Some(mesh) => mesh.num_points(),
            None => document.root.accessors.get(primitive.attributes["POSITION"])?.count.0,
        };
        Ok(Self { document, primitive, draco_mesh, vertex_count })
    }

    /// Returns the first `N` components of attribute `name` for each vertex, or `None` if it is absent.
    pub fn read_attribute<const N: usize, T: From<[f32; N]>>(&self, name: &str) -> ParseResult<Option<Vec<T>>> {
        let Some(&index) = self.primitive.attributes.get(name) else { return Ok(None) };
        let draco_id = self.primitive.extensions.draco.as_ref().and_then(|draco| draco.attributes.get(name));
        let (Some(mesh), Some(&id)) = (&self.draco_mesh, draco_id) else {
            return self.read_vertex_accessor(index).map(Some);
        };
        let attribute = u32::try_from(id.0).ok().and_then(|id| mesh.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| format!("its Draco data has no attribute {id} for {name}"))?;
        let accessor = self.document.root.accessors.get(index)?;
        let mut components = attribute.read_f32s(self.vertex_count, N);
        if attribute.data_type().is_integral() {
            components.iter_mut().for_each(|value| *value = accessor.normalize_component((*value).into()) as f32);
        }
        Ok(Some(components.as_chunks().0.iter().map(|&element: &[f32; N]| element.into()).collect()))
    }

    /// Reads an accessor that must have one element per vertex.
    pub fn read_vertex_accessor<const N: usize, T: From<[f32; N]>>(&self, index: Integer) -> ParseResult<Vec<T>> {
        let vertex_count = self.vertex_count;
        if self.document.root.accessors.get(index)?.count.0 != vertex_count {
            return Err(format!("accessor {index} does not have one value for each of the {vertex_count} vertices"));
        }
        self.document.read_vectors(index)
    }

    pub fn read_triangles(&self) -> ParseResult<Vec<[u32; 3]>> {
        let vertex_count = self.vertex_count;
        let indices = match (&self.draco_mesh, self.primitive.indices) {
            (Some(mesh), _) => mesh.faces().as_flattened().iter().map(|point| point.0).collect(),
            (None, Some(index)) => self.document.read_elements(index, |[vertex_index]| vertex_index as u32)?,
            (None, None) => (0..vertex_count as u32).collect(),
        };
        if let Some(vertex_index) = indices.iter().find(|&&vertex_index| vertex_index as usize >= vertex_count) {
            return Err(format!("a face uses vertex {vertex_index}, but there are only {vertex_count} vertices"));
        }
        // Draco decodes to a triangle list whatever the mode.
        Ok(match self.primitive.mode.filter(|_| self.draco_mesh.is_none()).map_or(TRIANGLES, |mode| mode.0) {
            TRIANGLES => indices.as_chunks().0.to_vec(),
            TRIANGLE_STRIP => polygon::triangulate_strip(&indices).collect(),
            TRIANGLE_FAN => indices.array_windows().skip(1).map(|&[b, c]| [indices[0], b, c]).collect(),
            mode => return Err(format!("its mode {mode} is not one that glTF defines")),
        })
    }
}

fn decode_draco_mesh(document: &Document, compression: &DracoCompression) -> ParseResult<draco_core::Mesh> {
    let view = compression.buffer_view;
    let mut limits = DecodeLimits::default();
    limits.max_faces = MAX_GLTF_MESH_ELEMENTS / 3;
    let mut buffer = DecoderBuffer::new(document.get_buffer_view(view)?).with_limits(limits);
    let mut mesh = draco_core::Mesh::new();
    let result = MeshDecoder::new().decode(&mut buffer, &mut mesh);
    result.map_err(|error| format!("buffer view {view} has invalid Draco data: {error}"))?;
    Ok(mesh)
}
