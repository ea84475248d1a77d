//! Reads the XML scenes of Mitsuba 0.5 to 3, with Mitsuba's conventions.
//!
//! An unsupported feature is reported with its line: as an error if the image would be wrong, and otherwise as a
//! warning.

mod bsdf;
mod color;
mod conductor;
mod declared_files;
mod document;
mod element;
mod emitter;
mod integrator;
mod medium;
mod number;
mod plugin;
mod principled;
#[cfg(test)]
mod release_3_10_tests;
mod sensor;
mod shape;
mod solar_position;
mod spectrum;
mod sunsky;
#[cfg(test)]
mod tests;
mod texture;
mod texture_math;
mod value;
mod visibility;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use glam::DAffine3;

use self::document::Document;
use self::element::{PluginElement, Warning};
use self::integrator::IntegratorSettings;
use self::plugin::Plugin;
use self::spectrum::SpectrumType;
use self::visibility::read_visibility;
use super::error::{Error, SourceFile, SourceSpan};
use super::loaded::{ExplicitFields, Loaded, SourceMap};
use crate::scene::material::Invisible;
use crate::scene::{Group, Instance, Light, Material, Object, Sampler, Scene, Shape, Transform, Visibility};

/// Reads `source`, which came from `file`. Each of `defines` is `name=value`.
pub(super) fn read_scene(source: &SourceFile, file: &Path, defines: &[String]) -> Result<Loaded, Error> {
    let document = Document::from_source(source, file, defines)?;
    let mut builder = SceneBuilder::default();
    builder.scene.film = sensor::build_default_film();
    builder.scene.render.clip_shading_normals = true;
    builder.scene.render.delta_light_glints = false;
    let root = Plugin { document: &document, element_index: 0, is_v_flipped: false };
    builder.add_root_plugins(root)?;
    let explicit_fields = ExplicitFields {
        has_camera: root.find_child("sensor").is_some(),
        has_lights: builder.scene.lights.iter().any(|light| matches!(light, Light::Beam(_)))
            || root.find_children("emitter").any(|emitter| !matches!(emitter.plugin_type(), "area" | "portal")),
    };
    document.elements.iter().try_for_each(PluginElement::reject_unused_properties)?;
    let warnings = deduplicate_warnings(document.warnings.take());
    Ok(Loaded {
        warnings,
        explicit_fields,
        declared_files: declared_files::list_declared_files(&document),
        files: document.dependency_files.take(),
        ..Loaded::new(builder.scene, SourceMap::ElementSpans(builder.element_spans))
    })
}

/// Formats each distinct message once, with its first span and its number of occurrences.
fn deduplicate_warnings(warnings: Vec<Warning>) -> Vec<String> {
    const MAX_WARNING_COUNT: usize = 100;
    let mut counts = HashMap::new();
    warnings.iter().for_each(|warning| *counts.entry(&warning.message).or_insert(0) += 1);
    let first_occurrences =
        warnings.iter().filter_map(|Warning { span, message }| Some((span, message, counts.remove(message)?)));
    let lines = first_occurrences.take(MAX_WARNING_COUNT).map(|(span, message, count)| match count {
        1 => span.create_error(message).to_string(),
        _ => span.create_error(format!("{message} ({count} times)")).to_string(),
    });
    let mut lines: Vec<_> = lines.collect();
    lines.extend((!counts.is_empty()).then(|| format!("{} more warnings are not shown", counts.len())));
    lines
}

/// An element is converted once for each v orientation in which it is used.
#[derive(PartialEq, Eq, Hash)]
struct ConversionKey {
    element_index: usize,
    is_v_flipped: bool,
}

#[derive(Default)]
struct SceneBuilder {
    scene: Scene,
    element_spans: Vec<(String, SourceSpan)>,
    /// The name in the scene of each element that has been converted.
    converted_names: HashMap<ConversionKey, String>,
    /// The names of materials and media that have no id, keyed by their `Debug` text, which merges equal ones.
    anonymous_names: HashMap<String, String>,
    /// The `merge` elements that have been converted.
    converted_merges: HashSet<usize>,
    /// Whether `hide_emitters` hides every emitter from primary rays.
    hides_emitters: bool,
}

