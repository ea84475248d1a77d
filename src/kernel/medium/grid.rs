//! Dense voxel grids with nearest or trilinear filtering.

use glam::{UVec3, Vec3};

use crate::kernel::math::Rgb;

/// A grid over the unit cube, with values at voxel centres and x varying fastest.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct VoxelGrid {
    pub resolution: UVec3,
    /// 1 or 3.
    pub channel_count: u32,
    /// The index of the first value in `Media::voxels`.
    pub voxel_offset: u32,
    pub uses_nearest_filter: bool,
}

impl VoxelGrid {
    /// Returns the value at `point`, clamped to the outermost voxel centres.
    #[inline]
    pub fn eval(&self, voxels: &[f32], point: Vec3) -> Rgb {
        let last = self.resolution - 1;
        let position = (point * self.resolution.as_vec3() - 0.5).clamp(Vec3::ZERO, last.as_vec3());
        if self.uses_nearest_filter {
            return self.get_voxel(voxels, (position + 0.5).as_uvec3().min(last));
        }
        let low = position.as_uvec3();
        let high = (low + 1).min(last);
        let fraction = position - low.as_vec3();
        let row = |y, z| {
            self.get_voxel(voxels, UVec3::new(low.x, y, z))
                .lerp(self.get_voxel(voxels, UVec3::new(high.x, y, z)), fraction.x)
        };
        let slice = |z| row(low.y, z).lerp(row(high.y, z), fraction.y);
        slice(low.z).lerp(slice(high.z), fraction.z)
    }

    /// Returns the minimum and maximum of [`Self::eval`] over all channels in the box from `low` to `high`.
    pub fn compute_value_bounds(&self, voxels: &[f32], low: Vec3, high: Vec3) -> (f32, f32) {
        let to_voxel = |position: Vec3| position.as_uvec3().min(self.resolution - 1);
        let resolution = self.resolution.as_vec3();
        let first = to_voxel(low * resolution - 0.5);
        let last = to_voxel((high * resolution - 0.5).ceil());
        let mut min_value = Rgb::INFINITY;
        let mut max_value = Rgb::NEG_INFINITY;
        for z in first.z..=last.z {
            for y in first.y..=last.y {
                for x in first.x..=last.x {
                    let value = self.get_voxel(voxels, UVec3::new(x, y, z));
                    min_value = min_value.min(value);
                    max_value = max_value.max(value);
                }
            }
        }
        (min_value.min_element(), max_value.max_element())
    }

    #[inline]
    fn get_voxel(&self, voxels: &[f32], coordinates: UVec3) -> Rgb {
        let start = (self.voxel_offset
            + ((coordinates.z * self.resolution.y + coordinates.y) * self.resolution.x + coordinates.x)
                * self.channel_count) as usize;
        if self.channel_count == 1 { Rgb::splat(voxels[start]) } else { Rgb::from_slice(&voxels[start..]) }
    }
}
