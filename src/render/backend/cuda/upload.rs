//! Uploads a batch's [`LaunchParams`]: first each array, then the struct with its slices relocated to device addresses.
//!
//! The destructuring patterns name every field, so that a new field fails to compile until it is handled here.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem::MaybeUninit;
use std::sync::Arc;

use super::executor::{DeviceBuffer, Executor, Result, as_bytes};
use crate::kernel::camera::Camera;
use crate::kernel::device::{DeviceSpan, LaunchParams};
use crate::kernel::integrator::guiding::GuidingField;
use crate::kernel::integrator::{EmissionDistribution, IntegratorParams, PhotonPassParams};
use crate::kernel::light::{LightBvh, Lights};
use crate::kernel::material::Materials;
use crate::kernel::medium::Media;
use crate::kernel::scene_view::SceneView;
use crate::kernel::shape::bvh::WideBvh;
use crate::kernel::shape::{Geometry, Waves};
use crate::kernel::texture::{TexelBuffers, Textures};

/// Device copies of arrays, keyed by the host address and size in bytes.
pub type BufferCache = HashMap<(usize, usize), DeviceBuffer<MaybeUninit<u8>>>;

/// One batch's [`LaunchParams`] in device memory.
pub struct UploadedLaunchParams<'a> {
    launch_params: DeviceBuffer<MaybeUninit<LaunchParams<'a>>>,
    _transient_buffers: BufferCache,
}

impl<'a> UploadedLaunchParams<'a> {
    /// `persistent_buffers` caches the compiled scene's arrays across batches.
    pub fn new(
        executor: &Arc<dyn Executor>,
        launch_params: &LaunchParams<'a>,
        persistent_buffers: &mut BufferCache,
    ) -> Result<Self> {
        let mut uploader = Uploader {
            executor,
            host_params: launch_params,
            device_params: MaybeUninit::new(*launch_params),
            persistent_buffers,
            transient_buffers: BufferCache::new(),
        };
        let LaunchParams { scene, bvh: WideBvh { nodes, packets, unbounded_objects, root: _ }, integrator_params } =
            launch_params;
        uploader
            .upload_persistent(nodes)?
            .upload_persistent(packets)?
            .upload_persistent(unbounded_objects)?
            .upload_scene(scene)?
            .upload_integrator_params(integrator_params)?;
        Ok(Self {
            launch_params: DeviceBuffer::upload(executor, &[uploader.device_params])?,
            _transient_buffers: uploader.transient_buffers,
        })
    }

    pub fn span(&self) -> DeviceSpan<LaunchParams<'a>> {
        DeviceSpan::new(self.launch_params.span().address, 1)
    }
}

struct Uploader<'u, 'a> {
    executor: &'u Arc<dyn Executor>,
    host_params: &'u LaunchParams<'a>,
    /// Holds device addresses, so it must never be read as a `LaunchParams` on the host.
    device_params: MaybeUninit<LaunchParams<'a>>,
    persistent_buffers: &'u mut BufferCache,
    transient_buffers: BufferCache,
}

impl Uploader<'_, '_> {
    fn upload_scene(&mut self, scene: &SceneView) -> Result<&mut Self> {
        let SceneView {
            camera,
            geometry,
            materials,
            lights,
            media,
            medium_interfaces,
            light_initial_media,
            light_clearances,
            infinite_planes,
            camera_initial_medium: _,
            bounds: _,
            up: _,
            deep_water_normal: _,
        } = scene;
        self.upload_geometry(geometry)?
            .upload_lights(lights)?
            .upload_persistent(medium_interfaces)?
            .upload_persistent(infinite_planes)?
            .upload_transient(light_initial_media)?
            .upload_transient(light_clearances)?;
        let Camera { params, animation } = camera;
        let address = get_or_upload(self.executor, &mut self.transient_buffers, std::slice::from_ref(*params))?;
        self.relocate_pointer(params, address).upload_transient(&animation.0)?;
        let Materials { materials, nodes, params, layered_params, coat_tables, textures } = materials;
        self.upload_persistent(materials)?
            .upload_persistent(nodes)?
            .upload_persistent(params)?
            .upload_persistent(layered_params)?
            .upload_persistent(coat_tables)?
            .upload_textures(textures)?;
        let Media { media, volumes, voxels, density_bounds, color_stops } = media;
        self.upload_persistent(media)?
            .upload_persistent(volumes)?
            .upload_persistent(voxels)?
            .upload_persistent(density_bounds)?
            .upload_persistent(color_stops)
    }

