//! The indices of OBJ `f` statements: which attributes they refer to, and their conversion to absolute form.

use std::fmt::Write;

use super::statement::{Statement, parse_statements};
use crate::formats::asset::ParseResult;

/// A vertex attribute. The discriminant is the position of its index in a face vertex such as `7/2/3`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Attribute {
    Position,
    Uv,
    Normal,
}

impl Attribute {
    const ALL: [Self; 3] = [Self::Position, Self::Uv, Self::Normal];

    pub fn from_keyword(keyword: &str) -> Option<Self> {
        match keyword {
            "v" => Some(Self::Position),
            "vt" => Some(Self::Uv),
            "vn" => Some(Self::Normal),
            _ => None,
        }
    }

    fn get_name(self) -> &'static str {
        match self {
            Self::Position => "vertex",
            Self::Uv => "texture coordinate",
            Self::Normal => "normal",
        }
    }
}

/// The optional attributes that every vertex of a face has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FaceLayout {
    has_uvs: bool,
    has_normals: bool,
}

impl FaceLayout {
    /// Returns the layout of a face that `tobj` can read unchanged: three or more vertices of one layout, with positive
    /// indices. `arguments` is the text after `f`. No number is parsed.
    pub fn from_regular_face(arguments: &str) -> Option<Self> {
        let mut layouts = arguments.split_ascii_whitespace().map(Self::from_regular_vertex);
        let layout = layouts.next()??;
        let is_uniform = layouts.next()? == Some(layout)
            && layouts.next()? == Some(layout)
            && layouts.all(|other| other == Some(layout));
        is_uniform.then_some(layout)
    }

    fn from_regular_vertex(token: &str) -> Option<Self> {
        // Longer indices could overflow the unchecked arithmetic in `tobj`.
        const MAX_DIGIT_COUNT: usize = 9;
        let is_index = |digits: &[u8]| {
            matches!(digits, [b'1'..=b'9', ..])
                && digits.len() <= MAX_DIGIT_COUNT
                && digits.iter().all(u8::is_ascii_digit)
        };
        let mut fields = token.as_bytes().splitn(3, |&byte| byte == b'/');
        let position = fields.next()?;
        let uv = fields.next().filter(|digits| !digits.is_empty());
        let normal = fields.next();
        (is_index(position) && uv.is_none_or(is_index) && normal.is_none_or(is_index))
            .then_some(Self { has_uvs: uv.is_some(), has_normals: normal.is_some() })
    }
}

/// An `f` statement rewritten with positive indices and one layout.
pub(super) struct RepairedFace {
    pub layout: FaceLayout,
    pub line: String,
}

#[derive(Clone, Copy, Default)]
struct AttributeUsage {
    /// The number of values declared so far.
    value_count: usize,
    /// The highest one-based index resolved so far. It is checked last, because a face may precede its vertices.
    max_index: usize,
    max_index_line_number: usize,
}

/// Converts face indices to absolute, one-based form and checks their range.
#[derive(Default)]
pub(super) struct IndexResolver {
    usages: [AttributeUsage; 3],
}

impl IndexResolver {
    /// Records one `v`, `vt` or `vn` statement.
    pub fn count_value(&mut self, attribute: Attribute) {
        self.usages[attribute as usize].value_count += 1;
    }

    /// Resolves negative indices and drops the attributes that only some vertices have. Returns `None` for a face with
    /// fewer than three vertices.
    pub fn repair_face(&mut self, statement: &Statement) -> ParseResult<Option<RepairedFace>> {
        let tokens = statement.split_keyword().1.split_ascii_whitespace();
        let vertices = tokens.map(|token| self.resolve_vertex(token, statement)).collect::<ParseResult<Vec<_>>>()?;
        if vertices.len() < 3 {
            return Ok(None);
        }
        let [has_positions, has_uvs, has_normals] =
            Attribute::ALL.map(|attribute| vertices.iter().all(|indices| indices[attribute as usize].is_some()));
        if !has_positions {
            return Err(statement.format_error("has a corner with no vertex"));
        }
        let mut line = String::from("f");
        for indices in vertices {
            let [position, uv, normal] = indices.map(Option::unwrap_or_default);
            match (has_uvs, has_normals) {
                (false, false) => write!(line, " {position}"),
                (true, false) => write!(line, " {position}/{uv}"),
                (false, true) => write!(line, " {position}//{normal}"),
                (true, true) => write!(line, " {position}/{uv}/{normal}"),
            }
            .expect("writing to a string cannot fail");
        }
        Ok(Some(RepairedFace { layout: FaceLayout { has_uvs, has_normals }, line }))
    }

    /// Returns the absolute, one-based index of each attribute in a token such as `7/-2/3`.
    fn resolve_vertex(&mut self, token: &str, statement: &Statement) -> ParseResult<[Option<usize>; 3]> {
        let mut indices = [None; 3];
        let fields = Attribute::ALL.into_iter().zip(token.splitn(3, '/'));
        for (attribute, field) in fields.filter(|(_, field)| !field.is_empty()) {
            let usage = &mut self.usages[attribute as usize];
            let signed_index: isize =
                field.parse().map_err(|_| statement.format_error("has an index that is not a whole number"))?;
            let index = match signed_index {
                0 if attribute == Attribute::Position => {
                    return Err(statement.format_error("uses vertex 0, but OBJ counts from 1"));
                }
                0 => continue,
                1.. => signed_index as usize,
                _ => usage.value_count.checked_add_signed(signed_index).map(|index| index + 1).ok_or_else(|| {
                    statement.format_error(&format!("counts back past the first {}", attribute.get_name()))
                })?,
            };
            if index > usage.max_index {
                usage.max_index = index;
                usage.max_index_line_number = statement.line_number;
            }
            indices[attribute as usize] = Some(index);
        }
        Ok(indices)
    }

    /// Returns an error if a resolved index exceeds the number of values of its attribute.
    pub fn check_resolved_indices(&self) -> ParseResult<()> {
        for (attribute, usage) in Attribute::ALL.into_iter().zip(self.usages) {
            let AttributeUsage { value_count, max_index, max_index_line_number } = usage;
            // Some exporters write indices for texture coordinates or normals that they omit entirely.
            if max_index > value_count && (attribute == Attribute::Position || value_count > 0) {
                let name = attribute.get_name();
                return Err(format!(
                    "line {max_index_line_number}: a face uses {name} {max_index}, but the file has only {value_count}"
                ));
            }
        }
        Ok(())
    }
}

/// Parses every face of `source` and reports the highest index that is out of range, with its line. It runs only after
/// reading has failed, because the errors of `tobj` have no line number.
pub(super) fn check_all_indices(source: &str) -> ParseResult<()> {
    let mut resolver = IndexResolver::default();
    for statement in parse_statements(source) {
        let keyword = statement.split_keyword().0;
        if let Some(attribute) = Attribute::from_keyword(&keyword) {
            resolver.count_value(attribute);
        } else if keyword == "f" {
            resolver.repair_face(&statement)?;
        }
    }
    resolver.check_resolved_indices()
}