impl SceneBuilder {
    fn add_root_plugins(&mut self, root: Plugin) -> Result<(), Error> {
        let mut sensors = root.find_children("sensor");
        sensors.next().map_or(Ok(()), |sensor| self.add_sensor(sensor))?;
        sensors.for_each(|sensor| sensor.add_warning("only the first sensor is used"));
        let mut settings = IntegratorSettings::default();
        if let Some(integrator) = root.find_child("integrator") {
            settings = integrator::convert_integrator(integrator)?;
            self.record_span("render.max_depth".into(), integrator);
        }
        self.scene.render.max_depth = settings.max_depth;
        self.hides_emitters = settings.hides_emitters;
        for shape in root.find_children("shape") {
            if shape.plugin_type() == "shapegroup" {
                self.intern_group(shape)?;
            } else {
                let object = self.build_object(shape)?;
                self.add_object(object, shape);
            }
        }
        // Mitsuba 0.x shows a hidden environment in mirrors and through glass, as a transparent film does.
        let hides_environment = self.hides_emitters && !root.document.is_legacy;
        // A top-level area emitter takes effect only through a shape that refers to it.
        for emitter in root.find_children("emitter").filter(|emitter| emitter.plugin_type() != "area") {
            let medium = self.intern_medium(emitter.find_child("medium"))?;
            for light in emitter::convert_emitter(emitter, medium, hides_environment)? {
                self.record_span(format!("lights[{}]", self.scene.lights.len()), emitter);
                self.scene.lights.push(light);
            }
        }
        // A visible environment has an alpha of 1, and a transparent film would omit it.
        for environment in root.find_children("emitter").filter(|emitter| emitter::is_environment(*emitter)) {
            let visibility = read_visibility(environment, hides_environment)?;
            self.scene.film.transparent &= matches!(visibility, None | Some(Visibility::Secondary));
        }
        self.scene.film.transparent |= self.hides_emitters && root.document.is_legacy;
        Ok(())
    }

    fn record_span(&mut self, field_path: String, plugin: Plugin) {
        self.element_spans.push((field_path, plugin.element().span.clone()));
    }

    fn add_sensor(&mut self, sensor: Plugin) -> Result<(), Error> {
        self.scene.camera = sensor::convert_sensor(sensor)?;
        self.scene.camera.medium = self.intern_medium(sensor.find_child("medium"))?;
        self.record_span("camera".into(), sensor);
        if let Some(film) = sensor.find_child("film") {
            self.scene.film = sensor::convert_film(film)?;
            self.record_span("film".into(), film);
        }
        if sensor.get_bool("jitter")? == Some(false) {
            self.scene.film.sampler = Sampler::Center;
        }
        if let Some(sampler) = sensor.find_child("sampler") {
            sensor::apply_sampler(sampler, &mut self.scene)?;
            self.record_span("render".into(), sampler);
        }
        Ok(())
    }

    fn add_object(&mut self, object: Object, plugin: Plugin) {
        self.record_span(format!("objects[{}]", self.scene.objects.len()), plugin);
        self.scene.objects.push(object);
    }

    fn build_object(&mut self, plugin: Plugin) -> Result<Object, Error> {
        let (to_world, keyframes) = plugin.get_animated_transform()?;
        let mut object = match plugin.plugin_type() {
            // Each use is a copy, so nested merges would grow exponentially.
            "merge" if !self.converted_merges.insert(plugin.element_index) => {
                return Err(plugin.create_error("a merge cannot be used twice; use a shapegroup and instances"));
            }
            "merge" => self.build_group(plugin)?,
            "shapegroup" => {
                return Err(plugin.create_error("a shapegroup cannot be inside another shape; use an instance"));
            }
            "instance" => self.build_instance(plugin, to_world)?,
            "displace" => self.build_displaced_mesh(plugin, to_world)?,
            _ => {
                let surface = Plugin { is_v_flipped: shape::is_v_flipped(plugin)?, ..plugin };
                if let Some(emitter) = plugin.find_child("emitter").filter(|emitter| emitter::is_beam(*emitter)) {
                    self.record_span(format!("lights[{}]", self.scene.lights.len()), emitter);
                    self.scene.lights.push(emitter::convert_beam(emitter, plugin, to_world, keyframes.clone())?);
                }
                self.attach_surface_properties(shape::convert_shape(plugin, to_world)?, surface)?
            }
        };
        if !keyframes.is_empty() {
            object = Object { keyframes, ..Object::new(Shape::Group(Group { objects: vec![object] })) };
        }
        Ok(Object { name: plugin.element().id.clone(), ..object })
    }

    fn build_group(&mut self, plugin: Plugin) -> Result<Object, Error> {
        let objects =
            plugin.find_children("shape").map(|member| self.build_object(member)).collect::<Result<_, _>>()?;
        Ok(Object::new(Shape::Group(Group { objects })))
    }

    fn build_instance(&mut self, plugin: Plugin, to_world: DAffine3) -> Result<Object, Error> {
        let group = plugin.find_child("shape").filter(|group| group.plugin_type() == "shapegroup");
        let of = self.intern_group(group.ok_or_else(|| plugin.create_error("an instance needs a shapegroup"))?)?;
        Ok(Object::new(Shape::Instance(Instance { of })).with_transform(Transform::from_affine(to_world)))
    }

    /// The surface's properties may be on the `displace` shape or on its mesh.
    fn build_displaced_mesh(&mut self, plugin: Plugin, to_world: DAffine3) -> Result<Object, Error> {
        let mesh = plugin.find_child("shape").ok_or_else(|| plugin.create_error("a nested <shape> is required"))?;
        let object = shape::convert_displaced_mesh(plugin, mesh, to_world)?;
        let has_surface = plugin.find_child("bsdf").or(plugin.find_child("emitter")).is_some();
        let surface = Plugin { is_v_flipped: shape::is_v_flipped(mesh)?, ..if has_surface { plugin } else { mesh } };
        self.attach_surface_properties(object, surface)
    }

