//! Tracks the volumes that enclose a path, with priorities for overlaps (Schmidt and Budge, "Simple Nested Dielectrics
//! in Ray Traced Images", 2002).

use crate::kernel::math::INVALID_INDEX;

/// How the current medium changes when a path crosses an object's surface.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MediumInterface {
    /// The scene specifies the medium on each side. `inside` overrides an enclosing `Nested` volume unless
    /// `is_low_priority`, which the boundary of the scene's fog sets.
    Explicit { inside: u32, outside: u32, is_low_priority: bool },
    /// The object encloses a volume. Where volumes overlap, the higher interface index has priority. `material`
    /// supplies the index of refraction, and is [`INVALID_INDEX`] if the volume does not refract.
    Nested { medium: u32, material: u32 },
}

/// The nested volumes that enclose a point, and the medium outside all of them.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MediumStack {
    /// The index of the current medium, or `INVALID_INDEX` in vacuum.
    pub medium: u32,
    /// The medium outside all nested volumes.
    pub ambient_medium: u32,
    /// Interface index + 1 of each volume, in decreasing order; 0 in unused slots.
    volume_keys: [u16; Self::MAX_DEPTH],
}

impl MediumStack {
    /// Beyond this many volumes, the one of lowest priority is dropped; see [`Self::is_full`].
    const MAX_DEPTH: usize = 8;
    pub const MAX_INTERFACE_COUNT: usize = u16::MAX as usize - 1;
    pub const VACUUM: Self =
        Self { medium: INVALID_INDEX, ambient_medium: INVALID_INDEX, volume_keys: [0; Self::MAX_DEPTH] };

    pub fn contains(&self, interface_index: u32) -> bool {
        interface_index != INVALID_INDEX && self.volume_keys.contains(&(interface_index as u16 + 1))
    }

    /// Returns whether volumes may have been dropped, so that leaving one needs a containment query.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.volume_keys[Self::MAX_DEPTH - 1] != 0
    }

    pub fn has_volumes(&self) -> bool {
        self.volume_keys[0] != 0
    }

    /// Replaces the medium outside all nested volumes.
    pub fn with_ambient_medium(self, ambient_medium: u32) -> Self {
        Self { ambient_medium, medium: if self.has_volumes() { self.medium } else { ambient_medium }, ..self }
    }

    /// Returns the stack on the far side of the interface at `interface_index`.
    #[inline]
    pub fn cross_interface(mut self, interfaces: &[MediumInterface], interface_index: u32, is_entering: bool) -> Self {
        match interfaces.get(interface_index as usize) {
            None => return self,
            Some(&MediumInterface::Explicit { inside, outside, is_low_priority }) => {
                self.ambient_medium = if is_entering { inside } else { outside };
                if is_entering && !is_low_priority {
                    return Self { medium: inside, ..self };
                }
            }
            Some(MediumInterface::Nested { .. }) if is_entering => self.insert_key(interface_index as u16 + 1),
            Some(MediumInterface::Nested { .. }) => self.remove_key(interface_index as u16 + 1),
        }
        let medium = self.iter_volumes(interfaces).next().map_or(self.ambient_medium, |(medium, _)| medium);
        Self { medium, ..self }
    }

    /// Returns the material that sets the current index of refraction, or [`INVALID_INDEX`].
    #[inline]
    pub fn find_ior_material(&self, interfaces: &[MediumInterface]) -> u32 {
        self.iter_volumes(interfaces)
            .map(|(_, material)| material)
            .find(|&material| material != INVALID_INDEX)
            .unwrap_or(INVALID_INDEX)
    }

    #[inline]
    fn iter_volumes(&self, interfaces: &[MediumInterface]) -> impl Iterator<Item = (u32, u32)> {
        self.volume_keys.iter().map_while(|&key| match *interfaces.get(usize::from(key).checked_sub(1)?)? {
            MediumInterface::Nested { medium, material } => Some((medium, material)),
            MediumInterface::Explicit { .. } => None,
        })
    }

    #[inline]
    fn insert_key(&mut self, mut key: u16) {
        for slot in &mut self.volume_keys {
            (*slot, key) = (key.max(*slot), key.min(*slot));
        }
    }

    #[inline]
    fn remove_key(&mut self, key: u16) {
        if let Some(index) = self.volume_keys.iter().position(|&slot| slot == key) {
            self.volume_keys.copy_within(index + 1.., index);
            self.volume_keys[Self::MAX_DEPTH - 1] = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINE: u32 = 0;
    const GLASS: u32 = 1;
    const SMOKE: u32 = 2;
    const INTERFACES: [MediumInterface; 3] = [
        MediumInterface::Nested { medium: 10, material: 20 },
        MediumInterface::Nested { medium: INVALID_INDEX, material: 21 },
        MediumInterface::Nested { medium: 12, material: INVALID_INDEX },
    ];

    #[test]
    fn higher_priority_volume_applies_regardless_of_entry_order() {
        let cross_all = |crossings: &[(u32, bool)]| {
            crossings.iter().fold(MediumStack::VACUUM, |stack, &(interface_index, is_entering)| {
                stack.cross_interface(&INTERFACES, interface_index, is_entering)
            })
        };
        let overlap = cross_all(&[(GLASS, true), (WINE, true)]);
        assert_eq!(overlap, cross_all(&[(WINE, true), (GLASS, true)]));
        assert_eq!((overlap.medium, overlap.find_ior_material(&INTERFACES)), (INVALID_INDEX, 21));
        let wine = overlap.cross_interface(&INTERFACES, GLASS, false);
        assert_eq!((wine.medium, wine.find_ior_material(&INTERFACES)), (10, 20));
        let smoke = wine.cross_interface(&INTERFACES, SMOKE, true);
        assert_eq!((smoke.medium, smoke.find_ior_material(&INTERFACES)), (12, 20));
        assert_eq!(wine.cross_interface(&INTERFACES, WINE, false), MediumStack::VACUUM);
    }
}
