//! Polygon triangulation.

use earcut::Earcut;
use glam::Vec3;

use super::asset::ParseResult;
use crate::scene::limits::MAX_CONCAVE_POLYGON_VERTICES;

/// Appends a triangulation of a polygon, with the same winding. `vertex_indices` must be valid indices into
/// `positions`.
#[inline]
pub(super) fn triangulate_polygon(
    positions: &[Vec3],
    vertex_indices: &[u32],
    triangles: &mut Vec<[u32; 3]>,
) -> ParseResult<()> {
    match *vertex_indices {
        [a, b, c] => triangles.push([a, b, c]),
        [_, _, _, _, ..] => triangulate_ngon(positions, vertex_indices, triangles)?,
        _ => {}
    }
    Ok(())
}

/// Returns the triangles of a strip, all with the winding of the first.
pub(super) fn triangulate_strip(vertex_indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    vertex_indices
        .array_windows()
        .enumerate()
        .map(|(index, &[a, b, c])| if index % 2 == 0 { [a, b, c] } else { [b, a, c] })
}

/// Uses a triangle fan if none of its triangles is reversed, and ear clipping in the plane of the polygon otherwise.
fn triangulate_ngon(positions: &[Vec3], vertex_indices: &[u32], triangles: &mut Vec<[u32; 3]>) -> ParseResult<()> {
    let get_offset =
        |index: u32| positions[index as usize].as_dvec3() - positions[vertex_indices[0] as usize].as_dvec3();
    let fan = vertex_indices[1..].windows(2).map(|edge| [vertex_indices[0], edge[0], edge[1]]);
    let compute_area_vector = |[_, b, c]: [u32; 3]| get_offset(b).cross(get_offset(c));
    let normal = fan.clone().map(compute_area_vector).sum::<glam::DVec3>().try_normalize();
    let Some(normal) =
        normal.filter(|normal| fan.clone().any(|triangle| compute_area_vector(triangle).dot(*normal) < 0.0))
    else {
        triangles.extend(fan);
        return Ok(());
    };
    if vertex_indices.len() > MAX_CONCAVE_POLYGON_VERTICES {
        return Err(format!(
            "a concave face has {} vertices; the limit is {MAX_CONCAVE_POLYGON_VERTICES}",
            vertex_indices.len()
        ));
    }
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let projected_vertices =
        vertex_indices.iter().map(|&index| [get_offset(index).dot(tangent), get_offset(index).dot(bitangent)]);
    let mut ears: Vec<u32> = Vec::new();
    Earcut::new().earcut(projected_vertices, &[], &mut ears);
    triangles.extend(ears.as_chunks().0.iter().map(|ear: &[u32; 3]| {
        let [a, b, c] = ear.map(|index| vertex_indices[index as usize]);
        let is_reversed = (get_offset(b) - get_offset(a)).cross(get_offset(c) - get_offset(a)).dot(normal) < 0.0;
        if is_reversed { [a, c, b] } else { [a, b, c] }
    }));
    Ok(())
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn concave_triangulation_preserves_area_and_winding() {
        let u_shape = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]];
        for step in 0..16 {
            let rotation = Quat::from_scaled_axis(Vec3::new(0.4, 0.7, 0.2) * step as f32);
            let positions = u_shape.map(|[x, y]| rotation * Vec3::new(x as f32, y as f32, 0.0));
            let vertex_indices: Vec<u32> = (0..8).map(|index| (index + step) % 8).collect();
            let mut triangles = Vec::new();
            triangulate_polygon(&positions, &vertex_indices, &mut triangles).unwrap();
            let areas = triangles.iter().map(|triangle| {
                let [a, b, c] = triangle.map(|index| positions[index as usize]);
                (b - a).cross(c - a).dot(rotation * Vec3::Z) / 2.0
            });
            assert!(areas.clone().all(|area| area > -1e-5));
            assert!((areas.sum::<f32>() - 7.0).abs() < 1e-4);
        }
    }
}
