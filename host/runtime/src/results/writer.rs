//! The thread that writes frames while the solver goes on.

use crate::device::{Fence, HostBuffer};
use anyhow::{Result, anyhow};
use rheon_comm::World;
use rheon_io::{Dataset, Frame, PointDataset, PointFrame, PointWriter, Writer};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use tracing::debug_span;

/// How long a failing rank lets its writer finish. It may be waiting for ranks that will never join in.
const LAST_CHANCE: Duration = Duration::from_secs(2);

pub enum Job {
    /// Datasets are numbered in the order of their opening. Each goes on after the given number of frames.
    Open(Dataset, u64),
    /// Answered once every frame so far is on the disk.
    Sync(Sender<()>),
    Write(Snapshot),
    /// Datasets of points have numbers of their own.
    OpenPoints(PointDataset, u64),
    WritePoints(usize, PointFrame),
}

/// A frame that the writer is done with.
pub enum Written {
    Fields(Snapshot),
    /// Of the dataset of this number.
    Points(usize),
}

pub struct Snapshot {
    pub dataset: usize,
    pub step: u64,
    pub time: f64,
    pub buffer: HostBuffer,
    /// Where each array lies in the buffer.
    pub arrays: Vec<Range<usize>>,
    pub copied: Fence,
}

pub struct WriterThread {
    jobs: Option<Sender<Job>>,
    written: Receiver<Written>,
    thread: Option<JoinHandle<Result<()>>>,
    alone: bool,
}

impl WriterThread {
    pub fn start(folder: PathBuf, world: World, device_ready: Fence) -> Result<Self> {
        let ((jobs, queue), (done, written)) = (channel(), channel());
        let alone = world.size() == 1;
        let work = move || {
            // Waiting binds the GPU to this thread, whose MPI calls may advance the halos' transfers too.
            device_ready.wait()?;
            let (mut writers, mut point_writers) = (Vec::new(), Vec::new());
            for job in queue {
                match job {
                    Job::Open(dataset, frames) => writers.push(Writer::resume(&folder, dataset, frames, &world)?),
                    Job::Sync(answer) => {
                        let _span = debug_span!("sync").entered();
                        writers.iter_mut().try_for_each(Writer::sync)?;
                        point_writers.iter_mut().try_for_each(PointWriter::sync)?;
                        let _ = answer.send(());
                    }
                    Job::Write(snapshot) => {
                        write(&mut writers[snapshot.dataset], &snapshot)?;
                        let _ = done.send(Written::Fields(snapshot));
                    }
                    Job::OpenPoints(dataset, frames) => {
                        point_writers.push(PointWriter::resume(&folder, dataset, frames, &world)?)
                    }
                    Job::WritePoints(dataset, frame) => {
                        debug_span!("write").in_scope(|| point_writers[dataset].write(&frame))?;
                        let _ = done.send(Written::Points(dataset));
                    }
                }
            }
            Ok(writers.into_iter().try_for_each(Writer::close)?)
        };
        let thread = std::thread::Builder::new().name("writer".into()).spawn(work)?;
        Ok(Self { jobs: Some(jobs), written, thread: Some(thread), alone })
    }

    pub fn send(&mut self, job: Job) -> Result<()> {
        match self.jobs.as_ref().is_some_and(|jobs| jobs.send(job).is_ok()) {
            true => Ok(()),
            false => Err(self.failure()),
        }
    }

    /// A frame that has been written, if there is one.
    pub fn poll(&mut self) -> Result<Option<Written>> {
        match self.written.try_recv() {
            Err(std::sync::mpsc::TryRecvError::Disconnected) => Err(self.failure()),
            received => Ok(received.ok()),
        }
    }

    /// The next frame to be written.
    pub fn wait(&mut self) -> Result<Written> {
        self.written.recv().map_err(|_| self.failure())
    }

    pub fn sync(&mut self) -> Result<()> {
        let (answer, answered) = channel();
        self.send(Job::Sync(answer))?;
        answered.recv().map_err(|_| self.failure())
    }

    /// Writes what is queued, and closes the datasets.
    pub fn finish(&mut self) -> Result<()> {
        self.jobs = None;
        self.thread.take().map_or(Ok(()), |thread| thread.join().map_err(|_| anyhow!("the writer panicked"))?)
    }

    fn failure(&mut self) -> anyhow::Error {
        self.finish().err().unwrap_or_else(|| anyhow!("the writer has stopped"))
    }
}

impl Drop for WriterThread {
    fn drop(&mut self) {
        self.jobs = None;
        let start = Instant::now();
        while self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
            && (self.alone || start.elapsed() < LAST_CHANCE)
        {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn write(writer: &mut Writer, snapshot: &Snapshot) -> Result<()> {
    snapshot.copied.wait()?;
    let _span = debug_span!("write").entered();
    // SAFETY: the copy is over, and the buffer is this thread's until it is sent back.
    let bytes = unsafe { snapshot.buffer.bytes() };
    let arrays: Vec<_> = snapshot.arrays.iter().map(|range| &bytes[range.clone()]).collect();
    Ok(writer.write(&Frame { step: snapshot.step, time: snapshot.time, arrays: &arrays })?)
}
