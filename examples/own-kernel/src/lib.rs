//! A type and a callback of your own, for the CPU and the GPU. `tests/launch.rs` compiles and launches them.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

use core::ops::ControlFlow;
use rheon_kernels::search::{Aabb, Shape, Sphere, Tree, vector};
use rheon_kernels::{Array, Kernel};

/// A shape of your own: a point with a mass.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Star {
    /// Its position, in the radius's units.
    pub at: [f32; 3],
    /// Rides along in the tree, which looks only at the bounds.
    pub mass: f32,
}

impl Shape for Star {
    type Scalar = f32;
    const NAME: &str = "star";

    #[inline(always)]
    fn bounds(&self) -> Aabb<f32> {
        Aabb::point(self.at)
    }
}

/// Finds the mass within a radius of each star, and stores no neighbours.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Weigh {
    /// An item is a position in it.
    pub tree: Tree<Star, Aabb<f32>>,
    /// As they were given.
    pub stars: Array<Star>,
    /// A star at exactly this distance counts.
    pub radius: f64,
    /// The results, in the order of `stars`.
    pub masses: Array<f32>,
}

impl Kernel for Weigh {
    type Scalar = f32;
    const NAME: &[&str] = &["weigh", "stars"];

    #[inline(always)]
    unsafe fn run(&self, position: usize) {
        // SAFETY: the caller's promise; each star has its own mass to write.
        unsafe {
            let (around, mut mass) = (Sphere::new(vector::wide(self.tree.shapes.get(position).at), self.radius), 0.);
            let _ = self.tree.try_for_each(&around, usize::MAX, |index, _| {
                mass += self.stars.get(index).mass;
                ControlFlow::<()>::Continue(())
            });
            self.masses.set(self.tree.indices.get(position) as usize, mass);
        }
    }
}

#[cfg(target_arch = "nvptx64")]
mod entries {
    use super::*;
    use rheon_kernels::entry;
    use rheon_kernels::search::{build, order};

    // These four build a tree of stars.
    entry!(order::Enclose<Star>: enclose star f32);
    entry!(order::Encode<Star>: encode star f32);
    entry!(build::Arrange<Star>: arrange star f32);
    entry!(build::Fit<Star, Aabb<f32>>: fit star aabb f32);
    entry!(Weigh: weigh stars);

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        rheon_kernels::gpu::thread::trap()
    }
}