    /// Sets the material, emission, media and visibility of `object`.
    fn attach_surface_properties(&mut self, mut object: Object, plugin: Plugin) -> Result<Object, Error> {
        object.inside = self.intern_medium(plugin.get_named_child("interior", "medium")?)?;
        object.outside = self.intern_medium(plugin.get_named_child("exterior", "medium")?)?;
        let surface_emitter = plugin.find_child("emitter").filter(|emitter| !emitter::is_beam(*emitter));
        if let Some(emitter) = surface_emitter {
            if emitter.plugin_type() != "area" {
                return Err(emitter.create_error("only an `area` or a `directionalarea` emitter can be on a shape"));
            }
            emitter.ignore_properties("sampling_weight sample_texture");
            object.emits_both_sides = emitter.get_bool("twosided")?.unwrap_or(false);
            object.emission = Some(emitter.get_spectrum_texture("radiance", 1.0, SpectrumType::Illuminant)?);
        }
        match read_visibility(plugin, self.hides_emitters && object.emission.is_some())? {
            Some(visibility) => object.visibility = visibility,
            None => object.hidden = true,
        }
        let is_boundary = plugin.document.is_legacy && (object.inside.is_some() || object.outside.is_some());
        object.material = Some(match plugin.find_child("bsdf") {
            Some(bsdf) => self.intern_material(bsdf)?,
            None if plugin.find_child("emitter").is_some() => self.add_material(Material::diffuse(0.0), None, plugin),
            None if is_boundary => self.add_material(Material::Invisible(Invisible::default()), None, plugin),
            None => self.add_material(Material::diffuse(0.5).one_sided(), None, plugin),
        });
        Ok(object)
    }

    /// Returns the scene name of `plugin`, calling `convert` only on the first use.
    fn get_or_convert(
        &mut self,
        plugin: Plugin,
        convert: impl FnOnce(&mut Self) -> Result<String, Error>,
    ) -> Result<String, Error> {
        let key = ConversionKey { element_index: plugin.element_index, is_v_flipped: plugin.is_v_flipped };
        if let Some(name) = self.converted_names.get(&key) {
            return Ok(name.clone());
        }
        let name = convert(self)?;
        self.converted_names.insert(key, name.clone());
        Ok(name)
    }

    fn intern_group(&mut self, plugin: Plugin) -> Result<String, Error> {
        self.get_or_convert(plugin, |builder| {
            let name = plugin
                .element()
                .id
                .clone()
                .unwrap_or_else(|| generate_unique_name("group", plugin.element_index, plugin));
            let group = Object { name: Some(name.clone()), hidden: true, ..builder.build_group(plugin)? };
            builder.add_object(group, plugin);
            Ok(name)
        })
    }

    fn intern_material(&mut self, bsdf: Plugin) -> Result<String, Error> {
        self.get_or_convert(bsdf, |builder| {
            Ok(builder.add_material(bsdf::convert_bsdf(bsdf, false)?, bsdf.element().id.clone(), bsdf))
        })
    }

    fn add_material(&mut self, material: Material, id: Option<String>, plugin: Plugin) -> String {
        // One BSDF yields two materials if it is used both with and without a flipped v.
        let id = id.filter(|id| self.scene.materials.get(id).is_none_or(|existing| *existing == material));
        let name = id.unwrap_or_else(|| self.intern_anonymous_name("material", &material, plugin));
        if self.scene.materials.insert(name.clone(), material).is_none() {
            self.record_span(format!("materials.{name}"), plugin);
        }
        name
    }

    fn intern_medium(&mut self, plugin: Option<Plugin>) -> Result<Option<String>, Error> {
        let Some(plugin) = plugin else { return Ok(None) };
        let name = self.get_or_convert(plugin, |builder| {
            let medium = medium::convert_medium(plugin)?;
            let name =
                plugin.element().id.clone().unwrap_or_else(|| builder.intern_anonymous_name("medium", &medium, plugin));
            if builder.scene.media.insert(name.clone(), medium).is_none() {
                builder.record_span(format!("media.{name}"), plugin);
            }
            Ok(name)
        });
        name.map(Some)
    }

    fn intern_anonymous_name(&mut self, prefix: &str, contents: &impl std::fmt::Debug, plugin: Plugin) -> String {
        let suffix = self.anonymous_names.len() + 1;
        self.anonymous_names
            .entry(format!("{contents:?}"))
            .or_insert_with(|| generate_unique_name(prefix, suffix, plugin))
            .clone()
    }
}

/// Returns a name such as `material_3` that is not an id in the document.
fn generate_unique_name(prefix: &str, suffix: usize, plugin: Plugin) -> String {
    let mut name = format!("{prefix}_{suffix}");
    while plugin.document.indices_by_id.contains_key(&name) {
        name.push('_');
    }
    name
}
