//! Times writing and reading fields, beside a plain write of the same bytes. `bench/output.py` runs it.
//!
//! Usage: `throughput FOLDER NX NY NZ`, alone or under `mpirun`. It prints names, each with its seconds a frame.

use rheon_comm::{Session, World};
use rheon_io::{Array, Dataset, Element, Format, Frame, Piece, Reader, Writer};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

type Outcome = Result<(), Box<dyn std::error::Error>>;

const FRAMES: u64 = 3;
/// The methods take turns, and each keeps its best round, so that a busy spell favours none.
const ROUNDS: usize = 5;
const ARRAYS: [(&str, Element); 5] = [
    ("density", Element::F32),
    ("velocity_x", Element::F32),
    ("velocity_y", Element::F32),
    ("velocity_z", Element::F32),
    ("cell_type", Element::I32),
];

fn main() -> Outcome {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, nx, ny, nz] = &arguments[..] else { return Err("usage: throughput FOLDER NX NY NZ".into()) };
    let (folder, points) = (Path::new(folder).join("throughput"), [nx.parse()?, ny.parse()?, nz.parse()?]);
    let session = Session::start()?;
    let world = session.world();
    let cells = dataset(Format::Vtk, points, &world).pieces[world.rank()].len();
    let values = ARRAYS.map(|_| (0..cells).map(|_| fastrand::f32()).collect::<Vec<_>>());
    let arrays = values.each_ref().map(|values| bytemuck::cast_slice(values));

    let mut best = BTreeMap::new();
    let mut time = |name: String, work: &dyn Fn() -> Outcome| {
        world.barrier();
        let start = Instant::now();
        work()?;
        world.barrier();
        let seconds = best.entry(name).or_insert(f64::INFINITY);
        *seconds = seconds.min(start.elapsed().as_secs_f64() / FRAMES as f64);
        Outcome::Ok(())
    };
    let on_root = |work: &dyn Fn() -> Outcome| if world.is_root() { work() } else { Ok(()) };
    let methods = [("plain", None), ("bp5", Some(Format::Bp5)), ("vtk", Some(Format::Vtk))];
    for (name, format) in methods.repeat(ROUNDS) {
        on_root(&|| Ok(fs::create_dir(&folder)?))?;
        time(format!("write_{name}"), &|| match format {
            None => write_plainly(&folder.join(world.rank().to_string()), &arrays),
            Some(format) => write(&folder, dataset(format, points, &world), &arrays, &world),
        })?;
        if let Some(format) = format {
            time(format!("read_{name}"), &|| on_root(&|| read(&folder.join(&format.paths("volume")[0]))))?;
        }
        on_root(&|| Ok(fs::remove_dir_all(&folder)?))?;
    }
    if world.is_root() {
        best.iter().for_each(|(name, seconds)| println!("{name} {seconds}"));
    }
    Ok(())
}

/// Split along x.
fn dataset(format: Format, points: [usize; 3], world: &World) -> Dataset {
    let edge = |rank| rank * points[0] / world.size();
    let piece = |rank| Piece { start: [edge(rank), 0, 0], size: [edge(rank + 1) - edge(rank), points[1], points[2]] };
    Dataset {
        name: "volume".into(),
        format,
        points,
        origin: [0.5; 3],
        spacing: 1.0,
        arrays: ARRAYS.map(|(name, element)| Array { name: name.into(), unit: String::new(), element }).into(),
        pieces: (0..world.size()).map(piece).collect(),
        attributes: Vec::new(),
        settings: Default::default(),
    }
}

fn write_plainly(path: &Path, arrays: &[&[u8]]) -> Outcome {
    let mut file = File::create(path)?;
    Ok((0..FRAMES).flat_map(|_| arrays).try_for_each(|bytes| file.write_all(bytes))?)
}

fn write(folder: &Path, dataset: Dataset, arrays: &[&[u8]], world: &World) -> Outcome {
    let mut writer = Writer::create(folder, dataset, world)?;
    (0..FRAMES).try_for_each(|step| writer.write(&Frame { step, time: step as f64, arrays }))?;
    Ok(writer.close()?)
}

fn read(path: &Path) -> Outcome {
    let mut reader = Reader::open(path)?;
    while reader.next_frame()?.is_some() {
        for (name, _) in ARRAYS {
            black_box(reader.read(name, Piece { start: [0; 3], size: reader.points() })?);
        }
    }
    Ok(())
}
