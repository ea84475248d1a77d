//! Builds shapes in parallel, and keeps those that come from files for the next frame of an animation.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::shape_builder::{BuiltShape, ShapeRequest, open_multi_mesh_files};
use crate::compile::CompileError;
use crate::scene::{Heightfield, MeshFile, Shape};

#[derive(Clone, PartialEq, Eq, Hash)]
struct FileShapeKey {
    file: PathBuf,
    /// The `Debug` text of the other inputs, because floats do not implement `Hash`.
    parameters: String,
}

impl FileShapeKey {
    fn from_request(request: &ShapeRequest) -> Option<Self> {
        let ShapeRequest { object, should_orient_outward, uses_file_materials, .. } = request;
        let (Shape::Mesh(MeshFile { file, .. }) | Shape::Heightfield(Heightfield { file, .. })) = &object.shape else {
            return None;
        };
        let parameters =
            (&object.shape, object.normals, &object.displacement, should_orient_outward, uses_file_materials);
        Some(Self { file: file.clone(), parameters: format!("{parameters:?}") })
    }
}

/// The shapes of the latest call to [`Self::build_shapes`] that come from files.
#[derive(Default)]
pub(in crate::compile) struct ShapeCache {
    shapes: HashMap<FileShapeKey, Arc<BuiltShape>>,
}

impl ShapeCache {
    pub fn evict_files(&mut self, should_evict: impl Fn(&Path) -> bool) {
        self.shapes.retain(|key, _| !should_evict(&key.file));
    }

    /// Returns the shape of each request, or the first error in order.
    pub(super) fn build_shapes(&mut self, requests: &[ShapeRequest]) -> Result<Vec<Arc<BuiltShape>>, CompileError> {
        let keys: Vec<_> = requests.iter().map(FileShapeKey::from_request).collect();
        let used_keys: HashSet<_> = keys.iter().flatten().collect();
        self.shapes.retain(|key, _| used_keys.contains(key));

        let get_cached_shape = |key: &Option<FileShapeKey>| self.shapes.get(key.as_ref()?).cloned();
        let uncached_requests = requests.iter().zip(&keys).filter(|(_, key)| get_cached_shape(key).is_none());
        let files = open_multi_mesh_files(uncached_requests.map(|(request, _)| request))?;
        let get_or_build_shape = |(request, key): (&ShapeRequest, _)| match get_cached_shape(key) {
            Some(shape) => Ok(shape),
            None => request.build_shape(&files).map(Arc::new),
        };
        // File sizes differ by orders of magnitude, so each request is a task of its own.
        let results: Vec<_> = requests.par_iter().zip(&keys).with_max_len(1).map(get_or_build_shape).collect();
        let shapes = results.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.shapes.extend(keys.into_iter().zip(&shapes).filter_map(|(key, shape)| Some((key?, Arc::clone(shape)))));
        Ok(shapes)
    }
}
