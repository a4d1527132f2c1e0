//! Pictures and films of a dataset, judged by their colours.

use rheon_comm::World;
use rheon_io::view::{Request, draw};
use rheon_io::{Array, Dataset, Element, Format, Frame, Piece, Writer};
use std::path::Path;
use tiny_skia::Pixmap;

fn dataset(arrays: Vec<Array>) -> Dataset {
    let (points, format) = ([4, 3, 2], Format::default());
    let (pieces, attributes, settings) = (vec![Piece { start: [0; 3], size: points }], Vec::new(), Default::default());
    Dataset { name: "v".into(), format, points, origin: [0.5; 3], spacing: 1.0, arrays, pieces, attributes, settings }
}

/// Five frames of 4 x 3 x 2 cells, in which the speed equals the time. The lower layer is solid.
fn request(dir: &Path, output: &str) -> Request {
    let array = |name: &str, element| Array { name: name.into(), unit: "m/s".into(), element };
    let mut arrays = vec![array("cell_type", Element::I32)];
    arrays.extend(["velocity_x", "velocity_y", "velocity_z"].map(|name| array(name, Element::F32)));
    let mut writer = Writer::create(dir, dataset(arrays), &World::alone()).unwrap();
    for step in 0..5 {
        let [x, y, z] = [0.6, 0.0, -0.8].map(|part| [part * step as f32; 24]);
        let kinds = [[1; 12], [0; 12]];
        let arrays =
            [bytemuck::bytes_of(&kinds), bytemuck::bytes_of(&x), bytemuck::bytes_of(&y), bytemuck::bytes_of(&z)];
        writer.write(&Frame { step, time: step as f64, arrays: &arrays }).unwrap();
    }
    writer.close().unwrap();
    let (input, output) = (dir.join(&Format::default().paths("v")[0]), dir.join(output));
    Request { input, output, field: None, plane: None, time: None, range: None, frames: None, fps: 10.0 }
}

fn middle(path: &Path) -> [u8; 3] {
    let picture = Pixmap::load_png(path).unwrap();
    let pixel = picture.pixel(picture.width() / 2, 200).unwrap();
    [pixel.red(), pixel.green(), pixel.blue()]
}

fn assert_shade(pixel: &[u8], fraction: f64) {
    let expected = colorous::VIRIDIS.eval_continuous(fraction).into_array();
    assert!(pixel.iter().zip(expected).all(|(a, b)| a.abs_diff(b) < 4), "{pixel:?} is not {expected:?}");
}

#[test]
fn a_picture_shows_the_nearest_frame_and_the_plane() {
    let dir = tempfile::tempdir().unwrap();
    let request = Request { range: Some([0.0, 4.0]), ..request(dir.path(), "v.png") };
    let shown = |time, plane| {
        assert_eq!(draw(&Request { time, plane, ..request.clone() }).unwrap().frames, 1);
        middle(&request.output)
    };
    for (time, fraction) in [(None, 1.0), (Some(1.4), 0.25), (Some(2.6), 0.75), (Some(-9.0), 0.0)] {
        assert_shade(&shown(time, None), fraction);
    }
    assert_shade(&shown(None, Some((0, 4.0))), 1.0);
    assert_eq!(shown(None, Some((2, 0.9))), [128; 3]);
}

#[test]
fn a_film_keeps_one_range() {
    let dir = tempfile::tempdir().unwrap();
    let request = Request { frames: Some(3), ..request(dir.path(), "v.gif") };
    assert_eq!(draw(&request).unwrap().frames, 3);
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut film = options.read_info(std::fs::File::open(&request.output).unwrap()).unwrap();
    for fraction in [0.0, 0.5, 1.0] {
        let frame = film.read_next_frame().unwrap().unwrap();
        assert_eq!(frame.delay, 10);
        assert_shade(&frame.buffer[4 * (200 * frame.width as usize + frame.width as usize / 2)..][..3], fraction);
    }
    assert!(film.read_next_frame().unwrap().is_none());
}

#[test]
fn bad_input_is_told_from_a_failure_to_write() {
    let dir = tempfile::tempdir().unwrap();
    let sound = request(dir.path(), "v.gif");
    let fault = |change: fn(&mut Request), expected: &str| {
        let mut request = sound.clone();
        change(&mut request);
        let error = draw(&request).unwrap_err();
        assert!(error.to_string().contains(expected) && !request.output.exists(), "{error}");
        error.is_bad_input()
    };
    assert!(fault(|request| request.field = Some("speed".into()), "only cell_type, velocity, velocity_x"));
    assert!(fault(|request| request.plane = Some((1, 3.1)), "y runs from 0 to 3 m"));
    assert!(fault(|request| request.plane = Some((1, f64::NAN)), "outside"));
    assert!(fault(|request| request.range = Some([1.0, 1.0]), "range"));
    assert!(fault(|request| request.fps = 0.0, "frames a second"));
    assert!(fault(|request| request.output.set_file_name("v.jpg"), ".png or .gif"));
    assert!(fault(|request| request.input.set_file_name("absent.pvd"), "absent.pvd"));
    assert!(!fault(|request| request.output.set_file_name("absent/v.gif"), "cannot write"));
}

#[test]
fn a_name_means_its_array_or_else_a_tensor_s_trace() {
    let dir = tempfile::tempdir().unwrap();
    let tensor = ["stress_xx", "stress_yy", "stress_zz", "stress_yz", "stress_xz", "stress_xy"];
    let names = [&tensor[..], &["a_x", "a_y", "a_z", "a", "b_x", "my dye", "né-1.5"]].concat();
    let arrays = names.iter().map(|&name| Array { name: name.into(), unit: String::new(), element: Element::F32 });
    let request = Request { range: Some([0.0, 16.0]), ..request(dir.path(), "v.png") };
    let mut writer = Writer::create(dir.path(), dataset(arrays.collect()), &World::alone()).unwrap();
    let values: Vec<_> = (1..=names.len()).map(|number| [number as f32; 24]).collect();
    let arrays: Vec<_> = values.iter().map(bytemuck::bytes_of).collect();
    writer.write(&Frame { step: 0, time: 0.0, arrays: &arrays }).unwrap();
    writer.close().unwrap();

    let named = names.iter().zip(values).map(|(&name, values)| (Some(name), values[0]));
    for (field, value) in named.chain([(Some("stress"), 6.0), (None, 6.0)]) {
        draw(&Request { field: field.map(String::from), ..request.clone() }).unwrap();
        assert_shade(&middle(&request.output), f64::from(value) / 16.0);
    }
}
