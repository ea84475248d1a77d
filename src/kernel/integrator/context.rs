//! The read-only inputs of light transport.

use super::IntegratorParams;
use crate::kernel::scene_view::SceneView;

/// A scene, its intersector, and the parameters of the current batch.
pub struct Integrator<'a, T> {
    pub scene: &'a SceneView<'a>,
    pub intersector: &'a T,
    pub params: &'a IntegratorParams<'a>,
}
