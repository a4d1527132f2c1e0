//! Bounce-back from bodies, interpolated to the wall's true distance (Bouzidi, Firdaouss and Lallemand 2001).
//!
//! Solid cells are stepped like any other, and what they send is overwritten. Each link that a wall cuts keeps
//! what left along it, so a wall needs nothing from any other cell or rank.

use super::lattice::directions_in;
use super::{Populations, Site, opposite};
use crate::{Kernel, Scalar};

/// A fluid cell next to a wall.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WallCell {
    pub site: Site,
    pub first_link: usize,
    /// The directions that arrive from a wall, as a mask.
    pub cut: u32,
    /// Those of them whose wall is less than half a link away.
    pub near: u32,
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

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Walls<T> {
    pub populations: Populations<T>,
    pub cells: *const WallCell,
    /// Each cell's links, in the order of their directions.
    pub links: *mut WallLink<T>,
}

/// Keeps what leaves along cut links. An item is a wall cell.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Capture<T>(pub Walls<T>);

impl<T: Scalar> Kernel for Capture<T> {
    type Scalar = T;
    const NAME: &[&str] = &["capture", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Walls { populations, cells, links } = self.0;
        // SAFETY: the caller's promise; a cell touches only its own slots and links.
        unsafe {
            let cell = *cells.add(item);
            for (number, arriving) in directions_in(cell.cut).enumerate() {
                let link = &mut *links.add(cell.first_link + number);
                link.towards = *populations.slot(cell.site, arriving);
                link.away = *populations.slot(cell.site, opposite(arriving));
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
        let Walls { populations, cells, links } = self.0;
        // SAFETY: the caller's promise; a cell touches only its own slots and links.
        unsafe {
            let cell = *cells.add(item);
            let mut gained = T::of(0.);
            for (number, arriving) in directions_in(cell.cut).enumerate() {
                let link = *links.add(cell.first_link + number);
                let bounced = link.towards + link.push;
                let difference = match cell.near >> arriving & 1 {
                    1 => *populations.slot(cell.site, opposite(arriving)) - link.towards,
                    _ => link.away - bounced,
                };
                let correction = link.blend * difference;
                *populations.slot(cell.site, arriving) = bounced + correction;
                gained = gained + correction;
            }
            let rest = populations.slot(cell.site, 0);
            *rest = *rest - gained;
        }
    }
}
