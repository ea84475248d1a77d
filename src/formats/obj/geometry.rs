//! Sorts the statements of an OBJ file and streams its geometry to `tobj`, which parses the numbers.
//!
//! `tobj` needs vertices before the faces that use them, and one attribute layout per group. It therefore receives all
//! vertex statements first, then one group of faces per material and layout. A statement that it can read is borrowed
//! from the source text; only the others are rewritten.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::face::{Attribute, FaceLayout, IndexResolver, check_all_indices};
use super::line_reader::LineReader;
use super::statement::{Statement, parse_statements};
use crate::formats::asset::ParseResult;

/// Appended to a `v` statement without a colour if others have one. A negative red channel marks the colour as absent.
const ABSENT_COLOR_SUFFIX: &str = " -1 -1 -1";

pub(super) struct ObjGeometry<'a> {
    /// Groups with the same material are adjacent.
    pub face_groups: Vec<FaceGroup>,
    pub mtllib_statements: Vec<Statement<'a>>,
    pub has_free_form_surfaces: bool,
}

/// The faces with one material and one attribute layout.
pub(super) struct FaceGroup {
    pub material_name: String,
    pub mesh: tobj::Mesh,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FaceGroupKey {
    material_index: usize,
    layout: FaceLayout,
}

/// A `v`, `vt` or `vn` statement with a lower-case keyword and a number of components that `tobj` accepts.
struct VertexStatement<'a> {
    statement: Statement<'a>,
    is_position_without_color: bool,
}

#[derive(Default)]
struct GeometryStatements<'a> {
    vertices: Vec<VertexStatement<'a>>,
    has_vertex_colors: bool,
    face_lines: BTreeMap<FaceGroupKey, Vec<Cow<'a, str>>>,
    resolver: IndexResolver,
}

pub(super) fn parse_geometry(source: &str) -> ParseResult<ObjGeometry<'_>> {
    let mut geometry = GeometryStatements::default();
    let mut material_names = vec![String::new()];
    let mut material_indices = HashMap::from([(String::new(), 0)]);
    let mut material_index = 0;
    let mut mtllib_statements = Vec::new();
    let mut has_free_form_surfaces = false;
    for statement in parse_statements(source) {
        let (keyword, arguments) = statement.split_keyword();
        match &*keyword {
            "f" => {
                let layout = FaceLayout::from_regular_face(arguments).filter(|_| statement.text.starts_with('f'));
                geometry.add_face(statement, layout, material_index)?;
            }
            "usemtl" => {
                material_index = *material_indices.entry(arguments.to_owned()).or_insert_with(|| {
                    material_names.push(arguments.to_owned());
                    material_names.len() - 1
                });
            }
            "mtllib" => mtllib_statements.push(statement),
            "surf" => has_free_form_surfaces = true,
            other => {
                if let Some(attribute) = Attribute::from_keyword(other) {
                    geometry.add_vertex(statement, attribute)?;
                }
            }
        }
    }
    // `tobj` would skip an invalid colour, which shifts the colours of all later vertices.
    if geometry.has_vertex_colors {
        geometry.check_vertex_numbers()?;
    }
    // `tobj` checks the indices of the faces that were not repaired.
    let models = geometry.resolver.check_resolved_indices().and_then(|()| geometry.load_models());
    let models = models.or_else(|cause| {
        check_all_indices(source)?;
        geometry.check_vertex_numbers()?;
        Err(cause)
    })?;
    let face_groups = geometry
        .face_lines
        .keys()
        .zip(models)
        .map(|(key, model)| FaceGroup { material_name: material_names[key.material_index].clone(), mesh: model.mesh });
    Ok(ObjGeometry { face_groups: face_groups.collect(), mtllib_statements, has_free_form_surfaces })
}

impl<'a> GeometryStatements<'a> {
    /// Drops surplus components, such as the weight of a position, and sets an omitted texture coordinate v to 0.
    fn add_vertex(&mut self, mut statement: Statement<'a>, attribute: Attribute) -> ParseResult<()> {
        const COLORED_POSITION_COMPONENT_COUNT: usize = 6;
        let (keyword, arguments) = statement.split_keyword();
        let token_count = arguments.split_ascii_whitespace().count();
        let component_count = match (attribute, token_count) {
            (Attribute::Position, COLORED_POSITION_COMPONENT_COUNT..) => COLORED_POSITION_COMPONENT_COUNT,
            (Attribute::Position | Attribute::Normal, 3..) => 3,
            (Attribute::Uv, 1..) => 2,
            _ => return Err(statement.format_error("has too few numbers")),
        };
        if token_count != component_count || !statement.text.starts_with(&*keyword) {
            let components = arguments.split_ascii_whitespace().chain(["0"]).take(component_count);
            let tokens: Vec<&str> = std::iter::once(&*keyword).chain(components).collect();
            statement.text = tokens.join(" ").into();
        }
        let has_color = component_count == COLORED_POSITION_COMPONENT_COUNT;
        self.has_vertex_colors |= has_color;
        self.resolver.count_value(attribute);
        let is_position_without_color = attribute == Attribute::Position && !has_color;
        self.vertices.push(VertexStatement { statement, is_position_without_color });
        Ok(())
    }

    /// `regular_layout` is `None` if the statement must be repaired.
    fn add_face(
        &mut self,
        statement: Statement<'a>,
        regular_layout: Option<FaceLayout>,
        material_index: usize,
    ) -> ParseResult<()> {
        let (layout, line) = match regular_layout {
            Some(layout) => (layout, statement.text),
            None => match self.resolver.repair_face(&statement)? {
                Some(face) => (face.layout, face.line.into()),
                None => return Ok(()),
            },
        };
        self.face_lines.entry(FaceGroupKey { material_index, layout }).or_default().push(line);
        Ok(())
    }

    /// Returns one model per entry of `face_lines`, in the same order.
    fn load_models(&self) -> ParseResult<Vec<tobj::Model>> {
        let vertex_lines = self.vertices.iter().map(|vertex| {
            let needs_color = self.has_vertex_colors && vertex.is_position_without_color;
            [&*vertex.statement.text, if needs_color { ABSENT_COLOR_SUFFIX } else { "" }]
        });
        let face_lines =
            self.face_lines.values().flat_map(|lines| std::iter::once("g").chain(lines.iter().map(|line| &**line)));
        let mut reader = LineReader::new(vertex_lines.chain(face_lines.map(|line| [line, ""])));
        let options = tobj::LoadOptions { single_index: true, ..Default::default() };
        let (models, _) =
            tobj::load_obj_buf(&mut reader, &options, |_| Ok(Default::default())).map_err(|error| error.to_string())?;
        Ok(models)
    }

    /// Reports the first vertex statement with a component that is not a number.
    fn check_vertex_numbers(&self) -> ParseResult<()> {
        for VertexStatement { statement, .. } in &self.vertices {
            if statement.split_keyword().1.split_ascii_whitespace().any(|token| token.parse::<f32>().is_err()) {
                return Err(statement.format_error("has a value that is not a number"));
            }
        }
        Ok(())
    }
}
