//! What a run leaves in its folder.

mod folder;
mod pictures;
mod snapshots;
mod tables;
mod writer;

pub use folder::Folder;
pub use pictures::draw_state;
pub use snapshots::{FRAMES_IN_FLIGHT, Snapshots};
pub use tables::{Records, Series, Tables};
