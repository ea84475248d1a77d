//! Replaces the embedded images of a value with short placeholders while that value is converted to text and back.

use std::sync::Arc;

use crate::scene::{Material, Object, Texture};

/// A placeholder is this prefix and a little-endian index. No image format starts with these bytes.
const PLACEHOLDER_PREFIX: &[u8] = b"detached";

type Visit<'a> = &'a mut dyn FnMut(&mut Arc<[u8]>);

pub(super) trait EmbeddedImages: Sized {
    /// Calls `visit` with the bytes of each embedded image.
    fn visit_images(&mut self, visit: Visit);

    /// Calls `change` with placeholders for the images, then restores each image whose placeholder remains.
    fn change_without_images<R>(&mut self, change: impl FnOnce(&mut Self) -> R) -> R {
        let mut images = Vec::new();
        self.visit_images(&mut |bytes| {
            let placeholder = [PLACEHOLDER_PREFIX, &images.len().to_le_bytes()].concat();
            images.push(std::mem::replace(bytes, placeholder.into()));
        });
        let result = change(self);
        self.visit_images(&mut |bytes| {
            let index = bytes.strip_prefix(PLACEHOLDER_PREFIX).and_then(|index| index.try_into().ok());
            if let Some(image) = index.and_then(|index| images.get(usize::from_le_bytes(index))) {
                *bytes = Arc::clone(image);
            }
        });
        result
    }
}

fn visit_all<'a, T: EmbeddedImages + 'a>(values: impl IntoIterator<Item = &'a mut T>, visit: Visit) {
    values.into_iter().for_each(|value| value.visit_images(visit));
}

impl EmbeddedImages for Texture {
    fn visit_images(&mut self, visit: Visit) {
        match self {
            Self::Constant(_) | Self::VertexColor | Self::VertexAlpha => {}
            Self::Image(image) => image.embedded.iter_mut().for_each(visit),
            Self::Checker(checker) => visit_all([&mut checker.a, &mut checker.b], visit),
            Self::Noise(noise) => visit_all([&mut noise.a, &mut noise.b], visit),
            Self::Marble(marble) => visit_all([&mut marble.a, &mut marble.b], visit),
            Self::Product(factors) => visit_all(factors, visit),
            Self::Power(power) => power.base.visit_images(visit),
            Self::Mix(mix) => visit_all([&mut mix.a, &mut mix.b, &mut mix.amount], visit),
        }
    }
}

impl EmbeddedImages for Material {
    fn visit_images(&mut self, visit: Visit) {
        visit_all(self.textures_mut(), visit);
    }
}

impl EmbeddedImages for Object {
    fn visit_images(&mut self, visit: Visit) {
        visit_all(&mut self.emission, visit);
        visit_all(self.displacement.as_mut().map(|displacement| &mut displacement.texture), visit);
    }
}
