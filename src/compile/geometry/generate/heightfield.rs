//! Generates a heightfield mesh from an image.

use glam::Vec3;

use super::uv_grid::{UvGrid, uv_to_position};
use crate::compile::CompileError;
use crate::compile::geometry::mesh::TriangleMesh;
use crate::imaging::{Encoding, Image};
use crate::scene::limits::MAX_GENERATED_TRIANGLES;
use crate::scene::{Heightfield, Invalid};

pub(super) fn build_heightfield_mesh(field: &Heightfield, field_path: &str) -> Result<TriangleMesh, CompileError> {
    let image = Image::read_without_alpha(&field.file, Encoding::Linear).map_err(CompileError::file)?;
    let file_error = |reason: &str| {
        Invalid::new(format!("{field_path}.shape.file"), format!("{} {reason}", field.file.display())).into()
    };
    let grid =
        UvGrid { column_count: image.width.saturating_sub(1).max(1), row_count: image.height.saturating_sub(1).max(1) };
    if 2 * u64::from(grid.column_count) * u64::from(grid.row_count) > MAX_GENERATED_TRIANGLES.into() {
        return Err(file_error(&format!("would make more than {MAX_GENERATED_TRIANGLES} triangles")));
    }
    if !image.pixels.as_flattened().iter().all(|value| value.is_finite()) {
        return Err(file_error("holds a height that is not finite"));
    }

    let positions = grid.map_vertices(|column, row| {
        let pixel = image.pixel(column.min(image.width - 1), (grid.row_count - row).min(image.height - 1));
        uv_to_position(field.size, grid.get_uv(column, row), field.height * Vec3::from(pixel).element_sum() / 3.0)
    });
    let get_position = |column: u32, row: u32| {
        positions[(row.min(grid.row_count) * (grid.column_count + 1) + column.min(grid.column_count)) as usize]
    };
    let normals = grid.map_vertices(|column, row| {
        let dpdu = get_position(column + 1, row) - get_position(column.saturating_sub(1), row);
        let dpdv = get_position(column, row + 1) - get_position(column, row.saturating_sub(1));
        dpdu.cross(dpdv).normalize_or_zero()
    });
    Ok(grid.build_mesh(positions, normals))
}
