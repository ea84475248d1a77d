//! Builds `src/kernel` alone, without the standard library. `gpu/ptx` compiles this crate to PTX.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, stdarch_nvptx))]

#[cfg(target_arch = "nvptx64")]
mod entries;

#[path = "../../src/kernel/mod.rs"]
pub mod kernel;
