//! Validation of material parameters.

use std::ops::RangeInclusive;

use super::{Conductor, Dispersion, Material, Sided};
use crate::scene::Invalid;
use crate::scene::check::{require_condition, require_in_range};

const IOR_RANGE: RangeInclusive<f32> = 0.01..=100.0;
const PHONG_EXPONENT_RANGE: RangeInclusive<f32> = 0.0..=1e7;
const ROTATION_RANGE: RangeInclusive<f32> = -1e15..=1e15;
const NORMAL_MAPPING_SCALE_RANGE: RangeInclusive<f32> = -1e15..=1e15;

impl Material {
    /// Validates every value. Error paths start with `field_path`.
    pub(crate) fn validate(&self, field_path: &str) -> Result<(), Invalid> {
        // `children_mut` is the only list of children, so it is applied to a copy.
        let mut copy = self.clone();
        let children = copy.children_mut();
        children.textures.iter().try_for_each(|(field, texture)| texture.validate(&format!("{field_path}.{field}")))?;
        children
            .materials
            .iter()
            .try_for_each(|(field, material)| material.validate(&format!("{field_path}.{field}")))?;

        let validate_ior = |ior: f32, dispersion: Option<Dispersion>| {
            require_in_range(ior, IOR_RANGE, field_path, "ior")?;
            dispersion.map_or(Ok(()), |dispersion| validate_dispersion(dispersion, ior, field_path))
        };
        match self {
            Self::Metal(metal) => match metal.conductor {
                Some(Conductor::Complex { eta, k }) => eta
                    .validate(&format!("{field_path}.conductor.eta"))
                    .and(k.validate(&format!("{field_path}.conductor.k"))),
                _ => Ok(()),
            },
            Self::Glass(glass) => validate_ior(glass.ior, glass.dispersion).and(require_in_range(
                glass.outside_ior.unwrap_or(1.0),
                IOR_RANGE,
                field_path,
                "outside_ior",
            )),
            Self::ThinGlass(thin_glass) => validate_ior(thin_glass.ior, None),
            Self::Plastic(plastic) => validate_ior(plastic.ior, None),
            Self::Pbr(pbr) => {
                validate_ior(pbr.ior, pbr.dispersion)?;
                require_in_range(pbr.iridescence_ior, IOR_RANGE, field_path, "iridescence_ior")?;
                require_in_range(pbr.anisotropy_rotation, ROTATION_RANGE, field_path, "anisotropy_rotation")?;
                let strength = pbr.clearcoat_normal_strength;
                require_in_range(strength, NORMAL_MAPPING_SCALE_RANGE, field_path, "clearcoat_normal_strength")
            }
            Self::Phong(phong) | Self::BlinnPhong(phong) => {
                require_in_range(phong.exponent, PHONG_EXPONENT_RANGE, field_path, "exponent")
            }
            Self::Bump(bump) => require_in_range(bump.scale, NORMAL_MAPPING_SCALE_RANGE, field_path, "scale"),
            Self::NormalMap(normal_map) => {
                require_in_range(normal_map.strength, NORMAL_MAPPING_SCALE_RANGE, field_path, "strength")
            }
            Self::Sided(Sided { front, back: Some(back) }) => {
                let is_sheet = front.interior().or(back.interior()).is_none();
                require_condition(
                    is_sheet,
                    field_path,
                    "back",
                    "a boundary that light enters must be the same from both sides",
                )
            }
            Self::Diffuse(_)
            | Self::Mirror(_)
            | Self::Invisible(_)
            | Self::Blend(_)
            | Self::Mask(_)
            | Self::Sided(_) => Ok(()),
        }
    }
}

fn validate_dispersion(dispersion: Dispersion, ior: f32, field_path: &str) -> Result<(), Invalid> {
    let curve = dispersion.curve(ior);
    match (360..=830)
        .map(|nanometres| (nanometres, curve.at(nanometres as f32)))
        .find(|(_, index)| !IOR_RANGE.contains(index))
    {
        None => Ok(()),
        Some((nanometres, index)) => Err(Invalid::new(
            format!("{field_path}.dispersion"),
            format!("results in an index of {index} at {nanometres} nm, outside the range {IOR_RANGE:?}"),
        )),
    }
}

#[cfg(test)]
mod tests {
    use crate::scene::material::*;

    #[test]
    fn error_reports_the_field_path() {
        let path = |material: Material| material.validate("m").unwrap_err().path;
        assert_eq!(path(Material::Glass(Glass { ior: f32::NAN, ..Glass::default() })), "m.ior");
        assert_eq!(path(Material::diffuse(-1.0).one_sided()), "m.front.color");
        let back = Some(Box::new(Material::glass(1.5)));
        assert_eq!(path(Material::Sided(Sided { back, ..Sided::default() })), "m.back");
        let dispersion = Some(Dispersion::Abbe(0.0));
        assert_eq!(path(Material::Glass(Glass { dispersion, ..Glass::default() })), "m.dispersion");
        assert_eq!(path(Material::Pbr(Pbr { iridescence_ior: 0.0, ..Pbr::default() })), "m.iridescence_ior");
        let anisotropy_rotation = f32::NAN;
        assert_eq!(path(Material::Pbr(Pbr { anisotropy_rotation, ..Pbr::default() })), "m.anisotropy_rotation");
        let clearcoat_normals = Some((-1.0).into());
        assert_eq!(path(Material::Pbr(Pbr { clearcoat_normals, ..Pbr::default() })), "m.clearcoat_normals");
    }

    #[test]
    fn every_preset_exists_and_is_valid() {
        for name in Material::PRESETS {
            Material::preset(name).unwrap().validate(name).unwrap();
        }
    }
}
