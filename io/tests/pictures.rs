//! Pictures, judged by where their colours lie.

use rheon_io::picture::{Heatmap, Orientation, Panel, Series, save_plot};
use tiny_skia::Pixmap;

const GREY: [u8; 3] = [128; 3];
const MAGENTA: [u8; 3] = [255, 0, 255];
const QUARTERS: Heatmap = Heatmap {
    orientation: Orientation::Upright,
    title: "Quarters",
    label: "speed (m/s)",
    axes: ["x (m)", "y (m)"],
    min: [0.0, 0.0],
    max: [4.0, 1.0],
    size: [2, 2],
    values: &[0.0, 1.0, 0.0, f32::NAN],
    solid: &[false, false, true, false],
    diverging: false,
};

fn drawn(save: impl FnOnce(&std::path::Path) -> Result<(), rheon_io::Error>) -> Pixmap {
    let file = tempfile::NamedTempFile::new().unwrap();
    save(file.path()).unwrap();
    Pixmap::load_png(file.path()).unwrap()
}

/// The columns and rows of the pixels of a colour, from the top left.
fn find(picture: &Pixmap, colour: [u8; 3]) -> Vec<(usize, usize)> {
    let width = picture.width() as usize;
    let matching = picture.data().chunks(4).enumerate().filter(|(_, pixel)| pixel[..3] == colour);
    matching.map(|(index, _)| (index % width, index / width)).collect()
}

#[test]
fn cells_lie_in_place_and_to_scale() {
    let picture = drawn(|path| QUARTERS.save(path));
    let magenta = find(&picture, MAGENTA);
    let (left, top) = magenta[0];
    assert_eq!((magenta.len(), magenta.last()), (700 * 175, Some(&(left + 699, top + 174))));
    assert_eq!(find(&picture, GREY)[0], (left - 700, top));
    assert_eq!(find(&picture, colorous::VIRIDIS.eval_continuous(1.0).into_array())[0], (left, top + 175));
}

#[test]
fn one_bad_cell_shows_in_a_long_thin_constant_field() {
    let mut values = vec![0.0; 10_000];
    values[5_001] = f32::INFINITY;
    let thin = Heatmap { size: [10_000, 1], max: [1.0, 1e-4], values: &values, solid: &[], ..QUARTERS };
    assert_eq!(find(&drawn(|path| thin.save(path)), MAGENTA).len(), 80);
}

#[test]
fn a_malformed_heatmap_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    for heatmap in [Heatmap { size: [3, 2], ..QUARTERS }, Heatmap { max: [f64::NAN, 1.0], ..QUARTERS }] {
        assert!(heatmap.save(&dir.path().join("bad.png")).unwrap_err().to_string().contains("bad.png"));
    }
}

#[test]
fn a_line_rises_and_breaks_where_it_is_not_finite() {
    let points = (0..=100_000).map(|x| (x as f64, if (40_000..60_000).contains(&x) { f64::NAN } else { x as f64 }));
    let line = Panel { label: "mass", series: vec![Series { name: "", points: points.collect() }] };
    let empty = Panel { label: "nothing", series: Vec::new() };
    let picture = drawn(|path| save_plot(path, "History", "time (s)", &[line, empty]));
    let mut blue = find(&picture, colorous::CATEGORY10[0].into_array());
    blue.sort();
    assert!(blue[0].1 > blue[blue.len() - 1].1 + 200);
    let widest_gap = blue.windows(2).map(|pair| pair[1].0 - pair[0].0).max().unwrap();
    assert!((195..210).contains(&widest_gap), "{widest_gap}");
}
