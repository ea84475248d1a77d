//! The first surfaces that the camera sees, and their layers.

use crate::imaging::cryptomatte::{self, NameCoverage};
use crate::imaging::{Layer, Metadata};

/// The first surface on the ray through a pixel's centre, in scene space. All fields are 0 if there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SurfacePoint {
    pub depth: f32,
    pub position: [f32; 3],
    pub normal: [f32; 3],
    /// 1 + the index in `Scene::objects`.
    pub object_number: u32,
}

/// The filter-weighted fraction of a pixel that shows one object with one material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfaceCoverage {
    /// Indexes `SurfaceLayers::object_names`.
    pub object_name: u32,
    /// Indexes `SurfaceLayers::material_names`.
    pub material_name: u32,
    pub is_shadow_catcher: bool,
    pub coverage: f32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SurfaceLayers {
    pub points: Vec<SurfacePoint>,
    /// For each pixel, the end of its range of `coverages`.
    pub coverage_ends: Vec<u32>,
    pub coverages: Vec<SurfaceCoverage>,
    /// Only the names that cover a pixel.
    pub object_names: Vec<String>,
    pub material_names: Vec<String>,
}

impl SurfaceLayers {
    pub fn get_coverages(&self, pixel_index: usize) -> &[SurfaceCoverage] {
        let start = pixel_index.checked_sub(1).map_or(0, |previous| self.coverage_ends[previous]);
        &self.coverages[start as usize..self.coverage_ends[pixel_index] as usize]
    }

    /// Returns whether there are `pixel_count` pixels, and every index is in range.
    pub fn is_valid(&self, pixel_count: usize) -> bool {
        self.points.len() == pixel_count
            && self.coverage_ends.len() == pixel_count
            && self.coverage_ends.is_sorted()
            && self.coverage_ends.last().is_some_and(|&end| end as usize == self.coverages.len())
            && self.coverages.iter().all(|entry| {
                (entry.object_name as usize) < self.object_names.len()
                    && (entry.material_name as usize) < self.material_names.len()
            })
    }

    /// Returns the geometry and Cryptomatte layers, and adds the manifests to `metadata`.
    pub fn resolve_layers(&self, metadata: &mut Metadata) -> Vec<Layer> {
        let build_vector_layer = |name, get_vector: fn(&SurfacePoint) -> [f32; 3]| {
            Layer::interleaved(name, ["X", "Y", "Z"], &self.points.iter().map(get_vector).collect::<Vec<_>>())
        };
        let mut layers = vec![
            Layer::from_channel("depth", "Z", self.points.iter().map(|point| point.depth).collect()),
            build_vector_layer("position", |point| point.position),
            build_vector_layer("normal", |point| point.normal),
            Layer::from_channel(
                "object_index",
                "X",
                self.points.iter().map(|point| point.object_number as f32).collect(),
            ),
        ];
        let mut add_cryptomatte = |type_name, names, get_name_index: fn(&SurfaceCoverage) -> u32| {
            let iter_coverages = |pixel_index| {
                self.get_coverages(pixel_index).iter().map(move |entry| NameCoverage {
                    name_index: get_name_index(entry) as usize,
                    coverage: entry.coverage,
                })
            };
            layers.extend(cryptomatte::build_layers(type_name, names, self.points.len(), iter_coverages, metadata));
        };
        add_cryptomatte("CryptoObject", &self.object_names, |entry| entry.object_name);
        add_cryptomatte("CryptoMaterial", &self.material_names, |entry| entry.material_name);
        layers
    }
}
