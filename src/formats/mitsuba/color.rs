//! Reads constant colours from properties, spectrum plugins and spectrum files.

use glam::Vec3;

use super::element::Property;
use super::number::parse_numbers;
use super::plugin::Plugin;
use super::spectrum::{Spectrum, SpectrumType};
use super::value::PropertyValue;
use crate::formats::error::{Error, SourceFile};
use crate::scene::spectrum::VISIBLE_RANGE_NM;

impl Plugin<'_> {
    /// Returns the property `name` as linear sRGB. A spatially varying value is an error.
    pub fn get_color(self, name: &'static str, default: f32, spectrum_type: SpectrumType) -> Result<[f32; 3], Error> {
        let Some(property) = self.get_property(name) else { return Ok([default; 3]) };
        let create_type_error =
            || property.span.create_error(format!("`{name}` must be a constant colour or spectrum here"));
        self.convert_constant_color(property, spectrum_type)?.ok_or_else(create_type_error)
    }

    /// Returns `property` as linear sRGB, or `None` if it is not a constant colour or spectrum.
    pub fn convert_constant_color(
        self,
        property: &Property,
        spectrum_type: SpectrumType,
    ) -> Result<Option<[f32; 3]>, Error> {
        let spectrum = match &property.value {
            PropertyValue::Number(value) => Spectrum::Rgb([*value as f32; 3]),
            PropertyValue::Spectrum(spectrum) => spectrum.clone(),
            PropertyValue::SpectrumFile(name) => {
                self.read_spectrum_file(name).map_err(|error| property.span.create_error(error))?
            }
            _ => match self
                .get_nested_plugin(property)
                .map(|plugin| plugin.to_spectrum(spectrum_type))
                .transpose()?
                .flatten()
            {
                Some(spectrum) => spectrum,
                None => return Ok(None),
            },
        };
        Ok(Some(spectrum.to_rgb(spectrum_type, self.document.is_legacy)))
    }

    fn read_spectrum_file(self, name: &str) -> Result<Spectrum, Error> {
        let file = self.document.resolve_filename(name);
        let source = SourceFile::from_file(&file)?;
        let lines = source.text().lines().map(|line| parse_numbers(line.split('#').next().unwrap_or_default()));
        let values = lines.collect::<Option<Vec<_>>>().ok_or("a spectrum must hold only finite numbers");
        let spectrum = values.and_then(|values| Spectrum::from_pairs(&values.concat()));
        self.document.dependency_files.borrow_mut().push(file.clone());
        spectrum.map_err(|cause| Error::in_file(&file, cause))
    }

    /// Returns the spectrum of this plugin, or `None` if it is not a spectrum plugin.
    fn to_spectrum(self, spectrum_type: SpectrumType) -> Result<Option<Spectrum>, Error> {
        let read_number_list = |name| {
            let values = self.get_string(name)?.and_then(parse_numbers);
            values.ok_or_else(|| self.create_error(format!("`{name}` must be a string of finite numbers")))
        };
        let build_piecewise_linear = |wavelengths: Vec<f64>, values: Vec<f64>| {
            if wavelengths.len() != values.len() {
                return Err(self.create_error("there must be as many wavelengths as values"));
            }
            let pairs: Vec<f64> = wavelengths.into_iter().zip(values).flat_map(<[f64; 2]>::from).collect();
            Spectrum::from_pairs(&pairs).map_err(|cause| self.create_error(cause))
        };
        Ok(Some(match self.plugin_type() {
            "uniform" | "constvolume" => {
                self.ignore_properties("to_world wavelength_min wavelength_max");
                Spectrum::Rgb(self.get_color("value", 1.0, SpectrumType::Reflectance)?)
            }
            "rawconstant" => Spectrum::Rgb(match self.get_property("value").map(|property| &property.value) {
                Some(PropertyValue::Vector(vector)) => vector.as_vec3().to_array(),
                _ => self.get_color("value", 1.0, SpectrumType::Reflectance)?,
            }),
            "srgb" => {
                self.ignore_properties("unbounded");
                Spectrum::Rgb(self.get_color(
                    if self.has_property("value") { "value" } else { "color" },
                    0.5,
                    spectrum_type,
                )?)
            }
            "d65" => {
                let color = Vec3::from(self.get_color("color", 1.0, SpectrumType::Reflectance)?);
                Spectrum::Rgb((color * self.get_f32_or("scale", 1.0)?).to_array())
            }
            "blackbody" => {
                let kelvin =
                    self.get_f64("temperature")?.ok_or_else(|| self.create_error("`temperature` is required"))?;
                Spectrum::BlackBody { kelvin, scale: 1.0 }
            }
            "irregular" => build_piecewise_linear(read_number_list("wavelengths")?, read_number_list("values")?)?,
            "regular" => {
                let min_wavelength =
                    self.get_f64("wavelength_min")?.or(self.get_f64("lambda_min")?).unwrap_or(VISIBLE_RANGE_NM[0]);
                let max_wavelength =
                    self.get_f64("wavelength_max")?.or(self.get_f64("lambda_max")?).unwrap_or(VISIBLE_RANGE_NM[1]);
                let values = read_number_list("values")?;
                let step = (max_wavelength - min_wavelength) / (values.len() as f64 - 1.0);
                build_piecewise_linear(
                    (0..values.len()).map(|index| min_wavelength + step * index as f64).collect(),
                    values,
                )?
            }
            _ => return Ok(None),
        }))
    }
}
