//! Builds the medium interface of each surface, and ranks overlapping dielectrics by priority (Schmidt and Budge 2002).

use std::collections::BTreeMap;

use crate::kernel::math::INVALID_INDEX;
use crate::kernel::medium::{MediumInterface, MediumStack};
use crate::scene::Invalid;
use crate::scene::material::Interior;

/// Indices of refraction that identify a liquid.
pub(super) const LIQUID_IOR_RANGE: std::ops::RangeInclusive<f32> = 1.32..=1.45;
/// Smaller volumes take priority. The radius of a liquid or an invisible boundary is multiplied by this factor, so a
/// glass takes priority over its contents, but a large block of ice does not over a drop inside it.
const LIQUID_SIZE_FACTOR: f32 = 8.0;

/// The media that one object declares for its two sides.
pub(super) struct MediumDeclaration<'a> {
    pub material_index: u32,
    pub interior: Option<Interior<'a>>,
    /// Index of the material's medium, or `INVALID_INDEX`.
    pub interior_medium: u32,
    pub inside_medium: Option<u32>,
    pub outside_medium: Option<u32>,
    pub bounding_radius: f32,
}

impl MediumDeclaration<'_> {
    /// Returns whether the media on both sides are left to automatic nesting.
    pub fn is_nested_volume(&self) -> bool {
        self.inside_medium.is_none()
            && self.outside_medium.is_none()
            && self.interior.is_some_and(|interior| interior.outside_ior.is_none())
    }
}

/// Returns the medium interfaces and each object's index into them. `fog` is the ambient medium, or `INVALID_INDEX`.
pub(super) fn build_medium_interfaces(
    declarations: &[MediumDeclaration],
    fog: u32,
) -> Result<(Vec<MediumInterface>, Vec<u32>), Invalid> {
    let get_explicit_media = |declaration: &MediumDeclaration| {
        let has_explicit_outside_ior = declaration.interior_medium != INVALID_INDEX
            && declaration.interior.is_some_and(|interior| interior.outside_ior.is_some());
        (has_explicit_outside_ior || declaration.inside_medium.is_some() || declaration.outside_medium.is_some()).then(
            || {
                (
                    declaration.inside_medium.unwrap_or(declaration.interior_medium),
                    declaration.outside_medium.unwrap_or(fog),
                )
            },
        )
    };

    // Objects with the same material form one volume, so that water can consist of several open meshes.
    let mut largest_by_material = BTreeMap::<u32, &MediumDeclaration>::new();
    for declaration in declarations.iter().filter(|declaration| declaration.is_nested_volume()) {
        let largest = largest_by_material.entry(declaration.material_index).or_insert(declaration);
        *largest = if declaration.bounding_radius > largest.bounding_radius { declaration } else { largest };
    }
    let mut ranked: Vec<_> = largest_by_material
        .into_values()
        .filter_map(|declaration| Some((declaration, declaration.interior?)))
        .collect();
    let effective_radius = |(declaration, interior): &(&MediumDeclaration, Interior)| {
        declaration.bounding_radius
            * if interior.ior.is_none_or(|ior| LIQUID_IOR_RANGE.contains(&ior)) { LIQUID_SIZE_FACTOR } else { 1.0 }
    };
    ranked.sort_by(|a, b| {
        a.1.priority
            .unwrap_or(0)
            .cmp(&b.1.priority.unwrap_or(0))
            .then(effective_radius(b).total_cmp(&effective_radius(a)))
    });
    if ranked.len() > MediumStack::MAX_INTERFACE_COUNT {
        return Err(Invalid::new(
            "materials",
            format!("at most {} may be nested dielectrics or medium boundaries", MediumStack::MAX_INTERFACE_COUNT),
        ));
    }

    let rank_by_material: BTreeMap<u32, u32> =
        ranked.iter().map(|(declaration, _)| declaration.material_index).zip(0..).collect();
    let mut interfaces: Vec<_> = (ranked.iter())
        .map(|(declaration, interior)| MediumInterface::Nested {
            medium: declaration.interior_medium,
            material: interior.ior.map_or(INVALID_INDEX, |_| declaration.material_index),
        })
        .collect();
    let interface_indices = declarations.iter().map(|declaration| match get_explicit_media(declaration) {
        Some((inside, outside)) => {
            interfaces.push(MediumInterface::Explicit {
                inside,
                outside,
                is_low_priority: inside == fog && fog != INVALID_INDEX,
            });
            interfaces.len() as u32 - 1
        }
        None if declaration.is_nested_volume() => rank_by_material[&declaration.material_index],
        None => INVALID_INDEX,
    });
    let interface_indices = interface_indices.collect();
    Ok((interfaces, interface_indices))
}
