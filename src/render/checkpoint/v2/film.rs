//! The parts of the film that version 1 lacks. Postcard stores fields by position, so their order and types are the
//! format.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::render::checkpoint::error::Refusal;
use crate::render::checkpoint::v1::film::{StoredAovs, StoredPixel};
use crate::render::checkpoint::v1::{read_list, read_value, write_list};
use crate::render::film::surfaces::{SurfaceCoverage, SurfaceLayers, SurfacePoint};
use crate::render::film::{Film, NoiseSums};

/// Declares the stored twin of a film type, and the conversions between the two.
macro_rules! declare_stored {
    ($stored:ident for $live:ident { $($field:ident: $type:ty,)* }) => {
        #[derive(Serialize, Deserialize)]
        struct $stored {
            $($field: $type,)*
        }

        impl From<$live> for $stored {
            fn from($live { $($field,)* }: $live) -> Self {
                Self { $($field,)* }
            }
        }

        impl From<$stored> for $live {
            fn from($stored { $($field,)* }: $stored) -> Self {
                Self { $($field,)* }
            }
        }
    };
}

declare_stored!(StoredNoise for NoiseSums {
    half_sums: [[f32; 3]; 4],
    half_weight: f32,
    squared_sums: [f32; 4],
});
declare_stored!(StoredPoint for SurfacePoint {
    depth: f32,
    position: [f32; 3],
    normal: [f32; 3],
    object_number: u32,
});
declare_stored!(StoredCoverage for SurfaceCoverage {
    object_name: u32,
    material_name: u32,
    is_shadow_catcher: bool,
    coverage: f32,
});

fn write_value(value: &impl Serialize, writer: &mut impl Write) -> io::Result<()> {
    writer.write_all(&postcard::to_stdvec(value).map_err(io::Error::other)?)
}

pub(super) fn encode(film: &Film, writer: &mut impl Write) -> io::Result<()> {
    write_list::<StoredNoise, _>(&film.noise, writer)?;
    write_value(&film.light_groups.names, writer)?;
    write_list::<[f64; 3], _>(&film.light_groups.sums, writer)?;
    write_value(&film.surfaces.get().is_some(), writer)?;
    if let Some(SurfaceLayers { points, coverage_ends, coverages, object_names, material_names }) = film.surfaces.get()
    {
        write_list::<StoredPoint, _>(points, writer)?;
        write_list::<u32, _>(coverage_ends, writer)?;
        write_list::<StoredCoverage, _>(coverages, writer)?;
        write_value(object_names, writer)?;
        write_value(material_names, writer)?;
    }
    write_value(&film.catcher_reference.is_some(), writer)?;
    if let Some(reference) = &film.catcher_reference {
        write_list::<StoredPixel, _>(&reference.pixels, writer)?;
        write_list::<StoredAovs, _>(&reference.aovs, writer)?;
        write_list::<StoredNoise, _>(&reference.noise, writer)?;
    }
    Ok(())
}

pub(super) fn decode(bytes: &mut &[u8], film: &mut Film) -> Result<(), Refusal> {
    film.noise = read_list::<StoredNoise, _>(bytes)?;
    film.light_groups.names = read_value(bytes)?;
    film.light_groups.sums = read_list::<[f64; 3], _>(bytes)?;
    if read_value(bytes)? {
        let surfaces = SurfaceLayers {
            points: read_list::<StoredPoint, _>(bytes)?,
            coverage_ends: read_list::<u32, _>(bytes)?,
            coverages: read_list::<StoredCoverage, _>(bytes)?,
            object_names: read_value(bytes)?,
            material_names: read_value(bytes)?,
        };
        film.surfaces = surfaces.into();
    }
    if read_value(bytes)? {
        film.catcher_reference = Some(Box::new(Film {
            pixels: read_list::<StoredPixel, _>(bytes)?,
            aovs: read_list::<StoredAovs, _>(bytes)?,
            noise: read_list::<StoredNoise, _>(bytes)?,
            ..Film::new(film.resolution)
        }));
    }
    Ok(())
}
