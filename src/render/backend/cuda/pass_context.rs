//! The inputs common to the photon passes and the camera pass of a batch.

use std::sync::Arc;

use super::executor::{DeviceBuffer, Executor};
use super::upload::UploadedLaunchParams;
use crate::render::batch::BatchInput;

pub(super) struct PassContext<'a> {
    pub executor: &'a Arc<dyn Executor>,
    pub batch: &'a BatchInput<'a>,
    pub launch_params: UploadedLaunchParams<'a>,
    pub rel_mse_weights: DeviceBuffer<f32>,
}
