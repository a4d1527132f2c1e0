//! Seismic and electromagnetic modelling, migration and inversion, after the Barcelona Subsurface Imaging Tools.
//!
//! A [`Wave`] is a checked case. Each of its shots is a task of a farm, which a worker takes alone or with other ranks.

mod accuracy;
mod case;
mod facts;
mod farm;
mod inversion;
mod propagate;
mod results;
mod shot;
mod signal;

pub use case::Wave;
pub use farm::Progress;
