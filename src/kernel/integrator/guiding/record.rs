//! Training data for path guiding: the directions that camera paths sampled, and what they found.

use glam::Vec3;

use crate::kernel::sampling::Rng;

/// The diffuse vertices of one path that can be recorded.
const MAX_OPEN_RECORDS: usize = 12;

/// What a record trains.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GuideRecordKind {
    /// A sample that continued the path.
    #[default]
    Bounce,
    /// A sample of next-event estimation.
    Light,
    /// The direct light of the sky, whichever technique found it.
    Sky,
}

/// A direction that was sampled at a diffuse vertex.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct GuideRecord {
    pub kind: GuideRecordKind,
    pub position: Vec3,
    /// On the side of the camera path.
    pub normal: Vec3,
    pub direction: Vec3,
    /// The pdf with which `direction` was drawn. For a light sample, the probability of next-event estimation; for
    /// the sky, that pdf over the MIS weight.
    pub pdf: f32,
    /// The pdf of the BSDF alone.
    pub bsdf_pdf: f32,
    /// The contribution of the rest of the path, relative to its pixel's radiance.
    pub contribution: f32,
    /// The sum of the contributions of the records that this one was resampled from. It is 0 in an empty reservoir.
    pub weight: f32,
}

/// Resamples the vertices of many paths into a fixed number of reservoirs, in proportion to their contributions.
pub struct GuideRecorder<'a> {
    reservoirs: &'a mut [GuideRecord],
    next_reservoir: usize,
    /// The vertices of the current path. Each `contribution` is the value of `radiance_sum` when it was opened.
    open_records: [GuideRecord; MAX_OPEN_RECORDS],
    open_count: usize,
    radiance_sum: f32,
}

impl<'a> GuideRecorder<'a> {
    /// With no `reservoirs`, nothing is recorded.
    #[inline]
    pub fn new(reservoirs: &'a mut [GuideRecord]) -> Self {
        Self { reservoirs, next_reservoir: 0, open_records: Default::default(), open_count: 0, radiance_sum: 0.0 }
    }

    /// Adds a vertex to the current path. `record.weight` converts its radiance to a relative contribution.
    #[inline]
    pub fn open_record(&mut self, record: GuideRecord) {
        if !self.reservoirs.is_empty() && self.open_count < MAX_OPEN_RECORDS {
            self.open_records[self.open_count] = GuideRecord { contribution: self.radiance_sum, ..record };
            self.open_count += 1;
        }
    }

    #[inline]
    pub fn add_radiance(&mut self, radiance: f32) {
        self.radiance_sum += if self.open_count > 0 { radiance } else { 0.0 };
    }

    /// Ends the current path.
    #[inline]
    pub fn finish_path(&mut self) {
        for index in 0..self.open_count {
            let record = self.open_records[index];
            self.add_record(GuideRecord { contribution: self.radiance_sum - record.contribution, ..record });
        }
        self.open_count = 0;
        self.radiance_sum = 0.0;
    }

    /// Adds a complete record, whose `weight` converts its `contribution` to a relative one.
    #[inline]
    pub fn add_record(&mut self, record: GuideRecord) {
        let contribution = record.contribution * record.weight;
        let is_usable = contribution > 0.0 && contribution.is_finite();
        let Some(reservoir) = self.reservoirs.get_mut(self.next_reservoir).filter(|_| is_usable) else { return };
        let weight = reservoir.weight + contribution;
        let u = Rng::new(u64::from(record.direction.x.to_bits()) << 32 | u64::from(weight.to_bits())).next_1d();
        let selected = if u * weight < contribution { GuideRecord { contribution, ..record } } else { *reservoir };
        *reservoir = GuideRecord { weight, ..selected };
        self.next_reservoir = (self.next_reservoir + 1) % self.reservoirs.len();
    }
}
