//! Validates a whole scene, including its references to materials and media.

use super::{Invalid, Material, Medium, Object, Scene, VERSION};

impl Scene {
    /// Returns an error for the first invalid value. It opens no files.
    pub fn validate(&self) -> Result<(), Invalid> {
        if self.version != VERSION {
            let message = format!("this program reads version {VERSION} of the scene format, not {}", self.version);
            return Err(Invalid::new("version", message));
        }
        self.camera.validate("camera")?;
        self.validate_medium_reference(self.camera.medium.as_deref(), "camera")?;
        self.film.validate("film")?;
        self.render.validate("render")?;
        self.photons.validate("photons")?;
        if let Some(fog) = &self.fog {
            fog.validate("fog")?;
            self.validate_medium_reference(Some(&fog.medium), "fog")?;
        }
        for (name, material) in &self.materials {
            let field_path = format!("materials.{name}");
            material.validate(&field_path)?;
            self.validate_medium_reference(material.interior().and_then(|interior| interior.medium), &field_path)?;
        }
        for (name, medium) in &self.media {
            medium.validate(&format!("media.{name}"))?;
        }
        for (index, object) in self.objects.iter().enumerate() {
            let field_path = format!("objects[{index}]");
            object.validate(&field_path)?;
            self.validate_object_references(object, &field_path)?;
        }
        for (index, light) in self.lights.iter().enumerate() {
            let field_path = format!("lights[{index}]");
            light.validate(&field_path)?;
            self.validate_medium_reference(light.medium(), &field_path)?;
        }
        Ok(())
    }

    fn validate_object_references(&self, object: &Object, field_path: &str) -> Result<(), Invalid> {
        let is_unknown = |name: &&str| !self.materials.contains_key(*name) && Material::preset(name).is_none();
        if let Some(name) = object.material.as_deref().filter(is_unknown) {
            let known = self.materials.keys().map(String::as_str).chain(Material::PRESETS);
            return Err(Invalid::from_unknown_name(format!("{field_path}.material"), "material", name, known));
        }
        self.validate_medium_field(object.inside.as_deref(), field_path, "inside")?;
        self.validate_medium_field(object.outside.as_deref(), field_path, "outside")?;
        let mut members = object.members().iter().enumerate();
        members.try_for_each(|(index, member)| {
            self.validate_object_references(member, &format!("{field_path}.shape.objects[{index}]"))
        })
    }

    fn validate_medium_reference(&self, name: Option<&str>, field_path: &str) -> Result<(), Invalid> {
        self.validate_medium_field(name, field_path, "medium")
    }

    fn validate_medium_field(&self, name: Option<&str>, field_path: &str, field: &str) -> Result<(), Invalid> {
        let is_unknown = |name: &&str| !self.media.contains_key(*name) && Medium::preset(name).is_none();
        let Some(name) = name.filter(is_unknown) else { return Ok(()) };
        let mut known: Vec<&str> = Medium::preset_names().collect();
        known.extend(self.media.keys().map(String::as_str));
        Err(Invalid::from_unknown_name(format!("{field_path}.{field}"), "medium", name, known))
    }
}
