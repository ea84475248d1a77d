//! Compiles a whole scene into the buffers that the kernel reads.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::camera::{self, CameraBuffers};
use super::geometry::{
    GeometryBuffers, InfinitePlane, MeshInfo, ShapeCache, ShapeInstance, compute_finite_bounds,
    flatten_scene_with_cache,
};
use super::lights::{LightBuffers, LightSceneIndex, assign_light_indices, build_sphere_instances};
use super::materials::MaterialBuffers;
use super::media::MediumBuffers;
use super::medium_nesting::{self, MediumDeclaration};
use super::open_surfaces::{OpenSurfaceSummary, SheetInfo, interpret_open_surfaces};
use super::registry::ResourceRegistry;
use super::surface_ids::SurfaceNames;
use super::textures::TextureBuffers;
use super::{CompileError, fog, render_origin};
use crate::kernel::camera::{Camera, PixelFootprint};
use crate::kernel::math::{Bounds, INVALID_INDEX};
use crate::kernel::medium::{MediumInterface, MediumStack};
use crate::kernel::scene_view::{InitialMedium, SceneView};
use crate::kernel::shape::{ObjectBindings, Viewpoint};
use crate::scene::Scene;

/// A scene with its files loaded and its BVHs, materials, media and lights built.
///
/// It does not contain the camera, so one value can serve several renders through
/// [`Session::from_compiled`](crate::render::Session::from_compiled). [`Scene::find_recompilation`] reports whether a
/// changed scene needs a new one.
#[derive(Debug)]
pub struct CompiledScene {
    /// The scene-space position of the origin of render space, which all buffers use.
    #[doc(hidden)]
    pub render_origin: DVec3,
    #[doc(hidden)]
    pub geometry: GeometryBuffers,
    #[doc(hidden)]
    pub materials: MaterialBuffers,
    #[doc(hidden)]
    pub lights: LightBuffers,
    #[doc(hidden)]
    pub media: MediumBuffers,
    medium_interfaces: Vec<MediumInterface>,
    bounds: Bounds,
    infinite_planes: Vec<[Vec3; 2]>,
    up_axis: Vec3,
    deep_water_normal: Vec3,
    medium_indices: HashMap<String, u32>,
    /// How each open dielectric surface was interpreted.
    #[doc(hidden)]
    pub sheets: Vec<SheetInfo>,
    /// The explicit medium index of the camera; `light_media` has that of each light.
    #[doc(hidden)]
    pub camera_medium: Option<u32>,
    #[doc(hidden)]
    pub light_media: Vec<Option<u32>>,
    /// The field path of each light, such as `lights[0]`.
    #[doc(hidden)]
    pub light_names: Vec<String>,
    /// The named materials and media that are in use, presets among them.
    #[doc(hidden)]
    pub material_names: BTreeSet<String>,
    #[doc(hidden)]
    pub medium_names: BTreeSet<String>,
    #[doc(hidden)]
    pub mesh_infos: BTreeSet<MeshInfo>,
    /// Bounds of the caustic casters: specular and glossy surfaces, and the boundaries of scattering media.
    #[doc(hidden)]
    pub caster_bounds: Vec<Bounds>,
    #[doc(hidden)]
    pub has_unbounded_caster: bool,
    #[doc(hidden)]
    pub has_scattering_media: bool,
    #[doc(hidden)]
    pub has_motion: bool,
    #[doc(hidden)]
    pub has_dispersion: bool,
    /// Empty unless a light names its group.
    pub(crate) light_group_names: Vec<String>,
    pub(crate) surface_names: SurfaceNames,
    /// If there are shadow catchers, the same scene with only them and the lights.
    pub(crate) catcher_reference: Option<Arc<Self>>,
    #[doc(hidden)]
    pub warnings: Vec<String>,
}

/// A valid scene and its surfaces, both translated to render space.
pub(super) struct FlattenedScene<'a> {
    scene: Cow<'a, Scene>,
    pub render_origin: DVec3,
    pub instances: Vec<ShapeInstance>,
}

impl<'a> FlattenedScene<'a> {
    pub fn new(scene: &'a Scene, shape_cache: &mut ShapeCache) -> Result<Self, CompileError> {
        let instances = flatten_scene_with_cache(scene, shape_cache)?;
        let Some(origin) = render_origin::choose_render_origin(scene, instances.iter().map(Into::into)) else {
            return Ok(Self { scene: Cow::Borrowed(scene), render_origin: DVec3::ZERO, instances });
        };
        drop(instances);
        let scene = render_origin::rebase_scene(scene, origin);
        let instances = flatten_scene_with_cache(&scene, shape_cache)?;
        Ok(Self { scene, render_origin: origin, instances })
    }
}

