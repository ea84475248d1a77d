//! Mesh sequences: one file per frame, as fluid simulations export them.

use super::frame_pattern::{format_frame_path, list_frame_files};
use super::mesh_file::is_empty_mesh_file;
use crate::scene::{Group, Object, Scene, Shape};

/// Replaces each mesh file name such as `mesh-####.ply` in `scene` with that of `frame`. A mesh whose file for `frame`
/// has no faces becomes an empty group.
pub fn select_sequence_frame(scene: &mut Scene, frame: u32) {
    scene.objects.iter_mut().for_each(|object| select_object_frame(object, frame));
}

fn select_object_frame(object: &mut Object, frame: u32) {
    match &mut object.shape {
        Shape::Group(group) => group.objects.iter_mut().for_each(|member| select_object_frame(member, frame)),
        Shape::Mesh(mesh)
            if let Some(file) = format_frame_path(&mesh.file, frame)
                && !list_frame_files(&mesh.file).is_empty() =>
        {
            if is_empty_mesh_file(&file) {
                object.shape = Shape::Group(Group::default());
                object.displacement = None;
            } else {
                mesh.file = file;
            }
        }
        _ => {}
    }
}
