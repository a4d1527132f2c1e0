//! Writing an SST stream.
//!
//! Whatever its parameters, a reader that freezes can hold SST's writer in any call. A rank held inside MPI could not
//! finalise it, so a stream that must not wait is gathered on the root, whose [`Relay`] sends it without MPI.
//! One that delivers every step does wait, and each rank sends its own piece.

use super::ffi::{Failure, Mode, Output, keeping_interrupt_handler};
use super::relay::{Parcel, Relay};
use super::{settings, steps};
use crate::agree::on_root;
use crate::error::Naming;
use crate::writer::Sink;
use crate::{Dataset, Error, Frame, Stamp, disk};
use rheon_comm::World;
use std::path::{Path, PathBuf};

const PARAMETERS: [(&str, &str); 2] = [
    ("QueueLimit", "2"),
    // Sockets reach any reader. The faster transports need it to share the writer's fabric or MPI.
    ("DataTransport", "WAN"),
];
const WAITING: [(&str, &str); 2] = [("RendezvousReaderCount", "1"), ("QueueFullPolicy", "Block")];
/// The reserve is the latest frame, which a new reader gets at once.
const NOT_WAITING: [(&str, &str); 3] =
    [("RendezvousReaderCount", "0"), ("QueueFullPolicy", "Discard"), ("ReserveQueueLimit", "1")];

pub fn open(path: &Path, dataset: &Dataset, world: &World) -> Result<Box<dyn Sink>, Error> {
    on_root(world, || {
        std::fs::create_dir_all(path.with_file_name(".")).writing(path)?;
        // SST does not check that it could make this file.
        let draft = path.with_extension("tmp");
        std::fs::write(&draft, "").writing(path)?;
        // A killed run's file would send readers to a port that is no longer its own.
        disk::remove_if_present(path).writing(path)
    })?;
    if dataset.settings.every_step {
        let output = start(path, dataset, &WAITING, world).writing(path)?;
        return Ok(Box::new(Direct { path: path.to_owned(), output, rank: world.rank() }));
    }
    let relay = on_root(world, || {
        let contact = path.to_owned();
        let start = move |dataset: &Dataset| start(&contact, dataset, &NOT_WAITING, &World::alone());
        Relay::start(path, dataset.clone(), start).writing(path)
    })?;
    Ok(Box::new(Relayed { path: path.to_owned(), relay, world: world.duplicate() }))
}

fn start(path: &Path, dataset: &Dataset, policy: &[(&str, &str)], world: &World) -> Result<Output, Failure> {
    let group = settings::group(dataset, &[&PARAMETERS, policy].concat(), world)?;
    let mut output = keeping_interrupt_handler(|| Output::open(group, &path.with_extension(""), Mode::Create, false))?;
    steps::define(&mut output, dataset, &[], world.is_root())?;
    Ok(output)
}

struct Direct {
    path: PathBuf,
    output: Output,
    rank: usize,
}

impl Sink for Direct {
    fn write(&mut self, dataset: &Dataset, frame: &Frame, piece: usize) -> Result<(), Error> {
        if self.rank == 0 {
            // For a reader that joins late.
            steps::describe(&mut self.output, dataset).writing(&self.path)?;
        }
        steps::write_own(&mut self.output, dataset, frame, piece, true).writing(&self.path)
    }

    fn sync(&mut self, _dataset: &Dataset) -> Result<(), Error> {
        Ok(())
    }

    fn close(self: Box<Self>) -> Result<(), Error> {
        self.output.close().writing(&self.path)
    }
}

struct Relayed {
    path: PathBuf,
    /// Kept by the root.
    relay: Option<Relay>,
    world: World,
}

impl Sink for Relayed {
    fn write(&mut self, _dataset: &Dataset, frame: &Frame, _piece: usize) -> Result<(), Error> {
        let arrays = frame.arrays.iter().map(|bytes| self.world.gather(bytes)).collect();
        let parcel = Parcel { stamp: Stamp { step: frame.step, time: frame.time }, arrays };
        self.relay.as_mut().map_or(Ok(()), |relay| relay.offer(parcel)).writing(&self.path)
    }

    fn sync(&mut self, _dataset: &Dataset) -> Result<(), Error> {
        Ok(())
    }

    fn close(self: Box<Self>) -> Result<(), Error> {
        self.relay.map_or(Ok(()), Relay::close).writing(&self.path)
    }
}