impl CompiledScene {
    /// Validates `scene`, reads the files that it names and builds the acceleration structures.
    ///
    /// # Errors
    ///
    /// Returns [`CompileError::Invalid`] for an invalid value, and [`CompileError::File`] for an unreadable file. A
    /// missing image texture is only a [warning](Self::warnings).
    ///
    /// # Examples
    ///
    /// Compile once and render from two camera positions:
    ///
    /// ```no_run
    /// use std::sync::Arc;
    ///
    /// use tidelight::formats::{LoadOptions, load};
    /// use tidelight::render::{CompiledScene, Options, Session};
    ///
    /// let mut scene = load("scenes/pool.ron", &LoadOptions::default())?.scene;
    /// let compiled = Arc::new(CompiledScene::new(&scene)?);
    /// let mut images = Vec::new();
    /// for position in [[0.0, 2.0, 5.0], [5.0, 2.0, 0.0]] {
    ///     scene.camera.position = position;
    ///     let mut session = Session::from_compiled(&scene, Arc::clone(&compiled), &Options::default())?;
    ///     session.run(|_| {});
    ///     images.push(session.image());
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(scene: &Scene) -> Result<Self, CompileError> {
        scene.validate()?;
        let flattened = FlattenedScene::new(scene, &mut ShapeCache::default())?;
        Self::from_flattened(flattened, TextureBuffers::default())
    }

    /// Returns the non-fatal problems found during compilation, such as missing image textures.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Returns the name of the medium with index `medium`, or `None` for vacuum.
    #[doc(hidden)]
    pub fn get_medium_name(&self, medium: u32) -> Option<&str> {
        self.medium_indices.iter().find(|(_, index)| **index == medium).map(|(name, _)| name.as_str())
    }

