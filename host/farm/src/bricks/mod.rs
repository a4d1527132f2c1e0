//! A grid that lives on the disk in bricks, a folder for each round of updates.

mod files;
mod layout;
mod parcel;

pub use files::{BrickFiles, Version};
pub use layout::{Bricks, Padded};
pub use parcel::{Borrowed, Parcel, Shelf};
