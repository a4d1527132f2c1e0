//! `rheon select`.

mod arguments;
#[cfg_attr(not(feature = "hdf5"), path = "absent.rs")]
mod work;

pub use arguments::Select;
pub use work::select;