    /// Returns `scene` translated to render space. The camera must be built from the result.
    #[doc(hidden)]
    pub fn to_render_space<'a>(&self, scene: &'a Scene) -> Cow<'a, Scene> {
        render_origin::rebase_scene(scene, self.render_origin)
    }

    /// `textures` may have cached images, but no textures.
    pub(super) fn from_flattened(flattened: FlattenedScene, textures: TextureBuffers) -> Result<Self, CompileError> {
        Self::with_geometry(flattened, textures, None)
    }

    /// Like [`Self::from_flattened`]. `geometry`, if given, must have been built from the same instances and materials.
    pub(super) fn with_geometry(
        flattened: FlattenedScene,
        textures: TextureBuffers,
        geometry: Option<GeometryBuffers>,
    ) -> Result<Self, CompileError> {
        let FlattenedScene { scene, render_origin, instances } = &flattened;
        let catcher_reference = if instances.iter().any(|instance| instance.label.is_shadow_catcher) {
            let is_kept = |instance: &&ShapeInstance| instance.label.is_shadow_catcher || instance.emission.is_some();
            let instances = instances.iter().filter(is_kept).cloned().collect();
            let reference = FlattenedScene { scene: Cow::Borrowed(scene), render_origin: *render_origin, instances };
            Some(Arc::new(Self::build_buffers(reference, TextureBuffers::default(), None)?))
        } else {
            None
        };
        Ok(Self { catcher_reference, ..Self::build_buffers(flattened, textures, geometry)? })
    }

    fn build_buffers(
        flattened: FlattenedScene,
        textures: TextureBuffers,
        geometry: Option<GeometryBuffers>,
    ) -> Result<Self, CompileError> {
        let FlattenedScene { scene, render_origin, mut instances } = flattened;
        let scene = &*scene;
        let camera = camera::build_camera(scene, scene.film.size)?;
        instances.extend(build_sphere_instances(scene)?);
        let mut registry = ResourceRegistry::default();
        registry.materials.textures = textures;
        let fog = registry.intern_medium(scene, scene.fog.as_ref().map(|fog| fog.medium.as_str()), "fog.medium")?;
        if let Some(fog) = fog {
            instances.extend(fog::build_boundary_instance(
                scene,
                &instances,
                &camera.as_view(),
                &registry.media.as_view(),
                fog,
            )?);
        }

        let SceneBindings { mut bindings, medium_interfaces, open_surfaces } =
            build_object_bindings(scene, &mut instances, fog, &mut registry)?;
        for (bindings, light) in bindings.iter_mut().zip(assign_light_indices(&instances)) {
            bindings.light = light;
        }
        for (instance, bindings) in instances.iter().zip(&bindings).filter(|(instance, _)| instance.has_waves()) {
            registry.materials.enable_waves(bindings.material, instance.has_foam());
        }
        let material_flags: Vec<_> =
            bindings.iter().map(|bindings| registry.materials.get_flags(bindings.material)).collect();
        let is_transparent: Vec<_> =
            material_flags.iter().map(|material_flags| material_flags.is_transparent).collect();
        let geometry = geometry.unwrap_or_else(|| GeometryBuffers::build(&instances, &bindings, &is_transparent));
        let mut lights = LightBuffers::build(scene, &instances, geometry.as_view(), &mut registry.materials)?;
        let light_group_names = lights.assign_groups(scene, &instances)?;

        let camera_medium = registry.intern_medium(scene, scene.camera.medium.as_deref(), "camera.medium")?;
        let mut light_media = Vec::new();
        let mut light_names = Vec::new();
        for scene_index in lights.scene_indices() {
            let (name, medium) = match *scene_index {
                LightSceneIndex::Object(index) => {
                    (instances[index].field_path.clone(), instances[index].outside_medium.as_deref())
                }
                LightSceneIndex::Light(index) => (format!("lights[{index}]"), scene.lights[index].medium()),
            };
            light_media.push(registry.intern_medium(scene, medium, &name)?);
            light_names.push(name);
        }

        registry.materials.set_shading_normal_clipping(scene.render.clip_shading_normals);
        let material_names = registry.collect_material_names();
        let medium_names = registry.collect_medium_names();
        let ResourceRegistry { materials, media, medium_indices, .. } = registry;
        let is_scattering = |medium: u32| medium != INVALID_INDEX && media.as_view().is_scattering(medium);
        let get_interior_medium = |index: usize| match medium_interfaces.get(bindings[index].medium_interface as usize)
        {
            Some(&MediumInterface::Nested { medium, .. } | &MediumInterface::Explicit { inside: medium, .. }) => medium,
            None => INVALID_INDEX,
        };
        let is_opaque_at_depth = |medium: u32| {
            let media = media.as_view();
            medium != INVALID_INDEX && media.is_homogeneous(medium) && media.get_max_sigma_t(medium).min_element() > 0.0
        };
        let deep_water = (0..instances.len())
            .find(|&index| instances[index].is_ocean() && is_opaque_at_depth(get_interior_medium(index)))
            .and_then(|index| instances[index].infinite_plane);
        let is_caster = |index: usize| {
            is_scattering(get_interior_medium(index))
                || material_flags[index].lobe_flags.has_specular
                || material_flags[index].lobe_flags.has_glossy
        };
        let casters: Vec<_> =
            (0..instances.len()).filter(|&index| is_caster(index)).map(|index| instances[index].bounds).collect();
        // A plane's origin is arbitrary, so its point nearest to the scene centre represents it in the bounds.
        let finite_bounds = compute_finite_bounds(&instances);
        let scene_center =
            if finite_bounds.is_empty() { camera.as_view().position_at(0.0) } else { finite_bounds.center() };
        let to_point_and_normal = |plane: InfinitePlane| [plane.project_point(scene_center), plane.normal];
        let infinite_planes: Vec<_> =
            instances.iter().flat_map(ShapeInstance::collect_enclosing_planes).map(to_point_and_normal).collect();
        let bounds = finite_bounds.union(Bounds::from_points(infinite_planes.iter().map(|[point, _]| *point)));
        let iter_diagnostics = || instances.iter().filter_map(|instance| instance.diagnostics.as_deref());
        let warnings = iter_diagnostics()
            .flat_map(|diagnostics| &diagnostics.warnings)
            .chain(materials.warnings())
            .cloned()
            .collect();
        Ok(Self {
            render_origin,
            bounds: if bounds.is_empty() { Bounds::from_points([Vec3::ZERO]) } else { bounds },
            infinite_planes,
            up_axis: open_surfaces.up,
            deep_water_normal: deep_water.map_or(Vec3::ZERO, |plane| plane.normal),
            sheets: open_surfaces.sheets,
            has_unbounded_caster: casters.contains(&None),
            caster_bounds: casters.into_iter().flatten().collect(),
            has_scattering_media: (0..media.as_view().media.len() as u32).any(is_scattering),
            has_motion: lights.has_motion() || instances.iter().any(|instance| instance.has_motion),
            has_dispersion: material_flags.iter().any(|material_flags| material_flags.is_dispersive),
            geometry,
            materials,
            lights,
            media,
            medium_interfaces,
            camera_medium,
            light_media,
            light_names,
            material_names,
            medium_names,
            medium_indices,
            mesh_infos: iter_diagnostics().filter_map(|diagnostics| diagnostics.mesh_info.clone()).collect(),
            surface_names: SurfaceNames::new(&instances),
            light_group_names,
            catcher_reference: None,
            warnings,
        })
    }

    /// Returns the kernel's view of the scene with `camera`. The initial media are vacuum; the caller replaces them
    /// with the results of containment queries.
    #[doc(hidden)]
    pub fn get_scene_view<'a>(&'a self, camera: &'a CameraBuffers) -> SceneView<'a> {
        let mut geometry = self.geometry.as_view();
        geometry.waves.viewpoint = build_viewpoint(&camera.as_view());
        let materials = self.materials.as_view();
        SceneView {
            camera: camera.as_view(),
            geometry,
            materials,
            lights: self.lights.as_view(geometry, materials.textures),
            media: self.media.as_view(),
            medium_interfaces: &self.medium_interfaces,
            camera_initial_medium: InitialMedium::Fixed(MediumStack::VACUUM),
            light_initial_media: &[],
            light_clearances: &[],
            bounds: self.bounds,
            infinite_planes: &self.infinite_planes,
            up: self.up_axis,
            deep_water_normal: self.deep_water_normal,
        }
    }
}

