//! PNG pictures of a field and of time series. They need no font or library from the system.

mod axes;
mod canvas;
mod colour;
mod heatmap;
mod plot;

pub use heatmap::Heatmap;
pub use plot::{Panel, Series, save_plot};
