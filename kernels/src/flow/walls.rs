//! Bounce-back from bodies, interpolated to the wall's true distance (Bouzidi, Firdaouss and Lallemand 2001).
//!
//! Solid cells are stepped like any other, and what they send is overwritten. Each link that a wall cuts keeps
//! what left along it, so a wall needs nothing from any other cell or rank.

use super::lattice::directions_in;
use super::{Populations, Site, opposite};
use crate::reduce::Sums;
use crate::{Kernel, Scalar};

/// A fluid cell next to a wall.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WallCell {
    /// Where its slots are.
    pub site: Site,
    /// Where its links start among the `WallLink`s.
    pub first_link: usize,
    /// The directions that arrive from a wall, as a mask.
    pub cut: u32,
    /// Those of them whose wall is less than half a link away.
    pub near: u32,
    /// Those whose gain of mass it makes up for.
    pub returned: u32,
    /// Whether it may keep any of the mass that its links gain.
    pub may_keep: bool,
    /// Whether it may keep only their pushes, which need not sum to zero where a wall slides. With next to no
    /// viscosity, what interpolation gains would grow into a flow through the wall.
    pub slides: bool,
}

/// A link that a wall cuts, at the fraction q of its length.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WallLink<T> {
    /// 1 - 2q for a near wall, 1 - 1 / 2q for a far one, and 0 for plain bounce-back.
    pub blend: T,
    /// 6 w c.u, for the wall's velocity u.
    pub push: T,
    /// What left the cell towards the wall in the last step.
    pub towards: T,
    /// What left it the opposite way.
    pub away: T,
}

/// A wall cell's account of mass, which [`Allow`](super::Allow) settles now and then.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WallMass<T> {
    /// By its links, since then.
    pub gained: T,
    /// What it keeps in each step.
    pub allowed: T,
}

/// The arguments that the kernels of bodies' walls share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Walls<T> {
    /// The block's, or a skin's.
    pub populations: Populations<T>,
    /// One for each item.
    pub cells: *const WallCell,
    /// Each cell's links, in the order of their directions.
    pub links: *mut WallLink<T>,
    /// One for each cell.
    pub masses: *mut WallMass<T>,
}

/// Keeps what leaves along cut links. An item is a wall cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Capture<T> {
    /// Their links' `towards` and `away` are written.
    pub walls: Walls<T>,
    /// Whether the cells have collided, so that each slot holds the opposite direction. The first state has not.
    pub collided: bool,
}

impl<T: Scalar> Kernel for Capture<T> {
    type Scalar = T;
    const NAME: &[&str] = &["capture", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Walls { populations, cells, links, .. } = self.walls;
        // SAFETY: the caller's promise; a cell touches only its own slots and links.
        unsafe {
            let cell = *cells.add(item);
            for (number, arriving) in directions_in(cell.cut).enumerate() {
                let link = &mut *links.add(cell.first_link + number);
                let (own, other) =
                    (*populations.slot(cell.site, arriving), *populations.slot(cell.site, opposite(arriving)));
                (link.towards, link.away) = if self.collided { (own, other) } else { (other, own) };
            }
        }
    }
}

/// Sets what arrives along cut links. An item is a wall cell.
///
/// Interpolation does not conserve mass, so the cell's rest population makes up the difference.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Reflect<T>(pub Walls<T>);

impl<T: Scalar> Kernel for Reflect<T> {
    type Scalar = T;
    const NAME: &[&str] = &["reflect", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Walls { populations, cells, links, masses } = self.0;
        // SAFETY: the caller's promise; a cell touches only its own slots and links.
        unsafe {
            let cell = *cells.add(item);
            let (mut corrected, mut pushed) = (T::of(0.), T::of(0.));
            for (number, arriving) in directions_in(cell.cut).enumerate() {
                let link = *links.add(cell.first_link + number);
                let bounced = link.towards + link.push;
                let difference = match cell.near >> arriving & 1 {
                    1 => *populations.slot(cell.site, opposite(arriving)) - link.towards,
                    _ => link.away - bounced,
                };
                let correction = link.blend * difference;
                *populations.slot(cell.site, arriving) = bounced + correction;
                if cell.returned >> arriving & 1 == 1 {
                    (corrected, pushed) = (corrected + correction, pushed + link.push);
                }
            }
            let (rest, mass) = (populations.slot(cell.site, 0), &mut *masses.add(item));
            let (gained, claimed) = if cell.slides { (corrected + pushed, pushed) } else { (corrected, corrected) };
            *rest = *rest - (gained - mass.allowed);
            mass.gained = if cell.may_keep { mass.gained + claimed } else { T::of(0.) };
        }
    }
}

/// A cut link, as its body feels it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LoadedLink<T> {
    /// Its fluid cell.
    pub site: Site,
    /// Its place among the `WallLink`s.
    pub link: usize,
    /// The direction that comes back from the wall.
    pub arriving: u8,
    /// The velocity that leaves towards the wall.
    pub velocity: [i8; 3],
    /// From the body's centre to where the link meets the wall.
    pub arm: [T; 3],
    /// Where the link meets it, in cells a step.
    pub wall_velocity: [T; 3],
}

/// The force and torque on bodies, by the Galilean-invariant momentum exchange of Wen et al. (2014). An item
/// sums the links from `bounds[n]` up to `bounds[n + 1]`. Rest weights are left out, and the ambient pressure
/// with them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Loads<T> {
    /// After [`Reflect`] has set what comes back.
    pub walls: Walls<T>,
    /// Of all items, one item after another.
    pub links: *const LoadedLink<T>,
    /// One more than there are items.
    pub bounds: *const usize,
    /// For each item the force and then the torque, in lattice units.
    pub sums: *mut Sums,
}

impl<T: Scalar> Kernel for Loads<T> {
    type Scalar = T;
    const NAME: &[&str] = &["loads", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let mut sums = [0.; 6];
        // SAFETY: the caller's promise.
        unsafe {
            for number in *self.bounds.add(item)..*self.bounds.add(item + 1) {
                let link = &*self.links.add(number);
                let towards = (*self.walls.links.add(link.link)).towards.to_f64();
                let back = (*self.walls.populations.slot(link.site, link.arriving.into())).to_f64();
                let force = triple!(A => {
                    f64::from(link.velocity[A]) * (towards + back) + link.wall_velocity[A].to_f64() * (back - towards)
                });
                let torque = super::cross(triple!(A => link.arm[A].to_f64()), force);
                thrice!(A { (sums[A], sums[3 + A]) = (sums[A] + force[A], sums[3 + A] + torque[A]) });
            }
            *self.sums.add(item) = Sums(sums);
        }
    }
}
