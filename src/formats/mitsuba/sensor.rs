//! Mitsuba's sensors, films and samplers.

use glam::DAffine3;

use super::plugin::Plugin;
use crate::formats::Error;
use crate::imaging::ToneMap;
use crate::scene::{Camera, Crop, Film, Filter, FovAxis, Projection, Scene, Shutter};

const FOV_AXES: [(&str, FovAxis); 5] = [
    ("x", FovAxis::X),
    ("y", FovAxis::Y),
    ("diagonal", FovAxis::Diagonal),
    ("smaller", FovAxis::Smaller),
    ("larger", FovAxis::Larger),
];

#[derive(Clone, Copy)]
struct PixelFormat {
    is_rgb: bool,
    has_alpha: bool,
}

const PIXEL_FORMATS: [(&str, PixelFormat); 9] = [
    ("rgb", PixelFormat { is_rgb: true, has_alpha: false }),
    ("rgba", PixelFormat { is_rgb: true, has_alpha: true }),
    ("xyz", PixelFormat { is_rgb: false, has_alpha: false }),
    ("xyza", PixelFormat { is_rgb: false, has_alpha: true }),
    ("luminance", PixelFormat { is_rgb: false, has_alpha: false }),
    ("luminance_alpha", PixelFormat { is_rgb: false, has_alpha: true }),
    ("luminanceAlpha", PixelFormat { is_rgb: false, has_alpha: true }),
    ("spectrum", PixelFormat { is_rgb: false, has_alpha: false }),
    ("spectrumAlpha", PixelFormat { is_rgb: false, has_alpha: true }),
];

/// The largest difference at which two filter parameters, or two scale factors relative to the first, count as equal.
const PARAMETER_TOLERANCE: f32 = 1e-3;
/// The minimum distance to a camera's target, as a fraction of the camera's distance from the origin.
const MIN_TARGET_DISTANCE_FRACTION: f64 = 0.1;

pub(super) fn convert_sensor(sensor: Plugin) -> Result<Camera, Error> {
    // `cone_scale` selects MIP levels, which supersampling replaces.
    sensor.ignore_properties("cone_scale");
    let (to_world, keyframes) = sensor.get_animated_transform()?;
    let near = sensor.get_f32_or("near_clip", 1e-2)?;
    let far = sensor.get_f32_or("far_clip", 1e4)?;
    let focus_distance = sensor.get_f32_or("focus_distance", far)?;
    let mut camera = Camera {
        near,
        far: Some(far),
        shift: [
            sensor.get_f32_or("principal_point_offset_x", 0.0)?,
            sensor.get_f32_or("principal_point_offset_y", 0.0)?,
        ],
        shutter: Shutter {
            open: sensor.get_f32_or("shutter_open", 0.0)?,
            close: sensor.get_f64("shutter_close")?.map(|time| time as f32),
            ..Shutter::default()
        },
        keyframes,
        ..build_camera_from_transform(to_world)
    };
    match sensor.plugin_type() {
        "perspective" => (camera.fov, camera.fov_axis) = read_fov(sensor)?,
        "thinlens" => {
            (camera.fov, camera.fov_axis) = read_fov(sensor)?;
            camera.aperture = sensor.get_f32_or("aperture_radius", 0.0)?;
            camera.focus_distance = Some(focus_distance);
        }
        "orthographic" => {
            let [width, height, depth] = [0, 1, 2].map(|axis| to_world.matrix3.col(axis).length() as f32);
            if (width - height).abs() > PARAMETER_TOLERANCE * width {
                return Err(sensor.create_error("x and y must be scaled equally: pixels are square"));
            }
            camera.projection = Projection::Orthographic { size: 2.0 * width };
            camera.near = near * depth;
            camera.far = Some(far * depth);
        }
        _ => return Err(sensor.create_unsupported_error("perspective thinlens orthographic")),
    }
    Ok(camera)
}

/// Returns a look-at camera, or one with an explicit matrix if `to_world` contains a reflection.
fn build_camera_from_transform(to_world: DAffine3) -> Camera {
    if to_world.matrix3.determinant() <= 0.0 {
        let rows = [0, 1, 2].map(|row| to_world.matrix3.row(row).extend(to_world.translation[row]).to_array());
        return Camera { matrix: Some(rows), ..Camera::default() };
    }
    let position = to_world.translation;
    let forward = to_world.z_axis.normalize();
    // The target is the point on the view axis nearest to the origin, which the viewer uses as its orbit centre.
    let distance = Some(-position.dot(forward))
        .filter(|distance| *distance > MIN_TARGET_DISTANCE_FRACTION * position.length())
        .unwrap_or(1.0);
    let target = position + forward * distance;
    Camera { position: position.into(), target: target.into(), up: to_world.y_axis.into(), ..Camera::default() }
}