    fn upload_geometry(&mut self, geometry: &Geometry) -> Result<&mut Self> {
        let Geometry {
            objects,
            transforms,
            transform_keys,
            triangles,
            area_cdf,
            positions,
            normals,
            uvs,
            colors,
            waves: Waves { surfaces, bands, texels, viewpoint: _ },
            max_position_error: _,
        } = geometry;
        self.upload_persistent(surfaces)?.upload_persistent(bands)?.upload_persistent(texels)?;
        self.upload_persistent(objects)?
            .upload_persistent(transforms)?
            .upload_persistent(transform_keys)?
            .upload_persistent(triangles)?
            .upload_persistent(area_cdf)?;
        self.upload_persistent(positions)?.upload_persistent(normals)?.upload_persistent(uvs)?.upload_persistent(colors)
    }

    fn upload_textures(&mut self, Textures { ops, texels }: &Textures) -> Result<&mut Self> {
        let TexelBuffers { integer_samples, float_samples, transfer_tables } = texels;
        self.upload_persistent(ops)?
            .upload_persistent(integer_samples)?
            .upload_persistent(float_samples)?
            .upload_persistent(transfer_tables)
    }

    fn upload_lights(&mut self, lights: &Lights) -> Result<&mut Self> {
        let Lights {
            lights,
            infos,
            distant_lights,
            bvh,
            transform_keys,
            texels,
            environment_nodes,
            backdrops,
            group_count: _,
            geometry,
            textures,
        } = lights;
        self.upload_persistent(lights)?
            .upload_persistent(infos)?
            .upload_persistent(distant_lights)?
            .upload_persistent(transform_keys)?
            .upload_persistent(texels)?
            .upload_persistent(environment_nodes)?;
        let LightBvh { nodes, leaf_indices, local_lights_root: _ } = bvh;
        self.upload_persistent(backdrops)?
            .upload_geometry(geometry)?
            .upload_textures(textures)?
            .upload_transient(nodes)?
            .upload_transient(leaf_indices)
    }

    fn upload_integrator_params(&mut self, integrator_params: &IntegratorParams) -> Result<&mut Self> {
        let IntegratorParams {
            emission_domains,
            photon_passes,
            seed: _,
            sampler_kind: _,
            mode: _,
            switches: _,
            max_depth: _,
            is_background_transparent: _,
            is_glass_transparent: _,
            samples_per_pixel: _,
            post_gather_rr_threshold: _,
            split_bits: _,
            glint_rate: _,
            trains_guide: _,
            nee_probabilities: _,
            strata: _,
            stores_photons: _,
            view_cone: _,
            guiding_field: GuidingField { nodes, cells },
        } = integrator_params;
        self.upload_transient(nodes)?.upload_transient(cells)?;
        for PhotonPassParams {
            emission_distribution: EmissionDistribution { lights, nodes },
            count: _,
            index_offset: _,
            radius: _,
            radius_in_footprints: _,
            min_mis_area: _,
            rr_threshold: _,
        } in photon_passes
        {
            self.upload_transient(&lights.0)?.upload_transient(nodes)?;
        }
        self.upload_transient(emission_domains)
    }

    fn upload_persistent<T>(&mut self, field: &&[T]) -> Result<&mut Self> {
        let address = get_or_upload(self.executor, self.persistent_buffers, field)?;
        Ok(self.relocate_pointer(field, address))
    }

    fn upload_transient<T>(&mut self, field: &&[T]) -> Result<&mut Self> {
        let address = get_or_upload(self.executor, &mut self.transient_buffers, field)?;
        Ok(self.relocate_pointer(field, address))
    }

    /// Writes `address` to the pointer in `device_params` that corresponds to `field` of `host_params`. A slice's first
    /// word is its pointer, which a test checks.
    fn relocate_pointer<T: ?Sized>(&mut self, field: &&T, address: u64) -> &mut Self {
        let offset = std::ptr::from_ref(field).addr().wrapping_sub(std::ptr::from_ref(self.host_params).addr());
        assert!(offset <= size_of::<LaunchParams>() - size_of::<u64>(), "field is outside host_params");
        // SAFETY: the eight bytes are within `device_params`, which may hold any bits.
        unsafe { self.device_params.as_mut_ptr().byte_add(offset).cast::<u64>().write_unaligned(address) };
        self
    }
}

fn get_or_upload<T>(executor: &Arc<dyn Executor>, cache: &mut BufferCache, items: &[T]) -> Result<u64> {
    let buffer = match cache.entry((items.as_ptr().addr(), size_of_val(items))) {
        Entry::Occupied(cached) => cached.into_mut(),
        Entry::Vacant(vacant) => vacant.insert(DeviceBuffer::upload(executor, as_bytes(items))?),
    };
    Ok(buffer.span().address)
}

#[cfg(test)]
mod tests {
    #[test]
    fn slice_layout_is_pointer_then_length() {
        let slice = &[0u8; 3][..];
        // SAFETY: a slice is two words, without padding.
        let words = unsafe { std::ptr::from_ref(&slice).cast::<[usize; 2]>().read() };
        assert_eq!(words, [slice.as_ptr().addr(), 3]);
    }
}
