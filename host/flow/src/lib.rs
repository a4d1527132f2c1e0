//! Lattice Boltzmann flow: the `[flow]` solver.
//!
//! `case` turns the tables of a case file into a checked [`Flow`]. `block` sets up one rank's part of it on a
//! device and steps it, with the formulas of `rheon_kernels::flow`.

mod balance;
mod block;
mod case;
mod fields;
mod findings;
mod preview;
mod problem;
mod report;
mod voxelise;

pub use case::Flow;
