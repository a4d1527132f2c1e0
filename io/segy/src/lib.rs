//! Reading and writing SEG-Y files, revisions 0 to 2, whose traces all have the same length.
//!
//! Byte positions count from 1, as in the standard. Traces count from 0 in calls and from 1 in messages.

mod field;
mod format;
mod header;
mod layout;
mod reader;
mod text;
mod writer;

pub use header::{Component, TraceHeader};
pub use reader::{Error, Reader};
pub use writer::{Axis, Writer};
