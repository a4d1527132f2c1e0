//! A scalar's boundaries. What arrives along a link is a sum of three of its cell's populations and a given term.

use crate::{Kernel, Scalar};

/// A link on which a scalar meets a boundary, and what it keeps from step to step.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScalarLink<T> {
    /// In an even and an odd step, the index of the cell's slot on this link and of the one opposite.
    pub slots: [[usize; 2]; 2],
    /// The share of what leaves along the link, of what leaves the opposite way, and of what comes from there.
    pub shares: [T; 3],
    /// The index of the current through this face and the one opposite. Each adds its gain times the cell's two
    /// populations, which undoes what the shares make of the equilibrium's flux.
    pub currents: [usize; 2],
    /// One for each of `currents`.
    pub gains: [T; 2],
    /// Whether it is only watched: what arrives is what the next cell sends.
    pub open: bool,
    /// What left along it.
    pub sent: T,
    /// The part of what will arrive that is known when it leaves.
    pub partial: T,
    /// What last came in, less what had left.
    pub balance: T,
}

/// An item is a link.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Depart<T> {
    /// The scalar's allocation, which the links' slots index.
    pub values: *const T,
    /// The currents' allocation, which the links index too.
    pub currents: *const T,
    /// One for each item; `sent` and `partial` are written.
    pub links: *mut ScalarLink<T>,
    /// The step's number, of which only the lowest bit counts.
    pub parity: usize,
}

impl<T: Scalar> Kernel for Depart<T> {
    type Scalar = T;
    const NAME: &[&str] = &["scalar_depart", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let link = &mut *self.links.add(item);
            let [own, opposite] = link.slots[self.parity & 1];
            let (sent, away) = (*self.values.add(own), *self.values.add(opposite));
            let drift = link.gains[0] * *self.currents.add(link.currents[0])
                + link.gains[1] * *self.currents.add(link.currents[1]);
            (link.sent, link.partial) = (sent, link.shares[0] * sent + link.shares[1] * away + drift * (sent + away));
        }
    }
}

/// An item is a link.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Arrive<T> {
    /// The scalar's allocation, which the links' slots index.
    pub values: *mut T,
    /// One for each item; `balance` is written.
    pub links: *mut ScalarLink<T>,
    /// For each link, what its boundary's value or flux adds.
    pub terms: *const T,
    /// The step's number, of which only the lowest bit counts.
    pub parity: usize,
}

impl<T: Scalar> Kernel for Arrive<T> {
    type Scalar = T;
    const NAME: &[&str] = &["scalar_arrive", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; a link has no third share if the opposite one is listed too.
        unsafe {
            let link = &mut *self.links.add(item);
            let [own, opposite] = link.slots[self.parity & 1];
            if !link.open {
                let behind =
                    if link.shares[2] == T::of(0.) { T::of(0.) } else { link.shares[2] * *self.values.add(opposite) };
                *self.values.add(own) = link.partial + behind + *self.terms.add(item);
            }
            link.balance = *self.values.add(own) - link.sent;
        }
    }
}
