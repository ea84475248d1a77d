//! What a change to a scene invalidates: the samples rendered so far, or the compiled scene.

use super::{Camera, Film, Object, Projection, Render, Scene};

/// The reason why a [`CompiledScene`](crate::render::CompiledScene) does not match a changed scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recompilation {
    /// Only the camera has moved, in a fog whose extent is derived from the camera's position.
    FogExtent,
    /// Only the camera or the film's size has changed, and a water surface is tessellated for the view.
    WaterDetail,
    /// Objects, materials, media, lights, the time, or a camera field that they depend on have changed.
    Contents,
}

impl Scene {
    /// Returns the path of the first field that makes samples of `self` invalid as samples of `other`. The look,
    /// the denoiser, the sample count and the focus distance of a pinhole camera do not.
    pub fn find_sample_difference(&self, other: &Self) -> Option<String> {
        let Self { version: _, camera, film, render, photons, fog, up, materials, media, objects, lights } = self;
        let has_lens = camera.compute_lens_radius() != 0.0 && camera.projection == Projection::Perspective;
        let focus_distance = if has_lens { camera.focus_distance } else { other.camera.focus_distance };
        let camera = Camera { focus_distance, ..camera.clone() };
        let film = Film { denoise: other.film.denoise, ..film.with_look(other.film.look()) };
        let render = Render { samples: other.render.samples, ..render.clone() };
        let fields = [
            ("camera", camera != other.camera),
            ("film.size", film.size != other.film.size),
            ("film", film != other.film),
            ("render.seed", render.seed != other.render.seed),
            ("render.time", render.time != other.render.time),
            ("render", render != other.render),
            ("photons", *photons != other.photons),
            ("fog", *fog != other.fog),
            ("up", *up != other.up),
            ("materials", *materials != other.materials),
            ("media", *media != other.media),
        ];
        (fields.into_iter().find(|(_, differs)| *differs).map(|(path, _)| path.to_owned()))
            .or_else(|| find_first_mismatch(objects, &other.objects).map(|index| format!("objects[{index}]")))
            .or_else(|| find_first_mismatch(lights, &other.lights).map(|index| format!("lights[{index}]")))
    }

    /// Returns why a scene compiled from `self` cannot render `other`, or `None` if it can. The film, the photon
    /// settings, the render settings other than `time`, `clip_shading_normals` and `delta_light_glints`, and the camera's
    /// position, target and lens can change without recompilation, unless a fog or a water surface follows the camera.
    pub fn find_recompilation(&self, other: &Self) -> Option<Recompilation> {
        let Self { version: _, film, photons: _, render, camera, fog, up, materials, media, objects, lights } = self;
        let has_same_contents = render.time == other.render.time
            && render.clip_shading_normals == other.render.clip_shading_normals
            && render.delta_light_glints == other.render.delta_light_glints
            && camera.shutter == other.camera.shutter
            && camera.medium == other.camera.medium
            && camera.keyframes == other.camera.keyframes
            && camera.up == other.camera.up
            && *fog == other.fog
            && *up == other.up
            && *materials == other.materials
            && *media == other.media
            && *objects == other.objects
            && *lights == other.lights;
        if !has_same_contents {
            return Some(Recompilation::Contents);
        }
        if (*camera != other.camera || film.size != other.film.size) && objects.iter().any(Object::is_view_dependent) {
            return Some(Recompilation::WaterDetail);
        }
        let fog_follows_camera = fog.as_ref().is_some_and(|fog| fog.extent.is_none());
        let has_moved = camera.placement().translation != other.camera.placement().translation;
        (fog_follows_camera && has_moved).then_some(Recompilation::FogExtent)
    }
}

/// Returns the first index at which the slices differ or only one of them has an element.
pub(crate) fn find_first_mismatch<T: PartialEq>(first: &[T], second: &[T]) -> Option<usize> {
    (0..first.len().max(second.len())).find(|&index| first.get(index) != second.get(index))
}
