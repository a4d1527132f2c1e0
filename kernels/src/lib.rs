//! Every formula of Rheon, written once for CPU vectors and GPU threads.
//!
//! rustc neither fuses nor reorders floating-point operations, so a formula gives the same bits wherever it runs.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, core_float_math, stdarch_nvptx))]
#![allow(clippy::absurd_extreme_comparisons, reason = "an unrolled loop's index is a constant, and may be 0")]

// Only for `mul_add` and `sqrt`, which stable `core` lacks.
#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

#[macro_use]
mod unroll;

pub mod arrays;
mod atomic;
pub mod curve;
pub mod flow;
pub mod gas;
#[cfg(target_arch = "nvptx64")]
pub mod gpu;
pub mod grid;
pub mod half;
pub mod halo;
mod kernel;
pub mod occupancy;
mod pair;
mod real;
pub mod reduce;
pub mod rows;
pub mod scan;
pub mod search;
pub mod sort;
pub mod strides;
pub mod wave;

pub use kernel::{AHEAD, Array, BlockKernel, Kernel, Launch, Packetwise, Put, WARP};
pub use real::{MOST_LANES, Mask, Real, Scalar};
