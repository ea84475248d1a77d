//! A read-only tree view of parsed RON text. Scalars are decoded from the text on demand.

use std::borrow::Cow;
use std::ops::Range;

use super::error::TextError;
use super::parse::{Element, Kind, get_leading_word, parse_elements};
use super::path::select_child;

/// Syntactically valid RON text and its index, which takes 16 bytes per value or key.
pub(super) struct Document<'a> {
    text: &'a str,
    elements: Vec<Element>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, TextError> {
        Ok(Self { text, elements: parse_elements(text)? })
    }

    pub fn get_root(&self) -> Node<'_> {
        Node { document: self, index: 0 }.unwrap_some()
    }
}

/// A value in a [`Document`]. `Some(value)` is represented by `value`.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    document: &'a Document<'a>,
    index: usize,
}

/// A field of a struct or an entry of a map.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub key: Node<'a>,
    pub value: Node<'a>,
    /// The byte offset after the value, including any `Some(..)` around it.
    pub end: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl<'a> Node<'a> {
    /// Returns the position in pre-order, which identifies the node within its document.
    pub fn index(self) -> usize {
        self.index
    }

    pub fn kind(self) -> Kind {
        self.element().kind
    }

    pub fn span(self) -> Range<usize> {
        self.element().start as usize..self.element().end as usize
    }

    pub fn text(self) -> &'a str {
        &self.document.text[self.span()]
    }

    /// Returns the variant or struct name before the brackets.
    pub fn name(self) -> Option<&'a str> {
        let word = matches!(self.kind(), Kind::Tuple | Kind::Struct).then(|| get_leading_word(self.text()))?;
        (!word.is_empty()).then(|| word.trim_start_matches("r#"))
    }

    /// Returns the bytes that an error underlines: the name if there is one, otherwise the whole value.
    pub fn get_error_span(self) -> Range<usize> {
        let span = self.span();
        if self.name().is_some() { span.start..span.start + get_leading_word(self.text()).len() } else { span }
    }

    /// Returns whether `other` is this node or one of its descendants.
    pub fn contains(self, other: Self) -> bool {
        (self.index..self.element().next_index as usize).contains(&other.index)
    }

    /// Returns this node and its descendants, in text order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.element().next_index as usize).map(move |index| Self { index, ..self })
    }

    pub fn has_children(self) -> bool {
        self.children().next().is_some()
    }

    /// Returns the items of a list or tuple. Other kinds have none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let has_items = matches!(self.kind(), Kind::List | Kind::Tuple);
        self.children().take_while(move |_| has_items).map(Self::unwrap_some)
    }

    /// Returns the entries of a struct or map. Other kinds have none.
    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        let has_entries = matches!(self.kind(), Kind::Struct | Kind::Map);
        let mut children = self.children().take_while(move |_| has_entries);
        std::iter::from_fn(move || {
            let key = children.next()?;
            let value = children.next()?;
            Some(Entry { key, value: value.unwrap_some(), end: value.span().end })
        })
    }

    pub fn parse_number(self) -> Result<Number, TextError> {
        let text = self.text();
        let digits = if text.contains('_') { Cow::Owned(text.replace('_', "")) } else { Cow::Borrowed(text) };
        let integer = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i128::from_str_radix(hex, 16));
        let number = integer.map(Number::Integer).or_else(|_| digits.parse().map(Number::Float));
        number.map_err(|_| TextError::new(format!("`{text}` is not a number")))
    }

    /// Returns the contents of a string literal or a field name, or `None` for other kinds.
    pub fn parse_string(self) -> Option<Cow<'a, str>> {
        match self.kind() {
            Kind::FieldName => Some(self.text().trim_start_matches("r#").into()),
            Kind::String => ron::from_str::<String>(self.text()).ok().map(Cow::Owned),
            _ => None,
        }
    }

    /// Returns the value of the `name` field, by which a path can select an item of a list.
    pub fn find_name_field(self) -> Option<Cow<'a, str>> {
        self.entries().find(|entry| entry.key.text() == "name")?.value.parse_string()
    }

    /// Follows `path` as far as it exists. Returns the last node reached and the remaining path.
    pub fn follow_path(self, mut path: &str) -> (Self, &str) {
        let mut node = self;
        while let Some((child, rest)) = node.find_child(path) {
            node = child;
            path = rest;
        }
        (node, path)
    }

    /// Returns the item of a tuple or list that has exactly one.
    pub fn get_single_item(self) -> Option<Self> {
        let mut items = self.items();
        items.next().filter(|_| items.next().is_none())
    }

    fn find_child(self, path: &str) -> Option<(Self, &str)> {
        // `Sphere((radius: 1))` has the same paths as `Sphere(radius: 1)`.
        if let Some(content) = self.get_single_item()
            && content.kind() == Kind::Struct
            && self.name().is_some()
            && !path.is_empty()
        {
            return Some((content, path));
        }
        let entries = self.entries().filter_map(|entry| Some((entry.key.parse_string()?, entry.value)));
        let named_items = self.items().filter_map(|item| Some((item.find_name_field()?, item)));
        select_child(path, |index| self.items().nth(index), entries.chain(named_items))
    }

    fn element(self) -> Element {
        self.document.elements[self.index]
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let create_child = move |index| (index < self.element().next_index as usize).then_some(Self { index, ..self });
        std::iter::successors(create_child(self.index + 1), move |child| {
            create_child(child.element().next_index as usize)
        })
    }

    fn unwrap_some(mut self) -> Self {
        while self.kind() == Kind::Some {
            self.index += 1;
        }
        self
    }
}
