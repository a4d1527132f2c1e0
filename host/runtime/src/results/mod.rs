//! What a run leaves in its folder.

mod folder;
mod lock;
mod observed;
mod pictures;
mod piecewise;
mod snapshots;
mod tables;
mod writer;

pub use folder::{Folder, replace_file, write_durably};
pub use lock::Lock;
pub use observed::Observed;
pub use pictures::draw_state;
pub use snapshots::{FRAMES_IN_FLIGHT, Snapshots};
pub use tables::{Records, Series, Tables, as_text};
