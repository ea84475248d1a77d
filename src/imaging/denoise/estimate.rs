//! An estimate of an image that carries its own response to the noise.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::{Simd, f32x8};

use super::planes::{Planes, Position};

/// An estimate F(y) of the noisy image y in channels 0 to 2, and in channels 3 to 5 its derivative along the noise probe
/// d, a random image with the covariance of the noise of y. The product of the derivative and d estimates the covariance
/// of F(y) and y (Ramani, Blu and Unser 2008, "Monte-Carlo SURE").
pub(super) type Estimate = Planes<6>;

/// One colour or vector in each lane.
#[derive(Clone, Copy)]
pub(super) struct Triple<S: Simd>(pub [f32x8<S>; 3]);

impl<S: Simd> Triple<S> {
    #[inline(always)]
    pub fn compute_sum(self) -> f32x8<S> {
        self.0[0] + self.0[1] + self.0[2]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        (self * other).compute_sum()
    }

    #[inline(always)]
    pub fn length_squared(self) -> f32x8<S> {
        self.dot(self)
    }
}

macro_rules! impl_operators {
    ($($name:ident $method:ident,)*) => {$(
        impl<S: Simd> $name for Triple<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self([self.0[0].$method(other.0[0]), self.0[1].$method(other.0[1]), self.0[2].$method(other.0[2])])
            }
        }

        impl<S: Simd> $name<f32x8<S>> for Triple<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32x8<S>) -> Self {
                self.$method(Self([other; 3]))
            }
        }
    )*};
}

impl_operators!(Add add, Sub sub, Mul mul, Div div,);

/// Adjacent pixels of an [`Estimate`].
#[derive(Clone, Copy)]
pub(super) struct Dual<S: Simd> {
    pub value: Triple<S>,
    pub derivative: Triple<S>,
}

impl<S: Simd> Dual<S> {
    /// Loads the first six channels of `planes`.
    #[inline(always)]
    pub fn load<const N: usize>(planes: &Planes<N>, position: Position<S>) -> Self {
        Self::from_channels(planes.load(position))
    }

    #[inline(always)]
    pub fn from_channels<const N: usize>(channels: [f32x8<S>; N]) -> Self {
        Self {
            value: Triple([channels[0], channels[1], channels[2]]),
            derivative: Triple([channels[3], channels[4], channels[5]]),
        }
    }

    #[inline(always)]
    pub fn to_channels(self) -> [f32x8<S>; 6] {
        let [value, derivative] = [self.value.0, self.derivative.0];
        [value[0], value[1], value[2], derivative[0], derivative[1], derivative[2]]
    }

    #[inline(always)]
    pub fn append_channel(self, last: f32x8<S>) -> [f32x8<S>; 7] {
        let channels = self.to_channels();
        [channels[0], channels[1], channels[2], channels[3], channels[4], channels[5], last]
    }
}

impl<S: Simd> Add for Dual<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, derivative: self.derivative + other.derivative }
    }
}

impl<S: Simd> Sub for Dual<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { value: self.value - other.value, derivative: self.derivative - other.derivative }
    }
}

/// The factor must not depend on the noise.
impl<S: Simd, Factor: Copy> Mul<Factor> for Dual<S>
where
    Triple<S>: Mul<Factor, Output = Triple<S>>,
{
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Factor) -> Self {
        Self { value: self.value * factor, derivative: self.derivative * factor }
    }
}
