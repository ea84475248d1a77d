//! glTF cameras.

use super::file::GltfFile;
use super::json;
use super::keyframes::{KeyframeBaker, RigidTransform};
use super::value::Integer;
use crate::formats::asset::{ParseResult, quote_excerpt};
use crate::formats::imported_model::ImportedModel;
use crate::scene::camera::{Camera, FovAxis, Projection};

/// The number of cameras that a message lists.
const MAX_LISTED_CAMERA_COUNT: usize = 16;

/// A node that has a camera.
struct CameraNode<'a> {
    node: Integer,
    camera: Integer,
    node_name: Option<&'a str>,
    json: &'a json::Camera,
}

/// Imports a camera at `time`. `selection` is the name of a node or of its camera, or an index among the scene's
/// cameras. Without it, the first camera is used, if there is one.
pub(super) fn import_selected_camera(
    file: &GltfFile,
    baker: &mut KeyframeBaker,
    selection: Option<&str>,
    time: f64,
    model: &mut ImportedModel,
) -> ParseResult<()> {
    let root = &file.document.root;
    let mut cameras = Vec::new();
    for &node in &file.hierarchy.scene_nodes {
        let json::Node { name, camera: Some(camera), .. } = &root.nodes[node.0] else { continue };
        cameras.push(CameraNode {
            node,
            camera: *camera,
            node_name: name.as_deref(),
            json: root.cameras.get(*camera)?,
        });
    }
    let selected = match selection {
        None => cameras.first(),
        Some(name) => {
            let selected = (cameras.iter().find(|camera| camera.node_name == selection))
                .or_else(|| cameras.iter().find(|camera| camera.json.name.as_deref() == selection))
                .or_else(|| cameras.get(name.parse::<usize>().ok()?));
            let format_error =
                || format!("has no camera {}; its cameras are: {}", quote_excerpt(name), list_cameras(&cameras));
            Some(selected.ok_or_else(format_error)?)
        }
    };
    if selection.is_none() && cameras.len() > 1 {
        model.warnings.push(format!(
            "{}: glTF marks no camera as active, so the first is used; --camera selects from: {}",
            file.document.path.display(),
            list_cameras(&cameras)
        ));
    }
    let Some(selected) = selected else { return Ok(()) };
    let Some(transform) = baker.bake_rigid_transform(selected.node)? else { return Ok(()) };
    let pointer = format!("/cameras/{}", selected.camera);
    let source = file.animation.eval_object(&file.document, selected.json, &pointer, time)?;
    import_camera(&source, transform, model).map_err(|cause| format!("node {}: {cause}", selected.node))
}

fn list_cameras(cameras: &[CameraNode]) -> String {
    let format_entry = |(index, camera): (usize, &CameraNode)| match camera.node_name.or(camera.json.name.as_deref()) {
        _ if index == MAX_LISTED_CAMERA_COUNT => format!("and so on to {}", cameras.len() - 1),
        Some(name) => format!("{index} {}", quote_excerpt(name)),
        None => index.to_string(),
    };
    let entries: Vec<_> = cameras.iter().enumerate().take(MAX_LISTED_CAMERA_COUNT + 1).map(format_entry).collect();
    if entries.is_empty() { "none".to_owned() } else { entries.join(", ") }
}

/// Sets the scene's camera, and resizes the film to the camera's aspect ratio.
fn import_camera(source: &json::Camera, transform: RigidTransform, model: &mut ImportedModel) -> ParseResult<()> {
    let mut camera = Camera {
        position: transform.position.into(),
        target: (transform.position + transform.forward).into(),
        up: transform.up.into(),
        fov_axis: FovAxis::Y,
        keyframes: transform.keyframes,
        ..Camera::default()
    };
    let aspect_ratio = match (&source.perspective, &source.orthographic) {
        (Some(perspective), _) => {
            camera.fov = perspective.yfov.to_degrees();
            camera.near = perspective.znear;
            camera.far = perspective.zfar;
            perspective.aspect_ratio
        }
        (None, Some(orthographic)) => {
            camera.projection = Projection::Orthographic { size: 2.0 * orthographic.ymag.abs() };
            camera.near = orthographic.znear;
            camera.far = Some(orthographic.zfar);
            Some((orthographic.xmag / orthographic.ymag).abs())
        }
        (None, None) => return Err("its camera is neither perspective nor orthographic".to_owned()),
    };
    if let Some(aspect_ratio) = aspect_ratio.filter(|&aspect_ratio| aspect_ratio > 0.0) {
        let long_side = model.scene.film.size[0] as f32;
        model.scene.film.size =
            [aspect_ratio, aspect_ratio.recip()].map(|ratio| (long_side * ratio.min(1.0)).round().max(1.0) as u32);
    }
    model.scene.camera = camera;
    model.has_camera = true;
    Ok(())
}