fn read_fov(sensor: Plugin) -> Result<(f32, FovAxis), Error> {
    let axis = sensor.get_enum("fov_axis", &FOV_AXES)?.unwrap_or(FovAxis::X);
    if let Some(degrees) = sensor.get_f64("fov")? {
        if sensor.has_property("focal_length") {
            sensor.add_warning("`fov` overrides `focal_length`");
        }
        return Ok((degrees as f32, axis));
    }
    let millimetres =
        sensor.get_string("focal_length")?.unwrap_or("50").trim().trim_end_matches("mm").trim().parse::<f32>();
    let millimetres = millimetres.map_err(|_| sensor.create_error("`focal_length` must be a length such as 50mm"))?;
    let full_frame_diagonal = 36.0_f32.hypot(24.0);
    Ok((2.0 * (full_frame_diagonal / (2.0 * millimetres)).atan().to_degrees(), FovAxis::Diagonal))
}

/// Returns Mitsuba's default film.
pub(super) fn build_default_film() -> Film {
    Film { size: [768, 576], filter: Filter::Gaussian, ..Film::default() }
}

pub(super) fn convert_film(plugin: Plugin) -> Result<Film, Error> {
    if !matches!(plugin.plugin_type(), "hdrfilm" | "ldrfilm" | "tiledhdrfilm" | "mfilm") {
        return Err(plugin.create_unsupported_error("hdrfilm ldrfilm tiledhdrfilm mfilm"));
    }
    plugin.ignore_properties("file_format component_format sample_border compensate banner attach_log gamma");
    plugin.ignore_properties("high_quality_edges key burn channel_names digits variable");
    // Mitsuba 0.x annotates images with `metadata['key']` and `label[x, y]`.
    plugin.ignore_properties_with_prefix("metadata[");
    plugin.ignore_properties_with_prefix("label[");
    let defaults = build_default_film();
    let size =
        [plugin.get_u32("width")?.unwrap_or(defaults.size[0]), plugin.get_u32("height")?.unwrap_or(defaults.size[1])];
    let crop_offset = [plugin.get_u32("crop_offset_x")?, plugin.get_u32("crop_offset_y")?]
        .map(|offset| f64::from(offset.unwrap_or(0)));
    let crop_size =
        [plugin.get_u32("crop_width")?.unwrap_or(size[0]), plugin.get_u32("crop_height")?.unwrap_or(size[1])];
    let crop = Crop {
        min: [0, 1].map(|axis| crop_offset[axis] / f64::from(size[axis])),
        max: [0, 1].map(|axis| (crop_offset[axis] + f64::from(crop_size[axis])) / f64::from(size[axis])),
    };
    let tone_maps = [("gamma", ToneMap::Clamp), ("reinhard", ToneMap::Reinhard)];
    Ok(Film {
        size,
        crop: (crop != Crop::default()).then_some(crop),
        exposure: plugin.get_f32_or("exposure", 0.0)?,
        tone_map: plugin.get_enum("tonemap_method", &tone_maps)?.unwrap_or_default(),
        transparent: read_alpha_flag(plugin)?,
        filter: plugin.find_child("rfilter").map_or(Ok(defaults.filter), convert_reconstruction_filter)?,
        ..defaults
    })
}

/// Returns whether the film's `pixel_format` has an alpha channel.
fn read_alpha_flag(film: Plugin) -> Result<bool, Error> {
    // Mitsuba 0.x lists one format for each output of a `multichannel` integrator.
    if film.get_string("pixel_format")?.is_some_and(|formats| formats.contains(',')) {
        film.add_warning("only the image is written, as RGB; `--layers` adds other channels");
        return Ok(false);
    }
    let Some(format) = film.get_enum("pixel_format", &PIXEL_FORMATS)? else { return Ok(false) };
    if !format.is_rgb {
        film.add_warning("the image is written as RGB, whatever the `pixel_format`");
    }
    Ok(format.has_alpha)
}

fn convert_reconstruction_filter(plugin: Plugin) -> Result<Filter, Error> {
    let (filter, fixed_parameters): (_, &[_]) = match plugin.plugin_type() {
        "box" => (Filter::Box, &[("radius", 0.5)]),
        "tent" => (Filter::Tent, &[("radius", 1.0)]),
        "gaussian" => (Filter::Gaussian, &[("stddev", 0.5)]),
        "mitchell" => (Filter::Mitchell, &[("b", 1.0 / 3.0), ("c", 1.0 / 3.0)]),
        "lanczos" => (Filter::Sinc, &[("lobes", 3.0)]),
        "catmullrom" => {
            plugin.add_warning("`catmullrom` is approximated by the Mitchell filter");
            return Ok(Filter::Mitchell);
        }
        _ => return Err(plugin.create_unsupported_error("box tent gaussian mitchell catmullrom lanczos")),
    };
    for &(name, value) in fixed_parameters {
        if (plugin.get_f32_or(name, value)? - value).abs() > PARAMETER_TOLERANCE {
            plugin.add_warning(format!("this filter's `{name}` is fixed at {value}"));
        }
    }
    Ok(filter)
}

/// Copies the sample count and the seed. The sampler type is ignored, because all converge to the same image.
pub(super) fn apply_sampler(sampler: Plugin, scene: &mut Scene) -> Result<(), Error> {
    scene.render.samples = sampler.get_u32("sample_count")?.unwrap_or(scene.render.samples);
    scene.render.seed = sampler.get_u32("seed")?.unwrap_or(0).into();
    sampler.ignore_all_properties();
    Ok(())
}
