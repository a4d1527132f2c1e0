//! BP5 output through ADIOS2. Each step holds global arrays `[nz, ny, nx]` and the scalars `time` and `step`.

mod engine;
mod schema;

use crate::error::Writing;
use crate::format::LAYOUT_VERSION;
use crate::writer::Sink;
use crate::{Dataset, Error, Frame};
pub use engine::adios2_version;
use engine::{Engine, Failure};
use rheon_comm::World;
use std::path::{Path, PathBuf};

const PARAMETERS: [(&str, &str); 4] = [
    // Minima and maxima cost twice as much as the write itself.
    ("StatsLevel", "0"),
    // These two keep ADIOS2 from copying arrays: into its own buffer, and to an aggregating rank.
    ("MinDeferredSize", "65536"),
    ("AggregationType", "EveryoneWrites"),
    // So that a file that cannot be made is reported at once.
    ("AsyncOpen", "false"),
];

struct File {
    path: PathBuf,
    engine: Engine,
    is_root: bool,
}

pub fn create(path: &Path, dataset: &Dataset, world: &World) -> Result<Box<dyn Sink>, Error> {
    let engine = open(path, dataset, world).writing(path)?;
    Ok(Box::new(File { path: path.to_owned(), engine, is_root: world.is_root() }))
}

fn open(path: &Path, dataset: &Dataset, world: &World) -> Result<Engine, Failure> {
    let mut engine = Engine::open(path, "BP5", &PARAMETERS, world)?;
    let piece = &dataset.pieces[world.rank()];
    if !piece.is_empty() {
        for array in &dataset.arrays {
            engine.define_array(&array.name, array.element, dataset.points, piece)?;
        }
    }
    if world.is_root() {
        engine.define_scalar::<f64>("time")?;
        engine.define_scalar::<u64>("step")?;
        describe(&mut engine, dataset)?;
    }
    Ok(engine)
}

fn describe(engine: &mut Engine, dataset: &Dataset) -> Result<(), Failure> {
    engine.set_numbers("rheon_format_version", &[LAYOUT_VERSION])?;
    engine.set_numbers("origin", &dataset.origin)?;
    engine.set_numbers("spacing", &[dataset.spacing])?;
    engine.set_text("vtk.xml", &schema::vtx(dataset))?;
    engine.set_text("fides/schema", &schema::fides(dataset))?;
    engine.set_text("time/units", "s")?;
    for array in &dataset.arrays {
        engine.set_text(&format!("{}/units", array.name), &array.unit)?;
    }
    dataset.attributes.iter().try_for_each(|(name, text)| engine.set_text(name, text))
}

impl Sink for File {
    fn write(&mut self, dataset: &Dataset, frame: &Frame) -> Result<(), Error> {
        let (time, step) = (frame.time.to_ne_bytes(), frame.step.to_ne_bytes());
        let names = dataset.arrays.iter().map(|array| array.name.as_str());
        let mut values: Vec<_> = names.zip(frame.arrays.iter().copied()).collect();
        values.retain(|(_, bytes)| !bytes.is_empty());
        if self.is_root {
            values.extend([("time", &time[..]), ("step", &step[..])]);
        }
        self.engine.write_step(&values).writing(&self.path)
    }

    fn close(self: Box<Self>) -> Result<(), Error> {
        self.engine.close().writing(&self.path)
    }
}