fn build_viewpoint(camera: &Camera) -> Viewpoint {
    let (position, frame) = camera.compute_pose(camera.shutter().open_time);
    let PixelFootprint { width, spread_angle } = camera.pixel_footprint();
    Viewpoint { position, forward: frame.z, width, spread_angle }
}

/// The bindings of every instance, with the tables that they refer to.
struct SceneBindings {
    bindings: Vec<ObjectBindings>,
    medium_interfaces: Vec<MediumInterface>,
    open_surfaces: OpenSurfaceSummary,
}

/// Binds materials and media to `instances`, and marks or flips their open dielectric surfaces.
fn build_object_bindings(
    scene: &Scene,
    instances: &mut [ShapeInstance],
    fog: Option<u32>,
    registry: &mut ResourceRegistry,
) -> Result<SceneBindings, CompileError> {
    registry.preload_images(scene, instances.iter().map(|instance| &instance.material));
    let materials =
        instances.iter().map(|object| registry.intern_material(scene, &object.material, &object.field_path));
    let materials = materials.collect::<Result<Vec<_>, _>>()?;
    let source_materials = std::mem::take(&mut registry.source_materials);
    let mut declarations = Vec::with_capacity(instances.len());
    for (object, material) in instances.iter().zip(materials) {
        let interior = source_materials[material as usize].interior();
        let mut medium = |name: Option<&str>| registry.intern_medium(scene, name, &object.field_path);
        declarations.push(MediumDeclaration {
            material_index: material,
            interior,
            interior_medium: medium(interior.and_then(|interior| interior.medium))?.unwrap_or(INVALID_INDEX),
            inside_medium: medium(object.inside_medium.as_deref())?,
            outside_medium: medium(object.outside_medium.as_deref())?,
            bounding_radius: object.bounds.map_or(f32::INFINITY, |bounds| bounds.radius()),
        });
    }
    if let (Some(fog), Some(fog_boundary)) = (fog, declarations.last_mut()) {
        (fog_boundary.inside_medium, fog_boundary.outside_medium) = (Some(fog), Some(INVALID_INDEX));
    }
    let open_surfaces = interpret_open_surfaces(scene, instances, &mut declarations, &source_materials);
    let (medium_interfaces, interface_indices) =
        medium_nesting::build_medium_interfaces(&declarations, fog.unwrap_or(INVALID_INDEX))?;
    let bindings = declarations.iter().zip(interface_indices).map(|(declaration, medium_interface)| ObjectBindings {
        material: declaration.material_index,
        light: INVALID_INDEX,
        medium_interface,
    });
    Ok(SceneBindings { bindings: bindings.collect(), medium_interfaces, open_surfaces })
}
