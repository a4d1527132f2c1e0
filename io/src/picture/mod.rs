//! PNG pictures of a field and of time series, and GIF films. They need no font or library from the system.

mod axes;
mod canvas;
mod colour;
mod film;
mod heatmap;
mod plot;

pub(crate) use colour::ColourScale;
pub(crate) use film::Film;
pub use heatmap::{Heatmap, Orientation};
pub use plot::{Panel, Series, save_plot};
