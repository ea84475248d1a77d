//! Functions that are single GPU instructions. Other targets use the standard library, so that the crate can be tested.

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

macro_rules! define_exact_intrinsics {
    ($($name:ident = $method:ident($($argument:ident),*);)*) => {$(
        #[inline]
        pub fn $name($($argument: f32),*) -> f32 {
            cfg_select! {
                target_arch = "nvptx64" => core::f32::math::$method($($argument),*),
                _ => f32::$method($($argument),*),
            }
        }
    )*};
}

define_exact_intrinsics! {
    ceilf = ceil(x);
    floorf = floor(x);
    fmaf = mul_add(a, b, c);
    roundf = round(x);
    sqrtf = sqrt(x);
    truncf = trunc(x);
}

macro_rules! define_approximate_intrinsics {
    ($($name:ident = $method:ident, $instruction:literal;)*) => {$(
        #[inline]
        pub fn $name(x: f32) -> f32 {
            cfg_select! {
                target_arch = "nvptx64" => {
                    let result;
                    // SAFETY: the instruction reads one register and writes another.
                    unsafe { core::arch::asm!($instruction, out(reg32) result, in(reg32) x, options(pure, nomem)) };
                    result
                }
                _ => x.$method(),
            }
        }
    )*};
}

define_approximate_intrinsics! {
    exp2f = exp2, "ex2.approx.f32 {}, {};";
    log2f = log2, "lg2.approx.f32 {}, {};";
}
