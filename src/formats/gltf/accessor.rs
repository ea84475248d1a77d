//! Decodes glTF accessors, with every offset and count bounds-checked.

use super::document::{Document, get_subslice};
use super::json::{Accessor, ComponentType, ElementType};
use super::value::Integer;
use crate::formats::asset::ParseResult;

/// An accessor without a buffer view is all zeros. It accompanies stored and possibly compressed vertices, so it may
/// have this many elements per byte of the largest buffer.
const MAX_ZERO_ELEMENTS_PER_BYTE: usize = 64;

impl Document {
    /// Returns the first `N` components of each element of an accessor.
    pub(super) fn read_vectors<const N: usize, T: From<[f32; N]>>(&self, index: Integer) -> ParseResult<Vec<T>> {
        self.read_elements(index, |numbers: [f64; N]| numbers.map(|number| number as f32).into())
    }

    /// Returns all components of a scalar or vector accessor.
    pub(super) fn read_components(&self, index: Integer) -> ParseResult<Vec<f32>> {
        Ok(match self.root.accessors.get(index)?.element_type {
            ElementType::Scalar => self.read_vectors::<1, [f32; 1]>(index)?.into_flattened(),
            ElementType::Vec2 => self.read_vectors::<2, [f32; 2]>(index)?.into_flattened(),
            ElementType::Vec3 => self.read_vectors::<3, [f32; 3]>(index)?.into_flattened(),
            ElementType::Vec4 => self.read_vectors::<4, [f32; 4]>(index)?.into_flattened(),
            _ => return Err(format!("accessor {index} has matrices where scalars or vectors are needed")),
        })
    }

    pub(super) fn read_elements<const N: usize, T>(
        &self,
        index: Integer,
        convert: impl Fn([f64; N]) -> T,
    ) -> ParseResult<Vec<T>> {
        self.read_accessor(self.root.accessors.get(index)?, convert)
            .map_err(|cause| format!("accessor {index}: {cause}"))
    }

    fn read_accessor<const N: usize, T>(
        &self,
        accessor: &Accessor,
        convert: impl Fn([f64; N]) -> T,
    ) -> ParseResult<Vec<T>> {
        let component = accessor.component_type;
        let component_count = accessor.element_type.component_count();
        if component_count < N {
            return Err(format!("it has {component_count} components where {N} are needed"));
        }
        let component_size = component.size();
        let element_size = component_size * component_count;
        let decode = |element: &[u8]| {
            convert(std::array::from_fn(|component_index| {
                accessor.normalize_component(component.decode_value(&element[component_index * component_size..]))
            }))
        };
        let count = accessor.count;
        let mut values: Vec<T> = match accessor.buffer_view {
            Some(view) => {
                self.get_element_slices(view, accessor.byte_offset, count, element_size)?.map(decode).collect()
            }
            None if count.0 / MAX_ZERO_ELEMENTS_PER_BYTE <= self.get_max_buffer_length() => {
                (0..count.0).map(|_| convert([0.0; N])).collect()
            }
            None => {
                return Err(format!(
                    "it has no buffer view, and its {count} elements are more than the file can contain"
                ));
            }
        };
        if let Some(sparse) = &accessor.sparse {
            let index_type = sparse.indices.component_type;
            let sparse_indices = self.get_element_slices(
                sparse.indices.buffer_view,
                sparse.indices.byte_offset,
                sparse.count,
                index_type.size(),
            )?;
            let elements = self.get_element_slices(
                sparse.values.buffer_view,
                sparse.values.byte_offset,
                sparse.count,
                element_size,
            )?;
            for (index_bytes, element) in sparse_indices.zip(elements) {
                *values
                    .get_mut(index_type.decode_value(index_bytes) as usize)
                    .ok_or("a sparse index is out of range")? = decode(element);
            }
        }
        Ok(values)
    }

    /// Returns `count` slices of at least `element_size` bytes each.
    fn get_element_slices(
        &self,
        view: Integer,
        offset: Integer,
        count: Integer,
        element_size: usize,
    ) -> ParseResult<impl Iterator<Item = &[u8]>> {
        let declared_stride = self.root.buffer_views.get(view)?.byte_stride.filter(|stride| stride.0 != 0);
        let stride = declared_stride.map_or(element_size, |stride| stride.0);
        if stride < element_size {
            return Err(format!("its elements are wider than the stride of buffer view {view}"));
        }
        let length = count.0.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(element_size));
        let bytes = get_subslice(self.get_buffer_view(view)?, offset.0, length);
        Ok(bytes.ok_or_else(|| format!("its {count} elements do not fit in buffer view {view}"))?.chunks(stride))
    }
}

impl Accessor {
    /// Maps a stored integer to [0, 1] or [-1, 1] if the accessor is normalised.
    #[inline]
    pub(super) fn normalize_component(&self, value: f64) -> f64 {
        let max_value: f64 = match self.component_type {
            _ if !self.normalized => return value,
            ComponentType::F32 | ComponentType::U32 => return value,
            ComponentType::I8 => i8::MAX.into(),
            ComponentType::U8 => u8::MAX.into(),
            ComponentType::I16 => i16::MAX.into(),
            ComponentType::U16 => u16::MAX.into(),
        };
        (value / max_value).max(-1.0)
    }
}

impl ComponentType {
    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    #[inline]
    fn decode_value(self, bytes: &[u8]) -> f64 {
        let word = || [bytes[0], bytes[1], bytes[2], bytes[3]];
        match self {
            Self::F32 => f32::from_le_bytes(word()).into(),
            Self::U32 => u32::from_le_bytes(word()).into(),
            Self::I8 => bytes[0].cast_signed().into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        }
    }
}

impl ElementType {
    pub(super) fn component_count(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Vec2 => 2,
            Self::Vec3 => 3,
            Self::Vec4 | Self::Mat2 => 4,
            Self::Mat3 => 9,
            Self::Mat4 => 16,
        }
    }
}
